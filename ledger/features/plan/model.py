"""Tasks and goals. A task is one step towards a goal, and is held by at most one seat."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from itertools import chain, takewhile
from typing import NamedTuple

from ledger.kernel.model import cites, machine, project
from ledger.kernel.model.tagging import Tags, by_recency, cite_tags, open_or_finished
from ledger.kernel.state import State, Subject, required
from ledger.kernel.values import JsonObject

DUE = "plan:due"
"""The tag of the open tasks and goals that have a due date, earliest first."""
TODO = "todo"
IN_PROGRESS = "in_progress"
BLOCKED = "blocked"
REVIEW = "review"
DONE = "done"
DROPPED = "dropped"

BOOKKEEPING = ("turn", "proof_cites")
_IN_VIEW_IF_SET = ("project", "due", "labels", "not_before", "parent")

BRINGING_IN = ("task.add", "snapshot.task")
"""The kinds that make a task, by planning or by an import."""

OWNED = "task:owner:"
SUB = "task:subtask"
"""The tag of every task that has a parent."""
_CITING = "task:cites:"
_EXPIRING = "task:expiring"
_LAST = 10**9

GOAL_OPEN = "open"
GOAL_CLOSED = "closed"
GOAL_ORGANISING = ("project", "due", "labels")
"""The fields that organise the work. A change of them leaves its meaning alone."""


def overdue(state: State, now: str) -> Iterator[Subject]:
    """The open tasks and goals whose due date has passed, longest overdue first."""
    return takewhile(lambda each: each.fields["due"] < now, state.tagged(DUE))


def _due_tags(subject: Subject) -> Tags:
    """For a task or goal that is open."""
    return {DUE: subject.fields["due"]} if "due" in subject.fields else {}


STATUSES = (TODO, IN_PROGRESS, BLOCKED, REVIEW, DONE, DROPPED)
FINISHED = (DONE, DROPPED)
ORGANISING = ("priority", *_IN_VIEW_IF_SET)
"""The fields that organise the work. From revision 2, a change of them leaves its meaning alone."""


class Task(NamedTuple):
    subject: str
    name: str
    version: int
    title: str
    status: str
    owner: str | None
    """Its holder. While it is todo, the seat that it is assigned to."""
    goal: str | None
    priority: int | None
    after: list[str]
    cites: dict[str, int]
    proven: str | None
    next: str | None
    evidence: list[str]
    turn: int | None
    """Counts its owner's moves from task to task. The highest is the owner's current task."""
    blocked: str | None
    reviewer: str | None
    notes: str | None
    meta: JsonObject | None
    expires: str | None
    """From then on another seat may take it from its holder."""
    check: str | None
    """The command that passed when it was done."""
    project: str | None
    due: str | None
    labels: list[str]
    not_before: str | None
    """Until then it is not offered as the next task."""
    parent: str | None

    @classmethod
    def of(cls, subject: Subject) -> "Task":
        fields = {"after": [], "cites": {}, "evidence": [], "labels": [], **subject.fields}
        rest = map(fields.get, cls._fields[3:])
        return cls._make((subject.subject, subject.name, subject.version, *rest))

    @classmethod
    def read(cls, state: State, subject: str) -> "Task":
        return cls.of(required(state, subject))

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    def has_lapsed(self, now: str) -> bool:
        return self.expires is not None and self.expires <= now

    def is_overdue(self, now: str) -> bool:
        return self.due is not None and self.due < now and not self.finished

    def stale(self, state: State) -> list[str]:
        """The cited subjects that have moved on. A finished task does not go stale."""
        return [] if self.finished else cites.moved(state, self.cites)

    def waits_for(self, state: State) -> list["Task"]:
        """What it comes after, and what its parents do, as far as that is not done."""
        after = (name for each in (self, *self.open_parents(state)) for name in each.after)
        before = (Task.read(state, f"task/{name}") for name in dict.fromkeys(after))
        return [task for task in before if task.status != DONE]

    def dropped_before(self, state: State) -> list[str]:
        """What it comes after that was dropped, and so will never be done."""
        before = (Task.read(state, f"task/{name}") for name in self.after if not self.finished)
        return [task.name for task in before if task.status == DROPPED]

    def open_parents(self, state: State) -> Iterator["Task"]:
        """Its parent, that one's parent and so on, up to the first that is finished."""
        task = self
        while task.parent and not (task := Task.read(state, f"task/{task.parent}")).finished:
            yield task

    def open_subtasks(self, state: State) -> Iterator["Task"]:
        found = map(Task.of, state.tagged(under_parent(self.name)))
        return (each for each in found if not each.finished)

    def is_on_offer(self, state: State, now: str) -> bool:
        """Whether nothing holds it back: a date, a stale plan, a predecessor or a subtask."""
        line = (self, *self.open_parents(state))
        is_held = any((each.not_before or now) > now or each.stale(state) for each in line)
        return not (is_held or self.waits_for(state) or any(self.open_subtasks(state)))

    def describe(self, state: State) -> JsonObject:
        """Return its row in the Task Plan."""
        row = self._asdict()
        del row["subject"], row["name"]
        for field in _IN_VIEW_IF_SET:
            if not row[field]:
                del row[field]
        return row | {"stale": self.stale(state)}

    def listed(self, state: State, now: str) -> JsonObject:
        """Return its row in a list."""
        standing = {"stale": self.stale(state), "overdue": self.is_overdue(now)}
        return self._asdict() | standing | {"subtasks": subtask_progress(state, self.name)}


def _task_tags(subject: Subject) -> Tags:
    task = Task.of(subject)
    found = open_or_finished(subject, task.finished)
    found[with_status(task.status)] = rank = _urgency(subject)
    if task.project or task.status == TODO:
        found[in_project(task.project, task.status)] = rank
    found |= {following(name): "" for name in task.after}
    if task.parent:
        found |= {SUB: "", under_parent(task.parent): rank}
    if task.goal:
        found[under_goal(task.goal, task.status)] = ""
    if task.owner:
        found[OWNED + task.owner] = f"{task.turn or 0:012d}"
    proof_cites = subject.fields.get("proof_cites", {})
    history = [*proof_cites, *(task.cites if task.status == DONE else ())]
    found |= {rested_on(cited): by_recency(subject) for cited in history}
    if task.finished:
        return found
    if task.owner:
        found[held_by(task.owner)] = ""
    if task.expires and task.status == IN_PROGRESS:
        found[_EXPIRING] = task.expires
    versions = {f"{_CITING}{cited}@{version}": "" for cited, version in task.cites.items()}
    return found | versions | cite_tags(subject) | _due_tags(subject)


def _urgency(subject: Subject) -> str:
    return f"{subject.fields.get('priority', _LAST) + _LAST:010d}{subject.created_seq:012d}"


def with_status(status: str) -> str:
    """Return the tag of the tasks in a status, which are ranked by priority and then by age."""
    return f"task:status:{status}"


def in_project(name: str | None, status: str) -> str:
    """As `with_status`, within a project. Of the tasks that have none, only those todo carry it."""
    return project.tag(name, f"task:{status}")


def following(name: str) -> str:
    """Return the tag of the tasks that come directly after this one."""
    return f"task:after:{name}"


def rested_on(subject: str) -> str:
    """Done tasks that cited `subject`, and tasks whose proof does. Neither goes stale by it."""
    return f"task:rested:{subject}"


def under_goal(goal: str, status: str) -> str:
    return f"task:goal:{goal}:{status}"


def under_parent(name: str) -> str:
    return f"task:parent:{name}"


def subtask_progress(state: State, name: str) -> JsonObject | None:
    """As `goal_progress`, of a task's own subtasks. None if it has none."""
    counts = Counter(each.fields["status"] for each in state.tagged(under_parent(name)))
    total = counts.total() - counts[DROPPED]
    return {"total": total, **{each: counts[each] for each in STATUSES}} if counts else None


def walk(starts: Iterable[str], neighbours: Callable[[str], list[str]]) -> Iterator[str]:
    """Every name that can be reached from `starts`, nearest first."""
    waiting = deque(sorted(starts))
    seen = set(waiting)
    while waiting:
        yield (name := waiting.popleft())
        fresh = [other for other in neighbours(name) if other not in seen]
        seen.update(fresh)
        waiting.extend(fresh)


def held_by(seat: str) -> str:
    return f"task:held:{seat}"


def holders(state: State) -> list[str]:
    """Whoever has an open task."""
    return state.tags(held_by(""))


def projects_of(state: State, seat: str) -> set[str]:
    """Those that it is placed in, or holds a task of."""
    held = (each.fields.get("project") for each in state.tagged(held_by(seat)))
    return {*project.of_seat(state, seat), *filter(None, held)}


def current(state: State, seat: str) -> Subject | None:
    """The task that `seat` most recently claimed or proved, finished or not."""
    return next(state.tagged(OWNED + seat, limit=1, reverse=True), None)


def occupation(state: State, seat: str, only: str | None = None) -> Task | None:
    """What a seat is busy with: its latest open task, or else the one that it finished last.

    With `only`, other projects' tasks do not count.
    """
    held = map(Task.of, sorted(state.tagged(held_by(seat)), key=_urgency))
    wanted = [task for task in held if only in (None, task.project)]
    if wanted:
        return max(wanted, key=lambda task: (task.turn or 0, task.status != TODO))
    last = current(state, seat)
    return Task.of(last) if last and only in (None, last.fields.get("project")) else None


def status_tag(status: str, only: str | None) -> str:
    """Return the tag of the tasks in a status: all of them, or `only` one project's."""
    return in_project(only, status) if only else with_status(status)


def listing(state: State, statuses: Iterable[str], only: str | None = None) -> Iterator[Task]:
    """By status, and then most urgent first. With `only`, one project's."""
    return (Task.of(each) for status in statuses for each in state.tagged(status_tag(status, only)))


def assigned(state: State, seat: str) -> list[Task]:
    """The seat's own tasks that it has not started, most urgent first."""
    todo = (each for each in state.tagged(held_by(seat)) if each.fields["status"] == TODO)
    return [Task.of(each) for each in sorted(todo, key=_urgency)]


def stale_tasks(state: State) -> list[Task]:
    """By name. The cost grows with the cites in use, and not with the plan."""
    found: dict[str, Subject] = {}
    for cite in state.tags(_CITING):
        subject, _, version = cite.rpartition("@")
        if not cites.holds(state, subject, int(version)):
            found |= {task.subject: task for task in state.tagged(_CITING + cite)}
    return [Task.of(found[subject]) for subject in sorted(found)]


def ready(state: State, now: str, seat: str | None, only: str | None = None) -> Iterator[Task]:
    """The tasks to offer a seat: its own, those whose claim has lapsed, and then the free ones.

    Its own may be of any project, since someone chose it for them. With `only`, one project's.
    """
    confined_to = project.of_seat(state, seat)
    lapsed_by = machine.slowest_clock(state, now)
    expired = takewhile(lambda task: task.has_lapsed(now), map(Task.of, state.tagged(_EXPIRING)))
    lapsed = [task for task in expired if task.owner == seat or task.has_lapsed(lapsed_by)]
    # An import can bring a task that is in progress, and that nobody holds.
    started = state.tagged(status_tag(IN_PROGRESS, only))
    waiting = merge(started, _todo(state, confined_to, only), key=_urgency)
    free = (Task.of(each) for each in waiting if "owner" not in each.fields)
    open_to_it = (t for t in chain(lapsed, free) if project.is_within(t.project, confined_to))
    for task in chain(assigned(state, seat) if seat else (), open_to_it):
        if only in (None, task.project) and task.is_on_offer(state, now):
            yield task


def _todo(state: State, confined_to: list[str], only: str | None) -> Iterable[Subject]:
    if only or not confined_to:
        return state.tagged(status_tag(TODO, only))
    queues = (state.tagged(in_project(name, TODO)) for name in (None, *confined_to))
    return merge(*queues, key=_urgency)


def _goal_tags(goal: Subject) -> Tags:
    is_closed = goal.fields["status"] == GOAL_CLOSED
    found = open_or_finished(goal, is_closed)
    if "project" in goal.fields:
        found[project.tag(goal.fields["project"], "goal")] = ""
    return found if is_closed else found | _due_tags(goal)


def is_goal_overdue(fields: JsonObject, now: str) -> bool:
    return bool(fields["status"] == GOAL_OPEN and fields.get("due", now) < now)


def goal_progress(state: State, name: str) -> JsonObject:
    """How many of a goal's tasks are in each status. Dropped ones are not in the total."""
    counts = {status: state.count(under_goal(name, status)) for status in STATUSES}
    return {"total": sum(counts.values()) - counts[DROPPED], **counts}


def relied(state: State, seat: str) -> dict[str, int]:
    """Each task that it holds, as it was at its last step, and what the task and its proof cite."""
    found: dict[str, int] = {}
    for held in state.tagged(held_by(seat)):
        cited = Task.of(held).cites | held.fields.get("proof_cites", {})
        for name, version in (cited | {held.subject: _version_known(state, held, seat)}).items():
            found[name] = max(version, found.get(name, 0))
    return found


def _version_known(state: State, held: Subject, seat: str) -> int:
    if held.meaning_version == 1:
        return held.version
    own = (
        change.version
        for entry in state.history(held.subject)
        if entry.intent.actor == seat and entry.intent.kind in ("task.claim", "task.replan")
        for change in entry.receipt.changes
    )
    return max(own, default=held.version)


def tags(subject: Subject) -> Tags:
    return _goal_tags(subject) if subject.subject.startswith("goal/") else _task_tags(subject)
