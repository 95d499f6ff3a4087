"""`verify`: decide the whole log again and compare the index and views with it.

Nothing is repaired.
"""

from contextlib import closing, suppress
from itertools import zip_longest
from typing import NamedTuple

from ledger.kernel.entry import REVISION
from ledger.kernel.errors import LedgerError
from ledger.kernel.guard import first_difference
from ledger.kernel.values import JsonObject
from ledger.storage.git import locks
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.index.index import Index
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.worktree import HandEdit, Refresh


class Finding(NamedTuple):
    where: str
    """`history` for what is committed; `work tree` or `index` for a copy."""
    path: str
    line: int | None
    problem: str
    commit: str | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.problem}" + (f" (commit {self.commit[:10]})" if self.commit else "")


class Verification(NamedTuple):
    entries: int
    sha256: str
    findings: list[Finding]
    decided_again: bool
    """False for a ledger of a later revision, whose rules and views this release lacks."""

    @property
    def ok(self) -> bool:
        return not self.findings

    def to_json(self) -> JsonObject:
        return {
            "status": "ok" if self.ok else "damaged",
            **self._asdict(),
            "findings": [finding._asdict() for finding in self.findings],
        }


def verify(replica: Replica, decided: str | None = None) -> Verification:
    """`decided` is what `decide_into_new_index` has just returned, if the caller ran it first."""
    decided = decided or decide_into_new_index(replica)
    with replica.reading(quietly=True) as index:
        commit, findings = replica.commit, _of_breach(replica.breach)
        if commit != decided:
            with closing(Index.scratch()) as replay, replay.trial():
                breach = replica.verifier(replay).follow(commit)
                findings += _of_breach(breach) if breach else _of_index(index, replay)
        head = index.head
    findings += _of_work_tree(replica)
    return Verification(head.seq, head.sha256, list(dict.fromkeys(findings)), head.v <= REVISION)


def decide_into_new_index(replica: Replica) -> str | None:
    """Give a fresh clone its index by deciding the whole log, and return the commit that passed."""
    main = replica.refs.read(MAIN)
    if not main or replica.refs.read(VERIFIED) or replica.index_path.exists():
        return None
    # Whatever is wrong is met again, and explained, when the index is made in the ordinary way.
    with suppress(LedgerError), replica.locked(catching_up=False):
        if not replica.index.commit and replica.verifier().fill_if_plainly_sound(main):
            return main
    return None


def _of_breach(breach: Breach | None) -> list[Finding]:
    return [
        Finding("history", fault.path, fault.line, fault.problem, commit)
        for commit, _, fault in (breach.offences if breach else ())
    ]


def _of_index(index: Index, replay: Index) -> list[Finding]:
    queries = (
        "SELECT subject, version, fields, meant, born, seq FROM subjects",
        "SELECT * FROM tags",
        "SELECT * FROM counts",
    )
    for query in queries:
        for ours, due in zip_longest(index.db.execute(query), replay.db.execute(query)):
            if ours != due:
                problem = f"it differs from the log at {(due or ours)[0]}"
                return [Finding("index", ".git/ledger/index.sqlite", None, problem)]
    return []


def _of_work_tree(replica: Replica) -> list[Finding]:
    if replica.breach or not replica.refs.on_main() or not replica.is_writable():
        return []
    with replica.locked():
        refresh = Refresh(replica, replica.commit, thorough=True, leave_edits=True)
        with suppress(locks.Busy):
            refresh.run()
        snapshot = CommitTree.at(replica.objects, replica.commit)
        return [_of_edit(replica, snapshot, edit) for edit in refresh.edits]


def _of_edit(replica: Replica, snapshot: CommitTree, edit: HandEdit) -> Finding:
    location, due = replica.root / edit.path, snapshot.read(edit.path)
    if due is None:
        return Finding("work tree", edit.path, None, "the log gives no such file")
    if location.is_symlink() or not location.is_file():
        return Finding("work tree", edit.path, None, "it is missing, or not a plain file")
    if (found := location.read_bytes()) != due:
        return Finding("work tree", edit.path, first_difference(found, due), "it was edited")
    return Finding("work tree", edit.path, None, "an edit is staged, or its mode was changed")
