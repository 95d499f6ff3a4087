"""The ledger's state in the shape of an old file: its layout, keys, words and order."""

import re
from copy import deepcopy
from typing import NamedTuple

from ledger.features.importers.state import reading
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.layout import is_bookkeeping
from ledger.features.importers.state.merging import OF_CURRENT
from ledger.features.importers.state.scope import Scope
from ledger.features.importers.state.shape import Shape
from ledger.features.importers.state.vocabulary import GROUP, KEY, META, VALUE
from ledger.features.plan import model as plan_model
from ledger.kernel import names
from ledger.kernel.state import Subject
from ledger.kernel.values import Json, JsonObject, same
from ledger.storage.replica import clock


class Written(NamedTuple):
    """One row, both as it was written and as it was parsed."""

    raw: JsonObject
    name: str
    fields: JsonObject


class RowFormatter:
    def __init__(self, shape: Shape, lines: list[Written], scope: Scope) -> None:
        self._shape, self._scope = shape, scope
        self._spellings: dict[tuple[str, Json], Json] = {}
        self._model = lines[0].raw if lines else {}
        for line in reversed(lines):
            for key, value in line.raw.items():
                field = self._shape.fields[key]
                meant = line.name if field == "name" else line.fields.get(field)
                if isinstance(meant, str | int) and field != "title" and type(value) is not dict:
                    self._spellings[field, meant] = value
        self._samples = {k: v for line in lines for k, v in line.raw.items() if v is not None}
        self._title_keys = _names_that_are_titles(shape, lines)

    def row(self, name: str, fields: JsonObject, line: Written | None) -> JsonObject:
        shape, fields = self._shape, fields | {"name": name}
        if not shape.fields:  # The file had no rows to learn from.
            unset = {*words.ORGANISING, "parent"} - fields.keys()
            return {f: fields.get(f) for f in words.FIELDS[shape.holds] if f not in unset} | {
                KEY: name
            }
        raw = dict(line.raw) if line else dict.fromkeys(self._model)
        shown = {shape.fields[key] for key in raw}
        for key, field in shape.fields.items():
            lacking = field not in (*shown, META) and fields.get(field) is not None
            if lacking and VALUE not in raw and key not in (KEY, VALUE):
                if not (line and self._is_same(field, line, fields)):
                    raw[key] = None
                shown.add(field)
        for key, value in raw.items():
            field = shape.fields[key]
            if field == META:
                raw[key] = (fields.get(META) or {}).get(reading.meta_key(key, shape), value)
            elif field == "task" and isinstance(nested := value or self._samples.get(key), dict):
                raw[key] = self._nested(nested, fields, line) if fields.get("task") else None
            elif key in self._title_keys:
                raw[key] = fields["title"]
            elif not (line and self._is_same(field, line, fields)):
                raw[key] = self._spelled(field, fields.get(field), self._samples.get(key))
        return raw

    def _nested(self, old: JsonObject, fields: JsonObject, line: Written | None) -> JsonObject:
        new = dict(old) if line and self._is_same("task", line, fields) else dict.fromkeys(old)
        for field, key in reading.keys_within(old).items():
            if new[key] is None or not (line and self._is_same(field, line, fields)):
                new[key] = self._spelled(field, fields.get(field), old[key])
        return new

    def _is_same(self, field: str, line: Written, fields: JsonObject) -> bool:
        was, now = line.fields.get(field), fields.get(field)
        if field == "after":
            loose = _dangling(fields, field)
            linked = [label for label in was or () if label not in loose]
            return len(linked) == len(now or ()) and all(map(self._names_task, linked, now or ()))
        if field in ("goal", "parent") and was and not now:
            return was in _dangling(fields, field)
        if field in ("goal", "task", "parent") and was and now:
            return self._names(was, f"{'goal' if field == 'goal' else 'task'}/{now}")
        unsaid = (
            was is None and field == "status" and now in (plan_model.TODO, plan_model.GOAL_OPEN)
        )
        return field == "name" or unsaid or same(was, now)

    def _names_task(self, label: str, name: str) -> bool:
        return self._names(label, f"task/{name}")

    def _names(self, label: str, subject: str) -> bool:
        found = self._scope.get(subject)
        known = (found.name, found.fields.get("title", "")) if found else ()
        return words.plain(label) in map(words.plain, known)

    def _spelled(self, field: str, value: Json, sample: Json) -> Json:
        if field in ("after", "criteria", "labels"):
            items = [
                self._spellings.get(("name", v), v) if field == "after" else v for v in value or ()
            ]
            return ", ".join(map(str, items)) if isinstance(sample, str) else items
        if isinstance(sample, bool):
            return value in (True, plan_model.DONE, plan_model.GOAL_CLOSED)
        if value is None:
            return None
        if (
            known := self._spellings.get(("name" if field == "parent" else field, value))
        ) is not None:
            return known
        if field == "status":
            return self._status(value, str(sample))
        if field == "due":
            return clock.local(value, "minutes").removesuffix(" 23:59")
        if field == "priority" and isinstance(sample, str):
            return _priority(value, sample)
        return value.split("\n") if isinstance(sample, list) and isinstance(value, str) else value

    def _status(self, status: str, sample: str) -> str:
        told = (word for word, meaning in self._shape.statuses.items() if meaning == status)
        ours = status.upper() if sample.isupper() else status
        return next(told, ours if sample.isascii() else words.CHINESE[status])


def _names_that_are_titles(shape: Shape, lines: list[Written]) -> set[str]:
    """Find the name keys that also serve as titles, as in `goal: Ship it`."""
    fields = shape.fields
    titles = words.FIELDS[shape.holds].get("title")
    if titles is None or "title" in fields.values():
        return set()
    keys = {k for k, field in fields.items() if field == "name" and words.plain(k) in titles.spare}
    texts = ((key, str(line.raw.get(key))) for line in lines for key in keys)
    return {key for key, text in texts if not (text.isascii() and names.is_name(text))}


def _priority(number: int, sample: str) -> str:
    if found := re.match(r"[pP]?(?=-?\d)", sample):
        return f"{found[0]}{number}"
    alike = (
        w for w, n in words.PRIORITIES.items() if n == number and w.isascii() == sample.isascii()
    )
    return next(alike, str(number))


def _dangling(fields: JsonObject, link: str) -> list[Json]:
    kept = (fields.get(META) or {}).get(f"dangling_{link}")
    return kept if isinstance(kept, list) else []


def with_rows(value: Json, shape: Shape, rows: list[JsonObject]) -> Json:
    layout, top = shape.layout, deepcopy(value)
    old = layout.node(top)
    if layout.single:
        new = rows[0] if rows else old
    elif layout.grouped:
        new = _in_groups(value, shape, old, rows)
    else:
        new = _holder(old, rows)
    if not layout.path:
        return new
    layout._replace(path=layout.path[:-1]).node(top)[layout.path[-1]] = new
    return top


def _bare(row: JsonObject) -> Json:
    return row[VALUE] if VALUE in row else {k: v for k, v in row.items() if k not in (KEY, GROUP)}


def _holder(old: Json, rows: list[JsonObject]) -> Json:
    if not isinstance(old, dict):
        return [_bare(row) for row in rows]
    new = {str(row[KEY]): _bare(row) for row in rows}
    kept = {k: v for k, v in old.items() if k in new or is_bookkeeping(k, v)}
    return kept | new


def _in_groups(value: Json, shape: Shape, old: Json, rows: list[JsonObject]) -> Json:
    layout = shape.layout
    holders = dict(layout.groups(value))
    members: dict[str, list[JsonObject]] = {str(label): [] for label in holders}
    for row in rows:
        members.setdefault(str(row.get(GROUP) or "other"), []).append(row)
    empty: Json = {} if KEY in shape.fields else []
    filled = {label: _holder(holders.get(label) or empty, m) for label, m in members.items()}
    if layout.inner is None:
        return old | filled
    if isinstance(old, dict):
        return old | {k: (old.get(k) or {}) | {layout.inner: v} for k, v in filled.items()}
    groups = {str(group[layout.label]): group for group in old if group}
    return [groups.get(k, {layout.label: k}) | {layout.inner: v} for k, v in filled.items()]


TYPES = {words.SEATS: "seat", words.GOALS: "goal", words.TASKS: "task", words.CURRENT: "task"}
"""The type of subject that each kind of file shows."""


def rendered(name: str, value: Json, mapping: JsonObject, scope: Scope) -> Json:
    """Render the current state in a file's shape.

    `value` is the file as it was at the cutover. What has not changed keeps its spelling.
    """
    (_, shape, *_), lines = reading.sheet(
        name, value, reading.Context({"*": mapping}, for_copy=True)
    )
    both = zip(shape.layout.rows(value), lines, strict=True)
    written = [Written(raw, line.name, line.fields) for raw, line in both]
    return with_rows(value, shape, _rows(shape, written, scope))


def _rows(shape: Shape, written: list[Written], scope: Scope) -> list[JsonObject]:
    formatter = RowFormatter(shape, written, scope)
    lines = {line.name: line for line in written}
    now = (
        _current_tasks(scope) if shape.holds == words.CURRENT else _subjects(shape, written, scope)
    )
    order = list(dict.fromkeys([*lines, *now]))
    if shape.layout.single and shape.holds != words.CURRENT:
        # A file of one row keeps to it, and moves on to an open one once that has ended.
        order.sort(key=lambda name: now.get(name, {}).get("status") in words.ENDED)
    rows = []
    for name in order:
        line, fields = lines.get(name), now.get(name)
        if line and fields is None:
            rows.append(formatter.row(name, _idle(shape, line), line))
        elif fields and _belongs(shape, name, fields, line):
            rows.append(formatter.row(name, fields, line))
    return rows


def _subjects(shape: Shape, written: list[Written], scope: Scope) -> dict[str, JsonObject]:
    type_ = TYPES[shape.holds]
    original = filter(None, (scope.get(f"{type_}/{line.name}") for line in written))
    return {each.name: each.fields for each in (*original, *scope.listed(type_))}


def _current_tasks(scope: Scope) -> dict[str, JsonObject]:
    def fields(found: Subject) -> JsonObject:
        own = found.fields.get(META, {}).get(OF_CURRENT)
        return found.fields | {"task": found.name, META: own if isinstance(own, dict) else None}

    latest = {seat: scope.current_task(seat) for seat in scope.state.tags(plan_model.OWNED)}
    return {seat: fields(found) for seat, found in latest.items() if found}


def _idle(shape: Shape, line: Written) -> JsonObject:
    """Return the fields of a row unknown to the ledger, dropping any work that was released."""
    works = shape.holds == words.CURRENT and any(map(line.fields.get, ("task", "title")))
    return {META: line.fields[META]} if works else line.fields


def _belongs(shape: Shape, name: str, fields: JsonObject, line: Written | None) -> bool:
    if fields.get("retired") and "retired" not in shape.fields.values():
        return bool(line and line.fields.get("retired"))
    if shape.holds == words.CURRENT:
        worth_showing = bool(line or fields.get("proven"))
    else:  # Where a file cannot say that a row has ended, it ends by leaving.
        worth_showing = shape.layout.single or "status" in shape.fields.values()
    if fields.get("status") in words.ENDED and not worth_showing:
        return False
    if shape.layout.single and shape.holds in (words.SEATS, words.CURRENT):
        return line is not None
    only = {f: v for f, v in shape.defaults.items() if f not in shape.fields.values()}
    if "machine" in only:
        return bool(fields.get("machine") == reading.name_for(only["machine"]))
    return "name" not in only or name == reading.name_for(only["name"])
