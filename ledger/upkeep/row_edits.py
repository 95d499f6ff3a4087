"""What an edit to one row of each view asks for."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ledger.core import names
from ledger.core.text import shown
from ledger.core.values import Json, JsonObject, present, same
from ledger.model import task
from ledger.views import goal as goal_view
from ledger.views import seat as seat_view
from ledger.views import task as task_view


class Step(NamedTuple):
    kind: str
    subject: str
    data: JsonObject
    expect: int | None
    """The version that was edited. A later step on the same subject follows from the first."""
    actor: str | None = None
    """The seat that the edit names, where only that seat could take this step."""


class RowEdit:
    """The fields that differ in one row. What no step takes is reported, never dropped."""

    def __init__(self, name: str, before: JsonObject | None, after: JsonObject | None) -> None:
        self.name = name
        self.added, self.removed = before is None, after is None
        self.before, self.after = before or {}, after or {}
        fields = [] if self.removed else [f for f in self.before | self.after if f != "version"]
        self._changed = {
            field: self.after.get(field)
            for field in fields
            if not same(self.before.get(field), self.after.get(field))
            and (self.before.get(field) or self.after.get(field) not in (None, [], {}))
        }
        self._untaken = dict(self._changed)
        self._stepped = False

    def __str__(self) -> str:
        parts = (f"{f} {shown(self.before.get(f))} → {shown(v)}" for f, v in self._changed.items())
        return "removed" if self.removed else ", ".join(parts) or "version"

    def take(self, *fields: str) -> JsonObject:
        return {field: self._untaken.pop(field) for field in fields if field in self._untaken}

    def step(self, kind: str, data: JsonObject, actor: Json = None, name: str = "") -> Step:
        """An editor that had an older copy open expects that older version, and is refused."""
        seen = [row.get("version") for row in (self.before, self.after)]
        expect = 0 if self.added else min(v for v in seen if type(v) is int and v > 0)
        first, self._stepped = not self._stepped, True
        subject = f"{kind.partition('.')[0]}/{name or self.name}"
        seat = names.fold(actor) if isinstance(actor, str) and names.is_name(actor) else None
        return Step(kind, subject, data, expect if first else None, seat)

    def unexpressed(self) -> list[str]:
        parts = [f"no intent sets {shown(f)} to {shown(v)}" for f, v in self._untaken.items()]
        return parts or ([] if self._stepped else [f"no intent makes this change ({self})"])


def _seat(edit: RowEdit) -> Iterator[Step]:
    data, retired = edit.take("machine", "meta"), edit.take("retired").get("retired")
    if not edit.removed and (data or (retired is False and not edit.added)):
        yield edit.step("seat.place", {"machine": edit.after.get("machine")} | data)
    if retired or (edit.removed and not edit.before["retired"]):
        yield edit.step("seat.retire", {})


def _goal(edit: RowEdit) -> Iterator[Step]:
    status = names.fold(str(edit.after.get("status", "open")))
    data = edit.take("title", "criteria", "meta")
    if edit.added:
        edit.take("progress")
    moved = status in ("open", "closed") and edit.take("status")
    if data or (moved and status == "open"):
        yield edit.step("goal.set", data)
    if edit.removed and edit.before["status"] == "open":
        yield edit.step("goal.close", {})
    elif status == "closed" and (edit.take("outcome") or moved or data):
        yield edit.step("goal.close", present(outcome=edit.after.get("outcome")))


def _task(edit: RowEdit) -> Iterator[Step]:
    was, owner = edit.before.get("status", task.TODO), edit.before.get("owner")
    if edit.removed:
        yield from [] if was in task.FINISHED else [edit.step("task.drop", {})]
        return
    data = edit.take("title", "goal", "after", "priority", "notes", "meta")
    if edit.added or data:
        yield edit.step("task.add" if edit.added else "task.update", data)
    status = names.fold(str(edit.after.get("status") or task.TODO))
    if not owner and edit.after.get("owner") and status != task.TODO:
        owner, was = edit.take("owner")["owner"], task.IN_PROGRESS
        yield edit.step("task.claim", {}, owner)
    yield from _proof(edit, owner, edit.name)
    yield from _move(edit, was, status, owner, edit.name)


def _proof(edit: RowEdit, owner: Json, name: str) -> Iterator[Step]:
    if owner and edit.after.get("proven") and edit.take("proven", "next"):
        kept = {field: edit.after.get(field) or None for field in ("proven", "next")}
        evidence = edit.before.get("evidence") or None
        yield edit.step("task.prove", present(**kept, evidence=evidence), owner, name)


def _move(edit: RowEdit, was: str, status: str, owner: Json, name: str) -> Iterator[Step]:
    back = "task.release" if was in (task.IN_PROGRESS, task.BLOCKED) else "task.reopen"
    moves: dict[str, tuple[str, JsonObject, Json]] = {
        task.TODO: (back, {}, None),
        task.IN_PROGRESS: ("task.claim", {}, owner),
        task.BLOCKED: ("task.block", {}, owner),
        task.REVIEW: ("task.done", {"review": True}, owner),
        task.DONE: ("task.done", {}, owner),
        task.DROPPED: ("task.drop", {}, None),
    }
    if was == task.REVIEW:
        moves[task.DONE] = ("task.review", {"verdict": "approve"}, None)
    if status in moves:
        edit.take("status")
    if status in moves and status != was:
        if status == task.TODO and not edit.after.get("owner"):
            edit.take("owner")
        yield edit.step(*moves[status], name)


def _current_task(edit: RowEdit) -> Iterator[Step]:
    name = edit.before.get("task")
    if name and edit.after.get("task") == name:
        status = names.fold(str(edit.after.get("status")))
        yield from _proof(edit, edit.name, name)
        yield from _move(edit, edit.before["status"], status, edit.name, name)


VIEWS: dict[str, tuple[str, Callable[[RowEdit], Iterator[Step]]]] = {
    seat_view.PATH: ("seats", _seat),
    goal_view.PATH: ("goals", _goal),
    task_view.PLAN: ("tasks", _task),
    task_view.CURRENT: ("seats", _current_task),
}
