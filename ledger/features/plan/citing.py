"""A task whose text holds a fact's distinctive value cites that fact, and goes stale with it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain

from ledger.features.facts.values import Values
from ledger.features.plan import model
from ledger.inputs.source import Located
from ledger.kernel.model import schemas
from ledger.kernel.state import State
from ledger.kernel.text import first_lines, one_line, some
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.service.spooling import Item
from ledger.service.writing import Write
from ledger.storage.index.index import Index

_TOLD = 5


def with_cites(client: Client, items: Iterable[Item], changed: set[str]) -> Iterator[Item]:
    """`items`, with cites added to the tasks among them. A fact that they `changed` is left out."""
    told = []
    values = client.read(lambda state: Values.up_to(state, str(client.local)), quietly=True)
    with closing(values):
        for item in items:
            request = item.value if isinstance(item, Located) else item
            if isinstance(request, dict) and request.get("kind") in model.BRINGING_IN:
                added = (
                    client.replica.peek(partial(_to_add, request, values, changed))
                    if values.has_any
                    else {}
                )
                if added and request["kind"] == "task.add":
                    request = request | {"cites": added | (request.get("cites") or {})}
                elif added:
                    request = request | {"data": request["data"] | {"cites": added}}
                told += [_in_words(str(request.get("subject")), added)] if added else []
                yield item._replace(value=request) if isinstance(item, Located) else request
            else:
                changed.update(
                    [str(request.get("subject"))]
                    if isinstance(request, dict) and str(request.get("kind")).startswith("fact.")
                    else []
                )
                yield item
    for line in first_lines(told, _TOLD):
        client.notice(line)


def _in_words(task: str, cited: Collection[str]) -> str:
    return f"{one_line(task)} holds the value of {some(list(cited))}, and so cites that."


def _to_add(request: JsonObject, values: Values, changed: set[str], state: State) -> dict[str, int]:
    data, cites = request.get("data"), request.get("cites") or {}
    if not (isinstance(data, dict) and isinstance(cites, dict)):
        return {}
    is_snapshot = request["kind"] != "task.add"
    if data.get("status") in model.FINISHED or (
        is_snapshot and not schemas.allows(state, request["kind"], "cites")
    ):
        return {}
    return {
        s: v for s, v in _named(state, values, data).items() if s not in cites and s not in changed
    }


def _named(state: State, values: Values, fields: JsonObject) -> dict[str, int]:
    """The facts of the task's project, or of none, each with its version."""
    text = "\n".join(str(fields.get(each) or "") for each in ("title", "notes"))
    found = (
        state.get(f"fact/{each.fact}")
        for each in values.standing_in(text.encode(errors="replace"))
        if not each.is_plain
        and (None in (each.project, fields.get("project")) or each.project == fields["project"])
    )
    return {each.subject: each.version for each in found if each}


def cite_in_open_tasks(write: Write, facts: Collection[str]) -> None:
    """For a plan that was there before its facts."""
    client, wanted = write.client, set(facts)

    def replans(state: Index) -> list[JsonObject]:
        with closing(Values.up_to(state, str(client.local))) as values:
            tasks = (
                each for each in state.tagged("task:open") if not model.Task.of(each).stale(state)
            )
            named = ((each, _named(state, values, each.fields)) for each in tasks)
            asked = {"kind": "task.replan", "why": "its text holds the value of an imported fact"}
            return [
                asked | {"subject": task.subject, "cites": cited}
                for task, found in named
                if (cited := {s: v for s, v in found.items() if s in wanted})
            ]

    requests = client.read(replans, quietly=True)
    refused: set[str] = set()
    client.write(requests, lambda r: refused.update([r.subject] * bool(r.code)), write.delivery)
    told = [_in_words(r["subject"], r["cites"]) for r in requests if r["subject"] not in refused]
    for line in chain(
        first_lines(told, _TOLD),
        [f"could not add cites to {some(sorted(refused))}."] * bool(refused),
    ):
        client.notice(line)
