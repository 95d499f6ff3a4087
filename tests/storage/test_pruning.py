"""`git gc --prune=now` beside writes: what it takes is put back, with no repair."""

import subprocess

import pytest

from tests.faults.disks import loose
from tests.harness import assert_one_log, settle


def prune_as_if_begun_before(clone, commit):
    """Leave what a real prune leaves, if it read the refs while they still named `commit`."""
    script = (
        f"mkdir -p ../old/refs/heads; echo {commit} > ../old/refs/heads/main; cp .git/HEAD ../old;"
        "GIT_DIR=../old GIT_OBJECT_DIRECTORY=.git/objects git prune --expire now"
    )
    clone.sh(script)
    clone.git("cat-file -e main", exits=1)


@pytest.mark.parametrize("first", ["fact set c 3", "verify", "backup", "why fact/a", "repair"])
def test_any_command_puts_back_what_was_pruned(world, first):
    hub, ledger = world.fleet(0, pinned=True)
    before = ledger.main
    ledger("fact set a 1")
    ledger("fact set b 2")
    prune_as_if_begun_before(ledger, before)
    ledger(first)
    ledger("backup")
    ledger.git("fsck --no-dangling")
    assert hub.main == ledger.main


def test_what_a_follower_has_fetched_is_put_back_or_fetched_again(world):
    _, writer, follower = world.fleet(pinned=True)
    before = follower.main
    writer("fact set a 1 --pushed")
    follower("sync")
    prune_as_if_begun_before(follower, before)
    follower("verify")

    writer("fact set b 2 --pushed")
    follower.git("fetch -q")
    loose(follower, "origin/main:log").unlink()
    settle(writer, follower)
    assert_one_log(writer, follower)
    follower.git("fsck --no-dangling")


def test_second_links_are_dropped_in_time_but_never_the_last_copy(ledger, later):
    ledger("fact set a 1")
    loose(ledger, "main~:log").unlink()
    later(3600)
    ledger("repair")
    assert not list(ledger.path.glob(".git/ledger/spare/*"))
    ledger.git("fsck --no-dangling")


def test_writes_and_syncs_beside_a_real_gc(world):
    _, writer, follower = world.fleet(pinned=True)
    loop = "until [ -e stop ]; do for c in mac-1 mac-2; do git -C $c gc -q --prune=now; done; done"
    accepted = []
    with subprocess.Popen(["sh", "-c", loop], cwd=world.folder, stderr=subprocess.DEVNULL):
        try:
            for number in range(20):
                # It exits 4 while the gc holds a lock on the refs, and may then be repeated.
                ran = writer(f"fact set f{number} 1", exits=None)
                assert ran.status in (0, 4), ran.said
                accepted += [f"f{number}"] * (ran.status == 0)
                for each in (writer, follower) if number % 4 == 0 else ():
                    ran = each("sync", exits=None)
                    assert ran.status in (0, 4), ran.said
        finally:
            (world.folder / "stop").touch()
    settle(writer, follower)
    assert_one_log(writer, follower)
    assert len(accepted) > 10
    assert set(accepted) <= {row["name"] for row in follower.json("fact list")}
