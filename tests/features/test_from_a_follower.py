"""From a follower, and after a restore."""

import shutil
import subprocess

import pytest

from tests.harness import cli, crash, eventually, queued, settle


@pytest.fixture
def fleet(world, pinned):
    return world.fleet(pinned=pinned)[1:]


@pytest.fixture
def pinned_fleet(world):
    """For what happens between a follower's delivery and the writer's answer."""
    return world.fleet(pinned=True)[1:]


def test_a_start_that_was_queued_is_run_by_the_repeat_and_once(pinned_fleet, counter):
    writer, follower = pinned_fleet
    run = ["run pay --wait 0", *counter.command("echo paid; exit 7")]
    for _ in range(2):
        assert follower.json(*run, exits=4)["status"] == "queued"
    settle(writer, follower)
    assert counter.runs == 0
    assert follower.json("status")["effects"][0]["standing"] == "not_begun"
    assert writer.json(*run, exits=4)["code"] == "in-doubt"
    assert follower(*run, exits=7).out == "paid\n"
    assert follower.json("status")["effects"][0]["standing"] == "reported"
    assert "in the outbox" in follower("run pay --idempotent --wait 0", *run[1:], exits=4).err
    writer("sync")
    assert writer(*run, exits=7).out == follower(*run, exits=7).out == "paid\n"
    assert counter.runs == 1


def test_a_plan_that_went_stale_after_its_start_was_accepted_does_not_run(pinned_fleet, counter):
    writer, follower = pinned_fleet
    writer("fact set host a --pushed")
    follower("sync")
    run = ["run pay --wait 0 --cite fact/host", *counter.command()]
    follower(*run, exits=4)
    writer("sync")
    writer("fact set host b --expect 1 --why moved --pushed")
    assert follower.rejected(*run) == "stale-cite"
    writer("sync")
    assert (writer.fields("effect/pay")["status"], counter.runs) == ("not_run", 0)
    writer(*run)
    assert counter.runs == 1


def test_callers_on_three_machines_share_one_run(world, pinned, counter, watch):
    _, writer, *followers = world.fleet(2, pinned=pinned)
    if pinned:
        watch(writer)
    run = ["run pay --wait 60 --idempotent", *counter.command("sleep 0.5; echo paid")]
    callers = [clone.start(*run) for clone in (*followers, writer) for _ in range(2)]
    assert [(c.communicate()[0], c.returncode) for c in callers] == [("paid\n", 0)] * 6
    assert counter.runs == 1


def test_a_follower_asks_waits_acts_and_is_woken(fleet, watch, alerts, counter, tmp_path):
    writer, follower = fleet
    sent = alerts(writer)
    writer("seat place amai mac-2")
    queued(follower, "approval ask wipe May?", *counter.command(), actor="amai")
    waiter = follower.start("approval wait wipe", actor="amai")
    watch(writer)
    eventually(lambda: "amai asks for the approval wipe" in sent())
    writer("approval grant wipe --wait 60")
    assert waiter.communicate()[0] == "approval/wipe is granted by ops\n"
    follower("run --approval wipe --wait 60", *counter.command(), actor="amai")
    follower("wake via amai --command", f"touch {tmp_path}/woken")
    wake = writer.json("wake set amai --when effect/none --pushed --wait 60")["subject"]
    writer("run none --wait 60 -- true")
    follower("sync")
    watch(follower)
    eventually(lambda: writer.fields(wake)["status"] == "fired")
    assert counter.runs == 1 and (tmp_path / "woken").exists()


def test_a_repeat_after_exit_4_is_the_same_request(fleet):
    writer, follower = fleet
    writer("seat place amai mac-2")
    writer("task add t T")
    settle(writer, follower)
    for words, status in (
        ("message send ops Hi --due 1h", 0),
        ("wake set amai --at 'in 1h'", 0),
        ("claim take src --project shop", 0),
        ("task claim t --ttl 1h", 0),
        ("task done t --check 'echo $$; false'", 1),
        ("task done t --check 'echo $$'", 0),
    ):
        first = queued(follower, words, actor="amai")
        settle(writer, follower)
        again = follower(f"--json {words} --wait 0", actor="amai", exits=status).json
        assert again["id"] == first["id"]
    assert len(writer.json("message list")) == len(writer.json("wake list")) == 1


def test_everything_survives_the_loss_of_the_writer(world, pinned, counter, tmp_path):
    hub, writer = world.fleet(0, pinned=pinned)
    command = crash(writer, "pay", counter)
    writer("run build -- echo built")
    writer("approval ask wipe May? -- true", actor="amai")
    writer("message send amai Review --due 1h")
    writer("claim take src --project shop", actor="amai")
    writer("backup")
    shutil.rmtree(writer.path)
    cli("restore --machine mac-1 --takeover --force", hub.path, tmp_path / "new")
    new = world.adopt(tmp_path / "new")
    assert new("run build -- echo built").out == "built\n"
    assert "in doubt" in new("status").out
    assert new.json("run pay --wait 0", *command, exits=4)["code"] == "in-doubt"
    new("run pay --idempotent --wait 0", *command)
    assert counter.runs == 2 and len(set(counter.keys)) == 1
    new("approval grant wipe")
    new("run --approval wipe -- true", actor="amai")
    assert len(new.json("message inbox", actor="amai")) == 1
    assert new.rejected("claim take src/a.py --project shop") == "taken"


@pytest.mark.parametrize("failed_before", [False, True])
def test_an_effect_that_ran_on_an_overruled_history_does_not_run_again(
    world, counter, tmp_path, failed_before
):
    _, writer, heir = world.fleet(pinned=True)
    command = counter.command("cat receipt")
    writer("fact set host a --pushed")
    if failed_before:
        writer("run pay --pushed", *command, exits=1)
    (tmp_path / "receipt").write_text("paid")
    writer("run pay --retry --cite fact/host", *command)
    heir("takeover --force --why gone")
    heir("fact set host b --expect 1 --why moved --pushed")
    settle(heir, writer)
    assert heir("run pay --retry", *command).out == "paid"
    assert counter.runs == 1 + failed_before


def test_an_outcome_is_logged_although_its_seat_has_moved(fleet):
    writer, follower = fleet
    queued(follower, "fact set joined yes")
    writer("seat place amai mac-1")
    settle(writer, follower)
    runner = writer.start(
        "run x -- sh -c 'echo ready; read a'", actor="amai", stdin=subprocess.PIPE
    )
    runner.stdout.readline()
    writer("seat place amai mac-2 --expect 1 --why moved")
    runner.communicate("go\n")
    assert (runner.returncode, writer.fields("effect/x")["status"]) == (0, "succeeded")


def test_a_queued_outcome_stands_although_its_output_is_refused(pinned_fleet, counter):
    writer, follower = pinned_fleet
    run = ["run x --wait 0", *counter.command("echo out; exit 3")]
    follower(*run, exits=4)
    writer("sync")
    follower(*run, exits=3)
    data = {"roles": {"all": {"members": ["*"], "kinds": ["effect.*"]}}}
    writer.submit({"kind": "policy.set", "subject": "policy/main", "data": data})
    writer("sync")
    assert writer.fields("effect/x").items() >= {"exit": 3, "cut": True}.items()


def test_a_wait_hears_a_grant_that_is_a_machines_first_write(fleet):
    writer, follower = fleet
    writer("approval ask x May? --pushed", actor="amai")
    follower("approval grant x --wait 0", exits=None)
    writer("approval wait x --timeout 0")


def test_a_start_queued_with_the_hub_away_is_run_by_the_repeat_and_once(world, counter):
    _, one, two = world.fleet()
    command = counter.command("echo paid; exit 7")
    assert queued(two, "run pay", *command)["status"] == "queued"
    settle(one, two)
    assert counter.runs == 0
    assert one.json("run pay --wait 0", *command, exits=4)["code"] == "in-doubt"
    assert (
        two("run pay", *command, exits=7).out == one("run pay", *command, exits=7).out == "paid\n"
    )
    assert counter.runs == 1


def test_a_queued_start_does_not_run_once_another_machine_has_made_it_stale(world, counter):
    _, one, two = world.fleet()
    one("fact set host a")
    two("sync")
    queued(two, "run pay --cite fact/host", *counter.command())
    two("sync")
    one("fact set host b --expect 1 --why moved")
    assert two.rejected("run pay --cite fact/host", *counter.command()) == "stale-cite"
    assert counter.runs == 0
