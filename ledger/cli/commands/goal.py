import click

from ledger.cli import listing
from ledger.cli.app import Group
from ledger.cli.options import json_option, meta_option, minor_option
from ledger.cli.writing import Write, writes
from ledger.core.names import subject_of
from ledger.core.values import present

SECTION = "Write"


@click.group("goal", cls=Group)
def command() -> None:
    """Goals: what the tasks are for."""


@command.command("set")
@click.argument("name")
@click.argument("title", required=False)
@click.option(
    "--criterion",
    "--criteria",
    "criteria",
    metavar="TEXT",
    multiple=True,
    help="A test of success.",
)
@click.option("--clear", type=click.Choice(["criteria", "meta"]), multiple=True, help="Remove it.")
@meta_option
@minor_option
@writes
def set_(
    write: Write,
    name: str,
    title: str | None,
    criteria: tuple[str, ...],
    clear: tuple[str, ...],
    meta: str | None,
    minor: bool,
) -> None:
    """Set a goal, or change it. A change makes its open tasks stale, unless it is --minor.

    \b
    ledger goal set launch "Launch on Friday" --criterion "the smoke test passes"
    """
    given = present(title=title, criteria=list(criteria) or None, meta=json_option(meta, "--meta"))
    write.submit("goal.set", subject_of("goal", name), dict.fromkeys(clear) | given, minor=minor)


@command.command()
@click.argument("name")
@click.option("--outcome", metavar="TEXT", help="How it ended.")
@writes
def close(write: Write, name: str, outcome: str | None) -> None:
    """Close a goal.

    \b
    ledger goal close launch --outcome "shipped" --expect 1 --why "all criteria hold"
    """
    write.submit("goal.close", subject_of("goal", name), present(outcome=outcome))


command.add_command(listing.of_fields("goal", ("status", "title")))
