"""Notes: added once, and never changed."""

from ledger.core.intent import Intent
from ledger.core.state import State
from ledger.model.note import written_at
from ledger.rules.verdict import Kind, Verdict, edit
from ledger.rules.wording import refusal


def add(intent: Intent, _state: State, now: str) -> Verdict:
    text = intent.data["text"].strip()
    if not text:
        return refusal("invalid", "the note is blank", "Give it a text.")
    return [edit(intent.subject, text=text, seat=intent.actor, at=written_at(intent, now))]


KINDS = {"note.add": Kind(add, "note", "new")}
