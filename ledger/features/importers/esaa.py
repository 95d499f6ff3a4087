"""ESAA's `.roadmap/activity.jsonl`: its task events, with their actors and original times."""

import json
from collections.abc import Iterable, Iterator

from ledger.features.importers import rows, snapshots
from ledger.features.importers.links import GrowingLinks
from ledger.features.importers.rows import Item, Row, reading, stable_id
from ledger.inputs.source import Located
from ledger.inputs.upload import Upload
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, present
from ledger.service.client import Client

SOURCE = "esaa"
Steps = list[tuple[str, JsonObject] | Upload]

_NOT_ABOUT_TASKS = {
    "verify": "ESAA's checks of its own projection",
    "orchestrator": "the orchestrator's file writes and view changes",
    "run": "the starts and ends of runs",
    "issue": "issue reports and resolutions, whose hotfix tasks are imported",
}
_VERDICTS = {"approve": "approve", "request_changes": "reject"}
_MAPPED = ("task_id", "title", "description", "depends_on")
_ENVELOPE = ("action", "actor", "event_id", "payload", "ts")
_OF_STEPS = ("task_id", "action", "notes", "verification", "decision")
_CREATIONS = ("task.create", "hotfix.create")
_PLANNING = (*_CREATIONS, "task.amend")
_ACTIONS = (*_PLANNING, "claim", "task.release", "complete", "review")
_OVERRIDING = ("task.update", "task.release")
"""These kinds need a reason and a version, which ESAA's events do not carry."""


class Events:
    """The events of one log. A link to a task that is created later is made when it is."""

    def __init__(self, client: Client, project: str | None) -> None:
        self._read, self._project = client.replica.read, project
        self._spellings: dict[str, str] = {}
        self._meta: dict[str, JsonObject] = {}
        """Of each task that may still be amended, since `meta` is replaced whole."""
        self._links = GrowingLinks(self._came_before)
        self._first_id = ""

    @property
    def dangling(self) -> list[JsonObject]:
        """Complete once `rows` has ended."""
        return [
            {"from": name, "link": "depends_on", "to": other, "reason": reason}
            for name, other, reason in self._links.unmade()
        ]

    def rows(self, events: Iterable[Located]) -> Iterator[Row]:
        for place, event in events:
            with reading(place):
                yield self._row(place, event)

    def _row(self, place: str, event: Json) -> Row:
        if not isinstance(event, dict):
            raise ValueError("this is not an ESAA event: it is not an object")
        event = rows.with_plain_keys(event)
        action = _text(event, "action").strip().lower()
        if action not in _ACTIONS:
            reason = _NOT_ABOUT_TASKS.get(action.partition(".")[0], "not an event in a task's life")
            return Row(place, skipped=f"{shown(action)}: {reason}")
        payload = event.get("payload")
        if not isinstance(payload, dict):
            raise ValueError(f"this {action} event has no payload")
        payload = rows.with_plain_keys(payload)
        task_id = _text(payload, "task_id")
        name = self._name(task_id)
        if (first := self._spellings.setdefault(name, task_id)) != task_id and action in _CREATIONS:
            raise ValueError(f"the tasks {shown(first)} and {shown(task_id)} share one name")
        at, actor = rows.moment(event.get("ts"), "ts"), rows.name(_text(event, "actor"))
        origin = present(source=SOURCE, id=event.get("event_id"), at=at)
        told = origin | present(meta=_unknown(event, action, payload))
        scope = [self._project] if self._project else []
        self._first_id = self._first_id or stable_id(origin, actor, action, payload, 0, *scope)
        steps = [(name, step) for step in self._steps(action, name, payload)]
        for other in self._links.arrived(name) if action in _CREATIONS else ():
            steps.append((other, ("task.update", {"after": self._links.after(other)})))
        items: list[Item] = []
        for number, (of, step) in enumerate(steps):
            identity = stable_id(origin, actor, action, payload, number, *scope)
            shared = {"id": identity, "origin": told, "actor": actor}
            if isinstance(step, Upload):
                items.append(step._replace(envelope=shared))
                continue
            asked = {
                "kind": step[0],
                "subject": f"task/{of}",
                "data": step[1],
                "why": _notes(payload),
            }
            if step[0] in _OVERRIDING:
                if self._is_changed_here(f"task/{of}", identity):
                    continue
                why = asked["why"] or _notes(payload, "reason") or f"{action} of {task_id} in ESAA"
                asked |= {"expect": "any", "why": why}
            items.append(shared | asked)
        return Row(place, items, skipped=snapshots.CHANGED_HERE)

    def _is_changed_here(self, subject: str, intent_id: str) -> bool:
        def look(state: State) -> bool:
            now = None if state.entry_by_id(intent_id) else state.get(subject)
            return now is not None and not snapshots.last_import(state, now, SOURCE)

        return self._read(look)

    def _came_before(self, name: str) -> bool:
        """Whether the ledger had a task before this log was first imported."""

        def look(state: State) -> bool:
            found, first = state.get(f"task/{name}"), state.entry_by_id(self._first_id)
            return found is not None and (first is None or found.created_seq < first.seq)

        return self._read(look)

    def _name(self, task_id: Json) -> str:
        return rows.in_project(self._project, rows.name(task_id))

    def _steps(self, action: str, name: str, payload: JsonObject) -> Steps:
        if action in _CREATIONS:
            return [("task.add", self._created(name, payload))]
        if action == "task.amend":
            return [("task.update", self._amended(name, payload))]
        if action == "complete":
            return _complete(payload)
        if action != "review":
            return [("task.claim" if action == "claim" else action, {})]
        decision = _text(payload, "decision").strip().lower()
        if decision == "approve":
            self._meta.pop(name, None)
        return [("task.review", {"verdict": _VERDICTS.get(decision, decision)})]

    def _created(self, name: str, payload: JsonObject) -> JsonObject:
        self._meta[name] = {"esaa_id": payload["task_id"]}
        return present(
            title=payload.get("title") or payload["task_id"],
            notes=payload.get("description"),
            after=self._linked(name, payload),
            meta=self._with_the_rest(name, payload),
            project=self._project,
        )

    def _amended(self, name: str, payload: JsonObject) -> JsonObject:
        """As in ESAA, a blank title or description changes nothing."""
        data = present(title=_notes(payload, "title"), notes=_notes(payload, "description"))
        if payload.get("depends_on") is not None:
            data["after"] = self._linked(name, payload)
        return data | ({"meta": self._with_the_rest(name, payload)} if name in self._meta else {})

    def _linked(self, name: str, payload: JsonObject) -> list[str] | None:
        before = payload.get("depends_on") or []
        if not isinstance(before, list):
            raise ValueError("depends_on is not a list")
        self._links.ask(name, [self._name(each) for each in before if str(each).strip()])
        return self._links.after(name) or None

    def _with_the_rest(self, name: str, payload: JsonObject) -> JsonObject:
        """Its `meta`: the fields that we have no place for, and links that cannot be made yet."""
        rest = {field: value for field, value in payload.items() if field not in _MAPPED}
        if payload.get("depends_on") is not None:
            self._meta[name] = {k: v for k, v in self._meta[name].items() if k != "depends_on"}
            rest |= {} if self._links.is_whole(name) else {"depends_on": payload["depends_on"]}
        self._meta[name] = self._meta[name] | rest
        return self._meta[name]


def _text(fields: JsonObject, field: str) -> str:
    if not isinstance(value := fields.get(field), str) or not value.strip():
        raise ValueError(f"this is not an ESAA event: it has no {field}")
    return value


def _unknown(event: JsonObject, action: str, payload: JsonObject) -> JsonObject | None:
    """Collect an event's unmapped fields.

    A step has no `meta`, so they go into that of its origin.
    """
    rest = {field: value for field, value in event.items() if field not in _ENVELOPE}
    if action not in _PLANNING:
        rest |= {field: value for field, value in payload.items() if field not in _OF_STEPS}
    return rest or None


def _notes(payload: JsonObject, field: str = "notes") -> str | None:
    notes = payload.get(field)
    return notes if isinstance(notes, str) and notes.strip() else None


def _complete(payload: JsonObject) -> Steps:
    """Map a completion: its checks become evidence, its notes a proof, and review follows."""
    steps: Steps = []
    evidence = None
    if checks := payload.get("verification"):
        text = json.dumps(checks, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
        upload = Upload.of("verification.json", text.encode(errors="replace"))
        steps, evidence = [upload], [upload.subject]
    if notes := _notes(payload):
        steps.append(("task.prove", present(proven=notes, evidence=evidence)))
    return [*steps, ("task.done", present(review=True, evidence=evidence))]
