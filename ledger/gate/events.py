"""What one entry tells a seat, beyond a change of what it was shown."""

from collections.abc import Callable

from ledger.gate import rows
from ledger.kernel import features
from ledger.kernel.entry import Entry
from ledger.kernel.model import project
from ledger.kernel.state import Subject, required
from ledger.kernel.text import quoted
from ledger.kernel.values import JsonObject
from ledger.service import extension_points
from ledger.service.extension_types import Event
from ledger.storage.index.reader import Reader

MOST_NEW = 5


def of(state: Reader, entry: Entry, seat: str) -> list[Event]:
    """For another actor's accepted entry, or the seat's own that was rejected late."""
    intent, receipt = entry.intent, entry.receipt
    if receipt.accepted:
        if not receipt.changes or (intent.origin and not _is_standing_snapshot(state, entry)):
            return []
        makers = extension_points.defined("news", features.listing("news", intent.kind))
        return [event for make in makers if (event := make(state, entry, seat))]
    if intent.kind.startswith("ledger."):
        return []
    overruled = intent.was_accepted
    how = "was overruled" if overruled else "was queued, and is now rejected"
    cause = quoted((receipt.message or "").replace("\n", "; "), 400)
    asked = f"{intent.kind} {quoted(intent.data, 120)}"
    happened = f"does not hold your {asked}: that {how} ({receipt.code}): {cause}"
    return [Event(intent.subject, happened, stops=overruled)]


def new_subjects(
    state: Reader, seat: str, after_seq: int, is_own: Callable[[Entry], bool]
) -> list[JsonObject]:
    """Rows for the last few facts and decisions that others have added to the seat's projects."""
    from ledger.features.plan import model as task

    clause = (
        "WHERE seq > ? AND kind IN ('fact.set', 'decision.make') AND status = 'accepted'"
        """ AND instr(line, CAST('"version":1,' AS BLOB)) ORDER BY seq DESC LIMIT 500"""
    )
    own = task.projects_of(state, seat) if project.of_seat(state, seat) else ()
    found = []
    for entry in state.entries(clause, after_seq):
        subject = required(state, entry.intent.subject)
        is_new = subject.created_seq == entry.seq and not is_own(entry)
        is_new &= not subject.fields.get("retired")
        if is_new and any(project.is_within(p, own) for p in _projects(state, subject, entry)):
            found.append(subject)
    rest = {"subject": "ledger/news", "text": "More are new: ledger fact list; ledger decide list"}
    more = [rest | dict.fromkeys(("seq", "by", "why"))] * (len(found) > MOST_NEW)
    return [*(rows.of_new(state, each) for each in reversed(found[:MOST_NEW])), *more]


def _projects(state: Reader, subject: Subject, entry: Entry) -> list[str | None]:
    """A decision belongs where what it cites does, or else where its author is placed."""
    if entry.intent.kind == "fact.set":
        return [subject.fields.get("project")]
    cited = filter(None, map(state.get, subject.fields.get("cites", ())))
    found = [each.fields["project"] for each in cited if "project" in each.fields]
    return found or [*project.of_seat(state, entry.intent.actor)] or [None]


def _is_standing_snapshot(state: Reader, entry: Entry) -> bool:
    """Any other import is history."""
    now = state.get(entry.intent.subject)
    return entry.intent.kind.startswith("snapshot.") and now is not None and now.seq == entry.seq
