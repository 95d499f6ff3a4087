from pathlib import Path

import click

from ledger import duties
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core.values import JsonObject
from ledger.index.index import Index

SECTION = "Audit"


@click.command("board", cls=Command)
@click.option(
    "--out", "--output", "-o", metavar="DIR", required=True, help="The folder for index.html."
)
@fresh_option
@pass_app
def command(app: App, out: str) -> None:
    """Write a page that shows the ledger, and works offline from a file.

    \b
    ledger board --out ~/board
    """
    from ledger.audit.board import page
    from ledger.fleet.roster import roster

    client = app.client
    path = page.destination(client.replica, Path(out).expanduser().resolve())
    machines = roster(client.replica)

    def contents(state: Index) -> JsonObject:
        panels = [panel for duty in duties.defined("board") for panel in duty(client, state)]
        return page.contents(client.replica, state, machines, panels)

    data = client.read(contents)
    page.write(path, data)
    app.answer(
        {"status": "ok", "path": str(path), "seq": data["seq"], "left_out": data["left_out"]},
        "\n".join([f"Open {path.as_uri()}", *data["left_out"]]),
    )
