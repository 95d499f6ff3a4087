import click

from ledger.cli.app import Command
from ledger.cli.saving import report_saved, text_of
from ledger.cli.writing import Write, writes
from ledger.memory import saving

SECTION = "Memory"


@click.command("note", cls=Command)
@click.argument("text")
@writes
def command(write: Write, text: str) -> None:
    """Append to your daily journal. TEXT is - for standard input.

    \b
    ledger note "the import fails on rows without a date"
    """
    client = write.app.client
    result = saving.note(client, text_of(text), envelope=write.envelope(), delivery=write.delivery)
    report_saved(write, result)
