import click

from ledger.cli import importing
from ledger.cli.app import Command
from ledger.cli.writing import Write, delivers
from ledger.importers.beads import Issues
from ledger.importers.tally import bring_in


@click.command("beads", cls=Command)
@click.argument("file")
@delivers
def command(write: Write, file: str) -> None:
    """Bring in a beads export: each issue becomes a task, as it stands.

    \b
    ledger import beads .beads/issues.jsonl
    """
    issues = Issues(write.app.client, file)
    tally = bring_in(write.app.client, file, issues.rows(), write.delivery)
    loose = issues.dangling
    importing.report(write, tally, after=importing.dangling_in_words(loose), dangling=loose)
