"""The parts of a brief that come from the plan."""

from ledger.core.state import State
from ledger.core.text import shown
from ledger.memory.fitting import Part
from ledger.model import cites, task
from ledger.model.task import Task
from ledger.rules.wording import last_change, values

LISTED = 20


def displaced(state: State, seat: str, machine: str) -> Part:
    found, items = state.get(f"seat/{seat}"), []
    if found and found.fields.get("retired"):
        items = [f"Your seat is retired: {last_change(state, found.subject)}"]
    elif found and (home := found.fields["machine"]) != machine:
        items = [
            f"Current places you on {home}, and this is {machine}: "
            f"{last_change(state, found.subject)}. Stop here, or have your seat moved."
        ]
    return Part("Wrong place", items, f"ledger why seat/{seat}")


def current_task(state: State, seat: str) -> Part:
    found = task.current(state, seat)
    if found is None:
        return Part("Task", ["You hold none. To find one: ledger task list"], "ledger task list")
    held = Task.of(found)
    goal = state.get(f"goal/{held.goal}") if held.goal else None
    status = held.status + (", STALE" if held.stale(state) else "")
    facts = {
        "Next": held.next,
        "Last proven": held.proven,
        "Blocked": held.blocked,
        f"Goal {held.goal}": goal and goal.fields["title"],
        "The goal is met when": goal and "; ".join(goal.fields.get("criteria", ())),
        "Evidence": ", ".join(f"ledger record get {each[7:19]}" for each in held.evidence),
        "Notes": held.notes,
    }
    items = [f"{label}: {text}" for label, text in facts.items() if text]
    first = f"{held.name} ({status}, version {held.version}): {held.title}"
    return Part("Task", [first, *items], f"ledger show {held.subject}")


def other_tasks(state: State, seat: str) -> Part:
    current = task.current(state, seat)
    held = list(state.tagged(task.held_by(seat), limit=LISTED))
    items = [
        f"{each.name} ({each.status}): {each.title}" + (f"; next: {each.next}" if each.next else "")
        for each in map(Task.of, held)
        if current is None or each.subject != current.subject
    ]
    more = state.count(task.held_by(seat)) - len(held)
    return Part("Your other tasks", items, "ledger task list", more)


def stale(state: State, seat: str) -> Part:
    tasks = [t for t in map(Task.of, state.tagged(task.held_by(seat))) if t.stale(state)]
    items = [
        f"{each.name}: {what_is_so(state, each.cites)}. "
        f'Check it, then: ledger task replan {each.name} --why "…"'
        for each in tasks[:LISTED]
    ]
    return Part("Stale plans", items, "ledger task list --stale", len(tasks[LISTED:]))


def what_is_so(state: State, cited: dict[str, int]) -> str:
    """The value now of each subject that has moved on."""
    moved = filter(None, map(state.get, cites.moved(state, cited)[:3]))
    return "; ".join(f"{each.subject} is now {shown(values(each), 200)}" for each in moved)
