import click

from ledger.cli import scheduling
from ledger.cli.app import App, Command, TerminalLedger, pass_app

SECTION = "Start"


@click.command("init", cls=Command)
@click.argument("folder_", metavar="[DIR]", required=False)
@click.option("--machine", metavar="NAME", help="This machine's name. Default: its host name.")
@click.option("--remote", metavar="URL", help="The hub: a path, an ssh address or a URL.")
@click.option("--schedule", is_flag=True, help="Back up every hour.")
@click.option("--ci", is_flag=True, help="Add a GitHub workflow that verifies each push.")
@pass_app
def command(
    app: App, folder_: str | None, machine: str | None, remote: str | None, schedule: bool, ci: bool
) -> None:
    """Make a guarded ledger, with this clone as its writer.

    \b
    ledger init ~/ledger --machine mac-1 --remote git@host:ledger.git --schedule
    """
    import shlex

    folder = folder_ or app.folder or "."
    app.ledger = TerminalLedger.init(folder, machine=machine, remote=remote, actor=app.actor, ci=ci)
    if schedule:
        scheduling.install_default(app)
    name, path = app.client.replica.identity.machine, app.ledger.path
    app.answer(
        {"status": "ok", "path": path, "machine": name, "role": "writer"},
        f"Made a ledger in {path}, with {name} as its writer.\n"
        f"To use it from anywhere: ledger use {shlex.quote(path)} --as NAME",
    )
