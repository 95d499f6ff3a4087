"""Which state files to read, what each holds, and what its keys mean."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from ledger.features.importers.state import dates
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.layout import AmbiguousFile, Layout, tasks_in
from ledger.features.importers.state.trackers import Tracker
from ledger.features.importers.state.vocabulary import GROUP, KEY, META, VALUE, plain
from ledger.kernel import names
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, present

SPREADSHEETS, CHECKLISTS = (".csv", ".tsv"), (".md", ".markdown")
_INHERITED = {words.SEATS: "machine", words.TASKS: "goal", words.CURRENT: "name"}


class Shape(NamedTuple):
    holds: str
    layout: Layout
    fields: dict[str, str]
    """The field that each key stands for, or `meta`."""
    statuses: dict[str, str]
    priorities: dict[str, int]
    defaults: dict[str, str]
    """For the rows that do not give a field themselves."""
    dates: str | None
    """The order of a date's parts, where the year does not lead."""
    tracker: Tracker | None

    def to_mapping(self) -> JsonObject:
        """Return this shape as the settings of a mapping file."""
        rest = {name: getattr(self, name) or None for name in self._fields[2:-1]}
        return present(holds=self.holds, rows=self.layout.path, **rest)


def kind_by_name(path: str) -> str | None:
    name = plain(os.path.basename(path))
    return next((k for k, parts in words.FILE_NAMES.items() if any(p in name for p in parts)), None)


def is_list(path: str) -> bool:
    """Whether a file is a spreadsheet or a checklist."""
    return path.lower().endswith((*SPREADSHEETS, *CHECKLISTS))


def _kind_of_list(path: str, rows: list[JsonObject]) -> str:
    """Tasks, unless both its name and its columns say otherwise."""
    named, keys = kind_by_name(path), {plain(key) for row in rows[:1] for key in row}
    if named is None or path.lower().endswith(CHECKLISTS):
        return words.TASKS
    telling = {words.SEATS: "machine", words.CURRENT: "name"}.get(named)
    return words.TASKS if telling and not keys & {*words.FIELDS[named][telling].sure} else named


def kind_of(path: str, value: Json, settings: JsonObject) -> str:
    if is_list(path) and "holds" not in settings:
        return _kind_of_list(path, value)
    if holds := settings.get("holds") or kind_by_name(path):
        return str(holds)
    keys = {plain(key) for key in value} if isinstance(value, dict) else set()
    found = [kind for kind in words.KINDS[:3] if keys & set(words.CONTAINERS[kind])]
    if len(found) != 1:
        raise AmbiguousFile(
            "its name does not say what it holds", f"holds: {' or '.join(words.KINDS)}"
        )
    return found[0]


def infer(
    holds: str,
    layout: Layout,
    rows: list[JsonObject],
    settings: JsonObject,
    lacking: Collection[str],
    tracker: Tracker | None,
) -> Shape:
    """Infer what the rows' keys mean. Those of the fields in `lacking` stay in `meta`."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    told = {_word(key): field for key, field in settings.get("fields", {}).items()}
    told |= settings.get("fields", {})
    fields = {key: told.get(key) or told[_word(key)] for key in keys if {key, _word(key)} & {*told}}
    if stray := [f for f in fields.values() if f != META and f not in words.FIELDS[holds]]:
        known = " or ".join([*words.FIELDS[holds], META])
        raise AmbiguousFile(f"{holds} have no field {stray[0]}", f"fields: {{KEY: {known}}}")
    explicit = set(fields)
    fields = _by_position(holds, layout, rows, keys) | fields
    for field in (f for f in words.FIELDS[holds] if f not in lacking):
        fields |= _keys_for(field, holds, rows, [k for k in keys if k not in fields], fields)
    if holds == words.TASKS and "status" not in fields.values():
        vague = (key for key in keys if key not in fields and plain(key) in words.PROGRESS)
        fields |= {key: "status" for key in vague if _all_statuses(rows, key)}
    fields = {key: fields.get(key, META) for key in keys}
    _check_rest(holds, rows, {k: f for k, f in fields.items() if k not in explicit}, fields)
    statuses, priorities, defaults = (
        dict(settings.get(name, {})) for name in ("statuses", "priorities", "defaults")
    )
    dated = [key for key, field in fields.items() if field == "due"]
    dated += [key for key in keys if tracker and dated and plain(key).startswith(words.DATED)]
    order = settings.get("dates") or dates.order_of(str(r.get(k)) for k in dated for r in rows)
    return Shape(holds, layout, fields, statuses, priorities, defaults, order, tracker)


def _word(key: str) -> str:
    """Keys of our own making, such as `(key)`, stand apart from a file's `key`."""
    return key.lower() if re.fullmatch(r"\(\w+\)", key) else plain(key)


def _all_statuses(rows: list[JsonObject], key: str) -> bool:
    values = [row[key] for row in rows if row.get(key) is not None]
    return bool(values) and all(plain(str(value)) in words.TASK_STATUSES for value in values)


def _by_position(
    holds: str, layout: Layout, rows: list[JsonObject], keys: list[str]
) -> dict[str, str]:
    """Infer which fields a bare value and a group's label stand for."""
    found = {}
    if GROUP in keys:
        named = words.GROUPS[holds].get(plain(layout.path[-1])) if layout.path else None
        by_words = "status" if _all_statuses(rows, GROUP) else named
        found[GROUP] = "machine" if holds == words.SEATS else by_words or ""
    if VALUE in keys and holds == words.SEATS:
        found[VALUE] = "machine" if KEY in keys and GROUP not in keys else "name"
    elif VALUE in keys and holds == words.CURRENT:
        found[VALUE] = "task"
    elif VALUE in keys:
        found[VALUE] = "status" if KEY in keys and _all_statuses(rows, VALUE) else "title"
    return found


def _keys_for(
    field: str, holds: str, rows: list[JsonObject], free: list[str], taken: dict[str, str]
) -> dict[str, str]:
    sure, spare = words.FIELDS[holds][field]
    if field == "title" and not any(_word(k) in spare for k, f in taken.items() if f == "name"):
        spare += words.DESCRIPTIONS if holds != words.CURRENT else ()
    chosen = [key for key, meaning in taken.items() if meaning == field]
    told = bool(chosen)
    for word in (*sure, *spare):
        for key in (key for key in free if _word(key) == word):
            pairs = [(r[key], r[c], c) for r in rows for c in chosen if r.get(key) and r.get(c)]
            clash = next((c for a, b, c in pairs if plain(str(a)) != plain(str(b))), None)
            if clash and word in sure and not told:
                raise AmbiguousFile(
                    f"both {shown(clash)} and {shown(key)} could be the {field}, and they differ",
                    f"fields: {{{clash}: {field}, {key}: meta}}",
                )
            beside = any(key in row and other in row for row in rows for other in chosen)
            if not beside or (pairs and not clash and (word in sure or field == "name")):
                chosen.append(key)
    return dict.fromkeys(chosen, field)


def _check_rest(
    holds: str, rows: list[JsonObject], inferred: dict[str, str], fields: dict[str, str]
) -> None:
    """Refuse where keeping a key in `meta`, or reading it as usual, would hide what it means."""
    if inferred.get(GROUP) == "":
        raise AmbiguousFile(
            "its tasks lie in groups", f"fields: {{{GROUP}: goal or owner or meta}}"
        )
    if holds == words.SEATS and inferred.get(VALUE) == "machine":
        by_key, by_value = (_look_like_machines(rows, key) for key in (KEY, VALUE))
        if by_key and not by_value:
            raise AmbiguousFile(
                "its keys look like machines, and its values like seats",
                f"fields: {{{KEY}: machine, {VALUE}: name}}",
            )
    for key in (key for key, field in inferred.items() if field == META):
        if holds == words.TASKS and "status" not in fields.values() and _all_statuses(rows, key):
            raise AmbiguousFile(
                f"{shown(key)} holds status words", f"fields: {{{key}: status or meta}}"
            )
        if holds in (words.TASKS, words.GOALS) and any(tasks_in(key, row.get(key)) for row in rows):
            raise AmbiguousFile(
                f"{shown(key)} holds tasks within {holds}, which would not arrive as tasks. Move "
                "them to a plan's own list, or list them as objects under `subtasks` and leave "
                "out --cutover. Or keep them as text",
                f"fields: {{{key}: meta}}",
            )


def _look_like_machines(rows: list[JsonObject], key: str) -> bool:
    return all(any(h in plain(str(row.get(key))) for h in words.MACHINE_HINTS) for row in rows)


def inherited(
    path: str, shape: Shape, around: JsonObject, seats: Collection[str]
) -> dict[str, str]:
    """Find a machine, goal or seat that the file or its folder names once, for all rows."""
    if not (field := _INHERITED.get(shape.holds)):
        return {}
    sure = words.FIELDS[shape.holds][field].sure
    texts = [v for k, v in around.items() if plain(k) in sure and isinstance(v, str) and v]
    folder = names.fold(os.path.basename(os.path.dirname(os.path.abspath(path))))
    if shape.holds == words.CURRENT and "name" not in shape.fields.values() and folder in seats:
        texts.append(folder)
    return {field: texts[0]} if texts else {}
