"""A clone with its SQLite index open. `catch_up` works on this, and `Replica` adds the locking."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.kernel.errors import Unsettled
from ledger.storage.index import database
from ledger.storage.index.index import Index
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.reporter import Reporter

if TYPE_CHECKING:
    from ledger.storage.replica.breach import Breach
    from ledger.storage.replica.soundness import HistoryVerifier

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class IndexDiscarded(Unsettled):
    """The index was corrupt. The next attempt rebuilds it."""


class DiskError(Unsettled):
    code = "disk"


class IndexedClone(ClonePaths):
    def __init__(self, root: Path, reporter: Reporter | None = None) -> None:
        super().__init__(root)
        self.reporter = reporter or Reporter()
        self.breach: Breach | None = None
        """What is wrong with `main`, as of the last time that the lock was taken."""
        self.index_path = self.local / "index.sqlite"
        self._index: Index | None = None
        self._index_file: int | None = None
        self._told: set[str] = set()

    def close(self) -> None:
        super().close()
        self._close_index()

    def tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self.reporter.notice(text)

    @property
    def index(self) -> Index:
        """For use within `Replica.reading` or `Replica.locked`."""
        assert self._index
        return self._index

    @property
    def commit(self) -> str:
        """The verified commit. For use within `Replica.reading` or `Replica.locked`."""
        return self.index.commit or ""

    def verifier(self, index: Index | None = None) -> "HistoryVerifier":
        from ledger.storage.replica.soundness import HistoryVerifier

        return HistoryVerifier(self.objects, self.git, index or self.index, self.reporter)

    def _open_index(self) -> bool:
        """Another process may have replaced the file since we opened it."""
        try:
            file = self.index_path.stat().st_ino
        except FileNotFoundError:
            file = None
        if self._index is None or file is None or file != self._index_file:
            self._close_index()
            connection = database.connect(self.index_path)
            self._index, self._index_file = Index(connection) if connection else None, file
        return self._index is not None

    def _close_index(self) -> None:
        if self._index:
            self._index.close()
        self._index = None

    def discard_index(self) -> None:
        self._close_index()
        database.remove(self.index_path)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        """Turn failures of the disk and of the index into errors that say what to do."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if database.is_corrupt(error):
                self.discard_index()
                raise IndexDiscarded("the index was corrupt and is discarded. Ask again.") from None
            if not isinstance(error, sqlite3.OperationalError):
                raise
            raise DiskError(_disk_advice(self.index_path, str(error))) from None
        except OSError as error:
            where = self.root if error.errno in _NO_ROOM else error.filename or self.root
            raise DiskError(_disk_advice(where, error.strerror or str(error))) from None

    def _create_index(self) -> None:
        self._index = Index(database.create(self.index_path))
        self._index_file = self.index_path.stat().st_ino

    def _use_scratch_index(self) -> None:
        self._close_index()
        self._index, self._index_file = Index.scratch(), None


def _disk_advice(where: object, cause: str) -> str:
    return (
        f"cannot write {where}: {cause}. Nothing acknowledged is lost. "
        "Make room or mend the permissions, then ask again."
    )
