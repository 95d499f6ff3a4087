"""`revert`: the intent that undoes an entry. It expects the version that the entry made."""

from collections.abc import Callable
from typing import NamedTuple

from ledger.audit.differences import field_changes
from ledger.client import past
from ledger.core import names
from ledger.core.entry import Entry
from ledger.core.errors import LedgerError
from ledger.core.history import as_of
from ledger.core.state import Subject
from ledger.core.values import JsonObject, present
from ledger.index.reader import Reader
from ledger.model import goal, memory, task
from ledger.rules.decide import kind_named


class Made(NamedTuple):
    """What an entry did to its subject."""

    entry: Entry
    before: Subject | None
    after: Subject

    @property
    def was(self) -> JsonObject:
        """The fields before it, or none if the subject was absent or retired."""
        return self.before.fields if self.before and not self.before.fields.get("retired") else {}

    def old(self, *fields: str) -> JsonObject:
        """Those of `fields` that it changed, as they were. Null removes one."""
        changes = field_changes(self.before, self.after)
        return {name: changes[name]["from"] for name in fields if name in changes}


Inverse = tuple[str, JsonObject] | None


def request(state: Reader, seq: int | str) -> JsonObject:
    entry = past.entry_named(state, seq)
    subject, changes = entry.intent.subject, entry.receipt.changes
    if not changes:
        did = "changed nothing" if entry.receipt.accepted else "was rejected"
        raise _impossible(entry, f"it {did}. `ledger why {subject}` lists the changes.")
    after, undo = as_of(state, subject, entry.seq), _INVERSES.get(names.type_of(subject))
    made = Made(entry, as_of(state, subject, entry.seq - 1), after) if after else None
    inverse = undo(made) if undo and made and len(changes) == 1 else None
    if made is None or inverse is None:
        advice = _ADVICE.get(names.type_of(subject), "Write the change that you want instead.")
        raise _impossible(entry, f"no one intent undoes it. {advice}")
    kind = kind_named(inverse[0])
    return present(
        kind=inverse[0],
        subject=subject,
        data=inverse[1],
        expect=made.after.version,
        minor=bool(changes[0].minor and kind and kind.may_be_minor),
        cites=made.was.get("cites") if inverse[0] in _KEEP_THEIR_CITES else None,
    )


def _impossible(entry: Entry, cause: str) -> LedgerError:
    what = f"#{entry.seq} ({entry.intent.kind} {entry.intent.subject})"
    return LedgerError(f"{what} cannot be reverted: {cause}", code="not-revertible")


def _fact(made: Made) -> Inverse:
    """What was said of the past is taken back too."""
    starts = [s.fields.get("valid_from") for s in (made.before, made.after) if s]
    since = present(valid_from=min(filter(None, starts), default=None))
    return ("fact.set", {"value": made.was["value"]} | since) if made.was else ("fact.unset", since)


def _seat(made: Made) -> Inverse:
    if not made.was:
        return "seat.retire", made.old("meta") if made.before else {}
    return "seat.place", {"machine": made.was["machine"]} | made.old("meta")


def _goal(made: Made) -> Inverse:
    if not made.was:
        return "goal.close", {"outcome": "reverted"}
    if made.was["status"] == goal.OPEN:
        return "goal.set", made.old("title", "criteria", "meta")
    outcome = made.old("outcome")
    closing_does_it = not made.old("title", "criteria", "meta") and all(outcome.values())
    return ("goal.close", outcome) if closing_does_it else None


def _task(made: Made) -> Inverse:
    kind = made.entry.intent.kind
    if kind == "task.add":
        return "task.drop", {}
    if kind == "task.update":
        return kind, made.old("title", "goal", "after", "priority", "notes", "meta")
    if kind == "task.claim" and made.was["status"] == task.TODO:
        return "task.release", {}
    return "revert.task", {"entry": made.entry.intent.id}


def _decision(made: Made) -> Inverse:
    kept = present(chose=made.was.get("chose"), rejected=made.was.get("rejected"))
    return ("decision.make", kept) if made.was else ("decision.withdraw", {})


def _memory(made: Made) -> Inverse:
    was = made.was
    if made.entry.intent.kind not in ("memory.set", "memory.forget"):
        return None
    if was.get("status") != memory.KEPT:
        return "memory.forget", {}
    kept = present(text=was["text"], type=was["type"], skill=was.get("skill"))
    return "memory.set", kept | {"pin": bool(was.get("pin"))}


_INVERSES: dict[str, Callable[[Made], Inverse]] = {
    "fact": _fact,
    "seat": _seat,
    "goal": _goal,
    "task": _task,
    "decision": _decision,
    "memory": _memory,
    "policy": lambda made: ("policy.set", made.was),
    "feedback": lambda made: None if made.was else ("feedback.withdraw", {}),
    "wake": lambda made: None if made.was else ("wake.cancel", {}),
}
_KEEP_THEIR_CITES = ("decision.make", "memory.set")
_ADVICE = {
    "goal": "Set the goal as it was, and then close it.",
    "record": "A record is kept for good.",
    "effect": "What was done to the world takes another side effect to undo.",
    "message": "Its reader may have seen it. Send another.",
}
