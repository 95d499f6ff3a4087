from pathlib import Path

import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option

SECTION = "Audit"


@click.command("fork", cls=Command)
@click.argument("directory", metavar="DIR")
@at_option
@fresh_option
@pass_app
def command(app: App, directory: str, at: str | None) -> None:
    """Make a separate ledger with this one's history. It can never push over the original.

    \b
    ledger fork --at 1 ~/what-if
    """
    from ledger.audit.fork import fork

    made = fork(app.client.replica, at, Path(directory).expanduser().resolve())
    app.answer(
        made,
        f"{made['path']} is a ledger of its own, as this one was at #{made['seq']}. "
        "It has no remote.",
    )
