"""Turn a source's snapshot of a seat, goal or task into the intents that reproduce it here."""

from typing import NamedTuple

from ledger.features.importers.rows import Row, stable_id
from ledger.features.plan import model as plan_model
from ledger.features.plan import snapshots
from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.state import State, Subject
from ledger.kernel.state import steps as history
from ledger.kernel.values import JsonObject, present, same

CHANGED_HERE = "the ledger has changed it since, and the ledger's value stays"
_Steps = list[tuple[str, JsonObject]]


class Wanted(NamedTuple):
    place: str
    subject: str
    fields: JsonObject
    """As the ledger spells them. None stands for absent, and a field left out for unknown."""
    origin: JsonObject
    why: str | None = None


def last_import(state: State, now: Subject, source: str) -> Entry | None:
    """The entry that last changed a subject, if that was an import from `source`."""
    entry = state.entry(now.seq)
    while entry and entry.intent.kind == "task.replan":  # That changes nothing which a source has.
        entry = state.last_change(now.subject, entry.seq)
    return entry if entry and (entry.intent.origin or {}).get("source") == source else None


def differences(wanted: JsonObject, now: JsonObject) -> JsonObject:
    return {
        field: value
        for field, value in wanted.items()
        if field != "current" and not same(value, now.get(field))
    }


def row(state: State, wanted: Wanted) -> Row:
    """Build the row for a snapshot. It replaces only what an import from the same source wrote."""
    now = state.get(wanted.subject)
    if (
        now
        and not differences(wanted.fields, now.fields)
        and not _changes_current_task(state, wanted)
    ):
        return Row(wanted.place, there=True)
    if now and not last_import(state, now, wanted.origin["source"]):
        return Row(wanted.place, there=_was_imported_before(state, wanted), skipped=CHANGED_HERE)
    version = now.version if now else 0
    envelope = {"subject": wanted.subject, "origin": wanted.origin, "why": wanted.why}
    items = []
    for seen, (kind, data) in enumerate(steps(wanted, now.fields if now else None), version):
        asked = {"kind": kind, "data": data, "expect": seen}
        items.append(envelope | asked | {"id": stable_id(wanted.subject, asked)})
    return Row(wanted.place, items)


def _changes_current_task(state: State, wanted: Wanted) -> bool:
    """Whether the source has its owner on this task, while an earlier import put it on another."""
    owner = wanted.fields.get("owner")
    latest = plan_model.current(state, owner) if owner and wanted.fields.get("current") else None
    if latest is None or latest.subject == wanted.subject:
        return False
    if latest.fields.get("project") != wanted.fields.get("project"):  # Each plan has its own.
        return False
    return last_import(state, latest, wanted.origin["source"]) is not None


def _was_imported_before(state: State, wanted: Wanted) -> bool:
    """Whether the row is as it was when it was imported."""
    imports = (s for s in history(state, wanted.subject) if s.changed and s.entry.intent.origin)
    return any(step.after and not differences(wanted.fields, step.after.fields) for step in imports)


def steps(wanted: Wanted, now: JsonObject | None) -> _Steps:
    """List the steps that turn `now` into `wanted`: at least one, even if nothing differs."""
    changed = present(**wanted.fields) if now is None else differences(wanted.fields, now)
    match names.type_of(wanted.subject):
        case "seat":
            return _seat_steps((now or {}) | wanted.fields, changed)
        case "goal":
            return _goal_steps((now or {}) | wanted.fields, changed, now or {})
    current = wanted.fields.get("current", changed.get("status") == plan_model.IN_PROGRESS)
    data = {field: value for field, value in changed.items() if field != "current"}
    return [(snapshots.SNAPSHOT, data | ({"current": True} if current else {}))]


def _seat_steps(new: JsonObject, changed: JsonObject) -> _Steps:
    meta = {"meta": changed["meta"]} if "meta" in changed else {}
    place = ("seat.place", {"machine": new.get("machine"), **meta})
    if not new.get("retired"):
        return [place]
    return [place, ("seat.retire", {})] if "machine" in changed else [("seat.retire", meta)]


def _goal_steps(new: JsonObject, changed: JsonObject, now: JsonObject) -> _Steps:
    data = {field: value for field, value in changed.items() if field not in ("status", "outcome")}
    if new.get("status") != plan_model.GOAL_CLOSED:
        return [("goal.set", data)]
    close = ("goal.close", present(outcome=new.get("outcome")))
    clears_outcome = now.get("outcome") and not new.get("outcome")
    return [("goal.set", data), close] if data or clears_outcome else [close]
