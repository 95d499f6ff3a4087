import click

from ledger.audit import travel
from ledger.audit.search import subject_pattern
from ledger.cli.app import App, Command, pass_app
from ledger.cli.changes import difference_lines
from ledger.cli.options import fresh_option
from ledger.core.values import JsonObject
from ledger.index.reader import Reader

SECTION = "Audit"


@click.command("diff", cls=Command)
@click.argument("one", metavar="A")
@click.argument("other", metavar="[B]", required=False)
@click.option("--subject", "subjects", multiple=True, help="Only this subject, type or pattern.")
@fresh_option
@pass_app
def command(app: App, one: str, other: str | None, subjects: tuple[str, ...]) -> None:
    """Show how the state differs between two seqs or times. B is now, unless given.

    \b
    ledger diff 1 now --subject seat
    """

    def differences(state: Reader) -> list[JsonObject]:
        return travel.diff(state, one, other, [subject_pattern(state, s) for s in subjects])

    rows = app.client.read(differences)
    lines = (line for row in rows for line in difference_lines(row))
    app.answer(rows, lambda: "\n".join(lines) or "No difference.")
