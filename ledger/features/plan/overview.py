"""The plan's sections of `status`, and its parts of the brief."""

from ledger.features.plan import model
from ledger.features.plan.model import Task
from ledger.kernel.model import project
from ledger.kernel.rules.verdict import values_now
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, joined, one_line, quoted, some
from ledger.service.extension_types import LISTED, Part, Section, titled
from ledger.storage.replica import clock


def sections(state: State, only: str | None) -> list[Section]:
    return [part(state, only) for part in (_goals, _tasks, _projects, _overdue, _stale)]


def _goals(state: State, only: str | None) -> Section:
    rows = {
        each.name: {
            "title": each.fields["title"],
            "progress": model.goal_progress(state, each.name),
        }
        for each in state.tagged("goal:open")
        if only in (None, each.fields.get("project"))
    }
    lines = [
        joined(
            "",
            [f"  {name}: {one_line(row['title'], 60)} (", progress_in_words(row["progress"]), ")"],
        )
        for name, row in rows.items()
    ]
    return Section("goals", rows, [Words("Goals"), *lines] if lines else [], 11)


def progress_in_words(progress: dict[str, int]) -> Words:
    return Words("{done} of {total} done", done=progress["done"], total=progress["total"])


def _counts(state: State, only: str | None) -> dict[str, int]:
    return {status: state.count(model.status_tag(status, only)) for status in model.STATUSES}


def _summary(counts: dict[str, int]) -> str:
    found = [Words("{n} {said}", n=n, said=Words(status)) for status, n in counts.items() if n]
    return joined(", ", found or [Words("none")])


def _tasks(state: State, only: str | None) -> Section:
    counts, title = (
        _counts(state, only),
        Words("Tasks of {only}", only=only) if only else Words("Tasks"),
    )
    return Section("tasks", counts, [joined(": ", [title, _summary(counts)])], 12)


def _projects(state: State, only: str | None) -> Section:
    rows = {name: _counts(state, name) for name in ([only] if only else project.known(state))}
    lines = (
        [] if only else [joined(": ", [name, _summary(counts)]) for name, counts in rows.items()]
    )
    return Section("projects", rows, titled(Words("Tasks by project"), lines), 12)


def overdue_line(each: Subject) -> str:
    fields = each.fields
    standing = joined(", ", filter(None, (Words(fields["status"]), fields.get("owner"))))
    due = joined(", ", [clock.local(fields["due"], "minutes"), clock.relative(fields["due"])])
    title = one_line(fields["title"], 60)
    return Words(
        "{subject} ({standing}) was due {due}: {title}",
        subject=each.subject,
        standing=standing,
        due=due,
        title=title,
    )


def _overdue(state: State, only: str | None) -> Section:
    late = model.overdue(state, clock.now())
    found = [each for each in late if only in (None, each.fields.get("project"))]
    rows = [
        {"subject": each.subject, "due": each.fields["due"], "owner": each.fields.get("owner")}
        for each in found
    ]
    return Section("overdue_work", rows, titled(Words("Overdue"), [*map(overdue_line, found)]), 13)


def _stale(state: State, only: str | None) -> Section:
    stale = {t.name: t.status for t in model.stale_tasks(state) if only in (None, t.project)}
    told = [
        name if status == model.TODO else joined("", [f"{name} (", Words(status), ")"])
        for name, status in stale.items()
    ]
    line = Words("Stale, until replanned: {tasks} (ledger task list --stale)", tasks=some(told))
    return Section("stale", list(stale), [line] if stale else [], 13)


def brief_parts(state: State, seat: str, now: str) -> list[Part]:
    makers = (_current_task, _stale_part, _assigned, _to_review, _other_tasks)
    return [*(make(state, seat) for make in makers), _overdue_part(state, seat, now)]


def _started(state: State, seat: str) -> Subject | None:
    """The seat's current task, unless that is only assigned to it."""
    found = model.current(state, seat)
    is_waiting = found and found.fields["status"] == model.TODO and not found.fields.get("turn")
    return None if is_waiting else found


def _current_task(state: State, seat: str) -> Part:
    found = _started(state, seat)
    if found is None:
        how = "You have started none. To take one: ledger task next --claim"
        if not state.count(model.held_by(seat)):
            how = "You hold none. To find one: ledger task list"
        return Part(10, "Task", [how], "ledger task list")
    held = Task.of(found)
    goal = state.get(f"goal/{held.goal}") if held.goal else None
    status = held.status + (", STALE" if held.stale(state) else "")
    progress = model.subtask_progress(state, held.name)
    facts = {
        **_review(state, found),
        "Next": held.next,
        "Last proven": held.proven,
        "Blocked": held.blocked,
        "Due": held.due and not held.finished and clock.local(held.due, "minutes"),
        "Project": held.project,
        "Subtask of": held.parent,
        "Subtasks": progress and progress_in_words(progress),
        f"Goal {held.goal}": goal and goal.fields["title"],
        "The goal is met when": goal and "; ".join(goal.fields.get("criteria", ())),
        "Evidence": ", ".join(f"ledger record get {each[7:19]}" for each in held.evidence),
        "Notes": held.notes,
    }
    items = [f"{label}: {text}" for label, text in facts.items() if text]
    first = f"{held.name} ({status}, version {held.version}): {held.title}"
    return Part(10, "Task", [first, *items], f"ledger show {held.subject}", shows=[held.subject])


def _review(state: State, found: Subject) -> dict[str, str]:
    """The last verdict, until the task is handed in again."""
    if "reviewer" not in found.fields or found.fields["status"] == model.REVIEW:
        return {}
    reviews = [e for e in state.history(found.subject) if e.intent.kind == "task.review"]
    last = next((e.intent for e in reversed(reviews) if e.receipt.accepted), None)
    if last is None:
        return {}
    verdict = "Approved" if last.data["verdict"] == "approve" else "Rejected"
    return {f"{verdict} in review by {last.actor}": quoted(last.why or "no reason given")}


def _assigned(state: State, seat: str) -> Part:
    def line(each: Task) -> str:
        waits = some([other.name for other in each.waits_for(state)])
        due = each.due and f"due {clock.local(each.due, 'minutes')}"
        start = each.not_before and f"not before {clock.local(each.not_before, 'minutes')}"
        terms = "; ".join(filter(None, (due, start, waits and f"waits for {waits}")))
        return f"{each.name}{f' ({terms})' if terms else ''}: {each.title}"

    current = _started(state, seat)
    tasks = [t for t in model.assigned(state, seat) if not current or t.subject != current.subject]
    items, shows = [*map(line, tasks[:LISTED])], [each.subject for each in tasks[:LISTED]]
    command = f"ledger task list --owner {seat}"
    return Part(28, "Assigned to you", items, command, len(tasks[LISTED:]), shows=shows)


def _to_review(state: State, seat: str) -> Part:
    confined_to = project.of_seat(state, seat)
    items = [
        f"{each.name}, from {each.owner or 'nobody'}: {each.title}"
        for each in model.listing(state, [model.REVIEW])
        if each.owner != seat and project.is_within(each.project, confined_to)
    ]
    return Part.of(62, "Waiting for review", items, "ledger task list --status review")


def _overdue_part(state: State, seat: str, now: str) -> Part:
    """The seat's own tasks, and then the goals and the free tasks of its projects."""
    confined_to, late = project.of_seat(state, seat), list(model.overdue(state, now))
    found = [each for each in late if each.fields.get("owner") == seat] + [
        each
        for each in late
        if "owner" not in each.fields and project.is_within(each.fields.get("project"), confined_to)
    ]
    items = [*map(overdue_line, found[:LISTED])]
    return Part(27, "Overdue", items, "ledger task list --overdue", len(found[LISTED:]))


def _other_tasks(state: State, seat: str) -> Part:
    current = model.current(state, seat)
    held = (
        each for each in state.tagged(model.held_by(seat)) if each.fields["status"] != model.TODO
    )
    items = [
        f"{each.name} ({each.status}): {each.title}" + (f"; next: {each.next}" if each.next else "")
        for each in map(Task.of, held)
        if current is None or each.subject != current.subject
    ]
    return Part.of(60, "Your other tasks", items, "ledger task list")


def _stale_part(state: State, seat: str) -> Part:
    tasks = [t for t in map(Task.of, state.tagged(model.held_by(seat))) if t.stale(state)]
    items = [
        f"{each.name}: {values_now(state, each.cites)}. "
        f'Check it, then: ledger task replan {each.name} --why "…"'
        for each in tasks[:LISTED]
    ]
    return Part(25, "Stale plans", items, "ledger task list --stale", len(tasks[LISTED:]))
