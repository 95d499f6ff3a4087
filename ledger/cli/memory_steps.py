"""The writing subcommands of `ledger memory`."""

from pathlib import Path

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.cli.saving import text_of
from ledger.cli.writing import Write, writes
from ledger.core import names
from ledger.core.names import subject_of
from ledger.core.values import JsonObject, present
from ledger.memory import hosts, saving
from ledger.model import memory


@click.command(cls=Command)
@click.argument("subject")
@click.argument("score", type=click.IntRange(0, 5))
@writes
def rate(write: Write, subject: str, score: int) -> None:
    """Rate another seat's memory, from 0 (wrong or useless) to 5.

    \b
    ledger memory rate memory/bo.slow-db 4
    """
    write.submit("memory.rate", subject_of("memory", subject), {"score": score})


@click.command(cls=Command)
@click.argument("name")
@click.argument("text", required=False)
@click.option("--replace", metavar="MEMORY", multiple=True, help="One that TEXT sums up.")
@click.option("--type", "type_", type=click.Choice(memory.TYPES, case_sensitive=False))
@click.option("--shared", is_flag=True, help="Of the shared memory.")
@click.option("--apply", is_flag=True, help="Carry out what was announced.")
@click.option("--undo", is_flag=True, help="Bring the replaced memories back, or call it off.")
@writes
def compact(
    write: Write,
    name: str,
    text: str | None,
    replace: tuple[str, ...],
    type_: str | None,
    shared: bool,
    apply: bool,
    undo: bool,
) -> None:
    """Announce that one summary will replace several memories, and then apply it.

    \b
    ledger memory compact dbs "both databases are slow at night" --replace db1 --replace db2
    ledger memory compact dbs --apply
    """
    announces = bool(text and replace)
    if announces + apply + undo != 1 or (not announces and (text or replace or type_)):
        raise click.UsageError("give TEXT with --replace, or --apply, or --undo: one at a time")
    client = write.app.client
    scope = memory.SHARED if shared else client.actor
    subject = "compaction/" + names.name_of(saving.subject_for(scope, name.rpartition("/")[2]))
    if name.startswith("compaction/"):
        subject = name
    if not announces:
        write.submit("compaction.apply" if apply else "compaction.undo", subject)
        return
    replaces = client.read(lambda state: [saving.find(state, scope, each) for each in replace])
    data = present(text=text_of(text or ""), replaces=replaces, type=type_)
    result = write.submit("compaction.announce", subject, data)
    if result.accepted and not result.dry_run:
        client.voice.notice(f"nothing is replaced until: ledger memory compact {subject} --apply")


@click.command(cls=Command)
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--format", "format_", type=click.Choice(hosts.FORMATS, case_sensitive=False), required=True
)
@click.option(
    "--budget",
    type=click.IntRange(200),
    metavar="CHARS",
    help="For MEMORY.md, if the host's own limit was changed.",
)
@click.option("--force", is_flag=True, help="Set an edited file aside, and write over it.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@fresh_option
@pass_app
def export(
    app: App, target: Path, format_: str, budget: int | None, force: bool, dry_run: bool
) -> None:
    """Write your memory as Hermes or OpenClaw reads it, within its limits.

    \b
    ledger memory export ~/.hermes/memories --format hermes
    """
    from ledger.memory import exporting

    rows = exporting.export(
        app.client, target, format_, budget=budget, force=force, dry_run=dry_run
    )
    app.answer(rows, "\n".join(map(_exported, rows)) or "There is nothing to export.")


def _exported(row: JsonObject) -> str:
    line = f"{row['path']}: {row['shown']} shown, {row['left_out']} left out"
    aside = output.indented(f"what it held is in {row['set_aside']}")
    return f"{line}, {row['characters']:,} characters" + (f"\n{aside}" if row["set_aside"] else "")


ALL = [rate, compact, export]
