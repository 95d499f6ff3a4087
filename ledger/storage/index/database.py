"""Create and open the index's database. It is derived from the log, and rebuilt if in doubt."""

import sqlite3
from pathlib import Path

LAYOUT = 6
"""Raise this when the tables, a model's tags or a view's rows change. The index is then rebuilt."""

TABLES = {
    "meta": "(name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "entries": "(seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at TEXT, actor TEXT,"
    " machine TEXT, kind TEXT, subject TEXT, status TEXT, key TEXT, line BLOB)",
    "touches": "(subject TEXT, seq INTEGER, PRIMARY KEY (subject, seq)) WITHOUT ROWID",
    "subjects": "(subject TEXT PRIMARY KEY, version INTEGER, fields TEXT, meant INTEGER,"
    " born INTEGER, seq INTEGER, row BLOB) WITHOUT ROWID",
    "tags": "(tag TEXT, rank TEXT, subject TEXT, PRIMARY KEY (tag, rank, subject)) WITHOUT ROWID",
    "counts": "(tag TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID",
    "commits": "(seq INTEGER PRIMARY KEY, id TEXT)",
}
REJECTED_WITH_BASIS = """status = 'rejected' AND instr(line, CAST('"basis":' AS BLOB))"""
"""A condition on `entries` that has an index of its own."""
REJECTED_FOR_SIGNATURE = (
    """status = 'rejected' AND (instr(line, CAST('"code":"unsigned"' AS BLOB))"""
    """ OR instr(line, CAST('"code":"bad-signature"' AS BLOB)))"""
)
"""So has this."""
_EXTRAS = f"""
CREATE INDEX rejected_for_signature ON entries (seq) WHERE {REJECTED_FOR_SIGNATURE};
CREATE INDEX rejected_with_basis ON entries (seq) WHERE {REJECTED_WITH_BASIS};
CREATE INDEX keys ON entries (actor, key) WHERE key IS NOT NULL;
CREATE TRIGGER tagged AFTER INSERT ON tags BEGIN
    INSERT INTO counts VALUES (new.tag, 1) ON CONFLICT (tag) DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER untagged AFTER DELETE ON tags BEGIN
    UPDATE counts SET n = n - 1 WHERE tag = old.tag;
    DELETE FROM counts WHERE tag = old.tag AND n = 0;
END;
"""


def connect(path: Path) -> sqlite3.Connection | None:
    """The index at `path`, unless it is absent, unreadable, or of another layout."""
    if not path.exists():
        return None
    connection = None
    try:
        connection = _open(str(path))
        if connection.execute("PRAGMA user_version").fetchone()[0] == LAYOUT:
            # NORMAL may lose the last transactions to a power cut, but never half of one.
            connection.executescript("PRAGMA synchronous=NORMAL; PRAGMA checkpoint_fullfsync=ON")
            return connection
    except sqlite3.DatabaseError as error:
        if not is_corrupt(error):
            raise
    if connection:
        connection.close()
    return None


def create(path: Path | None) -> sqlite3.Connection:
    """An empty index. With no `path`, a scratch one that spills to disk and then vanishes."""
    if path:
        remove(path)
    connection = _open(str(path or ""))
    tables = "".join(f"CREATE TABLE {name} {columns};" for name, columns in TABLES.items())
    journal = "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=4000000;" if path else ""
    connection.executescript(
        f"PRAGMA page_size=8192; {journal} PRAGMA synchronous=NORMAL;"
        f"BEGIN; {tables} {_EXTRAS} PRAGMA user_version={LAYOUT}; COMMIT"
    )
    return connection


def remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def is_corrupt(error: sqlite3.Error) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    unreadable = ("no such table", "no such column", "Could not decode", "unsupported file format")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(unreadable)


def _open(name: str) -> sqlite3.Connection:
    connection = sqlite3.connect(name, timeout=10, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA cache_size=-16000")
    return connection
