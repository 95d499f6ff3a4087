"""Merge several copies, and the four kinds of file, into one set of fields for each subject."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger.features.importers import links
from ledger.features.importers.rows import Row
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.reading import Line, Sheet, drained, name_for
from ledger.features.importers.state.scope import Scope
from ledger.features.importers.state.trackers import Tracker
from ledger.features.importers.state.vocabulary import META
from ledger.features.plan import model as plan_model
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.text import one_line
from ledger.kernel.values import Json, JsonObject, present, same

LEDGER = "ledger"
OF_CURRENT = "current_task"
"""The key in a task's `meta` for the unknown fields of its row in current-task.json."""


class Preferences(NamedTuple):
    """Which copy wins: each choice is PATH or SUBJECT=PATH, and the first that applies counts."""

    choices: Sequence[str] = ()

    def winner(self, subject: str, paths: Iterable[str]) -> str | None:
        paths = list(paths)
        for only, wanted in sorted(map(_split, self.choices), key=lambda c: c[0] is None):
            found = [path for path in paths if _lies_in(path, wanted)]
            if only in (None, subject) and found:
                return found[0]
        return None


def among(paths: Sequence[str], choices: Sequence[str]) -> Preferences:
    for _, wanted in map(_split, choices):
        if not any(_lies_in(path, wanted) for path in (*paths, LEDGER)):
            raise BadInput(f"--prefer {one_line(wanted)} names none of the files being imported.")
    return Preferences(choices)


def _split(choice: str) -> tuple[str | None, str]:
    subject, equals, path = choice.partition("=")
    if not equals or os.path.exists(choice):
        return None, choice
    return names.subject(subject), path


def _lies_in(path: str, wanted: str) -> bool:
    if LEDGER in (path, wanted):
        return path == wanted
    return (os.path.realpath(path) + "/").startswith(os.path.realpath(wanted).rstrip("/") + "/")


_TYPES = {words.SEATS: "seat", words.GOALS: "goal", words.TASKS: "task", words.CURRENT: "seat"}


@dataclass(slots=True)
class MergedSubject:
    """What the files say of one subject."""

    place: str
    fields: JsonObject
    paths: list[str]
    rows: int = 1


@dataclass
class MergedState:
    parts: dict[str, MergedSubject] = field(default_factory=dict)
    """By subject, in an order that can be imported."""
    skipped: list[Row] = field(default_factory=list)
    disagreements: list[JsonObject] = field(default_factory=list)
    dangling: list[JsonObject] = field(default_factory=list)

    def disagree(self, subject: str, field_: str, values: JsonObject) -> None:
        self.disagreements.append({"subject": subject, "field": field_, "values": values})


def merged_state(
    sheets: list[tuple[Sheet, Iterable[Line]]],
    prefer: Preferences,
    scope: Scope,
    exists: Callable[[str], bool],
) -> MergedState:
    """Merge the rows of all files.

    `exists` says whether the ledger has a subject that the files only point to.
    """
    merger = _Merger(prefer, scope, exists)
    for holds in words.KINDS:
        lines = (line for sheet, lines in sheets if sheet.shape.holds == holds for line in lines)
        merger.add(holds, drained(_by_name(lines)))
    merger.link({sheet.path: sheet.shape.tracker for sheet, _ in sheets})
    for subject, part in merger.merged_state.parts.items() if scope.project else ():
        part.fields |= {} if subject.startswith("seat/") else {"project": scope.project}
    return merger.merged_state


def _by_name(lines: Iterable[Line]) -> list[tuple[Line, ...]]:
    copies: dict[str, tuple[Line, ...]] = {}
    for line in lines:
        copies[line.name] = (*copies.get(line.name, ()), line)
    return list(copies.values())


class _Merger:
    def __init__(self, prefer: Preferences, scope: Scope, exists: Callable[[str], bool]) -> None:
        self.merged_state = MergedState()
        self._parts = self.merged_state.parts
        self._prefer, self._scope, self._exists = prefer, scope, exists
        self._titled: dict[str, dict[str, str | None]] = {}

    def add(self, holds: str, rows: Iterable[tuple[Line, ...]]) -> None:
        for every in rows:
            copies = [line for line in every if not line.is_shelved] or every[:1]
            reused = "it is a draft or is archived, and another task has its id"
            self.merged_state.skipped += [
                Row(e.place, (), reused) for e in every if e not in copies
            ]
            name = self._scope.name(_TYPES[holds], copies[0].name)
            subject = f"{_TYPES[holds]}/{name}"
            part = self._agreed(subject, {line.path: line for line in copies})
            if holds == words.CURRENT:
                self._put_on_task(name, part)
            elif holds == words.SEATS and not part.fields["machine"]:
                self._skip(part, "the seat is on no machine")
            else:
                self._parts[subject] = part
                _fill_in(holds, part.fields)

    def _skip(self, part: MergedSubject, reason: str) -> None:
        self.merged_state.skipped.append(Row(part.place, skipped=reason, weight=part.rows))

    def _agreed(self, subject: str, lines: dict[str, Line]) -> MergedSubject:
        if len(lines) == 1:
            (only,) = lines.values()
            return MergedSubject(only.place, dict(only.fields), [only.path])
        flat = {path: _flat(line.fields) for path, line in lines.items()}
        winner = self._prefer.winner(subject, lines)
        best = winner or next(iter(lines))
        agreeing = set(lines)
        for key in dict.fromkeys(key for fields in flat.values() for key in fields):
            known = {p: f.get(key) for p, f in flat.items() if key in f or key.startswith("meta.")}
            first = known.get(best, next(iter(known.values())))
            others = {path for path, value in known.items() if not _equal(key, value, first)}
            agreeing -= others
            if others and not winner:
                self.merged_state.disagree(subject, key, known)
        fields: JsonObject = {}
        for path in (*lines, best):
            fields |= lines[path].fields
        return MergedSubject(
            lines[best].place, fields, [p for p in lines if p in agreeing], len(lines)
        )

    def _resolve(self, type_: str, label: str) -> str | None:
        """Resolve a link, which may give an id or a title, to a name."""
        name = None
        with suppress(ValueError):
            name = self._scope.name(type_, name_for(label))
        if name and f"{type_}/{name}" in self._parts:
            return name
        if titled := self._titles(type_).get(names.fold(label)):
            return titled
        return name if name and self._exists(f"{type_}/{name}") else None

    def _titles(self, type_: str) -> dict[str, str | None]:
        """The name of the row with each title, or None where several have it."""
        if type_ not in self._titled:
            found = self._titled[type_] = {}
            for subject, part in self._parts.items():
                if names.type_of(subject) == type_:
                    title = names.fold(part.fields.get("title", ""))
                    found[title] = None if title in found else names.name_of(subject)
        return self._titled[type_]

    def _put_on_task(self, seat: str, part: MergedSubject) -> None:
        given = dict(part.fields)
        label = given.pop("task", None) or given.get("title")
        if not (label or given.get("proven") or given.get("next")):
            self._skip(part, "the seat names no task, proof or next step")
            return
        if not label or not names.nearest_name(label):
            label = f"{seat}-current"
        name = self._resolve("task", label) or self._scope.name("task", name_for(label))
        subject, extra = f"task/{name}", given.pop(META)
        proof = {key: given.pop(key) for key in ("proven", "next") if key in given}
        said = present(**given, **proof, owner=seat)
        if subject not in self._parts:
            self._parts[subject] = MergedSubject(part.place, {}, [], 0)
            if not self._exists(subject):
                said = {"title": label, "status": plan_model.IN_PROGRESS} | said
        planned = self._parts[subject]
        for key, value in said.items():
            self._overlay(subject, planned, part, key, value)
        planned.fields = proof | planned.fields | {"current": True, OF_CURRENT: extra}
        planned.paths += part.paths
        planned.rows += part.rows

    def _overlay(
        self, subject: str, planned: MergedSubject, part: MergedSubject, key: str, value: Json
    ) -> None:
        was = planned.fields.get(key)
        if was is None:
            planned.fields[key] = value
        elif key == "goal" and self._resolve("goal", was) == self._resolve("goal", value):
            return
        elif key != "title" and not same(was, value):
            sides = {planned.paths[-1]: was}
            other = part.paths[0] if part.paths[0] not in sides else part.place
            winner = self._prefer.winner(subject, [*planned.paths, *part.paths])
            if winner is None or other == part.place:
                self.merged_state.disagree(subject, key, sides | {other: value})
            elif winner in part.paths:
                planned.fields[key] = value

    def link(self, trackers: dict[str, Tracker | None]) -> None:
        tasks = {names.name_of(s): p for s, p in self._parts.items() if s.startswith("task/")}
        busy = {part.fields["owner"] for part in tasks.values() if part.fields.get("current")}
        for name, part in tasks.items():
            fields = part.fields
            if "status" in fields and fields["status"] is None:
                fields["status"] = plan_model.TODO
            if fields.get("owner") in busy:
                fields.setdefault("current", False)
            for link in filter(fields.get, ("goal", "parent")):
                fields[link] = next(iter(self._linked(name, link, [fields[link]])), None)
            if fields.get("after"):
                fields["after"] = self._linked(name, "after", fields["after"])
        after = {name: list(part.fields.get("after") or ()) for name, part in tasks.items()}
        parents = {
            n: part.fields["parent"] for n, part in tasks.items() if part.fields.get("parent")
        }
        order, loops = links.untangle(after, parents)
        for name, link, other in loops:
            self._loose(name, link, other, links.LOOP)
        for name in order:
            part = self._parts[f"task/{name}"] = self._parts.pop(f"task/{name}")
            made = {"after": after[name] or None, "parent": parents.get(name)}
            part.fields |= {link: made[link] for link in made.keys() & part.fields.keys()}
            if tracker := trackers[part.paths[0]]:
                self._as_its_tracker_would(part.fields, tracker)
        if not schemas.allows(self._scope.state, "snapshot.task", "parent"):
            self._without_parents(tasks)

    def _as_its_tracker_would(self, fields: JsonObject, tracker: Tracker) -> None:
        """Hold back what the tracker would not offer, and free what it would."""

        def status(name: str | None) -> str | None:
            found = self._parts.get(f"task/{name}")
            return found.fields.get("status") if found else None

        if not tracker.strict and fields.get("after"):
            fields["after"] = [
                e for e in fields["after"] if status(e) != plan_model.DROPPED
            ] or None
        above = status(fields.get("parent")) if tracker.strict else None
        is_waiting = fields.get("status") in (plan_model.TODO, plan_model.IN_PROGRESS)
        if is_waiting and above == plan_model.DROPPED:
            fields["status"] = above
        elif is_waiting and above in (plan_model.BLOCKED, plan_model.DONE):
            fields["status"], fields["blocked"] = plan_model.BLOCKED, f"its parent is {above}"

    def _without_parents(self, tasks: dict[str, MergedSubject]) -> None:
        """Before revision 3, a parent comes after its subtasks, and they after what it does."""
        for fields in (part.fields for part in self._parts.values()):
            if (parent := tasks.get(fields.get("parent", ""))) and parent.fields.get("after"):
                fields["after"] = [
                    *dict.fromkeys(parent.fields["after"] + (fields.get("after") or []))
                ]
        for name, part in tasks.items():
            parent = tasks.get(part.fields.pop("parent", None) or "")
            if parent and part.fields.get("status") != plan_model.DROPPED:
                parent.fields["after"] = [*(parent.fields.get("after") or ()), name]
        after = {name: list(part.fields.get("after") or ()) for name, part in tasks.items()}
        for subject in map("task/{}".format, links.untangle(after, {})[0]):
            self._parts[subject] = self._parts.pop(subject)

    def _linked(self, name: str, link: str, labels: list[str]) -> list[str]:
        found = []
        for label in labels:
            if other := self._resolve("goal" if link == "goal" else "task", label):
                found.append(other)
            else:
                self._loose(name, link, label, "there is no such row")
        return list(dict.fromkeys(found))

    def _loose(self, name: str, link: str, label: str, reason: str) -> None:
        self.merged_state.dangling.append(
            {"from": name, "link": link, "to": label, "reason": reason}
        )
        fields = self._parts[f"task/{name}"].fields
        meta = fields.get(META) or {}
        key = f"dangling_{link}"
        fields[META] = meta | {key: [*meta.get(key, ()), label]}


def _fill_in(holds: str, fields: JsonObject) -> None:
    if holds == words.SEATS:
        fields.setdefault("retired", None)
    if holds == words.GOALS:
        if "status" in fields:
            fields["status"] = fields["status"] or plan_model.GOAL_OPEN
        if fields.get("status") != plan_model.GOAL_CLOSED and (
            outcome := fields.pop("outcome", None)
        ):
            fields[META] = (fields[META] or {}) | {"outcome": outcome}


def _flat(fields: JsonObject) -> JsonObject:
    meta = {f"meta.{key}": value for key, value in (fields[META] or {}).items()}
    return {key: value for key, value in fields.items() if key != META} | meta


def _equal(key: str, one: Json, other: Json) -> bool:
    if key in ("task", "goal", "after", "parent") and one and other:
        one, other = (
            sorted(map(names.fold, each if isinstance(each, list) else [each]))
            for each in (one, other)
        )
    return same(one, other)
