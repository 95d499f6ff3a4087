"""A machine that is restored under its old name leaves a dead clone behind."""

from tests.harness import cli, settle


def test_a_writer_that_has_long_been_silent_is_not_seen_by_a_restore(world, skew):
    hub, _ = world.fleet(0, pinned=True)
    cli("restore", hub.path, "too-soon", "--takeover", exits=1)
    skew(3600)
    cli("restore", hub.path, "fresh", "--machine", "mac-1", "--takeover")
    assert world.adopt(world.folder / "fresh").json("status")["role"] == "writer"


def test_a_handover_never_goes_to_the_dead_clone(world, skew):
    hub, writer, dead = world.fleet(pinned=True)
    dead("sync")
    writer("sync")
    skew(3 * 3600)
    cli("restore", hub.path, "again", "--machine", "mac-2")
    again = world.adopt(world.folder / "again")
    again("sync")
    assert "several clones" not in writer("fleet --fresh").err
    writer("handover mac-2")
    assert again.json("sync")["role"] == "writer"
    assert "by its id" in again("handover mac-2", exits=2).err


def test_a_follower_that_has_synced_shows_no_lag(world):
    _, writer, follower = world.fleet(pinned=True)
    follower("sync")
    writer("fact set a 1")
    settle(writer, follower)
    assert [row["lag"] for row in writer.json("fleet --fresh")] == [0, 0]


def test_the_next_task_is_picked_from_a_fresh_copy(world, skew):
    _, writer, follower = world.fleet(pinned=True)
    writer("task add a A --pushed")
    skew(60)
    assert follower.json("task next --claim --wait 0.5", exits=4)["subject"] == "task/a"
