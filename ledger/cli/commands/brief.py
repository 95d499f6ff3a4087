import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.memory import briefing

SECTION = "Memory"


@click.command("brief", cls=Command)
@click.option(
    "--budget",
    type=int,
    metavar="CHARS",
    default=briefing.BUDGET_CHARACTERS,
    help=f"The most characters to print. Default: {briefing.BUDGET_CHARACTERS}.",
)
@fresh_option
@pass_app
def command(app: App, budget: int) -> None:
    """Print all that a seat with an empty context needs, most urgent first.

    \b
    ledger brief --as amai --budget 4000
    """
    found = briefing.brief(app.client, budget)
    app.answer(found._asdict(), found.text)
