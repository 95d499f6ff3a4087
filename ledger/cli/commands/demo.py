import os
import tempfile
from pathlib import Path

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.demo_story import Stage, play
from ledger.core.errors import BadInput

SECTION = "Start"


@click.command("demo", cls=Command)
@click.argument("folder_", metavar="[DIR]", required=False)
@pass_app
def command(app: App, folder_: str | None) -> None:
    """Play a short story on a real ledger and remote in a scratch folder, and leave it there.

    \b
    ledger demo
    """
    folder = Path(folder_ or tempfile.mkdtemp(prefix="ledger-demo-")).expanduser().resolve()
    if folder.exists() and (not folder.is_dir() or os.listdir(folder)):
        raise BadInput(f"{folder} is not an empty folder. Name a new one, or none.")
    folder.mkdir(parents=True, exist_ok=True)
    play(Stage(folder, lambda text: output.text(text, to_stderr=app.as_json)))
    app.answer(
        {"status": "ok", "path": str(folder / "ledger")},
        f"\nIt is all still there. Look round:\n  cd {folder / 'ledger'}\n"
        "  ledger status; ledger why task/deploy; git log; cat state/current-task.json",
    )
