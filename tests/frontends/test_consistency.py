"""One idea has one flag, word and JSON shape in every command."""

import re

import click
import pytest

from ledger import Ledger, NotFound
from tests import reference
from tests.harness import cli, queued, settle

LISTED = ("seat", "goal", "fact", "record", "approval", "effect", "message", "wake", "proposal")


def test_every_list_row_names_its_subject(ledger, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    for command in (
        "seat place amai mac-1",
        "goal set launch Launch",
        "fact set a 1",
        "task add deploy Deploy",
        "record add a.txt",
        "proposal open trim 'it helps' -- true",
        "belief add slow Slow",
        "run once -- true",
        "message send ops hello",
        "wake set amai --after 1h",
    ):
        ledger(command)
    for command in (
        *(f"{type_} list --all" for type_ in LISTED),
        "task list",
        "message inbox",
        "belief list",
    ):
        (row,) = ledger.json(command)
        assert row["name"]
        assert ledger.json("show", row["subject"])["version"] == row["version"], command


def test_a_record_is_listed_by_its_hash_and_its_name(ledger):
    ledger("record add - --name a.txt", stdin="a")
    assert ledger("record list").out.split()[:4] == ["SHA256", "VERSION", "SIZE", "NAME"]


def test_an_empty_list_says_so(ledger):
    for type_ in LISTED:
        assert ledger(f"{type_} list --all").out == f"No {type_}s.\n"
        assert ledger.json(f"{type_} list") == []
    assert ledger("belief list").out == "No such beliefs.\n"
    assert ledger("memory journal").out == "No such notes.\n"


def test_seat_narrows_tasks_entries_and_claims(ledger):
    for seat in ("amai", "bo"):
        ledger(f"task add for-{seat} Work")
        ledger(f"task claim for-{seat}", actor=seat)
        ledger(f"claim take {seat}.py --project shop", actor=seat)
    assert [row["name"] for row in ledger.json("task list --owner Bo")] == ["for-bo"]
    assert len(ledger.json("task list --status in-progress")) == 2
    assert [row["path"] for row in ledger.json("claim list --seat Bo")] == ["bo.py"]
    assert {entry["intent"]["actor"] for entry in ledger.json("log --actor Bo")} == {"bo"}


def test_memory_takes_its_seat_as_an_argument_or_a_flag(ledger):
    for words in ("slow one", "slow two"):
        ledger("remember", words, actor="bo")
    ledger("note hello", actor="bo")
    for command in ("memory list", "memory journal", "memory status"):
        assert ledger.json(command, "--seat", "bo") == ledger.json(command, "bo") != []
    ledger("memory list bo --seat amai", exits=2)
    assert len(ledger.json("recall slow -n 1", actor="bo")) == 1


def test_proposals_are_listed_like_approvals(ledger):
    opened = ledger.json("proposal open trim 'it helps' -- true")["seq"]
    ledger("proposal drop trim --why needless")
    assert ledger.json("proposal list") == []
    assert [row["stage"] for row in ledger.json("proposal list --all")] == ["dropped"]
    (then,) = ledger.json(f"proposal list --at {opened}")
    assert then["stage"] == "proposed"
    assert ledger.json(f"proposal show trim --at {opened}") == then


@pytest.mark.parametrize("flag", ["--out", "-o"])
def test_the_board_and_an_export_name_their_destination_alike(ledger, tmp_path, flag):
    ledger("export log", flag, "log.csv")
    assert "ledger.init" in (tmp_path / "log.csv").read_text()
    ledger("board", flag, "page")
    assert (tmp_path / "page" / "index.html").exists()


def test_waits_and_timeouts_take_seconds_or_a_duration(ledger):
    ledger("approval ask wipe Wipe? --wait 2m")
    ledger("query 'SELECT 1' --timeout 30s")
    for short in ("0.01", "0s"):
        ledger("approval wait wipe --timeout", short, exits=4)
    for command in ("fact set a 1 --wait", "approval wait wipe --timeout"):
        assert "1h30m" in ledger.json(command, "soon", exits=2)["message"]
        for wrong in ("-1", "nan", "400d"):
            assert ledger.json(command, wrong, exits=2)["code"] == "usage"


def test_the_policy_can_be_read_as_it_was(ledger):
    ledger("policy apply -", stdin="done: {needs_review: true}")
    assert [ledger.json(f"policy show --at {seq}")["version"] for seq in (1, 2)] == [0, 1]


def test_usage_lines_share_their_spelling():
    for path, command in reference.commands():
        context = click.Context(command)
        options = [record[0] for p in command.params if (record := p.get_help_record(context))]
        spelled = " ".join([*command.collect_usage_pieces(context), *options])
        assert not re.search("…|INTEGER|FLOAT|FOLDER", spelled), path


def test_a_wrong_subcommand_names_the_right_ones():
    assert "There are: list, place, retire" in cli("seat move amai mac-2", exits=2).err
    assert "did you mean claim?" in cli("task clam deploy", exits=2).err
    assert "ledger show task/NAME" in cli("task show deploy", exits=2).err
    assert "ledger show fact/NAME" in cli("fact show db.host", exits=2).err
    assert "There are: install" in cli("schedule show", exits=2).err


@pytest.mark.parametrize("command", ["task list", "task next", "task next --claim"])
def test_a_mistyped_goal_does_not_pass_for_a_finished_one(ledger, command):
    ledger("goal set launch Launch")
    assert "did you mean goal/launch?" in ledger(command, "--goal", "lanch", exits=1).err
    assert "does not exist" not in ledger(command, "--goal", "launch", exits=None).said


def test_placing_a_seat_on_a_machine_that_the_fleet_lacks_is_noticed(world, pinned):
    _, writer, follower = world.fleet(pinned=pinned)
    assert writer("seat place early mac-7").err == ""
    queued(follower, "fact set joins 1")
    settle(writer, follower)
    assert writer("seat place amai mac-2").err == ""
    assert writer("seat place later mac-7").err == ""
    assert "did you mean mac-2?" in writer("seat place bo mac2").err


def test_no_command_writes_among_the_ledgers_own_files(ledger):
    ledger("remember", "db-2 is slow")
    for folder in (".git/hooks", "State", "log/0000"):
        place = ledger.path / folder
        for command in ("memory export --format hermes", "board --out", "export state --out"):
            assert "ledger" in ledger(command, place / "x", exits=2).said
        assert not (place / "x").exists()


def test_the_next_task_is_the_same_from_python(ledger):
    ledger("goal set launch Launch")
    ledger("task add deploy Deploy --goal launch")
    with Ledger(ledger.path, actor="amai") as handle:
        with pytest.raises(NotFound, match="did you mean goal/launch"):
            handle.claim_next(goal="lanch")
        assert handle.claim_next(goal="Goal/Launch").subject == "task/deploy"
        assert handle.claim_next(goal="launch") is None
