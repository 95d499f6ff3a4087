import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core import moments
from ledger.core.values import JsonObject
from ledger.fleet import health
from ledger.fleet.roster import roster
from ledger.replica import clock

SECTION = "Fleet"


@click.command("fleet", cls=Command)
@fresh_option
@pass_app
def command(app: App) -> None:
    """Show each machine's role, last sign of life, lag and waiting intents, as of the last sync.

    \b
    ledger fleet --fresh
    """
    replica = app.client.replica
    rows = roster(replica)
    headings = ("MACHINE", "CLONE", "ROLE", "LAST SEEN", "LAG", "WAITING")
    app.answer(rows, lambda: output.table(headings, map(_cells, rows)))
    lately = moments.after(clock.now(), -health.OLD_BACKUP_SECONDS)
    machines = [row["machine"] for row in rows if (row["seen"] or "") > lately]
    for name in sorted({name for name in machines if machines.count(name) > 1}):
        replica.voice.notice(
            f"several clones are called {name}. If they are on different machines, run on one: "
            "ledger use --machine NAME"
        )
    if silence := health.silent_writer(replica):
        replica.voice.notice(silence)


def _cells(row: JsonObject) -> list[object]:
    seen = row["seen"] and clock.relative(row["seen"])
    role = row["role"] + (", watching" if row["watching"] else "")
    return [
        row["machine"],
        row["clone"],
        role,
        "here" if row["here"] else seen,
        row["lag"],
        row["waiting"],
    ]
