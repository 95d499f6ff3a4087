"""Proposals: proposed, approved, executed, committed as a belief, and confirmed or retracted."""

from ledger.features.approvals import rules as approval
from ledger.features.beliefs import rules as belief
from ledger.features.beliefs.model import is_belief
from ledger.features.beliefs.rules import holding
from ledger.features.proposals import model
from ledger.features.proposals.model import COMMITTED, CONFIRMED, DROPPED, EXECUTED, OPEN, RETRACTED
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.names import name_of
from ledger.kernel.rules import record
from ledger.kernel.rules.permission import others_to_change
from ledger.kernel.rules.verdict import Kind, Refusal, Verdict, edit, last_change, refusal
from ledger.kernel.state import State, Subject, required

_ASKED = ("text", "command", "quorum", "expires_seconds")


def open_(intent: Intent, state: State, now: str) -> Verdict:
    name, data = name_of(intent.subject), intent.data
    meaning = belief.meaning_of(data, {})
    if isinstance(meaning, Refusal):
        return meaning
    terms = meaning | {"seat": intent.actor, "confirmations": int(data.get("confirmations", 1))}
    asking = intent._replace(
        subject=f"approval/{name}", data={field: data[field] for field in _ASKED if field in data}
    )
    before = state.get(intent.subject)
    if before and all(before.fields.get(term) == value for term, value in terms.items()):
        return approval.ask(asking, state, now)  # A script that starts over asks again.
    for type_ in ("proposal", "approval", "effect", "belief"):
        if state.get(taken := f"{type_}/{name}"):
            return _exists(state, taken, "Choose another name.")
    asked = belief.unfit_evidence(state, list(intent.cites or ())) or approval.ask(
        asking, state, now
    )
    if isinstance(asked, Refusal):
        return asked
    opened = edit(
        intent.subject, minor=False, **terms, status=OPEN, confirmed_by=[], grounds=intent.cites
    )
    return [opened, *asked]


def commit(intent: Intent, state: State, now: str) -> Verdict:
    """Record an executed proposal as a belief.

    The belief rests on the outcome, and on the beliefs among the grounds. A fact among them is left
    out, since changing it is often what the command was for.
    """
    proposal = required(state, intent.subject)
    fields, name = proposal.fields, f"belief/{proposal.name}"
    if model.stage(state, proposal, now) in (COMMITTED, CONFIRMED):
        return []
    if objection := _unless_at(state, proposal, now, EXECUTED):
        return objection
    if state.get(name):
        return _exists(state, name, f'Give it up: ledger proposal drop {proposal.name} --why "…"')
    ran = model.execution(state, proposal.name)
    outcome = [ran.subject, ran.stdout, ran.stderr, *(ran.evidence or ())] if ran else []
    grounds = {s: version for s, version in fields.get("grounds", {}).items() if is_belief(s)}
    because = cites.current(state, filter(None, outcome)) | grounds
    return belief.unfit_evidence(state, list(grounds)) or [
        edit(intent.subject, minor=True, status=COMMITTED),
        holding(name, fields["seat"], fields, [because], now),
    ]


def confirm(intent: Intent, state: State, now: str) -> Verdict:
    proposal = required(state, intent.subject)
    evidence = _evidence(intent, state, proposal)
    if proposal.fields["seat"] in (intent.actor, intent.principal):
        return refusal(
            "not-allowed",
            f"{proposal.fields['seat']} made {proposal.subject}, and so cannot confirm it",
            f"A peer checks the outcome, and runs: ledger proposal confirm {proposal.name}",
        )
    if isinstance(evidence, Refusal):
        return evidence
    peers = list(dict.fromkeys([*proposal.fields["confirmed_by"], intent.principal]))
    status = CONFIRMED if len(peers) >= proposal.fields["confirmations"] else COMMITTED
    return _unless_at(state, proposal, now, COMMITTED, CONFIRMED) or [
        edit(
            intent.subject, minor=True, status=status, confirmed_by=peers, evidence=evidence or None
        )
    ]


def refute(intent: Intent, state: State, now: str) -> Verdict:
    proposal = required(state, intent.subject)
    evidence = _evidence(intent, state, proposal)
    if isinstance(evidence, Refusal):
        return evidence
    if proposal.fields["status"] == RETRACTED:
        return []
    return _unless_at(state, proposal, now, COMMITTED, CONFIRMED, RETRACTED) or [
        edit(intent.subject, status=RETRACTED, refuted_by=intent.actor, evidence=evidence or None),
        *belief.withdrawal(state, f"belief/{proposal.name}", now),
    ]


def drop(intent: Intent, state: State, now: str) -> Verdict:
    proposal = required(state, intent.subject)
    if objection := others_to_change(intent, state, proposal):
        return objection
    if proposal.fields["status"] == DROPPED:
        return []
    if proposal.fields["status"] != OPEN:
        return _unless_at(state, proposal, now, OPEN) or []
    subject = f"approval/{proposal.name}"
    denied = approval.deny(intent._replace(subject=subject), state, now)
    if isinstance(denied, Refusal):  # Once the approval is used, there is nothing to deny.
        return denied if denied.code == "not-allowed" else [edit(intent.subject, status=DROPPED)]
    return [edit(intent.subject, status=DROPPED), *denied]


def _evidence(intent: Intent, state: State, proposal: Subject) -> list[str] | Refusal:
    given, earlier = record.evidence(intent, state), proposal.fields.get("evidence", ())
    return given if isinstance(given, Refusal) else list(dict.fromkeys([*earlier, *given]))


def _exists(state: State, subject: str, hint: str) -> Refusal:
    return refusal("exists", f"{subject} already exists", last_change(state, subject), hint)


def _unless_at(state: State, proposal: Subject, now: str, *stages: str) -> Refusal | None:
    if (stage := model.stage(state, proposal, now)) in stages:
        return None
    return refusal(
        "bad-transition",
        f"{proposal.subject} is {stage}, not {stages[0]}",
        last_change(state, proposal.subject),
        f"See what comes next: ledger proposal show {proposal.name}",
    )


KINDS = {
    "proposal.open": Kind(open_, "proposal", "either"),
    "proposal.commit": Kind(commit, "proposal"),
    "proposal.confirm": Kind(confirm, "proposal", open_to_all=True),
    "proposal.refute": Kind(refute, "proposal", needs_why=True),
    "proposal.drop": Kind(drop, "proposal", needs_why=True),
}
