import click

from ledger.cli.app import App, Group, pass_app
from ledger.core.errors import Unsettled
from ledger.fleet import alerts

SECTION = "Fleet"


@click.group("alert", cls=Group)
def command() -> None:
    """Where this machine announces trouble. Addresses stay out of the repository."""


@command.command("set")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option(
    "--command", "commands", metavar="SHELL", multiple=True, help="Gets the text on stdin."
)
@click.option("--daily", is_flag=True, help='Also send "the backup is fine" once a day.')
@pass_app
def set_(app: App, urls: tuple[str, ...], commands: tuple[str, ...], daily: bool) -> None:
    """Replace the addresses: Apprise URLs, commands, or both. With none, alerts are off.

    \b
    ledger alert set --command 'cat >> ~/ledger-alerts.txt' --daily
    """
    alerts.configure(app.client.replica, alerts.Settings(list(urls), list(commands), daily))
    _show(app)


@command.command()
@pass_app
def show(app: App) -> None:
    """Show where alerts go, without the addresses' tokens.

    \b
    ledger alert show
    """
    _show(app)


def _show(app: App) -> None:
    urls, commands, daily = alerts.settings(app.client.replica)
    routes = [*map(alerts.masked, urls), *["a command"] * len(commands)]
    words = f"Alerts go to {', '.join(routes)}." if routes else "Alerts are off."
    app.answer({"routes": routes, "daily": daily}, words + (" Also a daily all-clear." * daily))


@command.command()
@pass_app
def test(app: App) -> None:
    """Send a test message.

    \b
    ledger alert test
    """
    alerts.require_on(app.client.replica)
    if not alerts.send(app.client.replica, "This is a test. Alerts reach you."):
        raise Unsettled("the test reached nobody. Check the addresses: ledger alert set URL")
    app.answer({"status": "ok"}, "Sent.")
