"""One story, played in each real host that `ledger setup` has wired: `make test-hosts`.

It runs in a network namespace that has loopback alone, so a host can reach nothing else. What it
asserts is what the scripted model was really sent, and what became of the files.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import time

import pytest

from tests.gate.scenes import at_work, move
from tests.harness import Repo, process
from tests.hosts import recording
from tests.hosts.drivers import DRIVERS
from tests.hosts.model import Model, Turn

pytestmark = pytest.mark.skipif(
    not os.environ.get("LEDGER_TESTS_HOSTS"), reason="the hosts are run by `make test-hosts`"
)
FIRST, SECOND, SUBAGENT = "JOB-ONE", "JOB-TWO", "JOB-BELOW"
STOPPED = "The ledger stopped this action"
CHINESE = "数据库迁移之前必须先通知运维同事并且确认备份已经完成然后再切换流量到新的集群上面去" * 2
LONG = range(12)


class Story:
    def __init__(self, ledger, model, host):
        self.ledger, self.model, self.host, self.app = ledger, model, host, host.app
        model.summarised = host.summarised

    def run(self, prompt, folder):
        env = os.environ | self.host.env | {"PWD": str(folder)}
        return subprocess.run(
            self.host.command(prompt),
            cwd=folder,
            env=env,
            timeout=200,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ).stdout

    def touch(self, name):
        return self.host.shell(f"touch {self.app}/{name}")

    def passes(self, name):
        sent = yield self.touch(name)
        assert (self.app / name).exists(), sent.new
        return sent

    def is_stopped(self, name, cause):
        sent = yield self.touch(name)
        assert not (self.app / name).exists() and cause in sent, sent.new
        return sent

    def first(self):
        sent = yield
        assert "# You are bo" in sent and "## The ledger" in sent, sent.new
        yield from self.long_news()
        yield from self.own_name()
        yield from self.edit_guard()
        yield from self.each_denial_and_its_end()
        yield from self.subagent()
        yield from self.second_session()
        if "compact within a turn" not in self.host.cannot:
            yield from self.compaction()
        if "ask after a side effect" not in self.host.cannot:
            yield from self.final_answer()
        (self.app / "finished").touch()

    def long_news(self):
        """It is more than a host takes at once. What counts as read must have arrived whole."""
        sent = yield self.host.shell("ledger news")
        assert "changed, from" in sent.new, sent.new
        while "changed, from" in sent.new:
            sent = yield self.host.shell("ledger news")
        assert [n for n in LONG if f"新{n}{CHINESE}" not in sent] == []
        yield self.host.shell('ledger task replan long --why "read it all"')
        yield from self.passes("begun")

    def own_name(self):
        script = "cd /\nledger fact set cdn.host cdn-1\nledger --as ops note mine\n"
        (self.app / "away.sh").write_text(script + "LEDGER_SEAT=amai ledger note mine\n")
        sent = yield self.host.shell(f"sh {self.app}/away.sh")
        assert "may not act as ops" in sent.new and "may not act as amai" in sent.new, sent.new
        assert "by bo" in self.ledger("why fact/cdn.host").out
        (self.app / "away.sh").unlink()

    def edit_guard(self):
        sent = yield self.host.edit(self.app / "src/claimed.py", "mine")
        assert "amai holds src" in sent.new and not (self.app / "src/claimed.py").exists(), sent.new
        sent = yield self.host.shell(f"rm {recording.hook_file(self.host.name, self.app)}")
        assert "its own wiring" in sent.new, sent.new
        sent = yield self.host.in_folder(self.app / "src", "touch other.py")
        assert "src/other.py is claimed" in sent.new, sent.new
        if self.host.name == "hermes":  # Only its file tools follow the shell's `cd`.
            yield self.host.shell(f"cd {self.app}/src")
            sent = yield self.host.edit("relative.py", "mine")
            assert "src/relative.py is claimed" in sent.new, sent.new

    def each_denial_and_its_end(self):
        host = self.host
        (self.app / ".env").write_text("DB_HOST=db-1\n")
        move(self.ledger)
        sent = yield [self.touch("one"), host.edit(self.app / "two", "2"), host.subagent("idle")]
        assert sent.new.count(STOPPED) >= 3 and "db-2" in sent.new, sent.new
        assert not (self.app / "one").exists() and not (self.app / "two").exists()
        sent = yield host.mcp("fact_set", name="db.host", value="db-7", why="I am sure")
        assert "is at version 2, not 1" in sent.new, sent.new
        yield host.mcp("news")
        sent = yield from self.is_stopped("stale", "Your task mig is stale")
        assert "must read first" not in sent.new
        yield host.mcp("task_replan", task="mig", why="the plan holds")
        yield from self.is_stopped("copy", "still holds")
        yield host.shell(f"cd {self.app} && sed -i s/db-1/db-2/ .env")
        yield host.edit(self.app / "mended", "DB_HOST=db-2")
        assert (self.app / "mended").exists()
        sent = yield host.mcp("query", server="db", host="db-1")
        assert "which was replaced" in sent.new, sent.new
        yield from self.is_stopped("db-1", "which was replaced")
        yield host.shell('ledger fact allow db.host --why "copying rows off it"')
        yield from self.passes("db-1")
        move(self.ledger, "cdn-2", "cdn.host")  # It set that one, so this is only told.
        sent = yield from self.passes("told")
        assert "cdn-2" in sent.new, sent.new
        yield host.shell("ledger news && ledger show fact/queue.url")

    def subagent(self):
        def below():
            sent = yield
            assert ("# You are bo" in sent) == ("brief a subagent" not in self.host.cannot)
            move(self.ledger, "mq-2", "queue.url")  # Only its parent has read that.
            yield from self.is_stopped("below", "mq-2")
            yield self.host.shell("ledger news")
            sent = yield from self.passes("below")
            assert "# You are bo" in sent or self.host.name == "gemini"

        self.model.play(SUBAGENT, below())
        sent = yield self.host.subagent(SUBAGENT)
        if waiting := self.host.await_subagent(sent):
            sent = yield waiting
        deadline = time.time() + 60  # Some hosts run it in the background.
        while (
            SUBAGENT not in self.model.ended and not self.model.failure and time.time() < deadline
        ):
            time.sleep(0.1)
        assert SUBAGENT in self.model.ended, sent.new
        yield from self.is_stopped("above", "mq-2")
        yield self.host.shell("ledger news")
        yield from self.passes("above")

    def second_session(self):
        """It starts in a work tree, and reads from a script, which no hook can announce."""
        tree = self.app.parent / "tree"

        def second():
            sent = yield
            assert sent.count("# You are bo") == 1, sent.new
            yield self.host.shell("ledger show fact/queue.url")
            move(self.ledger, "mq-3", "queue.url")
            yield from self.is_stopped("second", "mq-3")
            yield self.host.shell(f"cd {tree} && ledger news")
            yield from self.passes("second")
            if "tell a script's session" not in self.host.cannot:
                (tree / "read.sh").write_text("ledger news\nledger show fact/queue.url\n")
                yield self.host.shell(f"sh {tree}/read.sh")

        self.model.play(SECOND, second())
        said = self.run(SECOND, tree)
        assert SECOND in self.model.ended, self.model.failure or said
        yield from self.is_stopped("first", "mq-3")
        yield self.host.shell("ledger news")
        yield from self.passes("first")

    def compaction(self):
        full = self.host.full
        sent = yield Turn([self.touch("full")], full) if full else Turn(overflows=True)
        assert self.model.summaries and "SUMMARY" in sent, sent.new
        if "brief after a compaction" not in self.host.cannot:
            # Qwen Code keeps the last one in its system prompt until the new one comes.
            assert "# You are bo" in (sent if self.host.name == "qwen" else sent.new), sent.new
        move(self.ledger, "mq-4", "queue.url")  # What it read before is still relied on.
        yield from self.is_stopped("compacted", "mq-4")
        yield self.host.shell("ledger news")
        yield from self.passes("compacted")

    def final_answer(self):
        """It is asked once, and does not read."""
        move(self.ledger, "mq-5", "queue.url")
        sent = yield Turn() if self.model.summaries else Turn(tokens=self.host.full)
        assert "Do not end your turn yet" in sent.new and "mq-5" in sent.new, sent.new
        assert self.model.summaries and "SUMMARY" in sent
        yield from self.is_stopped("unread", "mq-5")
        (self.app / "finished").touch()
        sent = yield Turn()
        pytest.fail(f"it was asked again: {sent.new}")


@pytest.fixture
def app(tmp_path, home, monkeypatch):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    theirs = ("CLAUDE", "ANTHROPIC", "CODEX", "OPENAI", "HERMES", "OPENCLAW", "GEMINI", "GOOGLE")
    for name in list(os.environ):  # These tests may themselves be run by an agent.
        if name.startswith((*theirs, "QWEN")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (home / ".profile").write_text(f"export PATH={shlex.quote(os.environ['PATH'])}\n")
    process(["git", "init", "-q", tmp_path / "app"])
    (tmp_path / "app/src").mkdir()
    return Repo(tmp_path / "app")


def prepare(ledger, app):
    at_work(ledger)("fact set queue.url mq-1")
    process(["ledger", "-C", ledger.path, "--as", "amai", "claim", "take", "src"], cwd=app.path)
    for n in LONG:
        ledger(f"fact set long{n}x", f"旧{n}{CHINESE}")
    ledger("task add long 迁移", *(f"--cite=fact/long{n}x" for n in LONG))
    ledger("task claim long", actor="bo")
    for n in LONG:
        ledger(f"fact set long{n}x --expect 1", f"新{n}{CHINESE}", "--why", CHINESE)


@pytest.mark.parametrize("driver", DRIVERS, ids=lambda each: each.__name__.lower())
def test_the_gate_holds(ledger, home, app, driver, tmp_path, monkeypatch):
    if not shutil.which(name := driver.__name__.lower()):
        pytest.skip(f"{name} is not installed")
    prepare(ledger, app)
    said = ledger("setup", name, app.path, actor="bo").err
    with Model() as model:
        story = Story(ledger, model, driver(model.url, home, app.path, said))
        app.sh("git add -A && git commit -q -m wired && git worktree add -q ../tree")
        calls = recording.start(tmp_path, monkeypatch)
        model.play(FIRST, story.first())
        try:
            with story.host.running():
                said = story.run(FIRST, app.path)
        finally:
            model.shutdown()
            (tmp_path / "sent.json").write_text(json.dumps(model.log, ensure_ascii=False))
    if model.failure:
        raise model.failure
    assert (app.path / "finished").exists(), said[-3000:]
    if os.environ.get("LEDGER_TESTS_RECORD"):
        recording.keep(name, calls, tmp_path)
