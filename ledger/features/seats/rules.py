"""Seats: which agent is on which machine."""

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.rules.verdict import Kind, Verdict, edit, refusal
from ledger.kernel.state import State
from ledger.kernel.text import shown


def place(intent: Intent, _state: State, _now: str) -> Verdict:
    machine = names.fold(intent.data["machine"])
    if not names.is_name(machine):
        return refusal("invalid", f"data.machine is {shown(machine)}, but {names.RULE}")
    fields = intent.data | {"machine": machine}
    if "projects" in fields:
        projects = sorted(set(map(names.fold, fields["projects"] or ())))
        if bad := [name for name in projects if not names.is_name(name)]:
            return refusal("invalid", f"data.projects has {shown(bad[0])}, but {names.RULE}")
        fields["projects"] = projects or None
    return [edit(intent.subject, **fields, retired=None)]


def retire(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, **intent.data, retired=True)]


KINDS = {
    "seat.place": Kind(place, "seat", "either", overwrites=True, may_be_minor=True, stops=True),
    "seat.retire": Kind(retire, "seat", overwrites=True),
}
