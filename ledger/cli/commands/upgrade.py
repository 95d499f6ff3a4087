import click

from ledger.cli.app import App, Command, pass_app
from ledger.core import chain
from ledger.core.entry import REVISION
from ledger.model import machine
from ledger.writer.landing import drafting, require_revision, require_role
from ledger.writer.write import turn

SECTION = "Upkeep"


@click.command("upgrade", cls=Command)
@pass_app
def command(app: App) -> None:
    """On the writer: raise the ledger to this release's revision, by a logged entry.

    Machines on an older release go on reading and delivering, but can no longer be the writer.

    \b
    ledger upgrade
    """
    replica = app.client.replica
    request = {"kind": chain.UPGRADE, "subject": machine.IDENTITY, "data": {"revision": REVISION}}
    intent = app.client.own_intent(request)

    def upgrade() -> int:
        before = replica.index.head.v
        if before >= REVISION:
            require_revision(replica)
            return before
        require_role(replica)
        with drafting(replica) as draft:
            draft.decide([intent])
            draft.commit(all_views=True)
        replica.refresh()
        return before

    before = turn(replica, upgrade)
    words = "is already at" if before == REVISION else f"went from {before} to"
    app.answer({"status": "ok", "revision": REVISION}, f"The ledger {words} revision {REVISION}.")
