"""A hub that goes back to a backup, and what people are told when a write does not stand."""

import pytest

from tests.forgery import PAST_HOOKS
from tests.harness import Clone, assert_one_log, cut_off, process, settle
from tests.manual import run_page
from tests.sync.peers import back_up, peers


@pytest.fixture
def forked_fleet(world, counter):
    """mac-2 took over and worked. The hub then forgot it, and mac-1 did the same work again."""
    hub, old, new = world.fleet(pinned=True)
    restore = back_up(hub)
    new("takeover --why dead --force")
    for clone, value in ((new, "B"), (old, "A")):
        clone("fact set k", value, "--pushed")
        clone("run pay --pushed", *counter.command())
        if clone is new:
            restore()
    assert counter.runs == 2
    return old, new


def test_a_clone_stops_and_shows_both_histories(forked_fleet, alerts):
    _, new = forked_fleet
    heard, before = alerts(new), new.main
    said = new("sync", exits=3).err
    ours, theirs = said.split("and the hub has:")
    assert '{"value":"B"}' in ours and '{"value":"A"}' in theirs and "--keep ours" in theirs
    assert "--keep ours" in heard() and "--keep ours" in new("status").out
    assert "the hub has lost" in new("doctor", exits=1).out
    assert "--keep ours" in new("fact set more 1", exits=4).err
    assert new.main == before


def test_a_clone_that_has_stopped_vouches_only_for_what_the_hub_still_holds(world):
    hub, one, two = peers(world)
    shared = one.json("fact set a 1")["id"]
    restore = back_up(hub)
    lost = {"id": "lost", "kind": "fact.set", "subject": "fact/b", "data": {"value": 1}}
    one.submit(lost)
    restore()
    two("fact set b 2")
    one("sync", exits=3)
    assert one.json("receipt", shared)["status"] == "accepted"
    assert "--keep ours" in one("receipt lost", exits=4).err
    assert one.submit(lost, exits=4)[0]["status"] == "queued"
    assert one.json("status")["backup"]["unpushed"] == 1
    one("sync", exits=3)
    one("sync --keep ours")
    assert one.json("status")["backup"]["unpushed"] == 0
    assert one.submit(lost)[0]["status"] == one.json("receipt lost")["status"] == "accepted"


@pytest.mark.parametrize(("side", "kept", "lost"), [("ours", "B", "A"), ("hub", "A", "B")])
def test_a_person_chooses_and_is_told_what_was_overruled(forked_fleet, alerts, side, kept, lost):
    old, new = forked_fleet
    heard = alerts(old)
    new("sync --keep", side)
    for _ in range(2):
        settle(old, new)
    assert_one_log(old, new)
    assert old.fields("fact/k") == {"value": kept}
    (line,) = (row["text"] for row in new.json("status")["overruled"] if row["subject"] == "fact/k")
    assert f'{{"value":"{lost}"}}' in line and f"value = {kept}" in line
    assert heard().count(line) == heard().count("effect/pay ran twice") == 1
    assert "ledger effect resolve pay" in old("doctor", exits=1).out
    writer = new if side == "ours" else old
    writer("effect resolve pay succeeded --why refunded")
    writer("fact set k", lost, "--expect", 1, "--why", "mine")
    status = writer.json("status")
    assert status["ran_twice"] == []
    assert [row["kind"] for row in status["overruled"]] == ["ledger.takeover"] * (side == "hub")
    assert writer.rejected("effect resolve pay failed --why again") == "bad-transition"


@pytest.mark.parametrize("command", ["takeover --why mine --force", "handover mac-1"])
def test_an_overruled_change_of_writer_is_reported_for_a_day(world, alerts, later, command):
    hub, one, two = peers(world)
    heard, restore = alerts(two), back_up(hub)
    one(command)
    restore()
    two("fact set a 1")
    one("sync --keep hub")
    two("sync")
    (row,) = two.json("status")["overruled"]
    assert "any = true" in row["text"] and f"`ledger {command.split()[0]}` again" in row["text"]
    assert heard().count(row["text"]) == 1
    later(86400)
    assert two.json("status")["overruled"] == []


@pytest.mark.parametrize("queued", [False, True])
def test_a_write_that_names_a_version_given_up_is_rejected_and_not_overruled(world, queued):
    hub, one, two = peers(world)
    restore = back_up(hub)
    one("fact set k lost", actor="amai")
    restore()
    two("fact set k kept")
    one("sync --keep hub")
    one("news", exits=None)
    write = "fact set k mine --expect 1 --why late"
    if queued:
        with cut_off(one):
            one(write + " --wait 0", exits=4)
        one("sync")
    else:
        assert one.rejected(write) == "diverged"
    one("board --out board")
    board = (world.folder / "board/index.html").read_text()
    assert ("was queued, and then rejected" in board) == queued
    news = one("news", exits=None).out
    assert [row["actor"] for row in one.json("status")["overruled"]] == ["amai"]
    assert ("that was queued, and is now rejected" in news) == queued
    assert ": that was overruled" not in news
    assert [row["seat"] for row in one.json("digest")["rescues"]] == ["amai"]


def test_a_write_that_a_restored_inbox_has_decided_otherwise_is_reported(world, alerts, counter):
    """The backup holds the start as still waiting, so the other side decides it without a basis."""
    hub, one, two = peers(world)
    heard = alerts(one)
    lock = hub.path / "hooks/update"
    lock.parent.mkdir(exist_ok=True)
    lock.write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
    lock.chmod(0o755)
    one("run pay --wait 0", *counter.command(), actor="amai", exits=4)
    lock.unlink()
    restore = back_up(hub)
    one("run pay", *counter.command(), actor="amai")
    restore()
    two("run pay", *counter.command())
    assert counter.runs == 2
    one("sync --keep hub")
    settle(one, two)
    assert_one_log(one, two)
    (row,) = two.json("status")["overruled"]
    assert (row["kind"], row["actor"]) == ("effect.start", "amai")
    assert heard().count(row["text"]) == heard().count("effect/pay ran twice") == 1
    assert "was overruled" in one("news", actor="amai", exits=None).out


def test_the_runbook_for_a_restored_hub(forked_fleet, home):
    old, new = forked_fleet
    (home / "ledger").symlink_to(new.path)
    run_page("docs/fleet.md", "The hub was restored from a backup")
    old("sync")
    assert old.fields("fact/k") == {"value": "B"}


def test_a_hub_that_is_only_behind_is_put_right_even_by_a_fetch(world, alerts):
    hub, one, two = peers(world)
    heard, restore = alerts(one), back_up(hub)
    one("fact set a 1")
    restore()
    one("sync --fetch")
    assert hub.main == one.main and "has put them back" in heard()
    assert two.rejected("fact set a 2") == "expect-required"


def test_one_choice_is_enough_for_every_clone(world):
    hub, one, two, three = peers(world, 3)
    restore = back_up(hub)
    one("fact set a 1")
    two("sync --fetch")
    restore()
    three("fact set b 1")
    for clone in (one, two):
        assert clone.json("sync", exits=3)["code"] == "hub-diverged"
    one("sync --keep hub")
    for clone in (two, three, one):
        clone("sync")
    assert_one_log(one, two, three)
    assert three.fields("fact/a") == three.fields("fact/b")


def test_a_later_heal_does_not_bring_back_the_longer_history_that_was_given_up(world):
    hub, one, two = peers(world)
    restore = back_up(hub)
    one("fact set k kept")
    restore()
    for name in "kxyz":
        two("fact set", name, "lost")
    two.sh("echo mine > mine.md; git add mine.md; git commit -q --no-verify -m mine")
    two("sync")
    one("sync --keep ours")
    process(["git", "clone", "-q", hub.path, "web"])
    Clone(world.folder / "web").sh("echo >> state/current.json; git commit -qam x; git push -q")
    for clone in (two, one):
        clone("sync")
    assert_one_log(one, two)
    assert (one.fields("fact/k"), one.fields("fact/z")) == ({"value": "kept"}, {"value": "lost"})


@pytest.mark.parametrize("again", ["restored twice", "reported by a follower"])
def test_a_second_heal_of_one_commit_leaves_void_what_the_first_gave_up(world, again):
    hub, writer, other = world.fleet(pinned=True)
    restore = back_up(hub)
    other("takeover --why dead --force")
    restore()
    writer("fact set k lost --pushed")
    given_up, restore = hub.main, back_up(hub)
    other("sync --keep ours")
    if again == "restored twice":
        restore()
        other("sync --keep ours")
    else:
        writer("sync")
        writer.git(f"{PAST_HOOKS} reset -q --hard", given_up)
        writer("repair")
    for _ in range(2):
        settle(writer, other)
    heals = [e["intent"] for e in other.entries() if e["intent"]["kind"] == "ledger.heal"]
    assert [heal["subject"] for heal in heals] == [f"violation/{given_up[:12]}"] * 2
    assert given_up in other.fields(heals[0]["subject"])["voids"]
    assert_one_log(writer, other, world.clone(hub, "mac-9"))


def test_a_cut_off_writer_builds_nothing_on_a_claim_that_is_queued(world):
    _, writer, follower = world.fleet(pinned=True)
    follower("task add t T --wait 0", exits=4)
    writer("sync")
    with cut_off(writer):
        claim = writer.json("task claim t --wait 0", actor="amai", exits=4)
        assert f"ledger receipt {claim['id']}" in writer("brief", actor="amai").out
        assert writer.json("status", actor="amai")["unconfirmed"][0]["id"] == claim["id"]
        writer("task done t --wait 0", actor="amai", exits=4)
        writer("fact set other 1", actor="amai")
    writer("sync")
    assert "Not yours yet" not in writer("brief", actor="amai").out
    assert "no watcher runs here" in follower("takeover --why dead --force").err


@pytest.mark.parametrize("keep", [-5, 0, "a line"])
def test_a_damaged_parcel_is_kept_and_reported_and_holds_nothing_up(world, keep):
    _, one = peers(world, 1)
    facts = [{"kind": "fact.set", "subject": f"fact/{n}", "data": {"value": n}} for n in "ab"]
    with cut_off(one):
        one.submit(*facts, flags="--atomic --wait 0", exits=4)
    (parcel,) = one.path.glob(".git/ledger/outbox/*.jsonl")
    whole = parcel.read_bytes()
    cut = whole[: whole.index(b"\n") + 1 if keep == "a line" else keep]
    parcel.write_bytes(cut)
    assert str(parcel) in one("fact set c 1").err
    assert str(parcel) in one("doctor", exits=1).out
    assert one.json("status")["damaged_outbox"] == [str(parcel)] and parcel.read_bytes() == cut
    assert [e["intent"]["subject"] for e in one.entries()[1:]] == ["fact/c"]
