"""A tracker's own export, read by its description in trackers.toml."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.vocabulary import META, plain
from ledger.features.plan import model as task
from ledger.kernel.values import Json, JsonObject

TASK_MASTER, BACKLOG = "Task Master", "Backlog.md"
OTHER_ASSIGNEES = "other_assignees"
"""The key in a task's `meta` for all but the first, who is its owner."""


class Tracker(NamedTuple):
    name: str
    known_by: Sequence[Sequence[str]] = ()
    id: Sequence[str] = ()
    alias: Sequence[str] = ()
    owner: Sequence[str] = ()
    parent: Sequence[str] = ()
    after: Sequence[str] = ()
    before: Sequence[str] = ()
    fields: dict[str, str] | None = None
    status: Sequence[JsonObject] = ()
    otherwise: str = task.BLOCKED
    owner_list: bool = False
    strict: bool = False


@cache
def every() -> dict[str, Tracker]:
    described = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: Tracker(name, **description) for name, description in described.items()}


def known_by(keys: Iterable[str]) -> Tracker | None:
    has = set(map(plain, keys))
    fitting = (t for t in every().values() for each in t.known_by if has >= set(map(plain, each)))
    return next(fitting, None)


def translate(tracker: Tracker, rows: list[JsonObject], settings: JsonObject) -> JsonObject:
    """Add to each row what follows from its columns, under keys such as `(status)`.

    Returns the user's `settings`, with those that read such rows. The columns stay, for `meta`.
    """
    keys = {plain(key): key for row in rows for key in row}
    own = settings.get("fields", {})
    told = {plain(key) for key in own if not key.startswith("(")}
    statuses = dict(settings.get("statuses", {}))
    fields = dict(tracker.fields or {}) | {rule["column"]: META for rule in tracker.status}

    def cells(row: JsonObject, columns: Iterable[str]) -> list[str]:
        values = (row.get(keys.get(plain(column), "")) for column in columns)
        items = (item for each in values for item in (each if isinstance(each, list) else [each]))
        named = (e.get("login") or e.get("name") if isinstance(e, dict) else e for e in items)
        return [str(item).strip() for item in named if item not in (None, "")]

    def add(field: str, columns: Sequence[str], values: Iterable[Json]) -> None:
        present = {plain(column) for column in columns} & keys.keys()
        is_overruled = present & told or field in own.values()
        if present and (f"({field})" in own or not is_overruled):
            fields.update(dict.fromkeys(columns, META) | {f"({field})": field})
            for row, value in zip(rows, list(values), strict=True):
                row[f"({field})"] = value

    ids = [next(map(_short, cells(row, tracker.id or ("id", "task id"))), None) for row in rows]
    pairs = zip(rows, ids, strict=True)
    known = {
        _number(e): id_ for row, id_ in pairs if id_ for e in (id_, *cells(row, tracker.alias))
    }

    def links(row: JsonObject, columns: Iterable[str]) -> list[str]:
        whole = (known.get(_number(cell), cell) for cell in cells(row, columns))
        return [each.strip() for cell in whole for each in re.split("[,;]", cell) if each.strip()]

    blockers: dict[str | None, list[str | None]] = {}
    for row, id_ in zip(rows, ids, strict=True):
        for follower in links(row, tracker.before):
            blockers.setdefault(follower, []).append(id_)
    people = links if tracker.owner_list else cells
    owners = [next(filter(None, (people(r, [c]) for c in tracker.owner)), []) for r in rows]
    parents = (next(map(_short, cells(row, tracker.parent)), "") for row in rows)
    after = (links(r, tracker.after) + blockers.get(i, []) for r, i in zip(rows, ids, strict=True))
    add("name", tracker.id, ids)
    add("owner", tracker.owner, (next(map(_person, each), None) for each in owners))
    for row, each in zip(rows, owners, strict=True):
        row |= {OTHER_ASSIGNEES: each[1:]} if each[1:] and "(owner)" in row else {}
    add("parent", tracker.parent, (known.get(_number(each), each) for each in parents))
    add("after", (*tracker.after, *tracker.before), after)
    levels = sorted(key for key in keys if re.fullmatch(r"title\d", key))
    outline = [[next(iter(cells(row, [level])), None) for level in levels] for row in rows]
    add("title", levels, (next(filter(None, titles), None) for titles in outline))
    add("parent", levels, _parents_by_level(outline, ids))
    columns = [rule["column"] for rule in tracker.status]
    said = ({column: "".join(cells(row, [column])[:1]) for column in columns} for row in rows)
    add("status", columns, (_status_word(tracker, each, statuses) for each in said))
    kept = {key: field for key, field in fields.items() if key[0] == "(" or plain(key) not in told}
    return settings | {"fields": kept | own, "statuses": statuses}


def _short(id_: str) -> str:
    """`shop-12` for the address of issue 12 in the repository `shop`."""
    return re.sub(r"^https?://.*/([^/]+)/(?:issues|pull)/(\d+)$", r"\1-\2", id_)


def _number(id_: str) -> Decimal | str:
    """An id as it was before a spreadsheet formatted it, as in `10,001` or `1.0001E+04`."""
    digits = re.sub(r"[,.\s](?=\d{3}\b)", "", id_)
    return Decimal(digits) if re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d\d?)?", digits) else id_


def _person(text: str) -> str:
    """`Ann Lee` of `Ann Lee <ann@shop.test>`, and `ann` of the address alone."""
    return re.sub(r"(?<=\S)(\s*<.*>|@\S+\.\w+)$", "", text)


def _parents_by_level(outline: list[list[str | None]], ids: list[str | None]) -> Iterable[Json]:
    """In a tree's export, the column that holds a row's title says how deep it lies."""
    above: list[str | None] = []
    for titles, id_ in zip(outline, ids, strict=True):
        del above[next((depth for depth, title in enumerate(titles) if title), 0) :]
        yield above[-1] if above else None
        above.append(id_)


def _status_word(tracker: Tracker, said: dict[str, str], meanings: dict[str, str]) -> str | None:
    """Return the word that decides a row's status, and add what it means to `meanings`."""
    unknown = None
    for rule in (rule for rule in tracker.status if said[rule["column"]]):
        word = said[rule["column"]]
        listed = {each: status for status in task.STATUSES for each in rule.get(status, ())}
        status = next((s for each, s in listed.items() if plain(each) == plain(word)), None)
        if "*" in listed and plain(word) not in words.NO:
            word, status = rule["column"], listed["*"]
        elif not listed:
            unknown, usual = unknown or word, words.TASK_STATUSES.get(plain(word))
            usual = next((s for w, s in meanings.items() if plain(w) == plain(word)), usual)
            status = usual if usual in rule.get("among", task.STATUSES) else None
        if status:
            meanings.setdefault(word, status)
            return word
    if unknown:
        word = f"{unknown} (open)" if plain(unknown) in words.TASK_STATUSES else unknown
        meanings.setdefault(unknown := word, tracker.otherwise)
    return unknown
