"""What a seat keeps for later sessions: memories, their compactions, checkpoints and notes.

A checkpoint is what a seat would lose with its context, and a note is one line of its journal. A
compaction replaces several memories by one. Where a memory conflicts with the log, the log wins.

No clock is read. A memory's age counts back from the seat's newest, so the log alone orders them.
"""

from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from itertools import takewhile
from typing import NamedTuple

from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.model.policy import Policy
from ledger.kernel.model.tagging import Tags, by_recency, cite_tags
from ledger.kernel.moments import is_stamp
from ledger.kernel.names import HASHED_DIGITS, fold
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, term
from ledger.kernel.values import JsonObject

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
_MOST_TOO_LONG = 100

ANNOUNCED = "announced"
APPLIED = "applied"
UNDONE = "undone"
COMPACTIONS = "compaction:all"
WAITING_COMPACTIONS = "compaction:announced"

CHECKPOINT_FIELDS = ("doing", "next", "corrections", "drafts", "env")
KEPT_CORRECTIONS = 20
CHECKPOINTS = "checkpoint:all"

NOTES_BY = "note:by:"


def _memory_tags(memory: Subject) -> Tags:
    fields = memory.fields
    found = {AUTHOR + seat: "" for seat in fields["authors"]}
    if fields["status"] != KEPT:
        return found
    group = PINNED if fields.get("pin") else fields["type"]
    found[queue(fields["scope"], group, citing="cites" in fields)] = by_time(memory)
    return found | cite_tags(memory)


def queue(scope: str, group: str, *, citing: bool) -> str:
    """Return the tag of the kept memories that decay alike, ordered by time.

    Those with cites can go stale, and have a separate tag.
    """
    return f"memory:in:{scope}:{group}:{'citing' if citing else 'plain'}"


def queues(state: State, seat: str) -> list[str]:
    """Every queue in use that `seat` sees."""
    prefixes = (f"memory:in:{scope}:" for scope in dict.fromkeys((seat, SHARED)))
    return [prefix + rest for prefix in prefixes for rest in state.tags(prefix)]


def kept(state: State, seat: str) -> Iterator[Subject]:
    """Yield a seat's own and the shared memories, in no useful order."""
    return (memory for tag in queues(state, seat) for memory in state.tagged(tag))


def seats(state: State) -> list[str]:
    """List the seats that are placed, or have ever remembered something."""
    return sorted({*state.tags(AUTHOR), *(seat.name for seat in state.tagged("seat:open"))})


def subject_of(scope: str, name: str) -> str:
    return f"memory/{scope}.{name}"


def short_name(memory: Subject) -> str:
    return memory.name.removeprefix(memory.fields["scope"] + ".")


def is_made_up(name: str) -> bool:
    return len(name) == HASHED_DIGITS and _HEX.issuperset(name)


def stale(state: State, memory: Subject) -> list[str]:
    return cites.moved(state, memory.fields.get("cites"))


def budget(state: State, seat: str) -> int:
    section = Policy.read(state).section("memory")
    by_seat = {fold(name): value for name, value in section.get("budgets", {}).items()}
    return int(by_seat.get(seat) or section.get("budget") or BUDGET_CHARACTERS)


def decay_days(state: State) -> dict[str, float | None]:
    """The half-life of each type."""
    return DECAY_DAYS | dict(Policy.read(state).section("memory").get("decay_days", {}))


# Together these keep the cost apart from how many memories there are.
_MOST_STALE = 200


class Choice(NamedTuple):
    shown: list[Subject]
    stale: list[Subject]
    """Those passed over as stale before the room ran out."""
    too_long: list[Subject]
    """The first of those that found no room."""


def total(state: State, seat: str) -> int:
    return sum(map(state.count, queues(state, seat)))


def in_order(
    state: State, seat: str, sift: Callable[[Iterator[Subject]], Iterable[Subject]] = iter
) -> Iterator[Subject]:
    """Order memories, pins first and then the least faded.

    Every kept memory that `seat` sees. `sift` is given each queue, newest first.
    """
    tags, half_lives = queues(state, seat), decay_days(state)
    heads = (head for tag in tags for head in state.tagged(tag, limit=1, reverse=True))
    newest = max((moments.to_seconds(head.fields["at"]) for head in heads), default=0.0)

    def fading(each: Subject) -> tuple[bool, float, float, int]:
        age, pinned = newest - moments.to_seconds(each.fields["at"]), each.fields.get("pin")
        half_life = None if pinned else half_lives.get(each.fields["type"])
        return not pinned, age / min(half_life, 1e9) if half_life else 0.0, age, -each.created_seq

    return merge(*(sift(state.tagged(tag, reverse=True)) for tag in tags), key=fading)


def choose(state: State, seat: str, room: int, size: Callable[[Subject], int | None]) -> Choice:
    """Choose whole, non-stale memories that fit in `room`. One whose `size` is None is skipped."""
    choice = Choice([], [], [])

    def fresh(queue: Iterator[Subject]) -> Iterator[Subject]:
        passed = 0
        for each in queue:
            if not stale(state, each):
                yield each
                continue
            choice.stale.append(each)
            if (passed := passed + 1) == _MOST_STALE:
                return

    for each in in_order(state, seat, fresh):
        if (needed := size(each)) is None:
            continue
        if needed <= room:
            choice.shown.append(each)
            room -= needed
        else:
            choice.too_long.append(each)
            if len(choice.too_long) == _MOST_TOO_LONG:
                break
    return choice


def _compaction_tags(compaction: Subject) -> Tags:
    waits = [WAITING_COMPACTIONS] if compaction.fields["status"] == ANNOUNCED else []
    return dict.fromkeys(
        [COMPACTIONS, compactions_of(compaction.fields["scope"]), *waits], by_recency(compaction)
    )


def compactions_of(scope: str) -> str:
    return f"compaction:of:{scope}"


def compaction_in_words(compaction: Subject) -> str:
    fields = compaction.fields
    verbs = {ANNOUNCED: Words("will replace"), APPLIED: Words("replaced")}
    verb = verbs.get(fields["status"], Words("keeps after all"))
    seat, status, count = fields["seat"], term(fields["status"]), len(fields["replaces"])
    number = Words("1 memory") if count == 1 else Words("{number:,} memories", number=count)
    return Words(
        "{seat} {verb} {number} ({status}): ledger show {subject}",
        seat=seat,
        verb=verb,
        number=number,
        status=status,
        subject=compaction.subject,
    )


def checkpoint_of(seat: str) -> str:
    return f"checkpoint/{seat}"


def merged_checkpoint(before: JsonObject, data: JsonObject) -> JsonObject:
    """The fields after one more `checkpoint.save`, with None for those that are empty."""
    old = {
        field: before.get(field)
        for field in CHECKPOINT_FIELDS
        if field not in data.get("clear", ())
    }
    added = list(dict.fromkeys(data.get("corrections", ())))
    corrections = [each for each in old.get("corrections") or () if each not in added] + added
    earlier = before.get("earlier_corrections", 0) if "corrections" in old else 0
    env = (old.get("env") or {}) | data.get("env", {})
    fields = {field: data.get(field, old.get(field)) for field in CHECKPOINT_FIELDS} | {
        "corrections": corrections[-KEPT_CORRECTIONS:],
        "earlier_corrections": (earlier or 0) + len(corrections[:-KEPT_CORRECTIONS]),
        "env": {name: env[name] for name in sorted(env) if env[name] is not None},
    }
    return {field: value or None for field, value in fields.items()}


def by_time(subject: Subject) -> str:
    return f"{subject.fields['at']}{subject.created_seq:012d}"


def day_of(note: Subject) -> str:
    """Return a note's date in UTC."""
    return str(note.fields["at"][:10])


def notes_since(state: State, seat: str, at: str, limit: int | None = None) -> Iterator[Subject]:
    """A seat's notes from a time or a date on, newest first."""
    notes = state.tagged(NOTES_BY + seat, limit=limit, reverse=True)
    return takewhile(lambda note: note.fields["at"] >= at, notes)


def written_at(intent: Intent, now: str) -> str:
    """The source's own time for an imported intent, unless that lies ahead."""
    original = (intent.origin or {}).get("at")
    return min(str(original), now) if is_stamp(original) else now


def tags(subject: Subject) -> Tags:
    match names.type_of(subject.subject):
        case "checkpoint":
            return {CHECKPOINTS: ""}
        case "note":
            return {NOTES_BY + subject.fields["seat"]: by_time(subject)}
        case "compaction":
            return _compaction_tags(subject)
    return _memory_tags(subject)
