import os
import sys
from pathlib import Path

import click

from ledger.cli.app import App, Group, pass_app
from ledger.store import files

SECTION = "Upkeep"


@click.group("guard", cls=Group)
def command() -> None:
    """The hooks that refuse direct edits."""


@command.command()
@pass_app
def install(app: App) -> None:
    """Install the hooks in this clone. Your own hooks keep running, as NAME.user.

    \b
    ledger guard install
    """
    from ledger.upkeep import hooks, scaffold

    replica = app.client.replica
    hooks.install(replica)
    config = replica.root / scaffold.CONFIG
    existing = config.read_bytes() if config.is_file() else None
    if (guarded := scaffold.guarded_config(existing)) != existing:
        files.replace(config, guarded)
        replica.voice.notice(f"added the guard to {scaffold.CONFIG}. Commit that file.")
    app.answer({"status": "ok", "hooks": hooks.conditions(replica)}, "Installed the guard's hooks.")


@command.command()
@pass_app
def uninstall(app: App) -> None:
    """Remove the hooks and put your own back. A direct edit still changes no fact.

    \b
    ledger guard uninstall
    """
    from ledger.upkeep import hooks

    hooks.uninstall(app.client.replica)
    app.answer({"status": "ok"}, "Removed the guard's hooks.")


@command.command()
@pass_app
def status(app: App) -> None:
    """Say whether git will run the hooks. Exits 1 if not.

    \b
    ledger guard status
    """
    from ledger.cli.commands.doctor import report
    from ledger.upkeep import doctor, hooks

    found = hooks.conditions(app.client.replica)
    all_well = f"ok: installed and in use: {', '.join(found)}."
    report(app, list(doctor.guard(app.client.replica)), all_well, hooks=found)


@command.command()
@click.argument("bare_repo")
@pass_app
def server(app: App, bare_repo: str) -> None:
    """Install pre-receive in a bare remote. Run it on the machine that holds the remote.

    \b
    ledger guard server /srv/git/ledger.git
    """
    from ledger.upkeep import server

    bare = Path(bare_repo).expanduser().resolve()
    server.install(bare)
    app.answer({"status": "ok", "path": str(bare)}, f"Installed pre-receive in {bare}.")


@command.command()
@pass_app
def agent(app: App) -> None:
    """Claude Code's PreToolUse hook: exit 2 denies an edit of a protected or claimed file.

    \b
    echo '{"tool_name": "Edit", "tool_input": {"file_path": "app.py"}}' | ledger guard agent
    """
    from ledger.cli import agent_hook

    app.exit_status = agent_hook.answer(app.folder, app.actor)


@command.command(hidden=True)
@click.argument("name")
@click.argument("commit", required=False)
@pass_app
def hook(app: App, name: str, commit: str | None) -> None:
    """What the shims call."""
    from contextlib import closing

    from ledger.cli.output import VOICE
    from ledger.replica.replica import Replica
    from ledger.upkeep import gates, server

    if name == "pre-receive":
        server.before_receive(Path(os.environ.get("GIT_DIR", ".")).resolve(), sys.stdin)
        return
    with closing(Replica(gates.repository_of_hook(), VOICE)) as replica:
        match name:
            case "commit":
                app.exit_status = gates.around_commit(replica)
            case "pre-commit":
                gates.before_commit(replica)
            case "reference-transaction":
                gates.before_main_moves(replica, commit or "")
            case "pre-push":
                gates.before_push(replica, sys.stdin)
            case "regenerate":
                gates.regenerate(replica)
            case _:
                raise click.UsageError(f"no hook is called {name}")
