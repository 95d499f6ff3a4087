"""An alert for each thing that comes to need the operator, with a link to it in the console.

The writer's machine announces for the fleet, and a follower only what it caused. Where any machine
writes, the first clone with an address that sees it does.
"""

from collections import defaultdict
from functools import partial
from urllib.parse import quote

from ledger.alerts import alerts
from ledger.kernel.text import Words, joined
from ledger.service import needs
from ledger.service.client import Client
from ledger.service.needs import Need
from ledger.storage.index.index import Index

_KEYS = 300
"""Under what a clone remembers having announced, and what its heartbeat tells the others."""
_IN_ONE_ALERT = 5


def announce(client: Client) -> None:
    """What is new since the last time goes out in one message, so that a flood stays one."""
    settings = alerts.settings(client.replica)
    if not alerts.are_on(client.replica):
        return
    due: dict[str, list[Need]] = defaultdict(list)

    def ours(state: Index) -> list[Need]:
        found = needs.gather(client, state, settings.person)
        return list(filter(partial(_is_ours_to_tell, client, state), found))

    for need in client.read(ours, quietly=True):
        if need.key and (len(due) < _KEYS or need.key in due):
            due[need.key].append(need)
    alerts.once_each(
        client.replica, due, lambda new: _message([n for key in new for n in due[key]], settings)
    )


def _is_ours_to_tell(client: Client, state: Index, need: Need) -> bool:
    if client.speaks_for_fleet or need.kind in ("overruled", "rejected", "ran-twice"):
        return True
    found = state.get(need.subject or "")
    last = state.entry(found.seq) if found else None
    return last is not None and last.intent.machine == client.machine


def _message(found: list[Need], settings: alerts.Settings) -> str:
    console = settings.console
    parts = []
    for need in found[:_IN_ONE_ALERT]:
        answer = Words("Answer with: {answer}", answer=need.answer)
        link = console and f"{console}/#{quote(need.subject or '')}"
        lines = (need.line(500), *need.notes, link, answer)
        parts.append(joined("\n", filter(None, lines)))
    if more := len(found[_IN_ONE_ALERT:]):
        where = f"{console}/" if console else "ledger status"
        rest = Words("And {more:,} more: {where}", more=more, where=where)
        parts.append(rest)
    return joined("\n\n", parts)
