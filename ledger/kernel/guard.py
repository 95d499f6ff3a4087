"""The guard: check that one git tree is a valid successor of another. Pure.

- The log only grew. The new entries chain, and have the status, code and changes of the rules.
- Records were only added, each by an entry, and match their hashes.
- `state/` is exactly what the log gives.

Entries and views of a later revision are checked for chain, fold, growth and hashes alone.
So are those that a purge has marked in the ledger that it made.
Secrets, sizes and wording are checked on input, and never again here.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import NamedTuple

from ledger.kernel import chain, layout, views
from ledger.kernel.entry import REVISION, Entry, Head, Receipt
from ledger.kernel.errors import Fault, Forgery
from ledger.kernel.intent import PURGED, Intent, units
from ledger.kernel.layout import REGULAR, Difference, Tree
from ledger.kernel.model import record
from ledger.kernel.rules.decide import decide, settle
from ledger.kernel.state import GrowingState, State
from ledger.kernel.values import JsonObject


class Placed(NamedTuple):
    path: str
    line: int
    entry: Entry


def new_entries(difference: Difference, tree: Tree, head: Head) -> Iterator[Placed]:
    """The entries that `tree` adds to the log that ended at `head`."""
    last = None
    paths = sorted(path for path in difference if path.partition("/")[0] == layout.LOG)
    for path in paths:
        before, after = difference[path]
        if after is None:
            raise Fault(path, "this part of the log was removed")
        old = tree.content(before, path) if before else b""
        new = tree.content(after, path)
        if not new.startswith(old):
            cut = old.startswith(new)
            problem = "the log was cut here" if cut else "an entry was changed or removed"
            raise Fault(path, problem, first_difference(old, new))
        if before is None and (path != layout.segment_path(head.seq + 1) or not new):
            raise Fault(path, f"the next segment is {layout.segment_path(head.seq + 1)}")
        if before and not old.endswith(f'"{head.sha256}"}}\n'.encode()):
            raise Fault(path, "a closed segment was added to", old.count(b"\n") + 1)
        for line, entry in chain.read(path, new[len(old) :], head, old.count(b"\n")):
            yield (last := Placed(path, line, entry))
        head = last.entry.head if last else head
    if head.seq == 0:
        raise Fault(layout.segment_path(1), "the log is missing")


def first_difference(one: bytes, other: bytes) -> int:
    """The number of the first line in which two files differ."""
    ours, theirs = one.split(b"\n"), other.split(b"\n")
    pairs = enumerate(zip(ours, theirs, strict=False), 1)
    return next((number for number, (a, b) in pairs if a != b), min(len(ours), len(theirs)))


def check(
    difference: Difference,
    tree: Tree,
    state: GrowingState,
    on_entry: Callable[[Entry], None],
    decided: int = 0,
) -> None:
    """Raise the first Fault in `tree`, given how its protected paths differ from a sound tree's.

    `state` starts as that of the sound tree, and ends as that of `tree`. The entries up to the seq
    `decided` are only folded in: the caller has them decided again elsewhere.
    """
    _check_paths(difference, tree)
    records: dict[str, JsonObject] = {}
    for unit in units(new_entries(difference, tree, state.head), lambda p: p.entry.intent.batch):
        if unit[-1].entry.seq > decided:
            _decide_again(unit, state)
        else:
            for placed in unit:
                fold_in(placed, state)
        for placed in unit:
            for fields in record.added_by(placed.entry):
                records[str(fields.get("path"))] = fields
        on_entry(unit[-1].entry)
    _check_records(difference, tree, records)
    if state.head.v <= REVISION:
        _check_views(tree, state)


def fold_in(placed: Placed, state: GrowingState) -> None:
    try:
        state.append(placed.entry)
    except ValueError as error:
        raise Forgery(placed.path, str(error), placed.line) from None


def _check_paths(difference: Difference, tree: Tree) -> None:
    for path, (before, after) in difference.items():
        if path.partition("/")[0] not in layout.PROTECTED:
            raise Fault(path, "on a Mac this is a protected path in another letter case")
        if after and after.mode != REGULAR:
            raise Fault(path, "it must be a plain file, not a link or a program")
        if before and path == layout.ATTRIBUTES:
            raise Fault(path, "it keeps git from converting the log, and must not change")
    attributes = tree.files(layout.ATTRIBUTES).get(layout.ATTRIBUTES)
    if not attributes or layout.ATTRIBUTE_LINES not in tree.content(attributes, layout.ATTRIBUTES):
        raise Fault(layout.ATTRIBUTES, "the lines that protect the log are missing")


def _decide_again(unit: list[Placed], state: GrowingState) -> None:
    first = unit[0].entry
    # An upgrade is decided by the rules of the revision that it leaves.
    is_known = (state.head.v or first.v) <= REVISION
    if not is_known or _is_carried(unit, state):
        due = [placed.entry.receipt for placed in unit]
    else:
        try:
            due = _receipts([placed.entry.intent for placed in unit], state, first.now)
        except ValueError as error:
            raise Forgery(unit[0].path, str(error), unit[0].line) from None
    for placed, receipt in zip(unit, due, strict=True):
        if not _agree(placed.entry.receipt, receipt):
            verdict = f"reject it ({receipt.code})" if receipt.code else "make other changes"
            problem = f"entry {placed.entry.seq} is forged: the rules would {verdict}"
            raise Forgery(placed.path, problem, placed.line)
        if is_known and placed.entry.v != chain.revision_after(state.head, receipt):
            problem = (
                f"entry {placed.entry.seq} is forged: nothing gives it revision {placed.entry.v}"
            )
            raise Forgery(placed.path, problem, placed.line)
        fold_in(placed, state)


def _is_carried(unit: list[Placed], state: State) -> bool:
    """Whether a purge has carried these over. Its first entry says how far that goes."""
    if not all(placed.entry.intent.rewritten == PURGED for placed in unit):
        return False
    began = (state.entry(1) or unit[0].entry).intent.data
    last = began.get(PURGED) if isinstance(began, dict) else None
    return type(last) is int and unit[-1].entry.seq <= last


def would_give(unit: list[Entry], state: GrowingState) -> bool:
    """Whether the rules give these entries their receipts on `state`, which stays as it is."""
    due = _receipts([entry.intent for entry in unit], state, unit[0].now)
    return all(_agree(entry.receipt, receipt) for entry, receipt in zip(unit, due, strict=True))


def _receipts(intents: list[Intent], state: GrowingState, now: str) -> list[Receipt]:
    if len(intents) == 1:
        return [decide(intents[0], state, now)]
    with state.trial():
        return [entry.receipt for entry in settle(intents, state, now)]


def _agree(stored: Receipt, due: Receipt) -> bool:
    verdict = (stored.status, stored.code, stored.duplicate_of)
    return verdict == (due.status, due.code, due.duplicate_of) and stored.changes_the_same(due)


def _check_records(difference: Difference, tree: Tree, due: dict[str, JsonObject]) -> None:
    for path, (before, after) in difference.items():
        if path.partition("/")[0] != layout.RECORDS:
            continue
        if before or after is None:
            raise Fault(path, "a record was changed or removed")
        if due.pop(path, None) is None:
            raise Fault(path, "no entry adds this record")
        if sha256(tree.content(after, path)).hexdigest() != path.rpartition("/")[2][:64]:
            raise Fault(path, "the record does not match its sha256: it was edited")
    for path in due:
        raise Fault(path, "the log names this record, but it is missing")


def _check_views(tree: Tree, state: State) -> None:
    due, found = views.everything(state), tree.files(layout.STATE)
    for path in sorted(due.keys() | found.keys()):
        if path not in found:
            raise Fault(path, "this view is missing")
        if path not in due:
            raise Fault(path, "the log gives no such view")
        content = tree.content(found[path], path)
        if content != due[path]:
            line = first_difference(content, due[path])
            raise Fault(path, "the view is not what the log gives", line)
