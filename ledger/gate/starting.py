"""The start of a session, or of a new stretch of one: its context, its note, and its brief."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from ledger.gate import answers, contexts, standing
from ledger.gate.contexts import Context
from ledger.gate.snapshots import Caller
from ledger.service import brief
from ledger.service.client import Client
from ledger.service.overview import BRIEF_CHARACTERS
from ledger.storage.replica import agent, hub_access
from ledger.storage.replica.reporter import Reporter


class Start(Reporter):
    """Only a session that truly starts empty forgets what it was shown: a compaction does not."""

    def __init__(self, caller: Caller, source: str | None) -> None:
        self._caller, self._source = caller, source
        self._is_new = source in ("startup", "clear")
        self._warnings: list[str] = []
        self._client = Client(caller.ledger, standing.seat_of(caller), self)
        self._client.agent = None  # That would be the agent which started this host.
        self._client.call.session = caller.session

    def notice(self, text: str) -> None:
        self._warnings.append(f"Warning: {text}")

    def __enter__(self) -> Self:
        client, parent = self._client, self._caller.parent
        if self._source == "fork":  # The host does not name the original, which was used just now.
            parent = contexts.live(client.local, client.actor)[0].key
        context = Context(client.local, client.actor, self._caller.session, parent)
        if self._is_new:
            context.start_empty()
        else:
            context.using(lambda *_: None)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def note_agent(self, mark: Callable[[], tuple[str, bool] | None]) -> None:
        """Tie the session's shell to its seat. `mark` gives the marker, and if it is its alone."""
        client, caller = self._client, self._caller
        if not standing.has_own_name(caller):
            self.notice(f"no seat is wired to {os.getcwd()}. Ask the operator for `ledger setup`.")
            return
        try:
            if marked := mark():
                session = caller.session if marked[1] else None
                whose = agent.Agent(client.actor, str(client.root), os.getcwd(), session)
                agent.note(marked[0], whose)
        except OSError as error:
            self.notice(f"outside this folder, add --as {client.actor} to each command ({error}).")
        with suppress(OSError):
            hub_access.renew_ssh_agent(client.local)

    def brief(self, *, is_read: bool) -> str:
        """Without `is_read` its news stays unread, for a host that shows it late, or not long."""
        client = self._client
        if stray := standing.unwired(client.replica, self._caller):
            return stray
        answers.ask_hub(client)
        answer = brief.compose(client, BRIEF_CHARACTERS, self._is_new)
        if shown := answer.shown:
            answers.record_shown(client, shown if is_read else shown._replace(news=[]))
        return "\n".join([answer.value["text"], *(each[:300] for each in self._warnings[:3])])
