"""The script of `demo`. Every command really runs, and an unexpected exit status stops it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from ledger.kernel import layout, shipped
from ledger.kernel.errors import LedgerError
from ledger.kernel.text import indented


class Stage:
    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        self.folder, self.here, self.say = folder, folder, say
        theirs = ("GIT_", "LEDGER_", "PRE_COMMIT", "SKIP")
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith(theirs)} | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "XDG_CONFIG_HOME": str(folder / ".config"),
            "XDG_CACHE_HOME": str(folder / ".cache"),
            "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
            "PRE_COMMIT_HOME": str(folder / ".cache"),
            **{f"GIT_{role}_NAME": "bo" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "bo@mac-2" for role in ("AUTHOR", "COMMITTER")},
        }

    def scene(self, title: str) -> None:
        self.say(f"\n== {title}")

    def on(self, clone: str) -> None:
        """Run what follows in that clone's folder, which stands for one Mac."""
        self.here = self.folder / clone

    def edit(self, name: str, line: str) -> None:
        self.say(f"{self.here.name}$ echo {line} > {name}")
        (self.here / name).write_text(f"{line}\n")

    def run(self, command: str, *, exits: int = 0, given: str = "") -> None:
        """Show a command and what it printed. `given` is its standard input."""
        prompt = "$" if self.here == self.folder else f"{self.here.name}$"
        pipe = f"echo {shlex.quote(given)} | " if given else ""
        self.say(f"{prompt} {pipe}{command}")
        program, *arguments = shlex.split(command)
        start = [sys.executable, "-P", "-m", "ledger"] if program == "ledger" else [program]
        done = subprocess.run(
            [*start, *arguments],
            cwd=self.here,
            env=self._environment,
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self.say(indented(done.stdout.rstrip()).rstrip())
        if done.returncode != exits:
            raise LedgerError(
                f"the demo expected the exit status {exits}, and got {done.returncode}"
            )


def play(stage: Stage) -> None:
    _set_up(stage)
    _start_work(stage)
    _change_fact(stage)
    _stop(stage)
    _replan(stage)
    _explain(stage)
    _hand_edit(stage)
    _restore(stage)


def _set_up(stage: Stage) -> None:
    stage.scene("Two clones stand for two Macs. They share a git remote, and no server runs.")
    stage.run("git init --quiet --bare --initial-branch=main hub.git")
    stage.run("ledger init mac-1 --machine mac-1 --remote hub.git --as ops --no-use")
    stage.on("mac-1")
    stage.run("ledger --as ops fact set db.host db-1")
    stage.run("ledger --as ops task add migrate 'Migrate the orders' --cite fact/db.host --for bo")
    stage.on(".")
    stage.run("ledger restore hub.git mac-2 --machine mac-2 --no-use")


def _start_work(stage: Stage) -> None:
    stage.scene("The agent bo works in a folder on mac-2, and keeps the host in its .env")
    stage.run("git init --quiet app")
    stage.run("ledger -C mac-2 setup claude app --as bo")
    stage.on("app")
    stage.run("ledger task claim migrate")
    stage.edit(".env", "DB_HOST=db-1")
    stage.say("(Its host asks a hook before each action.)")
    _ask_hook(stage, "./migrate.sh", exits=0)


def _change_fact(stage: Stage) -> None:
    stage.scene("On the other Mac, the fact changes. bo is still sure of db-1.")
    stage.on("mac-1")
    stage.run("ledger --as ops fact set db.host db-2 --expect 1 --why 'db-1 is being retired'")


def _stop(stage: Stage) -> None:
    stage.scene("bo's very next action is stopped")
    stage.on("app")
    _ask_hook(stage, "./migrate.sh", exits=2)


def _replan(stage: Stage) -> None:
    stage.scene("bo reads the news, replans, mends its file, and may go on")
    stage.run("ledger news")
    stage.run("ledger task replan migrate --why 'the same steps, on db-2'")
    stage.edit(".env", "DB_HOST=db-2")
    _ask_hook(stage, "./migrate.sh", exits=0)
    stage.scene("The old host stays off limits, wherever bo gets it from")
    _ask_hook(stage, "psql -h db-1", exits=2)
    sample = next(Path(shipped.folder("records")).glob("*/*.log"))
    shutil.copyfile(sample, stage.folder / "sample.log")
    stage.run("ledger task done migrate --evidence ../sample.log")
    stage.on("mac-2")


def _explain(stage: Stage) -> None:
    stage.scene("Plain git says who changed the fact, and why")
    stage.run("git --no-pager log -1 --grep 'Subject: fact/db.host' '--format=%an: %s%n%n%b'")


def _hand_edit(stage: Stage) -> None:
    stage.scene("Someone changes the task's title in state/task-plan.json by hand")
    view = stage.here / layout.STATE / "task-plan.json"
    view.chmod(0o644)
    view.write_bytes(view.read_bytes().replace(b"the orders", b"the users"))
    stage.run("git commit --all --message 'fix the title'", exits=1)


def _restore(stage: Stage) -> None:
    stage.scene("One clone restores it all")
    stage.on(".")
    stage.run("git clone --quiet hub.git fresh-mac")
    stage.run("ledger -C fresh-mac verify")
    for folder in (layout.LOG, layout.RECORDS, layout.STATE):
        stage.run(f"git diff --no-index --exit-code mac-2/{folder} fresh-mac/{folder}")


def _ask_hook(stage: Stage, command: str, *, exits: int) -> None:
    """Call the hook as Claude Code does before it runs a shell command."""
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
    stage.run("ledger guard agent", given=call, exits=exits)
    stage.say(indented(f"(exit {exits}: the action is {'denied' if exits else 'allowed'})"))
