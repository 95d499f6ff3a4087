import click

from ledger.cli.app import Command
from ledger.cli.saving import report_saved, text_of
from ledger.cli.writing import Write, writes
from ledger.intake.upload import Upload
from ledger.memory import budget, saving
from ledger.model.memory import TYPES

SECTION = "Memory"


@click.command("remember", cls=Command)
@click.argument("text", required=False)
@click.option("--name", metavar="NAME", help="Writing a name again supersedes it.")
@click.option(
    "--type",
    "type_",
    type=click.Choice(TYPES, case_sensitive=False),
    help="Sets how fast it fades. Default: observation.",
)
@click.option("--pin/--no-pin", default=None, help="Show it first, and never let it fade.")
@click.option("--shared", is_flag=True, help="Put it in every seat's memory.")
@click.option("--from-note", metavar="NOTE", help="Promote a note. TEXT may reword it.")
@click.option("--skill", metavar="FILE", help="Keep FILE as a record, with TEXT as its pointer.")
@writes
def command(
    write: Write,
    text: str | None,
    name: str | None,
    type_: str | None,
    pin: bool | None,
    shared: bool,
    from_note: str | None,
    skill: str | None,
) -> None:
    """Keep something in mind. With --cite it goes stale when the cited subject moves on.

    \b
    ledger remember "db-2 is slow after midnight" --name slow-db --cite fact/db.host
    """
    result = saving.remember(
        write.app.client,
        text and text_of(text),
        name=name,
        type_=type_,
        pin=pin,
        shared=shared,
        from_note=from_note,
        skill=Upload.read(skill) if skill else None,
        envelope=write.envelope(),
        delivery=write.delivery,
    )
    report_saved(write, result)
    if warning := budget.warning_after(write.app.client, result):
        write.app.client.voice.notice(warning)
