"""`log`: finding entries by filters or by their words, and following new ones."""

import time
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from ledger.kernel import names
from ledger.kernel.entry import ACCEPTED, REJECTED, Entry, Head
from ledger.kernel.errors import BadInput, Unsettled, did_you_mean
from ledger.kernel.rules import signatures
from ledger.kernel.state import Subject
from ledger.kernel.text import one_line, shown, table
from ledger.kernel.values import Json, encode
from ledger.service import past, queries
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    POSITION,
    integer,
    option,
)
from ledger.service.projects import OF_PROJECT
from ledger.service.table import operation
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

_MOST_VALUES = 100
_TOUCHED = "seq IN (SELECT seq FROM touches WHERE subject GLOB ?)"
_OF_PROJECT = (
    "seq IN (SELECT t.seq FROM subjects s CROSS JOIN touches t USING (subject)"
    " WHERE json_extract(CAST(s.fields AS TEXT), '$.project') = ?)"
)
_CODE = "iif(status = 'rejected', json_extract(CAST(line AS TEXT), '$.receipt.code'), NULL)"
_POLL_SECONDS = 0.25
_SYNC_SECONDS = 5
_REMEMBERED_HEADS = 1000
_HEADINGS = ("SEQ", "AT", "ACTOR", "MACHINE", "KIND", "SUBJECT", "VERDICT", "WHY")
_UNFILTERED = 20


class Filter(NamedTuple):
    """A filter on entries. Every field must match, and any one of a field's values will do."""

    actor: Sequence[str] = ()
    machine: Sequence[str] = ()
    kind: Sequence[str] = ()
    subject: Sequence[str] = ()
    status: Sequence[str] = ()
    since: past.At = None
    until: past.At = None
    text: str | None = None
    project: str | None = None


class Search:
    """A compiled filter.

    A relative time such as `2h ago` is resolved once, however often it runs.
    """

    def __init__(self, state: Reader, wanted: Filter) -> None:
        self._clauses: list[str] = []
        self._values: list[object] = []
        self._text = _plain(wanted.text or "")
        self._one_of("actor GLOB ?", map(_pattern, wanted.actor))
        self._one_of("machine GLOB ?", map(_pattern, wanted.machine))
        self._one_of("kind GLOB ?", (_kind(state, kind) for kind in wanted.kind))
        self._one_of(_TOUCHED, (subject_pattern(state, text) for text in wanted.subject))
        self._one_of(f"? IN (status, {_CODE})", (_status(state, each) for each in wanted.status))
        self._one_of(_OF_PROJECT, filter(None, [wanted.project]))
        self._bound(">=", wanted.since)
        self._bound("<=", wanted.until)

    def _one_of(self, clause: str, values: Iterable[object]) -> None:
        if len(given := list(values)) > _MOST_VALUES:
            raise BadInput(f"a filter takes up to {_MOST_VALUES} values. Use a pattern with *.")
        if given:
            self._clauses.append(f"({' OR '.join([clause] * len(given))})")
            self._values += given

    def _bound(self, comparison: str, at: past.At) -> None:
        if at is None:
            return
        if (seq := past.seq_in(at)) is not None:
            self._one_of(f"seq {comparison} ?", [seq])
            return
        from ledger.inputs import times

        time = (times.end if comparison == "<=" else times.moment)(str(at), "seq or time")
        self._one_of(f"{past.HAPPENED} {comparison} ?", [time])

    def entries(self, state: Reader, after: int = 0, order: str = "ASC") -> Iterator[Entry]:
        clauses = " AND ".join(["seq > ?", *self._clauses])
        clause, values = f"WHERE {clauses} ORDER BY seq {order}", (after, *self._values)
        if not self._text:
            return state.entries(clause, *values)
        # Text that JSON stores as it is lets most lines be passed over without parsing them.
        stored = self._text if encode(self._text)[1:-1] == self._text else ""
        lines = state.db.execute(f"SELECT seq, CAST(line AS TEXT) FROM entries {clause}", values)
        likely = (state.entry(seq) for seq, line in lines if stored in _plain(line))
        return (entry for entry in likely if entry and self._holds_text(entry))

    def select(self, state: Reader, columns: str) -> Iterator[Any]:
        """Columns of the table `entries` for the matches, with no regard to the filter's text."""
        clauses = " AND ".join(["1", *self._clauses])
        return state.db.execute(f"SELECT {columns} FROM entries WHERE {clauses}", self._values)

    def last(self, state: Reader, limit: int | None) -> Iterator[Entry]:
        """Yield the last `limit` matches, oldest first."""
        return self.entries(state, self._left_out(state, limit))

    def _left_out(self, state: Reader, limit: int | None) -> int:
        """Return the seq of the newest match before the last `limit`, or 0 if there is none."""
        earlier = (
            islice(self.entries(state, order="DESC"), limit, None) if limit is not None else ()
        )
        return next((entry.seq for entry in earlier), 0)

    def _holds_text(self, entry: Entry) -> bool:
        intent = entry.intent
        said = [intent.subject, intent.why, intent.data, entry.receipt.message]
        return any(self._text in _plain(text) for text in _texts(said))


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield value if isinstance(value, str) else encode(value)


def _pattern(text: str) -> str:
    pattern = names.fold(text.strip())
    if len(pattern) > 300 or not pattern.isprintable():
        raise BadInput(f"{shown(text)} is neither a name nor a pattern such as agent-*")
    return pattern


def subject_pattern(state: Reader, text: str) -> str:
    """Turn a subject filter into a glob.

    `task` and `task/` stand for every task. A subject that was never named is an error.
    """
    pattern = _pattern(text)
    if any(wildcard in pattern for wildcard in "*?["):
        return pattern
    type_, _, name = pattern.partition("/")
    if not name and (pattern.endswith("/") or next(state.subjects(f"{type_}/", 1), None)):
        return f"{type_}/*"
    subject = queries.subject_named(state, text)
    if next(state.history(subject), None) is None:
        raise queries.unknown(state, subject)
    return subject


def _kind(state: Reader, text: str) -> str:
    from ledger.kernel.model import schemas

    kind, known = _pattern(text), schemas.kinds()
    if any(each.startswith(f"{kind}.") for each in known):
        return f"{kind}.*"
    if kind in known or "*" in kind or next(state.entries("WHERE kind = ?", kind), None):
        return kind
    raise BadInput(f"there is no kind {shown(text)}{did_you_mean(kind, known)}")


def _status(state: Reader, text: str) -> str:
    if (status := _pattern(text)) in (ACCEPTED, REJECTED):
        return status
    from ledger.kernel.rules import codes

    known = [ACCEPTED, REJECTED, *codes.described()]
    if status in known or next(state.entries(f"WHERE {_CODE} = ?", status), None):
        return status
    raise BadInput(
        f"a status is accepted, rejected or a rejection's code, not {shown(text)}"
        + did_you_mean(status, known)
    )


def words_in(query: str) -> list[str]:
    """Longest first, since the first is the one that narrows a search."""
    return sorted(set(_plain(query).split()[:_MOST_VALUES]), key=len, reverse=True)


def _has_all(words: Sequence[str], said: Json) -> bool:
    text = _plain("\n".join(_texts(said)))
    return all(word in text for word in words)


def subjects_with(state: Reader, words: Sequence[str]) -> Iterator[Subject]:
    """The subjects that hold every word in their name or their values, latest change first."""
    stored = [word for word in words if encode(word)[1:-1] == word]
    rows = state.db.execute("SELECT seq, subject, subject || CAST(fields AS TEXT) FROM subjects")
    likely = [
        row[:2] for row in rows for text in [_plain(row[2])] if all(w in text for w in stored)
    ]
    found = filter(None, (state.get(name) for _, name in sorted(likely, reverse=True)))
    return (each for each in found if _has_all(words, [each.subject, each.fields]))


def entries_with(state: Reader, words: Sequence[str]) -> Iterator[Entry]:
    """The entries that hold every word, their actor and kind included, newest first."""
    stored = [word for word in words if encode(word)[1:-1] == word]
    lines = state.db.execute("SELECT seq, CAST(line AS TEXT) FROM entries ORDER BY seq DESC")
    likely = (
        seq for seq, line in lines for text in [_plain(line)] if all(w in text for w in stored)
    )
    for entry in filter(None, map(state.entry, likely)):
        it = entry.intent
        if _has_all(words, [it.actor, it.kind, it.subject, it.why, it.data, entry.receipt.message]):
            yield entry


def new_entries(
    client: Client, search: Search, head: Head, *, syncing: bool
) -> Iterator[list[Entry]]:
    """Yield batches of matching entries after `head`, for ever. Nothing is held between batches."""
    heads, synced = deque([head], _REMEMBERED_HEADS), time.monotonic()
    while True:
        time.sleep(_POLL_SECONDS)
        if syncing and time.monotonic() - synced > _SYNC_SECONDS:
            try:
                client.sync()
            except Unsettled as error:
                client.notice_once(error.message)
            synced = time.monotonic()
        if found := client.read(partial(_news, client, search, heads)):
            yield found


def _news(client: Client, search: Search, heads: deque[Head], state: Reader) -> list[Entry]:
    if state.head == heads[-1]:
        return []
    seq = next((head.seq for head in reversed(heads) if state.has(head.seq, head.sha256)), None)
    if seq != heads[-1].seq:
        client.notice("a takeover overruled this clone's last entries. The hub's follow.")
        seq = seq or _before_takeover(state, heads[0].seq)
    found = list(search.entries(state, seq))
    heads.append(state.head)
    return found


def _before_takeover(state: Reader, seq: int) -> int:
    last = next(state.entries("WHERE kind = 'ledger.takeover' ORDER BY seq DESC"), None)
    return min(seq, last.seq - 1) if last else 0


@operation(
    option("--actor NAME...", "A name or a pattern.", dest="by"),
    option("--machine NAME...", "Where it was asked."),
    option("--kind KIND...", "As in task.claim, or task."),
    option("--subject SUBJECT...", "A subject, type or pattern."),
    OF_PROJECT,
    option("--status STATUS...", "accepted, rejected, or a code."),
    option("--since SEQ|TIME", "From here on.", POSITION),
    option("--until SEQ|TIME", "Up to and including here.", POSITION),
    option("--text TEXT", "In its reason, data or refusal."),
    option(
        "-n --limit N",
        f"Only the last so many. Default: {_UNFILTERED}, or all with a filter.",
        integer(0, 2**53),
    ),
    option("-f --follow", "Go on printing entries as they come.", local=True),
    FRESH,
)
def log(
    client: Client, /, by: list[str], limit: int | None, follow: bool, **rest: Any
) -> Answer | None:
    """Show entries, oldest first. Every filter must hold; a repeated one takes either value.

    $ ledger log --status rejected --since "2h ago"
    ledger log --subject task --text 部署 -n 5
    """
    wanted = Filter(actor=by, **rest)
    if limit is None and (follow or not any(wanted)):
        limit = _UNFILTERED
    search = client.read(lambda state: Search(state, wanted))

    def found() -> Iterator[Entry]:
        with client.reading() as state:
            yield from search.last(state, limit)

    if not follow:
        return Answer((entry.to_json() for entry in found()), lambda: _listed(found()))
    first, head = client.read(lambda state: (list(search.last(state, limit)), state.head))
    for run in chain([first], new_entries(client, search, head, syncing=client.is_fresh)):
        for entry, line in zip(run, table((), map(_row, run)).split("\n"), strict=False):
            client.emit(Answer(entry.to_json(), line, flush=True))
    return None


def _listed(found: Iterable[Entry]) -> str:
    rows = list(map(_row, found))
    return table(_HEADINGS, rows) if rows else "No such entries."


def _row(entry: Entry) -> list[object]:
    intent, receipt, key = entry.intent, entry.receipt, signatures.signer(entry)
    broken = " (signature broken by a purge)" * signatures.is_broken(entry)
    return [
        entry.seq,
        clock.local(entry.happened),
        f"{intent.actor} (signed {key[:15]}…)" if key else intent.actor + broken,
        intent.machine,
        intent.kind,
        one_line(intent.subject, 40),
        receipt.code or receipt.status,
        one_line(intent.why or "", 60),
    ]
