"""The plan in the console: projects, goals, tasks, their forms, and what waits for what."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from ledger.features.messages.extensions import message_to
from ledger.features.plan import model
from ledger.features.plan.model import Task
from ledger.features.plan.overview import progress_in_words
from ledger.kernel.model import cites, project
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words
from ledger.kernel.values import JsonObject
from ledger.service import panels
from ledger.service.panels import (
    NAME,
    NEEDED_REASON,
    REASON,
    Card,
    Cards,
    Cell,
    Field,
    Form,
    Graph,
    Node,
    Page,
    Panel,
    Tone,
    as_text,
    cells,
)
from ledger.storage.replica import clock

OPERATIONS = (
    *("task_add", "task_assign", "task_update", "task_review", "task_replan"),
    *("task_release", "task_reopen", "task_drop", "goal_set", "goal_close"),
)
TITLE = Field("title", Words("Title"), required=True)
DUE = Field("due", Words("Due"), style="date")
CRITERIA = Field("criterion", Words("Criteria, one to a line"), style="lines", clears="criteria")
_MOVE_DUE = Words("Move the due date")
NODES = 3000


def _form(
    label: Words, operation: str, given: JsonObject, *fields: Field, impact: bool = False
) -> Form:
    """Unless `fields` have a reason, one is asked for, and needed."""
    reason = [] if any(each.name == REASON.name for each in fields) else [NEEDED_REASON]
    return Form(label, operation, given, [*fields, *reason], shows_impact=impact)


def _task_forms(state: State, each: Task) -> list[Form]:
    """The one that answers it comes first."""
    shown = {"name": each.name, "expect": each.version}
    if each.finished:
        return [_form(Words("Reopen"), "task_reopen", shown)]
    forms = []
    if moved := each.stale(state):
        seen = [f"{name}@{version}" for name, version in cites.current(state, moved).items()]
        given: JsonObject = {"name": [each.name], "cite": seen}
        forms.append(_form(Words("It still stands"), "task_replan", given))
    if each.status == model.REVIEW:
        approve = _form(Words("Approve"), "task_review", shown | {"verdict": "approve"}, REASON)
        reject = _form(Words("Send back"), "task_review", shown | {"verdict": "reject"})
        forms += [reject] if moved else [approve, reject]
    if dropped := each.dropped_before(state):
        rest = [name for name in each.after if name not in dropped]
        given = shown | ({"after": rest} if rest else {"clear": ["after"]})
        forms.append(_form(Words("Stop waiting for what was dropped"), "task_update", given))
    if each.owner:
        forms.append(message_to(each.owner))
    if each.status == model.BLOCKED:
        forms.append(_form(Words("Put back to do"), "task_release", shown))
    if each.due:
        forms.append(_form(_MOVE_DUE, "task_update", shown, DUE._replace(required=True)))
    if each.status != model.REVIEW:
        seat = panels.seat_field(state, "seat", Words("Seat"), required=True)
        reason = REASON if each.status == model.TODO else NEEDED_REASON
        forms.append(_form(Words("Assign"), "task_assign", shown, seat, reason))
        forms.append(_form(Words("Drop"), "task_drop", shown, impact=True))
    return [forms[0]._replace(is_main=True), *forms[1:]]


def _goal_forms(page: Page, each: Subject) -> list[Form]:
    fields, shown = each.fields, {"name": each.name, "expect": each.version}
    title = TITLE._replace(value=fields["title"])
    criteria = CRITERIA._replace(value="\n".join(fields.get("criteria", ())))
    change = _form(Words("Change"), "goal_set", shown, title, criteria, impact=True)
    if fields["status"] == model.GOAL_CLOSED:  # Any `goal set` opens it, and drops its outcome.
        return [_form(Words("Reopen"), "goal_set", shown, impact=True)]
    forms = [
        change._replace(is_main=True, edits=True),
        new_task(page, each.name)._replace(is_main=False),
    ]
    if "due" in fields:
        forms.append(_form(_MOVE_DUE, "goal_set", shown, DUE._replace(required=True)))
    outcome = Field("outcome", Words("Outcome"))
    return [*forms, _form(Words("Close"), "goal_close", shown, outcome, impact=True)]


def new_task(page: Page, under: str = "") -> Form:
    goals = [
        (each.name, panels.preview(each.fields["title"])) for each in page.state.tagged("goal:open")
    ]
    fields = [
        NAME,
        TITLE,
        Field("goal", Words("Goal"), under, style="choice", options=goals),
        panels.seat_field(page.state, "for", Words("For")),
        panels.project_field(page),
        DUE,
        Field("notes", Words("Notes"), style="text"),
    ]
    return Form(Words("Add a task"), "task_add", {}, fields, is_main=True)


def new_goal(page: Page) -> Form:
    fields = [NAME, TITLE, CRITERIA, panels.project_field(page)]
    return Form(Words("Add a goal"), "goal_set", {"expect": 0}, fields)


projects = project.known

_OVERDUE = Cell(Words("overdue"), tone="bad")
_STATUSES: dict[str, tuple[Words, Tone]] = {
    model.REVIEW: (Words("in review"), "active"),
    model.BLOCKED: (Words("blocked"), "bad"),
    model.IN_PROGRESS: (Words("in progress"), "active"),
    model.TODO: (Words("to do"), "plain"),
    model.DONE: (Words("done"), "good"),
    model.DROPPED: (Words("dropped"), "faded"),
}
_HEADINGS = {
    model.REVIEW: Words("In review"),
    model.BLOCKED: Words("Blocked"),
    model.IN_PROGRESS: Words("In progress"),
    model.TODO: Words("To do"),
}
_OPEN = list(_HEADINGS)


def standing(state: State, each: Task) -> list[Cell]:
    """Its status, and beside it whether it is stale or overdue."""
    words, tone = _STATUSES[each.status]
    marks = [Cell(words, tone=tone)]
    if each.stale(state):
        marks.append(Cell(panels.STALE, tone="warning"))
    if each.has_lapsed(clock.now()) and each.status == model.IN_PROGRESS:
        marks.append(Cell(Words("claim lapsed"), tone="warning"))
    return marks + [_OVERDUE] * each.is_overdue(clock.now())


def row(state: State, found: Subject) -> Card:
    each = Task.of(found)
    marks = [*standing(state, each), Cell(each.name), *cells(each.owner)]
    if progress := model.subtask_progress(state, each.name):
        done = progress_in_words(progress)
        marks.append(Cell(Words("subtasks: {done}", done=done), tone="plain"))
    marks += [Cell(f"P{each.priority}")] * (each.priority is not None)
    marks += [*panels.project_of(found.fields), *cells(each.labels)]
    return Card(Cell(panels.preview(each.title), each.subject), marks)


def card(page: Page, found: Subject) -> Card | None:
    if found.subject.startswith("goal/"):
        return _goal(page, found)
    return _task(page.state, found) if found.subject.startswith("task/") else None


def _titled(found: Iterable[Subject | None]) -> list[Cell]:
    return [Cell(panels.preview(each.fields["title"]), each.subject) for each in found if each]


def _waits(state: State, each: Task) -> panels.Details:
    """A row for each predecessor, its parents' included. Those that are not done come first."""
    own = (Task.read(state, f"task/{name}") for name in each.after)
    before = [*each.waits_for(state), *(task for task in own if task.status == model.DONE)]
    titles = panels.first(
        [Cell(panels.preview(t.title), t.subject) for t in before], f"graph?around={each.subject}"
    )
    rows = [
        [title, *standing(state, t), *cells(t.owner)] if title.link == t.subject else [title]
        for title, t in zip(titles, before, strict=False)
    ]
    return [(panels.AS_ABOVE if place else Words("After"), row) for place, row in enumerate(rows)]


def _task(state: State, found: Subject) -> Card:
    each = Task.of(found)
    moved = each.stale(state)
    rests_on = {n: v for n, v in each.cites.items() if n not in (f"goal/{each.goal}", *moved)}
    details = [
        *panels.what_moved(state, {name: each.cites[name] for name in moved}),
        (Words("Blocked by"), cells(each.blocked)),
        (Words("Proven"), cells(each.proven)),
        (Words("Evidence"), panels.evidence(state, each.evidence)),
        (Words("Check passed"), [Cell(each.check, style="code")] if each.check else []),
        (Words("Next"), cells(each.next)),
        (Words("Notes"), cells(each.notes)),
        (DUE.label, cells(each.due)),
        (Words("Goal"), _titled([state.get(f"goal/{each.goal}")])),
        (Words("Part of"), _titled([state.get(f"task/{each.parent}") if each.parent else None])),
        *_waits(state, each),
        (panels.CITES, panels.cited(state, found.fields.get("proof_cites", {}) | rests_on)),
    ]
    title = Cell(as_text(each.title), each.subject)
    return Card(
        title,
        row(state, found).marks,
        details,
        _task_forms(state, each),
        folded=[(panels.OTHER_FIELDS, cells(each.meta))],
    )


def _goal_row(state: State, found: Subject) -> Card:
    marks = [Cell(progress_in_words(model.goal_progress(state, found.name)), tone="plain")]
    if found.fields["status"] == model.GOAL_CLOSED:
        marks.append(Cell(Words("closed"), tone="faded"))
    marks += [_OVERDUE] * model.is_goal_overdue(found.fields, clock.now())
    if stale := len(_outdated_by(state, found.subject)):
        marks.append(Cell(Words("{stale} stale", stale=stale), tone="warning"))
    marks += [Cell(found.name), *panels.project_of(found.fields)]
    return Card(Cell(panels.preview(found.fields["title"]), found.subject), marks)


def _outdated_by(state: State, subject: str) -> list[Subject]:
    citing = (each for each in cites.dependants(state, subject) if each.subject.startswith("task/"))
    return [
        each for each in citing if not cites.holds(state, subject, each.fields["cites"][subject])
    ]


def _goal(page: Page, found: Subject) -> Card:
    fields = found.fields
    details = [
        (Words("Criteria"), cells("\n".join(fields.get("criteria", ())) or None)),
        (DUE.label, cells(fields.get("due"))),
        (Words("Outcome"), cells(fields.get("outcome"))),
        (
            Words("Made stale"),
            panels.first(_titled(_outdated_by(page.state, found.subject)), found.subject),
        ),
    ]
    title = Cell(as_text(fields["title"]), found.subject)
    return Card(
        title,
        _goal_row(page.state, found).marks,
        details,
        _goal_forms(page, found),
        folded=[(panels.OTHER_FIELDS, cells(fields.get("meta")))],
    )


def related(page: Page, subject: str) -> Iterator[Panel]:
    type_, _, name = subject.partition("/")
    if type_ == "goal":
        every = (each for s in _STATUSES for each in page.state.tagged(model.under_goal(name, s)))
        yield _rows(page, Words("Its tasks"), every)
    elif type_ == "task" and page.state.get(subject):
        in_graph = Cell(Words("Show in the graph"), f"graph?around={subject}")
        yield Cards("", [Card(in_graph)], rank=1)
        yield _rows(page, Words("Subtasks"), page.state.tagged(model.under_parent(name)))
        yield _rows(page, Words("Tasks that wait for it"), page.state.tagged(model.following(name)))
    elif type_ == "seat":
        yield _rows(page, Words("Its open tasks"), page.state.tagged(model.held_by(name)))


def _rows(page: Page, title: Words, found: Iterable[Subject]) -> Cards:
    return page.cards(title, found, lambda each: row(page.state, each))


def _project(state: State, name: str) -> Card:
    counts = ((state.count(model.in_project(name, s)), *_STATUSES[s]) for s in (*_OPEN, model.DONE))
    marks = [Cell(Words("{n} {said}", n=n, said=said), tone=tone) for n, said, tone in counts if n]
    return Card(Cell(name, f"plan?project={name}"), marks)


def _plan(page: Page) -> Iterator[Panel]:
    state = page.state
    yield Cards("", [], forms=[new_task(page), new_goal(page)])
    known = [] if page.project else project.known(state)
    yield page.cards(Words("Projects"), known, lambda name: _project(state, name), layout="grid")
    goals = (each for each in state.tagged("goal:open") if page.has(each.fields))
    yield page.cards(Words("Goals"), goals, lambda each: _goal_row(state, each), layout="grid")
    for status in _OPEN:
        tag = model.status_tag(status, page.project)
        first = _rows(page, _HEADINGS[status], state.tagged(tag, limit=page.rows))
        yield first._replace(left_out=state.count(tag) - len(first.cards))
    lately = _rows(page.briefly(), Words("Lately finished"), _lately_finished(page))
    total = sum(state.count(model.status_tag(status, page.project)) for status in model.FINISHED)
    yield lately._replace(left_out=total - len(lately.cards))


def _lately_finished(page: Page) -> Iterator[Subject]:
    recent = page.state.tagged("task:finished", reverse=True)
    return islice((each for each in recent if page.has(each.fields)), page.briefly().rows)


def _earlier(state: State, subject: str) -> list[str]:
    """What a task comes after or cites, and its subtasks."""
    each = Task.read(state, subject)
    cited = (name for name in each.cites if name.startswith("task/"))
    parts = (part.subject for part in state.tagged(model.under_parent(each.name)))
    return list(dict.fromkeys([*(f"task/{name}" for name in each.after), *cited, *parts]))


def _later(state: State, subject: str) -> list[str]:
    each = Task.read(state, subject)
    found = chain(state.tagged(model.following(each.name)), cites.dependants(state, subject))
    later = [other.subject for other in found if other.subject.startswith("task/")]
    return later + [f"task/{each.parent}"] * bool(each.parent)


def _chosen(page: Page) -> list[str]:
    """One task's own chain, or else the open tasks and what they come after."""
    state, centre = page.state, page.around or ""
    if centre.startswith("task/") and state.get(centre):
        return [
            each
            for step in (_earlier, _later)
            for each in model.walk([centre], partial(step, state))
        ]
    chosen = [each.subject for each in model.listing(state, _OPEN, page.project)]
    chosen += [earlier for subject in chosen[:NODES] for earlier in _earlier(state, subject)]
    finished = _lately_finished(page._replace(rows=NODES if centre == "*" else panels.ROWS))
    return chosen + [each.subject for each in finished]


def _graph(page: Page) -> Iterator[Panel]:
    state, chosen = page.state, dict.fromkeys(_chosen(page))
    nodes = [_node(state, Task.read(state, subject)) for subject in list(chosen)[:NODES]]
    drawn = {node.subject for node in nodes}
    edges = [
        (e, subject) for subject in chosen for e in _earlier(state, subject) if drawn & {e, subject}
    ]
    yield Graph(Words("Tasks, from first to last"), nodes, edges, len(chosen) - len(nodes))


def _node(state: State, each: Task) -> Node:
    marks = standing(state, each)
    tone = "warning" if each.stale(state) and each.status != model.BLOCKED else marks[0].tone
    said = [*(mark.text for mark in marks), *filter(None, [each.owner])]
    return Node(each.subject, as_text(each.title), said, tone or "plain")


PAGES = {"plan": _plan, "graph": _graph}
