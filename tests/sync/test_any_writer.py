"""Any machine writes: the hub's main decides who was first."""

import json
import time
from itertools import count
from unittest import mock

import pytest

from ledger.kernel.model.machine import SKEW_SECONDS
from ledger.kernel.rules import decide
from ledger.storage.git.program import Git, GitFailed
from tests.faults.interrupting import DIED, LONG, at_step, forked
from tests.harness import Clone, assert_one_log, cli, cut_off, process
from tests.promises.test_upgrade import older_release
from tests.simulation.weather import is_landmark
from tests.sync.peers import exchanges, peers, refusing


def still_clock():
    """So that "just now" holds however slow this machine is."""
    return mock.patch.object(time, "time", return_value=time.time())


def asked(clone, kind):
    return [e for e in clone.entries() if e["intent"]["kind"] == kind]


def test_accepted_means_that_the_hub_holds_it_and_needs_no_other_machine(world):
    hub, one, two = peers(world)
    one("task add t T")
    assert hub.main == one.main
    assert two.json("task claim t", actor="bo")["status"] == "accepted"
    assert hub.main == two.main
    assert one.rejected("task claim t", actor="amai") == "taken"
    assert one.json("status", actor="amai")["rejected"] == []  # It has heard that.
    assert one.json("status")["role"] == "peer"
    assert not one.json("schedule install --print")["watch"]


def test_an_uncontended_write_makes_one_exchange_after_a_fetch_and_at_most_three(world, later):
    _, one, two = peers(world)
    with still_clock(), exchanges() as made:
        one("sync")
        made.clear()
        one("fact set a 1")
        assert made == ["push"]
        two("fact set b 1")
        made.clear()
        one("fact set c 1")
        assert made == ["push", "fetch", "push"]
    later(6)
    with exchanges() as made:
        one("fact set d 1")
    assert made == ["fetch", "push"]


def test_without_the_hub_a_write_is_pending_and_the_next_read_decides_it(world, later):
    hub, one, two = peers(world)
    one("task add t T")
    with cut_off(one):
        queued = one.json("task claim t --wait 0", actor="amai", exits=4)
        assert one.fields("task/t")["status"] == "todo"
        assert "task.claim task/t" in one("brief", actor="amai").out.split("Pending")[1]
        assert one.main == hub.main
    two("task claim t", actor="bo")
    later(200)
    (lost,) = one.json("status", actor="amai")["rejected"]
    assert (lost["id"], lost["code"]) == (queued["id"], "taken")


def test_a_loser_decides_again_and_its_candidate_is_never_seen(world):
    _, one, two = peers(world)
    one("task add t T")
    rivals = [lambda: two("task claim t", actor="bo")]

    def lose_once(push):
        assert one.fields("task/t")["status"] == "todo" or not rivals
        if rivals:
            rivals.pop()()
        return push()

    with exchanges(lose_once):
        assert one.rejected("task claim t", actor="amai") == "taken"
    assert [e["receipt"]["status"] for e in asked(one, "task.claim")] == ["accepted", "rejected"]


def test_a_machine_that_always_loses_is_decided_by_the_winner(world, later):
    _, slow, quick = peers(world)
    numbers = count()

    def always_lose(push):
        later(6)
        quick(f"fact set q{next(numbers)} 1")
        return push()

    with exchanges(always_lose):
        assert slow.json("fact set slow 1 --wait 0")["status"] == "accepted"
    assert slow.git("log -1 --format=%ce --grep=fact/slow").out.strip() == "ledger@mac-2"


def test_the_id_says_what_became_of_a_push_whose_answer_is_lost(world):
    _, one = peers(world, 1)

    def lose_answer(push):
        push()
        raise GitFailed("push", "the connection was reset")

    with exchanges(lose_answer):
        assert one.json("fact set a 1 --wait 0")["status"] == "accepted"
    assert len(asked(one, "fact.set")) == 1


def test_task_next_moves_on_after_a_loss_and_is_queued_only_once(world):
    _, one, two = peers(world)
    for name in "abcd":
        one("task add", name, name)
    rivals = [lambda: two("task next --claim", actor="bo")]
    with exchanges(lambda push: (rivals and rivals.pop()(), push())[1]):
        assert one.json("task next --claim", actor="amai")["subject"] == "task/b"
    with cut_off(one):
        first = one.json("task next --claim --wait 0", actor="cy", exits=4)
        one("fact set between 1 --wait 0", actor="cy", exits=4)
        assert one.json("task next --claim --wait 0", actor="cy", exits=4)["id"] == first["id"]
        assert one.json("task next --claim --wait 0", actor="di", exits=4)["subject"] == "task/d"
    assert one.json("task next --claim", actor="cy")["id"] == first["id"]
    assert one.fields("task/c")["owner"] == "cy"


def test_a_read_refreshes_only_an_old_copy(world):
    _, one, two = peers(world)
    two("sync")
    one("fact set a 1")
    state = two.path / ".git/ledger/hub.json"
    for age, status in ((0, 1), (31, 0)):
        state.write_text(
            json.dumps(json.loads(state.read_text()) | {"fetched_at": time.time() - age})
        )
        two("show fact/a", exits=status)


def test_a_checkpoint_does_not_touch_the_network(world):
    _, one = peers(world, 1)
    with exchanges() as made:
        assert one.json("checkpoint", "half way", actor="amai")["status"] == "queued"
    assert made == []
    one("backup")
    assert len(asked(one, "checkpoint.save")) == 1


def test_the_mode_changes_both_ways_and_what_waited_is_decided(world):
    _, one, two = world.fleet(pinned=True)
    two("fact set early 1 --wait 0", exits=4)
    assert two.json("handover --any", exits=1)["code"] == "not-writer"
    one("handover --any")
    assert two.json("fact set a 1")["status"] == "accepted"
    assert "Any machine writes already" in two("handover --any").out
    two("handover mac-1")
    two("fact set b 1 --wait 0", exits=4)
    one("sync")
    assert one.fields("ledger/writer").keys() == {"clone", "machine", "epoch"}
    assert [e["intent"]["subject"][5:] for e in asked(one, "fact.set")] == ["early", "a", "b"]
    for arguments in ("", "mac-2 --any"):
        assert "--any" in one(f"handover {arguments}", exits=2).err


def test_revision_1_is_told_to_upgrade_first(world):
    _, one = world.fleet(0, revision=1, pinned=True)
    before = one.main
    assert "ledger upgrade" in one("handover --any", exits=1).err
    assert one.main == before


def test_with_no_remote_yet_a_write_waits_for_one(world):
    cli("init solo --writer any")
    solo = world.adopt(world.folder / "solo")
    assert "git remote add" in solo("fact set a 1", exits=4).err
    solo.git("remote add origin", world.hub().path)
    assert solo.json("fact set a 1")["status"] == "accepted"
    assert len(asked(solo, "fact.set")) == 1


def test_any_clone_heals_the_hub_and_users_commits_are_merged(world):
    hub, one, two = peers(world)
    one("fact set a 1")
    process(["git", "clone", "-q", hub.path, "web"])
    Clone(world.folder / "web").sh(
        "echo x >> state/current.json; echo web > web.md; git add -A; git commit -qm x; git push -q"
    )
    two.sh("echo mine > mine.md; git add mine.md; git commit -q --no-verify -m mine")
    assert "healed the hub" in two("fact set b 1").err
    one("sync")
    assert_one_log(one, two)
    assert len(asked(one, "ledger.heal")) == 1
    assert [(one.path / name).read_text() for name in ("web.md", "mine.md")] == ["web\n", "mine\n"]


def test_a_rate_limit_is_named_and_every_command_keeps_the_pause(world, later):
    hub, one = peers(world, 1)
    with still_clock():
        with refusing(hub, "You have exceeded a secondary rate limit"):
            assert "limiting the rate" in one("fact set a 1 --wait 0", exits=4).err
        with exchanges() as made:
            assert "That pause ends in" in one("fact set b 1 --wait 0", exits=4).err
    assert made == []
    later(6)
    one("fact set c 1")
    assert len(asked(one, "fact.set")) == 3


def test_a_refusal_is_named_and_not_hammered(world):
    hub, one = peers(world, 1)
    with refusing(hub, "you may not push here"), exchanges() as made:
        said = one("fact set a 1 --wait 0", exits=4).err
    assert "refused the push" in said and "you may not push here" in said
    assert made.count("push") <= 3


@pytest.mark.parametrize(("ahead", "status"), [(SKEW_SECONDS - 20, 1), (SKEW_SECONDS + 20, 0)])
def test_anothers_claim_lapses_only_beyond_the_skew(world, skew, ahead, status):
    _, one, two = peers(world)
    take = {"kind": "claim.take", "data": {"project": "app", "paths": ["a"], "ttl_seconds": 60}}
    one.submit(take | {"subject": "claim/amai"}, actor="amai")
    skew(60 + ahead)
    two.submit(take | {"subject": "claim/bo"}, actor="bo", exits=status)


def test_a_fast_clock_is_named_in_an_alert_and_in_fleet(world, skew, alerts):
    _, one, two = peers(world)
    heard = alerts(one)
    one("alert set --language zh")
    skew(7260)
    two("fact set a 1")
    skew(0)
    one("fact set b 1")
    assert heard().count("mac-2 的时钟比 mac-1 至少快 2 小时") == 1
    rows = {row["machine"]: row for row in one.json("fleet")}
    assert 7200 < rows["mac-2"]["skew"] <= 7260
    assert rows["mac-2"]["release"] == cli("--version").out.split()[1]
    assert rows["mac-1"]["last_write"] == one.entries()[-1]["clock"]
    assert "clock of mac-2" in one("doctor", exits=1).out


def test_an_alert_goes_out_once_from_a_machine_that_has_an_address(world, alerts):
    _, one, two, three = peers(world, 3)
    heard = [alerts(two)]
    assert "only one machine can alert, mac-2" in two("doctor").out
    heard.append(alerts(three))
    one("approval ask wipe", "Wipe staging?", actor="amai")
    for clone in (two, three, two):
        clone("sync")
    assert [each().count("asks for the approval wipe") for each in heard] == [1, 0]
    assert "can alert" not in two("doctor").out


def test_a_wake_is_fired_once_by_a_machine_that_has_the_route(world, counter, later):
    _, home, other = peers(world)
    home("seat place amai mac-1")
    for clone in (home, other):
        clone("wake via amai --command", f"echo {clone.path.name} >> {counter.file}")
    home("wake set amai --when fact/build")
    home("fact set build 1")
    other("sync")
    assert counter.keys == []  # The seat's own machine comes first.
    later(400)
    for clone in (other, home):
        clone("sync")
    assert counter.keys == ["mac-2"]


def test_after_a_kill_at_any_step_the_others_write_unaided(world):
    _, victim, other = peers(world)
    counts = (lambda *_: True) if LONG else is_landmark
    for step in count():
        ran = forked(victim, f"fact set v{step} 1", watch=at_step(step, counts=counts))
        assert other.json(f"fact set o{step} 1 --wait 0")["status"] == "accepted"
        victim(f"fact set w{step} 1 --wait 0")
        if ran.status != DIED:
            break
    subjects = [e["intent"]["subject"] for e in asked(victim, "fact.set")]
    assert step > 5 and len(subjects) == len(set(subjects)) and f"fact/v{step}" in subjects


def test_a_lock_that_a_killed_push_left_on_the_hub_stops_nobody(world):
    hub, one = peers(world, 1)
    (hub.path / "refs/heads/main.lock").touch()
    assert one.json("fact set a 1")["status"] == "accepted"


def test_a_hub_that_takes_no_forced_push_still_gets_a_losers_inbox(world, later):
    hub, slow, quick = peers(world)
    hub.git("config receive.denyNonFastForwards true")
    numbers = count()
    with exchanges(lambda push: (later(6), quick(f"fact set q{next(numbers)} 1"), push())[-1]):
        assert slow.json("fact set slow 1 --wait 0")["status"] == "accepted"


def test_a_clone_on_an_older_release_delivers_to_peers(world):
    hub, writer, old = world.fleet(revision=1, pinned=True)
    for command in ("upgrade --force", "handover --any"):
        writer(command)
    with older_release():
        old("fact set a 1 --wait 0", exits=4)
    writer("sync")
    with older_release():
        old("fact set a 1")
    assert hub.main == old.main and len(asked(old, "fact.set")) == 1


def test_any_machine_upgrades_once_each_has_the_release(world):
    _, one, two = world.fleet(revision=2)
    with older_release():
        two("fact set a 1")
    assert "mac-2" in one("upgrade", exits=1).err
    two("sync")
    assert "went from revision 2" in one("upgrade").out
    assert "already" in two("upgrade").out
    two("fact set b 1")
    assert [e["v"] for e in two.entries()[-3:]] == [2, 3, 3]
    assert two.json("status")["role"] == "peer"


def test_restore_joins_and_finds_nothing_to_take_over(world):
    _, one = world.fleet(0)
    assert "no writer to take over" in cli("restore hub.git new --machine mac-2 --takeover").out
    one("sync")
    assert [(row["role"], row["joined"]) for row in one.json("fleet")] == [("peer", True)] * 2


def test_setup_joins(world, pinned):
    _, one, two = world.fleet(pinned=pinned)
    (world.folder / "app").mkdir()
    two("setup claude app", actor="bo")
    one("sync")
    assert one.fields("machine/mac-2")["clones"]


def test_a_write_decides_once_and_starts_one_git(world):
    _, one = peers(world, 1)
    with still_clock():
        one("sync")
        with (
            mock.patch.object(Git, "start", autospec=True, side_effect=Git.start) as gits,
            mock.patch.object(decide, "decide", wraps=decide.decide) as verdicts,
        ):
            one("fact set a 1")
    assert (gits.call_count, verdicts.call_count) == (1, 1)


def test_disputes_and_full_memories_are_announced_once(world, alerts, pinned):
    _, one, two = world.fleet(pinned=pinned)
    heard = [alerts(one), alerts(two)]
    one.submit(
        {"kind": "policy.set", "subject": "policy/main", "data": {"memory": {"budget": 200}}}
    )
    one("remember --pin", "x" * 190, actor="bo")
    for seat in ("amai", "bo"):
        one(f"belief add by-{seat} 'It is {seat}' --about owner --stance {seat}", actor=seat)
    for clone in (one, two, one):
        clone("backup")
    said = heard[0]() + heard[1]()
    assert (said.count("Beliefs diverge"), said.count("memory of bo")) == (1, 1)
