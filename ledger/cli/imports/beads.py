import click

from ledger.cli.app import Command
from ledger.cli.importing import dangling_in_words, originals, report, run_import
from ledger.cli.writing import Write, delivers
from ledger.importers.beads import Issues


@click.command("beads", cls=Command)
@click.argument("file")
@delivers
def command(write: Write, file: str) -> None:
    """Bring in a beads export: each issue becomes a task, as it stands.

    \b
    ledger import beads .beads/issues.jsonl
    """
    read = originals()
    issues = Issues(write.app.client, file, read.copy_of(file))
    tally = run_import(write, issues.rows(), read)
    loose = issues.dangling
    report(write, tally, after=dangling_in_words(loose), dangling=loose)
