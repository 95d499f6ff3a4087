"""The hooks let ordinary git through, keep other people's hooks, and work from a bare PATH."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests import forgery
from tests.harness import PROJECT, cli, process, settle

THEIR_CONFIG = """\
# Our own checks. Keep this comment.
repos:
-   repo: local
    hooks:
    -   id: mine  # and this one
        name: mine
        entry: sh -c '{entry}'
        language: system
        always_run: true
"""


def write_hook(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_views_are_read_only_and_say_that_they_are_generated(world, ledger):
    for clone in (ledger, world.clone(ledger, "mac-2")):
        views = list((clone.path / "state").iterdir())
        assert len(views) == 4
        for view in views:
            assert view.stat().st_mode & 0o222 == 0
            assert "Generated from log/" in view.read_text().splitlines()[1]


def test_ordinary_git_keeps_working(ledger):
    ledger.sh(
        """
        echo one > notes.md; git add notes.md; git commit -qm notes
        git commit -q --amend -m 'better notes'
        echo two >> notes.md; git stash -q; git stash pop -q; git commit -qam more
        git reset -q --hard HEAD~1
        git switch -qc side; echo side > side.md; git add side.md; git commit -qm side
        """
    )
    ledger("fact set while-on-a-side-branch 1")
    ledger.sh(
        """
        git merge -q --no-edit main; git switch -q main; git merge -q --no-edit side
        git gc -q; git pack-refs --all --prune; git tag v1; git branch -qd side
        """
    )
    assert ledger("fact set after 2").err == ""
    assert ledger.git("status --porcelain").out == ""
    assert (ledger.path / "side.md").exists()
    assert not list(ledger.path.glob(".git/ledger/set-aside/*"))


def test_fetch_and_a_fast_forward_pull_keep_working(world):
    _, writer, follower = world.fleet(pinned=True)
    writer("seat place amai mac-1")
    writer("sync")
    follower.sh("git fetch -q; git pull -q --ff-only")
    assert follower.protected_files() == writer.protected_files()
    assert (follower.path / "state/current.json").stat().st_mode & 0o222 == 0


def test_the_ref_hook_starts_no_python_unless_main_moves(ledger):
    write_hook(ledger.path / ".git/ledger/bin/git-ledger", 'echo "$3" >> ../started')
    ledger.sh("git branch side; git tag v1; git gc -q; echo 1 >> README.md; git stash -q")
    started = ledger.path.parent / "started"
    assert not started.exists()
    ledger.git("commit --no-verify --allow-empty -m empty")
    assert started.read_text() == "reference-transaction\n"


def test_a_refused_commit_shows_the_change_and_the_lawful_command(ledger):
    ledger.edit("state/current.json", "mac-3", "mac-7")
    said = ledger.git("commit -am fix", exits=1).said
    assert "machine mac-3 → mac-7" in said
    assert 'ledger seat place amai mac-7 --expect 2 --why "…"' in said
    kept = Path(said.split("Your copy: ")[1].split("\n")[0])
    assert "mac-7" in kept.read_text()
    assert "mac-3" in (ledger.path / "state/current.json").read_text()


def test_an_unstaged_edit_is_set_aside_and_the_users_commit_goes_through(ledger):
    ledger.edit("state/current.json", "mac-3", "mac-7")
    assert "Your copy" in ledger.sh("echo 1 > mine; git add mine; git commit -m mine").said
    assert ledger.git("status --porcelain").out == ""


def test_an_edit_on_a_side_branch_is_refused_too(ledger):
    ledger.git("switch -qc side")
    ledger.edit("state/current.json", "mac-3", "mac-7")
    assert "Your copy" in ledger.git("commit -am fix", exits=1).said
    assert ledger.git("status --porcelain").out == ""


def test_the_framework_runs_the_guard_where_ledger_is_not_on_the_path(ledger):
    bare_path = {"PATH": os.path.dirname(shutil.which("git")) + ":/bin"}
    ledger.sh("echo 1 > mine; git add mine")
    said = ledger.git("commit -m mine", env=bare_path).said
    assert "git-ledger guard" in said and "Passed" in said
    ledger.edit("state/current.json", "mac-3", "mac-7")
    assert "commit refused" in ledger.git("commit -am fix", env=bare_path, exits=1).said


def test_the_framework_alone_refuses_an_edit(ledger):
    ledger("guard uninstall")
    process([sys.executable, "-m", "pre_commit", "install"], cwd=ledger.path)
    ledger.edit("state/current.json", "mac-3", "mac-7")
    said = ledger.git("commit -am fix", exits=1).said
    assert "Failed" in said and "commit refused" in said
    ledger("guard install")
    assert ledger.sh("echo 1 > mine; git add mine; git commit -m m").said.count("Passed") == 1


def test_the_published_hook_definition_is_valid_and_its_entry_refuses(ledger):
    manifest = PROJECT / ".pre-commit-hooks.yaml"
    process([sys.executable, "-m", "pre_commit", "validate-manifest", manifest])
    ledger.sh("git rm -q state/goal.json")
    assert "refused" in ledger.sh(YAML().load(manifest)[0]["entry"], exits=1).said


def test_init_keeps_the_users_hooks_and_config(world):
    path = world.folder / "ledger"
    process(["git", "init", "-q", path])
    (path / ".pre-commit-config.yaml").write_text(
        THEIR_CONFIG.format(entry="echo config >> ../ran")
    )
    write_hook(path / ".git/hooks/pre-commit", "echo hook >> ../ran")
    write_hook(path / ".git/hooks/reference-transaction", "cat >> ../refs")
    ledger = world.ledger()
    config = (path / ".pre-commit-config.yaml").read_text()
    assert "# Our own checks. Keep this comment." in config and "# and this one" in config

    ledger("guard install")
    ledger.sh("echo 1 > mine; git add mine; git commit -qm mine")
    assert (world.folder / "ran").read_text() == "hook\nconfig\n"
    assert "refs/heads/main" in (world.folder / "refs").read_text()
    ledger("guard uninstall")
    assert (path / ".git/hooks/pre-commit").read_text().endswith("echo hook >> ../ran\n")
    assert "missing" in ledger("guard status", exits=1).out


def test_the_first_command_in_a_clone_installs_the_hooks_and_says_so(world, ledger):
    ledger.git("clone -q . ../copy")
    copy = world.adopt(world.folder / "copy")
    first = copy("show seat/amai")
    assert "installed the guard's hooks" in first.err and "not the writer" in first.err
    assert copy("show seat/amai").err == ""
    assert set(copy.json("guard status")["hooks"].values()) == {"installed"}


@pytest.mark.parametrize("flags", ["", "-a"])
def test_writes_that_race_with_a_persons_commit_are_never_lost_or_reverted(ledger, flags):
    wait = "touch ../stashed; while [ ! -e ../go ]; do sleep 0.02; done"
    config = ledger.path / ".pre-commit-config.yaml"
    config.write_text(THEIR_CONFIG.format(entry=wait))
    ledger("guard install")
    ledger.sh("git commit -q --no-verify -am config; echo unstaged >> README.md")
    ledger.sh("echo 1 > mine; git add mine")
    if not flags:
        ledger.edit("state/current.json", "mac-3", "mac-7")
    commit = subprocess.Popen(f"git commit {flags} -qm mine", shell=True, cwd=ledger.path)
    while not (ledger.path.parent / "stashed").exists():
        assert commit.poll() is None
        time.sleep(0.02)
    for number in range(3):
        ledger(f"seat place s{number} mac-2")
    (ledger.path.parent / "go").touch()
    commit.wait()

    ledger.git(f"commit {flags} --allow-empty -qm again")
    assert ledger.git("show main:mine").out == "1\n"
    assert (ledger.path / "README.md").read_text().endswith("unstaged\n")
    assert ledger.git("show main:log/0000/000000001.jsonl").out.count("\n") == 7
    assert len(ledger.view("current")["seats"]) == 4


def test_pre_push_checks_every_ref(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("seat place amai mac-3")
    writer.sh("git branch fine; git push -q origin main fine")
    good = writer.main
    writer.edit("state/current.json", "mac-3", "mac-7")
    forgery.commit_past_hooks(writer)
    for refs in ("main", "main~1:refs/heads/other main", "main:refs/heads/side", ":main"):
        assert "push refused" in writer.git(f"push origin {refs}", exits=1).said
    assert "force" in writer.git("push --force origin main~2:main", exits=1).said
    assert hub.main == good
    writer("repair")
    writer.git("push origin main")


def test_the_server_refuses_what_no_clone_stopped(world):
    hub, writer, follower = world.fleet(pinned=True)
    cli("guard server", hub.path)
    writer("seat place amai mac-3")
    settle(writer, follower)
    good = hub.main
    forgery.move_seat_blindly(follower)
    forgery.commit_past_hooks(follower)
    assert "is forged" in follower.git("push --no-verify origin main", exits=1).said
    for refspec in ("+main~2:main", ":main"):
        assert "refused" in follower.git("push --no-verify origin", refspec, exits=1).said
    assert hub.main == good

    (hub.path / "ledger" / "index.sqlite").write_bytes(b"junk" * 4000)
    settle(writer, follower)
    assert follower.protected_files() == writer.protected_files()
    assert "not a bare repository" in cli("guard server", writer.path, exits=2).err


def test_init_can_write_a_workflow_whose_command_catches_damage(world):
    cli("init ledger --ci --as ops")
    ledger = world.adopt(world.folder / "ledger")
    workflow = YAML().load(ledger.git("show main:.github/workflows/ledger.yml").out)
    steps = workflow["jobs"]["verify"]["steps"]
    assert steps[0]["with"]["fetch-depth"] == 0
    ledger.edit("state/goal.json", "goals", "aims")
    forgery.commit_past_hooks(ledger)
    ledger.sh(f"git clone -q . ../runner; cd ../runner; {steps[-1]['run']}", exits=3)
    ledger("repair")
