import shutil
from importlib.util import find_spec
from pathlib import Path

import click

from ledger.cli.app import App, Command, pass_app
from ledger.core.errors import BadInput
from ledger.core.text import one_line

SECTION = "Start"


@click.command("setup", cls=Command)
@click.argument("host", type=click.Choice(["claude", "codex"], case_sensitive=False))
@click.argument("directory", metavar="[DIR]", default=".")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
@click.option("--dry-run", is_flag=True, help="Say which files would change, and change none.")
@pass_app
def command(app: App, host: str, directory: str, remove: bool, dry_run: bool) -> None:
    """Wire the agent that works in a folder: its seat, the MCP server, hooks and AGENTS.md.

    \b
    ledger setup claude ~/code/app --as amai
    """
    from ledger.agents import setup
    from ledger.agents.hosts import Wiring

    folder = Path(directory).expanduser().resolve()
    if not folder.is_dir():
        raise BadInput(f"{one_line(directory)} is not a folder. Name the one the agent works in.")
    wiring = None if remove else Wiring(*_ledger_and_seat(app, folder))
    changes = setup.plan(host, folder, wiring)
    if not dry_run:
        setup.carry_out(host, folder, wiring, changes)
    changed = [str(file.path.relative_to(folder)) for file in changes]
    lines = [f"{'Would change' if dry_run else 'Changed'}: {', '.join(changed) or 'no file'}."]
    answer = {"status": "ok", "path": str(folder), "changed": changed, "dry_run": dry_run}
    if wiring:
        answer |= {"ledger": str(wiring.ledger), "actor": wiring.seat}
        works = "would work" if dry_run else "works"
        lines.append(f"In {folder}, {host} {works} as {wiring.seat}, with {wiring.ledger}.")
        for warning in _warnings(host, folder):
            app.client.voice.notice(warning)
    app.answer(answer, "\n".join(lines))


def _ledger_and_seat(app: App, folder: Path) -> tuple[Path, str]:
    """What the folder has already comes before the operator's own seat and ledger."""
    from ledger.replica import location

    had = location.remembered_for(folder)
    app.folder, app.actor = app.folder or had.get("ledger"), app.actor or had.get("actor")
    if not app.actor:
        raise BadInput(f"which seat works in {one_line(str(folder))}? Add --as SEAT.")
    return app.client.replica.root, app.client.actor


def _warnings(host: str, folder: Path) -> list[str]:
    found = {
        "the MCP server needs the mcp extra: pip install 'PATH[mcp]'.": not find_spec("mcp"),
        "`ledger` is not on this PATH. The agent's shell needs it.": not shutil.which("ledger"),
        "Codex reads .codex/config.toml only once you trust this folder.": host == "codex",
        "Codex reads AGENTS.override.md in place of AGENTS.md.": (
            host == "codex" and (folder / "AGENTS.override.md").exists()
        ),
    }
    return [warning for warning, applies in found.items() if applies]
