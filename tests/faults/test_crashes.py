"""A crash, a failed call or a power cut at each step of each path. The next command carries on.

The suite takes an even sample of the steps. With LEDGER_TESTS_LONG=1 it takes them all.
"""

import os
from collections.abc import Callable
from itertools import cycle, product
from typing import NamedTuple

import pytest

from ledger.storage.replica import saved_edits
from tests.faults.disks import Saved, power_cut
from tests.faults.interrupting import DIED, LONG, at_step, fail, forked
from tests.forgery import commit_past_hooks
from tests.harness import Clone, settle

SAMPLED_STEPS = 2
BLOWS = os.environ.get("LEDGER_TESTS_BLOWS", "crash,failure,power")


class Scene(NamedTuple):
    victim: Clone
    command: str
    carry_on: Callable[[], None]
    """Runs what a user would run next, and asserts what must then hold."""
    by_hand: bool = False
    """Something really was edited, so a heal or a copy set aside is no false alarm."""


def accepted(clone, subject):
    named = (e for e in clone.entries() if e["intent"]["subject"] == subject)
    return sum(entry["receipt"]["status"] == "accepted" for entry in named)


def write(world):
    ledger = world.ledger()
    ledger("task add a A")
    ledger("task claim a")
    (world.folder / "proof.txt").write_text("it works\n")
    command = "task prove a works --evidence proof.txt --key once"

    def carry_on():
        ledger(command)
        assert accepted(ledger, "task/a") == 3
        assert ledger("record get proof.txt").out == "it works\n"

    return Scene(ledger, command, carry_on)


def delivery(world):
    _, writer, follower = world.fleet(pinned=True)
    writer("task add a A --pushed")
    (world.folder / "proof.txt").write_text("it works\n")
    command = "record add proof.txt --wait 0 --key once"

    def carry_on():
        follower(command, exits=4)
        settle(writer, follower)
        assert follower("record get proof.txt").out == "it works\n"

    return Scene(follower, command, carry_on)


def drain(world):
    _, writer, follower = world.fleet(pinned=True)
    for name in "ab":
        follower(f"task add {name} Title --wait 0", exits=4)
    follower.sh("echo theirs > notes.md; git add notes.md; git commit -qm notes; git push -q")
    writer("task add c Title")

    def carry_on():
        writer("sync")
        follower("sync")
        assert [accepted(follower, f"task/{name}") for name in "abc"] == [1, 1, 1]
        assert (writer.path / "notes.md").read_text() == "theirs\n"

    return Scene(writer, "sync", carry_on)


def takeover(world):
    _, old, new = world.fleet(pinned=True)
    new("task add a A --wait 0", exits=4)
    command = "takeover --why dead --force"

    def carry_on():
        new(command)
        old("sync")
        assert (old.entries()[-1]["epoch"], accepted(old, "task/a")) == (2, 1)

    return Scene(new, command, carry_on)


def rescue(world):
    _, old, new = world.fleet(pinned=True)
    old("fact set a 1 --pushed")
    old("fact set a 2 --expect 1 --why next")
    old("fact set a 3 --expect 2 --why next")
    old.sh("echo mine > notes.md; git add notes.md; git commit -qm notes")
    new("takeover --why dead --force")

    def carry_on():
        settle(new, old)
        assert (accepted(new, "fact/a"), new.fields("fact/a")) == (3, {"value": "3"})
        assert (new.path / "notes.md").read_text() == "mine\n"
        assert old.json("status")["role"] == "follower"

    return Scene(old, "sync", carry_on)


def repair(world):
    ledger = world.ledger()
    ledger("seat place amai mac-3")
    ledger.edit("state/current.json", "mac-3", "committed-by-hand")
    commit_past_hooks(ledger)
    ledger.edit("state/current.json", "committed-by-hand", "typed-by-hand")

    def carry_on():
        ledger("fact set a 1")
        assert ledger.view("current")["seats"]["amai"]["machine"] == "mac-3"
        assert sum(e["intent"]["kind"] == "ledger.heal" for e in ledger.entries()) == 1
        kept = ledger.path.glob(".git/ledger/set-aside/*/state/current.json*")
        assert any("typed-by-hand" in file.read_text() for file in kept)

    return Scene(ledger, "repair", carry_on, by_hand=True)


def crash(scene, step):
    ran = forked(scene.victim, scene.command, watch=at_step(step))
    assert ran.status == DIED or step > 20
    return ran


def failure(scene, step):
    ran = forked(scene.victim, scene.command, watch=at_step(step, fail))
    assert ran.status in (0, 4), ran.said
    return ran


def power(scene, step):
    return power_cut(scene.victim, scene.command, step=step)


def steps_of(scene):
    """An `f` for each flush, and a dot for each other step."""

    def mark(event, _):
        os.write(tally, b"f" if event == "os.fsync" else b".")

    reader, tally = os.pipe()
    assert forked(scene.victim, scene.command, watch=mark).status in (0, 4)
    os.close(tally)
    with open(reader, "rb") as marks:
        return marks.read().decode()


def plan(steps):
    assert len(steps) > 30
    blows = [blow for blow in (crash, failure, power) if blow.__name__ in BLOWS]
    if not LONG:
        sample = range(len(steps), 0, -len(steps) // (SAMPLED_STEPS * len(blows)))
        return list(zip(cycle(reversed(blows)), sample))
    # Only a power cut can tell the moments before and after a flush apart.
    every = product(blows, range(len(steps) + 1))
    return [(blow, at) for blow, at in every if blow is not crash or steps[at : at + 1] != "f"]


@pytest.mark.parametrize("path", [write, delivery, drain, takeover, rescue, repair])
def test_the_next_command_carries_on_unaided(world, path):
    scene = path(world)
    hubs = [Clone(hub) for hub in world.folder.glob("*.git")]
    saved = Saved(world.folder / "saved", [*world.clones, *hubs])
    saved.restore()
    for blow, step in plan(steps_of(scene)):
        print(f"{blow.__name__} at step {step}")
        saved.restore()
        ran = blow(scene, step)
        scene.carry_on()
        check(world, scene, ran, files_were_cut=blow is power)


def check(world, scene, ran, *, files_were_cut):
    victim = scene.victim
    entries = victim.entries()
    acknowledged = {line["id"] for line in ran.lines if "id" in line}
    assert acknowledged <= {entry["intent"]["id"] for entry in entries}
    assert all(clone.entries() == entries for clone in world.clones)
    assert not list(victim.path.glob(".git/ledger/outbox/*.jsonl"))
    victim.assert_sound()
    assert victim.git("status --porcelain").out == ""
    if not scene.by_hand:
        assert not any(entry["intent"]["kind"] == "ledger.heal" for entry in entries)
        assert files_were_cut or not saved_edits.folders(victim.path / ".git/ledger")
