"""Facts: any JSON under a name, held to the user's own schemas."""

from ledger.features.facts import checks, model
from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine, schemas
from ledger.kernel.model.policy import Policy, is_operator
from ledger.kernel.rules import record
from ledger.kernel.rules.verdict import (
    Edit,
    Kind,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
)
from ledger.kernel.state import State, required
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, same


def set_(intent: Intent, state: State, now: str) -> Verdict:
    value = intent.data["value"]
    for pattern, schema in (
        Policy.read(state).matching("facts", names.name_of(intent.subject)).items()
    ):
        if problem := schemas.explain(schema, value, "value"):
            return refusal(
                "invalid",
                problem,
                f"The policy holds facts named {shown(pattern)} to {shown(schema, 200)}",
                "A value that is not a string is given with --value-json.",
            )
    before, evidence = state.get(intent.subject), record.evidence(intent, state)
    if before and "use" in before.fields and "use" not in intent.data:
        return refusal(
            "bad-transition",
            f"{before.name} was retired in favour of {before.fields['use']}",
            last_change(state, before.subject),
            f"Set that one, or bring this back: ledger fact set {before.name} … --clear use",
        )
    verdict = _from_then_on(intent, state, now, {"value": value}, "retired", "use")
    if isinstance(verdict, Refusal):
        return verdict
    if isinstance(evidence, Refusal):
        return evidence
    filed: JsonObject = {}
    if "project" in intent.data:
        given = intent.data["project"]
        if given and not names.is_name(names.fold(given)):
            return refusal("invalid", f"data.project is {shown(given)}, but {names.RULE}")
        filed["project"] = given and names.fold(given)
    checked = []
    if state.head.v >= 3:
        filed |= checks.rested_on(intent, state, before)
        checked = checks.on_setting(intent, state, now, evidence, changes=bool(verdict))
    return checks.with_fields(intent.subject, verdict, filed) + checked


def unset(intent: Intent, state: State, now: str) -> Verdict:
    name, fields = names.name_of(intent.subject), dict[str, Json](retired=True)
    if "use" in intent.data:
        fields["use"] = names.bare("fact", intent.data["use"])
        other = state.get(f"fact/{fields['use']}")
        if other is None or other.name == name:
            return (
                refusal("invalid", "a fact cannot be its own twin")
                if other
                else missing(f"fact/{fields['use']}")
            )
        if objection := checks.unless_standing(other, state):
            return objection
    elif "use" in (old := required(state, intent.subject).fields):
        fields["use"] = old["use"]
    verdict = _from_then_on(intent, state, now, fields, "value", "cites")
    ended = edit(f"check/{name}", minor=True, **dict.fromkeys(model.check(state, name)))
    return verdict if isinstance(verdict, Refusal) or not ended.unset else [*verdict, ended]


def _from_then_on(
    intent: Intent, state: State, now: str, fields: JsonObject, *gone: str
) -> Verdict:
    """Edit a fact.

    Without `valid_from` it holds from its entry on, unless it only repeats what is there.
    """
    if "valid_from" not in intent.data:
        before = state.get(intent.subject)
        old = before.fields if before else {}
        if same(
            {k: v for k, v in old.items() if k not in ("valid_from", "project", "cites")}, fields
        ):
            return []
        return [Edit(intent.subject, fields, (*gone, "valid_from"))]
    try:
        start = moments.zoned(intent.data["valid_from"])
    except (ValueError, OverflowError):
        return refusal(
            "invalid",
            f"data.valid_from is {shown(intent.data['valid_from'])}",
            "Give an ISO 8601 time with a zone, as in 2026-09-11T14:00+08:00.",
        )
    if state.head.v >= 3 and start > moments.after(now, machine.SKEW_SECONDS):
        return refusal(
            "invalid",
            f"it would hold from {moments.minute(start)}, but agents act on a change at once",
            'Make it then. To be reminded: ledger wake set SEAT --at TIME --note "…"',
        )
    return [Edit(intent.subject, fields | {"valid_from": start}, gone)]


def allow(intent: Intent, state: State, _now: str) -> Verdict:
    """It leaves the fact alone, and only ever widens what the seat was allowed before."""
    fact, seat = (
        required(state, intent.subject),
        names.fold(intent.data.get("seat", intent.principal)),
    )
    version = intent.data["version"]
    if not names.is_name(seat):
        return refusal("invalid", f"data.seat is {shown(seat)}, but {names.RULE}")
    if seat != intent.principal and not is_operator(state, intent.principal):
        return refusal(
            "not-allowed",
            f"only {seat} itself, or the operator, may allow it an old value",
            f'Ask it: ledger message send {seat} "…"',
        )
    if version > fact.version:
        return refusal("invalid", f"{fact.subject} is at version {fact.version}, not {version}")
    subject = model.allowance(seat, fact.name)
    before = found.fields if (found := state.get(subject)) else {}
    if "paths" not in intent.data:
        return [
            edit(subject, seat=seat, fact=fact.name, version=max(version, before.get("version", 0)))
        ]
    paths = before.get("paths", {})
    paths = paths | {path: max(version, paths.get(path, 0)) for path in intent.data["paths"]}
    return [edit(subject, seat=seat, fact=fact.name, paths=paths)]


KINDS = {
    model.DISPUTE: Kind(checks.dispute, "fact", needs_why=True, stops=True, outside_roles=True),
    model.CONFIRM: Kind(checks.confirm, "fact", outside_roles=True),
    model.ALLOW: Kind(allow, "fact", needs_why=True, outside_roles=True),
    "fact.set": Kind(set_, "fact", "either", overwrites=True, may_be_minor=True),
    "fact.unset": Kind(unset, "fact", overwrites=True),
}
