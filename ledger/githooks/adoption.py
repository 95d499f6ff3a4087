"""Turn a hand edit of a view into the intents that make the same change through the log."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ledger.inputs import documents
from ledger.kernel import layout, names
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject, decode, same
from ledger.service import extension_points, retry_commands
from ledger.service.extension_types import RowEdit, Step, View
from ledger.storage.git import files
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.replica import saved_edits
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.worktree import HandEdit, Refresh
from ledger.storage.writer.write import with_lock

_ADOPTED = ".adopted"


class Source(NamedTuple):
    path: str
    copy: Path | None
    """The edited content. None if the file was deleted."""
    base: str | None


class Plan(NamedTuple):
    changes: list[str]
    steps: list[Step]
    left: list[str]
    """What no intent can express."""


def _views() -> dict[str, View]:
    """The views whose edits can be adopted, by path."""
    found = (adoptable() for adoptable in extension_points.defined("adoptable"))
    return {path: view for views in found for path, view in views.items()}


def set_edits_aside(replica: Replica) -> None:
    with_lock(replica, lambda: replica.refresh(thorough=True))


def distinct_steps(plans: list[Plan]) -> list[Step]:
    """List the plans' steps without repeats, since one edit may have been saved more than once."""
    return list({repr(step): step for plan in plans for step in plan.steps}.values())


def sources(replica: Replica) -> list[Source]:
    """List the edits to adopt: the saved ones, oldest first, and then those in the work tree."""
    found = []
    for saved in saved_edits.folders(replica.local):
        base = files.read_json(saved / saved_edits.ABOUT).get("base")
        if not (saved / _ADOPTED).exists():
            paths = (path for path in sorted(saved.rglob("*")) if not path.is_dir())
            found += [Source(str(path.relative_to(saved)), path, base) for path in paths]
    with replica.locked():
        if replica.refs.on_main() and not replica.breach:
            refresh = Refresh(replica, replica.commit, thorough=True, leave_edits=True)
            refresh.run()
            copies = ((edit, replica.root / edit.path) for edit in refresh.edits)
            found += [Source(e.path, c if c.exists() else None, e.base) for e, c in copies]
    return [source for source in found if layout.is_protected(source.path)]


def mark_adopted(replica: Replica, adopted: list[Source]) -> None:
    """Mark saved edits as adopted. Their files are not deleted."""
    for saved in saved_edits.folders(replica.local):
        if any(source.copy and source.copy.is_relative_to(saved) for source in adopted):
            files.replace(saved / _ADOPTED, b"")


def plan(replica: Replica, source: Source) -> Plan:
    result = Plan([], [], [])
    path = one_line(source.path)
    original = CommitTree.at(replica.objects, source.base).read(source.path)
    if source.path not in _views() or original is None or source.copy is None:
        result.left.append(f"{path}: only an edit of one of the four views can be adopted")
        return result
    section, steps_for = _views()[source.path]
    try:
        edited = _document(source.copy, section)
    except BadInput as error:
        result.left.append(error.message.removesuffix(" Nothing was written."))
        return result
    before = decode(original.decode())
    result.left.extend(f"{path}: the new key {shown(key)}" for key in edited.keys() - before.keys())
    for edit in _row_edits(before[section], edited[section], result.left):
        result.changes.append(f"{section}.{edit.name}: {edit}")
        result.steps.extend(steps_for(edit))
        result.left.extend(f"{path}: {edit.name}: {part}" for part in edit.unexpressed())
    return result


def _document(copy: Path, section: str) -> JsonObject:
    if copy.is_symlink() or not copy.is_file():
        raise BadInput(f"{copy} is not a plain file")
    document = documents.read_one(str(copy), {})
    if not (isinstance(document, dict) and isinstance(document.get(section), dict)):
        raise BadInput(f'{copy} has no "{section}" object')
    return document


def _row_edits(before: JsonObject, after: JsonObject, left: list[str]) -> Iterator[RowEdit]:
    rows: dict[str, Json] = {}
    for name, row in after.items():
        folded = names.fold(name)
        if not (names.is_name(folded) and isinstance(row, dict)) or folded in rows:
            left.append(
                f"the row {shown(name)} needs a name of its own, and an object as its value"
            )
            row = rows.get(folded, before.get(folded))
        rows[folded] = row
    for name in {**before, **rows}:
        if not same(before.get(name), rows.get(name)):
            yield RowEdit(name, before.get(name), rows.get(name))


def explain_edit(replica: Replica, edit: HandEdit) -> list[str]:
    """Describe what a hand edit changed, and the commands that would have made that change."""
    if edit.path not in _views() or edit.kept is None:
        return []
    found = plan(replica, Source(edit.path, edit.kept, edit.base))
    commands = [
        f"{command} --as {step.actor}" if step.actor else command
        for step in found.steps
        if (command := retry_commands.command(step.kind, step.subject, step.data, step.expect))
    ]
    return [f"  {line}" for line in (*found.changes[:20], *commands[:20], *found.left[:20])]
