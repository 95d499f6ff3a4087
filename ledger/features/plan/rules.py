"""Rules for goals, for planning a task, and for its life: claimed, proved, done.

Each step of a task guards itself, and needs no `expect`. Setting a closed goal opens it again.
"""

from ledger.features.plan import conditions, model, snapshots, subtasks
from ledger.features.plan.conditions import (
    not_owner,
    out_of_order,
    short_of_policy,
    stale_plan,
    unchecked,
    unless_status,
)
from ledger.features.plan.model import (
    BLOCKED,
    DONE,
    DROPPED,
    GOAL_CLOSED,
    GOAL_OPEN,
    GOAL_ORGANISING,
    IN_PROGRESS,
    ORGANISING,
    REVIEW,
    TODO,
    Task,
)
from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.model.policy import Policy
from ledger.kernel.model.record import subject_of as record_subject
from ledger.kernel.names import name_of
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
from ledger.kernel.state import State, Subject, required
from ledger.kernel.values import Json, JsonObject


def set_goal(intent: Intent, state: State, _now: str) -> Verdict:
    before, fields = state.get(intent.subject), conditions.normalized(intent.data)
    if isinstance(fields, Refusal):
        return fields
    if "title" not in fields and not before:
        hint = f"ledger goal set {name_of(intent.subject)} TITLE"
        return refusal("invalid", f"a new goal needs data.title: {hint}")
    fields |= {"status": GOAL_OPEN, "outcome": None}
    if before is None:
        return [edit(intent.subject, **fields)]
    minor = conditions.changes_only(GOAL_ORGANISING, before.fields, fields)
    moved = _tasks_moved(before, fields["project"], state) if "project" in fields else []
    return [edit(intent.subject, minor=minor, **fields), *moved]


def _tasks_moved(goal: Subject, project: str | None, state: State) -> list[Edit]:
    """The tasks that share the goal's project go with it to another."""
    was = goal.fields.get("project")
    return [
        edit(each.subject, minor=True, project=project)
        for status in (model.STATUSES if project != was else ())
        for each in state.tagged(model.under_goal(goal.name, status))
        if each.fields.get("project") == was
    ]


def close_goal(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, **intent.data, status=GOAL_CLOSED)]


def add(intent: Intent, state: State, _now: str) -> Verdict:
    fields = conditions.normalized(conditions.folded_links(intent.data))
    if isinstance(fields, Refusal):
        return fields
    fields = subtasks.inherited(fields, state) | fields
    objection = _bad_links(intent.subject, fields, state)
    if objection := objection or subtasks.parent_finished(fields.get("parent"), state):
        return objection
    fields = conditions.inherited({}, fields, state) | fields
    cited = conditions.goal_cite(fields.get("goal"), state) | (intent.cites or {})
    return [edit(intent.subject, **fields, status=TODO, cites=cited or None)]


def update(intent: Intent, state: State, _now: str) -> Verdict:
    task, fields = (
        Task.read(state, intent.subject),
        conditions.normalized(conditions.folded_links(intent.data)),
    )
    if isinstance(fields, Refusal):
        return fields
    if fields.get("goal", task.goal) == task.goal:
        fields.pop("goal", None)
    moved_under = None if task.finished else fields.get("parent")
    objection = _bad_links(intent.subject, fields, state)
    if objection := objection or subtasks.parent_finished(moved_under, state):
        return objection
    if "goal" in fields:
        kept = {name: seen for name, seen in task.cites.items() if name != f"goal/{task.goal}"}
        fields["cites"] = kept | conditions.goal_cite(fields["goal"], state) or None
    old = required(state, intent.subject).fields
    minor = state.head.v >= 2 and conditions.changes_only(ORGANISING, old, fields)
    return [edit(intent.subject, minor=minor, **conditions.inherited(old, fields, state) | fields)]


def replan(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    dropped = set(map(names.fold, intent.data.get("drop", ())))
    if f"goal/{task.goal}" in dropped or task.subject in (intent.cites or ()):
        return refusal(
            "invalid",
            "a task always cites its goal, and never itself",
            f"To take it out of its goal: ledger task update {task.name} --clear goal",
        )
    if task.finished:
        return refusal(
            "bad-transition",
            f"{task.name} is {task.status}, so it has no plan to renew",
            last_change(state, task.subject),
            f'To work on it again: ledger task reopen {task.name} --why "…"',
        )
    carried = task.cites | (intent.cites or {})
    renewed = task._replace(cites={k: v for k, v in carried.items() if k not in dropped})
    return stale_plan(renewed, state) or [
        edit(task.subject, minor=True, cites=renewed.cites or None)
    ]


def _bad_links(subject: str, fields: JsonObject, state: State) -> Refusal | None:
    goal = state.get(f"goal/{fields['goal']}") if fields.get("goal") else None
    objection = conditions.broken_links(subject, fields, state)
    if objection or goal is None or goal.fields["status"] != GOAL_CLOSED:
        return objection
    return refusal(
        "bad-transition",
        f"{goal.subject} is closed",
        last_change(state, goal.subject),
        "Choose an open goal, or open this one again with `ledger goal set`.",
    )


CODES = {
    "cycle": "It would make something wait for, or rest on, itself.",
    "evidence-required": "The policy says that done needs evidence.",
    "review-required": "The policy says that done needs another seat's review.",
    "check-required": "The policy says that done needs a check that passed.",
    "check-failed": "The check did not pass.",
}


def claim(intent: Intent, state: State, now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    is_free = task.finished or task.has_lapsed(machine.slowest_clock(state, now))
    if task.owner not in (None, intent.actor) and not is_free:
        until = f" until {task.expires}" if task.expires else ""
        grace = f"Clocks may differ, so it holds for {machine.SKEW_SECONDS} s more than that."
        return refusal(
            "taken",
            f"{task.name} is held by {task.owner}{until}, and is {task.status}",
            grace if task.has_lapsed(now) else "",
            last_change(state, task.subject),
            "Take other work: ledger task next --claim",
        )
    ttl = intent.data.get("ttl_seconds")
    holder = {"owner": intent.actor, "turn": _turn(intent, state)}
    expires = moments.after(now, ttl) if ttl else None
    return (
        unless_status(task, state, "claimed", TODO, IN_PROGRESS, BLOCKED)
        or out_of_order(task, intent, state)
        or _progress(task, status=IN_PROGRESS, **holder, blocked=None, expires=expires)
    )


def assign(intent: Intent, state: State, _now: str) -> Verdict:
    task, fields = Task.read(state, intent.subject), conditions.normalized(intent.data)
    if isinstance(fields, Refusal):
        return fields
    if objection := unless_status(task, state, "assigned", TODO, IN_PROGRESS, BLOCKED):
        return objection
    if task.owner == fields["owner"]:
        return []
    if task.owner and task.status != TODO and not (intent.why or "").strip():
        return refusal(
            "why-required",
            f"{task.name} is held by {task.owner}, and is {task.status}. Taking it needs a reason",
            last_change(state, task.subject),
            f'ledger task assign {task.name} {fields["owner"]} --why "…"',
        )
    status = BLOCKED if task.status == BLOCKED else TODO
    return _progress(task, status=status, owner=fields["owner"], turn=None, expires=None)


def release(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    assigned = (TODO,) if task.owner and state.head.v >= 2 else ()
    return (
        not_owner(task, intent, state, overridable=True)
        or unless_status(task, state, "released", *assigned, IN_PROGRESS, BLOCKED)
        or _progress(task, status=TODO, owner=None, turn=None, blocked=None, expires=None)
    )


def block(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return (
        not_owner(task, intent, state, overridable=True)
        or unless_status(task, state, "blocked", TODO, IN_PROGRESS, BLOCKED)
        or _progress(task, status=BLOCKED, blocked=intent.why)
    )


def drop(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    return (
        unless_status(task, state, "dropped", TODO, IN_PROGRESS, BLOCKED, REVIEW)
        or subtasks.still_open(task, state)
        or [edit(task.subject, status=DROPPED, blocked=None, expires=None)]
    )


def reopen(intent: Intent, state: State, _now: str) -> Verdict:
    task = Task.read(state, intent.subject)
    cleared = dict.fromkeys(("owner", "turn", "blocked", "reviewer", "proven", "next", "evidence"))
    objection = unless_status(task, state, "reopened", DONE, DROPPED, BLOCKED, REVIEW)
    if objection := objection or subtasks.parent_finished(
        task.parent if task.finished else None, state
    ):
        return objection
    return [
        edit(
            task.subject,
            minor=False,
            status=TODO,
            **cleared,
            expires=None,
            check=None,
            proof_cites=None,
        )
    ]


def prove(intent: Intent, state: State, now: str) -> Verdict:
    task, evidence = Task.read(state, intent.subject), record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    return (
        not_owner(task, intent, state)
        or unless_status(task, state, "proved", IN_PROGRESS, BLOCKED)
        or _progress(
            task,
            proven=intent.data["proven"],
            next=intent.data.get("next"),
            evidence=evidence or None,
            turn=_turn(intent, state),
            proof_cites=_proof_cites(intent, state),
            expires=_renewed(task, state, now),
        )
    )


def _renewed(task: Task, state: State, now: str) -> str | None:
    """From revision 3, a proof renews a claim for as long as it was first taken."""
    if task.expires is None or state.head.v < 3:
        return task.expires
    accepted = (each.intent for each in state.history(task.subject) if each.receipt.accepted)
    claims = [each.data for each in accepted if each.kind == "task.claim"]
    ttl = claims[-1].get("ttl_seconds") if claims else None
    return max(task.expires, moments.after(now, ttl)) if ttl else task.expires


def _proof_cites(intent: Intent, state: State) -> dict[str, int] | None:
    """Revision 1 checks them, and keeps them in the intent alone."""
    others = {name: seen for name, seen in (intent.cites or {}).items() if name != intent.subject}
    return others or None if state.head.v >= 2 else None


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
        not_owner(task, intent, state)
        or unless_status(task, state, "done", IN_PROGRESS)
        or out_of_order(task, intent, state)
        or subtasks.still_open(task, state)
        or unchecked(task, state, check)
        or short_of_policy(task, state, status, evidence)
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
        unless_status(task, state, "reviewed", REVIEW)
        or (stale_plan(task, state) or subtasks.still_open(task, state) if approves else None)
        or _progress(task, status=DONE if approves else IN_PROGRESS, reviewer=intent.actor)
    )


def _reviews_as_operator(intent: Intent, state: State) -> bool:
    """Seats review each other. An actor that is no seat stands in the operator's place."""
    return state.head.v >= 3 and state.get(f"seat/{intent.principal}") is None


def _progress(task: Task, **fields: Json) -> Verdict:
    """Edit a task as a minor change, so that cites of it go on holding."""
    return [edit(task.subject, minor=True, **fields)]


def _turn(intent: Intent, state: State) -> int:
    latest = model.current(state, intent.actor)
    turn = int(latest.fields.get("turn", 0)) if latest else 0
    return turn if latest and latest.subject == intent.subject else turn + 1


KINDS = {
    **snapshots.KINDS,
    "task.add": Kind(add, "task", "new"),
    "task.update": Kind(update, "task", overwrites=True, may_be_minor=True),
    "task.replan": Kind(replan, "task", needs_why=True),
    "task.claim": Kind(claim, "task", exclusive=True, open_to_all=True),
    "task.assign": Kind(assign, "task", exclusive=True),
    "task.release": Kind(release, "task"),
    "task.block": Kind(block, "task", needs_why=True),
    "task.drop": Kind(drop, "task", needs_why=True),
    "task.reopen": Kind(reopen, "task", needs_why=True),
    "task.prove": Kind(prove, "task"),
    "task.done": Kind(done, "task"),
    "task.review": Kind(review, "task", needs_key=_reviews_as_operator),
    "goal.set": Kind(set_goal, "goal", "either", overwrites=True, may_be_minor=True),
    "goal.close": Kind(close_goal, "goal", overwrites=True),
}
