"""beads' `issues.jsonl`: a snapshot of every issue, each of which becomes a task as it stands."""

import json
import marshal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from ledger.features.importers import links, rows, snapshots
from ledger.features.importers.rows import Row, reading
from ledger.features.importers.snapshots import Wanted
from ledger.features.plan import conditions
from ledger.features.plan import model as task
from ledger.inputs.source import Located
from ledger.kernel.model import schemas
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, present
from ledger.service.client import Client
from ledger.storage.replica import clock

PARENT = "parent-child"
_DEPTH = 50
"""How far down beads passes on a parent's blockers."""
_FAILURES = (
    *("failed", "rejected", "wontfix", "won't fix", "cancelled", "canceled"),
    *("abandoned", "blocked", "error", "timeout", "aborted"),
)
"""beads takes an issue to have failed if its reason for closing has one of these."""
SOURCE = "beads"
_MAPPED = ("id", "title", "description", "status", "priority")
_TIMES = ("created_at", "updated_at", "closed_at")


class Link(NamedTuple):
    kind: str
    target: str
    """The id, as beads spells it."""
    name: str
    gate: Json
    """The link's `metadata`: an object, or its JSON text."""


class Standing(NamedTuple):
    """As much of an issue as decides what it holds back."""

    status: str
    has_failed: bool
    deferred_until: str | None
    links: tuple[Link, ...]

    @property
    def holds_back(self) -> bool:
        return self.status not in ("closed", "pinned")


def has_failed(status: str, close_reason: Json) -> bool:
    return status == "closed" and any(word in str(close_reason).lower() for word in _FAILURES)


class Holds:
    def __init__(self, issues: Mapping[str, Standing]) -> None:
        self._issues = issues
        self._children: dict[str, list[str]] = {}
        for name in issues:
            for parent in self.parents(name):
                self._children.setdefault(parent, []).append(name)

    def after(self, name: str) -> list[str]:
        """The issues that must close first: its own blockers, and the open ones of its parents."""
        found = list(self._blockers(name))
        for parent in self._ancestors(name):
            inherited = (each for each in self._blockers(parent) if self._is_open(each))
            # An epic may wait for its own children, which must not then wait for each other.
            found += [e for e in inherited if e != name and parent not in self._ancestors(e)]
        return list(dict.fromkeys(found))

    def condition(self, name: str) -> str | None:
        """Why it is held back, where no order of tasks can say so."""
        for each in (name, *self._ancestors(name)):
            if reason := next(self._conditions(each), None):
                return reason if each == name else f"its parent {each} {reason}"
        return None

    def start(self, name: str) -> str | None:
        deferred = (self._issues[each].deferred_until for each in (name, *self._ancestors(name)))
        return max(filter(None, deferred), default=None)

    def _is_open(self, name: str) -> bool:
        return name in self._issues and self._issues[name].holds_back

    def parents(self, name: str) -> list[str]:
        return [link.name for link in self._issues[name].links if link.kind == PARENT]

    def _ancestors(self, name: str) -> list[str]:
        """Those that pass a hold on to it. A closed issue neither passes nor takes one."""
        found, level = [name], [name] if self._is_open(name) else []
        for _ in range(_DEPTH):
            above = dict.fromkeys(parent for each in level for parent in self.parents(each))
            if not (level := [each for each in above if self._is_open(each) and each not in found]):
                break
            found += level
        return found[1:]

    def _blockers(self, name: str) -> Iterator[str]:
        for link in self._issues[name].links:
            gate = _gate(link)
            is_pinned = link.name in self._issues and self._issues[link.name].status == "pinned"
            if (
                link.kind == "blocks" or gate.get("also_blocks") in (True, "true")
            ) and not is_pinned:
                yield link.name
            if link.kind == "waits-for" and gate.get("gate") != "any-children":
                yield from self._awaited(name, link)

    def _awaited(self, name: str, link: Link) -> list[str]:
        children = self._children.get(link.name, ())
        return [each for each in children if each != name and self._issues[each].status != "pinned"]

    def _conditions(self, name: str) -> Iterator[str]:
        for link in self._issues[name].links:
            other = self._issues.get(link.name)
            if link.kind == "conditional-blocks" and other and not other.has_failed:
                yield f"runs only if {link.name} fails"
            if _gate(link).get("gate") == "any-children":
                children = self._awaited(name, link)
                if children and all(map(self._is_open, children)):
                    yield f"waits for any one child of {link.name}"


def _gate(link: Link) -> JsonObject:
    gate = link.gate if link.kind == "waits-for" else None
    with suppress(ValueError, RecursionError):
        gate = json.loads(gate) if isinstance(gate, str) else gate
    return gate if isinstance(gate, dict) else {}


_STATUSES = {
    "open": task.TODO,
    "in_progress": task.IN_PROGRESS,
    "hooked": task.IN_PROGRESS,
    "review": task.REVIEW,
    "closed": task.DONE,
}
"""Any other (blocked, deferred, pinned, a project's own) is not ready in beads, and is blocked."""


class Issues:
    """The issues of a beads export.

    Only names and links stay in memory. The issues wait in a temporary file.
    """

    def __init__(self, client: Client, project: str | None) -> None:
        self._client, self._project = client, project
        self._takes_dates = client.read(lambda s: schemas.allows(s, "snapshot.task", "due"))
        self._takes_parents = client.read(lambda s: schemas.allows(s, "snapshot.task", "parent"))
        self._offsets: dict[str, int] = {}
        self._issues: dict[str, Standing] = {}
        self._latest: dict[str, tuple[tuple[bool, bool, str], str]] = {}
        self.dangling: list[JsonObject] = []
        """Complete once `rows` has ended."""

    def rows(self, issues: Iterable[Located]) -> Iterator[Row]:
        with TemporaryFile() as spill:
            for place, issue in issues:
                with reading(place):
                    yield from self._set_down(place, issue, spill)
            holds = Holds(self._issues)
            after, parents = self._linked(holds)
            order, loops = links.untangle(after, parents)
            looping = {name: list(each) for name, each in groupby(loops, itemgetter(0))}
            for name in order:
                spill.seek(self._offsets[name])
                size = int.from_bytes(spill.read(4))
                place, fields, at = marshal.loads(spill.read(size))
                self._note_dangling(name, fields["meta"]["beads_id"], looping.get(name, []))
                fields["after"] = after[name] or None
                fields |= {"parent": parents.get(name)} if self._takes_parents else {}
                yield self._row(name, place, fields, at, holds)

    def _linked(self, holds: Holds) -> tuple[dict[str, list[str]], dict[str, str]]:
        """What each issue comes after, and the first of its parents, as far as they exist."""
        after = {name: list(filter(self._exists, holds.after(name))) for name in self._issues}
        named = ((n, p) for n in self._issues for p in holds.parents(n)[::-1] if self._exists(p))
        return after, dict(named) if self._takes_parents else {}

    def _note_dangling(self, name: str, beads_id: str, loops: list[tuple[str, str, str]]) -> None:
        own = self._issues[name].links
        spelled = {link.name: link.target for link in own}
        lost = [
            (e.kind, e.target, "there is no such issue") for e in own if not self._exists(e.name)
        ]
        for _, link, other in loops:
            lost += [
                ("blocks" if link == "after" else PARENT, spelled.get(other, other), links.LOOP)
            ]
        self.dangling += [{"from": beads_id, "link": k, "to": to, "reason": r} for k, to, r in lost]

    def _set_down(self, place: str, issue: Json, spill: IO[bytes]) -> Iterator[Row]:
        if not isinstance(issue, dict):
            raise ValueError("this is not a beads issue: it is not an object")
        issue = rows.with_plain_keys(issue)
        if issue.get("_type") == "memory":
            yield Row(place, skipped="it is a memory: ledger import memory FILE brings those in")
            return
        if issue.get("_type", "issue") != "issue" or "_schema" in issue:
            yield Row(place, skipped=f"it is no issue, but {shown(issue.get('_type', 'a header'))}")
            return
        if not issue.get("id") or "title" not in issue:
            raise ValueError("this is not a beads issue: it needs an id and a title")
        if str(issue.get("status")).strip().lower() == "tombstone":
            yield Row(place, skipped="it was deleted in beads")
            return
        name = rows.in_project(self._project, rows.name(issue["id"]))
        linked = tuple(
            Link(kind, to, rows.in_project(self._project, rows.nearest_name(to)), gate)
            for kind, to, gate in _links(issue)
        )
        fields = _fields(issue, linked) | present(project=self._project)
        fields |= _filing(issue) if self._takes_dates else {}
        if name in self._offsets:
            raise ValueError(f"a second issue is named {name}. Export the file again: bd export")
        at = fields["meta"].get("updated_at") or fields["meta"].get("created_at") or None
        word = fields["meta"]["beads_status"]
        failed = has_failed(word, issue.get("close_reason"))
        self._issues[name] = Standing(word, failed, _time(issue, "defer_until"), linked)
        if owner := fields["owner"]:
            status = fields["status"]
            rank = (status == task.IN_PROGRESS, status != task.DONE, at or "")
            self._latest[owner] = max(self._latest.get(owner, (rank, name)), (rank, name))
        held = marshal.dumps((place, fields, at))
        self._offsets[name] = spill.tell()
        spill.write(len(held).to_bytes(4) + held)

    def _row(self, name: str, place: str, fields: JsonObject, at: str | None, holds: Holds) -> Row:
        reason, start = holds.condition(name), holds.start(name)
        if self._takes_dates:
            fields["not_before"] = start
        elif start and start > clock.now():
            reason = reason or f"deferred until {start}"
        if reason and fields["status"] == task.TODO:
            fields |= {"status": task.BLOCKED, "blocked": reason}
        fields["current"] = bool(fields["owner"]) and self._latest[fields["owner"]][1] == name
        origin = present(source=SOURCE, id=fields["meta"]["beads_id"], at=at)
        wanted = Wanted(place, f"task/{name}", fields, origin, "as it stands in beads")
        return self._client.replica.read(
            lambda s: _unless_older(s, wanted, snapshots.row(s, wanted))
        )

    def _exists(self, name: str) -> bool:
        """Whether the export has it, or an earlier one did."""
        if name in self._offsets:
            return True
        found = self._client.replica.read(lambda state: state.get(f"task/{name}"))
        return bool(found and "beads_id" in found.fields.get("meta", ()))


def _unless_older(state: State, wanted: Wanted, row: Row) -> Row:
    now = state.get(wanted.subject) if row.items else None
    last = state.entry(now.seq) if now else None
    if last and "at" in wanted.origin and wanted.origin["at"] < last.happened:
        return Row(wanted.place, skipped="a later state of it has been imported")
    return row


def _fields(issue: JsonObject, linked: Iterable[Link]) -> JsonObject:
    word = "_".join(str(issue.get("status") or "open").lower().replace("-", " ").split())
    is_snoozed = word == "deferred" and issue.get("defer_until")  # It wakes by itself.
    status = task.TODO if is_snoozed else _STATUSES.get(word, task.BLOCKED)
    meta = {key: value for key, value in issue.items() if key not in _MAPPED}
    meta |= {key: rows.moment(meta[key], key) for key in _TIMES if meta.get(key)}
    parents = (link.target for link in linked if link.kind == PARENT)
    meta |= present(parent=meta.get("parent") or next(parents, None))
    return {
        "title": _text(issue, "title") or str(issue["id"]),
        "status": status,
        "blocked": f"{word} in beads" if status == task.BLOCKED else None,
        "owner": rows.name(issue["assignee"]) if _text(issue, "assignee") else None,
        "priority": _priority(issue.get("priority")),
        "notes": _text(issue, "description"),
        "meta": {"beads_id": str(issue["id"]), "beads_status": word, **meta},
    }


def _filing(issue: JsonObject) -> JsonObject:
    labels = issue.get("labels") or []
    if not isinstance(labels, list) or any(isinstance(each, dict | list) for each in labels):
        raise ValueError(f"its labels are {shown(labels)}, not a list of words")
    return {
        "due": _time(issue, "due_at"),
        "labels": conditions.distinct_labels([*map(str, labels)]),
    }


def _time(issue: JsonObject, key: str) -> str | None:
    return rows.moment(issue[key], key) if issue.get(key) else None


def _text(issue: JsonObject, key: str) -> str | None:
    value = issue.get(key)
    if isinstance(value, dict | list):
        raise ValueError(f"its {key} is {shown(value)}, not text")
    return str(value) if value is not None and str(value).strip() else None


def _priority(value: Json) -> int | None:
    if value is None or value == "":
        return None
    digits = str(value).strip().lower().removeprefix("p").removesuffix(".0")
    if not (digits.isdecimal() and len(digits) < 7):
        raise ValueError(f"its priority is {shown(value)}, not a number such as 2")
    return int(digits)


def _links(issue: JsonObject) -> list[tuple[str, str, Json]]:
    """Return the type, target and metadata of each of an issue's dependencies."""
    listed = issue.get("dependencies") or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise ValueError("its dependencies are not a list of objects")
    found = []
    for link in map(rows.with_plain_keys, listed):
        target = link.get("depends_on_id") or link.get("id")
        if not target:
            raise ValueError("one of its dependencies has no depends_on_id")
        kind = link.get("type") or link.get("dependency_type") or "blocks"
        found.append((str(kind).strip().lower(), str(target), link.get("metadata")))
    if issue.get("parent") and (PARENT, str(issue["parent"])) not in (each[:2] for each in found):
        found.append((PARENT, str(issue["parent"]), None))
    return found
