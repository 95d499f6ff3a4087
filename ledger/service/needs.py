"""What waits for a person. `status`, the console and the alerts all show this one list.

A feature's `needs.py` defines `needs(client, state, person)`, which yields its own. Under `needs`,
its `feature.json` lists the types whose writes can raise one.
"""

from typing import NamedTuple

from ledger.kernel import features
from ledger.kernel.model import machine
from ledger.kernel.text import Words, joined, one_line
from ledger.service.client import Client
from ledger.storage.index.index import Index

KINDS = {
    "closed": Words("Closed ledger"),
    "diverged": Words("The fleet has split"),
    "ran-twice": Words("Ran twice"),
    "overruled": Words("Overruled writes"),
    "rejected": Words("Your writes that did not count"),
    "dispute": Words("Disputes"),
    "twin": Words("Twin facts"),
    "approval": Words("Approvals"),
    "doubt": Words("Effects in doubt"),
    "stuck": Words("Stopped seats"),
    "silent": Words("Work that nobody is doing"),
    "backup": Words("Backup"),
    "question": Words("Questions"),
    "review": Words("Reviews"),
    "blocked": Words("Blocked"),
    "unstartable": Words("Tasks that cannot go on"),
    "overdue": Words("Overdue"),
    "stale": Words("Stale"),
    "recheck": Words("Facts to check"),
}
"""Most urgent first, each with its heading."""


class Need(NamedTuple):
    kind: str
    """One of KINDS."""
    subject: str | None
    headline: Words
    answer: str
    """The command that answers it."""
    key: str | None
    """An alert goes out once for each key. None is for what sends its own alert."""
    text: str = ""
    """Someone's own words, such as the question or the task's title."""
    notes: tuple[Words, ...] = ()
    """Further lines for an alert."""
    other: str | None = None
    """What else it is about: a fact's twin, or the id of a rejected intent."""

    def line(self, width: int) -> Words:
        return joined(": ", filter(None, [self.headline, one_line(self.text, width)]))


def gather(client: Client, state: Index, person: str | None) -> list[Need]:
    """The needs of every feature, most urgent first."""
    person = person if person and not machine.machine_of(state, person) else founder(state)
    modules = (features.module(p, "needs") for p in features.having("needs"))
    found = [need for each in modules if each for need in each.needs(client, state, person)]
    return sorted(found, key=lambda need: list(KINDS).index(need.kind))


def founder(state: Index) -> str:
    """Whoever made the ledger counts as its operator, unless another person is asking."""
    first = state.entry(1)
    return first.intent.actor if first else ""
