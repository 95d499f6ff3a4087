"""`init` and `restore` leave a machine ready to use, and a user's own settings alone."""

import shutil

from ledger import Ledger
from ledger.storage.replica import agent, location
from tests.harness import cli, settle


def in_use():
    status = cli("status --json").json
    return status["path"].rpartition("/")[2], status["actor"]


def test_the_first_ledger_is_used_until_it_is_gone(world):
    hub = world.hub().path
    cli("init first --as ops --remote", hub)
    assert "ledger use" in cli("init scratch --as me --json").json["left_to_do"][0]
    assert in_use() == ("first", "ops")
    shutil.rmtree("first")
    cli("restore", hub, "again")
    assert in_use() == ("again", None)


def test_what_the_user_has_set_is_never_replaced(world):
    cli("init mine --as ops")
    cli("use mine --as me")
    before = location.uses_file().read_bytes()
    shutil.rmtree("mine")
    for folder in ("other", "mine"):
        assert "left to do: commands elsewhere" in cli("init --as ops", folder).err
        assert location.uses_file().read_bytes() == before


def test_a_program_does_not_touch_the_settings(world):
    Ledger.init("python", actor="ops").close()
    cli("init script --no-use --as ops")
    assert not location.settings_folder().exists()


def test_verify_finds_an_agents_ledger_from_any_folder(ledger, monkeypatch):
    agent.note("session", agent.Agent("bo", str(ledger.path), "/app"))
    with monkeypatch.context() as session:
        session.setenv(agent.MARKER, "session")
        assert cli("verify --json").json["sha256"] == ledger.entries()[-1]["sha256"]


def test_a_fault_of_the_set_up_is_left_to_do(world):
    hub, _ = world.fleet(0)
    hub.git("config --global core.hooksPath /elsewhere")
    said = cli("restore", hub.path, "second")
    assert "left to do: core.hooksPath" in said.err and "Checked" not in said.out


def test_a_hub_that_was_never_reached_is_not_said_to_work(world):
    said = cli("init typo --remote hub.git")
    assert "left to do: the last backup failed" in said.err and "Checked" not in said.out
    cli("doctor", exits=1)
    world.hub()
    cli("backup")
    cli("doctor")


def test_a_replacement_does_not_keep_the_lost_clone_alive(world):
    hub, one, lost = world.fleet()
    lost("fact set a 1")
    settle(one, lost)
    cli("restore", hub.path, "new", "--machine", "mac-2")
    new = world.adopt(world.folder / "new")
    new("sync")
    new("fact set b 1")
    rows = [row for row in one.json("fleet --fresh") if row["machine"] == "mac-2"]
    assert sorted(row["lag"] > 0 for row in rows) == [False, True]
