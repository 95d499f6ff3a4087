import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import seconds
from ledger.cli.writing import report

SECTION = "Fleet"


@click.command("receipt", cls=Command)
@click.argument("id_", metavar="ID")
@click.option("--wait", type=seconds, default=0, help="Wait this long for it. Default: 0.")
@pass_app
def command(app: App, id_: str, wait: float) -> None:
    """Fetch the answer to a queued intent. Exits as the write would have.

    \b
    ledger receipt 019b5372a1c4e0d17a42c6b8f39e5d10 --wait 60
    """
    report(app, app.ledger.receipt(id_, wait=wait))
