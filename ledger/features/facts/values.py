"""Every value that a fact has had, in a small database that the hook can ask without the ledger.

It is derived from the log, and is made again if it is lost or damaged. Each value is filed under
one of its words, so a question costs the same however many there are.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import combinations, islice

from ledger.features.facts import matching
from ledger.features.facts.matching import Mention, Text, Value
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledger.kernel.entry import Change, Entry
    from ledger.kernel.values import Json
    from ledger.storage.index.reader import Reader

_TABLES = """
CREATE TABLE IF NOT EXISTS position (seq INTEGER, sha256 TEXT, changed TEXT);
CREATE TABLE IF NOT EXISTS facts (
    fact TEXT PRIMARY KEY, project, now, source, key, born  -- only a standing one has a name's key
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys ON facts (key);
CREATE TABLE IF NOT EXISTS held (
    fact TEXT, label TEXT, text TEXT, is_plain, version, seq, is_minor, anchor BLOB,
    PRIMARY KEY (fact, label, text)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS anchors ON held (anchor, version, text);
CREATE INDEX IF NOT EXISTS replaced ON held (seq) WHERE version
"""
_SELECT = (
    "SELECT fact, label, text, is_plain, version, seq, is_minor, project, now, source"
    " FROM held CROSS JOIN facts USING (fact) WHERE"
)
_SHARING = (
    "FROM held own JOIN held other USING (anchor, text) WHERE own.fact != other.fact"
    " AND NOT own.version AND NOT own.is_plain AND NOT other.is_minor"
    " AND own.label = own.fact AND other.label = other.fact"
)
_WORDS_PER_QUERY = 900
_SHORT_TEXT_BYTES, _LONG_TEXT_BYTES = 4000, 100_000
_LONGEST_CHARACTERS = 4000
_MOST_MENTIONS = 1000


def file_in(local: str) -> str:
    return os.path.join(local, "gate", "values-2.sqlite")


class Values:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.fault: str | None = None
        """Why it is kept in memory only."""
        self._every_word: set[bytes] | None = None

    @classmethod
    def as_saved(cls, local: str) -> "Values":
        """As it was last brought up to date. Its queries raise sqlite3.Error if it is damaged."""
        return cls(sqlite3.connect(file_in(local), timeout=20, isolation_level=None))

    @classmethod
    def up_to(cls, state: "Reader", local: str, *, anew: bool = False) -> "Values":
        """With all that `state` holds. Where it cannot be saved, it is made in memory."""
        path, fault = file_in(local), None
        for is_anew in (anew, True):
            try:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                if is_anew and os.path.lexists(path):
                    os.unlink(path)
                return cls.as_saved(local)._caught_up(state, local)
            except (OSError, sqlite3.Error) as error:
                fault = f"{path} cannot be written ({error})"
        made = cls(sqlite3.connect(":memory:", isolation_level=None))._caught_up(state, local)
        made.fault = fault
        return made

    def close(self) -> None:
        self.db.close()

    def require_whole(self) -> None:
        """Raises sqlite3.Error for one that was lost or emptied."""
        if not self._position()[0]:
            raise sqlite3.DatabaseError("it is empty")

    @property
    def changed(self) -> str:
        """A text that differs whenever any fact has changed.

        Its first word differs once the list is made anew, as after a rescue or a redaction.
        """
        return self._position()[2]

    @property
    def last_replaced(self) -> int:
        """The seq of the last entry that replaced a value, or 0."""
        return self.db.execute("SELECT max(seq) FROM held WHERE version").fetchone()[0] or 0

    @cached_property
    def has_any(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM held LIMIT 1").fetchone())

    def named_like(self, name: str, most: int) -> list[str]:
        """The standing facts whose names may be other spellings of this one."""
        from ledger.features.facts.model import name_key

        found = self.db.execute(
            "SELECT fact FROM facts WHERE key = ? LIMIT ?", (name_key(name), most)
        )
        return [fact for (fact,) in found]

    def alike_pairs(self, most: int) -> Iterator[tuple[str, str]]:
        """The standing facts that share a name's key, among the first few that do."""
        query = "SELECT key FROM facts WHERE key NOTNULL GROUP BY key HAVING count(*) > 1"
        for (key,) in self.db.execute(query).fetchall():
            found = self.db.execute("SELECT fact FROM facts WHERE key = ? LIMIT ?", (key, most))
            yield from combinations([fact for (fact,) in found], 2)

    def sharing_a_value(self, fact: str, most: int) -> list[tuple[str, bool]]:
        """The facts that have or had this one's whole, distinctive value, and whether they do."""
        query = f"SELECT other.fact, NOT other.version {_SHARING} AND own.fact = ? LIMIT ?"
        return self.db.execute(query, (fact, most)).fetchall()

    def revivals(self) -> list[tuple[str, str]]:
        """Each fact made with a value that another had already replaced, and that other."""
        late = "other.version AND (SELECT born FROM facts WHERE fact = own.fact) > other.seq"
        return self.db.execute(
            f"SELECT own.fact, other.fact {_SHARING} AND {late} LIMIT 1000"
        ).fetchall()

    def replaced_after(self, seq: int) -> set[str]:
        rows = self.db.execute("SELECT text FROM held WHERE version AND seq > ?", (seq,))
        return {text for (text,) in rows}

    def mentions(
        self, content: bytes, *, alone: Collection[str] = (), by_line: bool = False
    ) -> list[Mention]:
        """The replaced values that a text names. `alone` holds `FACT=NUMBER` for each number that
        counts without its fact's name.
        """
        if not self.last_replaced:
            return []
        text = Text(content)
        words = self._words(text)
        replaced = sorted(self._in(text, words, "version > 0"), key=lambda value: value.is_minor)
        present = [each for each in replaced if _may_be_in(each, words)]
        standing = list(self._in(text, words, "version = 0")) if present else []
        found = (
            mention
            for each in present
            for mention in text.mentions(
                each, standing, alone=f"{each.fact}={each.text}" in alone, by_line=by_line
            )
        )
        return list(islice(found, _MOST_MENTIONS))

    def standing_in(self, content: bytes) -> list[Value]:
        """The values that stand, and that a text names."""
        text = Text(content)
        named = filter(text.names, self._in(text, self._words(text), "version = 0"))
        return list(islice(named, _MOST_MENTIONS))

    def _words(self, text: Text) -> set[bytes]:
        """Of a long text, only those that some value has."""
        known, found = None, set() if text.lower.isascii() else {b""}
        if len(text.lower) > _LONG_TEXT_BYTES:
            if self._every_word is None:
                every = " ".join(each for (each,) in self.db.execute("SELECT text FROM held"))
                self._every_word = set(matching.words(matching.as_bytes(every).lower()))
            known = self._every_word
        for words in matching.possible_words(text.lower):
            found.update(words if known is None else known.intersection(words))
        return found

    def _in(self, text: Text, words: set[bytes], condition: str) -> Iterator[Value]:
        """The values that are filed under one of its `words`, and that a short text contains."""
        rest, short = iter(words), [text.lower] * (len(text.lower) <= _SHORT_TEXT_BYTES)
        condition += " AND instr(?, CAST(lower(text) AS BLOB))" * len(short)
        while some := list(islice(rest, _WORDS_PER_QUERY)):
            query = f"{_SELECT} anchor IN ({','.join('?' * len(some))}) AND {condition}"
            yield from map(Value._make, self.db.execute(query, some + short).fetchall())

    def _caught_up(self, state: "Reader", local: str) -> "Values":
        try:
            self.db.executescript(f"PRAGMA synchronous=OFF; {_TABLES}")
            if self._position()[:2] != tuple(state.head[:2]):
                self.db.execute("BEGIN IMMEDIATE")
                self._follow(state, local)
                self.db.execute("COMMIT")
        except BaseException:
            self.close()
            raise
        return self

    def _position(self) -> tuple[int, str, str]:
        return next(iter(self.db.execute("SELECT * FROM position").fetchall()), (0, "", ""))

    def _follow(self, state: "Reader", local: str) -> None:
        from ledger.kernel.model import redaction
        from ledger.storage.index.reader import is_ahead

        seq, sha256, changed = self._position()
        if is_ahead(local, state, seq, sha256):
            return
        if seq and (not state.has(seq, sha256) or redaction.since(state, seq)):
            self.db.execute("DELETE FROM held")
            seq = 0
        history = changed.partition(" ")[0] if seq else state.head.sha256
        changed = changed if seq else history
        clause = "WHERE seq > ? AND instr(line, CAST('\"fact/' AS BLOB)) ORDER BY seq"
        last: dict[str, Entry | None] = {}
        for entry in state.entries(clause, seq):
            for change in entry.receipt.changes:
                if change.subject.startswith("fact/"):
                    changed = f"{history} {entry.sha256}"
                    has_value = self._apply(change, entry.seq)
                    last[change.subject] = entry if has_value else last.get(change.subject)
        for subject, by in last.items():
            self._describe(state, subject, by)
        self.db.execute("DELETE FROM position")
        self.db.execute("INSERT INTO position VALUES (?, ?, ?)", (*state.head[:2], changed))

    def _apply(self, change: "Change", seq: int) -> bool:
        """Returns whether it changed the fact's value."""
        from ledger.kernel.model.redaction import WITHDRAWN

        if "value" not in change.set and "value" not in change.unset:
            return False
        fact = change.subject.removeprefix("fact/")
        stood = "SELECT label, text, seq FROM held WHERE fact = ? AND NOT version"
        since = {(label, text): at for label, text, at in self.db.execute(stood, (fact,))}
        self.db.execute(
            "UPDATE held SET version = ?, seq = ?, is_minor = ? WHERE fact = ? AND NOT version",
            (change.version, seq, change.minor, fact),
        )
        self.db.executemany(
            "INSERT OR REPLACE INTO held VALUES (?1, ?2, ?3, ?4, 0, ?6, 0, ?5)",
            (
                (fact, label, text, matching.is_plain(text), matching.anchor(text), at)
                for label, text in parts_of(change.set.get("value"), fact)
                if len(text) <= _LONGEST_CHARACTERS and text != WITHDRAWN
                for at in [since.get((label, text), seq)]
            ),
        )
        return True

    def _describe(self, state: "Reader", subject: str, entry: "Entry | None") -> None:
        from ledger.features.facts import doubts, model
        from ledger.kernel.text import credit

        fact = state.get(subject)
        assert fact
        fields, key, now = fact.fields, None, "is retired"
        if "value" in fields:
            key, now = (
                model.name_key(fact.name),
                f"is now {doubts.value_in_words(fact, fields['value'])}",
            )
        elif "use" in fields:  # What it agreed on with its twin is no replaced value.
            now += f" in favour of {fields['use']}"
            agreed = "SELECT text FROM held WHERE fact = ? AND NOT version"
            self.db.execute(
                f"DELETE FROM held WHERE fact = ? AND text IN ({agreed})",
                (fact.name, fields["use"]),
            )
        source = entry and credit(entry.intent.actor, entry.seq, entry.intent.why)
        self.db.execute(
            "INSERT INTO facts VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (fact) DO UPDATE"
            " SET project = ?2, now = ?3, source = coalesce(?4, source), key = ?5",
            (fact.name, fields.get("project"), now, source, key, fact.created_seq),
        )


def _may_be_in(value: Value, words: set[bytes]) -> bool:
    """It spares a long text a search for each value that only shares its anchor."""
    return words.issuperset(matching.words(matching.as_bytes(value.text).lower()))


def parts_of(value: "Json", label: str = "") -> Iterator[tuple[str, str]]:
    """Each string, number and boolean in a value, as text, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from parts_of(item, f"{label}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from parts_of(item, label)
    elif value is not None:
        text = str(value).lower() if isinstance(value, bool) else str(value).strip().rstrip("/")
        if any(map(str.isalnum, text)):
            yield label, text
