"""The guard on a bare remote: a pre-receive hook with an index of its own."""

import os
import shlex
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from ledger.githooks import hooks
from ledger.githooks.handlers import Refused
from ledger.kernel.errors import BadInput
from ledger.storage.git import history
from ledger.storage.git.objects import Objects
from ledger.storage.git.program import Git
from ledger.storage.git.refs import MAIN, NOTHING
from ledger.storage.index import database
from ledger.storage.index.index import Index
from ledger.storage.replica import lock
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.paths import launcher
from ledger.storage.replica.reporter import Reporter
from ledger.storage.replica.soundness import HistoryVerifier
from ledger.sync import dead_locks
from ledger.sync.failures import SHA1_ONLY
from ledger.sync.remote import HUB_SETTINGS

_QUARANTINE = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")


def install(bare: Path) -> None:
    git = Git(bare, {"GIT_DIR": str(bare)})
    if not bare.is_dir() or git.text("rev-parse", "--is-bare-repository") != "true":
        raise BadInput(
            f"{bare} is not a bare repository. Run this on the machine that holds the remote, "
            "or make one: git init --bare --initial-branch=main DIR"
        )
    if git.text("rev-parse", "--show-object-format") == "sha256":
        raise BadInput(f"{bare} {SHA1_ONLY}", code="unsupported-repository")
    if diversion := bypass(bare):
        raise BadInput(f"{diversion[0]}. Nothing was installed. First run: {diversion[1]}")
    hooks.write_launcher(bare)
    hooks.place(bare, {"pre-receive": "pre-receive"})
    for name, _, value in (setting.partition("=") for setting in HUB_SETTINGS):
        if name.startswith("core.") or not git.text("config", "--local", name):
            git.run("config", "--local", name, value)


def is_installed(bare: Path) -> bool:
    return launcher(bare).exists()


def bypass(bare: Path) -> tuple[str, str] | None:
    """If git would not run the hub's hook: why, and the command that mends it."""
    if elsewhere := hooks.configured_folder(Git(bare, {"GIT_DIR": str(bare)})):
        ours = (bare / "hooks").resolve()
        if (bare / elsewhere).resolve() != ours:
            return (
                f"core.hooksPath sends git to {elsewhere}, so the hub's pre-receive would not run",
                shlex.join(["git", "-C", str(bare), "config", "core.hooksPath", str(ours)]),
            )
    return None


def before_receive(bare: Path, lines: Iterable[str]) -> None:
    dead_locks.clear(bare, dead_locks.ref_locks(bare))
    for old, new, ref in (line.split() for line in lines if line.strip()):
        if ref != MAIN:
            continue
        if new == NOTHING:
            raise Refused("push refused: main holds the log, and cannot be deleted.")
        # The pushed objects are in quarantine until this hook accepts them.
        environment = {name: os.environ[name] for name in _QUARANTINE if name in os.environ}
        git = Git(bare, environment | {"GIT_DIR": str(bare)})
        if old != NOTHING and history.merge_base(git, old, new) != old:
            raise Refused("push refused: main is never force-pushed. Run: ledger sync")
        if breach := _judge(bare, git, old, new):
            raise Refused(f"push refused: {breach}\nIn your clone: ledger repair && ledger sync")


def _judge(bare: Path, git: Git, old: str, new: str) -> Breach | None:
    local, incoming = bare / "ledger", os.environ.get(_QUARANTINE[0])
    objects = Objects(bare / "objects", local, Path(incoming) if incoming else None)
    path = local / "index.sqlite"
    with closing(objects), lock.holding(local / "lock", lock.patience()):
        try:
            with closing(Index(database.connect(path) or database.create(path))) as index:
                return _follow(HistoryVerifier(objects, git, index, Reporter()), old, new)
        except sqlite3.DatabaseError:
            with closing(Index(database.create(path))) as index:
                return _follow(HistoryVerifier(objects, git, index, Reporter()), old, new)


def _follow(judge: HistoryVerifier, old: str, new: str) -> Breach | None:
    index = judge.index
    with index.trial() as trial:
        if index.commit and history.merge_base(judge.git, index.commit, old) != index.commit:
            index.clear()
        if old != NOTHING:
            (judge.follow if index.commit else judge.fill)(old)
        trial.keep()
    with index.trial():  # The push may yet fail, so what it brings is not kept.
        return judge.follow(new)
