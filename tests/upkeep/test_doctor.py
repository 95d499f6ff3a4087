import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ledger.sync.dead_locks import file_system
from tests.harness import eventually, queued


def problems(clone):
    report = clone.json("doctor", exits=None)
    return {each["check"]: each for each in report["findings"] if not each["advisory"]}


@pytest.mark.parametrize(
    ("check", "harm"),
    [
        ("hooks", "rm .git/hooks/pre-push"),
        ("hooks", "chmod -x .git/hooks/reference-transaction"),
        ("hooks-path", "git config core.hooksPath /elsewhere"),
        ("hooks-path", "git config --global core.hooksPath /dev/null"),
        ("interpreter", "sed -i.old 's|^python=.*|python=/gone|' .git/ledger/bin/git-ledger"),
        ("branch", "git switch -q --detach"),
        ("branch", "git switch -qc side"),
        ("index-lock", "touch .git/index.lock"),
        ("git-lock", "touch -t 202001010000 .git/refs/heads/main.lock"),
    ],
)
def test_each_problem_is_reported_and_its_fix_works(ledger, check, harm):
    assert problems(ledger) == {}
    ledger.sh(harm)
    ledger("doctor", exits=1)
    ledger.sh(problems(ledger)[check]["fix"].removeprefix("if no git command is running: "))
    ledger("doctor")


def test_a_shallow_clone(world, ledger):
    ledger.git(f"clone -q --depth 1 file://{ledger.path} ../shallow")
    shallow = world.adopt(world.folder / "shallow")
    assert "git fetch --unshallow" in shallow("show seat/amai", exits=3).err
    shallow.sh(problems(shallow)["repository"]["fix"])
    assert problems(shallow) == {}


def test_a_synced_folder(world, ledger):
    moved = world.folder / "Mobile Documents" / "ledger"
    moved.parent.mkdir()
    shutil.move(ledger.path, moved)
    assert "synced folder" in problems(world.adopt(moved))["folder"]["problem"]


def test_network_disks_are_recognised_in_the_output_of_mount():
    mac = "/dev/disk3 on / (apfs, local)\n//me@nas/a on /Volumes/My Share (smbfs, nodev)\n"
    linux = "/dev/vda on / type ext4 (rw)\nnas:/a on /mnt/a type nfs4 (rw)\n"
    assert file_system(Path("/Volumes/My Share/ledger"), mac) == "smbfs"
    assert file_system(Path("/mnt/a/ledger"), linux) == "nfs4"
    assert file_system(Path("/mnt/ab"), linux) == "ext4"


def test_a_clock_behind_the_log(ledger, monkeypatch):
    later = time.time() + 7200
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        ledger("fact set a 1")
    assert "behind the last entry" in problems(ledger)["clock"]["problem"]


def test_a_stopped_process_that_holds_the_lock(ledger):
    script = "from ledger.storage.replica import lock; import os, pathlib, signal\n"
    script += "with lock.holding(pathlib.Path('.git/ledger/lock'), 9):\n"
    script += "    os.kill(os.getpid(), signal.SIGSTOP)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=ledger.path) as holder:
        try:
            os.waitpid(holder.pid, os.WUNTRACED)
            ledger.sh(problems(ledger)["lock"]["fix"])
            assert holder.wait(30) == 0
        finally:
            holder.kill()
    ledger("doctor")


def test_a_fleets_writer_with_no_watcher(world, watch):
    _, writer, follower = world.fleet(pinned=True)
    follower("fact set a 1 --wait 0", exits=4)
    writer("sync")
    assert "watcher" in problems(writer) and "watcher" not in problems(follower)
    watch(writer)
    eventually(lambda: "watcher" not in problems(writer))


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        ("cp .git/refs/heads/main '.git/refs/heads/main 2'", "main 2"),
        ("touch ../hub.git/HEAD.lock", "HEAD.lock"),
    ],
)
def test_a_backup_that_fails_names_the_file_at_fault(world, harm, named):
    hub, ledger = world.fleet(0, pinned=True)
    ledger.sh(harm)
    ledger("fact set a 1")
    ran = ledger("backup", exits=None)
    if named == "HEAD.lock" and hub.main == ledger.main:
        pytest.skip("this git takes a push without locking HEAD")
    said = ran.expect(4).err
    assert named in said and "cannot reach" not in said and "kept moving" not in said
    found = problems(ledger)
    assert named in found.pop("backup")["problem"]
    (problem,) = found.values()
    ledger.sh(problem["fix"].removeprefix("if no git command is running: "))
    ledger("backup")
    assert hub.main == ledger.main


def test_a_slow_push_is_not_blamed_on_the_network(world):
    hub, ledger = world.fleet(0, pinned=True)
    hub.sh("printf '#!/bin/sh\\nsleep 60' > hooks/pre-receive; chmod +x hooks/pre-receive")
    ledger("fact set a 1")
    assert ledger.json("sync --timeout 1s", exits=4)["code"] == "remote-slow"


def test_a_hub_that_is_away(world):
    _, clone = world.fleet(0)
    queued(clone, "hold set freeze --why outage")
    assert problems(clone)["outage"]["fix"] == "ledger sync"
    clone("sync")
    assert problems(clone) == {}
