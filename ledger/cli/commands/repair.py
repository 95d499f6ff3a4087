import click

from ledger.cli.app import App, Command, pass_app
from ledger.core.text import entries

SECTION = "Upkeep"


@click.command("repair", cls=Command)
@pass_app
def command(app: App) -> None:
    """Make the views and the index again from the log, and heal main. Edits are set aside.

    \b
    ledger repair
    """
    done = app.ledger.repair()
    app.answer(done, f"ok: the views and the index follow from {entries(done['entries'])}.")
