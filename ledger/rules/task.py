"""The life of a task: claimed, proved, done. Each step guards itself, and needs no `expect`."""

from ledger.core.intent import Intent
from ledger.core.state import State
from ledger.core.values import Json
from ledger.model import task as model
from ledger.model.policy import Policy
from ledger.model.task import BLOCKED, DONE, DROPPED, IN_PROGRESS, REVIEW, TODO, Task
from ledger.rules import record, task_plan
from ledger.rules.task_plan import stale_plan
from ledger.rules.verdict import Kind, Refusal, Verdict, edit
from ledger.rules.wording import last_change, refusal

CODES = {
    "cycle": "It would make something wait for, or rest on, itself.",
    "evidence-required": "The policy says that done needs evidence.",
    "review-required": "The policy says that done needs another seat's review.",
}

_WAY_ON = {
    TODO: "claim {}",
    IN_PROGRESS: "done {}",
    BLOCKED: "claim {}",
    REVIEW: "review {} approve",
    DONE: 'reopen {} --why "…"',
    DROPPED: 'reopen {} --why "…"',
}


def claim(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    if task.owner not in (None, intent.actor) and not task.finished:
        return refusal(
            "taken",
            f"{task.name} is held by {task.owner}, and is {task.status}",
            last_change(state, task.subject),
            "Take other work: ledger task next --claim",
        )
    return (
        _unless_status(task, state, "claimed", TODO, IN_PROGRESS, BLOCKED)
        or _not_ready(task, state)
        or stale_plan(task, state)
        or _progress(
            task, status=IN_PROGRESS, owner=intent.actor, turn=_turn(intent, state), blocked=None
        )
    )


def release(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return (
        _not_owner(task, intent, state, overridable=True)
        or _unless_status(task, state, "released", IN_PROGRESS, BLOCKED)
        or _progress(task, status=TODO, owner=None, turn=None, blocked=None)
    )


def block(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return (
        _not_owner(task, intent, state, overridable=True)
        or _unless_status(task, state, "blocked", TODO, IN_PROGRESS, BLOCKED)
        or _progress(task, status=BLOCKED, blocked=intent.why)
    )


def drop(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return _unless_status(task, state, "dropped", TODO, IN_PROGRESS, BLOCKED, REVIEW) or [
        edit(task.subject, status=DROPPED, blocked=None)
    ]


def reopen(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    cleared = dict.fromkeys(("owner", "turn", "blocked", "reviewer", "proven", "next", "evidence"))
    return _unless_status(task, state, "reopened", DONE, DROPPED, BLOCKED, REVIEW) or [
        edit(task.subject, minor=False, status=TODO, **cleared)
    ]


def prove(intent: Intent, state: State, _now: str) -> Verdict:
    task, evidence = Task.read(state, intent.subject), record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    return (
        _not_owner(task, intent, state)
        or _unless_status(task, state, "proved", IN_PROGRESS, BLOCKED)
        or _progress(
            task,
            proven=intent.data["proven"],
            next=intent.data.get("next"),
            evidence=evidence or None,
            turn=_turn(intent, state),
        )
    )


def done(intent: Intent, state: State, _now: str) -> Verdict:
    task, added = Task.read(state, intent.subject), record.evidence(intent, state)
    if isinstance(added, Refusal):
        return added
    evidence = list(dict.fromkeys([*task.evidence, *added]))
    status = REVIEW if intent.data.get("review") else DONE
    return (
        _not_owner(task, intent, state)
        or _unless_status(task, state, "done", IN_PROGRESS)
        or _not_ready(task, state)
        or stale_plan(task, state)
        or _short_of_policy(task, state, status, evidence)
        or _progress(task, status=status, evidence=evidence or None)
    )


def review(intent: Intent, state: State, _now: str) -> Verdict:
    task, approves = Task.read(state, intent.subject), intent.data["verdict"] == "approve"
    if task.owner == intent.actor and Policy.read(state).section("done").get("needs_review"):
        return refusal(
            "not-allowed",
            f"the policy asks for another seat's review, and {task.name} is {task.owner}'s own",
            f"Another seat runs: ledger task review {task.name} approve",
        )
    return (
        _unless_status(task, state, "reviewed", REVIEW)
        or (stale_plan(task, state) if approves else None)
        or _progress(task, status=DONE if approves else IN_PROGRESS, reviewer=intent.actor)
    )


def _progress(task: Task, **fields: Json) -> Verdict:
    """Progress leaves a task's meaning alone, so cites of it go on holding."""
    return [edit(task.subject, minor=True, **fields)]


def _turn(intent: Intent, state: State) -> int:
    latest = model.current(state, intent.actor)
    turn = int(latest.fields.get("turn", 0)) if latest else 0
    return turn if latest and latest.subject == intent.subject else turn + 1


def _not_owner(
    task: Task, intent: Intent, state: State, *, overridable: bool = False
) -> Refusal | None:
    """Another actor overrides the holder, as when its seat has died, with `expect` and `why`."""
    overridden = task.owner is None or (intent.expect is not None and bool(intent.why))
    if task.owner == intent.actor or (overridable and overridden):
        return None
    way_out = f"Claim it first: ledger task claim {task.name}"
    if task.owner:
        override = f'ledger task release {task.name} --expect {task.version} --why "…"'
        way_out = f"Leave it to {task.owner}. If that seat is gone: {override}"
    return refusal(
        "not-owner",
        f"{task.name} is {task.status}, and held by {task.owner or 'nobody'}, not {intent.actor}",
        last_change(state, task.subject),
        way_out,
    )


def _unless_status(task: Task, state: State, step: str, *allowed: str) -> Refusal | None:
    if task.status in allowed:
        return None
    return refusal(
        "bad-transition",
        f"{task.name} is {task.status}; a task is {step} from {' or '.join(allowed)}",
        last_change(state, task.subject),
        f"Its next step: ledger task {_WAY_ON[task.status].format(task.name)}",
    )


def _not_ready(task: Task, state: State) -> Refusal | None:
    waiting = task.waits_for(state)
    if not waiting:
        return None
    listed = ", ".join(f"{other.name} ({other.status})" for other in waiting[:10])
    return refusal(
        "not-ready",
        f"{task.name} waits for {listed}",
        f"{waiting[0].subject} was {last_change(state, waiting[0].subject)}",
        f"Take ready work (ledger task next), or reorder it (ledger task update {task.name}).",
    )


def _short_of_policy(task: Task, state: State, status: str, evidence: list[str]) -> Refusal | None:
    demands = Policy.read(state).section("done")
    if demands.get("needs_evidence") and not evidence:
        return refusal(
            "evidence-required",
            f"the policy says that done needs evidence, and {task.name} has none",
            f"ledger task done {task.name} --evidence FILE",
        )
    if demands.get("needs_review") and status == DONE:
        return refusal(
            "review-required",
            "the policy says that done needs another seat's review",
            f"Hand it in: ledger task done {task.name} --review",
        )
    return None


KINDS = {
    "task.add": Kind(task_plan.add, "task", "new"),
    "task.update": Kind(task_plan.update, "task", overwrites=True, may_be_minor=True),
    "task.replan": Kind(task_plan.replan, "task", needs_why=True),
    "task.claim": Kind(claim, "task", exclusive=True),
    "task.release": Kind(release, "task"),
    "task.block": Kind(block, "task", needs_why=True),
    "task.drop": Kind(drop, "task", needs_why=True),
    "task.reopen": Kind(reopen, "task", needs_why=True),
    "task.prove": Kind(prove, "task"),
    "task.done": Kind(done, "task"),
    "task.review": Kind(review, "task"),
}
