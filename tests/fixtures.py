"""Fixtures that the tests of several layers share."""

import time

import pytest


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
def watch():
    watchers = []

    def start(clone):
        watchers.append(clone.start("sync --watch"))
        return watchers[-1]

    yield start
    for watcher in watchers:
        watcher.terminate()
        assert "Traceback" not in watcher.communicate(timeout=30)[1]


@pytest.fixture
def zone(monkeypatch):
    """Sets the local time zone, as a POSIX rule, so that no zone files are needed."""

    def set_zone(rule):
        monkeypatch.setenv("TZ", rule)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def amai(ledger):
    """The ledger, with amai as the actor."""

    class Seat(type(ledger)):
        def __call__(self, *command, actor="amai", **options):
            return super().__call__(*command, actor=actor, **options)

    return Seat(ledger.path)


@pytest.fixture
def hourly(ledger, tmp_path):
    """Runs the hourly job, and returns what it announced."""
    from ledger import Ledger
    from ledger.alerts import alerts
    from ledger.service import extension_points

    heard = tmp_path / "alerts"

    def run():
        heard.write_text("")
        with Ledger(ledger.path, actor="ops") as opened:
            alerts.configure(opened._client.replica, commands=[f"cat >> {heard}"])
            extension_points.perform("hourly", opened._client)
        return heard.read_text()

    return run


@pytest.fixture
def skew(monkeypatch):
    """Call it with the seconds by which this process's clock is to be ahead."""
    real = time.time
    return lambda ahead: monkeypatch.setattr(time, "time", lambda: real() + ahead)
