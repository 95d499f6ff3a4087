"""What an agent's host calls: `guard brief` at a start, and `guard agent` at every other event.

It runs before every action of every agent, so each import here is paid for often.
"""

from __future__ import annotations

import json
import os
import re
import sys
from contextlib import suppress

from ledger.frontends.hosts import calls
from ledger.frontends.hosts import host as hosts
from ledger.frontends.hosts.host import AFTER_TOOL, BEFORE_TOOL, PROMPT, START, STOP, Event, Host
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledger.gate.snapshots import Caller

Said = tuple[bool, str, str]
"""Whether it denies, the words for the model, and those for the person too."""
_NOTHING = (False, "", "")
_WHOSE_CALL = r'"(hook_event_name|session_id|agent_id|cwd)"\s*:\s*"([^"\\]*)"'


def run(word: str, folder: str | None, actor: str | None, host_name: str | None) -> int:
    """`guard WORD`. A failure that leaves nothing to rule on is told."""
    event: Event = {}
    host = hosts.named(host_name or "claude")
    try:
        event = _event()
        name = str(event.get("hook_event_name"))
        if not host_name and name in hosts.PluginHost.events:
            host = hosts.named("hermes")
        event["agent_id"] = host.subagent(event)
        try:
            event["cwd"] = os.path.abspath(host.working_folder(event))
        except FileNotFoundError:  # The host's own folder has been removed.
            event["cwd"] = os.sep
        if host_name and (project := host.project()):
            with suppress(OSError):
                os.chdir(project)
        moment = START if word == "brief" else host.events.get(name, BEFORE_TOOL)
        said = _Hook(host, event, folder, actor).at(moment)
    except Exception as error:
        what = "The ledger gave no brief" if word == "brief" else "The gate did not check this call"
        said = (False, f"{what}: {error}", f"{what}: {error}")
    return _answer(host, event, said, word)


class _Hook:
    def __init__(self, host: Host, event: Event, folder: str | None, actor: str | None) -> None:
        self._host, self._event, self._given = host, event, (folder, actor)

    def at(self, moment: str) -> Said:
        if moment == BEFORE_TOOL:
            if not (said := self._before_tool())[0]:
                self._host.passed(self._event)
            return said
        if moment == START:
            return self._start()
        if moment == AFTER_TOOL:
            from ledger.frontends.hosts import held_words

            return False, held_words.take(self._event), ""
        if moment == STOP and self._host.was_asked(self._event):
            return _NOTHING
        from ledger.gate import judge

        _, text, warning, ruling = judge.news_for(self._caller(), only_if_it_stops=moment == STOP)
        if moment == STOP and ruling.notes:
            self._host.note_asked(self._event)
            return True, f"Do not end your turn yet.\n{text}", warning
        return False, text, warning

    def _before_tool(self) -> Said:
        action = calls.action(self._event, self._host)
        if calls.may_touch_wiring(action, self._host):
            from ledger.frontends.hosts import own_wiring

            if objection := own_wiring.objection(action, self._host, self._caller()):
                return True, objection, ""
        from ledger.gate import judge

        return judge.judge(action, self._caller())[:3]

    def _start(self) -> Said:
        from ledger.gate import starting

        host, event, caller = self._host, self._event, self._caller()
        source = host.source(event)
        with starting.Start(caller, source) as start:
            if event.get("session_id"):
                start.note_agent(lambda: host.mark(event))
            if not host.takes_words(event):
                return _NOTHING
            if source:
                return False, start.brief(is_read=host.keeps_brief(event)), ""
        return self.at(PROMPT)

    def _caller(self) -> Caller:
        from ledger.gate.sessions import key_of
        from ledger.gate.snapshots import Caller

        session, subagent = (str(self._event.get(key) or "") for key in ("session_id", "agent_id"))
        return Caller(*self._given, key_of(session, subagent), key_of(session), self._event["cwd"])


def _event() -> Event:
    """Of input that is not JSON, only whose call it is. That never keeps a turn from ending."""
    given = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    text = given.decode(errors="replace").strip()
    try:
        event = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        whose = dict(reversed(re.findall(_WHOSE_CALL, text)))
        return whose | {"stop_hook_active": True, calls.FAULT: f"its input is not JSON: {error}"}
    return event if isinstance(event, dict) else {}


def _answer(host: Host, event: Event, said: Said, word: str) -> int:
    if not said[1]:
        return 0
    from ledger.kernel.text import printable

    text, warning = map(printable, said[1:])
    if said[0]:
        return host.deny(text)
    name = str(event.get("hook_event_name"))
    if word == "brief" and host.plain_brief and not event.get("agent_id"):
        print(text)
        return 0
    if name in host.drops_words:
        from ledger.frontends.hosts import held_words

        held_words.hold(event, text)
    host.tell(event, text, warning)
    if warning and word == "agent":
        print(warning, file=sys.stderr)
    return 0
