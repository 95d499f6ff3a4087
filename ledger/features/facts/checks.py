"""What is known of a fact's truth: disputes, confirmations, evidence and rechecks.

It is kept in `check/NAME`, beside the fact, so that none of it moves the fact's version.
"""

from collections.abc import Iterator

from ledger.features.facts import model
from ledger.kernel import moments, names
from ledger.kernel.entry import Entry
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.model.policy import Policy, is_operator
from ledger.kernel.rules import permission, record
from ledger.kernel.rules.verdict import (
    Edit,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
)
from ledger.kernel.state import State, Subject, required
from ledger.kernel.values import Json, JsonObject, present, same

_LOOKED_BACK = 8


def with_fields(subject: str, verdict: list[Edit], fields: JsonObject) -> list[Edit]:
    """A change of a fact's project or cites alone leaves its meaning as it is."""
    more = edit(subject, minor=True, **fields)
    if not verdict:
        return [more] if fields else []
    return [Edit(subject, verdict[0].set | more.set, verdict[0].unset + more.unset)]


def rested_on(intent: Intent, state: State, before: Subject | None) -> JsonObject:
    """A derived fact rests on what it is said to, or else on the same as before, as that is now."""
    given = {name: seen for name, seen in (intent.cites or {}).items() if name != intent.subject}
    had = before.fields.get("cites") if before else None
    renewed = cites.current(state, had) if had and "cites" not in intent.data else None
    return {"cites": given or renewed} if given or had else {}


def on_setting(
    intent: Intent, state: State, now: str, evidence: list[str], *, changes: bool
) -> list[Edit]:
    """The edit of its check. Repeating a value that stands, with nothing new to say, makes none."""
    name, value = names.name_of(intent.subject), intent.data["value"]
    before = state.get(intent.subject)
    check = model.check(state, name) if before else {}
    disputes = _remaining(check, intent, state, value)
    if before and changes and not (intent.minor or check.get("toggles")):
        disputes |= _tug_of_war(intent, state, before)
    is_due = check.get("due", now + "~") <= now
    every = intent.data.get("recheck_seconds", check.get("recheck_seconds"))
    is_new = (
        evidence or every != check.get("recheck_seconds") or disputes != check.get("disputes", {})
    )
    if not (is_new or is_due or (check and changes)):
        return []
    return [_vouched(intent, state, now, disputes, evidence, every, confirms=not changes)]


def _vouched(
    intent: Intent,
    state: State,
    now: str,
    disputes: JsonObject,
    evidence: list[str],
    recheck_seconds: float | None,
    *,
    confirms: bool,
) -> Edit:
    name = names.name_of(intent.subject)
    check = model.check(state, name)
    return edit(
        f"check/{name}",
        minor=True,
        **_disputed(check, state, disputes),
        confirmed_by=intent.actor if confirms else None,
        confirmed_at=now if confirms else None,
        evidence=evidence or (check.get("evidence") if confirms else None),
        recheck_seconds=recheck_seconds,
        due=recheck_seconds and moments.after(now, recheck_seconds),
    )


def _disputed(check: JsonObject, state: State, disputes: JsonObject) -> JsonObject:
    """`disputed_since` stays while any dispute does, so that a long quarrel is one item."""
    since = check.get("disputed_since", state.head.seq + 1) if disputes else None
    return {"disputes": disputes or None, "disputed_since": since}


def _remaining(check: JsonObject, intent: Intent, state: State, value: Json) -> JsonObject:
    """A dispute is ended by whoever raised it, by the operator, or by the fact taking its value."""
    disputes, who = check.get("disputes", {}), _voice(intent)
    if not disputes or (is_operator(state, who) and not model.probe_machine(who)):
        return {}
    return {k: v for k, v in disputes.items() if k != who and not model.agree(v["value"], value)}


def _voice(intent: Intent) -> str:
    return model.probe_on(intent.machine) if intent.data.get("probe") else intent.principal


def _tug_of_war(intent: Intent, state: State, before: Subject) -> JsonObject:
    """If this undoes an actor who had just undone this one: a dispute in that actor's name.

    The administrator and the ledger's founder have the last word, and so raise none.
    """
    who, value = intent.principal, intent.data["value"]
    sets = _value_changes(state, before)
    theirs = next(sets, None)
    if theirs is None or theirs.intent.principal == who or "value" not in before.fields:
        return {}
    ours, first = next(sets, None), next(sets, None)
    if not (ours and first and ours.intent.principal == who and same(_value(ours), value)):
        return {}
    founder = state.entry(1)
    last_word = Policy.read(state).administrator or (founder and founder.intent.actor)
    if who == last_word or not same(_value(first), before.fields["value"]):
        return {}
    said = {"value": before.fields["value"], "why": theirs.intent.why, "seq": state.head.seq + 1}
    return {theirs.intent.principal: said}


def _value_changes(state: State, fact: Subject) -> Iterator[Entry]:
    """Newest first, among its last few changes."""
    entry = state.entry(fact.seq)
    for _ in range(_LOOKED_BACK):
        if entry is None:
            return
        change = next(each for each in entry.receipt.changes if each.subject == fact.subject)
        if "value" in change.set or "value" in change.unset:
            yield entry
        entry = state.last_change(fact.subject, entry.seq)


def _value(entry: Entry) -> Json:
    return entry.intent.data.get("value")


def dispute(intent: Intent, state: State, _now: str) -> Verdict:
    fact, evidence = required(state, intent.subject), record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    if objection := unless_standing(fact, state):
        return objection
    value = intent.data["value"]
    if model.agree(value, fact.fields["value"]):
        way = f"To vouch for it, or to withdraw your dispute: ledger fact confirm {fact.name}"
        return refusal("invalid", f"that is the value that {fact.name} has", way)
    check = model.check(state, fact.name)
    disputes = check.get("disputes", {})
    if (
        (own := disputes.get(_voice(intent)))
        and same(own["value"], value)
        and own["why"] == intent.why
    ):
        return []
    said = {"value": value, "why": intent.why, "seq": state.head.seq + 1}
    disputes = disputes | {_voice(intent): said | present(evidence=evidence or None)}
    return [edit(f"check/{fact.name}", minor=True, **_disputed(check, state, disputes))]


def confirm(intent: Intent, state: State, now: str) -> Verdict:
    """Whoever may not set the fact can only withdraw a dispute of their own."""
    fact, evidence = required(state, intent.subject), record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    if objection := unless_standing(fact, state):
        return objection
    check = model.check(state, fact.name)
    disputes = check.get("disputes", {})
    if objection := permission.by_policy(intent._replace(kind="fact.set"), state):
        others = {k: v for k, v in disputes.items() if k != _voice(intent)}
        withdrawn = edit(f"check/{fact.name}", minor=True, **_disputed(check, state, others))
        return objection if others == disputes else [withdrawn]
    settled = _operators_word(intent, state, check)
    if isinstance(settled, Refusal):
        return settled
    # Telling twins apart settles no dispute.
    left = (
        disputes if "differs" in settled else _remaining(check, intent, state, fact.fields["value"])
    )
    done = _vouched(intent, state, now, left, evidence, check.get("recheck_seconds"), confirms=True)
    is_probe = intent.data.get("probe")
    renewed = {} if is_probe else rested_on(intent._replace(cites=None), state, fact)
    return [*with_fields(fact.subject, [], renewed), done._replace(set=done.set | settled)]


def _operators_word(intent: Intent, state: State, check: JsonObject) -> JsonObject | Refusal:
    said = {key: intent.data[key] for key in ("toggles", "differs") if key in intent.data}
    if said and not is_operator(state, intent.principal):
        return refusal(
            "not-allowed",
            "only the operator says that a fact toggles, or differs from another",
            "`ledger status` shows it to the operator.",
        )
    others = [names.bare("fact", each) for each in said.get("differs", ())]
    if absent := [each for each in others if not state.get(f"fact/{each}")]:
        return missing(f"fact/{absent[0]}")
    return said | (
        {"differs": sorted({*check.get("differs", ()), *others})} if "differs" in said else {}
    )


def unless_standing(fact: Subject, state: State) -> Refusal | None:
    if "value" in fact.fields:
        return None
    way = f"ledger show fact/{fact.fields['use']}" if "use" in fact.fields else ""
    return refusal(
        "bad-transition", f"{fact.name} is retired", last_change(state, fact.subject), way
    )
