"""What an operation answers: a JSON value, with its words for a person and its exit status."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ledger.kernel.errors import LedgerError
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.text import first_lines, indented, some
from ledger.kernel.values import Json, JsonObject

_MOST_LINES = 40


class Shown(NamedTuple):
    """What an answer shows to its reader, who is told when one of those subjects changes."""

    versions: Mapping[str, int]
    """By subject."""
    by_name: bool = False
    """The reader asked for this very subject, and did not just come across it in a list."""
    news: Sequence[int] = ()
    """The keys of the news rows that it prints."""
    is_marked: bool = False
    """It needs no marks on replaced values: it has them, or must stay bare."""

    @classmethod
    def rows(cls, *rows: JsonObject, by_name: bool = False) -> "Shown":
        """The subjects of those rows that give a version."""
        return cls({row["subject"]: row["version"] for row in rows if "version" in row}, by_name)


class Answer(NamedTuple):
    """An operation returns one where its words or exit status need more than its JSON value."""

    value: Json
    """A list too long to hold may be an iterator, and a value that takes work a function."""
    text: str | Callable[[], str]
    exit_status: int = 0
    is_refusal: bool = False
    """The text then belongs on standard error."""
    flush: bool = False
    """The next answer may be long in coming, so this one must not wait in a buffer."""
    shown: Shown | None = None

    @property
    def json(self) -> Json:
        value = self.value() if callable(self.value) else self.value
        return list(value) if isinstance(value, Iterator) else value

    @property
    def words(self) -> str:
        return self.text if isinstance(self.text, str) else self.text()


class Download(NamedTuple):
    """An answer that a shell would redirect to a file, piece by piece."""

    pieces: Iterable[bytes]
    value: Callable[[], Json]
    """The same as JSON. Only one of the two is ever asked for."""
    is_json: bool = False

    @property
    def json(self) -> Json:
        return self.value()


def of_result(result: Result, more: JsonObject | None = None, lines: Sequence[str] = ()) -> Answer:
    """The answer to a write, with `more` fields for its JSON and the same as `lines` of text."""
    value = result._asdict() | {"stale": list(result.stale), "news": []} | (more or {})
    status = 0 if result.accepted else 4 if result.status == QUEUED else 1
    return Answer(
        value,
        lambda: "\n".join([in_words(result), *first_lines(lines, _MOST_LINES, "all: --json")]),
        status,
        bool(status),
    )


def in_words(result: Result) -> str:
    logged = "not logged: a dry run" if result.dry_run else f"logged as #{result.seq}"
    if result.status == QUEUED:
        return f"queued as {result.id}: {result.subject}\n{indented(result.message or '')}"
    if not result.accepted:
        return f"rejected ({result.code}), {logged}\n{indented(result.message or '')}"
    if result.duplicate:
        return f"already accepted as #{result.seq}: {result.subject}, version {result.version}"
    line = f"accepted, {logged}: {result.subject} is at version {result.version}"
    if result.dry_run:
        line = f"would be accepted: {result.subject} at version {result.version}"
    if result.stale:
        line += f"\n  {'would go' if result.dry_run else 'now'} stale: {some(result.stale)}"
    return line


def of_error(error: LedgerError) -> JsonObject:
    return {"status": "error", "code": error.code, "message": error.message}
