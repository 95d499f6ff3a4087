"""A replaced value that lives on in a seat's files stops its commands, and is named."""

import os
import shutil

import pytest
import ruamel.yaml

from ledger.gate import copies, search
from tests.gate.scenes import act, at_work, move, news, wired, write
from tests.harness import PROJECT, Repo, cut_off, process, settle

LIVE = (
    ".env",
    "api/.env.local",
    "secrets/.env",
    "config/db.yml",
    "run.sh",
    "CLAUDE.md",
    "名 字.py",
)
MENTIONS = ("README.md", "CHANGELOG", "tests/test_db.py", "out.log", ".env.bak", "docs/a.rst")


@pytest.fixture
def code(ledger, tmp_path, monkeypatch):
    ledger("fact set db.host db-1")
    repo = Repo(wired(ledger, tmp_path / "app", {"app.py": "pass\n"}))
    repo.sh("git add -A && git commit -qm first")
    monkeypatch.chdir(repo.path)
    return repo


def put(code, name, text="A=1\nDB=db-1\n"):
    (code.path / name).parent.mkdir(parents=True, exist_ok=True)
    (code.path / name).write_text(text)


def listed(ledger, *more, exits):
    rows = ledger.json("guard copies", *more, actor=None, exits=exits)
    return {f"{row['file']}:{row['line']}": row["live"] for row in rows}


@pytest.mark.parametrize("kept", ["untracked", "committed", "outside git"])
def test_which_files_hold_a_live_copy(ledger, code, kept):
    for name in (*LIVE, *MENTIONS, "node_modules/x/index.js"):
        put(code, name)
    put(code, ".gitignore", ".env*\nsecrets/\nnode_modules/\n")
    put(code, "mended.sh", "# DB=db-1\nDB=db-2 # was db-1\n")
    if kept == "committed":
        code.sh("git add -A && git commit -qm more")
    elif kept == "outside git":
        shutil.rmtree(code.path / ".git")
    act(ledger, exits=0)
    before = {file: file.read_bytes() for file in code.path.glob("*.*") if file.is_file()}
    move(ledger)
    denial = act(ledger, exits=2).err
    assert all(f"{name}:2" in denial for name in LIVE) and '"db-2"' in denial
    assert not any(name in denial for name in (*MENTIONS, "mended", "node_modules"))
    wanted = {f"{name}:2": name in LIVE for name in (*LIVE, *MENTIONS)}
    assert listed(ledger, exits=1) == wanted | {"mended.sh:1": False, "mended.sh:2": False}
    assert all(file.read_bytes() == content for file, content in before.items())
    for name in LIVE:
        act(ledger, exits=2)
        put(code, name, "DB=db-2")
    assert act(ledger, exits=0).said == ""
    assert not any(listed(ledger, exits=0).values())


def test_a_copy_is_found_however_it_is_saved_or_hidden_from_git(ledger, code):
    for name in ("assumed.yml", "skipped.yml"):
        put(code, name, "DB=")
    put(code, ".gitattributes", "*.conf -diff")
    put(code, "undiffed.conf")
    put(code, "large.json", f"{' ' * 2_100_000}\ndb-1")
    for encoding in ("utf-16-le", "utf-16-be"):
        (code.path / f"{encoding}.ps1").write_text("\ufeffA=1\r\nDB=db-1\r\n", encoding)
    (code.path / "picture").write_bytes(b"\xff\0 db-1")
    code.sh("git add -A && git commit -qm more && git update-index --skip-worktree skipped.yml")
    code.git("update-index --assume-unchanged assumed.yml")
    for name in ("assumed.yml", "skipped.yml"):
        put(code, name)
    move(ledger)
    names = ["assumed.yml", "skipped.yml", "undiffed.conf", "large.json"]
    names += ["utf-16-le.ps1", "utf-16-be.ps1"]
    assert listed(ledger, exits=1) == {f"{name}:2": True for name in names}
    denial = act(ledger, exits=2).err
    assert all(f"{name}:2" in denial for name in names)


def test_what_is_not_searched_is_told_and_lifts_no_other_denial(ledger, code, monkeypatch):
    put(code, "dump.sql", "x" * 9000)
    os.truncate(code.path / "dump.sql", 30_000_000)
    move(ledger)
    assert "dump.sql is over 20 MB" in act(ledger, exits=0).json["systemMessage"]
    code.git("commit -q --allow-empty -m again")
    assert act(ledger, exits=0).said == ""
    assert "dump.sql is over 20 MB" in ledger("guard copies").err
    put(code, "run.sh")
    code.git("commit -q --allow-empty -m again")
    act(ledger, exits=2)
    monkeypatch.setattr(copies, "_SECONDS", -1)
    move(ledger, "db-3")
    assert "run.sh:2" in (denial := act(ledger, exits=2).err) and "were not searched" in denial
    monkeypatch.setattr(search, "_MOST_LOOSE_FILES", -1)
    move(ledger, "db-4")
    assert "run.sh:2" in (denial := act(ledger, exits=2).err) and "too many" in denial


def test_a_copy_is_named_wherever_its_seat_or_the_operator_looks(ledger, code):
    put(code, ".env")
    ledger("task add mig Migrate --cite fact/db.host")
    ledger("task claim mig", actor="bo")
    move(ledger)
    assert f"{code.path}/.env:2" in ledger("impact fact/db.host").out
    assert [r["link"] for r in ledger.json("impact fact/db.host --all")].count("copy") == 1
    for command in ("news", "brief", "task replan mig --why same", "task done mig"):
        assert ".env:2" in ledger(command, actor="bo").out, command


def test_what_passes_while_a_copy_is_live(ledger, code):
    put(code, ".env")
    put(code, "run.sh")
    move(ledger)
    for command in ("git add -A && git commit -m x", "rm .env", "sed -i s/db-1/db-2/ .env"):
        act(ledger, command, exits=0)
    for command in ("git status && ./go", "sed -i s/db-1/db-2/ .env && ./go", "git rebase -x ./go"):
        assert "run.sh:2" in act(ledger, command, exits=2).err
    act(ledger, "rm .env run.sh && ./go", exits=0)
    put(code, "../saved/.env", "")
    for source in ("../saved/", "../saved/."):
        denial = act(ledger, f"cp -R {source} . && ./go", exits=2).err
        assert (
            "run.sh:2" in denial.partition("Also:")[0] and ".env:2" in denial.partition("Also:")[2]
        )
    assert write(ledger, "app.py", "print()", exits=0).said == ""
    act(ledger, {"query": "x"}, tool="mcp__db__query", exits=0)


def test_mending_a_copy_passes_every_other_denial(ledger, tmp_path):
    code = wired(at_work(ledger), tmp_path / "app", {".env": "DB=db-1"})
    move(ledger)
    write(ledger, code / "app.py", "pass", exits=2)
    write(ledger, code / ".env", "DB=db-2", exits=0)
    act(ledger, "sed -i '/db-1/d' .env", cwd=str(code), exits=0)
    act(ledger, "rm .env app.py", cwd=str(code), exits=2)


def test_a_copy_that_comes_later_is_found(ledger, code):
    code.sh("git switch -qc old && echo DB=db-1 > run.sh && git add -A && git commit -qm old")
    code.git("switch -q main")
    move(ledger)
    act(ledger, exits=0)
    code.git("switch -q old")
    assert "run.sh:1" in act(ledger, exits=2).err
    code.git("switch -q main")
    act(ledger, "cp ../saved.sh start.sh", exits=0)
    put(code, "start.sh")
    assert "start.sh:2" in act(ledger, exits=2).err


def test_a_work_tree_and_the_hosts_memory_are_searched(ledger, code, home):
    code.git("worktree add -q ../tree")
    (code.path.parent / "tree/run.sh").write_text("DB=db-1")
    move(ledger)
    act(ledger, exits=0)
    assert "run.sh:1" in act(ledger, cwd=str(code.path.parent / "tree"), exits=2).err
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").write_text("The database is db-2.")
    move(ledger, "db-3")
    assert f"{home}/.claude/CLAUDE.md:1" in act(ledger, exits=2).err
    write(ledger, home / ".claude/CLAUDE.md", "It is no longer db-2.", exits=0)


def test_an_allowance_for_a_file_covers_only_that(ledger, code):
    put(code, "old/a.sh")
    put(code, "run.sh")
    move(ledger)
    ledger("fact allow db.host --path old --why 'they retire it'", actor="bo")
    assert "old/a.sh" not in act(ledger, exits=2).err
    write(ledger, "old/b.sh", "ping db-1", exits=0)
    ledger("fact allow db.host --path run.sh --why 'so does this' --seat bo")
    act(ledger, exits=0)
    act(ledger, "ping db-1", exits=2)
    assert "bo may use the values replaced up to version 2, in old, run.sh" in (
        ledger("impact fact/db.host").out
    )


def test_a_value_replaced_before_the_wiring_stops_no_command(ledger, tmp_path):
    ledger("fact set db.host db-1")
    move(ledger)
    code = wired(ledger, tmp_path / "app", {"a.sh": "db-1", "b.sh": "db-2"})
    act(ledger, exits=0)
    assert listed(ledger, code, exits=0) == {"a.sh:1": False}
    move(ledger, "db-3")
    ledger("setup claude", code, actor="bo")
    assert "a.sh" not in act(ledger, exits=2).err


def test_a_ledger_in_the_folder_is_no_copy(world, tmp_path):
    (tmp_path / "app").mkdir()
    ledger = world.ledger("app/ledger")
    ledger("task add t 'On db-1'")
    wired(at_work(ledger), tmp_path / "app")
    move(ledger)
    news(ledger)
    ledger("task replan mig --why same", actor="bo")
    act(ledger, exits=0)


def test_the_commit_hook_judges_only_the_lines_that_are_added(ledger, code):
    put(code, "run.sh")
    code.sh("git add -A && git commit -qm before")
    move(ledger)
    offered = ruamel.yaml.YAML().load(PROJECT / ".pre-commit-hooks.yaml")
    (entry,) = (each["entry"] for each in offered if each["id"] == "ledger-copies")
    put(code, ".git/hooks/pre-commit", f"#!/bin/sh\nexec {entry}\n")
    (code.path / ".git/hooks/pre-commit").chmod(0o755)
    code.sh(
        "git mv run.sh go.sh; echo B=2 >> go.sh; echo db-1 > a.md; git add -A; git commit -qm ok"
    )
    code.sh("echo OLD=db-1 >> go.sh")
    refused = code.git("commit -am bad", exits=1).said
    assert "go.sh:4" in refused and "go.sh:2" not in refused
    assert "needs a git" in process(["ledger", "guard", "copies", "--staged", "/"], exits=2).err


def test_a_replacement_across_files_passes_while_copies_are_live(ledger, code):
    put(code, ".env")
    move(ledger)
    for command in (
        "grep -rl db-1 . | xargs sed -i '' 's/db-1/db-2/g'",
        "find . -type f -exec perl -pi -e 's/db-1/db-2/' {} +",
        "sed -i s/db-1/db-2/ $(git grep -l db-1)",
    ):
        act(ledger, command, exits=0)
        act(ledger, f"{command} && ./go", exits=2)


def test_what_is_only_a_comment_a_page_or_another_packages_version(ledger, code):
    ledger("fact set sdk.version 1.0.0")
    live = {"crontab": "* * * * * ping db-1", "a.sh": "x ' # db-1'", "b.ini": "acme-sdk==1.0.0"}
    others = {"c.sh": "H=$DB # was db-1", "d.c": " * db-1", "docs/memory.md": "db-1"}
    for name, text in (live | others | {"package.json": '"left-pad": "^1.0.0"'}).items():
        put(code, name, text)
    move(ledger)
    move(ledger, "1.1.0", "sdk.version")
    assert listed(ledger, exits=1) == {f"{name}:1": name in live for name in live | others}


def test_a_copy_is_found_after_its_clones_history_is_overruled(world, tmp_path):
    _, first, second = world.fleet(pinned=True)
    for name in ("a", "b"):
        first("fact set --pushed", name, f"{name}-1")
    folder = wired(first, tmp_path / "app", {"run.sh": "ping b-1"})
    Repo(folder).sh("git add -A && git commit -qm first")
    second("note here --wait 0")  # It joins the fleet.
    settle(first, second)
    with cut_off(first):
        for number in range(3):
            first("note", number)
        first("fact set a a-2 --expect 1 --why x --wait 0", exits=None)
        act(first, exits=None)
    second("takeover --why gone --force")
    move(second, "b-2", "b")
    for value in ("a-3", "a-4", "a-5", "a-6"):
        move(second, value, "a")
    assert "run.sh:1" in act(first, exits=2).err


def test_a_linked_env_file_can_be_mended_or_allowed(ledger, tmp_path):
    code = wired(at_work(ledger), tmp_path / "app")
    (tmp_path / "secrets").write_text("DB=db-1")
    (code / ".env").symlink_to(tmp_path / "secrets")
    move(ledger)
    write(ledger, code / ".env", "DB=db-2", exits=0)
    ledger("task replan mig --why same", actor="bo")
    news(ledger)
    assert "secrets:1" in act(ledger, exits=2).err
    act(ledger, "sed -i s/db-1/db-2/ .env && ./go", cwd=str(code), exits=0)
    ledger("fact allow db.host --why meant --path", code / ".env", actor="bo")
    act(ledger, exits=0)
    (code / ".env.local").write_text("DB=db-1")
    assert ".env.local:1" in act(ledger, exits=2).err


def test_only_a_seats_first_folder_is_excused_what_was_replaced_before(ledger, tmp_path):
    def act_in(name, seat, exits):
        folder = wired(ledger, tmp_path / name, {".env": "DB_HOST=db-1\n"}, seat)
        assert ".env:1 holds" in ledger("setup claude", folder, actor=seat).err
        act(ledger, seat=seat, cwd=str(folder), exits=exits)

    ledger("seat place bo mac-1")
    ledger("fact set db.host db-1")
    move(ledger)
    act_in("newcomer", "cy", exits=0)
    act_in("restored", "bo", exits=2)
