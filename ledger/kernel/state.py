"""State: subjects as the fold of every change, their history, and what the pure layers may ask."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import NamedTuple, Protocol, TypeVar

from ledger.kernel.entry import Change, Entry, Head
from ledger.kernel.values import JsonObject

T = TypeVar("T", bound=NamedTuple)


class Subject(NamedTuple):
    subject: str
    version: int
    fields: JsonObject
    meaning_version: int
    """The version at which its meaning last changed. Cites of earlier ones no longer hold."""
    created_seq: int
    """The seq of its first change."""
    seq: int
    """The seq of its last change."""

    @property
    def name(self) -> str:
        return self.subject.partition("/")[2]

    def as_tuple(self, shape: type[T]) -> T:
        """As a named tuple that starts with name and version. Fields that it lacks are ignored."""
        known = {field: value for field, value in self.fields.items() if field in shape._fields}
        make: Callable[..., T] = shape
        return make(self.name, self.version, **known)


def row_fields(typed: NamedTuple, *private: str) -> JsonObject:
    """What `as_tuple` gave, as a row of a view. The name is left out, since it is the row's key."""
    return {k: v for k, v in typed._asdict().items() if k != "name" and k not in private}


def fold(before: Subject | None, change: Change, seq: int) -> Subject:
    """Apply one change. No rule is involved, so a tighter rule never spoils old history."""
    version = before.version + 1 if before else 1
    if change.version != version:
        raise ValueError(f"{change.subject} should go to version {version}, not {change.version}")
    fields = {**before.fields, **change.set} if before else dict(change.set)
    for field in change.unset:
        fields.pop(field, None)
    meant = before.meaning_version if before and change.minor else version
    return Subject(
        change.subject, version, fields, meant, before.created_seq if before else seq, seq
    )


class State(Protocol):
    @property
    def head(self) -> Head: ...

    def get(self, subject: str) -> Subject | None: ...

    def tagged(
        self, tag: str, *, limit: int | None = None, reverse: bool = False
    ) -> Iterator[Subject]:
        """The subjects that carry `tag`, in the order of its rank and then by name."""

    def count(self, tag: str) -> int: ...

    def tags(self, prefix: str) -> list[str]:
        """What follows `prefix` in each tag that is in use, sorted."""

    def rows(
        self, tag: str, render: Callable[[Subject], bytes], *, last: int | None = None
    ) -> Iterable[bytes]:
        """`render` of each tagged subject, kept until it or a subject that it cites changes.

        A subject has one kept row, so every view that shows it this way passes the same `render`.
        """

    def entry(self, seq: int) -> Entry | None: ...

    def entry_by_id(self, intent_id: str) -> Entry | None: ...

    def entry_by_key(self, actor: str, key: str) -> Entry | None:
        """The accepted entry that used up an idempotency key."""

    def last_change(self, subject: str, before_seq: int) -> Entry | None:
        """The last entry before `before_seq` that changed `subject`."""

    def history(self, subject: str) -> Iterator[Entry]:
        """Every entry that named or changed `subject`, oldest first."""

    def entries_holding(self, texts: Iterable[bytes], after_seq: int) -> Iterator[Entry]:
        """The entries after `after_seq` whose lines hold any of `texts`, oldest first."""


def required(state: State, subject: str) -> Subject:
    """Return a subject that the caller knows to exist."""
    if (found := state.get(subject)) is None:
        raise KeyError(subject)
    return found


class Trial:
    """A transaction: what is appended in it is undone at the end of the block, unless kept."""

    kept = False

    def keep(self) -> None:
        self.kept = True


class GrowingState(State, Protocol):
    def append(self, entry: Entry) -> None:
        """Fold one entry in. Raises ValueError if it cannot follow what is there."""

    def trial(self) -> AbstractContextManager[Trial]: ...


class Step(NamedTuple):
    entry: Entry
    before: Subject | None
    after: Subject | None

    @property
    def changed(self) -> bool:
        return self.after is not self.before


def steps(state: State, subject: str) -> Iterator[Step]:
    """Every entry that named or changed `subject`, oldest first."""
    after = None
    for entry in state.history(subject):
        before = after
        for change in entry.receipt.changes:
            if change.subject == subject:
                after = fold(after, change, entry.seq)
        yield Step(entry, before, after)


def as_of(state: State, subject: str, seq: int) -> Subject | None:
    """Return the subject as it was after entry `seq`."""
    found = None
    for step in takewhile(lambda step: step.entry.seq <= seq, steps(state, subject)):
        found = step.after
    return found


def at_version(state: State, subject: str, version: int) -> Subject | None:
    """Return the subject as it was at `version`, or as it is if it has not got further."""
    now = state.get(subject)
    if now is None or now.version <= version:
        return now
    versions = (step.after for step in steps(state, subject))
    return next((each for each in versions if each and each.version == version), None)
