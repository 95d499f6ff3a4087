"""The `list` subcommand of a type whose subjects need no more than their fields shown."""

from collections.abc import Sequence

import click

from ledger.cli import output
from ledger.cli.app import App, Command, fresh_option, pass_app
from ledger.cli.times import at_option
from ledger.client import past
from ledger.core.state import Subject
from ledger.core.text import shown


def command_for(type_: str, columns: Sequence[str], known_by: str = "name") -> click.Command:
    summary = f"List the {type_}s.\n\n\b\nledger {type_} list --json"

    @click.command("list", cls=Command, help=summary)
    @click.option("--all", "everything", is_flag=True, help="The retired and closed ones too.")
    @at_option
    @fresh_option
    @pass_app
    def command(app: App, everything: bool, at: str | None) -> None:
        found = past.read(app.client, at, lambda state: list(state.subjects(f"{type_}/")))
        found = [subject for subject in found if everything or not _has_ended(subject)]
        rows = ([s.name, s.version, *(shown(s.fields.get(c, "-")) for c in columns)] for s in found)
        headings = [heading.upper() for heading in (known_by, "version", *columns)]
        app.answer(
            [
                {"subject": s.subject, "name": s.name, "version": s.version} | s.fields
                for s in found
            ],
            lambda: output.table(headings, rows) if found else f"No {type_}s.",
        )

    return command


def _has_ended(subject: Subject) -> bool:
    return bool(subject.fields.get("retired")) or subject.fields.get("status") == "closed"
