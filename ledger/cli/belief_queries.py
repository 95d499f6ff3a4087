"""The reading subcommands of `ledger belief`."""

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.client import past, queries
from ledger.core import names
from ledger.core.names import subject_of
from ledger.core.text import one_line, some
from ledger.core.values import JsonObject
from ledger.index.reader import Reader
from ledger.memory import beliefs, divergence
from ledger.model import belief


@click.command(cls=Command)
@click.argument("name")
@at_option
@fresh_option
@pass_app
def show(app: App, name: str, at: str | None) -> None:
    """Draw a belief's lineage.

    \b
    ledger belief show slow
    """

    def look(state: Reader) -> tuple[JsonObject, str]:
        found = queries.existing(state, subject_of("belief", name))
        return (
            (beliefs.lineage(state, found), "")
            if app.as_json
            else ({}, beliefs.drawing(state, found))
        )

    app.answer(*past.read(app.client, at, look))


@click.command("list", cls=Command)
@click.option("--seat", metavar="SEAT", help="Only this seat's.")
@click.option("--all", "everything", is_flag=True, help="The withdrawn ones too.")
@click.option("--stale", is_flag=True, help="Only those whose evidence has moved on.")
@click.option("--rederive", is_flag=True, help="Only those that fell, and had sound evidence too.")
@at_option
@fresh_option
@pass_app
def list_(
    app: App, seat: str | None, everything: bool, stale: bool, rederive: bool, at: str | None
) -> None:
    """List the beliefs that are held.

    \b
    ledger belief list --seat amai --stale
    """
    whose, withdrawn = seat and names.name(seat, "seat"), everything or rederive
    rows = [
        row
        for row in past.read(
            app.client, at, lambda s: beliefs.listing(s, whose, withdrawn=withdrawn)
        )
        if (row["status"] == belief.STALE or not stale) and (row["rederive_from"] or not rederive)
    ]
    cells = (
        [r["name"], r["seat"], r["status"], r["about"], r["stance"]]
        + [one_line(r["text"], 60)]
        + ([some(r["rederive_from"], 3)] if rederive else [])
        for r in rows
    )
    headings = ["NAME", "SEAT", "STATUS", "ABOUT", "STANCE", "TEXT", *["FROM"] * rederive]
    app.answer(rows, lambda: output.table(headings, cells) if rows else "No such beliefs.")


@click.command(cls=Command)
@click.argument("topic", required=False)
@at_option
@fresh_option
@pass_app
def diverge(app: App, topic: str | None, at: str | None) -> None:
    """Find different stances on one topic, and the evidence where they part.

    \b
    ledger belief diverge
    """
    about = topic and belief.folded(topic)
    rows = past.read(app.client, at, lambda state: divergence.report(state, about))
    app.answer(rows, lambda: divergence.in_words(rows) or "No stances differ.")


@click.command(cls=Command)
@click.option(
    "--least", type=click.FloatRange(0, 1), metavar="COSINE", help="How alike. Default: 0.45."
)
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", default=20, help="Default: 20.")
@fresh_option
@pass_app
def similar(app: App, least: float | None, limit: int) -> None:
    """Suggest beliefs of two seats that may concern one topic. Needs the semantic extra.

    \b
    ledger belief similar
    """
    from ledger.memory.resemblance import resembling

    rows = resembling(app.client, least, limit)
    lines = [
        f"{row['likeness'] if b is row['beliefs'][0] else '':<5} {b['subject']} ({b['seat']}): "
        + one_line(b["text"], 100)
        for row in rows
        for b in row["beliefs"]
    ]
    caveat = "Alike does not mean agreeing. To compare a pair, give both the same --about."
    app.answer(rows, "\n".join([*lines, caveat]) if rows else "No two seats' beliefs are alike.")


ALL = [show, list_, diverge, similar]
