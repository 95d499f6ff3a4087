"""Time travel: a subject, or the whole state, as it was at a seq or a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput, NotFound
from ledger.kernel.model.tagging import tags_of
from ledger.kernel.state import Subject, as_of, steps
from ledger.kernel.text import shown
from ledger.kernel.values import encode
from ledger.service import queries
from ledger.service.client import Client
from ledger.storage.index import database
from ledger.storage.index.reader import Reader

T = TypeVar("T")
At = int | str | None
"""A seq, or a seq or time as typed. None is now."""

_OWN_CLOCK = (
    "CASE WHEN instr(substr(line, 1, 128), CAST('\"clock\":' AS BLOB))"
    " THEN json_extract(CAST(line AS TEXT), '$.clock') ELSE at END"
)
HAPPENED = (
    "CASE WHEN instr(line, CAST('\"origin\":' AS BLOB))"
    f" THEN coalesce(json_extract(CAST(line AS TEXT), '$.intent.origin.at'), {_OWN_CLOCK})"
    f" ELSE {_OWN_CLOCK} END"
)
"""`Entry.happened`, in SQL over the index's `entries`."""


class Point(NamedTuple):
    """A place in history: just after entry `seq`."""

    seq: int
    time: str | None = None
    """If it was given as a time. What happened by then counts too, though it stands later in
    the log: after an entry with a wrong date, or as an import."""

    def includes(self, entry: Entry) -> bool:
        return entry.seq <= self.seq or (self.time is not None and entry.happened <= self.time)

    def __str__(self) -> str:
        return self.time or f"#{self.seq}"


def seq_in(text: int | str) -> int | None:
    """The number in `42` or `#42`."""
    digits = str(text).strip().removeprefix("#")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def entry_named(state: Reader, text: int | str) -> Entry:
    if (seq := seq_in(text)) is None:
        raise BadInput(f"an entry is named by its seq, as in 42, not {shown(text)}")
    if (entry := state.entry(seq)) is None:
        raise NotFound(f"there is no entry {seq}: the log runs from 1 to {state.head.seq}")
    return entry


def point(state: Reader, at: int | str) -> Point:
    if (seq := seq_in(at)) is None:
        from ledger.inputs import times

        time = times.moment(str(at), "seq or time")
        return Point(last_seq_by(state, time), time)
    if seq > state.head.seq:
        raise NotFound(
            f"there is no entry {seq}: the log ends at {state.head.seq}. "
            "A date is written like 2026-09-11."
        )
    return Point(seq)


def last_seq_by(state: Reader, time: str) -> int:
    """The last entry that was logged by `time`, or 0. `at` never decreases."""
    from bisect import bisect_right

    def logged(seq: int) -> str:
        return str(state.db.execute("SELECT at FROM entries WHERE seq = ?", (seq,)).fetchone()[0])

    return bisect_right(range(1, state.head.seq + 1), time, key=logged)


def subject_at(state: Reader, name: str, then: Point) -> Subject | None:
    """At the cost of its own history."""
    now = state.get(name)
    if now is None or now.seq <= then.seq:
        return now
    if then.time is None:
        return as_of(state, name, then.seq)
    found = None
    for step in steps(state, name):
        if step.changed and then.includes(step.entry):
            found = step.after
    return found


def read(client: Client, at: At, question: Callable[[Reader], T]) -> T:
    """As `Client.read`, of the state at `at`. The answer must not be lazy."""
    if at is None:
        return client.read(question)

    def ask(state: Reader) -> T:
        with state_at(state, point(state, at)) as then:
            return question(then)

    return client.read(ask)


@contextmanager
def state_at(state: Reader, then: Point) -> Iterator[Reader]:
    """Temporary tables hide the index's own, so `state` must not be asked within the block."""
    db = state.db
    db.execute("SAVEPOINT past")
    try:
        _shadow(state, then)
        yield Reader(db)
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK TO past")
            db.execute("RELEASE past")


def _shadow(state: Reader, then: Point) -> None:
    db, seq = state.db, then.seq
    db.execute("CREATE TEMP TABLE early (seq INTEGER PRIMARY KEY)")
    if then.time:
        early = f"SELECT seq FROM entries WHERE seq > ? AND {HAPPENED} <= ?"
        db.execute(f"INSERT INTO early {early}", (seq, then.time))
    for table in ("subjects", "tags"):
        db.execute(f"CREATE TEMP TABLE past_{table} {database.TABLES[table]}")
    moved = (
        "SELECT subject FROM subjects WHERE seq > :seq AND (born <= :seq"
        " OR subject IN (SELECT subject FROM touches WHERE seq IN early))"
    )
    for (name,) in db.execute(moved, {"seq": seq}):
        if was := subject_at(state, name, then):
            row = (
                name,
                was.version,
                encode(was.fields),
                was.meaning_version,
                was.created_seq,
                was.seq,
            )
            db.execute("INSERT INTO past_subjects VALUES (?, ?, ?, ?, ?, ?, NULL)", row)
            tags = [(tag, rank, name) for tag, rank in tags_of(was).items()]
            db.executemany("INSERT INTO past_tags VALUES (?, ?, ?)", tags)
    for statement in (
        "INSERT INTO past_subjects SELECT subject, version, fields, meant, born, seq, NULL"
        f" FROM subjects WHERE seq <= {seq}",
        "INSERT INTO past_tags SELECT tag, rank, subject"
        f" FROM tags CROSS JOIN subjects USING (subject) WHERE seq <= {seq}",
        "ALTER TABLE past_subjects RENAME TO subjects",
        "ALTER TABLE past_tags RENAME TO tags",
        "CREATE TEMP TABLE counts AS SELECT tag, count(*) AS n FROM tags GROUP BY tag",
        "CREATE INDEX temp.counted ON counts (tag)",
        "CREATE TEMP VIEW entries AS SELECT * FROM main.entries"
        f" WHERE seq <= {seq}{' OR +seq IN early' if then.time else ''}",
    ):
        db.execute(statement)


def point_or_now(state: Reader, at: At) -> Point:
    return Point(state.head.seq) if at is None else point(state, at)


def subject_then(state: Reader, text: str, at: At, valid_at: str | None) -> Subject:
    """As the ledger had it at `at`, or what it then held to be true of `valid_at`."""
    now, then = queries.existing(state, text), point_or_now(state, at)
    if (known := subject_at(state, now.subject, then)) is None:
        first = entry_named(state, now.created_seq)
        raise NotFound(
            f"{now.subject} did not exist yet at {then}. "
            f"It begins with #{first.seq}, at {first.happened}."
        )
    return known if valid_at is None else _valid(state, known, valid_at)


def _valid(state: Reader, known: Subject, valid_at: str) -> Subject:
    """Each version speaks for all time from its start on, and a later word overrules an earlier."""
    from ledger.inputs import times

    time = times.moment(valid_at)
    starts = [
        (step.after.fields.get("valid_from", step.entry.happened), step.after)
        for step in steps(state, known.subject)
        if step.changed and step.after and step.entry.seq <= known.seq
    ]
    for start, version in reversed(starts):
        if start <= time:
            return version
    earliest = min(start for start, _ in starts)
    raise NotFound(f"nothing was known of {known.subject} at {time}. It holds from {earliest} on.")
