"""Planning a task: adding it, changing it, and replanning it on what is true now."""

from ledger.core import names
from ledger.core.intent import Intent
from ledger.core.state import State
from ledger.core.values import JsonObject
from ledger.model import cites
from ledger.model.goal import CLOSED
from ledger.model.task import TODO, Task
from ledger.rules.verdict import Refusal, Verdict, edit
from ledger.rules.wording import last_change, missing, refusal, what_moved


def add(intent: Intent, state: State, _now: str) -> Verdict:
    fields = _with_names_folded(intent.data)
    if objection := _bad_links(intent.subject, fields, state):
        return objection
    cited = _goal_cite(fields.get("goal"), state) | (intent.cites or {})
    return [edit(intent.subject, **fields, status=TODO, cites=cited or None)]


def update(intent: Intent, state: State, _now: str) -> Verdict:
    task, fields = Task.read(state, intent.subject), _with_names_folded(intent.data)
    if fields.get("goal", task.goal) == task.goal:
        fields.pop("goal", None)
    if objection := _bad_links(intent.subject, fields, state) or _cycle(task, fields, state):
        return objection
    if "goal" in fields:
        kept = {name: seen for name, seen in task.cites.items() if name != f"goal/{task.goal}"}
        fields["cites"] = kept | _goal_cite(fields["goal"], state) or None
    return [edit(intent.subject, **fields)]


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


def _with_names_folded(data: JsonObject) -> JsonObject:
    fields = dict(data)
    if data.get("goal"):
        fields["goal"] = names.fold(data["goal"]).removeprefix("goal/")
    if data.get("after") is not None:
        folded = (names.fold(name).removeprefix("task/") for name in data["after"])
        fields["after"] = list(dict.fromkeys(folded)) or None
    if data.get("priority") is not None:
        fields["priority"] = int(data["priority"])  # JSON Schema counts 1.0 as an integer.
    return fields


def _goal_cite(goal: str | None, state: State) -> dict[str, int]:
    return cites.current(state, [f"goal/{goal}"] if goal else [])


def _bad_links(subject: str, fields: JsonObject, state: State) -> Refusal | None:
    for name in fields.get("after") or ():
        if f"task/{name}" == subject:
            return refusal("cycle", f"{name} cannot come after itself")
        if not state.get(f"task/{name}"):
            return missing(f"task/{name}", "Add the tasks that it comes after first.")
    if not fields.get("goal"):
        return None
    goal = state.get(f"goal/{fields['goal']}")
    if goal is None:
        return missing(f"goal/{fields['goal']}", "Set the goal first: ledger goal set NAME TITLE")
    if goal.fields["status"] == CLOSED:
        return refusal(
            "bad-transition",
            f"{goal.subject} is closed",
            last_change(state, goal.subject),
            "Choose an open goal, or open this one again with `ledger goal set`.",
        )
    return None


def _cycle(task: Task, fields: JsonObject, state: State) -> Refusal | None:
    reached_from = dict.fromkeys(fields.get("after") or (), task.name)
    waiting = list(reached_from)
    while waiting and task.name not in reached_from:
        name = waiting.pop()
        for earlier in Task.read(state, f"task/{name}").after:
            if earlier not in reached_from:
                reached_from[earlier] = name
                waiting.append(earlier)
    if task.name not in reached_from:
        return None
    path = [task.name, reached_from[task.name]]
    while path[-1] != task.name:
        path.append(reached_from[path[-1]])
    loop = path[::-1] if len(path) <= 12 else [*path[:-7:-1], "…", *path[4::-1]]
    return refusal(
        "cycle",
        f"each would wait for the next: {' → '.join(loop)}",
        "Remove one of those links first, with `ledger task update NAME --after …`.",
    )
