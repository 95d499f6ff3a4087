"""Where a document's rows lie (in a list, a map, groups, or alone), and how it writes dates."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.vocabulary import GROUP, KEY, VALUE, plain
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject

_DEFINING = ("machine", "title", "task", "proven", "next")
_LABELS = ("machine", "name", "title")

KEEP_AS_TEXT = "fields: {KEY: meta}"


class AmbiguousFile(ValueError):
    """The file is ambiguous. `setting` is the part of a mapping file that would resolve it."""

    def __init__(self, problem: str, setting: str) -> None:
        super().__init__(problem)
        self.setting = setting


class Layout(NamedTuple):
    path: list[str]
    """The keys that lead from the top to the rows."""
    single: bool = False
    grouped: bool = False
    inner: str | None = None
    """The key under which a group holds its rows."""
    label: str | None = None
    """The key that names a group, where the groups are a list."""

    def node(self, value: Json) -> Json:
        for key in self.path:
            value = value[key]
        return value

    def groups(self, value: Json) -> Iterator[tuple[str | None, Json]]:
        """Each list or map of rows, with its label."""
        node = self.node(value)
        if not self.grouped:
            yield None, [node] if self.single else node
            return
        for key, group in entries(node):
            label = group.get(self.label) if key is None else key
            yield str(label), group.get(self.inner) if self.inner and group else group

    def rows(self, value: Json) -> list[JsonObject]:
        """Each row as an object, with what surrounds it under KEY and GROUP."""
        found = []
        for label, holder in self.groups(value):
            for key, row in entries(holder):
                around = {name: v for name, v in ((KEY, key), (GROUP, label)) if v is not None}
                fields = row if isinstance(row, dict) else {VALUE: row}
                found.append(around | fields if around else fields)
        return found

    def surroundings(self, value: Json) -> JsonObject:
        """What the document holds besides its rows."""
        found: JsonObject = {}
        holders = [holder for _, holder in self.groups(value)]
        for key in self.path:
            found |= {name: item for name, item in value.items() if name != key}
            value = value[key]
        for holder in () if self.single else (value, *holders):
            if isinstance(holder, dict):
                found |= {key: item for key, item in holder.items() if is_bookkeeping(key, item)}
        for _, group in entries(value) if self.inner else ():
            found |= {k: v for k, v in (group or {}).items() if k not in (self.inner, self.label)}
        return found


def is_bookkeeping(key: str, value: Json) -> bool:
    noted = plain(key) in words.BOOKKEEPING and not isinstance(value, dict)
    return noted or key.startswith(("_", "$")) or plain(key) in ("meta", "metadata")


def entries(holder: Json) -> list[tuple[str | None, Json]]:
    if isinstance(holder, dict):
        return [(key, row) for key, row in holder.items() if not is_bookkeeping(key, row)]
    rows = holder if isinstance(holder, list) else [holder or None]  # One may stand for a list.
    return [(None, row) for row in rows if row is not None]


def locate(value: Json, holds: str, path: list[str] | None) -> Layout:
    path = _path(value, holds) if path is None else path
    try:
        node = Layout(path).node(value)
    except (KeyError, TypeError):
        raise AmbiguousFile(f"it has nothing under {shown(path)}", "rows: [KEY]") from None
    if node is not None and not isinstance(node, dict | list):
        raise AmbiguousFile("it holds neither a list nor a map of rows", "rows: [KEY]")
    if isinstance(node, dict) and _is_one_row(node, holds):
        return Layout(path, single=True)
    return _grouped(path, entries(node), holds) or Layout(path)


def _path(value: Json, holds: str) -> list[str]:
    path: list[str] = []
    known = (*words.CONTAINERS[holds], *words.WRAPPERS)
    while isinstance(value, dict) and not (holds == words.CURRENT and _has_progress(value)):
        nested = [key for key, item in value.items() if isinstance(item, dict | list | None)]
        keys = [key for key in nested if plain(key) in known]
        keys = keys or [key for key in nested if plain(key) in words.GROUPS.get(holds, ())]
        if len(keys) > 1:
            raise AmbiguousFile(f"its rows may be under {' or '.join(keys)}", f"rows: [{keys[0]}]")
        if not keys or (holds != words.TASKS and _is_one_row(value, holds) and not value[keys[0]]):
            break
        path.append(keys[0])
        value = value[keys[0]]
    return path


def _has_progress(node: JsonObject) -> bool:
    """Whether an object has progress keys.

    Then it is a seat's row, even with a nested `current_task`.
    """
    fields = words.FIELDS[words.CURRENT]
    return any(plain(key) in (*fields["proven"].sure, *fields["next"].sure) for key in node)


def _is_one_row(node: JsonObject, holds: str) -> bool:
    fields = words.FIELDS[holds]
    defining = {k for f in _DEFINING if f in fields for k in fields[f].all}
    return any(
        plain(key) in defining and (holds == words.CURRENT or not isinstance(item, dict | list))
        for key, item in node.items()
    )


def _grouped(path: list[str], found: list[tuple[str | None, Json]], holds: str) -> Layout | None:
    groups = [group for _, group in found if group is not None]
    if holds not in words.GROUPS or not groups:
        return None
    keyed = found[0][0] is not None
    if keyed and all(isinstance(group, list) for group in groups):
        return Layout(path, grouped=True)
    if not all(isinstance(group, dict) for group in groups):
        return None
    if keyed and holds == words.TASKS and all(_is_column(key, group) for key, group in found):
        return Layout(path, grouped=True)
    inner = {k for g in groups for k in g if plain(k) in words.CONTAINERS[holds] and _nests(g[k])}
    named_so = bool(path) and plain(path[-1]) in words.GROUPS[holds]
    are_tags = keyed and not any(_is_one_row(group, holds) for group in groups)
    if len(inner) != 1 or not (named_so or are_tags or holds == words.SEATS):
        return None
    label = None if keyed else _label(groups, holds)
    return Layout(path, grouped=True, inner=inner.pop(), label=label)


def nested(rows: list[JsonObject], kept: Collection[str]) -> Iterator[tuple[JsonObject, int]]:
    """Each row and then its subtasks, with its depth. What is under a key in `kept` stays there."""
    for row in rows:
        keys = [key for key in row if plain(key) in words.SUBTASKS and plain(key) not in kept]
        keys = [
            k for k in keys if _nests(row[k]) and all(type(r) is dict for _, r in entries(row[k]))
        ]
        yield {key: value for key, value in row.items() if key not in keys} if keys else row, 0
        for key in keys:
            around = {GROUP: row[GROUP]} if GROUP in row else {}
            within = nested([around | each for each in Layout([]).rows(row[key])], kept)
            yield from ((each, depth + 1) for each, depth in within)


def tasks_in(key: str, value: Json) -> int:
    """How many things that look like tasks a key's value holds, however deep."""
    if not _nests(value):
        return 0
    items = [item for _, item in entries(value)]
    if plain(key) in (*words.SUBTASKS, "tasks", "任务列表"):
        return len(items)
    if plain(key) in words.CONTAINERS[words.TASKS] and any(type(each) is dict for each in items):
        return len(items)
    listed = [each for each in items if isinstance(each, dict) and _is_one_row(each, words.TASKS)]
    if count := sum(
        plain(k) in words.FIELDS[words.TASKS]["status"].sure for e in listed for k in e
    ):
        return count
    return sum(tasks_in(name or "", item) for name, item in entries(value))


def _is_column(key: str | None, group: Json) -> bool:
    """Whether a group is like a kanban column: a status, and under it tasks by name."""
    is_status = plain(key or "") in words.TASK_STATUSES
    return is_status and not _is_one_row(group or {}, words.TASKS)


def _nests(value: Json) -> bool:
    return isinstance(value, dict | list)


def _label(groups: list[JsonObject], holds: str) -> str:
    fields = words.FIELDS[holds]
    known = [w for name in _LABELS if name in fields for w in fields[name].all]
    for word in (*known, *words.PHASES):
        for key in groups[0]:
            if plain(key) == word and all(group.get(key) not in (None, "") for group in groups):
                return key
    raise AmbiguousFile("its rows lie in groups that have no names", "rows: [KEY]")
