import os

import click

from ledger.cli.app import Command
from ledger.cli.saving import report_saved, text_of
from ledger.cli.writing import Write, writes
from ledger.core.errors import BadInput
from ledger.core.text import shown
from ledger.memory import saving
from ledger.model.checkpoint import FIELDS

SECTION = "Memory"


@click.command("checkpoint", cls=Command)
@click.argument("doing", required=False)
@click.option("--next", "next_step", metavar="TEXT", help="What you will do next.")
@click.option("--correction", metavar="TEXT", multiple=True, help="Adds to the earlier ones.")
@click.option("--draft", metavar="TEXT", multiple=True, help="Unsent text, or - for stdin.")
@click.option(
    "--env",
    metavar="NAME[=VALUE]",
    multiple=True,
    help="A named value. NAME takes it from the environment, and NAME= removes it.",
)
@click.option(
    "--clear", type=click.Choice(FIELDS, case_sensitive=False), multiple=True, help="Empty it."
)
@writes
def command(
    write: Write,
    doing: str | None,
    next_step: str | None,
    correction: tuple[str, ...],
    draft: tuple[str, ...],
    env: tuple[str, ...],
    clear: tuple[str, ...],
) -> None:
    """Save your working state before you answer. What you leave out is kept.

    \b
    ledger checkpoint "migrating table 3 of 7" --correction "use db-2" --env BRANCH=fix/login
    """
    result = saving.checkpoint(
        write.app.client,
        doing and text_of(doing),
        next_step=next_step,
        corrections=correction,
        drafts=list(map(text_of, draft)),
        env=dict(map(_named_value, env)),
        clear=clear,
        envelope=write.envelope(),
        delivery=write.delivery,
    )
    report_saved(write, result)


def _named_value(text: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    if not equals and name not in os.environ:
        raise BadInput(f"{shown(name)} is not set in the environment. Give it as --env NAME=VALUE.")
    return name, (value or None) if equals else os.environ[name]
