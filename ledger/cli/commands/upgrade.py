import click

from ledger.cli.app import App, Command, pass_app
from ledger.core import chain
from ledger.core.entry import REVISION
from ledger.model import machine
from ledger.upkeep.upgrade import upgrade

SECTION = "Upkeep"


@click.command("upgrade", cls=Command)
@pass_app
def command(app: App) -> None:
    """On the writer: raise the ledger to this release's revision, by a logged entry.

    Machines on an older release go on reading and delivering, but can no longer be the writer.

    \b
    ledger upgrade
    """
    request = {"kind": chain.UPGRADE, "subject": machine.IDENTITY, "data": {"revision": REVISION}}
    before = upgrade(app.client.replica, app.client.own_intent(request))
    words = "is already at" if before == REVISION else f"went from {before} to"
    app.answer({"status": "ok", "revision": REVISION}, f"The ledger {words} revision {REVISION}.")
