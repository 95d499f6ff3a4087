"""Writes, refusals and errors as sentences for the operator. The catalogue translates each."""

import re
from string import Formatter

from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.errors import LedgerError
from ledger.kernel.intent import Intent
from ledger.kernel.state import State, as_of
from ledger.kernel.text import Words, one_line, shown, term

KINDS = {
    "approval.ask": "{actor} asked for the approval {name}",
    "approval.deny": "{actor} denied the approval {name}",
    "approval.grant": "{actor} granted the approval {name}",
    "belief.add": "{actor} stated the belief {name}",
    "belief.graft": "{actor} adopted the belief {name}",
    "belief.retract": "{actor} retracted the belief {name}",
    "checkpoint.save": "{actor} saved a checkpoint",
    "claim.release": "{actor} released files that {name} had claimed",
    "claim.renew": "{actor} renewed its claims on files",
    "claim.take": "{actor} claimed files",
    "compaction.announce": "{actor} announced the compaction {name}",
    "compaction.apply": "{actor} carried out the compaction {name}",
    "compaction.undo": "{actor} undid the compaction {name}",
    "decision.make": "{actor} made the decision {name}",
    "decision.withdraw": "{actor} withdrew the decision {name}",
    "effect.finish": "{actor} reported how the effect {name} ended",
    "effect.resolve": "{actor} said what became of the effect {name}",
    "effect.start": "{actor} started the effect {name}",
    "fact.allow": "{actor} allowed the old values of {name}",
    "fact.confirm": "{actor} confirmed the fact {name}",
    "fact.dispute": "{actor} disputed the fact {name}",
    "fact.set": "{actor} set the fact {name}",
    "fact.unset": "{actor} retired the fact {name}",
    "feedback.give": "{actor} gave feedback",
    "feedback.withdraw": "{actor} withdrew feedback",
    "goal.close": "{actor} closed the goal {name}",
    "goal.set": "{actor} set the goal {name}",
    "hold.lift": "{actor} lifted the hold {name}",
    "hold.set": "{actor} set the hold {name}",
    "ledger.close": "{actor} closed this ledger",
    "ledger.handover": "{actor} changed which machine writes",
    "ledger.heal": "{actor} repaired a direct edit",
    "ledger.init": "{actor} began this ledger",
    "ledger.join": "The machine {name} joined",
    "ledger.takeover": "{actor} took over the writing",
    "ledger.upgrade": "{actor} upgraded this ledger",
    "memory.forget": "{actor} forgot the memory {name}",
    "memory.rate": "{actor} rated the memory {name}",
    "memory.set": "{actor} remembered {name}",
    "message.ack": "{actor} marked a message as seen",
    "message.decline": "{actor} declined or withdrew a message",
    "message.fulfil": "{actor} answered a message",
    "message.send": "{actor} sent a message to {to}",
    "note.add": "{actor} wrote a note",
    "policy.set": "{actor} changed the policy",
    "proposal.commit": "{actor} committed the proposal {name}",
    "proposal.confirm": "{actor} confirmed the proposal {name}",
    "proposal.drop": "{actor} dropped the proposal {name}",
    "proposal.open": "{actor} opened the proposal {name}",
    "proposal.refute": "{actor} refuted the proposal {name}",
    "record.add": "{actor} kept a file",
    "redaction.add": "{actor} withdrew the text of the entry {name}",
    "revert.task": "{actor} undid the last step of the task {name}",
    "seat.place": "{actor} placed {name} on {machine}",
    "seat.retire": "{actor} retired the seat {name}",
    "snapshot.task": "{actor} imported the task {name}",
    "task.add": "{actor} added the task {name}",
    "task.assign": "{actor} assigned the task {name} to {owner}",
    "task.block": "{actor} marked the task {name} as blocked",
    "task.claim": "{actor} took the task {name}",
    "task.done": "{actor} finished the task {name}",
    "task.done review": "{actor} handed the task {name} in for review",
    "task.drop": "{actor} dropped the task {name}",
    "task.prove": "{actor} reported progress on the task {name}",
    "task.release": "{actor} put the task {name} back",
    "task.reopen": "{actor} reopened the task {name}",
    "task.replan": "{actor} replanned the task {name}",
    "task.review": "{actor} approved the task {name}",
    "task.review reject": "{actor} sent the task {name} back",
    "task.update": "{actor} changed the task {name}",
    "wake.cancel": "{actor} called off the wake {name}",
    "wake.set": "{actor} set the wake {name}",
}
"""Its fields are the actor, the subject's name or title, and the intent's data."""

REFUSALS = {
    "invalid": "The ledger cannot take this as it is written.",
    "not-allowed": "The policy does not let {actor} do this.",
    "moved": "{actor} is placed on another machine.",
    "key-reused": "This was sent before, with other contents.",
    "diverged": "It was written on a history that has been overruled.",
    "exists": "The name {id} is taken. Choose another.",
    "not-found": "{missing} does not exist. Check the name.",
    "expect-required": "{name} exists, and its version was not named.",
    "why-required": "It needs a reason.",
    "stale-version": "{name} had changed meanwhile.",
    "stale-cite": "Something that it rests on had changed.",
    "taken": "{holder} has it already.",
    "not-owner": "It is not {actor}'s, and only its holder may do this.",
    "bad-transition": "{name} is {status}, which does not allow this step.",
    "not-ready": "{name} still waits for other work.",
    "stale-plan": "{name} is stale, and must be replanned first.",
    "unsigned": "{actor} must sign this, and it has no signature.",
    "bad-signature": "Its signature is not valid for {actor}.",
    "batch-rejected": "Another write that was sent with it was rejected.",
    "inadmissible": "It was malformed, too large, or held a secret.",
    "hub-refused": "The hub will not take it, for its size or content.",
    "withdrawn": "It was withdrawn before it was sent.",
    "overruled": "It belongs to a history that was overruled.",
    "closed": "This ledger is closed, and takes no more writes.",
    "expired": "The approval {name} has expired.",
    "not-approved": "Its approval is pending, denied or used up.",
    "other-terms": "The grant was signed for other terms.",
    "different-command": "That name or approval stands for another command.",
    "in-doubt": "{name} was started, and has no outcome.",
    "cycle": "It would make something wait for itself.",
    "evidence-required": "The policy asks for evidence first.",
    "review-required": "The policy asks for another seat's review.",
    "check-required": "The policy asks for a check that passed.",
    "check-failed": "The check did not pass.",
}

ERRORS = {
    "secret": "That looks like a password or key, so nothing was written. Leave it out.",
    "signing-key": "The console cannot sign: its key is missing or locked.",
    "too-late": "It is too late: the hub has decided it already.",
    "not-found": "There is no such thing.",
    "bad-input": "Something in the form is not usable. Nothing was written.",
    "damaged": "This copy of the ledger is damaged, or needs a newer release.",
    "unsettled": "The hub or the disk did not answer. It is safe to try again.",
    "failed": "It could not be done.",
}
"""By an error's own code, or else by that of its class."""


def _fields(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def _name(state: State, intent: Intent) -> str:
    """A task or goal goes by its title."""
    found, name = state.get(intent.subject), names.name_of(intent.subject)
    if names.type_of(intent.subject) not in ("task", "goal"):
        return name
    return Words("“{title}”", title=one_line(found.fields["title"] if found else name, 60))


def of_intent(state: State, intent: Intent) -> Words:
    data = intent.data if isinstance(intent.data, dict) else {}
    variant = "review" if data.get("review") else data.get("verdict")
    template = KINDS.get(f"{intent.kind} {variant}") or KINDS.get(intent.kind)
    if template is None:
        return Words(
            "{actor} wrote {kind} on {subject}",
            actor=intent.actor,
            kind=intent.kind,
            subject=intent.subject,
        )
    values = {name: shown(data.get(name, "?")) for name in _fields(template)}
    return Words(template, **values | {"actor": intent.actor, "name": _name(state, intent)})


def of_entry(state: State, entry: Entry) -> Words:
    said = of_intent(state, entry.intent)
    return said if entry.receipt.accepted else Words("Rejected: {said}", said=said)


def of_refusal(state: State, entry: Entry) -> Words:
    """Why it was rejected, from its code and from its subject as that was then."""
    intent, code = entry.intent, str(entry.receipt.code)
    if code == "stale-version" and intent.expect == 0:
        code = "exists"
    template = REFUSALS.get(code, REFUSALS["invalid"])
    is_needed = _fields(template) & {"holder", "status"}
    then = as_of(state, intent.subject, entry.seq) if is_needed else None
    fields = then.fields if then else {}
    missing = re.match(r"(\S+) does not exist", entry.receipt.message or "")
    return Words(
        template,
        actor=intent.actor,
        id=names.name_of(intent.subject),
        name=_name(state, intent),
        holder=fields.get("owner") or Words("Another seat"),
        status=status(fields.get("status", "finished")),
        missing=missing[1] if missing else Words("Something that it names"),
    )


def of_error(error: LedgerError) -> Words:
    if isinstance(error.message, Words):
        return error.message
    return Words(ERRORS.get(error.code) or ERRORS.get(type(error).code, ERRORS["failed"]))


def status(name: str) -> Words:
    return term({"todo": "to do", "review": "in review"}.get(name, name))
