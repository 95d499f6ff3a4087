import click

from ledger.cli.app import Command
from ledger.cli.importing import report, run_import
from ledger.cli.writing import Write, delivers
from ledger.importers import records


@click.command("records", cls=Command)
@click.argument("directory", metavar="DIR")
@delivers
def command(write: Write, directory: str) -> None:
    """Keep every file in a folder, and below it, as a record.

    \b
    ledger import records ~/fleet/reports
    """
    report(write, run_import(write, records.rows(write.app.client, directory)))
