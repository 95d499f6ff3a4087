"""Exit 0, 1 and 4 each tell the truth, whatever the hub does."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from ledger.service import ssh_keys
from ledger.storage.replica import lock, outbox, soundness
from ledger.sync import dead_locks
from ledger.sync.remote import Remote
from tests.harness import cli, crash, cut_off, eventually, process, program, queued, settle
from tests.sync.peers import back_up, exchanges, holding_main, peers, refusing, refusing_word


def kinds(clone, kind):
    return [e["receipt"]["status"] for e in clone.entries() if e["intent"]["kind"] == kind]


def test_a_stalled_push_keeps_its_lock_and_a_killed_one_does_not(world):
    hub, one = peers(world, 1)
    with holding_main(hub) as stalled:
        assert "another push holds it up" in one("fact set a 1 --wait 0", exits=4).err
        assert (hub.path / "refs/heads/main.lock").exists()
        stalled.kill()
    assert (hub.path / "HEAD.lock").exists()
    one("fact set a 1 --wait 0")
    assert not list(hub.path.rglob("*.lock")) and kinds(one, "fact.set") == ["accepted"]


def test_a_guarded_hub_clears_a_dead_lock_for_any_push(world):
    hub, one = peers(world, 1)
    cli("guard server", hub.path)
    with holding_main(hub) as killed:
        killed.kill()
    one.sh("git commit -q --allow-empty -m mine && git push -q")
    assert hub.main == one.main


def test_each_of_many_repeats_finds_its_own_intent(world, pinned):
    _, one, two = world.fleet(pinned=pinned)
    commands = ["message send ops one", "task add t T", "task claim t", "message send ops two"]
    commands += ["task prove t first", "task prove t second", "task done t"]
    first = [queued(two, command)["id"] for command in commands]
    assert [queued(two, command)["id"] for command in commands] == first
    settle(one, two)
    one("message ack", one.json("message inbox")[0]["subject"])
    assert two.json(commands[0])["id"] == first[0]
    assert kinds(two, "message.send") == ["accepted"] * 2


def test_an_old_receipt_answers_only_while_it_holds(world, later):
    _, one, two = peers(world)
    one("task add t T")
    asked = {
        command: queued(two, command, actor="bo")["id"]
        for command in ("task claim t", "fact set a 1", "fact set b 1", "fact set c 1 --key k")
    }
    queued(two, "claim take src --project shop --ttl 1h", actor="bo")
    two("sync")
    one("task release t --expect any --why silent")
    one("task claim t", actor="amai")
    for name in "ac":
        one(f"fact set {name} 2 --expect 1 --why moved")
    with cut_off(two):
        assert "still holds" in two("task claim t --wait 0", actor="bo", exits=4).err
    assert two.rejected("task claim t", actor="bo") == "taken"
    later(3 * 86400)
    two("fact set a 1", actor="bo", exits=1)
    for command in ("fact set b 1", "fact set c 1 --key k"):
        assert two.json(command, actor="bo")["id"] == asked[command]
    two("claim take src --project shop --ttl 1h", actor="bo")
    assert kinds(two, "claim.take") == ["accepted"] * 2


def test_an_old_rejection_does_not_answer_and_a_receipt_that_was_read_is_spent(world):
    _, one, two = peers(world)
    one("task add t T")
    queued(two, "task claim t", actor="bo")
    sent = queued(two, "message send ops ping", actor="bo")["id"]
    one("task claim t", actor="amai")
    two("sync")
    one("task release t", actor="amai")
    two("task claim t", actor="bo")
    two("receipt", sent)
    assert two.json("message send ops ping", actor="bo")["id"] != sent


def test_a_command_that_an_earlier_release_left_unanswered_is_still_known(world):
    _, one = peers(world, 1)
    with mock.patch("ledger.sync.pending_replies.leave_unanswered") as left:
        first = queued(one, "message send ops hi")["id"]
    stored = dict(zip(("command", "ids"), left.call_args.args[2:], strict=True))
    (one.path / ".git/ledger/unanswered").mkdir()
    (one.path / ".git/ledger/unanswered/ops.json").write_text(json.dumps(stored))
    assert one.json("message send ops hi")["id"] == first


def test_a_save_that_this_clone_would_reject_does_not_exit_0(world):
    _, one, two = peers(world)
    two("seat place bo mac-2")
    one("sync")
    for command in ("checkpoint step-3", "note seen", "remember lesson"):
        assert one.rejected(command, actor="bo") == "moved"
    with cut_off(one):
        one("checkpoint step-4 --wait 0", actor="bo", exits=4)
        one("checkpoint step-4", actor="cy")


def test_no_is_not_said_from_a_copy_that_could_not_be_refreshed(world, pinned):
    _, one, two = world.fleet(pinned=pinned)
    one("approval ask wipe Wipe?", actor="amai")
    one("approval grant wipe")
    settle(one, two)
    with cut_off(two):
        one("task add t T --pushed")
        for command in ("task next --claim --wait 0", "task next", "show task/t"):
            two(command, exits=4)
        two("approval wait wipe --timeout 0", exits=4)
        assert "unconfirmed" in two("fact set a 1 --dry-run").err


def test_a_queued_claim_of_the_next_task_that_loses_goes_on_to_the_next(world):
    _, one, two = peers(world)
    for name in "abc":
        one("task add", name, name)
    two("sync")
    assert queued(two, "task next --claim", actor="bo")["subject"] == "task/a"
    one("task claim a", actor="amai")
    two("sync")
    assert two.fields("task/b")["owner"] == "bo"
    assert two.json("task next --claim", actor="bo")["subject"] == "task/b"
    assert two.fields("task/c")["status"] == "todo"


@pytest.mark.parametrize("on", [0, 1], ids=["mac-1", "mac-2"])
def test_a_checkpoint_outlives_its_machine(world, pinned, on):
    hub, *clones = world.fleet(pinned=pinned)
    dying = clones[on]
    dying.process("checkpoint last-words", actor="amai")
    eventually(lambda: "last-words" in hub.git("log --all -p").out)
    eventually(lambda: not any(map(lock.is_held, dying.path.glob(".git/ledger/sending-*"))))
    shutil.rmtree(dying.path)
    clones[1 - on]("sync")
    assert "last-words" in clones[1 - on]("brief", actor="amai").out


def test_what_the_hub_refuses_for_its_size_is_set_aside_and_the_rest_goes_on(world, pinned):
    hub, one, two = world.fleet(pinned=pinned)
    hub.git("config receive.maxInputSize 200k")
    (world.folder / "big.bin").write_bytes(content := os.urandom(500_000))
    queued(two, "fact set before 1", actor="cy")
    big = queued(two, "record add big.bin", actor="bo")["id"]
    queued(two, "fact set after 1", actor="cy")
    settle(one, two)
    assert kinds(one, "fact.set") == ["accepted"] * 2 and two.json("outbox list") == []
    (told,) = two.json("status", actor="bo")["rejected"]
    assert (told["id"], told["code"]) == (big, "hub-refused") and "not-sent" in told["message"]
    assert [file.read_bytes() for file in two.path.glob(".git/ledger/not-sent/*/*.record")] == [
        content
    ]


def test_a_hosts_scan_rejects_one_write_but_a_refusal_of_all_or_a_passing_one_none(world, later):
    hub, one = peers(world, 1)
    with refusing_word(hub, "forbidden"):
        assert one.rejected("fact set a forbidden") == "hub-refused"
    with refusing(hub, "closed"):
        one("fact set b 1 --wait 0", exits=4)
        assert "closed" in one("doctor", exits=1).out
    later(6)
    with refusing(hub, "once"):
        hook = hub.path / "hooks/pre-receive"
        hook.write_text("#!/bin/sh\n! mkdir refused-once\n")
        one("fact set c 1")
    assert kinds(one, "fact.set") == ["rejected", "accepted", "accepted"]
    one("doctor")


def test_a_queued_intent_is_listed_and_withdrawn_unless_the_hub_has_it(world):
    _, one = peers(world, 1)
    one("seat place cy mac-1")
    mistake = queued(one, "fact set a oops", actor="bo")["id"]
    assert [(row["id"], row["actor"]) for row in one.json("outbox list --json")][:1] == [
        (mistake, "bo")
    ]
    assert one.rejected("outbox withdraw", mistake, actor="cy") == "forbidden"
    kept = one.json("outbox withdraw", mistake)["kept"]
    assert "oops" in (one.path / kept / "intents.jsonl").read_text()
    assert "oops" not in json.dumps(one.entries())

    def lose_answer(push):
        push()
        raise KeyboardInterrupt

    with exchanges(lose_answer):
        one("fact set b 1", exits=None)
    (sent,) = outbox.Outbox(one.path / ".git/ledger").intents()
    with mock.patch("ledger.sync.reading.refresh"):
        assert one.rejected("outbox withdraw", sent.id) == "too-late"


def test_a_sha256_hub_is_refused_by_name(world):
    process(["git", "init", "-q", "--bare", "--object-format=sha256", "new.git"])
    for command in ("guard server new.git", "init ledger --remote new.git"):
        assert "--object-format=sha1" in cli(command, exits=2).err
    _, one = peers(world, 1)
    one.git("remote set-url origin", world.folder / "new.git")
    assert "--object-format=sha1" in one("fact set a 1 --wait 0", exits=4).err


def test_a_refused_token_is_not_tried_again_at_once(world, later):
    _, one = peers(world, 1)
    later(6)
    one.git("config remote.origin.uploadpack", "echo 'Authentication failed' >&2; false")
    with exchanges() as made:
        for name in "abc":
            assert "refused this machine" in one(f"fact set {name} 1 --wait 0", exits=4).err
    assert made == ["fetch"]


def test_a_plain_clone_reads_a_hub_whose_shortcut_starts_on_a_side_given_up(world, monkeypatch):
    hub, one, two = peers(world)
    restore = back_up(hub)
    one("fact set a 1")
    restore()
    two("fact set b 1")
    given_up = two.main
    one("sync --keep ours")

    def begin_there(verifier, _tip):
        assert verifier.load(given_up)

    monkeypatch.setattr(soundness.HistoryVerifier, "_begin", begin_there)
    assert world.clone(hub, "mac-3").fields("fact/a") == {"value": "1"}
    monkeypatch.setattr(
        soundness.HistoryVerifier, "fill", lambda it, tip: (begin_there(it, tip), it.follow(tip))[1]
    )
    assert "plain clone cannot be read" in one("backup --drill", exits=1).err
    monkeypatch.undo()


def test_an_effect_whose_first_runner_was_killed_may_have_run_twice(world, counter):
    hub, one, two = peers(world)
    restore = back_up(hub)
    command = crash(one, "pay", counter, actor="bo")
    restore()
    two("run pay", *command, actor="cy")
    one("sync --keep hub")
    assert counter.runs == 2 and "effect/pay may have run twice" in one("doctor", exits=1).out
    one("effect resolve pay succeeded --why refunded")
    assert "effect/pay" not in one("doctor").out


def test_a_clock_that_is_known_to_be_fast_expires_nothing_of_anothers(world, skew):
    _, slow, fast = peers(world)
    skew(3 * 3600)
    fast("sync")
    skew(0)
    slow("claim take src --project shop --ttl 1h", actor="amai")
    slow("task add t T")
    slow("task claim t --ttl 1h", actor="amai")
    slow("approval ask wipe Wipe? --expires 1h", actor="amai")
    skew(3 * 3600 + 10)
    assert fast.rejected("claim take src --project shop", actor="bo") == "taken"
    assert fast.rejected("task claim t", actor="bo") == "taken"
    fast("approval grant wipe")
    skew(4 * 3600 + 600)
    fast("claim take src --project shop", actor="bo")


def test_nothing_is_signed_under_a_lock(world, monkeypatch):
    _, one = peers(world, 1)
    process([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key"])
    monkeypatch.setenv("LEDGER_SIGNING_KEY", str(world.folder / "key"))
    one("key add key")
    one("task add t T")
    held, real = [], ssh_keys.sign

    def sign(*arguments, **options):
        held.append([lock.is_held(one.path / ".git/ledger" / n) for n in ("lock", "sync.lock")])
        return real(*arguments, **options)

    monkeypatch.setattr(ssh_keys, "sign", sign)
    one("task next --claim")
    one("handover mac-1")
    assert held == [[False, False]] * 2


def test_a_long_queue_is_not_read_by_a_write_and_is_sent_only_while_there_is_time(
    world, monkeypatch
):
    _, one = peers(world, 1)
    monkeypatch.setattr("ledger.sync.deliveries._PARCELS_PER_LOCK", 2)
    for number in range(6):
        queued(one, f"fact set f{number} 1")
    with mock.patch.object(outbox, "_unpacked", wraps=outbox._unpacked) as read:
        queued(one, "fact set last 1")
    assert read.call_count <= 1
    with mock.patch.object(Remote, "is_out_of_time", True):
        one("fact set late 1 --wait 0", exits=4)
    assert len(kinds(one, "fact.set")) == 2
    one("fact set late 1")
    assert len(kinds(one, "fact.set")) == 8


def test_a_push_to_another_hub_of_the_same_name_keeps_no_dead_lock(world):
    ours, theirs = world.hub(), world.hub("other/hub.git")
    (lock := ours.path / "refs/heads/main.lock").touch()
    for hub, is_cleared in ((ours, False), (theirs, True)):
        waiting = ["git", f"--git-dir={hub.path}", "update-ref", "--stdin"]
        with subprocess.Popen(waiting, stdin=subprocess.PIPE):
            assert dead_locks.clear(ours.path, [lock]) == is_cleared


def test_a_command_that_is_interrupted_while_it_waits_is_known_when_repeated(world):
    _, clone = world.fleet(0)
    with mock.patch.object(Remote, "push_each", side_effect=KeyboardInterrupt):
        clone("message send bo hello", exits=130)
    clone("message send bo hello")
    assert kinds(clone, "message.send") == ["accepted"]
