import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.core.text import shown
from ledger.core.values import JsonObject

SECTION = "Read"


@click.command("show", cls=Command)
@click.argument("subject")
@at_option
@click.option("--valid-at", metavar="TIME", help="What was true of this time, as known at --at.")
@fresh_option
@pass_app
def command(app: App, subject: str, at: str | None, valid_at: str | None) -> None:
    """Show a subject's version and fields.

    \b
    ledger show seat/amai --json
    ledger show seat/amai --at now
    """
    found = app.ledger.show(subject, at=at, valid_at=valid_at)
    app.answer(found, lambda: _in_words(found))


def _in_words(found: JsonObject) -> str:
    rows = ((name, shown(value, None)) for name, value in found["fields"].items())
    return (
        f"{found['subject']}, version {found['version']}\n{output.indented(output.table((), rows))}"
    )
