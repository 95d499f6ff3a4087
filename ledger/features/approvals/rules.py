"""Approvals: asked by one actor, granted by others, and used once."""

from itertools import islice

from ledger.features.approvals import model
from ledger.features.approvals.model import DENIED, EXPIRED, GRANTED, PENDING, STALE, USED, Approval
from ledger.kernel import limits, moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, policy
from ledger.kernel.rules import signatures
from ledger.kernel.rules.verdict import (
    Edit,
    Kind,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
    what_moved,
)
from ledger.kernel.state import State
from ledger.kernel.text import command_line, one_line
from ledger.kernel.values import same

CODES = {
    "expired": "The approval's time is up.",
    "not-approved": "The approval is still pending, was denied, or is used up.",
    "other-terms": "The grant was signed for other terms than the approval has.",
}
_ASK_AGAIN = "Ask again, under a new name: ledger approval ask NAME TEXT -- COMMAND"


def ask(intent: Intent, state: State, now: str) -> Verdict:
    data = intent.data
    terms = {
        "text": data["text"],
        "command": data.get("command"),
        "asker": intent.principal,
        "quorum": int(data.get("quorum", 1)),
        "cites": intent.cites or None,
        "meta": data.get("meta"),
    }
    if before := state.get(intent.subject):
        if all(before.fields.get(term) == value for term, value in terms.items()):
            return []  # A script that starts over asks again.
        return refusal(
            "exists",
            f"{intent.subject} is {before.fields['status']}, on other terms: "
            f"{one_line(before.fields['text'], 200)}",
            last_change(state, intent.subject),
            "Choose another name.",
        )
    expires = moments.after(now, data["expires_seconds"]) if "expires_seconds" in data else None
    terms |= {"status": PENDING, "granted_by": [], "expires": expires, "machine": intent.machine}
    return [edit(intent.subject, minor=False, **terms), *_lapsed(intent.principal, state, now)]


def _lapsed(actor: str, state: State, now: str) -> list[Edit]:
    """Return edits that close expired and stale approvals.

    Expiry itself writes no entry, so each request does this, or the view would keep growing.
    """
    waiting = map(Approval.of, state.tagged("approval:open"))
    standings = (
        (each.subject, each.standing(state, each.clock_for(actor, state, now))) for each in waiting
    )
    lapsed = (edit(name, status=it) for name, it in standings if it in (EXPIRED, STALE))
    return list(islice(lapsed, limits.FINISHED_ROWS))


def grant(intent: Intent, state: State, now: str) -> Verdict:
    approval, granter = Approval.read(state, intent.subject), intent.principal
    if approval.asker in (granter, intent.actor):
        return refusal(
            "not-allowed",
            f"{approval.asker} asked for {approval.name}, and so cannot grant it",
            f"Someone else runs: ledger approval grant {approval.name}",
        )
    objection = (
        _not_a_granter(approval, granter, state)
        or _unless_open(approval, state, "granted")
        or _other_terms(intent, approval, state)
        or _outdated(approval, state, approval.clock_for(granter, state, now))
    )
    if objection:
        return objection
    granted_by = list(dict.fromkeys([*approval.granted_by, granter]))
    status = GRANTED if len(granted_by) >= approval.quorum else PENDING
    return [edit(intent.subject, minor=True, status=status, granted_by=granted_by)]


def deny(intent: Intent, state: State, _now: str) -> Verdict:
    approval, actor = Approval.read(state, intent.subject), intent.principal
    if actor != approval.asker and (objection := _not_a_granter(approval, actor, state)):
        return objection
    if approval.status == DENIED:
        return []
    return _unless_open(approval, state, "denied") or [
        edit(intent.subject, status=DENIED, denied_by=actor)
    ]


def unusable(
    subject: str,
    command: list[str] | None,
    state: State,
    now: str,
    *,
    actor: str,
    resumed: str | None,
) -> Refusal | None:
    """Why `command` cannot run on an approval. The effect named `resumed` may use it again."""
    if not state.get(subject):
        return missing(subject, "Ask first: ledger approval ask NAME TEXT -- COMMAND")
    approval = Approval.read(state, subject)
    if approval.command != command:
        return refusal(
            "different-command",
            f"the command that {approval.name} covers is {command_line(approval.command)}",
            last_change(state, subject),
            f"Run exactly that. For any other: {_ASK_AGAIN}",
        )
    goes_on = resumed and approval.status == USED and approval.used_by == resumed
    if approval.status in (DENIED, USED) and not goes_on:
        by = approval.denied_by or f"effect/{approval.used_by}"
        said = f"{approval.name} was {approval.status} by {by}"
        return refusal("not-approved", said, last_change(state, subject), _ASK_AGAIN)
    if objection := _outdated(approval, state, approval.clock_for(actor, state, now)):
        return objection
    if approval.status == PENDING:
        return refusal(
            "not-approved",
            f"{approval.name} has {len(approval.granted_by)} of {approval.quorum} grants",
            last_change(state, subject),
            f"Wait for it: ledger approval wait {approval.name}",
        )
    return None


def _not_a_granter(approval: Approval, actor: str, state: State) -> Refusal | None:
    granters = model.granters(state, approval.name)
    if granters is None or policy.matches(actor, granters):
        return None
    return refusal(
        "not-allowed",
        f"{approval.name} is decided by {one_line(', '.join(granters)) or 'nobody'}, not {actor}",
        f"{policy.SUBJECT} was {last_change(state, policy.SUBJECT)}",
        "Ask one of them, or have the policy changed: ledger policy show",
    )


def _needs_key(intent: Intent, state: State) -> bool:
    """A made-up name can match a pattern, so only a granter listed by name may go unsigned."""
    listed = model.granters(state, names.name_of(intent.subject)) or ()
    is_named = any(names.fold(each) == intent.principal for each in listed)
    return not is_named


def _denial_needs_key(intent: Intent, state: State) -> bool:
    """As for a grant, but whoever asked may always withdraw the request."""
    asked = state.get(intent.subject)
    is_own = asked is not None and asked.fields["asker"] == intent.principal
    return state.head.v >= 3 and not is_own and _needs_key(intent, state)


def _other_terms(intent: Intent, approval: Approval, state: State) -> Refusal | None:
    """A name and a version could stand for another request on another history. Terms cannot."""
    is_signed = intent.signature is not None and state.head.v >= signatures.SINCE_REVISION
    if not (is_signed or "terms" in intent.data):
        return None
    if same(intent.data.get("terms"), model.terms(state, approval.subject)):
        return None
    return refusal(
        "other-terms",
        f"this grant was not given for what {approval.name} asks: {one_line(approval.text, 200)}",
        f"Read it (ledger show {approval.subject}), and grant it again if you still mean it.",
    )


def _unless_open(approval: Approval, state: State, step: str) -> Refusal | None:
    if approval.status not in (DENIED, USED):
        return None
    return refusal(
        "bad-transition",
        f"{approval.name} was {approval.status}, and can no longer be {step}",
        last_change(state, approval.subject),
        _ASK_AGAIN,
    )


def _outdated(approval: Approval, state: State, now: str) -> Refusal | None:
    if moved := cites.moved(state, approval.cites):
        return refusal(
            "stale-cite",
            f"{approval.name} was asked on something that has changed since:",
            *what_moved(state, approval.cites or {}, moved),
            _ASK_AGAIN,
        )
    if approval.status == EXPIRED or approval.has_expired(now):
        said = f"{approval.name}, asked by {approval.asker}, expired at {approval.expires}"
        return refusal("expired", said, _ASK_AGAIN)
    return None


KINDS = {
    "approval.ask": Kind(ask, "approval", "either"),
    "approval.grant": Kind(
        grant, "approval", exclusive=True, needs_key=_needs_key, terms=model.terms
    ),
    "approval.deny": Kind(deny, "approval", needs_key=_denial_needs_key),
}
