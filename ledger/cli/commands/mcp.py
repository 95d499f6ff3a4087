import click

from ledger.cli.app import App, Command, pass_app
from ledger.core.errors import BadInput

SECTION = "Start"


@click.command("mcp", cls=Command)
@pass_app
def command(app: App) -> None:
    """Serve MCP on standard input and output, for one seat. `ledger setup` registers it.

    \b
    ledger mcp --as amai
    """
    seat = app.client.named_actor
    if seat is None:
        raise BadInput("which seat is this server for? Add --as SEAT.", code="no-actor")
    try:
        from ledger.mcp.server import serve
    except ImportError as error:
        raise BadInput(
            f"the server needs the mcp extra: pip install 'PATH[mcp]' ({error})"
        ) from None
    serve(app.ledger.path, seat)
