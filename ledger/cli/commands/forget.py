import click

from ledger.cli.app import Command
from ledger.cli.writing import Write, writes
from ledger.memory import saving

SECTION = "Memory"


@click.command("forget", cls=Command)
@click.argument("which", metavar="NAME|TEXT")
@writes
def command(write: Write, which: str) -> None:
    """Take a memory out of use. `recall --all` still finds it.

    \b
    ledger forget slow-db --why "the disk was replaced"
    """
    client = write.app.client
    write.report(saving.forget(client, which, envelope=write.envelope(), delivery=write.delivery))
