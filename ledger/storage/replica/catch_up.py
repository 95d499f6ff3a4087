"""Update the index after taking the clone's lock, and the work tree before releasing it."""

from contextlib import suppress

from ledger.kernel import layout
from ledger.kernel.errors import Damaged, Fault, LedgerError
from ledger.kernel.text import first_lines, one_line
from ledger.storage.git import files, history, locks
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.git.objects import Unreadable
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.replica import git_index, lock
from ledger.storage.replica.breach import Breach, Offence
from ledger.storage.replica.indexed_clone import IndexedClone
from ledger.storage.replica.worktree import HandEdit, Refresh

_LEAVING = "leaving.json"
RESCUED = "rescue/"
"""The branches that keep what a rescue gave up."""
COMMIT_LOCK = "commit.lock"
"""Held while a person's `git commit` runs its hooks, since pre-commit stashes the work tree."""


def run(clone: IndexedClone) -> Breach | None:
    """Finish what a crash interrupted, and update the index. Returns what is wrong with `main`."""
    if (clone.local / _LEAVING).exists():
        _finish_leaving(clone)
    breach = update_index(clone)
    if clone.index.commit and clone.index.commit != clone.refs.read(VERIFIED):
        with suppress(locks.Busy):
            clone.refs.set(VERIFIED, clone.commit)
    if clone.index.commit and (notice := git_index.rebuild_if_corrupt(clone)):
        clone.reporter.notice(notice)
    return breach


def update_index(clone: IndexedClone) -> Breach | None:
    """Move the index as far towards `main` as is sound."""
    index, main, verified = clone.index, clone.refs.read(MAIN), clone.refs.read(VERIFIED)
    if index.commit and index.commit == main == verified:
        return None
    main, verified = _if_readable(clone, main), _if_readable(clone, verified)
    verifier = clone.verifier()
    with index.trial() as trial:
        if not _if_readable(clone, index.commit) or _was_abandoned(clone, verified):
            index.clear()
        # A verified commit whose log is unreadable is no reason to settle for an earlier one.
        trusted = bool(index.commit or (verified and verifier.load(verified)))
        if verified:
            verifier.follow(verified)
        if main is None:
            breach: Breach | None = _deleted()
        else:
            breach = verifier.follow(main) if index.commit else verifier.fill(main)
        if breach and (index.commit is None or (breach.lost and not trusted)):
            raise no_sound_copy(clone, breach)
        trial.keep()
    return breach


def _if_readable(clone: IndexedClone, commit: str | None) -> str | None:
    try:
        CommitTree.at(clone.objects, commit).file(layout.ATTRIBUTES)
    except Unreadable:
        return None
    return commit


def _was_abandoned(clone: IndexedClone, verified: str | None) -> bool:
    """Whether the index is on a history that a rescue gave up, as a power cut can leave it."""
    commit = clone.index.commit
    if not commit or not verified or commit == verified:
        return False
    rescued = clone.git.text("for-each-ref", "--contains", commit, f"refs/heads/{RESCUED}")
    return bool(rescued) and history.merge_base(clone.git, commit, verified) != commit


def _deleted() -> Breach:
    fault = Fault(MAIN, "the branch was deleted, or names no readable commit")
    return Breach(None, [Offence(None, "unknown", fault)], [])


def no_sound_copy(clone: IndexedClone, breach: Breach) -> Damaged:
    if not clone.refs.read(MAIN) and clone.refs.read("refs/remotes/origin/main"):
        return Damaged(
            f"{clone.root} has no branch main, which holds the log. Run: git checkout main",
            code="unsupported-repository",
        )
    lacking = f"entry {breach.lost.seq}" if breach.lost else "the log"
    remotes = clone.git.text("remote").split()
    sources = f"the remote {' or '.join(remotes)}, a mirror," if remotes else "a remote"
    return Damaged(
        f"{breach}\nThis clone has no sound copy of {lacking}. Keep this folder, and fetch from "
        f"{sources} or the writer's clone, whichever passes `ledger verify`: ledger restore URL DIR"
    )


def leave_for(clone: IndexedClone, fork: str, fork_seq: int, commit: str) -> None:
    """Abandon our history after `fork`, and switch to the sound `commit` of another.

    The plan is saved first, or a crash half way would look like a rewind and be "healed".
    """
    target = {"fork": fork, "seq": fork_seq, "commit": commit}
    files.write_json(clone.local / _LEAVING, target, flush=True)
    _finish_leaving(clone)


def _finish_leaving(clone: IndexedClone) -> None:
    """Carry out the switch of history that `leave_for` recorded. It is safe to repeat."""
    target, index = files.read_json(clone.local / _LEAVING), clone.index
    if target:
        clone.refs.advance(clone.refs.read(MAIN), target["commit"], "rescue")
        with index.trial() as trial:
            if index.commit and index.commit != target["commit"]:
                reaches_fork = index.head.seq >= target["seq"]
                index.rewind(target["seq"], CommittedLog(clone.objects, index.commit).entry)
                index.move_to(target["fork"])
                if not reaches_fork or clone.verifier().follow(target["commit"]):
                    index.clear()
            trial.keep()
    (clone.local / _LEAVING).unlink()
    files.flush_path(clone.local, drive=True)


def update_work_tree(
    clone: IndexedClone, thorough: bool, leave_edits: bool, also_old: str | None
) -> list[HandEdit]:
    """Check out the verified commit's protected files, and report the hand edits found."""
    if clone.breach or not clone.refs.on_main():
        return []
    edits: list[HandEdit] = []
    try:
        with lock.holding(clone.local / COMMIT_LOCK, 0):
            refresh = Refresh(
                clone,
                clone.commit,
                thorough=thorough,
                leave_edits=leave_edits,
                also_old=also_old,
            )
            edits = refresh.edits
            refresh.run()
    except (lock.Occupied, locks.Busy):
        pass
    except (OSError, LedgerError) as error:
        clone.tell_once(f"the work tree lags behind the log, and will catch up: {error}")
    for line in first_lines([describe(edit, left=leave_edits) for edit in edits], 20):
        clone.tell_once(line)
    return edits


def describe(edit: HandEdit, *, left: bool = False) -> str:
    path = one_line(edit.path)
    if left:
        return f"{path} was changed by hand, which changes no fact. See `ledger adopt --dry-run`."
    if edit.kept is None:
        return f"{path} was removed by hand, and is regenerated from the log."
    return (
        f"{path} was changed by hand, which changes no fact. Your copy: {one_line(str(edit.kept))}"
    )
