"""What must hold between a task and its subtasks. A check gives a refusal, or None.

A subtask may start once its parent could, and a parent may end once its subtasks have.
"""

from collections.abc import Iterator

from ledger.features.plan import model
from ledger.features.plan.model import Task
from ledger.kernel import names
from ledger.kernel.rules.verdict import Refusal, last_change, missing, refusal
from ledger.kernel.state import State, required
from ledger.kernel.text import some
from ledger.kernel.values import JsonObject

_INHERITED = ("goal", "project", "priority")
_START, _END = "<", ">"
"""Before a task's name, the moment at which it starts and that at which it ends."""


def inherited(fields: JsonObject, state: State) -> JsonObject:
    """What a new subtask takes from its parent, unless it is given its own."""
    parent = state.get(f"task/{fields['parent']}") if fields.get("parent") else None
    return {f: parent.fields[f] for f in _INHERITED if f in parent.fields} if parent else {}


def still_open(task: Task, state: State) -> Refusal | None:
    """Refuse to finish a task before its subtasks."""
    if not (waiting := [f"{each.name} ({each.status})" for each in task.open_subtasks(state)]):
        return None
    return refusal(
        "not-ready",
        f"{task.name} has open subtasks: {some(waiting)}",
        f"Finish or drop them first: ledger task list --parent {task.name}",
    )


def parent_finished(parent: str | None, state: State) -> Refusal | None:
    """Refuse to put open work under a task that is over."""
    found = state.get(f"task/{parent}") if parent else None
    if found is None or found.fields["status"] not in model.FINISHED:
        return None
    return refusal(
        "bad-transition",
        f"the parent {parent} is {found.fields['status']}",
        last_change(state, found.subject),
        f'Open it again first: ledger task reopen {parent} --why "…"',
    )


def bad_return(now: Task, before: Task, state: State) -> Refusal | None:
    """Refuse a revert that would leave open work under a task that is over."""
    if before.finished:
        return None if now.finished else still_open(now, state)
    is_new_there = now.finished or now.parent != before.parent
    return parent_finished(before.parent, state) if is_new_there else None


def broken_links(subject: str, fields: JsonObject, state: State) -> Refusal | None:
    """Refuse a parent that is missing, and links by which a task would wait for itself."""
    own, parent, found = names.name_of(subject), fields.get("parent"), state.get(subject)
    if parent == own:
        return refusal("cycle", f"{own} cannot be its own parent")
    if parent and not state.get(f"task/{parent}"):
        return missing(f"task/{parent}", "Add the parent first.")
    may_loop = parent or (found and fields.get("after") and any(state.tagged(model.SUB, limit=1)))
    if not may_loop or not _Order(own, (found.fields if found else {}) | fields, state).loops():
        return None
    return refusal(
        "cycle",
        f"{own} would wait for itself",
        "A parent waits for its subtasks, and they wait for whatever it comes after.",
        "Leave out the --after or the --parent that closes the loop.",
    )


class _Order:
    """The order of all starts and ends, as it would be with one task's new links."""

    def __init__(self, own: str, fields: JsonObject, state: State) -> None:
        self._own, self._fields, self._state = own, fields, state

    def loops(self) -> bool:
        """Walk both ways in turn, so that the shorter walk decides the cost."""
        for moment in (_START + self._own, _END + self._own):
            walks = (model.walk(step(moment), step) for step in (self._earlier, self._later))
            if any(moment in pair for pair in zip(*walks, strict=False)):
                return True
        return False

    def _earlier(self, moment: str) -> list[str]:
        name = moment[1:]
        if moment[0] == _END:
            return [_START + name, *(_END + each for each in self._children(name))]
        after = (_END + each for each in self._links(name, "after"))
        return [*after, *(_START + each for each in self._links(name, "parent"))]

    def _later(self, moment: str) -> list[str]:
        name = moment[1:]
        if moment[0] == _START:
            return [_END + name, *(_START + each for each in self._children(name))]
        followers = (_START + each for each in self._linking("after", name, model.following(name)))
        return [*followers, *(_END + each for each in self._links(name, "parent"))]

    def _links(self, name: str, field: str) -> list[str]:
        fields = self._fields if name == self._own else required(self._state, f"task/{name}").fields
        value = fields.get(field) or []
        return [value] if isinstance(value, str) else value

    def _children(self, name: str) -> Iterator[str]:
        return self._linking("parent", name, model.under_parent(name))

    def _linking(self, field: str, name: str, tag: str) -> Iterator[str]:
        """The tasks whose `field` names this one."""
        yield from (each.name for each in self._state.tagged(tag) if each.name != self._own)
        if name in self._links(self._own, field):
            yield self._own
