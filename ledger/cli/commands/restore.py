import shlex
from pathlib import Path

import click

from ledger.cli import output, scheduling
from ledger.cli.app import App, Command, pass_app
from ledger.cli.commands import takeover as takeover_command
from ledger.cli.commands import verify
from ledger.cli.options import timeout_option
from ledger.client import opening
from ledger.core.text import entries
from ledger.fleet.restore import restore

SECTION = "Start"


@click.command("restore", cls=Command)
@click.argument("url")
@click.argument("folder_", metavar="DIR")
@click.option("--machine", metavar="NAME", help="This machine's name. Default: its host name.")
@click.option("--takeover", is_flag=True, help="Also become the writer.")
@click.option("--why", metavar="TEXT", default="restored from the backup", help="For --takeover.")
@click.option("--force", is_flag=True, help="Take over even if the writer was seen just now.")
@click.option("--schedule", is_flag=True, help="Back up every hour.")
@timeout_option
@pass_app
def command(
    app: App,
    url: str,
    folder_: str,
    machine: str | None,
    takeover: bool,
    why: str,
    force: bool,
    schedule: bool,
    timeout: float,
) -> None:
    """Clone a ledger, verify it and install the guard. It is also how a machine joins a fleet.

    \b
    ledger restore git@host:ledger.git ~/ledger --machine mac-2 --schedule
    """
    root, name = Path(folder_).expanduser().resolve(), opening.machine_name(machine)
    replica, found = restore(url, root, name, output.VOICE, timeout)
    replica.close()
    answer = found.to_json() | {"path": str(root), "machine": name, "role": "follower"}
    if not found.ok:
        app.exit_status = 3
        app.answer(answer, verify.in_words(answer))
        return
    app.folder, there = str(root), shlex.quote(str(root))
    lines = [f"Restored and verified {entries(found.entries)} in {root}."]
    if takeover:
        output.VOICE.notice(lines.pop())
        lines.append(takeover_command.perform(app, why, force, timeout)[1])
        answer["role"] = "writer"
    else:
        lines.append("This clone follows: it is not the writer. If the writer is gone for good:")
        lines.append(f'  ledger -C {there} takeover --why "…"')
    lines.append(f"To use it from anywhere: ledger use {there} --as NAME")
    if schedule:
        scheduling.install_default(app)
    else:
        lines.append(f"To keep it backed up and in step: ledger -C {there} schedule install")
    app.answer(answer, "\n".join(lines))
