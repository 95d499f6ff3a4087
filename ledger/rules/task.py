"""The life of a task: claimed, proved, done. Each step guards itself, and needs no `expect`."""

from ledger.core import moments
from ledger.core.intent import Intent
from ledger.core.state import State
from ledger.core.text import one_line
from ledger.core.values import Json, JsonObject
from ledger.model import task as model
from ledger.model.policy import Policy
from ledger.model.record import subject_of as record_subject
from ledger.model.task import BLOCKED, DONE, DROPPED, IN_PROGRESS, REVIEW, TODO, Task
from ledger.rules import record, task_plan
from ledger.rules.task_plan import stale_plan
from ledger.rules.verdict import Kind, Refusal, Verdict, edit
from ledger.rules.wording import last_change, missing, refusal

CODES = {
    "cycle": "It would make something wait for, or rest on, itself.",
    "evidence-required": "The policy says that done needs evidence.",
    "review-required": "The policy says that done needs another seat's review.",
    "check-required": "The policy says that done needs a check that passed.",
    "check-failed": "The check did not pass.",
}

_WAY_ON = {
    TODO: "claim {}",
    IN_PROGRESS: "done {}",
    BLOCKED: "claim {}",
    REVIEW: "review {} approve",
    DONE: 'reopen {} --why "…"',
    DROPPED: 'reopen {} --why "…"',
}


def claim(intent: Intent, state: State, now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    if task.owner not in (None, intent.actor) and not (task.finished or task.has_lapsed(now)):
        until = f" until {task.expires}" if task.expires else ""
        return refusal(
            "taken",
            f"{task.name} is held by {task.owner}{until}, and is {task.status}",
            last_change(state, task.subject),
            "Take other work: ledger task next --claim",
        )
    ttl = intent.data.get("ttl_seconds")
    holder = {"owner": intent.actor, "turn": _turn(intent, state)}
    expires = moments.after(now, ttl) if ttl else None
    return (
        _unless_status(task, state, "claimed", TODO, IN_PROGRESS, BLOCKED)
        or _not_ready(task, state)
        or stale_plan(task, state)
        or _progress(task, status=IN_PROGRESS, **holder, blocked=None, expires=expires)
    )


def release(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return (
        _not_owner(task, intent, state, overridable=True)
        or _unless_status(task, state, "released", IN_PROGRESS, BLOCKED)
        or _progress(task, status=TODO, owner=None, turn=None, blocked=None, expires=None)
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
        edit(task.subject, status=DROPPED, blocked=None, expires=None)
    ]


def reopen(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    cleared = dict.fromkeys(("owner", "turn", "blocked", "reviewer", "proven", "next", "evidence"))
    return _unless_status(task, state, "reopened", DONE, DROPPED, BLOCKED, REVIEW) or [
        edit(task.subject, minor=False, status=TODO, **cleared, expires=None, check=None)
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
    check = intent.data.get("check", {})
    if check:
        added.append(record_subject(check["output"]))
        if not state.get(added[-1]):
            return missing(added[-1], f"Run it: ledger task done {task.name} --check COMMAND")
    evidence = list(dict.fromkeys([*task.evidence, *added]))
    status = REVIEW if intent.data.get("review") else DONE
    return (
        _not_owner(task, intent, state)
        or _unless_status(task, state, "done", IN_PROGRESS)
        or _not_ready(task, state)
        or stale_plan(task, state)
        or _unchecked(task, state, check)
        or _short_of_policy(task, state, status, evidence)
        or _progress(
            task, status=status, evidence=evidence or None, check=check.get("command"), expires=None
        )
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


def not_actionable(subject: str, actor: str, state: State) -> Refusal | None:
    """Why `actor` may not cause a side effect for this task now."""
    if not state.get(subject):
        return missing(subject)
    task = Task.read(state, subject)
    return (
        (_not_theirs(task, actor, state) if task.owner not in (None, actor) else None)
        or _unless_status(task, state, "acted on", TODO, IN_PROGRESS)
        or _not_ready(task, state)
        or stale_plan(task, state)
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
    return _not_theirs(task, intent.actor, state)


def _not_theirs(task: Task, actor: str, state: State) -> Refusal:
    way_out = f"Claim it first: ledger task claim {task.name}"
    if task.owner:
        override = f'ledger task release {task.name} --expect {task.version} --why "…"'
        way_out = f"Leave it to {task.owner}. If that seat is gone: {override}"
    return refusal(
        "not-owner",
        f"{task.name} is {task.status}, and held by {task.owner or 'nobody'}, not {actor}",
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


def _unchecked(task: Task, state: State, check: JsonObject) -> Refusal | None:
    if check.get("exit"):
        return refusal(
            "check-failed",
            f"the check exited with {check['exit']}: {one_line(check['command'], 200)}",
            f"{task.name} is still {task.status}. The output is {record_subject(check['output'])}",
            "Mend what it found, and ask again.",
        )
    if not check and Policy.read(state).section("done").get("needs_check"):
        return refusal(
            "check-required",
            "the policy says that done needs a check that passes",
            f"ledger task done {task.name} --check COMMAND",
        )
    return None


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
