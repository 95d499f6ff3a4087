"""The tools. Each runs an operation, and none of them names an actor.

Those that an agent needs every day have a tool of their own, with arguments worded for a model.
`read` and `write` reach every other operation that is not local to this machine.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ledger.gate.answers import ask_hub
from ledger.gate.rows import CAUTION
from ledger.kernel import names
from ledger.kernel.errors import BadInput, NotFound, did_you_mean
from ledger.kernel.model import record, schemas
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, encode, present
from ledger.service import table
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import FRESH, PATH
from ledger.service.table import Operation
from ledger.service.writing import DELIVERY, ENVELOPE, SEEN, intent

_NEWS_ROWS = 50
_LAST_CHANGES = 20
_NOT_FOR_AGENTS = ("ledger.", "record.", "snapshot.", "effect.start", "effect.finish")
_LONGEST_ANSWER = 100_000


class Tool(NamedTuple):
    description: str
    properties: JsonObject
    required: tuple[str, ...]
    call: Callable[[Client, JsonObject], JsonObject | str]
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


def _run(client: Client, name: str, /, **arguments: Json) -> Json:
    """Call an operation, with its files checked: standard input is the protocol's."""
    paths = {each.names[0] for each in table.named(name).parameters if each.type is PATH}
    given = table.named(name).checked(arguments)
    return table.call(client, name, given | {k: _files(given[k]) for k in paths & given.keys()})


def _files(given: str | list[str]) -> str | list[str]:
    if not isinstance(given, str):
        return [str(_files(each)) for each in given]
    if given.startswith("record/") and not os.path.exists(given):
        return given
    if not os.path.isfile(path := os.path.abspath(os.path.expanduser(given))):
        raise BadInput(f"{shown(path, 300)} is not a file. Nothing was written.")
    return path


def _written(answer: JsonObject) -> JsonObject:
    """A write's answer, without the fields that say nothing."""
    return present(**answer | {"stale": answer.get("stale") or None, "dry_run": None, "news": None})


def _task_next(client: Client, given: JsonObject) -> JsonObject:
    from ledger.features.plan.planning import NothingReady

    try:
        answer = _run(client, "task_next", **given)
    except NothingReady:
        return {"status": "ok", "task": None, "message": "No task is ready."}
    if not given.get("claim"):
        return {"status": "ok", "task": present(**answer)}
    return _written(answer | ({"task": present(**answer["task"])} if "task" in answer else {}))


def _step(name: str) -> Callable[[Client, JsonObject], JsonObject]:
    def call(client: Client, given: JsonObject) -> JsonObject:
        evidence = [*map(record.subject_of, given.get("evidence", ())), *given.get("files", ())]
        rest = _only(given, "next", "review", "why", "key") | present(text=given.get("proven"))
        rest = _as_seen(name, rest | present(cite=given.get("cites")))
        return _written(_run(client, name, name=given["task"], evidence=evidence, **rest))

    return call


def _submit(client: Client, given: JsonObject) -> JsonObject:
    rest = {name: value for name, value in given.items() if name != "cites"}
    return _written(table.call(client, intent, rest | {"cite": given.get("cites")}))


def _as_seen(name: str, arguments: JsonObject) -> JsonObject:
    """A bare cite, and an overwrite that names no version, mean what the seat was last shown."""
    cited, kind = arguments.get("cite"), kind_named(name.replace("_", "."))
    if isinstance(cited, str | list):
        texts = [cited] if isinstance(cited, str) else cited
        cited = [f"{each}@{SEEN}" if "@" not in str(each) else each for each in texts]
    expect = arguments.get("expect", SEEN if (kind and kind.overwrites) else None)
    return arguments | present(cite=cited, expect=expect)


def _fact_get(client: Client, given: JsonObject) -> Json:
    ask_hub(client)
    return _run(client, "show", subject=names.subject_of("fact", given["name"]))


def _fact_set(client: Client, given: JsonObject) -> JsonObject:
    arguments = _only(given, "name", "value", "why", "expect", "minor") | present(
        cite=given.get("cites")
    )
    return _written(_run(client, "fact_set", **_as_seen("fact_set", arguments)))


def _plain(name: str) -> Callable[[Client, JsonObject], JsonObject]:
    def call(client: Client, given: JsonObject) -> JsonObject:
        renamed = {{"task": "name", "paths": "path"}.get(k, k): v for k, v in given.items()}
        return _written(_run(client, name, **renamed))

    return call


def _news(client: Client, _given: JsonObject) -> JsonObject:
    return {"news": _run(client, "news", limit=_NEWS_ROWS), "note": CAUTION}


def _checkpoint(client: Client, given: JsonObject) -> JsonObject:
    lists = {"correction": given.get("corrections"), "draft": given.get("drafts")}
    return _written(
        _run(client, "checkpoint", **_only(given, "doing", "next", "env", "clear"), **lists)
    )


def _remember(client: Client, given: JsonObject) -> JsonObject:
    rest = {name: value for name, value in given.items() if name != "cites"}
    return _written(_run(client, "remember", cite=given.get("cites"), **rest))


def _recall(client: Client, given: JsonObject) -> str:
    recall = table.named("recall")
    answer = recall.call(client, recall.checked(given))
    return answer.words if isinstance(answer, Answer) else ""


def _why(client: Client, given: JsonObject) -> JsonObject:
    story = _run(client, "why", **given)
    return {"changes": story[-_LAST_CHANGES:], "earlier": len(story[:-_LAST_CHANGES])}


def offered(*, writes: bool) -> dict[str, Operation]:
    every = table.everything().items()
    return {name: each for name, each in every if each.writes == writes and not each.local}


def _usage(operation: Operation) -> str:
    """Its name and its own arguments. Those that most operations share are told once."""
    shared = (FRESH, *ENVELOPE, *DELIVERY)
    own = (each for each in operation.parameters if not (each.local or each in shared))
    return f"{operation.name}({', '.join(p.names[0] + '?' * (not p.required) for p in own)})"


def _any_operation(description: str, *, writes: bool) -> Tool:
    operations = offered(writes=writes)

    def call(client: Client, given: JsonObject) -> JsonObject:
        name, arguments = given["operation"], given.get("arguments", {})
        for each in operations[name].parameters:
            if each.local and any(arguments.get(spelling) is not None for spelling in each.names):
                raise BadInput(
                    f"{each.names[0]} acts on this machine, so it needs the command line."
                )
        answer = _run(
            client, name, **(_as_seen(name, present(**arguments)) if writes else arguments)
        )
        if len(encode(answer)) > _LONGEST_ANSWER and not writes:
            raise BadInput(f"the answer is over {_LONGEST_ANSWER:,} characters. Ask for less.")
        return answer if isinstance(answer, dict) else {"rows": answer}

    # Claude Code cuts a tool's own description at 2 KB, so the list goes with the arguments.
    usages = " ".join(map(_usage, operations.values()))
    properties = {
        "operation": {"type": "string", "enum": list(operations)},
        "arguments": _typed("object", f"As the command takes them, without dashes: {usages}"),
    }
    return Tool(description, properties, ("operation",), call, writes)


def _kinds() -> list[str]:
    return [kind for kind in schemas.kinds() if not kind.startswith(_NOT_FOR_AGENTS)]


def _schema(_client: Client, given: JsonObject) -> JsonObject:
    return schemas.load(given["kind"])


_TASK = {"task": _typed("string", "The task's name.")}


_FILES = {
    "files": _typed("array", "Paths of files to keep for good as evidence, such as a test log.")
    | {"items": {"type": "string"}}
}


_KIND = {"kind": _of("intent")["kind"] | {"enum": _kinds()}}


_SUBJECT = {"subject": _typed("string", "type/name, such as task/deploy or fact/db.host.")}


_FACT = {"name": _typed("string", "The fact's name, such as db.host.")}
_CITES = {
    "cites": _typed(
        "array", "Subjects that this rests on, such as fact/db.host, as you last saw them."
    )
    | {"items": {"type": "string"}}
}
_ON_TASK = _FILES | _of("intent", "why", "key")


TOOLS = {
    "brief": Tool(
        "All that you need after a fresh start or a compaction: your task, what is proven, the "
        "next step, what you owe, and your memories. Call it first.",
        {"budget": _typed("integer", "The most characters to return.")},
        (),
        lambda client, given: _run(client, "brief", **given)["text"],
        writes=False,
    ),
    "news": Tool(
        "What has changed since you were shown it, and what others have answered you. Call it "
        "when a result carries news, or an action is stopped, and then check your plan.",
        {},
        (),
        _news,
        writes=False,
    ),
    "fact_get": Tool(
        "A fact's value, such as a host or a price. From then on you are told if it changes.",
        _FACT,
        ("name",),
        _fact_get,
        writes=False,
    ),
    "fact_set": Tool(
        "Set a fact that other seats need. To replace a value, read it first and give why. It is "
        "refused if the fact has changed since you saw it.",
        _FACT | _of("fact.set", "value") | _of("intent", "why", "expect", "minor") | _CITES,
        ("name", "value"),
        _fact_set,
    ),
    "fact_dispute": Tool(
        "Say that you see another value than a fact has. The fact keeps its own, those who rely on "
        "it are told, and the operator settles it. Do this instead of changing a value back.",
        _FACT | _of("fact.dispute", "value") | _of("intent", "why"),
        ("name", "value", "why"),
        _plain("fact_dispute"),
    ),
    "fact_allow": Tool(
        "Keep using a fact's replaced values on purpose, after an action was stopped for one. It "
        "is logged. Otherwise use the new value, or mend the file.",
        _FACT | _of("fact.allow", "paths") | _of("intent", "why"),
        ("name", "why"),
        _plain("fact_allow"),
    ),
    "task_replan": Tool(
        "Say that a stale task's plan still holds, now that you have seen what changed. Until "
        "then your actions are stopped. If not, call write with task_release or task_block.",
        _TASK | _of("intent", "why"),
        ("task", "why"),
        _plain("task_replan"),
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
        _TASK | _of("task.prove", "proven", "next", "evidence") | _CITES | _ON_TASK,
        ("task", "proven"),
        _step("task_prove"),
    ),
    "task_done": Tool(
        "Finish a task that you hold, or hand it in for review.",
        _TASK | _of("task.done", "review", "evidence") | _ON_TASK,
        ("task",),
        _step("task_done"),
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
        "Search facts, memories, tasks, proofs, messages and reasons, in any language.",
        {"query": _typed("string", "The words to look for.")}
        | {"since": _typed("string", "Only from then on, such as 7d or last week.")},
        ("query",),
        _recall,
        writes=False,
    ),
    "show": Tool(
        "A subject's fields, and the version to give as expect or in cites.",
        _SUBJECT,
        ("subject",),
        lambda client, given: _run(client, "show", **given),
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
        "Replacing a value needs expect and why.",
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
    "read": _any_operation(
        "Any other question. All take fresh, which first syncs with the hub.", writes=False
    ),
    "write": _any_operation(
        "Any other command that writes: `ledger task block NAME` is task_block with name. All "
        "take why, expect, cite, key and dry_run. Versions default to those that you last saw.",
        writes=True,
    ),
}


def call(client: Client, name: str, given: JsonObject) -> JsonObject | str:
    """A model often fills an argument that it has no use for with null."""
    if name not in TOOLS:
        raise NotFound(f"there is no tool {shown(name)}{did_you_mean(name, TOOLS)}")
    given = present(**given)
    if problem := _checker(name)(given, name):
        raise BadInput(f"{problem}. Nothing was written.")
    return TOOLS[name].call(client, given)


@cache
def _checker(name: str) -> Callable[[Json, str], str | None]:
    return schemas.checker(TOOLS[name].schema)
