import click

from ledger.cli.app import Command
from ledger.cli.importing import originals, report, run_import
from ledger.cli.writing import Write, delivers
from ledger.importers import esaa


@click.command("esaa", cls=Command)
@click.argument("file")
@delivers
def command(write: Write, file: str) -> None:
    """Replay an ESAA activity log, with its actors and times.

    \b
    ledger import esaa .roadmap/activity.jsonl
    """
    read = originals()
    report(write, run_import(write, esaa.rows(file, read.copy_of(file)), read))
