"""What the operator is told, once each.

The writer's machine announces for the fleet. Another one announces only what began on it.
"""

from collections.abc import Callable, Iterable

from ledger.client.client import Client
from ledger.core.text import one_line
from ledger.fleet import alerts
from ledger.index.index import Index
from ledger.model import approval, message
from ledger.model.effect import Effect, command_line
from ledger.replica import clock
from ledger.work import runners

_NEWEST = 200
"""Well under what a clone remembers having announced."""


def _announce(client: Client, news: Callable[[Index], Iterable[tuple[str, str]]]) -> None:
    if alerts.are_on(client.replica):
        for key, text in client.replica.read(lambda s: list(news(s)), quietly=True)[-_NEWEST:]:
            alerts.once(client.replica, key, text)


def _is_ours_to_tell(client: Client, state: Index, subject: str) -> bool:
    found = state.get(subject)
    first = state.entry(found.born) if found else None
    here = client.replica.identity.machine
    return client.replica.is_writer or (first is not None and first.intent.machine == here)


def approvals(client: Client) -> None:
    def news(state: Index) -> Iterable[tuple[str, str]]:
        for each in approval.pending(state, clock.now()):
            if _is_ours_to_tell(client, state, each.subject):
                lines = [
                    f"{each.asker} asks for the approval {each.name}: {one_line(each.text, 500)}",
                    f"Command: {command_line(each.command, 1000)}" if each.command else "",
                    f"It expires {clock.relative(each.expires)}." if each.expires else "",
                    f"Answer with: ledger approval grant|deny {each.name}",
                ]
                yield each.subject, "\n".join(filter(None, lines))

    _announce(client, news)


def overdue(client: Client) -> None:
    def news(state: Index) -> Iterable[tuple[str, str]]:
        for each in message.overdue(state, clock.now()):
            subject, seen = f"message/{each.name}", "seen" if each.seen_at else "not yet seen"
            if _is_ours_to_tell(client, state, subject):
                owes = f"{each.to} owes {each.sender} {subject}"
                yield subject, f"Overdue, and {seen}: {owes}: {one_line(each.text, 300)}"

    _announce(client, news)


def in_doubt(client: Client) -> None:
    """Only the clone that started an effect can know that its process is gone."""
    replica = client.replica
    found = replica.read(lambda state: runners.in_doubt(replica, state), quietly=True)

    def news(state: Index) -> Iterable[tuple[str, str]]:
        for each in found:
            # It may have ended well between our look at the log and our look at its process.
            if runners.is_ours(replica, each.token) and Effect.find(state, each.name) == each:
                yield (
                    f"{each.subject}@{each.attempt}",
                    f"{each.subject} is in doubt: {each.actor} started "
                    f"{command_line(each.command)}, and its process died without an outcome. "
                    f"Settle it with: ledger effect resolve {each.name}",
                )

    _announce(client, news)
