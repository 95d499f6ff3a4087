"""Withdrawing an entry's text. The receipt says where it stands, and never what it is."""

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import redaction
from ledger.kernel.model.policy import is_operator
from ledger.kernel.rules.verdict import Kind, Verdict, edit, refusal
from ledger.kernel.state import State
from ledger.kernel.values import same


def add(intent: Intent, state: State, _now: str) -> Verdict:
    entry = state.entry_by_id(intent.data["entry"])
    if entry is None or intent.subject != redaction.subject_of(entry.seq):
        return refusal(
            "not-found",
            f"#{names.name_of(intent.subject)} is not the entry that was meant",
            "Find its number again: ledger log --text WORDS",
        )
    if intent.batch:
        return refusal("invalid", "a redaction cannot be part of an atomic batch")
    author = entry.intent
    if not (intent.principal == author.principal or is_operator(state, intent.principal)):
        return refusal(
            "not-owner",
            f"only {author.principal}, who wrote #{entry.seq}, or the operator may redact it",
            f'Ask: ledger message send {author.principal} "…"',
        )
    if state.get(intent.subject):
        return []
    now = state.get(author.subject) if entry.receipt.accepted else None
    if now and "value" in now.fields and same(now.fields["value"], author.data.get("value")):
        return refusal(
            "bad-transition",
            f"{now.subject} still has the value of #{entry.seq}, and agents act on it",
            f"Replace it first, or retire it: ledger {names.type_of(now.subject)} unset "
            f'{now.name} --expect {now.version} --why "…"',
        )
    return [edit(intent.subject, entries=[entry.seq, *redaction.quoting(state, entry)])]


KINDS = {names.REDACT: Kind(add, "redaction", "either", needs_why=True, outside_roles=True)}
