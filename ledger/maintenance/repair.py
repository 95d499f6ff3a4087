"""`repair`: rebuild everything that is derived from the log. Damage to the log is never hidden."""

from contextlib import suppress
from typing import NamedTuple

from ledger.kernel import layout, moments
from ledger.kernel.errors import Damaged
from ledger.kernel.layout import REGULAR, File
from ledger.kernel.state import as_of
from ledger.storage.git import commit_message
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.objects import BLOB, Unreadable
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.replica import catch_up
from ledger.storage.replica.indexed_clone import IndexDiscarded
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.worktree import on_disk, protected_on_disk
from ledger.storage.writer.write import with_lock

_LONGEST_WRITE_SECONDS = 60


class Repair(NamedTuple):
    entries: int
    healed: bool
    regenerated: list[str]
    """The paths that had been changed by hand."""


def repair(replica: Replica) -> Repair:
    try:
        _rebuild_index(replica)
    except IndexDiscarded:
        _rebuild_index(replica)
    with replica.locked():
        healed = replica.breach is not None

    def regenerate() -> Repair:
        edits = replica.refresh(thorough=True)
        return Repair(replica.index.head.seq, healed, [edit.path for edit in edits])

    return with_lock(replica, regenerate)


def _rebuild_index(replica: Replica) -> None:
    with replica.locked(catching_up=False):
        index, refs = replica.index, replica.refs
        for commit in {index.commit, refs.read(VERIFIED), refs.read(MAIN)}:
            if commit:
                recover_objects(replica, commit)
        catch_up.run(replica)
        trusted = replica.commit
        with index.trial() as trial:
            index.clear()
            breach = replica.verifier().follow(trusted)
            if breach and (breach.lost or index.commit is None):
                raise catch_up.no_sound_copy(replica, breach)
            refs.set(VERIFIED, replica.commit)
            trial.keep()


def recover_objects(replica: Replica, commit: str) -> None:
    """Rebuild as many of the objects of `commit` as possible. The caller holds the lock."""
    if _is_whole(replica, commit):
        return
    protected = CommitTree(replica.objects).with_items(_files_on_disk(replica))
    replica.objects.flush()
    with suppress(Unreadable):
        if commit == replica.index.commit and not _is_whole(replica, commit):
            _make_last_commit(replica, protected)
    if _is_whole(replica, commit):
        replica.reporter.notice(f"restored the lost git objects of commit {commit[:10]}.")


def _is_whole(replica: Replica, commit: str) -> bool:
    try:
        snapshot = CommitTree.at(replica.objects, commit)
        for folder in layout.PROTECTED:
            for path, file in snapshot.files(folder).items():
                snapshot.content(file, path)
    except Damaged:
        return False
    return True


def _files_on_disk(replica: Replica) -> dict[str, File | None]:
    found: dict[str, File | None] = {}
    for path in protected_on_disk(replica.root):
        if (file := on_disk(replica.root / path)) and file.mode == REGULAR:
            found[path] = file
            try:
                replica.objects.get(file.blob, BLOB)
            except Unreadable:
                replica.objects.add(BLOB, (replica.root / path).read_bytes())
    return found


def _make_last_commit(replica: Replica, protected: CommitTree) -> None:
    """Rebuild the last commit. Its entries determine everything but the second of its timestamp."""
    index, objects = replica.index, replica.objects
    query = "SELECT seq, id FROM commits WHERE id != ? ORDER BY seq DESC LIMIT 1"
    seq, parent = index.db.execute(query, (replica.commit,)).fetchone() or (0, None)
    tree = CommitTree.at(objects, parent).with_protected(protected).id or ""
    objects.flush()
    if not (run := list(index.entries("WHERE seq > ?", seq))):
        return None
    headlines = {}
    for entry in run:
        before = as_of(index, entry.intent.subject, entry.seq - 1)
        headlines[entry.seq] = commit_message.headline(entry, before.fields if before else {})
    text, parents = commit_message.message(run, headlines), [parent] if parent else []
    for seconds in range(_LONGEST_WRITE_SECONDS):
        who = commit_message.committer(
            replica.identity.machine, moments.after(run[-1].now, seconds)
        )
        if (
            objects.add_commit(tree, parents, text, commit_message.author(run), who)
            == replica.commit
        ):
            return objects.flush()
        objects.discard()
    return None
