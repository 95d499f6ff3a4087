"""`list` operations, and rows as a table."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, itemgetter

from ledger.kernel.state import Subject
from ledger.kernel.text import shown, table
from ledger.kernel.values import JsonObject
from ledger.service import past
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, option
from ledger.service.table import Operation
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

Row = Callable[[Client, Reader, Subject, str | None], JsonObject]
"""Called with the time that is asked about, or None for now."""
Columns = dict[str, Callable[[JsonObject], object]]


def of_fields(type_: str, fields: Sequence[str], known_by: str = "name") -> Operation:
    """For a type whose subjects need no more than their fields shown. By name."""

    def find(state: Reader, everything: bool) -> Iterable[Subject]:
        return (each for each in state.subjects(f"{type_}/") if everything or not _has_ended(each))

    def row(_client: Client, _state: Reader, subject: Subject, _then: str | None) -> JsonObject:
        return {"version": subject.version} | subject.fields

    return _operation(type_, f"List the {type_}s.", find, row, field_columns(fields, known_by))


def field_columns(fields: Sequence[str], known_by: str = "name") -> Columns:
    def cell(field: str) -> Callable[[JsonObject], object]:
        return lambda row: shown(row.get(field, "-"))

    columns: Columns = {known_by.upper(): itemgetter(known_by), "VERSION": itemgetter("version")}
    return columns | {field.upper(): cell(field) for field in fields}


def _has_ended(subject: Subject) -> bool:
    return bool(subject.fields.get("retired")) or subject.fields.get("status") == "closed"


def of_work(type_: str, summary: str, row: Row, columns: Columns) -> Operation:
    """For a type whose subjects are open and then finished. Oldest first."""

    def find(state: Reader, everything: bool) -> Iterable[Subject]:
        found = state.subjects(f"{type_}/") if everything else state.tagged(f"{type_}:open")
        return sorted(found, key=attrgetter("created_seq"))

    return _operation(type_, summary, find, row, columns)


def _operation(
    type_: str,
    summary: str,
    find: Callable[[Reader, bool], Iterable[Subject]],
    row: Row,
    columns: Columns,
) -> Operation:
    def run(client: Client, everything: bool, at: str | None) -> Answer:
        def rows(state: Reader, then: str | None) -> list[JsonObject]:
            return [
                {"subject": each.subject, "name": each.name, **row(client, state, each, then)}
                for each in find(state, everything)
            ]

        hint = "" if everything else " --all adds any that have ended."
        found = read(client, at, rows)
        return answer(found, columns, f"No {type_}s.{hint}")._replace(shown=Shown.rows(*found))

    parameters = (option("--all", "Those that have ended too.", dest="everything"), AT, FRESH)
    return Operation(f"{type_}_list", f"{summary}\n\n$ ledger {type_} list --all", parameters, run)


def read(
    client: Client, at: str | None, rows: Callable[[Reader, str | None], list[JsonObject]]
) -> list[JsonObject]:
    """`rows` of the state at `at`, which is also given that point's time, or None for now."""
    if at is None:
        return client.read(lambda state: rows(state, None))
    then = client.read(lambda state: past.point(state, at)).time
    return past.read(client, at, lambda state: rows(state, then or state.head.at))


def answer(rows: Sequence[JsonObject], columns: Columns, nothing: str) -> Answer:
    cells = ([cell(row) for cell in columns.values()] for row in rows)
    return Answer(rows, lambda: table(list(columns), cells) if rows else nothing)


def when(at: str | None) -> str | None:
    return at and clock.relative(at)
