from datetime import UTC, datetime

import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core.errors import BadInput

SECTION = "Audit"


@click.command("digest", cls=Command)
@click.option("--since", metavar="TIME", default="7d", help="The period's start. Default: 7d.")
@click.option("--until", metavar="TIME", default="now", help="Its end. Default: now.")
@click.option(
    "--weekly/--no-weekly",
    default=None,
    help="From now on, have this machine's schedule send it as an alert each week, or stop.",
)
@fresh_option
@pass_app
def command(app: App, since: str, until: str, weekly: bool | None) -> None:
    """Report the near misses, weighed by severity and set against the period before.

    \b
    ledger digest --since 7d
    """
    if weekly is not None:
        _switch(app, weekly)
        return
    from ledger.audit.digest import digest
    from ledger.audit.digest_text import markdown
    from ledger.intake import times

    client, now = app.client, datetime.now(UTC)
    start, end = times.moment(since, now=now), times.end(until, now=now)
    if start >= end:
        raise BadInput(f"the period would start at {start} and end at {end}. Check --since.")
    found = client.read(lambda state: digest(state, start, end))
    app.answer(found, lambda: markdown(found))


def _switch(app: App, on: bool) -> None:
    from ledger.audit import weekly
    from ledger.fleet import notes

    weekly.switch(app.client, on)
    words = "The next backup sends the digest, and then the first of each week does."
    if on and not notes.schedule(app.client.replica):
        words += "\nNo backup is scheduled yet: ledger schedule install"
    app.answer({"status": "ok", "weekly": on}, words if on else "No digest is sent.")
