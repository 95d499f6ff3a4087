"""Anyone may set a hold. Only whoever set it, or the operator, may change or lift it."""

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model.policy import Policy, is_operator
from ledger.kernel.rules.verdict import Kind, Refusal, Verdict, edit, last_change, refusal
from ledger.kernel.state import State, Subject, required
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject


def set_(intent: Intent, state: State, now: str) -> Verdict:
    seats = sorted({names.fold(each) for each in intent.data.get("seats", ())})
    project = names.fold(intent.data.get("project", "")) or None
    if bad := [each for each in (*seats, *filter(None, [project])) if not names.is_name(each)]:
        return refusal("invalid", f"{shown(bad[0])} is no name: {names.RULE}")
    fields: JsonObject = {"seats": seats or None, "project": project, "reason": intent.why}
    before = state.get(intent.subject)
    if before and "lifted_at" not in before.fields:
        if objection := _unless_theirs(before, intent, state, "change"):
            return objection
        if all(before.fields.get(name) == value for name, value in fields.items()):
            return []
        if (
            any(before.fields.get(k) != fields[k] for k in ("seats", "project"))
            and not intent.expect
        ):
            return refusal(
                "exists",
                f"{before.subject} stands for other seats, which this would free in silence",
                last_change(state, before.subject),
                f"Choose another name, or replace it: add --expect {before.version}",
            )
    return [edit(intent.subject, **fields, by=intent.principal, at=now, lifted_at=None)]


def _covers_a_key(intent: Intent, state: State) -> bool:
    """Whether it names an actor who has a key, or may cover a seat that has one."""
    data = intent.data if isinstance(intent.data, dict) else {}
    seats = data["seats"] if isinstance(data.get("seats"), list) else []
    named = {names.fold(str(each)) for each in seats}
    is_wide = not named or "project" in data
    keyed = Policy.read(state).keys
    return any(each in named or (is_wide and state.get(f"seat/{each}")) for each in keyed)


def lift(intent: Intent, state: State, now: str) -> Verdict:
    hold = required(state, intent.subject)
    if "lifted_at" in hold.fields:
        return []
    return _unless_theirs(hold, intent, state, "lift") or [edit(hold.subject, lifted_at=now)]


def _unless_theirs(hold: Subject, intent: Intent, state: State, verb: str) -> Refusal | None:
    if intent.principal == hold.fields["by"] or is_operator(state, intent.principal):
        return None
    return refusal(
        "not-owner",
        f"only {hold.fields['by']}, who set {hold.subject}, or the operator may {verb} it",
        last_change(state, hold.subject),
        f'Ask: ledger message send {hold.fields["by"]} "…"',
    )


KINDS = {
    "hold.set": Kind(set_, "hold", "either", needs_why=True, stops=True, needs_key=_covers_a_key),
    "hold.lift": Kind(lift, "hold"),
}
