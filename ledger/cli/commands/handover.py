import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import timeout_option
from ledger.core import names
from ledger.core.chain import WRITER
from ledger.fleet.takeover import hand_over

SECTION = "Fleet"


@click.command("handover", cls=Command)
@click.argument("machine")
@click.option("--why", metavar="TEXT", help="The reason, in your words.")
@timeout_option
@pass_app
def command(app: App, machine: str, why: str | None, timeout: float) -> None:
    """On the writer: make another machine the writer, from its next sync.

    \b
    ledger handover mac-2 --why "mac-1 goes in for repair"
    """
    data = {"machine": names.name(machine, "machine")}
    request = {"kind": "ledger.handover", "subject": WRITER, "data": data, "why": why}
    result = hand_over(app.client.replica, app.client.own_intent(request), timeout)
    app.answer(
        result._asdict(),
        f"Handed over to {data['machine']}, as #{result.seq}. This clone now follows.",
    )
