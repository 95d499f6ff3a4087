"""What must hold of a task's fields, links and steps. A check gives a refusal, or None."""

from collections.abc import Collection, Sequence
from itertools import chain, repeat

from ledger.features.plan import subtasks
from ledger.features.plan.model import (
    BLOCKED,
    DONE,
    DROPPED,
    IN_PROGRESS,
    REVIEW,
    TODO,
    Task,
    following,
    walk,
)
from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.model.policy import Policy
from ledger.kernel.model.record import subject_of as record_subject
from ledger.kernel.rules.verdict import Refusal, last_change, missing, refusal, what_moved
from ledger.kernel.state import State, required
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import JsonObject, present, same


def normalized(data: JsonObject) -> JsonObject | Refusal:
    """Return `data` with those fields as the ledger spells them, or why one is not usable."""
    fields = dict(data)
    for field in ("project", "owner"):
        if data.get(field):
            fields[field] = names.fold(data[field])
            if not names.is_name(fields[field]):
                return refusal("invalid", f"data.{field} is {shown(data[field])}, but {names.RULE}")
    for field in ("due", "not_before"):
        try:
            if data.get(field):
                fields[field] = moments.zoned(data[field])
        except (ValueError, OverflowError):
            return refusal(
                "invalid",
                f"data.{field} is {shown(data[field])}",
                "Give an ISO 8601 time with a zone, as in 2026-09-11T18:00+08:00.",
            )
    if "labels" in data:
        fields["labels"] = distinct_labels(data["labels"] or ())
    return fields


def distinct_labels(given: Collection[str]) -> list[str] | None:
    """Each label once, as it was first spelled."""
    found: dict[str, str] = {}
    for label in filter(None, map(str.strip, given)):
        found.setdefault(names.fold(label), label)
    return list(found.values()) or None


def changes_only(allowed: Collection[str], old: JsonObject, new: JsonObject) -> bool:
    return all(field in allowed or same(value, old.get(field)) for field, value in new.items())


_WAY_ON = {
    TODO: "claim {}",
    IN_PROGRESS: "done {}",
    BLOCKED: "claim {}",
    REVIEW: "review {} approve",
    DONE: 'reopen {} --why "…"',
    DROPPED: 'reopen {} --why "…"',
}


def not_actionable(subject: str, actor: str, state: State) -> Refusal | None:
    """Why `actor` may not cause a side effect for this task now."""
    if not state.get(subject):
        return missing(subject)
    task = Task.read(state, subject)
    return (
        (_not_theirs(task, actor, state) if task.owner not in (None, actor) else None)
        or unless_status(task, state, "acted on", TODO, IN_PROGRESS)
        or not_ready(task, state)
        or stale_plan(task, state)
    )


def accepts_history(state: State) -> bool:
    """Whether imported steps are spared our own order of work."""
    return state.head.v >= 2


def is_history(intent: Intent, state: State) -> bool:
    """Whether a step is another tool's past, on a task that only that tool has worked on.

    The tool has accepted it, so our order of work does not judge it again. The policy still does.
    """
    if not accepts_history(state) or not intent.origin:
        return False
    last = state.entry(required(state, intent.subject).seq)
    return last is not None and (last.intent.origin or {}).get("source") == intent.origin["source"]


def out_of_order(task: Task, intent: Intent, state: State) -> Refusal | None:
    if is_history(intent, state):
        return None
    return not_ready(task, state) or stale_plan(task, state)


def not_owner(
    task: Task, intent: Intent, state: State, *, overridable: bool = False
) -> Refusal | None:
    """Refuse an actor who does not hold the task.

    Another actor overrides the holder, as when its seat has died, with `expect` and `why`.
    """
    overridden = task.owner is None or (intent.expect is not None and bool(intent.why))
    if task.owner == intent.actor or (overridable and overridden):
        return None
    if task.owner and is_history(intent, state):  # There, one holder may go by several names.
        return None
    return _not_theirs(task, intent.actor, state)


def _not_theirs(task: Task, actor: str, state: State) -> Refusal:
    advice = f"Claim it first: ledger task claim {task.name}"
    if task.owner:
        override = f'ledger task release {task.name} --expect {task.version} --why "…"'
        advice = f"Leave it to {task.owner}. If that seat is gone: {override}"
    return refusal(
        "not-owner",
        f"{task.name} is {task.status}, and held by {task.owner or 'nobody'}, not {actor}",
        last_change(state, task.subject),
        advice,
    )


def unless_status(task: Task, state: State, step: str, *allowed: str) -> Refusal | None:
    if task.status in allowed:
        return None
    return refusal(
        "bad-transition",
        f"{task.name} is {task.status}; a task is {step} from {' or '.join(allowed)}",
        last_change(state, task.subject),
        f"Its next step: ledger task {_WAY_ON[task.status].format(task.name)}",
    )


def not_ready(task: Task, state: State) -> Refusal | None:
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


def stale_plan(task: Task, state: State) -> Refusal | None:
    moved = task.stale(state)
    if not moved:
        return None
    return refusal(
        "stale-plan",
        f"{task.name} was planned on something that has changed since:",
        *what_moved(state, task.cites, moved),
        f'Check that the task still makes sense, then: ledger task replan {task.name} --why "…"',
    )


def unchecked(task: Task, state: State, check: JsonObject) -> Refusal | None:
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


def short_of_policy(task: Task, state: State, status: str, evidence: list[str]) -> Refusal | None:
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


def folded_links(data: JsonObject) -> JsonObject:
    """Return `data` with its names and priority normalized."""
    fields = dict(data)
    if data.get("goal"):
        fields["goal"] = names.bare("goal", data["goal"])
    if data.get("parent"):
        fields["parent"] = names.bare("task", data["parent"])
    if data.get("after") is not None:
        before = (names.bare("task", name) for name in data["after"])
        fields["after"] = list(dict.fromkeys(before)) or None
    if data.get("priority") is not None:
        fields["priority"] = int(data["priority"])  # JSON Schema counts 1.0 as an integer.
    return fields


def goal_cite(goal: str | None, state: State) -> dict[str, int]:
    return cites.current(state, [f"goal/{goal}"] if goal else [])


def inherited(old: JsonObject, new: JsonObject, state: State) -> JsonObject:
    """The project that a task takes from its new goal, unless it has one of its own."""

    def project_of(fields: JsonObject) -> str | None:
        goal = state.get(f"goal/{fields['goal']}") if fields.get("goal") else None
        return goal.fields.get("project") if goal else None

    is_its_own = old.get("project") not in (None, project_of(old))
    return {} if is_its_own else present(project=project_of(new))


def broken_links(subject: str, fields: JsonObject, state: State) -> Refusal | None:
    """Refuse a link to something missing, or one that forms a cycle through `subject`."""
    own, after = names.name_of(subject), fields.get("after") or ()
    for name in after:
        if name == own:
            return refusal("cycle", f"{name} cannot come after itself")
        if not state.get(f"task/{name}"):
            return missing(f"task/{name}", "Add the tasks that it comes after first.")
    if fields.get("goal") and not state.get(f"goal/{fields['goal']}"):
        return missing(f"goal/{fields['goal']}", "Set the goal first: ledger goal set NAME TITLE")
    is_safe = not state.get(subject) or (state.head.v >= 2 and _cannot_loop(own, after, state))
    loop = None if is_safe else _cycle(own, after, state)
    return loop or subtasks.broken_links(subject, fields, state)


def _cannot_loop(own: str, after: Sequence[str], state: State) -> bool:
    """Whether the links that are new leave the plan without a cycle.

    Three walks take a step in turn, so the shortest decides the cost: all that comes before the new
    links, all that comes after the task, and what it waits for already until that includes them.
    None visits a task twice.
    """

    def earlier(name: str) -> list[str]:
        return Task.read(state, f"task/{name}").after

    def later(name: str) -> list[str]:
        return [each.name for each in state.tagged(following(name))]

    old = earlier(own)
    new = set(after) - set(old)
    unproven, implied = set(new), chain(walk(old, earlier), repeat(""))
    for up, down, safe in zip(walk(new, earlier), walk([own], later), implied, strict=False):
        if up == own or down in new:
            return False
        unproven.discard(safe)
        if not unproven:
            break
    return True


def _cycle(own: str, after: Sequence[str], state: State) -> Refusal | None:
    reached_from = dict.fromkeys(after, own)
    waiting = list(reached_from)
    while waiting and own not in reached_from:
        name = waiting.pop()
        for earlier in Task.read(state, f"task/{name}").after:
            if earlier not in reached_from:
                reached_from[earlier] = name
                waiting.append(earlier)
    if own not in reached_from:
        return None
    path = [own, reached_from[own]]
    while path[-1] != own:
        path.append(reached_from[path[-1]])
    loop = path[::-1] if len(path) <= 12 else [*path[:-7:-1], "…", *path[4::-1]]
    return refusal(
        "cycle",
        f"each would wait for the next: {' → '.join(loop)}",
        "Remove one of those links first, with `ledger task update NAME --after …`.",
    )
