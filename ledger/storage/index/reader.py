"""Queries on the index: the `State` protocol, and a few more for reads."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ledger.kernel.entry import Entry, Head
from ledger.kernel.state import Subject
from ledger.kernel.values import decode
from ledger.storage.index import database

_SUBJECT = "s.subject, s.version, s.fields, s.meant, s.born, s.seq"
_BY_NAME = f"SELECT {_SUBJECT} FROM subjects s WHERE subject = ?"
_TAGGED = "FROM tags t CROSS JOIN subjects s USING (subject) WHERE t.tag = ?"
_ORDER = {False: "ORDER BY t.rank, t.subject", True: "ORDER BY t.rank DESC, t.subject DESC"}
_AFTER_ALL = "\U0010ffff"
_CACHED_SUBJECTS = 20_000


class Corrupt(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self._head: Head | None = None
        self._subjects: dict[str, Subject | None] = {}

    def forget(self) -> None:
        """Drop what is cached."""
        self._head = None
        self._subjects.clear()

    def _one(self, sql: str, *parameters: object) -> Any:
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @property
    def commit(self) -> str | None:
        """The commit that the index was built up to."""
        commit: str | None = self._one("SELECT value FROM meta WHERE name = 'commit'")
        return commit

    @property
    def head(self) -> Head:
        if self._head is None:
            last = next(self.entries("ORDER BY seq DESC LIMIT 1"), None)
            self._head = last.head if last else Head()
        return self._head

    def get(self, subject: str) -> Subject | None:
        if subject not in self._subjects:
            row = self.db.execute(_BY_NAME, (subject,)).fetchone()
            self._remember(subject, _subject(row) if row else None)
        return self._subjects[subject]

    def _remember(self, name: str, subject: Subject | None) -> None:
        if len(self._subjects) >= _CACHED_SUBJECTS:
            self._subjects.clear()
        self._subjects[name] = subject

    def subjects(self, prefix: str = "", limit: int = -1) -> Iterator[Subject]:
        query = f"SELECT {_SUBJECT} FROM subjects s WHERE subject BETWEEN ? AND ? LIMIT ?"
        return map(_subject, self.db.execute(query, (prefix, prefix + _AFTER_ALL, limit)))

    def tagged(
        self, tag: str, *, limit: int | None = None, reverse: bool = False
    ) -> Iterator[Subject]:
        query = f"SELECT {_SUBJECT} {_TAGGED} {_ORDER[reverse]} LIMIT ?"
        return map(_subject, self.db.execute(query, (tag, -1 if limit is None else limit)))

    def count(self, tag: str) -> int:
        return int(self._one("SELECT n FROM counts WHERE tag = ?", tag) or 0)

    def tags(self, prefix: str) -> list[str]:
        query = "SELECT tag FROM counts WHERE tag BETWEEN ? AND ? ORDER BY tag"
        rows = self.db.execute(query, (prefix, prefix + _AFTER_ALL))
        return [tag.removeprefix(prefix) for (tag,) in rows]

    def rows(
        self, tag: str, render: Callable[[Subject], bytes], *, last: int | None = None
    ) -> Iterable[bytes]:
        query = f"SELECT coalesce(s.row, s.subject) {_TAGGED} {_ORDER[bool(last)]} LIMIT ?"
        cursor = self.db.execute(query, (tag, last or -1))
        for (row,) in reversed(cursor.fetchall()) if last else cursor:
            if type(row) is bytes:
                yield row
            elif subject := self.get(row):
                yield (rendered := render(subject))
                self._keep_row(row, rendered)

    def _keep_row(self, subject: str, row: bytes) -> None:
        """Cache a rendered row. A reader cannot write, so here it does nothing."""

    def entries(self, clause: str, *parameters: object) -> Iterator[Entry]:
        """Entries by a clause over the columns of the `entries` table."""
        rows = self.db.execute(f"SELECT line FROM entries {clause}", parameters)
        return (_entry(line) for (line,) in rows)

    def entry(self, seq: int) -> Entry | None:
        return next(self.entries("WHERE seq = ?", seq), None)

    def entry_by_id(self, intent_id: str) -> Entry | None:
        line = self._one("SELECT line FROM entries WHERE id = ?", intent_id)
        return _entry(line) if line else None

    def entry_by_key(self, actor: str, key: str) -> Entry | None:
        return next(self.entries("WHERE actor = ? AND key = ? LIMIT 1", actor, key), None)

    def history(self, subject: str) -> Iterator[Entry]:
        clause = "WHERE seq IN (SELECT seq FROM touches WHERE subject = ?) ORDER BY seq"
        return self.entries(clause, subject)

    def last_change(self, subject: str, before_seq: int) -> Entry | None:
        query = "SELECT seq FROM touches WHERE subject = ? AND seq < ? ORDER BY seq DESC"
        for (seq,) in self.db.execute(query, (subject, before_seq)):
            entry = self.entry(seq)
            if entry and any(change.subject == subject for change in entry.receipt.changes):
                return entry
        return None

    def entries_holding(self, texts: Iterable[bytes], after_seq: int) -> Iterator[Entry]:
        holds_one = re.compile(b"|".join(map(re.escape, texts))).search
        rows = self.db.execute("SELECT line FROM entries WHERE seq > ? ORDER BY seq", (after_seq,))
        return (_entry(line) for (line,) in rows if holds_one(line))

    def newest_commits(self, after_seq: int, limit: int) -> list[str]:
        """The commits that brought the entries after `after_seq`, newest first."""
        query = "SELECT id FROM commits WHERE seq > ? ORDER BY seq DESC LIMIT ?"
        return [commit for (commit,) in self.db.execute(query, (after_seq, limit))]

    def has(self, seq: int, sha256: str) -> bool:
        """Whether the log has an entry with this seq and hash."""
        ending = self._one("SELECT substr(line, -66, 64) FROM entries WHERE seq = ?", seq)
        return bool(ending == sha256.encode())

    def commit_of(self, seq: int) -> str | None:
        """The commit that brought an entry."""
        query = "SELECT id FROM commits WHERE seq >= ? ORDER BY seq LIMIT 1"
        commit: str | None = self._one(query, seq)
        return commit


def _subject(row: tuple[Any, ...]) -> Subject:
    try:
        return Subject(row[0], row[1], decode(row[2]), *row[3:])
    except (ValueError, TypeError):
        raise Corrupt("a subject is unreadable") from None


def _entry(line: bytes) -> Entry:
    try:
        return Entry.from_line(line)
    except (ValueError, AttributeError):
        raise Corrupt("an entry is unreadable") from None


def is_ahead(local: str, state: Reader, seq: int, sha256: str) -> bool:
    """Whether another process has brought a cache to a later state than our reading of the log."""
    if seq <= state.head.seq or not (newest := database.connect(Path(local, "index.sqlite"))):
        return False
    with closing(newest):
        return Reader(newest).has(seq, sha256)
