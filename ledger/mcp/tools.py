"""The tools. Their arguments are taken from `schemas/`, and none of them names an actor."""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import jsonschema_rs

from ledger.api import Ledger
from ledger.client import planning
from ledger.client.client import PLAINLY
from ledger.core import names
from ledger.core.errors import BadInput, NotFound, did_you_mean
from ledger.core.result import Result
from ledger.core.text import shown
from ledger.core.values import Json, JsonObject, present
from ledger.memory import briefing, budget, recall, saving
from ledger.model import schemas
from ledger.model.task import Task

_LAST_CHANGES = 20
_NOT_FOR_AGENTS = ("ledger.", "record.", "snapshot.", "effect.start", "effect.finish")


class Tool(NamedTuple):
    description: str
    properties: JsonObject
    required: tuple[str, ...]
    call: Callable[[Ledger, JsonObject], JsonObject | str]
    writes: bool = True

    @property
    def schema(self) -> JsonObject:
        shape = {"type": "object", "properties": self.properties, "additionalProperties": False}
        return shape | present(required=list(self.required) or None)


def _of(schema: str, *fields: str) -> JsonObject:
    known = schemas.load(schema)["properties"]
    return {field: known[field] for field in fields or known}


def _typed(type_: str, description: str) -> JsonObject:
    return {"type": type_, "description": description}


def _only(given: JsonObject, *fields: str) -> JsonObject:
    return {field: given[field] for field in fields if field in given}


def _answer(result: Result) -> JsonObject:
    return present(**result._asdict() | {"stale": list(result.stale) or None, "dry_run": None})


def _task_next(ledger: Ledger, given: JsonObject) -> JsonObject:
    client, goal = ledger._client, given.get("goal")
    if not given.get("claim"):
        row = planning.next_task(client, goal)
        return {"status": "ok", "task": present(**row)} if row else _NOTHING_READY
    result = planning.claim_next(client, goal, _only(given, "key"), PLAINLY)
    if result is None or not result.accepted:
        return _answer(result) if result else _NOTHING_READY
    row = client.read(lambda state: Task.read(state, result.subject).listed(state))
    return _answer(result) | {"task": present(**row)}


_NOTHING_READY = {"status": "ok", "task": None, "message": "No task is ready."}


def _step(kind: str) -> Callable[[Ledger, JsonObject], JsonObject]:
    def call(ledger: Ledger, given: JsonObject) -> JsonObject:
        subject = names.subject_of("task", given["task"])
        data = {field: value for field, value in given.items() if field in _of(kind)}
        return _submit(ledger, given | {"kind": kind, "subject": subject, "data": data})

    return call


def _submit(ledger: Ledger, given: JsonObject) -> JsonObject:
    files = [os.path.abspath(os.path.expanduser(path)) for path in given.get("files", ())]
    for path in files:
        if not os.path.isfile(path):
            raise BadInput(f"{shown(path, 300)} is not a file. Nothing was written.")
    envelope = _only(given, "why", "expect", "cites", "key", "minor")
    asked = (given["kind"], given["subject"], given.get("data"))
    return _answer(ledger.submit(*asked, evidence=files, **envelope))


def _checkpoint(ledger: Ledger, given: JsonObject) -> JsonObject:
    rest = _only(given, "corrections", "drafts", "env", "clear")
    doing, next_step = given.get("doing"), given.get("next")
    return _answer(saving.checkpoint(ledger._client, doing, next_step=next_step, **rest))


def _remember(ledger: Ledger, given: JsonObject) -> JsonObject:
    client, rest = ledger._client, _only(given, "name", "pin", "shared")
    envelope = _only(given, "cites", "why")
    result = saving.remember(
        client, given["text"], type_=given.get("type"), envelope=envelope, **rest
    )
    return _answer(result) | present(warning=budget.warning_after(client, result))


def _recall(ledger: Ledger, given: JsonObject) -> str:
    return recall.in_words(recall.recall(ledger._client, given["query"]))


def _why(ledger: Ledger, given: JsonObject) -> JsonObject:
    story = ledger.why(given["subject"], given.get("field"))
    return {"changes": story[-_LAST_CHANGES:], "earlier": len(story[:-_LAST_CHANGES])}


def _kinds() -> list[str]:
    return [kind for kind in schemas.kinds() if not kind.startswith(_NOT_FOR_AGENTS)]


def _schema(_ledger: Ledger, given: JsonObject) -> JsonObject:
    return schemas.load(given["kind"])


_TASK = {"task": _typed("string", "The task's name.")}
_FILES = {
    "files": _typed("array", "Paths of files to keep for good as evidence, such as a test log.")
    | {"items": {"type": "string"}}
}
_KIND = {"kind": _of("intent")["kind"] | {"enum": _kinds()}}
_SUBJECT = {"subject": _typed("string", "type/name, such as task/deploy or fact/db.host.")}
_ON_TASK = _FILES | _of("intent", "why", "key")

TOOLS = {
    "brief": Tool(
        "All that you need after a fresh start or a compaction: your task, what is proven, the "
        "next step, what you owe, and your memories. Call it first.",
        {"budget": _typed("integer", "The most characters to return.")},
        (),
        lambda ledger, given: briefing.brief(ledger._client, *map(int, given.values())).text,
        writes=False,
    ),
    "task_next": Tool(
        "The most urgent task that is ready. With claim it becomes yours, and no other seat's.",
        {"claim": _typed("boolean", "Take it. Default: only look.")}
        | {"goal": _typed("string", "Only this goal's tasks.")}
        | _of("intent", "key"),
        (),
        _task_next,
    ),
    "task_prove": Tool(
        "Report what you have shown to be true on a task that you hold, and its next step. "
        "Whoever resumes the task starts from this. It replaces the last proof.",
        _TASK | _of("task.prove", "proven", "next", "evidence") | _ON_TASK,
        ("task", "proven"),
        _step("task.prove"),
    ),
    "task_done": Tool(
        "Finish a task that you hold, or hand it in for review.",
        _TASK | _of("task.done", "review", "evidence") | _ON_TASK,
        ("task",),
        _step("task.done"),
    ),
    "checkpoint": Tool(
        "Save your working state, before you answer and after each correction. The next brief "
        "gives it back. What you leave out is kept. The status queued counts as saved.",
        _of("checkpoint.save"),
        (),
        _checkpoint,
    ),
    "remember": Tool(
        "Keep a lesson, preference or observation for later sessions. With cites, it is marked "
        "stale once a cited subject changes. The status queued counts as saved.",
        _of("memory.set", "text", "type", "pin")
        | {"text": _of("memory.set")["text"] | {"description": "What to remember."}}
        | {"name": _typed("string", "Using a name again supersedes what it held.")}
        | {"shared": _typed("boolean", "Put it in every seat's memory.")}
        | _of("intent", "cites", "why"),
        ("text",),
        _remember,
    ),
    "recall": Tool(
        "Search your own and the shared memories, in any language.",
        {"query": _typed("string", "The words to look for.")},
        ("query",),
        _recall,
        writes=False,
    ),
    "show": Tool(
        "A subject's fields, and the version to give as expect or in cites.",
        _SUBJECT,
        ("subject",),
        lambda ledger, given: ledger.show(given["subject"]),
        writes=False,
    ),
    "why": Tool(
        f"Who changed a subject, when and why: its last {_LAST_CHANGES} entries, oldest first.",
        _SUBJECT | {"field": _typed("string", "Only the changes of this field.")},
        ("subject",),
        _why,
        writes=False,
    ),
    "submit": Tool(
        "Any other change, as an intent. The schema tool shows what a kind's data takes. "
        "Replacing a value needs expect and why. Where a rejection suggests a command such as "
        "`ledger task replan NAME`, that is the kind task.replan on the subject task/NAME.",
        _KIND
        | _SUBJECT
        | {"data": _of("intent")["data"] | {"type": "object"}}
        | _of("intent", "expect", "why", "cites", "key", "minor"),
        ("kind", "subject"),
        _submit,
    ),
    "schema": Tool(
        "The JSON Schema of the data that one kind of intent takes.",
        _KIND,
        ("kind",),
        _schema,
        writes=False,
    ),
}


def call(ledger: Ledger, name: str, given: dict[str, Json]) -> JsonObject | str:
    """A model often fills an argument that it has no use for with null."""
    if name not in TOOLS:
        raise NotFound(f"there is no tool {shown(name)}{did_you_mean(name, TOOLS)}")
    given = present(**given)
    if not _quick_check(name)(given):
        problem = schemas.explain(TOOLS[name].schema, given, name)
        raise BadInput(f"{problem}. Nothing was written.")
    return TOOLS[name].call(ledger, given)


@cache
def _quick_check(name: str) -> Callable[[Json], bool]:
    return jsonschema_rs.Draft202012Validator(TOOLS[name].schema).is_valid
