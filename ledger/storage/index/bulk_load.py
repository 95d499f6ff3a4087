"""Fill an empty index from a whole log, writing a subject or a tag once, not at each change.

That saves a quarter of the CPU time of a fresh clone's first read, at 20,000 commits.
"""

import gc
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ledger.kernel import layout
from ledger.kernel.entry import Entry
from ledger.kernel.errors import Fault
from ledger.kernel.model.tagging import Tags, tags_of
from ledger.kernel.state import GrowingState, Subject, Trial, fold, required
from ledger.kernel.values import encode
from ledger.storage.index.index import (
    PUT_SUBJECTS,
    ROWS_AT_ONCE,
    Index,
    entry_columns,
    subject_columns,
)

HELD_BYTES = 16 * 1024 * 1024
"""After this much of the log, what is held back is written and forgotten."""
_SURELY_JSON = frozenset((str, int, bool))
_MARKS = 2**23


@contextmanager
def loading(index: Index) -> Iterator[GrowingState]:
    """A state to append to in place of the empty `index`, which has it all when the block ends.

    The caller holds a transaction, and undoes it if the block raises. An id that is there twice is
    noticed some entries late, so its Fault names no line.
    """
    collects = gc.isenabled()
    gc.disable()  # Nothing here makes cycles, so looking for them only takes time.
    try:
        yield (state := _Loader(index))
        state.write_all()
    except sqlite3.IntegrityError:
        raise Fault(layout.LOG, "an id was decided twice") from None
    finally:
        index.forget()
        if collects:
            gc.enable()


class _Loader(Index):
    """Holds rows back until there are many, or until a question needs them in SQLite."""

    def __init__(self, index: Index) -> None:
        super().__init__(index.db)
        self._entries: list[tuple[object, ...]] = []
        self._keys: set[tuple[str, str | None]] = set()
        """The (actor, key) of each of `_entries`."""
        self._changed: dict[str, Subject | None] = {}
        self._touches: list[tuple[str, int]] = []
        self._untagged: set[str] = set()
        """The subjects that have changed since `_tags` took them in."""
        self._tags: dict[str, Tags] = {}
        self._tag_edits: dict[str, dict[tuple[str, str], bool]] = defaultdict(dict)
        """By tag, whether each (rank, subject) is to be added or removed."""
        self._undo_log: list[tuple[Entry, dict[str, Subject | None]]] = []
        self._bytes = 0
        self._marks = bytearray(_MARKS)
        """By the hash of its name, whether a subject may be in SQLite."""

    def get(self, subject: str) -> Subject | None:
        if subject in self._changed:
            return self._changed[subject]
        if not self._marks[hash(subject) % _MARKS]:
            return None
        return super().get(subject)

    def entries(self, clause: str, *parameters: object) -> Iterator[Entry]:
        self._write_entries()
        return super().entries(clause, *parameters)

    def entries_holding(self, texts: Iterable[bytes], after_seq: int) -> Iterator[Entry]:
        self._write_entries()
        return super().entries_holding(texts, after_seq)

    def entry_by_id(self, intent_id: str) -> Entry | None:
        return next(self.entries("WHERE id = ?", intent_id), None)

    def entry_by_key(self, actor: str, key: str) -> Entry | None:
        if (actor, key) in self._keys:
            self._write_entries()
        return next(super().entries("WHERE actor = ? AND key = ? LIMIT 1", actor, key), None)

    def append(self, entry: Entry) -> None:
        self._entries.append(entry_columns(entry))
        self._keys.add((entry.intent.actor, entry.intent.key))
        if len(self._entries) == ROWS_AT_ONCE:
            self._write_entries()
        named, seq, changes = entry.intent.subject, entry.seq, entry.receipt.changes
        if self._trials:
            self._undo_log.append((entry, {c.subject: self.get(c.subject) for c in changes}))
        self._touches.append((named, seq))
        for change in changes:
            name = change.subject
            before = self.get(name)
            after = fold(before, change, seq)
            if not _SURELY_JSON.issuperset(map(type, change.set.values())):
                encode(after.fields)  # 1e999 parses, and must fail here as it does in `Index`.
            self._put(name, before, after)
            if name != named:
                self._touches.append((name, seq))
        self._head = entry.head
        self._withdraw_for(entry)
        self._bytes += len(entry.line)
        if self._bytes > HELD_BYTES:
            self.write_all()

    def _put(self, name: str, before: Subject | None, after: Subject | None) -> None:
        if before and name not in self._changed:
            self._tags[name] = tags_of(before)
        self._changed[name] = after
        self._untagged.add(name)

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        trial, head, start = Trial(), self.head, len(self._undo_log)
        self._trials += 1
        try:
            yield trial
        except BaseException:
            trial.kept = False
            raise
        finally:
            self._trials -= 1
            if not trial.kept:
                while len(self._undo_log) > start:
                    self._take_back(*self._undo_log.pop())
                self._head = head
            if not self._trials:
                self._undo_log.clear()

    def _take_back(self, entry: Entry, before: dict[str, Subject | None]) -> None:
        self._write_entries()
        self._write_touches()
        touches = [(name, entry.seq) for name in (entry.intent.subject, *before)]
        self.db.executemany("DELETE FROM touches WHERE subject = ? AND seq = ?", touches)
        self.db.execute("DELETE FROM entries WHERE seq = ?", (entry.seq,))
        for name, subject in before.items():
            self._put(name, self.get(name), subject)

    def tagged(
        self, tag: str, *, limit: int | None = None, reverse: bool = False
    ) -> Iterator[Subject]:
        self._write_tags(tag)
        order = "rank DESC, subject DESC" if reverse else "rank, subject"
        query = f"SELECT subject FROM tags WHERE tag = ? ORDER BY {order} LIMIT ?"
        names = self.db.execute(query, (tag, -1 if limit is None else limit))
        return (required(self, name) for (name,) in names)

    def count(self, tag: str) -> int:
        self._write_tags(tag)
        return super().count(tag)

    def tags(self, prefix: str) -> list[str]:
        self._take_in_tags()
        self._write_tags(*[tag for tag in self._tag_edits if tag.startswith(prefix)])
        return super().tags(prefix)

    def rows(
        self, tag: str, render: Callable[[Subject], bytes], *, last: int | None = None
    ) -> Iterable[bytes]:
        if last:
            return map(render, reversed(list(self.tagged(tag, limit=last, reverse=True))))
        return map(render, self.tagged(tag))

    def last_change(self, subject: str, before_seq: int) -> Entry | None:
        self._write_touches()
        return super().last_change(subject, before_seq)

    def history(self, subject: str) -> Iterator[Entry]:
        self._write_touches()
        return super().history(subject)

    def write_all(self) -> None:
        self._write_entries()
        self._write_touches()
        self._take_in_tags()
        self._write_tags(*sorted(self._tag_edits))
        changed = [self._changed[name] for name in sorted(self._changed)]
        self._run_for_all(PUT_SUBJECTS, map(subject_columns, filter(None, changed)))
        gone = [(name,) for name, subject in self._changed.items() if subject is None]
        self.db.executemany("DELETE FROM subjects WHERE subject = ?", gone)
        for name in self._changed:
            self._marks[hash(name) % _MARKS] = 1
        self._changed, self._tags, self._bytes = {}, {}, 0
        self._subjects.clear()

    def _write_entries(self) -> None:
        self._run_for_all("INSERT OR FAIL INTO entries VALUES {}", self._entries)
        self._entries, self._keys = [], set()

    def _write_touches(self) -> None:
        self._run_for_all("INSERT OR IGNORE INTO touches VALUES {}", sorted(self._touches))
        self._touches.clear()

    def _take_in_tags(self) -> None:
        for name in self._untagged:
            subject = self._changed[name]
            old, new = self._tags.get(name, {}), tags_of(subject) if subject else {}
            self._tags[name] = new
            for tag, rank in old.items() ^ new.items() if old else new.items():
                edits = self._tag_edits[tag]
                if edits.pop((rank, name), None) is None:  # Otherwise the two cancel out.
                    edits[rank, name] = new.get(tag) == rank
        self._untagged.clear()

    def _write_tags(self, *tags: str) -> None:
        self._take_in_tags()
        come: list[tuple[str, str, str]] = []
        gone: list[tuple[str, str, str]] = []
        for tag in tags:
            for (rank, name), is_added in self._tag_edits.pop(tag, {}).items():
                (come if is_added else gone).append((tag, rank, name))
        self._edit_tags(gone, sorted(come))
