import click

from ledger.audit.impact import impact
from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.client import past
from ledger.core.text import shown
from ledger.core.values import JsonObject

SECTION = "Audit"


@click.command("impact", cls=Command)
@click.argument("subject")
@at_option
@fresh_option
@pass_app
def command(app: App, subject: str, at: str | None) -> None:
    """Show what depends on a subject, and would go stale if it changed.

    \b
    ledger impact goal/launch
    """
    rows = past.read(app.client, at, lambda state: impact(state, subject))
    headings = ("SUBJECT", "DEPENDS ON", "IF IT CHANGES", "OWNER", "TITLE")
    app.answer(
        rows, lambda: output.table(headings, map(_cells, rows)) if rows else "Nothing rests on it."
    )


def _cells(row: JsonObject) -> list[object]:
    cited = row["link"] == "cites"
    effect = "goes stale" if row["would_go_stale"] else "is worth a look"
    return [
        row["subject"],
        f"{row['via']}@{row['version']}" if cited else f"after {row['via']}",
        "is stale already" if row["stale"] else effect,
        row["owner"],
        row["title"] and shown(row["title"]),
    ]
