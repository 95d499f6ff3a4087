"""Rules for feedback on a subject or an entry. It goes to the seat that is responsible for that."""

from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.intent import Intent
from ledger.kernel.rules.verdict import Kind, Verdict, edit, missing, refusal
from ledger.kernel.state import State, Subject
from ledger.kernel.text import shown


def give(intent: Intent, state: State, _now: str) -> Verdict:
    data = intent.data
    about, seat = names.fold(data["about"]), names.fold(data.get("seat", ""))
    if seat and not names.is_name(seat):
        return refusal("invalid", f"data.seat is {shown(seat)}, but {names.RULE}")
    subject = None if "entry" in data else state.get(about)
    entry = state.entry(subject.seq) if subject else state.entry_by_id(data.get("entry", ""))
    if entry is None:
        what = f"the entry {shown(data['entry'])}" if "entry" in data else shown(about)
        return missing(what, "`ledger log` lists the entries and their subjects.")
    fields = {
        "about": about,
        "seq": entry.seq,
        "seat": seat or _answerable(subject, entry),
        "severity": int(data["severity"]),
        "text": data["text"],
        "mode": data.get("mode"),
    }
    return [edit(intent.subject, **fields, by=intent.actor, retired=None)]


def _answerable(subject: Subject | None, entry: Entry) -> str:
    if subject is None:
        return entry.intent.actor
    if names.type_of(subject.subject) == "seat":
        return subject.name
    return str(subject.fields.get("owner") or entry.intent.actor)


def withdraw(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, retired=True)]


KINDS = {
    "feedback.give": Kind(give, "feedback", "either", overwrites=True),
    "feedback.withdraw": Kind(withdraw, "feedback", overwrites=True),
}
