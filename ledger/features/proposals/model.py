"""A proposal ties approval/NAME, effect/NAME and belief/NAME together. Its stage follows theirs."""

from ledger.features.approvals import model as approval
from ledger.features.approvals.model import Approval
from ledger.features.beliefs import model as belief
from ledger.features.beliefs.model import Support
from ledger.features.effects import model as effect
from ledger.features.effects.model import Effect
from ledger.kernel.model.tagging import Tags, open_or_finished
from ledger.kernel.state import State, Subject

OPEN = "open"
COMMITTED = "committed"
CONFIRMED = "confirmed"
RETRACTED = "retracted"
DROPPED = "dropped"

PROPOSED = "proposed"
APPROVED = "approved"
EXECUTING = "executing"
EXECUTED = "executed"
_BY_EFFECT = {effect.STARTED: EXECUTING, effect.SUCCEEDED: EXECUTED, effect.FAILED: "failed"}
_BY_APPROVAL = {approval.PENDING: PROPOSED, approval.GRANTED: APPROVED}


def tags(proposal: Subject) -> Tags:
    return open_or_finished(proposal, proposal.fields["status"] not in (OPEN, COMMITTED))


def execution(state: State, name: str) -> Effect | None:
    """Return the effect that ran on a proposal's own approval, if there is one."""
    found = Effect.find(state, name)
    return found if found and found.approval == name else None


def stage(state: State, proposal: Subject, now: str) -> str:
    """Return a proposal's stage. `denied`, `expired`, `stale` and `failed` are dead ends."""
    status, name = str(proposal.fields["status"]), proposal.name
    if status != OPEN:
        believed = None if status == DROPPED else state.get(f"belief/{name}")
        return RETRACTED if believed and believed.fields["status"] != belief.HELD else status
    ran = execution(state, name)
    if ran and ran.status in _BY_EFFECT:
        return _BY_EFFECT[ran.status]
    asked = Approval.read(state, f"approval/{name}")
    standing = (asked._replace(status=approval.GRANTED) if ran else asked).standing(state, now)
    support = Support(state)
    if standing in _BY_APPROVAL and not all(
        support.stands(*c) for c in (asked.cites or {}).items()
    ):
        return approval.STALE
    return _BY_APPROVAL.get(standing, standing)
