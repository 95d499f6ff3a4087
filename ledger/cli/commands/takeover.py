import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import timeout_option
from ledger.core import chain
from ledger.fleet.takeover import take_over

SECTION = "Fleet"


@click.command("takeover", cls=Command)
@click.option("--why", metavar="TEXT", required=True, help="The reason, in your words.")
@click.option("--force", is_flag=True, help="Even if the writer was seen in the last 5 minutes.")
@timeout_option
@pass_app
def command(app: App, why: str, force: bool, timeout: float) -> None:
    """Make this clone the writer, when the writer is gone.

    \b
    ledger takeover --why "mac-1 lost its disk"
    """
    app.answer(*perform(app, why, force, timeout))


def perform(app: App, why: str, force: bool, timeout: float) -> tuple[dict[str, object], str]:
    replica = app.client.replica
    clone, name = replica.identity
    request = {"kind": "ledger.takeover", "subject": chain.WRITER, "data": {"clone": clone}}
    intent = app.client.own_intent(request | {"why": why})
    result = take_over(replica, intent, force=force, timeout=timeout)
    app.client.changed()
    epoch = replica.read(lambda state: state.head.epoch)
    answer = result._asdict() if result else {"status": "ok"}
    words = (
        f"This clone, on {name}, is {'now' if result else 'already'} the writer (epoch {epoch})."
    )
    return answer | {"role": "writer", "epoch": epoch}, words
