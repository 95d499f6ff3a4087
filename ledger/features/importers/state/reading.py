"""Convert a document's rows to the ledger's fields, as inferred or as a mapping file says."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

from ledger.features.importers.rows import Row, nearest_name
from ledger.features.importers.state import dates, layout, mappings, trackers
from ledger.features.importers.state import shape as shapes
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.layout import KEEP_AS_TEXT, AmbiguousFile
from ledger.features.importers.state.shape import Shape
from ledger.features.importers.state.vocabulary import GROUP, META, plain
from ledger.features.plan import conditions
from ledger.features.plan import model as plan_model
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject, encode

_DERIVED_NAME_BYTES = 72
_JOINED = ("notes", "after", "labels", "criteria")
"""The fields that several columns may add to."""
T = TypeVar("T")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""An input method that was left on types ｍａｃ－１."""


class Line(NamedTuple):
    """One parsed row."""

    path: str
    number: int
    name: str
    fields: JsonObject
    """One for each field that the file has a key for. Links are still as they were typed."""
    is_shelved: bool = False
    """It is a draft or is archived, and its tracker may have given its id to another."""

    @property
    def place(self) -> str:
        return f"{one_line(self.path)}, row {self.number}"


class Sheet(NamedTuple):
    path: str
    shape: Shape
    others: list[str]
    """The keys that the file has besides its rows."""
    length: int
    left_out: list[Row]


class Context(NamedTuple):
    """What a file is read with."""

    mapping: JsonObject
    seats: Collection[str] = ()
    """Those that are known, since a seat's own file may lie in a folder named after it."""
    lacking: Collection[str] = ()
    """The fields that the ledger's revision does not have."""
    for_copy: bool = False
    """A copy is written back row for row, so nothing is flattened or translated."""


def drained(items: list[T]) -> Iterator[T]:
    """Yield each item and remove it from the list, so that a large plan is in memory only once."""
    items.reverse()
    while items:
        yield items.pop()


def sheet(
    path: str, value: Json, context: Context, numbers: Sequence[int] = (), of: str | None = None
) -> tuple[Sheet, list[Line]]:
    """`numbers` are those by which its editor knows its rows. `of` is its tracker, if known."""
    place = label = one_line(path)
    try:
        shape, rows, depths = _shaped(path, value, context, of)
        others = shape.layout.surroundings(value)
        shape.defaults.update(shapes.inherited(path, shape, others, context.seats) | shape.defaults)
        del value
        lines: dict[str, Line] = {}
        tree, left_out = _Tree(shape), []
        for number, raw, depth in zip(numbers or count(1), drained(rows), depths, strict=False):
            place = f"{label}, row {number}"
            if shapes.is_list(path) and _is_untitled(raw, shape):
                if not shape.tracker:  # It may be a footnote, or a task that slipped a column.
                    raise ValueError(
                        "it has no title. Give it one, or delete the row if it is no task"
                    )
                left_out.append(Row(place, skipped="it has no title"))
                continue
            if shapes.is_list(path):
                _check_list_row(raw, shape)
            is_shelved = of is not None and raw.get("folder") in ("archive", "drafts")
            found = Line(path, number, *tree.placed(raw, depth), is_shelved)
            if lines.setdefault(found.name, found) is not found:
                twin = lines[found.name].number
                raise ValueError(f"it and row {twin} are both named {found.name}. Rename one")
    except dates.AmbiguousDate as error:
        raise BadInput(
            f"{place}: {error}. Nothing was written.\nGive the order of day, month and year: "
            "--dates mdy, --dates dmy or --dates ymd.",
            code="unsure",
        ) from None
    except AmbiguousFile as error:
        raise BadInput(
            f"{place}: {error}. Nothing was written.\nSay so in a mapping file, and add --map FILE:"
            f"\n  {label}:\n    {one_line(error.setting)}",
            code="unsure",
        ) from None
    except ValueError as error:
        raise BadInput(f"{place}: {error}. Nothing was written.") from None
    tree.link(lines)
    reason = (
        "these tasks lie outside the rows. To import them, name their key in a map: rows: [KEY]"
    )
    outside = ((key, layout.tasks_in(key, item)) for key, item in others.items())
    left_out += [Row(f"{label}: {key}", skipped=reason, weight=n) for key, n in outside if n]
    return Sheet(path, shape, list(others), len(lines), left_out), list(lines.values())


def _shaped(
    path: str, value: Json, context: Context, of: str | None
) -> tuple[Shape, list[JsonObject], list[int]]:
    """A document's shape, its rows, and how deep each lies among subtasks."""
    settings = mappings.settings_for(path, context.mapping)
    holds = shapes.kind_of(path, value, settings)
    found = layout.locate(value, holds, settings.get("rows"))
    rows, tracker = found.rows(value), None
    depths = [0] * len(rows)
    if holds == words.TASKS and not context.for_copy:
        has_tags = found.inner == "tasks" and not found.path and isinstance(value, dict)
        of = trackers.TASK_MASTER if has_tags and "master" in value else of
        tracker = trackers.every()[of] if of else trackers.known_by({k for r in rows for k in r})
        flat = list(layout.nested(rows, {plain(key) for key in settings.get("fields", ())}))
        rows, depths = [dict(row) if tracker else row for row, _ in flat], [d for _, d in flat]
        if tracker:
            tags = {GROUP: META} if has_tags else {}
            settings = trackers.translate(tracker, rows, settings)
            settings["fields"] = tags | settings["fields"]
    return shapes.infer(holds, found, rows, settings, context.lacking, tracker), rows, depths


class _Tree:
    """Names rows whose ids count only within their parent, or within a tag of Task Master's."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._has_tags = bool(shape.tracker and shape.layout.inner and not shape.layout.path)
        self._above: list[tuple[str, JsonObject]] = []
        self._scopes: dict[str, list[str]] = {}

    def placed(self, raw: JsonObject, depth: int) -> tuple[str, JsonObject]:
        name, fields = _parse_row(raw, self._shape)
        del self._above[depth:]
        tag = [name_for(raw[GROUP])] if self._has_tags and raw[GROUP] != "master" else []
        scopes = [*(parent for parent, _ in self._above[-1:]), *tag]
        is_local = depth and (name.isdecimal() or name == name_for(fields["title"]))
        name = ".".join([*(scopes[:1] if is_local else tag), name])
        if depth:
            fields["parent"], parent = self._above[-1]
            if fields.get("priority") is None and "priority" in parent:
                fields["priority"] = parent["priority"]
        if tag:
            fields["labels"] = conditions.distinct_labels(
                [raw[GROUP], *(fields.get("labels") or ())]
            )
        if scopes:
            self._scopes[name] = scopes
        self._above.append((name, fields))
        return name, fields

    def link(self, lines: dict[str, Line]) -> None:
        """Let a link mean a sibling, or a task of the same tag, where there is one."""
        for name, scopes in self._scopes.items():
            after = lines[name].fields.get("after") or []
            for position, label in enumerate(after):
                near = (f"{scope}.{label}" for scope in scopes)
                outside = f"{scopes[-1]}.{label}" if scopes[-1] not in lines else label
                after[position] = next((e for e in near if e in lines and e != name), outside)


def _is_untitled(raw: JsonObject, shape: Shape) -> bool:
    titles = [raw.get(key) for key, field in shape.fields.items() if field == "title"]
    return shape.holds == words.TASKS and bool(titles) and not any(titles)


def _check_list_row(raw: JsonObject, shape: Shape) -> None:
    """Refuse several values where a field takes one."""
    for key, value in raw.items():
        if isinstance(value, list) and shape.fields[key] not in (META, *_JOINED):
            raise ValueError(f"two columns are called {shown(key)}, and they differ. Rename one")
        is_owner = shape.fields[key] == "owner" and key != "(owner)"
        if is_owner and len(_several("owner", value) or ()) > 1:
            raise AmbiguousFile(f"a task has one owner, not {shown(value)}", _as_text(key))


def _as_text(key: str) -> str:
    """The line of a mapping file that keeps a key's values as they are."""
    return f"fields: {{{encode(key)}: meta}}"


def _parse_row(raw: JsonObject, shape: Shape) -> tuple[str, JsonObject]:
    """Parse a row into its name and fields, adding its status and priority words to `shape`."""
    given, meta = _by_field(raw, shape)
    given |= {field: value for field, value in shape.defaults.items() if given.get(field) is None}
    if isinstance(given.get("task"), dict):
        meta["task"] = nested = given.pop("task")
        within = {field: nested[key] for field, key in keys_within(nested).items()}
        given = within | {f: v for f, v in given.items() if v is not None or f not in within}
    label = text(given.pop("name", None))
    fields = {}
    for field, value in given.items():
        try:
            fields[field] = understood(field, value, shape)
        except AmbiguousFile as error:
            keys = [key for key in raw if shape.fields[key] == field and raw[key] == value]
            if not keys or error.setting != KEEP_AS_TEXT:
                raise
            raise AmbiguousFile(str(error), _as_text(keys[0])) from None
    if shape.holds == words.SEATS and any(plain(str(v)) in words.RETIRED for v in meta.values()):
        fields["retired"] = True
    if shape.tracker and fields.get("status") == plan_model.BLOCKED:
        fields["blocked"] = f"{given['status']} in {shape.tracker.name}"
    if shape.holds in (words.GOALS, words.TASKS):
        label, fields["title"] = label or fields.get("title"), fields.get("title") or label
    if not label:
        which = "seat" if shape.holds in (words.SEATS, words.CURRENT) else "name or title"
        raise AmbiguousFile(
            f"it gives no {which}", "fields: {KEY: name}  # or: defaults: {name: NAME}"
        )
    if shape.holds == words.SEATS and "machine" not in fields:
        raise AmbiguousFile("no key says which machine", "fields: {KEY: machine}")
    return name_for(label), fields | {META: meta or None}


def _by_field(raw: JsonObject, shape: Shape) -> tuple[JsonObject, JsonObject]:
    """A row's values by their fields, and the rest. A tracker's empty columns are not kept."""
    given: JsonObject = dict.fromkeys(f for f in shape.fields.values() if f != META)
    meta: JsonObject = {}
    for key, value in raw.items():
        if (field := shape.fields[key]) == META:
            meta |= {} if shape.tracker and _is_blank(value) else {meta_key(key, shape): value}
        elif _is_blank(value) or value == given[field]:
            continue
        elif given[field] is None:
            given[field] = value
        elif field == "notes":
            given[field] = f"{text(given[field])}\n\n{key}: {text(value)}"
        elif field in _JOINED:
            both = (understood(field, each, shape) or () for each in (given[field], value))
            given[field] = [item for each in both for item in each]
        elif plain(str(value)) != plain(str(given[field])):
            meta[meta_key(key, shape)] = value
    return given, meta


def meta_key(key: str, shape: Shape) -> str:
    if key == GROUP and shape.layout.path:
        return shape.layout.path[-1]
    return key.strip("()") if key in (words.KEY, words.VALUE, GROUP) else key


def keys_within(nested: JsonObject) -> dict[str, str]:
    """Map each field to its key in a task object that is nested in a seat's row."""
    found: dict[str, str] = {}
    for field in ("name", "title", "status", "proven", "next"):
        known = words.FIELDS[words.TASKS][field].all
        keys = [key for word in known for key in nested if plain(key) == word]
        found |= {"task" if field == "name" else field: keys[0]} if keys else {}
    return found


def _is_blank(value: Json) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def name_for(label: str) -> str:
    """Derive a name from a label.

    An id keeps its spelling as far as a name allows. A sentence is also cut short.
    """
    label = label if label.isascii() else label.translate(_HALF_WIDTH)
    name = nearest_name(label)
    if name != names.fold(label.strip()):
        name = re.sub("-{2,}", "-", name)
        if " " in label.strip() or not label.isascii():
            name = name.encode()[:_DERIVED_NAME_BYTES].decode(errors="ignore").rstrip("-")
    if not name:
        raise ValueError(f"{shown(label)} cannot be made into a name")
    return name


def understood(field: str, value: Json, shape: Shape) -> Json:
    if _is_blank(value):
        return None
    match field:
        case "status":
            return _status(value, shape)
        case "priority":
            return _priority(value, shape)
        case "retired":
            return _flag(field, value)
        case "due":
            return (date := _one(field, value)) and _deadline(date, shape)
        case "machine" | "owner":
            return (label := _one(field, value)) and name_for(label)
        case "task" | "goal" | "parent":
            return _one(field, value)
        case "after":
            return _several(field, value)
        case "labels":
            return conditions.distinct_labels(_several(field, value) or ())
        case "criteria":
            return [*filter(None, map(text, value if isinstance(value, list) else [value]))] or None
    return text(value)


def _deadline(date: str, shape: Shape) -> str:
    """A tracker writes a day as its midnight."""
    date = re.sub(r"(?i) (12:00(:00)? ?AM|0?0:00(:00)?)$", "", date) if shape.tracker else date
    try:
        return dates.deadline(date, shape.dates)
    except dates.AmbiguousDate:
        raise
    except ValueError as error:
        way_out = "Write it as 2026-09-11, or keep it as text"
        raise AmbiguousFile(f"{error}. {way_out}", KEEP_AS_TEXT) from None


def text(value: Json) -> str | None:
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return "\n".join(filter(None, map(text, value))) or None
    return None if _is_blank(value) else value.strip() if isinstance(value, str) else encode(value)


def _one(field: str, value: Json) -> str | None:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict | list | bool):
        raise AmbiguousFile(f"its {field} is {shown(value)}, not one name", KEEP_AS_TEXT)
    return None if plain(text(value) or "") in words.NOBODY else text(value)


def _several(field: str, value: Json) -> list[str] | None:
    items = re.split("[,;，；、\n]", value) if isinstance(value, str) else value
    labels = (_one(field, item) for item in (items if isinstance(items, list) else [items]))
    return list(filter(None, labels)) or None


def _flag(field: str, value: Json) -> bool | None:
    if plain(str(value)) not in (*words.YES, *words.NO):
        raise AmbiguousFile(f"its {field} is {shown(value)}, not yes or no", KEEP_AS_TEXT)
    return plain(str(value)) in words.YES or None


def _status(value: Json, shape: Shape) -> str:
    of_goal, word = shape.holds == words.GOALS, text(value) or ""
    meanings = (plan_model.GOAL_OPEN, plan_model.GOAL_CLOSED) if of_goal else plan_model.STATUSES
    known = words.GOAL_STATUSES if of_goal else words.TASK_STATUSES
    if shape.statuses.get(word) in meanings:
        return shape.statuses[word]
    told = {plain(k): meaning for k, meaning in shape.statuses.items() if meaning in meanings}
    ticked = words.FIELDS[shape.holds]["status"].spare
    spelled = plain(word)
    if isinstance(value, bool) or any(plain(key) in ticked for key in shape.fields):
        spelled = "done" if spelled in words.YES else "todo" if spelled in words.NO else spelled
    status = told.get(plain(word)) or known.get(spelled)
    if status is None:
        choices = " or ".join(meanings)
        raise AmbiguousFile(
            f"{shown(word)} is no status known here", f"statuses: {{{word}: {choices}}}"
        )
    shape.statuses[word] = status
    return status


def _priority(value: Json, shape: Shape) -> int | None:
    word = text(value) or ""
    known = words.PRIORITIES | {plain(k): number for k, number in shape.priorities.items()}
    digits = re.fullmatch(r"[pPｐＰ]?(-?\d{1,6})(\.0+)?", word)
    if digits and word not in shape.priorities:
        return int(digits[1])
    if plain(word) in known:
        return shape.priorities.setdefault(word, known[plain(word)])
    if plain(word) in words.NOBODY:
        return None
    raise AmbiguousFile(
        f"{shown(word)} is no priority known here", f"priorities: {{{word}: NUMBER}}"
    )
