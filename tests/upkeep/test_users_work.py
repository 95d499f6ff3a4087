"""What is the user's own is never published, disabled or destroyed: code, hooks and branches."""

import os

import pytest

from tests.harness import Repo, cli, process

BY_NAME = '#!/bin/sh\n. "$(dirname "$0")/helper.sh"\n'
HELPER = 'case "${0##*/}" in pre-commit) echo "my check says no"; exit 1;; esac\n'


@pytest.fixture
def code(world):
    """A code checkout with an unpushed commit, and its origin."""
    origin, app = world.hub("code.git"), Repo(world.folder / "app")
    process(["git", "clone", "-q", origin.path, app.path])
    app.sh("mkdir src; echo 1 > src/a.py; git add .; git commit -qm a; git push -q origin main")
    app.sh("echo 2 > src/a.py; git commit -qam draft")
    return app, origin


@pytest.mark.parametrize(
    ("change", "folder", "said"),
    [
        ("true", "", "would publish"),
        ("true", ".", "--remote"),
        ("git remote rename origin upstream", ".", "git remote remove upstream"),
        ("git remote remove origin", "", "If you do mean this repository"),
        ("true", "src", "files of the repository around it"),
        ("true", "../code.git", "bare repository"),
    ],
)
def test_init_leaves_a_code_checkout_alone(code, monkeypatch, change, folder, said):
    app, _ = code
    app.sh(change)
    monkeypatch.chdir(app.path)
    before = sorted(app.path.parent.rglob("*"))
    assert said in cli(f"init {folder}", exits=2).err
    assert sorted(app.path.parent.rglob("*")) == before


def test_init_takes_a_remote_that_is_named_or_empty(world, code, monkeypatch):
    app, origin = code
    cli("init app --remote", origin.path)
    assert origin.main == app.main

    hub = world.hub()
    process(["git", "clone", "-q", hub.path, "empty"])
    monkeypatch.chdir("empty")
    assert "hub.git" in cli("init").err
    cli("backup")
    assert hub.main == world.adopt(world.folder / "empty").main


@pytest.mark.parametrize("change", ["set-url origin", "add mirror"])
@pytest.mark.parametrize("branch", ["main", "master"])
def test_nothing_is_sent_to_a_remote_that_holds_other_work(world, code, change, branch):
    _, origin = code
    origin.git("branch -M", branch)
    _, ledger = world.fleet(0, pinned=True)
    ledger.git(f"remote {change}", origin.path)
    before = origin.git("for-each-ref").out, ledger.main
    said = ledger("backup", exits=1).err
    assert "holds other work" in said
    assert (origin.git("for-each-ref").out, ledger.main) == before
    if branch == "master":
        ledger.sh(said.rpartition("all the same: ")[2])
        ledger("backup")
        assert origin.main == ledger.main


def listing(folder):
    return {
        path: os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in [folder, *folder.iterdir()]
        if path.is_symlink() or path.is_file()
    }


@pytest.mark.parametrize(
    "arrangement",
    [
        "cp ../mine/* .git/hooks",
        "cp ../mine/* .git/hooks; cd .git/hooks; mv pre-commit all; ln -s all pre-commit",
        "cp ../mine/helper.sh .git/hooks; ln -s ../../../mine/pre-commit .git/hooks",
        "cp ../mine/* .git/hooks; cd .git/hooks; mv pre-commit pre-push; ln -s pre-push pre-commit",
        "cp ../mine/* .git/hooks; ln -s pre-commit .git/hooks/commit-msg",
        "rm -r .git/hooks; ln -s ../../mine .git/hooks",
    ],
)
def test_a_hook_that_goes_by_its_name_and_its_neighbours_keeps_working(world, ledger, arrangement):
    mine, hooks = world.folder / "mine", ledger.path / ".git/hooks"
    mine.mkdir()
    (mine / "helper.sh").write_text(HELPER)
    (mine / "pre-commit").write_text(BY_NAME)
    (mine / "pre-commit").chmod(0o755)
    ledger("guard uninstall")
    ledger.sh(arrangement)
    before = listing(hooks), listing(mine)

    ledger("guard install")
    ledger("guard install")
    ledger("guard status")
    assert "my check says no" in ledger.git("commit --allow-empty -m x", exits=1).said
    assert "refused" in ledger.git("update-ref -d refs/heads/main", exits=128).said
    assert listing(mine) == before[1]
    ledger("guard uninstall")
    assert (listing(hooks), listing(mine)) == before


@pytest.mark.parametrize("command", ["guard install", "guard uninstall"])
def test_a_hook_that_an_earlier_release_renamed_gets_its_name_back(ledger, command):
    renamed = ledger.path / ".git/hooks/pre-commit.user"
    renamed.write_text("#!/bin/sh\n" + HELPER)
    renamed.chmod(0o755)
    renamed.with_suffix("").write_text('#!/bin/sh\n# git-ledger hook\nexec "$0.user"\n')
    assert "the pre-commit hook is outdated" in ledger("guard status", exits=1).out
    assert ("hooks.user" in ledger(command).err) == (command == "guard install")
    assert not renamed.exists()
    assert "my check says no" in ledger.git("commit --allow-empty -m x", exits=1).said


@pytest.mark.parametrize(
    "rename", ["git branch -M main", "git switch -qd main; git branch -M a main"]
)
def test_a_branch_that_is_renamed_over_main_keeps_its_commits(ledger, rename):
    ledger.sh("git switch -qc a; echo 1 > notes; git add notes; git commit -qnm notes")
    ledger("fact set a 1")
    main = ledger.main
    said = ledger.sh(rename, exits=128).err
    branch = said.partition("kept on the branch ")[2].partition(".")[0]
    assert ledger.git(f"show {branch}:notes").out == "1\n"
    assert ledger.main == main
    assert ledger.git("status --porcelain").out == ""
    ledger.git("switch -q main")
