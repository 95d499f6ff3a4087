import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.memory import recall

SECTION = "Memory"


@click.command("recall", cls=Command)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--limit", type=int, metavar="N", default=recall.LIMIT, help=f"Default: {recall.LIMIT}."
)
@click.option("--everyone", is_flag=True, help="Other seats' own memories and notes too.")
@click.option("--all", "archive", is_flag=True, help="The forgotten and the superseded too.")
@click.option("--meaning", "by_meaning", is_flag=True, help="Needs the semantic extra.")
@at_option
@fresh_option
@pass_app
def command(app: App, /, query: tuple[str, ...], limit: int, at: str | None, **flags: bool) -> None:
    """Search memories, notes, decisions and beliefs. What is stale comes with the value now.

    \b
    ledger recall 部署 timeout
    """
    rows = recall.recall(app.client, " ".join(query), limit=limit, at=at, **flags)
    app.answer(rows, lambda: recall.in_words(rows))
