"""Restore a ledger by cloning it, and test that a restore would work."""

import os
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

from ledger.githooks import hooks
from ledger.kernel import layout, names
from ledger.kernel.errors import BadInput, Damaged, LedgerError
from ledger.kernel.intent import PURGED
from ledger.kernel.model import machine
from ledger.kernel.text import entries, one_line, some
from ledger.maintenance.verify import Verification, verify
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.program import Git, GitFailed, without_passwords
from ledger.storage.index.reader import Reader
from ledger.storage.replica import identity, lock
from ledger.storage.replica.identity import Identity
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.reporter import Reporter
from ledger.sync import remote, remote_state
from ledger.sync.failures import Unreachable, gist
from ledger.sync.remote import Remote

_IN_THE_WAY = "{} is not an empty folder. Restore into a new one; nothing was done."
_OF_THE_OLD_HISTORY = (
    *("index.sqlite*", "archive-*", "vectors-*", "values-*", "copies-*", "*.lock", "lock", "tmp"),
    *("checked-out", "confirmed", "set-aside", "leaving.json", "abandoned.json", "remotes.json"),
    *("spare", "swept", "bin", "git-settings", "sole-writer", "redacted.json", "sightings.json"),
    *("heartbeat.json", "back-off.json", remote_state.HUB, remote_state.BACKUP_FAILURE),
)
"""What a clone keeps that is no setting, and that its successor must not inherit."""


def restore(
    url: str, root: Path, machine_name: str, reporter: Reporter, timeout: float
) -> tuple[Replica, Verification]:
    if root.exists() and (not root.is_dir() or os.listdir(root)):
        raise BadInput(_IN_THE_WAY.format(root))
    _clone(remote.address(url), root, reporter, timeout, "--branch", "main")
    if not (root / layout.LOG).exists():
        raise Damaged(f"main of that remote holds no log. What it holds is in {root}.")
    replica = Replica(root, reporter)
    replica.local.mkdir()
    identity.save(replica.local, Identity(os.urandom(8).hex(), machine_name))
    hooks.install(replica)
    verification = verify(replica)
    if verification.ok:
        head = {"seq": verification.entries, "sha256": verification.sha256}
        # Not `fetched_at`: the first heartbeats that we see would pass for new ones.
        moment = {"confirmed_at": time.time()}
        commit = replica.read(lambda index: index.commit)
        remote_state.update(replica, commit=commit, guarded=list(head.values()), **head, **moment)
    return replica, verification


def move_to_successor(
    url: str, root: Path, reporter: Reporter, timeout: float
) -> tuple[Verification, Path]:
    """Make the clone at `root` one of its purged successor. Also returns where the old one is kept.

    It keeps its folder and its identity, so its wiring, jobs and place in the fleet stay.
    """
    fresh = root.with_name(f".restore-{os.urandom(4).hex()}")
    aside = root.with_name(f"{root.name}.before-purge-{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        with closing(Replica(root, reporter)) as old:
            new, verification = restore(url, fresh, old.identity.machine, reporter, timeout)
            with (
                closing(new),
                lock.holding(old.local / remote_state.SYNC_LOCK, timeout),
                old.locked(),
            ):
                if not verification.ok:
                    raise Damaged(f"nothing was moved: {verification.findings[0]}")
                new.read(lambda state: _require_successor(state, old))
                _carry_settings(old, new)
                os.rename(root, aside)
                os.rename(fresh, root)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
    with closing(Replica(root, reporter)) as moved:
        hooks.install(moved)
    return verification, aside


def _require_successor(state: Reader, old: Replica) -> None:
    first, ours = state.entry(1), old.index
    is_same = machine.ledger_id(state) == machine.ledger_id(ours)
    if first and ours.has(1, first.sha256):
        raise BadInput(
            f"{old.root} is a clone of that ledger already, so nothing was done. "
            "`ledger doctor` says what it still needs."
        )
    if not (first and is_same and PURGED in first.intent.data):
        raise BadInput(_IN_THE_WAY.format(old.root))
    ids = "SELECT id, seq FROM entries WHERE status = 'accepted' AND kind != ?"
    known = {each for each, _ in state.db.execute(ids, (names.CLOSE,))}
    if lacking := [
        f"#{seq}" for each, seq in ours.db.execute(ids, (names.CLOSE,)) if each not in known
    ]:
        raise BadInput(
            f"that successor lacks {some(lacking)} of this clone, so nothing was moved. "
            "Purge again from here, to another hub: ledger fork DIR --purge --remote URL"
        )


def _carry_settings(old: Replica, new: Replica) -> None:
    leaving = shutil.ignore_patterns(*_OF_THE_OLD_HISTORY)
    shutil.copytree(old.local, new.local, dirs_exist_ok=True, ignore=leaving)
    identity.save(new.local, old.identity)
    if (theirs := old.git_dir / "hooks.user").is_dir():
        shutil.copytree(theirs, new.git_dir / theirs.name, symlinks=True, dirs_exist_ok=True)
    for setting in filter(None, old.git.text("config", "--local", "--null", "--list").split("\0")):
        name, _, value = setting.partition("\n")
        if not name.startswith(("remote.", "branch.", "extensions.", "core.repositoryformat")):
            new.git.run("config", "--local", name, value)


def _clone(url: str, root: Path, reporter: Reporter, timeout: float, *options: str) -> None:
    """Clone `url` into `root`.

    `timeout` bounds a silence, not the whole transfer: a large ledger takes its time.
    """
    existed = root.exists()
    root.parent.mkdir(parents=True, exist_ok=True)
    git = Git(root.parent, {"GIT_DEFAULT_REF_FORMAT": "files"})
    # Hard links would share any damage with a remote on the same disk.
    command = ("clone", "--progress", "--no-local", *options, "--", url, str(root))
    try:
        git.run(*command, timeout=timeout, progress=reporter.progress)
    except GitFailed as error:
        shutil.rmtree(root, ignore_errors=True)
        if existed:
            root.mkdir(exist_ok=True)
        address = one_line(without_passwords(url))
        if "Remote branch main not found" in error.said:
            raise Unreachable(
                f"{address} holds no ledger yet. Make one with `ledger init DIR --remote URL`, "
                "or run `ledger backup` on the machine that has made it."
            ) from None
        raise Unreachable(f"cannot clone {address}: {gist(error.said)}") from None


def drill(replica: Replica, source: Remote, timeout: float) -> int:
    """Check that a fresh clone verifies and equals this one byte for byte.

    Return its entry count.
    """
    with tempfile.TemporaryDirectory(prefix="ledger-drill-") as scratch:
        root = Path(scratch).resolve() / "clone"
        url = source.folder or replica.git.text("config", f"remote.{source.name}.url")
        _clone(str(url), root, replica.reporter, timeout)
        if not (root / layout.LOG).exists():
            notice = source.point_head_at_main(source.tips()) or "It holds no ledger."
            raise _failed(source, f"a plain clone checked out no log. {notice}")
        with closing(Replica(root, replica.reporter)) as copy:
            try:  # As the first command in a plain clone does, which `verify` alone would not.
                copy.read(lambda index: index.head, quietly=True)
            except Damaged as error:
                raise _failed(source, f"a plain clone cannot be read: {error}") from None
            verification = verify(copy)
            if not verification.ok:
                raise _failed(source, str(verification.findings[0]))
            theirs = CommitTree.at(copy.objects, copy.read(lambda index: index.commit)).protected
    with replica.reading() as index:
        confirmed, seq = remote_state.read(replica).confirmed_seq(index), verification.entries
        if seq < confirmed:
            raise _failed(source, f"it lacks {entries(confirmed - seq)} that the hub confirmed")
        ours = CommitTree.at(replica.objects, index.commit_of(seq)).protected
        if seq <= index.head.seq and ours != theirs:
            raise _failed(source, f"its files at entry {seq} differ from this clone's")
    return seq


def _failed(source: Remote, cause: str) -> LedgerError:
    return LedgerError(f"the drill failed for {source}: {cause}", code="drill-failed")
