"""Changing the index. A decision is made inside a transaction that commits after the ref moves."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from ledger.kernel.entry import Entry
from ledger.kernel.model.tagging import Tags, citing, tags_of
from ledger.kernel.names import REDACT, UPGRADE
from ledger.kernel.state import Subject, Trial, as_of, fold
from ledger.kernel.values import encode
from ledger.storage.index import database
from ledger.storage.index.reader import Reader

PUT_SUBJECTS = (
    "INSERT OR REPLACE INTO subjects (subject, version, fields, meant, born, seq) VALUES {}"
)
_PUT_SUBJECT = PUT_SUBJECTS.format("(?, ?, ?, ?, ?, ?)")
ROWS_AT_ONCE = 100
_TagRows = list[tuple[str, str, str]]


def subject_columns(subject: Subject) -> tuple[object, ...]:
    name, version, fields, meaning_version, created_seq, seq = subject
    return name, version, encode(fields), meaning_version, created_seq, seq


def entry_columns(entry: Entry) -> tuple[object, ...]:
    intent, receipt = entry.intent, entry.receipt
    key = intent.key if receipt.accepted and not receipt.duplicate_of else None
    about = (intent.actor, intent.machine, intent.kind, intent.subject)
    return (entry.seq, intent.id, entry.at, *about, receipt.status, key, entry.line)


class Index(Reader):
    _trials = 0

    @classmethod
    def scratch(cls) -> "Index":
        return cls(database.create(None))

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one position of the log, whatever other processes write meanwhile."""
        if self.db.in_transaction:
            yield
            return
        self.forget()
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.rollback()

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        """A transaction, or a savepoint within one. It is undone unless kept."""
        trial, outermost = Trial(), not self.db.in_transaction
        if outermost:
            self.forget()
        self.db.execute("BEGIN IMMEDIATE" if outermost else "SAVEPOINT trial")
        self._trials += 1
        try:
            yield trial
            if trial.kept:
                self.db.execute("COMMIT" if outermost else "RELEASE trial")
        except BaseException:
            trial.kept = False
            raise
        finally:
            self._trials -= 1
            if not trial.kept:
                self._undo(outermost)

    def _undo(self, outermost: bool) -> None:
        self.forget()
        if outermost:
            self.db.rollback()
        elif self.db.in_transaction:  # A full disk has already rolled all of it back.
            self.db.execute("ROLLBACK TO trial")
            self.db.execute("RELEASE trial")

    def append(self, entry: Entry) -> None:
        intent, receipt = entry.intent, entry.receipt
        if intent.kind == UPGRADE:
            self._drop_rows()
        self._insert(entry)
        self.db.execute("INSERT INTO touches VALUES (?, ?)", (intent.subject, entry.seq))
        for change in receipt.changes:
            before = self.get(change.subject)
            self._put(change.subject, before, fold(before, change, entry.seq))
            if change.subject != intent.subject:
                touch = (change.subject, entry.seq)
                self.db.execute("INSERT OR IGNORE INTO touches VALUES (?, ?)", touch)
        self._head = entry.head
        self._withdraw_for(entry)

    def _withdraw_for(self, entry: Entry) -> None:
        if entry.intent.kind == REDACT and entry.receipt.changes:
            self._withdraw(entry.receipt.changes[0].set["entries"])

    def _withdraw(self, seqs: list[int]) -> None:
        """Take the text of the first of these entries out of them all."""
        from ledger.kernel.model import redaction

        entries = list(filter(None, map(self.entry, seqs)))
        self._replace([redaction.without(each, entries[0]) for each in entries])

    def _replace(self, entries: list[Entry]) -> None:
        """Keep these in place of the entries of the same seqs, and fold their subjects again."""
        self.db.executemany(
            "UPDATE entries SET line = ? WHERE seq = ?", [(each.line, each.seq) for each in entries]
        )
        for name in {change.subject for each in entries for change in each.receipt.changes}:
            self._put(name, self.get(name), as_of(self, name, self.head.seq))
        self._drop_rows()

    def _insert(self, entry: Entry) -> None:
        try:
            self.db.execute(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entry_columns(entry)
            )
        except sqlite3.IntegrityError:
            raise ValueError("its id was decided before") from None

    def _put(self, name: str, before: Subject | None, after: Subject | None) -> None:
        if after:
            self.db.execute(_PUT_SUBJECT, subject_columns(after))
        else:
            self.db.execute("DELETE FROM subjects WHERE subject = ?", (name,))
        self._remember(name, after)
        old, new = tags_of(before) if before else {}, tags_of(after) if after else {}
        if old != new:
            self._retag(name, old, new)
        if before and not (after and after.meaning_version == before.meaning_version):
            dependants = "SELECT subject FROM tags WHERE tag = ?"
            query = f"UPDATE subjects SET row = NULL WHERE subject IN ({dependants})"
            self.db.execute(query, (citing(name),))

    def _retag(self, name: str, old: Tags, new: Tags) -> None:
        gone = [(tag, rank, name) for tag, rank in old.items() if new.get(tag) != rank]
        come = [(tag, rank, name) for tag, rank in new.items() if old.get(tag) != rank]
        self._edit_tags(gone, come)

    def _edit_tags(self, gone: _TagRows, come: _TagRows) -> None:
        if gone:
            self.db.executemany("DELETE FROM tags WHERE (tag, rank, subject) = (?, ?, ?)", gone)
        if come:
            self._run_for_all("INSERT OR FAIL INTO tags VALUES {}", come)

    def _drop_rows(self) -> None:
        """Views differ between revisions."""
        self.db.execute("UPDATE subjects SET row = NULL WHERE row IS NOT NULL")

    def _keep_row(self, subject: str, row: bytes) -> None:
        if self._trials:
            self.db.execute("UPDATE subjects SET row = ? WHERE subject = ?", (row, subject))

    def rewind(self, seq: int, committed: Callable[[int], Entry]) -> None:
        """Go back to the state after entry `seq`, at the cost of the subjects touched since.

        `committed` gives an entry as git holds it, from which to undo a redaction.
        """
        from ledger.kernel.model import redaction

        if redaction.since(self, seq):
            made = redaction.since(self, 0)
            self._replace(list(map(committed, redaction.listed(made))))
            for each in made:
                if each.seq <= seq:
                    self._withdraw(each.fields["entries"])
        touched: set[str] = set()
        for entry in self.entries("WHERE seq > ?", seq):
            if entry.intent.kind == UPGRADE:
                self._drop_rows()
            touched.update([entry.intent.subject], (c.subject for c in entry.receipt.changes))
        for name in touched:
            self.db.execute("DELETE FROM touches WHERE subject = ? AND seq > ?", (name, seq))
            self._put(name, self.get(name), as_of(self, name, seq))
        self.db.execute("DELETE FROM entries WHERE seq > ?", (seq,))
        self.db.execute("DELETE FROM commits WHERE seq > ?", (seq,))
        self._head = None

    def clear(self) -> None:
        for table in database.TABLES:
            self.db.execute(f"DELETE FROM {table}")
        self.forget()

    def record_commit(self, seq: int, commit: str) -> None:
        """Record which commit brought the entries up to `seq`. An earlier record is kept."""
        self.db.execute("INSERT OR IGNORE INTO commits VALUES (?, ?)", (seq, commit))

    def record_commits(self, oldest_first: Iterable[tuple[str, int, str]]) -> int:
        """Record each (commit, seq, sha256) whose entry the log has, and return how many it has."""
        return self._run_for_all(
            "INSERT OR FAIL INTO commits SELECT seq, column1 FROM (VALUES {}) CROSS JOIN entries"
            " WHERE seq = column2 AND substr(line, -66, 64) = CAST(column3 AS BLOB)"
            " ON CONFLICT (seq) DO UPDATE SET id = id",  # The earlier is kept; both count.
            oldest_first,
        )

    def _run_for_all(self, statement: str, rows: Iterable[tuple[object, ...]]) -> int:
        """Run `statement`, with many of `rows` at a time for its `{}`. Returns how many it changed.

        With `OR FAIL`, SQLite keeps no journal for each statement: a failure undoes the trial.
        """
        changed, remaining = 0, iter(rows)
        while some := list(islice(remaining, ROWS_AT_ONCE)):
            one = f"({', '.join('?' * len(some[0]))})"
            if len(some) < ROWS_AT_ONCE:  # Not worth preparing a statement of its own.
                return changed + self.db.executemany(statement.format(one), some).rowcount
            many = statement.format(", ".join([one] * ROWS_AT_ONCE))
            changed += self.db.execute(many, tuple(chain.from_iterable(some))).rowcount
        return changed

    def move_to(self, commit: str | None) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES ('commit', ?)", (commit,))
