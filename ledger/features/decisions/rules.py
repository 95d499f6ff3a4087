"""Rules for decisions. Deciding again replaces the whole decision."""

from ledger.kernel.intent import Intent
from ledger.kernel.rules.verdict import Kind, Verdict, edit, refusal
from ledger.kernel.state import State


def make(intent: Intent, _state: State, _now: str) -> Verdict:
    chose, rejected = intent.data.get("chose"), intent.data.get("rejected") or None
    if not (chose or rejected or intent.why):
        return refusal(
            "invalid",
            "choosing nothing is a decision, but it needs a reason or a path that was not taken",
            'Add --why "…", or --rejected "OPTION: the condition that failed".',
        )
    if intent.subject in (intent.cites or ()):
        return refusal("invalid", "a decision cannot cite itself", "Use --expect for its version.")
    fields = {"chose": chose, "rejected": rejected, "reason": intent.why, "by": intent.actor}
    return [edit(intent.subject, **fields, cites=intent.cites, retired=None)]


def withdraw(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, retired=True)]


KINDS = {
    "decision.make": Kind(make, "decision", "either", overwrites=True, may_be_minor=True),
    "decision.withdraw": Kind(withdraw, "decision", overwrites=True),
}
