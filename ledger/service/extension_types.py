"""What a feature's extensions are given, and what they answer. `extension_points` lists them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.intent import Intent
from ledger.kernel.state import Subject
from ledger.kernel.text import first_lines, joined, shown
from ledger.kernel.values import Json, JsonObject, present, same
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.storage.index.index import Index

_SECTION_LINES = 10
LISTED = 20
"""How many items a part usually offers. The rest are only counted."""


class Event(NamedTuple):
    """Something in the log that one seat must hear of."""

    subject: str
    happened: str
    """Our own words, to follow the subject: "was rejected in review". No user's text."""
    said: str | None = None
    """The actor's own words, such as a reason or a reply. They are shown as a quotation."""
    stops: bool = False
    """The seat must not act again until it has read this."""
    rouses: bool = False
    """It waits for the seat: an idle one is woken for it, and a new session stopped like any."""


Inverse = JsonObject | str | None
"""The `kind`, `data` and any `cites` that undo a change; or advice, where no one intent does.

None is for a change that is not this feature's, or of which it has nothing to say.
"""


class Changed(NamedTuple):
    """What an entry did to its subject."""

    entry: Entry
    before: Subject | None
    after: Subject

    @property
    def type(self) -> str:
        return names.type_of(self.after.subject)

    @property
    def was(self) -> JsonObject:
        """The fields before it, or none if the subject was absent or retired."""
        return self.before.fields if self.before and not self.before.fields.get("retired") else {}

    def old(self, *fields: str) -> JsonObject:
        """Those of `fields` that it changed, as they were. Null removes one."""
        before, after = self.before.fields if self.before else {}, self.after.fields
        return {
            name: before.get(name)
            for name in fields
            if (name in before) != (name in after) or not same(before.get(name), after.get(name))
        }


def undo(kind: str, data: JsonObject | None = None, cites: JsonObject | None = None) -> Inverse:
    return present(kind=kind, data=data or {}, cites=cites)


class Step(NamedTuple):
    """An intent that `adopt` submits for a hand edit."""

    kind: str
    subject: str
    data: JsonObject
    expect: int | None
    """The version that was edited. A later step on the same subject follows from the first."""
    actor: str | None = None
    """The seat that the edit names, where only that seat could take this step."""


class RowEdit:
    """The fields that differ in one row. What no step takes is reported, never dropped."""

    def __init__(self, name: str, before: JsonObject | None, after: JsonObject | None) -> None:
        self.name = name
        self.added, self.removed = before is None, after is None
        self.before, self.after = before or {}, after or {}
        fields = [] if self.removed else [f for f in self.before | self.after if f != "version"]
        self._changed = {
            field: self.after.get(field)
            for field in fields
            if not same(self.before.get(field), self.after.get(field))
            and (self.before.get(field) or self.after.get(field) not in (None, [], {}))
        }
        self._untaken = dict(self._changed)
        self._stepped = False

    def __str__(self) -> str:
        parts = (f"{f} {shown(self.before.get(f))} → {shown(v)}" for f, v in self._changed.items())
        return "removed" if self.removed else ", ".join(parts) or "version"

    def take(self, *fields: str) -> JsonObject:
        return {field: self._untaken.pop(field) for field in fields if field in self._untaken}

    def step(self, kind: str, data: JsonObject, actor: Json = None, name: str = "") -> Step:
        """An editor that had an older copy open expects that older version, and is refused."""
        seen = [row.get("version") for row in (self.before, self.after)]
        expect = 0 if self.added else min(v for v in seen if type(v) is int and v > 0)
        first, self._stepped = not self._stepped, True
        subject = f"{kind.partition('.')[0]}/{name or self.name}"
        seat = names.fold(actor) if isinstance(actor, str) and names.is_name(actor) else None
        return Step(kind, subject, data, expect if first else None, seat)

    def unexpressed(self) -> list[str]:
        parts = [f"no intent sets {shown(f)} to {shown(v)}" for f, v in self._untaken.items()]
        return parts or ([] if self._stepped else [f"no intent makes this change ({self})"])


View = tuple[str, Callable[[RowEdit], Iterator[Step]]]
"""The key that holds a view's rows, and the steps that make an edit of one of them."""


class Diagnosis(NamedTuple):
    """A problem that `doctor` reports, with its fix."""

    check: str
    problem: str
    fix: str
    advisory: bool = False
    """Worth knowing, but no reason to exit 1."""


def report(diagnoses: list[Diagnosis], all_well: str, **more: Json) -> Answer:
    """Format diagnoses as an answer, which exits 1 unless all of them are advisory."""
    unwell = any(not each.advisory for each in diagnoses)
    lines = [
        f"{'note' if d.advisory else 'problem'}: {d.problem}\n  fix: {d.fix}" for d in diagnoses
    ]
    findings = [each._asdict() for each in diagnoses]
    return Answer(
        {"status": "problems" if unwell else "ok", "findings": findings, **more},
        "\n".join(lines if unwell else [all_well, *lines]),
        int(unwell),
    )


class Section(NamedTuple):
    """One part of `status`: a key and value for its JSON, unless the key is empty, and lines."""

    key: str
    value: Json
    lines: list[str]
    rank: int = 50
    """Lower comes first."""


def titled(title: str, lines: Sequence[str]) -> list[str]:
    """The first few of a section's lines under a title, or nothing."""
    indented = (joined("", ["  ", line]) for line in first_lines(lines, _SECTION_LINES))
    return [title, *indented] if lines else []


class Part(NamedTuple):
    """One titled list of a brief."""

    rank: int
    """Lower is more urgent, comes first, and is the last to lose its room."""
    title: str
    items: Sequence[str]
    """Most urgent first."""
    command: str
    """Shows all of it."""
    more: int = 0
    """How many further items there are."""
    may_cut: bool = True
    """Whether the start of an item is better than none of it."""
    shows: Sequence[str | int] = ()
    """For each item, the subject whose value it gives, or the id of its row of news."""

    @classmethod
    def of(cls, rank: int, title: str, items: Sequence[str], command: str) -> "Part":
        """With the first few of `items`."""
        return cls(rank, title, items[:LISTED], command, len(items[LISTED:]))


class Reading(NamedTuple):
    """What each feature is given, to make its parts of one brief."""

    client: Client
    state: Index
    seat: str
    now: str
    pending: list[Intent]
    """The seat's intents that wait in the outbox."""
    is_new_context: bool
    relied: dict[str, int]
    """The subjects that the seat's open work rests on, each with its version."""

    def relied_on(self, type_: str) -> list[Subject]:
        """Those of one type, as they are now."""
        wanted = sorted(name for name in self.relied if names.type_of(name) == type_)
        return list(filter(None, map(self.state.get, wanted)))
