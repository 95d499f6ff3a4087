import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.changes import difference_lines, gist
from ledger.cli.options import fresh_option
from ledger.core.text import counted, entries, one_line
from ledger.core.values import JsonObject

SECTION = "Audit"


@click.command("replay", cls=Command)
@click.option("--policy", metavar="FILE", help="Suppose that this was in force throughout.")
@click.option("--without", metavar="SEQ", multiple=True, help="Suppose that this was never asked.")
@click.option(
    "--replace",
    metavar="SEQ FILE",
    nargs=2,
    multiple=True,
    help="Suppose that the intent in FILE was asked instead.",
)
@fresh_option
@pass_app
def command(
    app: App, policy: str | None, without: tuple[str, ...], replace: tuple[tuple[str, str], ...]
) -> None:
    """Decide the recorded intents again, and show what would differ. It writes nothing.

    \b
    ledger replay --without 2
    """
    from ledger.audit import alterations, replay
    from ledger.intake import documents
    from ledger.model import schemas

    sections = None if policy is None else documents.read_one(policy, schemas.load("policy.set"))
    altered = app.client.read(lambda state: alterations.altered(state, without, replace))
    found = app.client.read(lambda state: replay.replay(state, sections, altered, app.client.voice))
    app.answer(found, lambda: _in_words(found))


def _in_words(found: JsonObject) -> str:
    verdicts, facts = found["verdicts"], found["facts"]
    lines = [
        f"Of {entries(found['entries'])} decided again, {counted(len(verdicts), 'verdict')} and "
        f"{counted(len(facts), 'subject')} would differ."
    ]
    if verdicts:
        headings = ("SEQ", "ACTOR", "KIND", "SUBJECT", "WAS", "WOULD BE", "BECAUSE")
        lines += ["", output.table(headings, map(_cells, verdicts))]
    if facts:
        lines += ["", "As it is → as it would be:"]
    return "\n".join([*lines, *(line for row in facts for line in difference_lines(row))])


def _cells(row: JsonObject) -> list[object]:
    return [
        *(row[name] for name in ("seq", "actor", "kind", "subject")),
        *(row[side]["code"] or row[side]["status"] for side in ("was", "would")),
        one_line(gist(row["would"]["message"] or ""), 100) or None,
    ]
