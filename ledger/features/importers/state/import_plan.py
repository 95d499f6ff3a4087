"""Plan one import of state files, by comparing what they say with what the ledger holds."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ledger.features.importers import snapshots
from ledger.features.importers.rows import Row, stable_id
from ledger.features.importers.snapshots import Wanted
from ledger.features.importers.sources import Originals
from ledger.features.importers.state import document, markdown, merging, reading, shape, trackers
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.merging import (
    LEDGER,
    OF_CURRENT,
    MergedState,
    MergedSubject,
    Preferences,
)
from ledger.features.importers.state.reading import Line, Sheet
from ledger.features.importers.state.scope import Scope
from ledger.features.plan import model as plan_model
from ledger.features.plan.snapshots import SNAPSHOT
from ledger.kernel import moments, names
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line, some
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.storage.git.program import Git, GitFailed

_WHY_CHARS = 8000
SOURCE = "state"


class Revision(NamedTuple):
    commit: str
    actor: str
    at: str
    why: str
    contents: dict[str, bytes]
    """Of each file that it changed, by the path that the file has today."""


def revisions(paths: list[str]) -> Iterator[Revision]:
    """Yield the files' revisions, oldest first, along the checked-out branch's first parents."""
    git = Git(_repository(paths), {"GIT_LITERAL_PATHSPECS": "1"})
    blobs: dict[str, dict[str, str]] = {}
    try:
        for path in paths:
            for commit, blob in _versions(git, os.path.realpath(path)):
                blobs.setdefault(commit, {})[path] = blob
        commits = git.run("rev-list", "--first-parent", "--reverse", "HEAD").decode().split()
        for commit in filter(blobs.__contains__, commits):
            told = git.run("log", "-1", "--no-show-signature", "--format=%aN%n%at%n%B", commit)
            author, seconds, message = told.decode(errors="replace").split("\n", 2)
            yield Revision(
                commit,
                names.nearest_name(author) or "unknown",
                moments.from_seconds(int(seconds or 0)),
                message.strip()[:_WHY_CHARS] or f"commit {commit[:12]}",
                {path: git.run("cat-file", "blob", blob) for path, blob in blobs[commit].items()},
            )
    except GitFailed as error:
        raise BadInput(f"cannot read the history in {git.folder}: {error.said}") from None


def _repository(paths: list[str]) -> Path:
    found = {}
    for path in paths:
        folder = Path(path).resolve().parent
        found[path] = Git(folder).text("rev-parse", "--show-toplevel")
        if not found[path]:
            raise BadInput(f"{one_line(path)} is in no git repository. Leave out --history.")
    if len(set(found.values())) > 1:
        raise BadInput(
            "--history replays one repository, and these files lie in several. "
            "Import one of them with it, and then the others without."
        )
    return Path(found[paths[0]])


def _versions(git: Git, path: str) -> Iterator[tuple[str, str]]:
    """Each commit that changed the file, under any of its names, and the blob that it left."""
    listing = ("--format=%H", "--raw", "--no-abbrev", "--no-show-signature", "--no-color")
    commit = ""
    for line in git.lines("log", "--first-parent", "-m", "--follow", *listing, "--", path):
        text = line.decode(errors="replace").strip()
        if text.startswith(":"):
            _, mode, _, blob, change = text.partition("\t")[0].split()
            if mode.startswith("100"):
                yield commit, blob
            if change.startswith("C"):  # Before that it was another file, which lives on.
                return
        elif text:
            commit = text


_NEW: dict[str, JsonObject] = {
    "seat": {},
    "goal": {"status": plan_model.GOAL_OPEN},
    "task": {"status": plan_model.TODO},
}
_GONE: dict[str, JsonObject] = {
    "seat": {"retired": True},
    "goal": {"status": plan_model.GOAL_CLOSED},
    "task": {"status": plan_model.DROPPED},
}


def changed(before: MergedState, after: MergedState) -> Iterator[tuple[str, MergedSubject]]:
    for subject, part in after.parts.items():
        old = before.parts[subject].fields if subject in before.parts else None
        kept = ("title", "status", "current", "machine", "owner", "proven", "next", OF_CURRENT)
        cleared = dict.fromkeys(key for key in old or () if key not in kept)
        if old != part.fields:
            fields = (_NEW[names.type_of(subject)] if old is None else cleared) | part.fields
            yield subject, MergedSubject(part.place, fields, part.paths)


def gone(before: MergedState, after: MergedState) -> Iterator[tuple[str, MergedSubject]]:
    """Yield the subjects that were removed from the files before they were finished."""
    for subject, part in before.parts.items():
        ended = part.fields.get("status") in words.ENDED or part.fields.get("retired")
        if subject not in after.parts and not ended:
            yield subject, MergedSubject(part.place, _GONE[names.type_of(subject)], part.paths)


class Disagreement(Exception):
    """Copies of a file disagree. `MergedState` lists the differences, for a person to settle."""


class ImportPlan:
    def __init__(
        self,
        client: Client,
        paths: list[str],
        read: Originals,
        mapping: JsonObject,
        prefer: Preferences,
        *,
        project: str | None,
        encoding: str,
        for_copies: bool,
    ) -> None:
        self._project, self._encoding = project, encoding
        self._client, self._prefer = client, prefer
        newer = (*words.ORGANISING, *["parent"] * for_copies)
        lacking = client.read(lambda s: [f for f in newer if not schemas.allows(s, SNAPSHOT, f)])
        self._replayed: dict[str, JsonObject] = {}
        """The fields of each subject, once the history that is being imported has been decided."""
        self._provenance = cache(self._origin_and_why)
        self._seats = client.read(lambda state: {s.name for s in state.subjects("seat/")})
        self._context = reading.Context(mapping, self._seats, lacking, for_copies)
        seats_first = sorted(paths, key=lambda path: shape.kind_by_name(path) == words.CURRENT)
        sheets = [self._read(path, read) for path in seats_first]
        self.sheets = [sheet for sheet, _ in sheets]
        self.homes = {sheet.path: _home(sheet) for sheet in self.sheets}
        with client.reading() as state:
            self.merged_state = merging.merged_state(
                sheets, prefer, Scope(state, project), lambda s: bool(state.get(s))
            )

    def _read(self, path: str, read: Originals) -> tuple[Sheet, Iterable[Line]]:
        read.copy_of(path).write(document.content_of(path))
        sheet, lines = self._sheet(path, document.parse(path, read.content(path), self._encoding))
        if sheet.shape.holds == words.SEATS:
            self._seats.update(line.name for line in lines)
        return sheet, reading.drained(lines)

    def _sheet(self, path: str, found: document.Document) -> tuple[Sheet, list[Line]]:
        sheet, lines = reading.sheet(path, found.value, self._context, found.numbers, found.tracker)
        sheet.left_out.extend(found.left_out)
        return sheet, lines

    def warnings(self, state: State, with_history: bool) -> Iterator[str]:
        """What arrives otherwise than the user may expect. Ask before `rows`."""
        parts, key = self.merged_state.parts, trackers.OTHER_ASSIGNEES
        if shared := [s for s, part in parts.items() if key in (part.fields.get("meta") or ())]:
            yield (
                f"of several assignees, the first is the owner and the rest are in meta.{key}: "
                f"{some(shared)}"
            )
        files = {self._spelled(sheet.path) for sheet in self.sheets}
        absent = (each for each in state.tagged("task:open") if each.subject not in parts)
        if not with_history and (left := [e.name for e in absent if _source(state, e) in files]):
            yield (
                f"no longer in the file, and still open here: {some(left)}. A row without an id is "
                'known by its words, so if you reworded one: ledger task drop NAME --why "…"'
            )

    def _spelled(self, path: str) -> str:
        return f"{self._client.machine}:{one_line(os.path.realpath(path))}"

    def rows(self, with_history: bool) -> Iterator[Row]:
        """Yield the rows to import, consuming the merged state.

        Raises Disagreement if any copies differ.
        """
        with self._client.reading() as state:
            past = list(self._past(Scope(state, self._project))) if with_history else []
            before = MergedState()
            for revision, then in past:
                if isinstance(then, str):
                    yield Row(f"commit {revision.commit[:12]}", skipped=then)
                    continue
                for subject, part in chain(changed(before, then), gone(before, then)):
                    yield self._replay(state, subject, part, revision)
                before = then
            parts = [*self.merged_state.parts.items(), *gone(before, self.merged_state)]
            self.merged_state.parts.clear()
            for subject, part in reading.drained(parts):
                yield self._present(state, subject, part)._replace(weight=part.rows)
        if self.merged_state.disagreements:
            raise Disagreement
        yield from self.merged_state.skipped
        yield from (row for sheet in self.sheets for row in sheet.left_out)

    def _past(self, scope: Scope) -> Iterator[tuple[Revision, MergedState | str]]:
        """Yield each commit's merged state, or why it has none.

        A broken file keeps its previous content.
        """
        sheets: dict[str, tuple[Sheet, Iterable[Line]]] = {}
        for revision in revisions([sheet.path for sheet in self.sheets]):
            readable = False
            for path, content in revision.contents.items():
                try:
                    sheets[path] = self._sheet(path, document.parse(path, content, self._encoding))
                    readable = True
                except BadInput as error:
                    cause = error.message.partition(". Nothing was written")[0]
                    yield revision, f"commit {revision.commit[:12]} is unreadable: {cause}"
            if readable:
                latest_first = Preferences([*self._prefer.choices, *revision.contents, *sheets])
                yield (
                    revision,
                    merging.merged_state([*sheets.values()], latest_first, scope, lambda _: False),
                )

    def _wanted(self, subject: str, part: MergedSubject, now: JsonObject | None) -> Wanted:
        fields, old = dict(part.fields), (now or {}).get("meta") or {}
        if subject.startswith("task/"):
            meta = dict(fields.get("meta", old) or {})
            meta.pop(OF_CURRENT, None)
            if extra := fields.pop(OF_CURRENT, old.get(OF_CURRENT)):
                meta[OF_CURRENT] = extra
            fields["meta"] = meta or None
        return Wanted(part.place, subject, fields, *self._provenance(*part.paths))

    def _origin_and_why(self, *paths: str) -> tuple[JsonObject, str]:
        files = [self._spelled(self.homes[path]) for path in paths]
        named = ", ".join(dict.fromkeys(one_line(os.path.basename(path)) for path in paths))
        return {"source": SOURCE, "files": files}, f"imported from {named}"

    def _fields(self, state: State, subject: str) -> JsonObject | None:
        found = state.get(subject)
        return self._replayed.get(subject, found.fields if found else None)

    def _replay(self, state: State, subject: str, part: MergedSubject, revision: Revision) -> Row:
        place, first_id = f"{part.place} at {revision.commit[:12]}", (revision.commit, subject)
        done = state.entry_by_id(stable_id(first_id, "last"))
        if done and done.receipt.accepted:
            return Row(place, there=True)
        found = state.get(subject)
        if found and not snapshots.last_import(state, found, SOURCE):
            return Row(place, skipped=snapshots.CHANGED_HERE)
        wanted = self._wanted(subject, part, self._fields(state, subject))
        origin = wanted.origin | {"id": revision.commit, "at": revision.at}
        envelope = {"actor": revision.actor, "why": revision.why, "origin": origin}
        return Row(place, self._overwriting(state, wanted, first_id, envelope))

    def _overwriting(
        self, state: State, wanted: Wanted, identity: object, envelope: JsonObject
    ) -> list[JsonObject]:
        """Build the intents for one past revision of a subject.

        A goal's past edits are minor, so that the plan ends up as it stands and not stale.
        """
        now = self._fields(state, wanted.subject)
        steps = snapshots.steps(wanted, now)
        self._replayed[wanted.subject] = (now or {}) | wanted.fields
        return [
            envelope
            | {"kind": kind, "subject": wanted.subject, "data": data, "expect": "any"}
            | {"id": stable_id(identity, "last" if number == len(steps) else data)}
            | {"minor": kind == "goal.set"}
            for number, (kind, data) in enumerate(steps, 1)
        ]

    def _present(self, state: State, subject: str, part: MergedSubject) -> Row:
        wanted = self._wanted(subject, part, now := self._fields(state, subject))
        if subject not in self._replayed:
            return self._against_other_copy(state, wanted, part) or snapshots.row(state, wanted)
        if not snapshots.differences(wanted.fields, now or {}):
            return Row(part.place, there=True)
        envelope = {"why": wanted.why, "origin": wanted.origin}
        identity = (subject, now, wanted.fields)
        return Row(part.place, self._overwriting(state, wanted, identity, envelope))

    def _against_other_copy(self, state: State, wanted: Wanted, part: MergedSubject) -> Row | None:
        """Hold back a row that would replace another copy's value, unless the user chose it."""
        now = state.get(wanted.subject)
        last = snapshots.last_import(state, now, SOURCE) if now else None
        if now is None or last is None:
            return None
        earlier = (e for e in state.history(wanted.subject) if e.receipt.accepted)
        origins = [entry.intent.origin or {} for entry in earlier]
        files = {*wanted.origin["files"]}
        kinds = {shape.kind_by_name(file) for file in files}
        alike = (o for o in origins[::-1] if kinds & {*map(shape.kind_by_name, o.get("files", ()))})
        if files & set(next(alike, {}).get("files", ())):
            return None
        differing = snapshots.differences(wanted.fields, now.fields)
        clashes = [key for key in differing if _clashes(now.fields.get(key), differing[key])]
        winner = self._prefer.winner(wanted.subject, [LEDGER, *part.paths])
        if not clashes or winner in part.paths:
            return None
        for key in clashes if winner is None else ():
            values = {LEDGER: now.fields[key], part.paths[0]: differing[key]}
            self.merged_state.disagree(wanted.subject, key, values)
        return Row(part.place, skipped="the ledger's value is preferred")


def _source(state: State, task: Subject) -> str | None:
    """The file that a task was first imported from."""
    entry = state.entry(task.created_seq)
    return next(iter(((entry and entry.intent.origin) or {}).get("files", ())), None)


def _home(sheet: Sheet) -> str:
    """What a file is known by from one import to the next. Backlog.md moves and renames its own."""
    is_backlog = sheet.shape.tracker and sheet.shape.tracker.name == trackers.BACKLOG
    found = markdown.backlog_of(sheet.path) if is_backlog else None
    return found[0] if found else sheet.path


def _clashes(ours: object, theirs: object) -> bool:
    """Whether a new value contradicts ours. One that only adds to it does not."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return any(key in theirs and theirs[key] != value for key, value in ours.items())
    return ours is not None
