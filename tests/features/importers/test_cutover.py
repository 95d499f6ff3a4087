import json

import pytest

from tests.features.importers.files import FLEET, fleet, save
from tests.harness import queued, settle


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def old(ledger, tmp_path):
    folder = fleet(tmp_path / "fleet")
    ledger("import state --cutover", folder)
    return folder


def test_the_copies_start_out_as_the_files_were(ledger, old):
    for name, value in FLEET.items():
        assert read(old / name) == value
        assert not (old / name).stat().st_mode & 0o222
        assert json.loads(ledger("record get", name).out) == value
    before = ledger.main
    ledger("import state --cutover", old)
    assert ledger.main == before


def test_each_write_shows_in_the_old_shape_and_words(ledger, old):
    ledger("seat place cy mac-1")
    ledger("seat retire bo --expect 1 --why gone")
    ledger("task done t-2", actor="amai")
    ledger("task add docs Docs --priority 4 --after t-2")
    ledger("task claim docs", actor="amai")
    ledger("task prove docs drafted --next review", actor="amai")
    assert read(old / "Current.json") == {
        "updated_at": "2026-09-01",
        "amai": "Mac-1",
        "cy": "Mac-1",
    }
    plan = read(old / "Task Plan.json")
    assert [row["status"] for row in plan["tasks"]] == ["Done", "Done", "Todo", "Doing"]
    assert plan["tasks"][3] == {"id": "docs", "title": "Docs", "status": "Doing"} | {
        "owner": "amai",
        "priority": "P4",
        "depends_on": ["T-2"],
        "goal": None,
        "ticket": None,
    }
    expected = {"task": "docs", "last_proven": "drafted", "next_step": "review"}
    assert read(old / "current-task.json") == {"amai": expected}


def test_a_copy_keeps_its_encoding_and_language(ledger, tmp_path):
    file = tmp_path / "计划.yaml"
    file.write_bytes("待办:\r\n- {编号: a, 标题: 'no'}\r\n".encode("utf-16"))
    ledger("import state --cutover", file)
    ledger("task claim a")
    assert file.read_bytes().decode("utf-16").endswith("进行中:\r\n- 编号: a\r\n  标题: 'no'\r\n")


def test_doctor_reports_an_edit_and_a_write_keeps_it(ledger, old):
    file = old / "Current.json"
    file.chmod(0o644)
    save(file, {"amai": "mac-9"})
    assert "Current.json was edited" in ledger("doctor", exits=1).said
    assert "The edit is kept as" in ledger("fact set a b").err
    assert read(file) == FLEET["Current.json"]
    (kept,) = (ledger.path / ".git/ledger/cutover/edits").iterdir()
    assert read(kept) == {"amai": "mac-9"}
    assert str(kept) in ledger("doctor", exits=1).said
    kept.unlink()
    ledger("doctor")


def test_a_lost_folder_stops_no_write_and_the_cutover_can_end(ledger, old):
    ledger("import state --undo-cutover", old / "Current.json")
    ledger("seat place cy mac-3")
    assert "cy" not in read(old / "Current.json")
    assert (old / "Current.json").stat().st_mode & 0o200
    old.rename(old.with_name("moved"))
    assert "cannot refresh" in ledger("fact set a b").err
    assert "is missing" in ledger("doctor", exits=1).said


def test_a_file_that_cannot_be_kept_is_not_replaced(ledger, tmp_path):
    content = {"_token": "ghp_" + "a" * 36, "amai": "mac-1"}
    file = save(tmp_path / "current.json", content)
    assert "no file is cut over" in ledger("import state --cutover", file, exits=1).err
    assert file.stat().st_mode & 0o200


def test_on_a_follower_the_copy_waits_for_its_rows_and_follows_each_sync(world, pinned, tmp_path):
    _, writer, follower = world.fleet(pinned=pinned)
    file = save(tmp_path / "current.json", {"amai": "mac-1"})
    queued(follower, "import state --cutover", file)
    assert file.stat().st_mode & 0o200
    settle(writer, follower)
    writer("seat place bo mac-7")
    settle(writer, follower)
    assert read(file) == {"amai": "mac-1", "bo": "mac-7"}
    assert follower("record get current.json").out.count("amai") == 1


def test_a_task_within_a_seats_row_stays_an_object(ledger, tmp_path):
    row = {"seat": "amai", "current_task": {"id": 2, "title": "Docs"}, "next_step": "write"}
    file = save(tmp_path / "current-task.json", row)
    ledger("import state --cutover", file)
    assert (ledger.fields("task/2")["next"], read(file)) == ("write", row)
    ledger("task add ship Ship")
    ledger("task claim ship", actor="amai")
    assert read(file) == row | {"current_task": {"id": "ship", "title": "Ship"}, "next_step": None}
