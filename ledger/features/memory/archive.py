"""The searchable archive: every wording that a memory, a fact, a task or the like has ever had.

It is a cache of the log. Readers update it first, so that no write pays for it.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from ledger.features.decisions import model as decision
from ledger.features.memory import model, tokenizer
from ledger.features.memory.host_files import journal_day
from ledger.features.memory.views import with_pointer
from ledger.kernel import features, names
from ledger.kernel.entry import Change, Entry
from ledger.kernel.model import redaction
from ledger.kernel.state import Subject
from ledger.kernel.text import printable
from ledger.kernel.values import Json, JsonObject, decode, encode
from ledger.service import caches
from ledger.service.client import Client
from ledger.service.past import Point
from ledger.storage.index.reader import Reader

T = TypeVar("T")
FILE = "archive-2.sqlite"
OUT_OF_USE = (model.FORGOTTEN, model.SUPERSEDED, "withdrawn")
OWN_TYPES = ("memory", "note", "decision", "belief")
REASON = "reason"
_ADDING_UP = (REASON, "proof")
"""A later one of these replaces no earlier one."""
_WORDING = ("text", "skill", "about", "stance", "chose", "rejected", "reason")
_FIELDS = frozenset((*_WORDING, "status", "retired", "scope", "seat", "by"))
_PRIVATE = ("memory", "note")
_NEWEST_MATCHES = 1000
_TABLES = """
CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, subject TEXT, seq INTEGER, at TEXT,
    owner TEXT, status TEXT, text TEXT, digest TEXT, fields TEXT, type TEXT);
CREATE INDEX IF NOT EXISTS by_subject ON texts (subject, type, seq);
CREATE INDEX IF NOT EXISTS by_digest ON texts (digest);
CREATE TABLE IF NOT EXISTS marks (seq INTEGER PRIMARY KEY, sha256 TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(owner, body, content='',
    tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn'");
"""
_KEPT_MARKS = 200
_THEN = "({0}.seq <= :seq OR {0}.at <= :time)"
_LATEST = (
    f"(t.type IN {_ADDING_UP} OR NOT EXISTS (SELECT 1 FROM texts later"
    " WHERE (later.subject, later.type) = (t.subject, t.type) AND later.seq > t.seq"
    f" AND {_THEN.format('later')}))"
)


class Scope(NamedTuple):
    """What a search may see."""

    seat: str | None
    """Whose own memories and notes. None is every seat's."""
    then: Point
    whole: bool = False
    """Also what was forgotten, withdrawn or written over."""
    types: Sequence[str] = OWN_TYPES
    since: str = ""

    @property
    def sql(self) -> str:
        in_use = "" if self.whole else f" AND t.status NOT IN {OUT_OF_USE} AND {_LATEST}"
        return _THEN.format("t") + in_use + " AND t.at >= :since"

    @property
    def parameters(self) -> JsonObject:
        return {
            "seq": self.then.seq,
            "time": self.then.time or "",
            "seat": self.seat,
            "since": self.since,
        }


class Text(NamedTuple):
    subject: str
    seq: int
    at: str
    text: str
    latest: bool
    type: str


@cache
def _declared() -> dict[str, dict[str, list[str]]]:
    """What features list under `recall`: by subject type, the fields of each type of text."""
    manifests = features.manifests().values()
    return {type_: texts for each in manifests for type_, texts in each.get("recall", {}).items()}


def types() -> list[str]:
    return [*OWN_TYPES, *(name for texts in _declared().values() for name in texts), REASON]


def digest(text: str) -> str:
    """Hash a text, so that it still matches when it is read back from an exported file."""
    return names.hashed(printable(text))


def consult(client: Client, state: Reader, question: Callable[["Archive"], T]) -> T:
    def ask(db: sqlite3.Connection) -> T:
        archive = Archive(db)
        db.execute("BEGIN")
        if archive.mark() != state.head[:2]:
            db.execute("COMMIT")
            db.execute("BEGIN IMMEDIATE")
            archive.catch_up(state, client.reporter.progress)
        answer = question(archive)
        db.execute("COMMIT")
        return answer

    return caches.using(client.local / FILE, _TABLES, ask)


class Archive:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def mark(self) -> tuple[int, str] | None:
        row = self._db.execute("SELECT * FROM marks ORDER BY seq DESC LIMIT 1").fetchone()
        return (row[0], row[1]) if row else None

    def catch_up(self, state: Reader, progress: Callable[[str, int, int], None]) -> None:
        """Index new entries, from the last position still in the log: a rescue can rewind it."""
        marks = self._db.execute("SELECT * FROM marks ORDER BY seq DESC").fetchall()
        start = next((seq for seq, sha256 in marks if state.has(seq, sha256)), 0)
        start = min([start, *(seq - 1 for seq in redaction.listed(redaction.since(state, start)))])
        if marks and start != marks[0][0]:
            self._rewind(start)
        for entry in state.entries("WHERE seq > ? AND status = 'accepted' ORDER BY seq", start):
            for change in entry.receipt.changes:
                type_ = names.type_of(change.subject)
                for name, fields in (
                    _declared().get(type_, {type_: []} if type_ in OWN_TYPES else {}).items()
                ):
                    self._add(entry, change, name, fields)
            if entry.intent.why and entry.receipt.changes:
                self._add_reason(entry)
            progress("indexing for recall", entry.seq, state.head.seq)
        oldest = marks[_KEPT_MARKS][0] if len(marks) > _KEPT_MARKS else 0
        self._db.execute("DELETE FROM marks WHERE seq > ? OR seq <= ?", (start, oldest))
        self._db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", state.head[:2])

    def _rewind(self, seq: int) -> None:
        later = "SELECT id, subject, owner, text, type FROM texts WHERE seq > ?"
        self._db.executemany(
            "INSERT INTO search (search, rowid, owner, body) VALUES ('delete', ?, ?, ?)",
            ((row[0], *_columns(*row[1:])) for row in self._db.execute(later, (seq,))),
        )
        self._db.execute("DELETE FROM texts WHERE seq > ?", (seq,))

    def _add(self, entry: Entry, change: Change, type_: str, worded_by: list[str]) -> None:
        """`worded_by` are the fields that make the text, where a feature has declared them."""
        wanted = {*worded_by, "retired"} if worded_by else _FIELDS
        if wanted.isdisjoint([*change.set, *change.unset]):
            return
        last = "SELECT fields FROM texts WHERE subject = ? AND type = ? ORDER BY seq DESC LIMIT 1"
        before = change.version > 1 and self._db.execute(last, (change.subject, type_)).fetchone()
        merged = (decode(before[0]) if before else {}) | change.set
        fields = {k: v for k, v in merged.items() if k in wanted and k not in change.unset}
        if worded_by:
            text = "\n".join(_as_text(fields[name]) for name in worded_by if name in fields)
        else:
            text = _wording(Subject(change.subject, change.version, fields, 0, 0, 0))
        if text or type_ not in _ADDING_UP:
            owner = (
                str(fields.get("scope", fields.get("seat"))) if type_ in _PRIVATE else model.SHARED
            )
            self._insert(entry, change.subject, owner, text, fields, type_)

    def _add_reason(self, entry: Entry) -> None:
        """A decision's reason is in its own text already."""
        intent, type_ = entry.intent, names.type_of(entry.intent.subject)
        if type_ != "decision":
            owner = intent.actor if type_ in _PRIVATE else model.SHARED
            self._insert(entry, intent.subject, owner, intent.why or "", {}, REASON)

    def _insert(
        self, entry: Entry, subject: str, owner: str, text: str, fields: JsonObject, type_: str
    ) -> None:
        status = "withdrawn" if fields.get("retired") else fields.get("status", "")
        row = (
            subject,
            entry.seq,
            entry.happened,
            owner,
            status,
            text,
            digest(text),
            encode(fields),
            type_,
        )
        added = self._db.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._db.execute(
            "INSERT INTO search (rowid, owner, body) VALUES (?, ?, ?)",
            (added.lastrowid, *_columns(subject, owner, text, type_)),
        )

    def matches(self, terms: list[str], scope: Scope, enough: int) -> dict[Text, float]:
        """Score texts by BM25.

        Those with every term rank first, and partial matches fill the rest.
        """
        found = dict(self._ranked(" AND ".join(terms), scope, _NEWEST_MATCHES, enough))
        if len(found) >= enough or len(terms) == 1:
            return found
        # Term by term, or a common word would crowd a rare one out of the newest matches.
        partly: dict[Text, float] = {}
        share = _NEWEST_MATCHES // len(terms)
        for term in terms:
            for text, score in self._ranked(term, scope, share, share):
                partly[text] = partly.get(text, 0) + score
        lift = 4 * max(partly.values(), default=0)
        return partly | {text: score + lift for text, score in found.items()}

    def _ranked(
        self, match: str, scope: Scope, newest: int, limit: int
    ) -> Iterator[tuple[Text, float]]:
        match = f"body: ({match}) AND owner: ({' OR '.join(_token(f'/{t}') for t in scope.types)})"
        if scope.seat:
            match += f" AND owner: ({_token(scope.seat)} OR {_token(model.SHARED)})"
        query = (
            f"SELECT * FROM (SELECT t.subject, t.seq, t.at, t.text, {_LATEST}, t.type,"
            " -bm25(search, 0, 1) AS score FROM search CROSS JOIN texts t ON t.id = search.rowid"
            f" WHERE search MATCH :match AND {scope.sql}"
            f" ORDER BY search.rowid DESC LIMIT {newest})"
            " ORDER BY score DESC, seq DESC LIMIT :limit"
        )
        rows = self._db.execute(query, scope.parameters | {"match": match, "limit": limit})
        return ((Text._make(row[:6]), row[6]) for row in rows)

    def everything(self, scope: Scope) -> list[Text]:
        own = f" AND t.owner IN (:seat, '{model.SHARED}')" if scope.seat else ""
        query = (
            f"SELECT subject, seq, at, text, {_LATEST}, type FROM texts t WHERE {scope.sql}{own}"
        )
        found = map(Text._make, self._db.execute(query, scope.parameters))
        return [each for each in found if each.type in scope.types]

    def has_held(self, seat: str, type_: str, text: str, day: str = "") -> bool:
        """Whether `seat` has ever had these words, on that day if one is given."""
        query = (
            "SELECT at FROM texts INDEXED BY by_digest"
            " WHERE digest = ? AND owner IN (?, ?) AND type = ?"
        )
        found = self._db.execute(query, (digest(text), seat, model.SHARED, type_))
        return any(at.startswith(day) or journal_day(at) == day for (at,) in found)


def _wording(subject: Subject) -> str:
    fields = subject.fields
    if subject.subject.startswith("decision/"):
        return decision.in_words(subject)
    stance = f" ({fields['about']}: {fields.get('stance')})" if "about" in fields else ""
    return with_pointer(subject) + stance if "text" in fields else ""


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else encode(value)


def _columns(subject: str, owner: str, text: str, type_: str) -> tuple[str, str]:
    """Return the indexed owner with the type, and the text with any name that someone chose."""
    name = names.name_of(subject).removeprefix(f"{owner}.")
    is_named = not (model.is_made_up(name) or type_ in _ADDING_UP)
    return f"{_token(owner)} {_token(f'/{type_}')}", tokenizer.indexed(
        f"{name} {text}" if is_named else text
    )


def _token(name: str) -> str:
    """Encode a name as one token that the stemmer leaves alone."""
    return f"{name.encode().hex()}0"
