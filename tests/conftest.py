"""Every test gets its own home folder, git configuration and crontab."""

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.harness")

from tests.harness import World  # noqa: E402

pytest_plugins = ["tests.fixtures"]
gc.set_threshold(100_000)  # As the program does, whose commands most tests run in this process.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

GITCONFIG = """\
[user]
name = Hurried Agent
email = agent@example.test
[init]
defaultBranch = main
[pull]
rebase = false
"""
# These two stand in for programs that would otherwise change the real user's jobs.
CRONTAB = """\
#!/bin/sh
[ "$1" = - ] && exec cat > "$HOME/crontab"
[ -e "$HOME/crontab" ] && exec cat "$HOME/crontab"
echo "no crontab for you" >&2; exit 1
"""
LAUNCHCTL = Path(__file__).with_name("launchctl.sh").read_text()


def furnish(home):
    (home / "bin").mkdir(parents=True)
    (home / ".gitconfig").write_text(GITCONFIG)
    for name, script in (("crontab", CRONTAB), ("launchctl", LAUNCHCTL)):
        (home / "bin" / name).write_text(script)
        (home / "bin" / name).chmod(0o755)


def isolate(monkeypatch, home):
    furnish(home)
    for name in list(os.environ):
        inherited = name.startswith(
            ("GIT_", "LEDGER_", "XDG_", "PRE_COMMIT", "SKIP", "TMUX", "SSH_A", *HOST_VARIABLES)
        )
        if inherited and not name.startswith("LEDGER_TESTS"):
            monkeypatch.delenv(name)
    path = [home / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("LANGUAGE", "en")


HOST_VARIABLES = ("CLAUDE_", "CODEX_", "GEMINI_", "HERMES_", "QWEN_", "TERMINAL_CWD")
"""The tests may themselves be run by an agent, whose files they must not touch."""


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """For fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path / "home")
    monkeypatch.chdir(tmp_path)
    # A sync in the background would race with the test. Commands run as processes still start one.
    monkeypatch.setattr("ledger.sync.submit.send_in_background", lambda _: None)
    return tmp_path / "home"


@pytest.fixture
def world(tmp_path, home):
    world = World(tmp_path)
    yield world
    for clone in world.clones:
        if clone.path.exists() and not clone.damaged:
            clone.assert_sound()


@pytest.fixture(params=[False, True], ids=["any-writer", "pinned"])
def pinned(request):
    """Runs a test in both modes: `world.fleet(pinned=pinned, pinned=True)`."""
    return request.param


@pytest.fixture
def ledger(world):
    return world.ledger()
