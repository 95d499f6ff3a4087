import click

from ledger.cli import output
from ledger.cli.app import App, Command, fresh_option, pass_app
from ledger.core.text import one_line
from ledger.core.values import JsonObject

SECTION = "Read"


@click.command("log", cls=Command)
@click.option("-n", "--limit", type=click.IntRange(1, 2**53), default=20, help="Default: 20.")
@fresh_option
@pass_app
def command(app: App, limit: int) -> None:
    """Show the last entries, oldest first.

    \b
    ledger log -n 5
    """
    entries = app.ledger.log(limit=limit)
    headings = ("SEQ", "AT", "ACTOR", "KIND", "SUBJECT", "VERDICT", "WHY")
    app.answer(entries, lambda: output.table(headings, map(_row, entries)))


def _row(entry: JsonObject) -> list[object]:
    intent, receipt = entry["intent"], entry["receipt"]
    return [
        entry["seq"],
        output.local_time(entry["at"]),
        intent["actor"],
        intent["kind"],
        one_line(intent["subject"], 40),
        receipt.get("code", receipt["status"]),
        one_line(intent.get("why", ""), 60),
    ]
