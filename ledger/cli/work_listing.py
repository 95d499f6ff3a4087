"""The `list` subcommand of effects, approvals, messages and wakes."""

from collections.abc import Callable, Iterable, Sequence

import click

from ledger.cli import output
from ledger.cli.app import App, Command, fresh_option, pass_app
from ledger.cli.times import at_option
from ledger.core.state import Subject
from ledger.core.values import JsonObject
from ledger.index.reader import Reader
from ledger.work import clock

Row = Callable[[App, Reader, Subject, str | None], JsonObject]
"""Called with the time that is asked about, or None for now."""
Columns = dict[str, Callable[[JsonObject], object]]


def command_for(type_: str, summary: str, row: Row, columns: Columns) -> click.Command:
    @click.command("list", cls=Command, help=f"{summary}\n\n\b\nledger {type_} list --all")
    @click.option("--all", "everything", is_flag=True, help="The finished ones too.")
    @at_option
    @fresh_option
    @pass_app
    def command(app: App, everything: bool, at: str | None) -> None:
        def rows(state: Reader, then: str | None) -> list[JsonObject]:
            found = state.subjects(f"{type_}/") if everything else state.tagged(f"{type_}:open")
            return [
                {"subject": each.subject, "name": each.name, **row(app, state, each, then)}
                for each in oldest_first(found)
            ]

        answer(app, read(app, at, rows), columns, f"No {'' if everything else 'open '}{type_}s.")

    return command


def oldest_first(subjects: Iterable[Subject]) -> list[Subject]:
    return sorted(subjects, key=lambda subject: subject.born)


def read(
    app: App, at: str | None, rows: Callable[[Reader, str | None], list[JsonObject]]
) -> list[JsonObject]:
    if at is None:
        return app.client.read(lambda state: rows(state, None))
    from ledger.client import past

    then = app.client.read(lambda state: past.point(state, at)).time
    return past.read(app.client, at, lambda state: rows(state, then or state.head.at))


def answer(app: App, rows: Sequence[JsonObject], columns: Columns, nothing: str) -> None:
    cells = ([cell(row) for cell in columns.values()] for row in rows)
    app.answer(rows, lambda: output.table(list(columns), cells) if rows else nothing)


def when(at: str | None) -> str | None:
    return at and clock.relative(at)
