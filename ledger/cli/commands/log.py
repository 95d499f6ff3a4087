import sys
from collections.abc import Iterable
from typing import Any

import click

from ledger.audit.search import Filter, Search
from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core.entry import Entry, Head
from ledger.core.text import one_line
from ledger.index.reader import Reader
from ledger.replica import clock

SECTION = "Read"
_HEADINGS = ("SEQ", "AT", "ACTOR", "MACHINE", "KIND", "SUBJECT", "VERDICT", "WHY")
_UNFILTERED = 20


@click.command("log", cls=Command)
@click.option("--actor", "--seat", "by", metavar="NAME", multiple=True, help="A name or a pattern.")
@click.option("--machine", metavar="NAME", multiple=True, help="Where it was asked.")
@click.option("--kind", metavar="KIND", multiple=True, help="As in task.claim, or task.")
@click.option("--subject", metavar="SUBJECT", multiple=True, help="A subject, type or pattern.")
@click.option("--status", metavar="STATUS", multiple=True, help="accepted, rejected, or a code.")
@click.option("--since", metavar="SEQ|TIME", help="From here on.")
@click.option("--until", metavar="SEQ|TIME", help="Up to and including here.")
@click.option("--text", "--grep", "text", metavar="TEXT", help="In its reason, data or refusal.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0, 2**53),
    metavar="N",
    help=f"Only the last so many. Default: {_UNFILTERED}, or all with a filter.",
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing entries as they come.")
@fresh_option
@pass_app
def command(app: App, /, by: tuple[str, ...], limit: int | None, follow: bool, **rest: Any) -> None:
    """Show entries, oldest first. Every filter must hold; a repeated one takes either value.

    \b
    ledger log --status rejected --since "2h ago"
    ledger log --subject task --text 部署 -n 5
    """
    wanted = Filter(actor=by, **rest)
    if limit is None and (follow or wanted == Filter()):
        limit = _UNFILTERED

    def show(state: Reader) -> tuple[Search, Head]:
        search = Search(state, wanted)
        found = search.last(state, limit)
        if follow:
            _print_at_once(app, found)
        elif app.as_json:
            output.json_array(entry.to_json() for entry in found)
        else:
            rows = list(map(_row, found))
            output.text(output.table(_HEADINGS, rows) if rows else "No such entries.")
        return search, state.head

    search, head = app.client.read(show)
    if follow:
        from ledger.audit import following
        from ledger.fleet import remote

        syncing = app.fresh and bool(remote.configured(app.client.replica))
        for run in following.follow(app.client, search, head, syncing=syncing):
            _print_at_once(app, run)


def _print_at_once(app: App, entries: Iterable[Entry]) -> None:
    """An array would never end, so --json gives an entry a line."""
    if app.as_json:
        for entry in entries:
            output.json_line(entry.to_json())
    else:
        output.text(output.table((), map(_row, entries)))
    sys.stdout.flush()


def _row(entry: Entry) -> list[object]:
    intent, receipt = entry.intent, entry.receipt
    return [
        entry.seq,
        clock.local(entry.happened),
        intent.actor,
        intent.machine,
        intent.kind,
        one_line(intent.subject, 40),
        receipt.code or receipt.status,
        one_line(intent.why or "", 60),
    ]
