"""One clone, with its index kept up to date with its own `main`.

The index and `refs/ledger/verified` both name the last commit that this clone wrote or checked.
Reads and decisions use that commit, and `main` is verified against it, so rewinding `main` loses no
entry.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ledger.kernel.values import JsonObject
from ledger.storage.git import files, locks
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.index.index import Index
from ledger.storage.replica import identity, lock
from ledger.storage.replica.identity import Identity
from ledger.storage.replica.indexed_clone import DiskError, IndexDiscarded, IndexedClone
from ledger.storage.replica.reporter import Reporter

if TYPE_CHECKING:
    from ledger.storage.replica.breach import Breach
    from ledger.storage.replica.worktree import HandEdit

T = TypeVar("T")
_READ_PATIENCE_SECONDS = 2


class Replica(IndexedClone):
    """A clone that many threads and processes use at once: `read` to ask, `locked` to change."""

    def __init__(self, root: Path, reporter: Reporter | None = None) -> None:
        super().__init__(root, reporter)
        self._threads = threading.RLock()
        self._holds_lock = False

    def close(self) -> None:
        with self._threads:
            super().close()

    @property
    def identity(self) -> Identity:
        return (self.local.exists() and identity.recall(self.local)) or self._new_identity()

    def _new_identity(self) -> Identity:
        try:
            self.local.mkdir(exist_ok=True)
            with lock.holding(self.local / "clone.lock", lock.patience()):
                found, copied = identity.establish(
                    self.local, lambda: bool(self.git.text("remote"))
                )
        except OSError:  # A read-only disk can still be read, by a clone that is nobody.
            return Identity("", identity.host_name())
        if copied:
            self.reporter.notice(f"{self.root} is a copy of another clone, so it now follows.")
        return found

    @property
    def is_in_use(self) -> bool:
        """Whether this thread is within a read, or holds the lock."""
        with self._threads:
            return self._in_transaction()

    def change_setting(self, file: str, name: str, value: JsonObject | None) -> None:
        """Set or remove one item of a private file of settings, losing no concurrent change."""
        path = self.local / file
        with lock.holding(path.with_suffix(".lock"), lock.patience()):
            every = files.read_json(path) | {name: value}
            files.write_json(
                path, {k: each for k, each in every.items() if each}, 0o600, flush=True
            )

    def history_breach(self, commit: str) -> "Breach | None":
        """What is wrong with `commit`, checked from the first entry on. It needs no lock."""
        with closing(Index.scratch()) as replay, replay.trial():
            return self.verifier(replay).follow(commit)

    def read(self, question: Callable[[Index], T], *, quietly: bool = False) -> T:
        """Return `question(index)` on the verified state. It is asked again if the index was
        corrupt.
        """
        with self._threads:
            if self._in_transaction():  # A corrupt index is then the outer caller's to retry.
                return question(self.index)
        try:
            with self.reading(quietly=quietly) as index:
                return question(index)
        except IndexDiscarded:
            with self.reading(quietly=quietly) as index:
                return question(index)

    def _in_transaction(self) -> bool:
        return self._holds_lock or bool(self._index and self._index.db.in_transaction)

    def record(self, sha256: str) -> bytes | None:
        """A record's content: from git, never from the work tree."""
        from ledger.kernel.model import redaction
        from ledger.storage.git.commit_tree import CommitTree

        def content(index: Index) -> bytes | None:
            found = index.get(f"record/{sha256}")
            if found and index.get(redaction.subject_of(found.created_seq)):
                return redaction.stub(found.created_seq)
            return found and CommitTree.at(self.objects, index.commit).read(found.fields["path"])

        return self.read(content)

    def peek(self, question: Callable[[Index], T]) -> T:
        """As `read`, without catching up first. For a question asked many times after a read."""
        with self._threads:
            if self._index is None or self._in_transaction():
                return self.read(question, quietly=True)
            with self._explaining_failures():
                return question(self._index)

    @contextmanager
    def reading(self, *, quietly: bool = False) -> Iterator[Index]:
        """The verified state. It takes no lock and imports no dulwich if up to date.

        `quietly` leaves the work tree and any breach to the write that follows.
        """
        with self._threads, ExitStack() as outermost:
            if not self._in_transaction():
                outermost.enter_context(self._explaining_failures())
                self._catch_up_to_read(quietly)
            with self.index.snapshot():
                yield self.index

    def _catch_up_to_read(self, quietly: bool) -> None:
        try:
            with self._explaining_failures():
                self._wait_until_up_to_date(quietly)
        except DiskError:  # A full or read-only disk can still be read, with a scratch index.
            if not self._index_is_verified():
                from ledger.storage.replica import catch_up

                self._use_scratch_index()
                self.breach = catch_up.update_index(self)
        if self.breach and not quietly:
            self.tell_once(
                f"main was changed behind the ledger's back: {self.breach}. You are reading the "
                "last sound state. The next write, or `ledger repair`, heals it."
            )
        elif not quietly and not self.refs.on_main():
            self.tell_once(
                f"main is not checked out in {self.root}. Answers come from main, and the files "
                "there may differ. To go back: git switch main"
            )

    def _index_is_verified(self) -> bool:
        with suppress(sqlite3.Error):
            return bool(self._index and self._index.commit == (self.refs.read(VERIFIED) or ""))
        return False

    def _wait_until_up_to_date(self, quietly: bool) -> None:
        began = time.monotonic()
        while not self._is_up_to_date():
            try:
                with self.locked(0):
                    if not quietly:
                        self.refresh(leave_edits=True)
                return
            except lock.Occupied:
                # Whoever holds the lock has acknowledged nothing that the index lacks.
                waited = time.monotonic() - began
                usable = self._index and self._index.commit
                if self._index_is_verified() or (usable and waited > _READ_PATIENCE_SECONDS):
                    return
                if waited > lock.patience():
                    raise
                time.sleep(0.01)
        self.breach = None

    def _is_up_to_date(self) -> bool:
        commit = self._open_index() and self.index.commit
        if not commit or not commit == self.refs.read(MAIN) == self.refs.read(VERIFIED):
            return False
        if not self.scratch.is_dir() or os.listdir(self.scratch):
            return False
        fresh = self.checked_out() == commit and not self.views_were_touched()
        return fresh or not self.refs.on_main()

    @contextmanager
    def locked(self, seconds: float | None = None, *, catching_up: bool = True) -> Iterator[None]:
        """Hold the lock, with the index at the verified commit and `breach` up to date."""
        with self._threads, self._explaining_failures():
            if self._holds_lock:
                yield
                return
            self.scratch.mkdir(parents=True, exist_ok=True)
            with lock.holding(self.local / "lock", lock.patience() if seconds is None else seconds):
                self._holds_lock = True
                try:
                    self._prepare(catching_up)
                    yield
                finally:
                    self._holds_lock = False
                    self.objects.discard()

    def _prepare(self, catching_up: bool) -> None:
        from ledger.storage.replica import catch_up

        self.require_plain_repository()
        locks.sweep(self.git_dir, self.scratch)
        self.object_links.sweep()
        if not self._open_index():
            self._create_index()
        if catching_up:
            self.breach = catch_up.run(self)

    def refresh(
        self, *, thorough: bool = False, leave_edits: bool = False, also_old: str | None = None
    ) -> "list[HandEdit]":
        """Bring the work tree to the verified commit, and say what was set aside.

        Needs the lock. It never fails: the next command tries again.
        """
        from ledger.storage.replica import catch_up

        return catch_up.update_work_tree(self, thorough, leave_edits, also_old)
