import json
import os
import re
import shutil
import sys
import tomllib

import pytest

from ledger.frontends.hosts import shell
from ledger.frontends.hosts.host import NAMES as HOSTS
from tests.features.importers.files import save
from tests.harness import Repo, cli, process


@pytest.fixture
def code(tmp_path):
    repo = Repo(save(tmp_path / "my code" / "src" / "app.py", "pass").parent.parent)
    repo.git("init -q")
    return repo


def contents(folder):
    found = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in found}


def edit(path, tool="Edit"):
    return json.dumps({"tool_name": tool, "tool_input": {"file_path": str(path)}})


def hook_commands(code):
    hooks = json.loads((code.path / ".claude/settings.local.json").read_text())["hooks"]
    return [hooks[event][-1]["hooks"][0]["command"] for event in ("SessionStart", "PreToolUse")]


def test_setup_merges_can_be_repeated_and_is_removed_without_a_trace(ledger, code):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./check"}]}
    save(code.path / ".claude/settings.local.json", {"hooks": {"PreToolUse": [theirs]}, "模型": 1})
    save(code.path / ".mcp.json", {"mcpServers": {"other": {"command": "x"}}})
    save(code.path / ".codex/config.toml", '# mine\n[mcp_servers.other]\ncommand = "x"')
    (code.path / "AGENTS.md").write_bytes("# 规则\r\n".encode("gbk"))
    save(code.path.parent / "home/.hermes/config.yaml", "# mine\nmodel: 'x'  # kept\n")
    before = contents(code.path)
    assert ledger.json("setup claude --dry-run", code.path)["changed"]
    assert contents(code.path) == before
    for host in HOSTS:
        ledger("setup", host, code.path, actor="amai")
    wired = contents(code.path)
    for host in HOSTS:
        assert cli("--json setup", host, code.path).json["actor"] == "amai"
    assert contents(code.path) == wired
    settings = json.loads((code.path / ".claude/settings.local.json").read_text())
    assert settings["hooks"]["PreToolUse"][0] == theirs
    servers = tomllib.loads((code.path / ".codex/config.toml").read_text())["mcp_servers"]
    assert list(servers) == ["other", "ledger"]
    assert "settings.local" not in code.git("status --porcelain -uall").out

    for host in ("claude", "gemini", "hermes", "openclaw", "qwen"):
        cli("setup --remove", host, code.path)
    assert b"ledger brief" in (code.path / "AGENTS.md").read_bytes()
    assert process(["ledger", "--json", "use"], cwd=code.path / "src").json["actor"] == "amai"
    cli("setup codex --remove", code.path)
    assert contents(code.path) == before
    assert (
        code.path.parent / "home/.hermes/config.yaml"
    ).read_text() == "# mine\nmodel: 'x'  # kept\n"
    process(["ledger", "use"], cwd=code.path, exits=2)


def test_the_section_is_short_and_teaches_the_verbs(ledger, code):
    (code.path / "CLAUDE.md").symlink_to("AGENTS.md")
    ledger("setup claude", code.path)
    text = (code.path / "CLAUDE.md").read_text()
    assert len(text.encode()) < 2000 and "@AGENTS.md" not in text
    assert len(text.splitlines()) <= 24
    verbs = ["brief", "news", "task replan", "fact", "show", "recall", "fact", "fact", "task next"]
    verbs += ["task prove", "task done", "checkpoint", "remember"]
    assert re.findall(r"`ledger ((?:task )?\w+)", text) == verbs


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("claude", ".mcp.json", "{,}", "not usable JSON"),
        ("claude", ".mcp.json", {"mcpServers": {"ledger": {"command": "x"}}}, "already"),
        ("claude", ".claude/settings.local.json", {"hooks": []}, "must be an object"),
        ("claude", "AGENTS.md", "<!-- git-ledger: begin -->\nmine", "once each"),
        ("codex", ".codex/config.toml", "a = ", "not TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = {}", "tables"),
    ],
)
def test_settings_that_cannot_be_merged_are_left_alone(ledger, code, host, name, content, cause):
    save(code.path / name, content)
    before = contents(code.path)
    assert cause in ledger("setup", host, code.path, exits=2).err
    assert contents(code.path) == before


def test_the_hooks_run_as_written_and_survive_a_lost_ledger(ledger, code):
    ledger("checkpoint", "migrating table 3", actor="amai")
    ledger("setup claude", code.path, actor="amai")
    brief, guard = (["/bin/sh", "-c", command] for command in hook_commands(code))
    bare = {"cwd": "/", "env": {"PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(code.path)}}
    assert "migrating table 3" in process(brief, **bare).out
    denied = process(guard, stdin=edit(ledger.path / "state/current.json"), exits=2, **bare)
    assert "ledger seat place" in denied.err
    assert process(guard, stdin=edit(code.path / "src/app.py"), **bare).said == ""

    shutil.rmtree(ledger.path)
    assert "is not a ledger" in process(brief, **bare).out
    warned = process(guard, stdin=edit(code.path / "src/app.py"), **bare)
    assert "is not a ledger" in warned.json["systemMessage"]


def test_a_linked_work_tree_is_wired_as_its_main_checkout_is(ledger, code, monkeypatch):
    ledger("use", ledger.path, actor="ops")
    ledger("setup claude", code.path, actor="amai")
    code.sh("git commit -q --allow-empty -m first && git worktree add -q ../sibling -b feature")
    (code.path.parent / "sibling/src").mkdir(exist_ok=True)
    monkeypatch.chdir(code.path.parent / "sibling/src")
    assert cli("--json status").json["actor"] == "amai"
    cli("use --here --as bo", ledger.path)
    assert cli("--json status").json["actor"] == "bo"


def test_the_hook_denies_protected_files_and_copies(ledger, tmp_path):
    copy = save(tmp_path / "old/plan.json", [{"id": "a"}])
    ledger("import state --cutover", copy)
    (tmp_path / "link").symlink_to(ledger.path / "state")
    denied = {
        copy: "ledger task add",
        tmp_path / "link/goal.json": "ledger goal set",
        ledger.path / "State/seats/amai/MEMORY.md": "ledger remember",
        ledger.path / "records/new.md": "ledger record add",
        ledger.path / "notes/../log/0000/x.jsonl": "ledger submit",
    }
    for path, instead in denied.items():
        assert instead in ledger("guard agent", stdin=edit(path, "Write"), exits=2).err
        ledger("guard agent", stdin=edit(path, "Read"))
    for path in (ledger.path / "README.md", tmp_path / "state/current.json"):
        assert ledger("guard agent", stdin=edit(path)).said == ""


def test_the_hook_denies_what_another_seat_has_claimed(ledger, code, monkeypatch):
    monkeypatch.chdir(code.path)
    ledger("claim take src --why refactoring", actor="bo")
    said = ledger("guard agent", stdin=edit("src/new/x.py"), actor="amai", exits=2).err
    assert "bo holds src" in said and "refactoring" in said
    ledger("guard agent", stdin=edit("src/app.py"), actor="bo")
    ledger("guard agent", stdin=edit("docs/src/app.py"), actor="amai")
    call = {"tool_name": "Bash", "cwd": str(code.path), "tool_input": {"command": "rm src/*.py"}}
    ledger("guard agent", stdin=json.dumps(call), actor="amai", exits=2)


@pytest.mark.parametrize("given", ["", "[]", '{"tool_input": 3}', b"\xff", edit("a\0b")])
def test_input_that_it_cannot_read_stops_nothing(ledger, given):
    assert "did not check" in ledger("guard agent", stdin=given).json["systemMessage"]


def test_a_harmless_call_opens_no_database(ledger):
    timing = {"PYTHONPROFILEIMPORTTIME": "1"}
    loaded = ledger.process("guard agent", stdin=edit("app.py", "Read"), env=timing).err.split()
    assert "ledger.frontends.hosts.calls" in loaded and "sqlite3" not in loaded


@pytest.mark.parametrize(
    ("host", "tool", "given"),
    [
        ("claude", "Monitor", {"command": "echo > src/a.py"}),
        ("claude", "mcp__files__move_file", {"source": "src/a.py", "destination": "b"}),
        ("claude", "Bash", {"command": "git apply <<'E'\n--- a/src/a.py\n+++ b/src/a.py\nE"}),
        ("codex", "Bash", {"command": "apply_patch <<'E'\n*** Delete File: src/a.py\nE"}),
        ("gemini", "replace", {"file_path": "src/a.py", "new_string": "x"}),
        ("gemini", "run_shell_command", {"command": "rm a.py", "dir_path": "src"}),
        ("hermes", "patch", {"mode": "patch", "patch": "*** Move File: b -> src/a.py"}),
        ("hermes", "text_to_speech", {"text": "x", "output_path": "src/a.mp3"}),
        ("openclaw", "edit", {"path": "@src/a.py", "edits": [{"oldText": "a", "newText": "b"}]}),
        ("qwen", "notebook_edit", {"notebook_path": "src/a.ipynb"}),
    ],
)
def test_each_way_of_writing_a_file_is_seen(ledger, code, monkeypatch, host, tool, given):
    monkeypatch.chdir(code.path)
    ledger("claim take src", actor="bo")
    call = json.dumps({"tool_name": tool, "tool_input": given})
    assert "bo holds src" in ledger("guard agent --host", host, stdin=call, exits=None).said


def test_setup_places_a_seat_but_never_moves_one(ledger, code):
    assert "Checked" in ledger("setup claude --project shop", code.path, actor="bo").out
    assert ledger.fields("seat/bo")["projects"] == ["shop"]
    ledger("seat place bo elsewhere --expect 1 --why moved")
    left = ledger.json("setup claude", code.path, actor="bo")["left_to_do"]
    assert "is placed on elsewhere" in left[0] and "--expect 2" in left[0]
    assert ledger.fields("seat/bo")["machine"] == "elsewhere"


def test_doctor_calls_each_hook_and_setup_migrates_an_older_one(ledger, code, home):
    def findings():
        found = ledger.json("doctor", exits=None)["findings"]
        return [each for each in found if each["check"] == "wiring"]

    ledger("seat place bo", ledger.json("status")["machine"])
    assert "no folder is wired" in findings()[0]["problem"]
    for host in ("claude", "hermes"):
        ledger("setup", host, code.path, actor="bo")
    assert findings() == []
    file, theirs = code.path / ".claude/settings.local.json", {"command": "./check"}
    file.write_text(file.read_text().replace(sys.executable, "/moved/python"))
    assert "cannot be run" in findings()[0]["problem"]
    older = {"command": f"{sys.executable} -P -m ledger -C {ledger.path} --as bo guard agent"}
    save(file, {"hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [older, theirs]}]}})
    shutil.rmtree(home / ".hermes/plugins")
    save(home / ".hermes/config.yaml", json.dumps({"hooks": {"pre_tool_call": [older, theirs]}}))
    assert ["older release" in each["problem"] for each in findings()] == [True, True]
    for each in findings():
        code.sh(each["fix"])
    assert findings() == []
    for text in (file.read_text(), (home / ".hermes/config.yaml").read_text()):
        assert "./check" in text and "--as bo guard agent" not in text


def test_doctor_notices_a_host_that_skips_its_hook(ledger, code):
    ledger("setup codex", code.path, actor="bo")
    os.utime(code.path / ".codex/hooks.json", (0, 0))
    ledger("brief", actor="bo")
    said = ledger("doctor", exits=None).out
    assert "Codex has never called its hook" in said and "/hooks" in said
    ledger("guard agent --host codex", actor="bo", stdin=edit(code.path / "a.py"))
    assert "never called" not in ledger("doctor", exits=None).out


def test_a_job_gets_the_proxy_and_the_ssh_agent_from_a_private_file(ledger, home, monkeypatch):
    proxy, seen = "http://me:secret@127.0.0.1:9", home / "seen"
    ledger.git("remote add origin ssh://127.0.0.1:9/hub")
    ssh = save(home / "ssh", f'#!/bin/sh\necho "$https_proxy $SSH_AUTH_SOCK" > {seen}\nexit 255\n')
    ssh.chmod(0o755)
    with monkeypatch.context() as shell_has:
        for name, value in {"https_proxy": proxy, "SSH_AUTH_SOCK": home, "GIT_SSH": ssh}.items():
            shell_has.setenv(name, str(value))
        ledger("schedule install --backend cron")
    line = process(["crontab", "-l"]).out.splitlines()[0]
    assert "secret" not in line
    process(["env", "-i", f"HOME={home}", "sh", "-c", line.split(" ", 5)[5]], exits=None)
    assert seen.read_text() == f"{proxy} {home}\n"


def test_the_hook_imports_neither_click_nor_the_write_path(ledger):
    timing = {"PYTHONPROFILEIMPORTTIME": "1"}
    loaded = set(ledger.process("guard agent", stdin=edit("app.py"), env=timing).err.split())
    assert "sqlite3" in loaded and not loaded & {"click", "dulwich", "subprocess"}


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("cat a | jq . >b 2>&1 </c", ["b"]),
        ("echo '> a' \">b\" # > c", []),
        ("cd sub && X=1 tee -a 'my file' >/dev/null", ["sub/my file"]),
        ("cat <<'EOF' >> a\nrm b\ndon't\nEOF\nrm -f c", ["a", "c"]),
        ("sed -i.bak 's/a/b/' there; sed -n p there", ["there"]),
        ("cp a b; mv c d; git rm e; git log f", ["b", "c", "d", "e"]),
        ("cp /x/a .", ["./a"]),
    ],
)
def test_what_a_shell_command_writes(tmp_path, command, written):
    (tmp_path / "there").touch()
    assert shell.written(shell.parse(command), str(tmp_path)) == [
        f"{tmp_path}/{path}" for path in written
    ]
