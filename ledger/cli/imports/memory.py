import click

from ledger.cli.app import Command
from ledger.cli.importing import originals, report, run_import
from ledger.cli.writing import Write, delivers
from ledger.memory import budget, hosts
from ledger.memory.importing import Import


@click.command("memory", cls=Command)
@click.argument("path")
@click.option(
    "--format",
    "format_",
    type=click.Choice(hosts.FORMATS, case_sensitive=False),
    help="Default: hermes if a line is § or the folder is memories/, and else openclaw.",
)
@delivers
def command(write: Write, path: str, format_: str | None) -> None:
    """Bring a Hermes home, an OpenClaw workspace or one of their files into your memory.

    \b
    ledger import memory ~/.hermes --as amai
    """
    client, read = write.app.client, originals()
    found = Import(client, path, format_, read)
    report(write, run_import(write, found.rows(), read))
    for warning in found.warnings():
        client.voice.notice(warning)
    if write.delivery.dry_run or write.app.exit_status == 1:
        return
    found.mark_seen()
    seat = client.actor
    usage = client.read(lambda state: budget.usage(state, seat))
    if usage.level != budget.GREEN:
        client.voice.notice(f"{usage.in_words()}. See: ledger memory list")
