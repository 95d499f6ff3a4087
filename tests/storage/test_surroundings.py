"""Whatever git's surroundings are, the result is the same and nothing else is touched."""

import shutil

import pytest

from ledger import Ledger
from tests.harness import Repo, cli, process


def test_hooks_in_gits_configuration_do_not_run_for_our_calls(world):
    hub, ran = world.hub(), world.folder / "ran"
    hub.git("config --global hook.mine.command", f"touch {ran}; true")
    for event in ("pre-push", "post-index-change", "post-checkout"):
        hub.git("config --global --add hook.mine.event", event)
    if hub.git("hook list pre-push", exits=None).status:
        pytest.skip("this git has no hooks in its configuration")
    world.ledger(hub=hub)("backup --drill")
    assert not ran.exists()


def test_a_foreign_git_dir_is_not_followed(world, monkeypatch):
    other = Repo(world.folder / "code")
    process(["git", "init", "-q", other.path])
    before = sorted(other.path.rglob("*"))
    hub = world.hub()
    with monkeypatch.context() as patch:
        for name, path in (("DIR", ".git"), ("WORK_TREE", ""), ("INDEX_FILE", ".git/index")):
            patch.setenv(f"GIT_{name}", str(other.path / path))
        patch.setenv("GIT_OBJECT_DIRECTORY", str(other.path / ".git/objects"))
        ledger = world.ledger(hub=hub, pinned=True)
        for command in ("seat place amai mac-1", "backup", "backup --drill", "verify", "repair"):
            ledger(command)
    assert sorted(other.path.rglob("*")) == before
    assert ledger.git("status --porcelain").out == ""


def test_the_users_staged_and_unstaged_files_are_left_as_they_are(ledger):
    ledger.sh(
        "echo 1 > staged; git add staged; echo 2 >> staged; echo 3 >> README.md; echo 4 > new"
    )
    before = ledger.git("status --porcelain").out
    ledger("seat place amai mac-1")
    assert ledger.git("status --porcelain").out == before
    assert ledger.git("show :staged").out == "1\n"
    ledger.git("show main:staged", exits=128)


@pytest.mark.parametrize(
    "config",
    [
        "",
        "[core]\nautocrlf = true\neol = crlf\nsafecrlf = true",
        "[init]\ndefaultBranch = trunk\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable",
        "[commit]\ngpgSign = true\n[log]\nshowSignature = true\n[color]\nui = always",
        "[status]\nshowUntrackedFiles = no\nbranch = true\n[core]\nsplitIndex = true",
    ],
    ids=["no identity", "autocrlf", "other defaults", "signing and colour", "status and index"],
)
def test_the_users_git_configuration_changes_nothing(world, home, config):
    (home / ".gitconfig").write_text(config + "\n")
    (world.folder / "a.txt").write_bytes(b"unix\ndos\r\n")
    process(["git", "init", "-q", "--bare", "--object-format=sha1", world.folder / "hub.git"])
    hub = Repo(world.folder / "hub.git")
    ledger = world.ledger(hub=hub, pinned=True)
    ledger("record add a.txt")
    assert ledger("seat place amai mac-1").err == ""
    ledger("backup")
    assert ledger.git("status --porcelain --no-branch -uall").out == ""
    cli("restore hub.git copy")
    assert world.adopt(world.folder / "copy").protected_files() == ledger.protected_files()


def test_init_keeps_what_the_folder_holds(world):
    folder = Repo(world.folder / "ledger")
    process(["git", "init", "-q", folder.path])
    folder.sh("echo mine > README.md; echo '*.png binary' > .gitattributes; git add .")
    folder.sh("git commit -qm first; echo later >> README.md; echo staged > s; git add s")
    ledger = world.ledger()
    assert (ledger.path / "README.md").read_text() == "mine\nlater\n"
    assert (ledger.path / ".gitattributes").read_text().startswith("*.png binary\n")
    assert ledger.git("status --porcelain").out == " M README.md\nA  s\n"
    assert ledger.git("log --format=%s").out.endswith("\nfirst\n")
    assert "already a ledger" in cli("init ledger", exits=2).err


@pytest.mark.parametrize(
    ("holds", "clash"),
    [
        ("mkdir State; touch State/x", "State is in the way"),
        ("echo 'repos: [' > .pre-commit-config.yaml", ".pre-commit-config.yaml is unreadable"),
        ("git init -qb dev; touch a; git add a; git commit -qm a", "git branch -m main"),
    ],
)
def test_init_names_a_clash_and_writes_nothing(world, holds, clash):
    (world.folder / "taken").mkdir()
    folder = Repo(world.folder / "taken")
    folder.sh(holds)
    before = sorted(folder.path.rglob("*"))
    assert clash in cli("init taken", exits=2).err
    assert sorted(folder.path.rglob("*")) == before


def test_a_plain_clone_reads_at_once_and_is_not_the_writer(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("task add a A")
    writer("backup")
    files, story = writer.protected_files(), writer.json("why task/a")
    shutil.rmtree(writer.path)
    process(["git", "clone", "-q", hub.path, "fresh"])
    fresh = world.adopt(world.folder / "fresh")
    assert fresh.json("why task/a") == story
    assert fresh.protected_files() == files
    assert "not the writer" in fresh("status").out
    fresh.git("remote remove origin")
    assert fresh.rejected("task add b B") == "not-writer"
    fresh("takeover --why 'the remote is gone too'")
    fresh("task add b B")


def test_verify_names_file_and_line_and_repair_mends_the_copies(world, ledger):
    (world.folder / "a.txt").write_text("a")
    ledger("record add a.txt")
    ledger("seat place amai mac-1")
    files = ledger.protected_files()
    record = next(path for path in files if path.startswith("records"))
    ledger.git("update-index --assume-unchanged", record)
    ledger.edit("log/0000/000000001.jsonl", "amai", "bo")
    ledger.edit("state/current.json", "mac-1", "mac-2")
    ledger.edit(record, "a", "b")
    found = {(f["path"], f["line"]) for f in ledger.json("verify", exits=3)["findings"]}
    assert found == {("log/0000/000000001.jsonl", 3), ("state/current.json", 6), (record, 1)}
    assert ledger.fields("seat/amai") == {"machine": "mac-1"}
    assert len(ledger.json("repair")["regenerated"]) == 3
    assert ledger.protected_files() == files


def test_verify_notices_an_index_that_disagrees_with_the_log(ledger):
    ledger("fact set a 1")
    script = "import sqlite3; c = sqlite3.connect('.git/ledger/index.sqlite'); "
    script += (
        "c.execute('''UPDATE subjects SET version = 9 WHERE subject = 'fact/a' '''); c.commit()"
    )
    process(["python", "-c", script], cwd=ledger.path)
    assert "differs from the log at fact/a" in ledger("verify", exits=3).out
    ledger("repair")
    assert ledger.json("show fact/a")["version"] == 1


def test_an_edit_in_the_moment_after_a_write_is_noticed(ledger):
    with Ledger(ledger.path, actor="ops") as handle:
        for number in range(20):
            handle.submit("fact.set", f"fact/{number}", {"value": 1})
            assert b"aims" not in (ledger.path / "state/goal.json").read_bytes()
            ledger.edit("state/goal.json", "goals", "aims")
    assert "changed by hand" in ledger("show fact/0").err
    ledger("repair")
