import json
import time
from pathlib import Path

import pytest
from jsonschema import validate

from ledger.model import schemas


class Counter:
    """A side effect that counts its runs, and notes the key of each."""

    def __init__(self, file):
        self.file = file

    def command(self, then=""):
        return ["--", "sh", "-c", f'echo "$LEDGER_IDEMPOTENCY_KEY" >> {self.file}; {then}']

    @property
    def keys(self):
        return self.file.read_text().split() if self.file.exists() else []

    @property
    def runs(self):
        return len(self.keys)


@pytest.fixture
def counter(tmp_path):
    return Counter(tmp_path / "runs.txt")


@pytest.fixture
def later(monkeypatch):
    """`later(seconds)` moves the clock of commands that run in this process."""

    def move(seconds):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + seconds)

    return move


@pytest.fixture
def alerts(tmp_path):
    """`alerts(clone)` turns them on, and returns a function that reads what was sent."""

    def turn_on(clone):
        file = tmp_path / f"alerts-{clone.path.name}.txt"
        file.touch()
        clone("alert set --command", f"cat >> {file}")
        return file.read_text

    return turn_on


@pytest.fixture
def watcher():
    """`watcher(clone)` runs `sync --watch` there until the test ends."""
    started = []

    def start(clone):
        started.append(clone.start("sync --watch --quiet"))
        return started[-1]

    yield start
    for each in started:
        each.terminate()
        each.communicate(timeout=30)


@pytest.fixture(autouse=True)
def _views_fit_their_schemas(tmp_path):
    yield
    for name in ("effects", "approvals", "messages", "wakes", "claims", "task-plan"):
        for file in Path(tmp_path).glob(f"*/state/{name}.json"):
            validate(json.loads(file.read_bytes()), schemas.load(f"view.{name}"))


def eventually(question, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := question()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return answer


def crash(clone, name, counter, *flags, actor="ops"):
    """Run an effect whose command kills `ledger run`, the first time. Returns the arguments."""
    once = f'[ "$(wc -l < {counter.file})" -gt 1 ] || kill -9 $PPID'
    clone.process("run", name, *flags, *counter.command(once), actor=actor, exits=-9)
    return counter.command(once)
