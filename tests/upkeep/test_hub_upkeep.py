"""The hub's settings, unreachable objects, and a clock that was wrong once."""

import os
import time
from datetime import UTC, datetime
from hashlib import sha1
from itertools import count, islice

from ledger.storage.git import packing
from ledger.storage.git.program import Git
from tests.harness import cli, process


def test_guard_server_refuses_where_git_would_skip_its_hook(world, home):
    hub, writer, follower = world.fleet(pinned=True)
    follower("fact set a 1 --wait 0", exits=4)
    writer("sync")
    process(["git", "config", "--global", "core.hooksPath", home / "hooks"])
    said = cli("guard server", hub.path, exits=2).err
    assert not (hub.path / "hooks" / "pre-receive").exists()
    hub.sh(said.partition("First run: ")[2])
    cli("guard server", hub.path)
    assert hub.git("config core.fsyncMethod").out == "fsync\n"
    assert "the hub" not in writer("doctor", exits=None).out
    hub.git("config --unset core.hooksPath")
    assert "pre-receive would not run" in writer("doctor", exits=1).out


def test_a_push_has_the_hub_flush_it_unless_its_account_is_restricted(world, monkeypatch):
    hub, ssh, seen = world.hub(), world.folder / "remote-shell", world.folder / "seen"
    (hub.path / "hooks/update").write_text(f"#!/bin/sh\ngit config core.fsync > {seen}; true\n")
    (hub.path / "hooks/update").chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {ssh}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    ssh.write_text('exec sh -c "$2"')
    assert "flushes" not in cli("init one --remote", f"hub:{hub.path}").said
    assert seen.read_text() == "committed\n"
    ssh.write_text('exec git shell -c "$2"')
    world.adopt(world.folder / "one")("fact set a 1")
    assert seen.read_text() == ""
    assert "left to do: whether the hub flushes" in cli("restore", f"hub:{hub.path}", "two").err
    cli("restore", hub.path, "local")
    assert seen.read_text() == "committed\n"


def test_unreachable_objects_do_not_keep_a_gc_due(ledger, tmp_path):
    git_dir = ledger.path / ".git"
    texts = (b"%d" % n for n in count())
    sampled = (t for t in texts if sha1(b"blob %d\0%s" % (len(t), t)).hexdigest().startswith("17"))
    for text in islice(sampled, 20):
        name = process(
            ["git", "hash-object", "-w", "--stdin"], cwd=ledger.path, stdin=text.decode()
        )
        os.utime(git_dir / "objects" / "17" / name.out.strip()[2:], (time.time() - 60,) * 2)
    packing.pack(Git(ledger.path), git_dir)
    assert packing.is_due(git_dir)
    started = (git_dir / "ledger" / "packed").stat().st_mtime_ns
    ledger("fact set a 1")
    assert (git_dir / "ledger" / "packed").stat().st_mtime_ns == started
    packing.pack(Git(ledger.path), git_dir)
    assert not packing.is_due(git_dir)
    assert ledger.git("cat-file -p", name.out.strip()).out == text.decode()


def test_one_wrong_date_spoils_only_its_own_entry(ledger, skew):
    skew(10 * 365 * 86400)
    ledger("fact set future 1")
    skew(0)
    ledger("fact set today 1")
    soon = datetime.fromtimestamp(time.time() + 5, UTC).isoformat()
    assert ledger.json("show fact/today --at", soon)["version"] == 1
    ledger("show fact/future --at", soon, exits=1)
    last = ledger.entries()[-1]
    said = ledger("--json why fact/today").out
    assert last["clock"] in said and last["at"] not in said
    assert "clock" not in ledger("doctor").out
