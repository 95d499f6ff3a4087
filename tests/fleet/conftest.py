import time
from contextlib import contextmanager

import pytest


@contextmanager
def cut_off(clone):
    """The hub is out of this clone's reach."""
    url = clone.git("remote get-url origin").out.strip()
    clone.git("remote set-url origin /nowhere/hub.git")
    try:
        yield
    finally:
        clone.git("remote set-url origin", url)


def assert_one_log(*clones):
    assert len({clone.main for clone in clones}) == 1
    assert all(clone.protected_files() == clones[0].protected_files() for clone in clones)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def clock(monkeypatch):
    """Call it with the seconds by which this process's clock is to be ahead."""
    real = time.time
    return lambda ahead: monkeypatch.setattr(time, "time", lambda: real() + ahead)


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
