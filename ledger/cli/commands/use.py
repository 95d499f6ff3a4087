from pathlib import Path

import click

from ledger.cli.app import App, Command, pass_app
from ledger.client import opening
from ledger.core import names
from ledger.replica import location

SECTION = "Start"


@click.command("use", cls=Command)
@click.argument("folder_", metavar="[DIR]", required=False)
@click.option("--here", is_flag=True, help="For this folder and those below it, not for the user.")
@click.option("--machine", metavar="NAME", help="Name this clone's machine, as after `git clone`.")
@pass_app
def command(app: App, folder_: str | None, here: bool, machine: str | None) -> None:
    """Remember which ledger to use, and as whom. Without DIR, show what is in use.

    \b
    ledger use ~/ledger --as amai --here
    """
    app.folder = folder_ or app.folder
    client = app.client
    if machine is not None:
        opening.rename_machine(client, machine)
    if folder_ or app.actor or here:
        actor = names.name(app.actor, "actor") if app.actor else None
        location.remember(client.replica.root, actor, Path.cwd() if here else None)
    path, name = app.ledger.path, client.replica.identity.machine
    who = f" as {client.named_actor}" if client.named_actor else ""
    app.answer(
        {"status": "ok", "path": path, "actor": client.named_actor, "machine": name},
        f"Using {path}{who}, on {name}.",
    )
