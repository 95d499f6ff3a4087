"""The intents that a hand edit of the Goal, Task Plan or current-task view asks for."""

from collections.abc import Iterator

from ledger.features.plan import model, views
from ledger.kernel import names
from ledger.kernel.values import Json, JsonObject, present
from ledger.service.extension_types import RowEdit, Step, View


def _goal(edit: RowEdit) -> Iterator[Step]:
    status = names.fold(str(edit.after.get("status", "open")))
    data = edit.take("title", "criteria", "meta", *model.GOAL_ORGANISING)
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
    was, owner = edit.before.get("status", model.TODO), edit.before.get("owner")
    if edit.removed:
        yield from [] if was in model.FINISHED else [edit.step("task.drop", {})]
        return
    data = edit.take("title", "goal", "after", "notes", "meta", *model.ORGANISING)
    if edit.added or data:
        yield edit.step("task.add" if edit.added else "task.update", data)
    status = names.fold(str(edit.after.get("status") or model.TODO))
    if not owner and edit.after.get("owner") and status != model.TODO:
        owner, was = edit.take("owner")["owner"], model.IN_PROGRESS
        yield edit.step("task.claim", {}, owner)
    elif was == status == model.TODO and edit.after.get("owner") and edit.take("owner"):
        yield edit.step("task.assign", {"owner": edit.after["owner"]})
    yield from _proof(edit, owner, edit.name)
    yield from _move(edit, was, status, owner, edit.name)


def _proof(edit: RowEdit, owner: Json, name: str) -> Iterator[Step]:
    if owner and edit.after.get("proven") and edit.take("proven", "next"):
        kept = {field: edit.after.get(field) or None for field in ("proven", "next")}
        evidence = edit.before.get("evidence") or None
        yield edit.step("task.prove", present(**kept, evidence=evidence), owner, name)


def _move(edit: RowEdit, was: str, status: str, owner: Json, name: str) -> Iterator[Step]:
    back = "task.release" if was in (model.IN_PROGRESS, model.BLOCKED) else "task.reopen"
    moves: dict[str, tuple[str, JsonObject, Json]] = {
        model.TODO: (back, {}, None),
        model.IN_PROGRESS: ("task.claim", {}, owner),
        model.BLOCKED: ("task.block", {}, owner),
        model.REVIEW: ("task.done", {"review": True}, owner),
        model.DONE: ("task.done", {}, owner),
        model.DROPPED: ("task.drop", {}, None),
    }
    if was == model.REVIEW:
        moves[model.DONE] = ("task.review", {"verdict": "approve"}, None)
    if status in moves:
        edit.take("status")
    if status in moves and status != was:
        if status == model.TODO and not edit.after.get("owner"):
            edit.take("owner")
        yield edit.step(*moves[status], name)


def _current_task(edit: RowEdit) -> Iterator[Step]:
    name = edit.before.get("task")
    if name and edit.after.get("task") == name:
        status = names.fold(str(edit.after.get("status")))
        yield from _proof(edit, edit.name, name)
        yield from _move(edit, edit.before["status"], status, edit.name, name)


VIEWS: dict[str, View] = {
    views.GOALS: ("goals", _goal),
    views.PLAN: ("tasks", _task),
    views.CURRENT: ("seats", _current_task),
}
