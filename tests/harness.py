"""Driving real clones: the command line, real git, and a check of the format from outside."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from ledger.frontends.cli.main import run
from ledger.kernel.entry import REVISION
from tests import format_checker

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
LEDGER = [sys.executable, "-P", "-m", "ledger"]


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def said(self):
        return self.out + self.err

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def json(self):
        """The last line of standard output."""
        return self.lines[-1]

    def expect(self, status):
        assert "Traceback" not in self.err, self.err
        assert status is None or self.status == status, f"exit {self.status}:\n{self.said}"
        return self


def words(command):
    """One string is split as a shell would. Further arguments are taken as they are."""
    return [*shlex.split(command[0]), *map(str, command[1:])]


def cli(*command, stdin=b"", exits=0):
    """Run the command line in this process, which spares each call Python's start-up."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    out, err = (
        io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True)
        for _ in range(2)
    )
    given = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    with redirect_stdout(out), redirect_stderr(err), mock.patch.object(sys, "stdin", given):
        status = run(words(command))
    texts = (stream.buffer.getvalue().decode(errors="surrogateescape") for stream in (out, err))
    return Ran(status, *texts).expect(exits)


def process(arguments, *, cwd=None, env=None, stdin="", exits=0):
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    return Ran(done.returncode, done.stdout, done.stderr).expect(exits)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    def git(self, *command, exits=0, env=None):
        return process(["git", *words(command)], cwd=self.path, env=env, exits=exits)

    def sh(self, script, exits=0):
        return process(["sh", "-ec", script], cwd=self.path, exits=exits)

    @property
    def main(self):
        return self.git("rev-parse main").out.strip()


class Clone(Repo):
    """`clone("task add a A", actor="amai")` runs `ledger` on it, and asserts the exit status."""

    damaged = False
    """Set this in a test that leaves the clone unsound on purpose."""

    def __call__(self, *command, actor="ops", stdin=b"", exits=0):
        return cli("", *self._options(actor), *words(command), stdin=stdin, exits=exits)

    def _options(self, actor):
        return ["-C", str(self.path), *(["--as", actor] if actor else [])]

    def json(self, *command, **options):
        return self("--json", *words(command), **options).json

    def rejected(self, *command, **options):
        """The code that the command is rejected with."""
        return self.json(*command, exits=1, **options)["code"]

    def submit(self, *intents, flags="", **options):
        lines = "".join(json.dumps(intent) + "\n" for intent in intents)
        return self(f"--json submit {flags}", stdin=lines, **options).lines

    def process(self, *command, actor="ops", **options):
        """The same, as a real process."""
        return process([*LEDGER, *self._options(actor), *words(command)], **options)

    def start(self, *command, actor="ops", **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        arguments = [*LEDGER, *self._options(actor), *words(command)]
        return subprocess.Popen(arguments, **{"stdin": subprocess.DEVNULL} | pipes | options)

    def fields(self, subject):
        return self.json("show", subject)["fields"]

    def view(self, name):
        return json.loads((self.path / "state" / f"{name}.json").read_bytes())

    def entries(self):
        """From the work tree."""
        segments = sorted((self.path / "log").rglob("*.jsonl"))
        return [json.loads(line) for s in segments for line in s.read_bytes().split(b"\n")[:-1]]

    def edit(self, path, old, new):
        """By hand, as `sed -i` would."""
        file = self.path / path
        content = file.read_bytes()
        assert old.encode() in content
        file.unlink()
        file.write_bytes(content.replace(old.encode(), new.encode()))

    def protected_files(self):
        folders = (self.path / name for name in ("log", "records", "state"))
        found = (file for folder in folders for file in folder.rglob("*") if file.is_file())
        return {str(file.relative_to(self.path)): file.read_bytes() for file in found}

    def assert_sound(self):
        self("verify")
        format_checker.check(self.path)


class World:
    """Makes ledgers, hubs and clones in one test's folder. Each is verified when the test ends."""

    def __init__(self, folder):
        self.folder = folder
        self.clones = []

    def adopt(self, path):
        self.clones.append(Clone(path))
        return self.clones[-1]

    def ledger(self, name="ledger", machine="mac-1", hub=None, revision=REVISION, pinned=False):
        remote = ["--remote", hub.path, *["--writer", "pinned"] * pinned] if hub else []
        with mock.patch("ledger.maintenance.create.REVISION", revision):
            cli("init --no-use --as ops --machine", machine, self.folder / name, *remote)
        return self.adopt(self.folder / name)

    def hub(self, name="hub.git", branch="main"):
        process(["git", "init", "-q", "--bare", "-b", branch, self.folder / name])
        return Repo(self.folder / name)

    def clone(self, source, machine):
        """A plain `git clone`, which is then told its machine's name."""
        process(["git", "clone", "-q", source.path, self.folder / machine])
        clone = self.adopt(self.folder / machine)
        clone("use --machine", machine, actor=None)
        return clone

    def fleet(self, others=1, revision=REVISION, pinned=False):
        """A hub, mac-1, and plain clones on mac-2 and up. If `pinned`, only mac-1 decides."""
        hub = self.hub()
        writer = self.ledger("mac-1", hub=hub, revision=revision, pinned=pinned)
        return hub, writer, *(self.clone(hub, f"mac-{n + 2}") for n in range(others))


def settle(*clones):
    """Sync until everything is delivered, decided and fetched. Name the writer first."""
    for clone in (*clones[1:], *clones):
        clone("sync")


def shared_data(name):
    if not (SHARED / "data" / name).exists():
        pytest.skip(f"the public data set {name} does not lie beside the project")
    return SHARED / "data" / name


def program(name):
    """Its path. A test is skipped without it, except in CI."""
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("LEDGER_TESTS_NEED_ALL") else pytest.skip)(f"needs {name}")
    return found


@contextmanager
def cut_off(clone):
    """The hub is out of this clone's reach."""
    url = clone.git("remote get-url origin").out.strip()
    clone.git("remote set-url origin /nowhere/hub.git")
    try:
        yield
    finally:
        clone.git("remote set-url origin", url)


def queued(clone, command, *more, **options):
    """Run a write with the hub away, so that it waits in the outbox in either mode."""
    with cut_off(clone):
        return clone(f"--json {command} --wait 0", *more, exits=4, **options).json


def assert_one_log(*clones):
    assert len({clone.main for clone in clones}) == 1
    assert all(clone.protected_files() == clones[0].protected_files() for clone in clones)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def crash(clone, name, counter, *flags, actor="ops"):
    """Run an effect whose command kills `ledger run`, the first time. Returns the arguments."""
    once = f'[ "$(wc -l < {counter.file})" -gt 1 ] || kill -9 $PPID'
    clone.process("run", name, *flags, *counter.command(once), actor=actor, exits=-9)
    return counter.command(once)
