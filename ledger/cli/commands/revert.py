import click

from ledger.audit import revert
from ledger.cli.app import Command
from ledger.cli.writing import Write, writes
from ledger.client import past

SECTION = "Audit"


@click.command("revert", cls=Command)
@click.argument("seq")
@writes
def command(write: Write, seq: str) -> None:
    """Undo an entry by a new intent. It is rejected if the subject has moved since.

    \b
    ledger revert 42 --why "that was the wrong seat"
    """
    client, given = write.app.client, write.envelope()
    if not given.get("why", "").strip():
        raise click.UsageError('a revert needs its reason: --why "…"')
    request = client.read(lambda state: revert.request(state, seq))
    given["why"] += f" (reverts #{past.seq_in(seq)})"
    given["cites"] = request.get("cites", {}) | given.get("cites", {})
    client.submit(request | given, (), write.delivery, write.report)
