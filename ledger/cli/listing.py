"""`list` subcommands, and rows as a table or as JSON."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, itemgetter

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.client import past
from ledger.core.state import Subject
from ledger.core.text import shown
from ledger.core.values import JsonObject
from ledger.index.reader import Reader
from ledger.replica import clock

Row = Callable[[App, Reader, Subject, str | None], JsonObject]
"""Called with the time that is asked about, or None for now."""
Columns = dict[str, Callable[[JsonObject], object]]


def of_fields(type_: str, fields: Sequence[str], known_by: str = "name") -> click.Command:
    """For a type whose subjects need no more than their fields shown. By name."""

    def find(state: Reader, everything: bool) -> Iterable[Subject]:
        return (each for each in state.subjects(f"{type_}/") if everything or not _has_ended(each))

    def row(_app: App, _state: Reader, subject: Subject, _then: str | None) -> JsonObject:
        return {"version": subject.version} | subject.fields

    def cell(field: str) -> Callable[[JsonObject], object]:
        return lambda row: shown(row.get(field, "-"))

    columns: Columns = {known_by.upper(): itemgetter(known_by), "VERSION": itemgetter("version")}
    columns |= {field.upper(): cell(field) for field in fields}
    return _command(type_, f"List the {type_}s.", find, row, columns)


def _has_ended(subject: Subject) -> bool:
    return bool(subject.fields.get("retired")) or subject.fields.get("status") == "closed"


def of_work(type_: str, summary: str, row: Row, columns: Columns) -> click.Command:
    """For a type whose subjects are open and then finished. Oldest first."""

    def find(state: Reader, everything: bool) -> Iterable[Subject]:
        found = state.subjects(f"{type_}/") if everything else state.tagged(f"{type_}:open")
        return sorted(found, key=attrgetter("born"))

    return _command(type_, summary, find, row, columns)


def _command(
    type_: str,
    summary: str,
    find: Callable[[Reader, bool], Iterable[Subject]],
    row: Row,
    columns: Columns,
) -> click.Command:
    @click.command("list", cls=Command, help=f"{summary}\n\n\b\nledger {type_} list --all")
    @click.option("--all", "everything", is_flag=True, help="Those that have ended too.")
    @at_option
    @fresh_option
    @pass_app
    def command(app: App, everything: bool, at: str | None) -> None:
        def rows(state: Reader, then: str | None) -> list[JsonObject]:
            return [
                {"subject": each.subject, "name": each.name, **row(app, state, each, then)}
                for each in find(state, everything)
            ]

        hint = "" if everything else " --all adds any that have ended."
        answer(app, read(app, at, rows), columns, f"No {type_}s.{hint}")

    return command


def read(
    app: App, at: str | None, rows: Callable[[Reader, str | None], list[JsonObject]]
) -> list[JsonObject]:
    if at is None:
        return app.client.read(lambda state: rows(state, None))
    then = app.client.read(lambda state: past.point(state, at)).time
    return past.read(app.client, at, lambda state: rows(state, then or state.head.at))


def answer(app: App, rows: Sequence[JsonObject], columns: Columns, nothing: str) -> None:
    cells = ([cell(row) for cell in columns.values()] for row in rows)
    app.answer(rows, lambda: output.table(list(columns), cells) if rows else nothing)


def when(at: str | None) -> str | None:
    return at and clock.relative(at)
