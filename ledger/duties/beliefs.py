"""Beliefs in `status`, in `verify`, in the hourly alerts and on the board."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ledger.client.client import Client
from ledger.core.text import first_lines
from ledger.duties import Section
from ledger.index.index import Index
from ledger.model import belief

if TYPE_CHECKING:
    from ledger.audit.panels import Panel
    from ledger.upkeep.verify import Finding

_LISTED = 10


def status(_client: Client, state: Index) -> list[Section]:
    if not state.tags(belief.HELD_BY):
        return [Section("diverging", {}, [])]
    from ledger.memory import divergence

    found = divergence.disputes(state)
    value = {
        topic: {stance: divergence.seats_of(held) for stance, held in sides.items()}
        for topic, sides in found.items()
    }
    lines = [f"  {divergence.headline(*dispute)}" for dispute in list(found.items())[:_LISTED]]
    heading = f"Beliefs diverge on {len(found):,} (ledger belief diverge):"
    return [Section("diverging", value, [heading, *lines] if found else [])]


def hourly(client: Client) -> None:
    """The writer announces the disputes whenever a newer belief has joined one."""
    from ledger.fleet import alerts
    from ledger.memory import divergence

    found = client.read(lambda s: divergence.disputes(s) if client.replica.is_writer else {})
    said = [divergence.headline(topic, sides) for topic, sides in found.items()]
    if said:
        newest = max(b.seq for sides in found.values() for held in sides.values() for b in held)
        lines = ["Beliefs diverge (ledger belief diverge):", *first_lines(said, _LISTED)]
        alerts.once(client.replica, f"diverging@{newest}", "\n".join(lines))


def verify(client: Client) -> "Iterator[Finding]":
    from ledger.model import lineage
    from ledger.upkeep.verify import Finding

    for each in client.read(lambda state: list(lineage.unfounded(state))):
        problem = "it is held, but each of its justifications rests on something withdrawn"
        yield Finding("history", each.subject, None, problem)


def board(_client: Client, state: Index) -> "list[Panel]":
    from ledger.memory import belief_panels

    return belief_panels.panels(state)
