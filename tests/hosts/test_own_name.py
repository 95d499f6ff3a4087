"""Within its session a wired agent is its seat, and may not undo its wiring."""

import json

import pytest

from ledger import Ledger
from ledger.kernel.errors import BadInput
from tests.gate.scenes import Session, act, move, wired, write
from tests.harness import cli


@pytest.fixture
def start(ledger, tmp_path, monkeypatch):
    """Starts a Claude Code session, and leaves the test in its shell, in another folder."""
    app = wired(ledger, tmp_path / "app")
    ledger("use", ledger.path, actor="ops")

    def started(session="s1"):
        (file := tmp_path / f"{session}.env").touch()
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(app))
        monkeypatch.setenv("CLAUDE_ENV_FILE", str(file))
        cli("guard brief --host claude", stdin=json.dumps({"session_id": session}))
        monkeypatch.setenv(*file.read_text().strip().removeprefix("export ").split("="))
        monkeypatch.chdir(tmp_path)

    monkeypatch.chdir(tmp_path)
    yield started
    monkeypatch.delenv("LEDGER_SESSION", raising=False)


def test_it_keeps_its_name_and_a_persons_shell_keeps_theirs(ledger, start, tmp_path, monkeypatch):
    start()
    cli("fact set cdn.host cdn-1")
    assert "by bo" in cli("why fact/cdn.host").out
    head = cli("--json status").json["seq"]
    forged = json.dumps(
        {"kind": "fact.set", "subject": "fact/a", "data": {"value": 1}, "Actor": "ops"}
    )
    policy = json.dumps({"kind": "policy.set", "subject": "policy/main", "data": {}})
    (tmp_path / "policy.yaml").write_text("{}")
    for command in (
        *("--as ops approval grant x", "key add k.pub", "policy apply policy.yaml", "serve"),
        *("setup claude --remove app", "guard uninstall", "use --here", "mcp --as ops"),
    ):
        assert "this session is the agent bo" in cli(command, exits=2).err, command
    for intent in (forged, policy):
        assert "this session is the agent bo" in cli("submit -", stdin=intent, exits=2).err
    with pytest.raises(BadInput, match="may not act as ops"):
        Ledger(actor="ops")
    with monkeypatch.context() as inner:
        inner.setenv("LEDGER_SEAT", "ops")
        assert "may not act as ops" in cli("note mine", exits=2).err
    assert cli("--json --as BO status").json["seq"] == head
    monkeypatch.delenv("LEDGER_SESSION")
    monkeypatch.chdir(tmp_path / "app")
    cli("--as ops note mine")


def test_an_agent_that_is_started_with_a_seat_of_its_own_keeps_that(start, monkeypatch):
    start()
    monkeypatch.setenv("LEDGER_SEAT", "cy")
    start("s2")
    monkeypatch.delenv("LEDGER_SEAT")
    assert cli("--json status").json["actor"] == "cy"


def test_a_scripts_reading_counts_for_its_own_session_alone(ledger, start, monkeypatch):
    ledger("fact set db.host db-1")
    sessions = [Session(ledger, name) for name in ("s1", "s2")]
    for each in sessions:
        each("show fact/db.host")
    start("s1")
    monkeypatch.delenv("LEDGER_SESSION")
    move(ledger)
    monkeypatch.setenv("LEDGER_SESSION", "s1")
    sessions[1].act("ledger fact get db.host", exits=0)
    cli("fact get db.host")  # No model sees that, and it is not the one which s2 announced.
    for each in sessions:
        each.act(exits=2)
    cli("news")
    sessions[0].act(exits=0)
    sessions[1].act(exits=2)


def test_it_may_not_edit_its_wiring_except_to_mend_a_copy(ledger, tmp_path, home):
    ledger("fact set db.host db-1")
    servers = json.dumps({"mcpServers": {"db": {"command": "db", "args": ["db-1"]}}})
    app = wired(ledger, tmp_path / "app", {".mcp.json": servers})
    for name in (".claude/settings.local.json", ".mcp.json", home / ".config/git-ledger/use.json"):
        assert "its own wiring" in write(ledger, app / name, "{}", exits=2).err
    act(ledger, f"rm -rf {app}/.claude", exits=2)
    write(ledger, app / ".claude/settings.json", '{"disableAllHooks": true}', exits=2)
    write(ledger, app / ".claude/settings.json", '{"model": "x"}', exits=0)
    write(ledger, tmp_path / ".mcp.json", "{}", exits=0)
    move(ledger)
    write(ledger, app / ".mcp.json", servers.replace("db-1", "db-2"), exits=0)


def test_the_operator_is_not_made_a_seat_by_a_slip(ledger, tmp_path):
    ledger("use", ledger.path, actor="ops")
    (app := tmp_path / "app").mkdir()
    said = ledger("setup claude", app, actor="ops", exits=2).err
    assert "your own name" in said and not list(app.iterdir())
    ledger(said.strip().rpartition("first run: ledger ")[2])
    ledger("setup claude", app, actor="ops")


def test_in_a_renamed_folder_it_does_not_pass_for_the_operator(ledger, tmp_path, monkeypatch):
    ledger("use", ledger.path, actor="ops")
    call = json.dumps({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "./go"}})
    cli("guard agent --host claude", stdin=call)  # With no seat here, it is the operator's own.
    app = wired(ledger, tmp_path / "app").rename(tmp_path / "renamed")
    monkeypatch.chdir(app)
    brief = cli("guard brief --host claude", stdin='{"session_id": "s"}').out
    assert "No seat is wired" in brief and "You are ops" not in brief
    assert "ledger setup" in cli("guard agent --host claude", stdin=call, exits=2).err
    ledger("setup claude", app, actor="bo")
    cli("guard agent --host claude", stdin=call)
