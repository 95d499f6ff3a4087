"""Where the work stands: the seats, the goals and the tasks."""

from ledger.client.client import Client
from ledger.core.text import one_line, some
from ledger.duties import Section
from ledger.index.index import Index
from ledger.model import goal, task
from ledger.model.task import Task


def status(_client: Client, state: Index) -> list[Section]:
    return [_seats(state), _goals(state), _tasks(state), _stale(state)]


def _seats(state: Index) -> Section:
    rows, lines = {}, []
    for seat in state.tagged("seat:open"):
        found = task.current(state, seat.name)
        current = Task.of(found) if found else None
        rows[seat.name] = {
            "machine": seat.fields["machine"],
            "task": current and current.name,
            "status": current and current.status,
        }
        doing = f": {current.name} ({current.status})" if current else ""
        lines.append(f"  {seat.name} on {seat.fields['machine']}{doing}")
    return Section("seats", rows, ["Seats", *lines] if lines else [])


def _goals(state: Index) -> Section:
    rows = {
        each.name: {"title": each.fields["title"], "progress": goal.progress(state, each.name)}
        for each in state.tagged("goal:open")
    }
    lines = [
        f"  {name}: {one_line(row['title'], 60)} "
        f"({row['progress']['done']} of {row['progress']['total']} done)"
        for name, row in rows.items()
    ]
    return Section("goals", rows, ["Goals", *lines] if lines else [])


def _tasks(state: Index) -> Section:
    counts = {status: state.count(task.with_status(status)) for status in task.STATUSES}
    summary = ", ".join(f"{number} {status}" for status, number in counts.items() if number)
    return Section("tasks", counts, [f"Tasks: {summary or 'none'}"])


def _stale(state: Index) -> Section:
    stale = task.stale_names(state)
    line = f"Stale, until replanned: {some(stale)} (ledger task list --stale)"
    return Section("stale", stale, [line] if stale else [])
