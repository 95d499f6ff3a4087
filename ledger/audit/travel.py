"""What was believed then, what was true then, and what differs between two thens."""

from ledger.audit.differences import difference
from ledger.client import past, queries
from ledger.client.past import At, Point
from ledger.core.errors import NotFound
from ledger.core.history import steps
from ledger.core.state import Subject
from ledger.core.values import JsonObject
from ledger.index.reader import Reader
from ledger.model.policy import matches


def subject_then(state: Reader, text: str, at: At, valid_at: str | None) -> Subject:
    """As the ledger had it at `at`, or what it then held to be true of `valid_at`."""
    now, then = queries.existing(state, text), _point(state, at)
    if (known := past.subject_at(state, now.subject, then)) is None:
        first = past.entry_named(state, now.born)
        raise NotFound(
            f"{now.subject} did not exist yet at {then}. "
            f"It begins with #{first.seq}, at {first.happened}."
        )
    return known if valid_at is None else _valid(state, known, valid_at)


def _point(state: Reader, at: At) -> Point:
    return Point(state.head.seq) if at is None else past.point(state, at)


def _valid(state: Reader, known: Subject, valid_at: str) -> Subject:
    """Each version speaks for all time from its start on, and a later word overrules an earlier."""
    from ledger.intake import times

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


def diff(state: Reader, one: At, other: At, patterns: list[str]) -> list[JsonObject]:
    """The subjects whose fields differ, by name."""
    points = _point(state, one), _point(state, other)
    between = state.entries(
        f"WHERE seq > ? AND (seq <= ? OR {past.HAPPENED} <= ?)",
        min(point.seq for point in points),
        max(point.seq for point in points),
        max(point.time or "" for point in points),
    )
    changed = {change.subject for entry in between for change in entry.receipt.changes}
    rows = (
        difference(name, *(past.subject_at(state, name, point) for point in points))
        for name in sorted(changed)
        if not patterns or matches(name, patterns)
    )
    return [row for row in rows if row["changes"]]
