import re

import click

from ledger.cli.app import Command
from ledger.cli.options import minor_option
from ledger.cli.writing import Write, writes
from ledger.core.errors import BadInput
from ledger.core.names import subject_of
from ledger.core.text import shown
from ledger.core.values import JsonObject, present

SECTION = "Audit"


@click.command("decide", cls=Command)
@click.argument("name")
@click.option("--chose", metavar="OPTION", help="Leave it out if you chose nothing.")
@click.option(
    "--rejected", metavar="'OPTION: REASON'", multiple=True, help="A path that was not taken."
)
@minor_option
@writes
def command(
    write: Write, name: str, chose: str | None, rejected: tuple[str, ...], minor: bool
) -> None:
    """Record a decision, and the paths not taken. Choosing nothing is a decision too.

    \b
    ledger decide database --chose postgres --rejected "sqlite: it needs two writers"
    """
    data = present(chose=(chose or "").strip() or None, rejected=list(map(_path, rejected)) or None)
    write.submit("decision.make", subject_of("decision", name), data, minor=minor)


def _path(text: str) -> JsonObject:
    """A colon with a space after it goes first, since an option may be a URL or a host:port."""
    colon = re.search(r":\s|：", text) or re.search(r":(?!//)", text)
    parts = (text[: colon.start()].strip(), text[colon.end() :].strip()) if colon else ("", "")
    if not all(parts):
        raise BadInput(f'--rejected takes "OPTION: the condition that failed", not {shown(text)}')
    return dict(zip(("option", "because"), parts, strict=True))
