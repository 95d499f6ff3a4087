"""The plan's views: goal.json, task-plan.json, and current-task.json, which follows from it."""

from ledger.features.plan import model
from ledger.features.plan.model import GOAL_ORGANISING, Task, goal_progress
from ledger.kernel import limits
from ledger.kernel.state import State, Subject
from ledger.kernel.values import JsonObject
from ledger.kernel.views import Files, json_view, kept_rows, listed, of_type, row

GOALS = "state/goal.json"
PLAN = "state/task-plan.json"
CURRENT = "state/current-task.json"


def describe_goal(goal: Subject, state: State) -> JsonObject:
    return {
        "version": goal.version,
        "title": goal.fields.get("title"),
        "status": goal.fields.get("status"),
        "criteria": goal.fields.get("criteria", []),
        "outcome": goal.fields.get("outcome"),
        "progress": goal_progress(state, goal.name),
        "meta": goal.fields.get("meta"),
        **{field: goal.fields[field] for field in GOAL_ORGANISING if field in goal.fields},
    }


def current_tasks(state: State) -> dict[str, JsonObject]:
    """A row for each seat with open work, and for those that finished theirs most recently."""
    latest = {
        seat: task for seat in state.tags(model.OWNED) if (task := model.current(state, seat))
    }
    busy = set(model.holders(state))
    idle = sorted(latest.keys() - busy, key=lambda seat: (latest[seat].seq, seat))
    seats = sorted(busy.union(idle[-limits.FINISHED_ROWS :]))
    return {seat: _current_task(seat, Task.of(latest[seat]), state) for seat in seats}


def _current_task(seat: str, task: Task, state: State) -> JsonObject:
    held = (other.name for other in state.tagged(model.held_by(seat)))
    return {
        "task": task.name,
        "version": task.version,
        "title": task.title,
        "status": task.status,
        "goal": task.goal,
        "proven": task.proven,
        "evidence": task.evidence,
        "next": task.next,
        "stale": task.stale(state),
        "others": [name for name in held if name != task.name],
    }


def render(state: State, changed: set[str] | None) -> Files:
    goals = (row(goal.name, describe_goal(goal, state)) for goal in listed(state, "goal"))
    files: Files = {GOALS: json_view("goals", goals, "goal --help")}
    if changed is None or of_type("task", changed):
        plan = kept_rows(state, "task", lambda subject: Task.of(subject).describe(state))
        current = (row(seat, fields) for seat, fields in current_tasks(state).items())
        files[PLAN] = json_view("tasks", plan, "task --help")
        files[CURRENT] = json_view("seats", current, "task prove --help")
    return files
