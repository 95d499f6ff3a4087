"""A memory: what a seat keeps to judge better next time. It loses every conflict with the log."""

from collections.abc import Iterator
from hashlib import sha256

from ledger.core.names import fold
from ledger.core.state import State, Subject
from ledger.model import cites
from ledger.model.note import by_time
from ledger.model.policy import Policy
from ledger.model.tagging import Tags, cite_tags

KEPT = "kept"
FORGOTTEN = "forgotten"
COMPACTED = "compacted"
SUPERSEDED = "superseded"

SHARED = "shared"
"""The scope that every seat sees. Any other scope is a seat's name."""
AUTHOR = "memory:author:"
PINNED = "pinned"

DECAY_DAYS: dict[str, float | None] = {
    "world": 180,
    "experience": 30,
    "observation": 14,
    "opinion": 60,
    "preference": 365,
    "lesson": 365,
}
TYPES = tuple(DECAY_DAYS)
DEFAULT_TYPE = "observation"
BUDGET_CHARACTERS = 2200
_HEX = frozenset("0123456789abcdef")
_HASH_DIGITS = 12


def tags(memory: Subject) -> Tags:
    fields = memory.fields
    found = {AUTHOR + seat: "" for seat in fields["authors"]}
    if fields["status"] != KEPT:
        return found
    group = PINNED if fields.get("pin") else fields["type"]
    found[queue(fields["scope"], group, citing="cites" in fields)] = by_time(memory)
    return found | cite_tags(memory)


def queue(scope: str, group: str, *, citing: bool) -> str:
    """The kept memories that fade alike, by time. Those that can go stale queue apart."""
    return f"memory:in:{scope}:{group}:{'citing' if citing else 'plain'}"


def queues(state: State, seat: str) -> list[str]:
    """Every queue in use that `seat` sees."""
    prefixes = (f"memory:in:{scope}:" for scope in dict.fromkeys((seat, SHARED)))
    return [prefix + rest for prefix in prefixes for rest in state.tags(prefix)]


def kept(state: State, seat: str) -> Iterator[Subject]:
    """Its own and the shared ones, in no useful order."""
    return (memory for tag in queues(state, seat) for memory in state.tagged(tag))


def seats(state: State) -> list[str]:
    """Those that are placed, or have ever remembered something."""
    return sorted({*state.tags(AUTHOR), *(seat.name for seat in state.tagged("seat:open"))})


def subject_of(scope: str, name: str) -> str:
    return f"memory/{scope}.{name}"


def short_name(memory: Subject) -> str:
    return memory.name.removeprefix(memory.fields["scope"] + ".")


def name_for(text: str) -> str:
    """The name of a memory that was given none. The same words are then one memory."""
    return sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:_HASH_DIGITS]


def is_made_up(name: str) -> bool:
    return len(name) == _HASH_DIGITS and _HEX.issuperset(name)


def stale(state: State, memory: Subject) -> list[str]:
    return cites.moved(state, memory.fields.get("cites"))


def budget(state: State, seat: str) -> int:
    section = Policy.read(state).section("memory")
    by_seat = {fold(name): value for name, value in section.get("budgets", {}).items()}
    return int(by_seat.get(seat) or section.get("budget") or BUDGET_CHARACTERS)


def decay_days(state: State) -> dict[str, float | None]:
    """The half-life of each type."""
    return DECAY_DAYS | dict(Policy.read(state).section("memory").get("decay_days", {}))
