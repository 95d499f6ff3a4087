"""Where a session's context is kept: what it was shown, and what it has yet to read.

Each is a small database of its own, and is never in the log. A session that is first seen with no
start of its own gets a copy of its parent's, or of the seat's unnamed one.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from ledger.gate import sessions
from ledger.gate.sessions import UNNAMED
from ledger.kernel.values import encode
from ledger.storage.index import database
from ledger.sync import connection

T = TypeVar("T")
_PATIENCE_SECONDS = 10
_KEPT_SECONDS = 30 * 86400
_MOST_LIVE = 30
_TABLES = """
CREATE TABLE position (seq INTEGER, sha256 TEXT, rejections TEXT);
CREATE TABLE seen (
    subject TEXT PRIMARY KEY,
    version INTEGER, seq INTEGER, fields TEXT,  -- the subject as the session last knew it
    shown INTEGER,              -- the version last shown. NULL if only its work cites it
    checked INTEGER DEFAULT 0,  -- news is made up to this version
    named INTEGER DEFAULT 0,    -- it read it by name
    work INTEGER DEFAULT 0      -- its open work rests on it
) WITHOUT ROWID;
CREATE INDEX at_work ON seen (work) WHERE work;
CREATE TABLE news (             -- unread
    id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT, row TEXT,
    old TEXT,                   -- a change's old numbers, as shown. NULL for an event
    stops INTEGER,              -- even if the session does not rely on the subject
    told INTEGER DEFAULT 0,     -- a hook has passed it on
    manner TEXT                 -- 'rouses', 'doubt', or 'passing' for what is read once it is told
);
CREATE INDEX about ON news (subject);
CREATE TABLE events (id TEXT, status TEXT, subject TEXT, PRIMARY KEY (id, status, subject));
CREATE TABLE outage (told TEXT);
"""
_LOST = {
    "subject": "ledger/news",
    "text": "The record of what this session was shown was damaged, so a change of it may have "
    "gone untold. Read again each fact that you rely on.",
} | dict.fromkeys(("seq", "by", "why"))


class Context(NamedTuple):
    local: Path
    seat: str
    key: str = UNNAMED
    parent: str = UNNAMED

    @property
    def file(self) -> Path:
        return Path(sessions.folder_of(str(self.local), self.seat), f"{self.key}.sqlite")

    @property
    def spare(self) -> Path:
        """Its place while the clone cannot be written, as from a host's sandbox."""
        return Path(connection.FOLDER, f"{zlib.crc32(os.fsencode(self.file)):08x}.sqlite")

    def newest(self) -> Path | None:
        is_ours = os.path.exists(self.spare) and connection.has_private_folder()
        found = [self.file] * os.path.exists(self.file) + [self.spare] * is_ours
        return max(found, key=lambda path: path.stat().st_mtime_ns, default=None)

    def start_empty(self) -> None:
        with suppress(OSError, sqlite3.Error):
            _create(self.file, None, replacing=True)

    def using(self, work: Callable[[sqlite3.Connection, str | None], T]) -> T:
        """Run `work` in one transaction. It is told of any fault, and may be run again.

        A damaged context is replaced. Where none can be written, `work` gets a copy in memory.
        """
        own = self.newest()
        source = own or self._replace(key=self.parent).newest()
        source = source or self._replace(key=UNNAMED).newest()
        fault = None
        for path in (self.file, self.spare):
            try:
                if path == self.file or connection.has_private_folder():
                    if path != own:
                        _create(path, source, replacing=own is not None)
                    return _at(path, work)
            except (OSError, sqlite3.Error) as error:
                if isinstance(error, sqlite3.Error) and database.is_corrupt(error):
                    raise  # That is the ledger's index, which its own reader mends.
                fault = fault or f"{path} cannot be written ({error}), so no reading is noted"
        with closing(_connect(":memory:")) as db:
            _fill(db, source)
            return _within_transaction(db, lambda: work(db, fault))


def seats(local: Path) -> list[str]:
    """Those that this clone has shown anything."""
    folder = sessions.folder_of(str(local), "")
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def live(local: Path, seat: str) -> list[Context]:
    """The seat's contexts that were used last, newest first. Those long unused are removed."""
    used = {UNNAMED: 0.0}
    with suppress(OSError):
        for file in Context(local, seat).file.parent.glob("*.sqlite"):
            used[file.stem] = file.stat().st_mtime
            if file.stem != UNNAMED and time.time() - used[file.stem] > _KEPT_SECONDS:
                del used[file.stem]
                file.unlink()
    keys = sorted(used, key=lambda key: -used[key])[:_MOST_LIVE]
    return [Context(local, seat, key) for key in dict.fromkeys([*keys, UNNAMED])]


def _at(path: Path, work: Callable[[sqlite3.Connection, str | None], T]) -> T:
    fault = None
    try:
        with closing(_connect(path)) as db:
            return _within_transaction(db, lambda: work(db, None))
    except (sqlite3.DatabaseError, ValueError) as error:
        if isinstance(error, sqlite3.Error) and (not database.is_corrupt(error) or _is_whole(path)):
            raise
        fault = f"{path} was damaged ({error}), and is made anew"
    _create(path, Path(os.devnull), replacing=True)
    with closing(_connect(path)) as db:
        return _within_transaction(db, lambda: work(db, fault))


def _is_whole(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(_connect(path)) as db:
        db.execute("SELECT * FROM position, outage").fetchall()
        return bool(db.execute("PRAGMA quick_check").fetchone() == ("ok",))
    return False


def _create(path: Path, source: Path | None, *, replacing: bool) -> None:
    """It appears whole, so one without its tables is known to be damaged."""
    path.parent.mkdir(parents=True, exist_ok=True)
    made = path.with_suffix(f".{os.urandom(4).hex()}.tmp")
    try:
        with closing(_connect(made)) as db:
            _fill(db, source)
        with suppress(FileExistsError):  # A concurrent call of the same session made it.
            (os.replace if replacing else os.link)(made, path)
    finally:
        made.unlink(missing_ok=True)


def _fill(db: sqlite3.Connection, source: Path | None) -> None:
    """With no source it is empty. With one that cannot be read, the loss is its first news."""
    db.execute("PRAGMA synchronous=OFF")
    if source:
        address = f"{source.as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as kept:
            kept.execute(
                "SELECT * FROM position, outage"
            )  # A backup would wait on a lock for ever.
            kept.backup(db)
            return
    db.executescript(f"BEGIN; {_TABLES} COMMIT")
    if source:
        row = (_LOST["subject"], encode(_LOST))
        db.execute("INSERT INTO news (subject, row, stops) VALUES (?, ?, 1)", row)


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)


def _within_transaction(db: sqlite3.Connection, work: Callable[[], T]) -> T:
    db.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; BEGIN IMMEDIATE")
    answer = work()
    db.execute("COMMIT")
    return answer
