import signal
import sys

import click

from ledger import duties
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import timeout_option
from ledger.core.text import counted, entries
from ledger.core.values import JsonObject

SECTION = "Fleet"


@click.command("sync", cls=Command)
@click.option("--watch", is_flag=True, help="Keep at it, until stopped.")
@timeout_option
@click.option("--quiet", is_flag=True, help="Print only what is wrong.")
@pass_app
def command(app: App, watch: bool, timeout: float, quiet: bool) -> None:
    """One round with the hub: the writer decides what was delivered, a follower delivers.

    \b
    ledger sync
    """
    if watch:
        _watch(app, timeout, quiet)
        return
    done = app.ledger.sync(timeout=timeout)
    duties.perform("often", app.client)
    app.answer(done, in_words(done, quiet))


def _watch(app: App, timeout: float, quiet: bool) -> None:
    from ledger.fleet.sync import Round
    from ledger.fleet.watch import Watcher
    from ledger.replica import lock

    def on_round(done: Round) -> None:
        if done.received or done.decided or done.pushed or done.reapplied or done.conflicts:
            app.client.changed()
            app.answer(done.to_json(), in_words(done.to_json(), quiet))
            sys.stdout.flush()

    replica = app.client.replica
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with lock.holding(replica.local / "watch.lock", 0):
            Watcher(replica, timeout, on_round, lambda: duties.perform("often", app.client)).run()
    except lock.Occupied:
        app.answer({"status": "ok"}, "" if quiet else "This clone has a watcher already.")


def in_words(done: JsonObject, quiet: bool) -> str:
    """What a rescue came to is said even when `quiet`."""
    news = [
        f"received {entries(done['received'])}" if done["received"] else "",
        f"decided {counted(done['decided'], 'delivered intent')}" if done["decided"] else "",
        "pushed" if done["pushed"] else "",
        f"{counted(done['waiting'], 'intent')} waiting for the writer" if done["waiting"] else "",
    ]
    summary = f"In step with the hub at #{done['seq']}, as {done['role']}"
    lines = [] if quiet else ["; ".join(filter(None, [summary, *news])) + "."]
    lines += [f"applied again as #{r['seq']}: {r['subject']}" for r in done["reapplied"]]
    lines += [
        f"now conflicts, rejected as #{r['seq']} ({r['code']}): ledger why {r['subject']}"
        for r in done["conflicts"]
    ]
    return "\n".join(lines)
