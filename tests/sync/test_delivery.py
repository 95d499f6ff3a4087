"""Followers deliver, and the one writer decides."""

import json
import os

import pytest

from ledger.kernel.entry import REVISION
from ledger.storage.git.refs import Refs
from tests import forgery
from tests.harness import Repo, assert_one_log, cut_off, eventually, process, settle


def test_a_follower_writes_as_the_writer_does_while_it_watches(world, watch):
    _, writer, follower = world.fleet(pinned=True)
    watch(writer)
    (world.folder / "proof.txt").write_text("it holds\n")
    follower("task add deploy Deploy --wait 60")
    assert follower.json("task next --claim --wait 60", actor="amai")["subject"] == "task/deploy"
    follower("task prove deploy ok --evidence proof.txt --wait 60", actor="amai")
    assert follower.rejected("task claim deploy --wait 60", actor="bo") == "taken"
    assert writer("record get proof.txt").out == "it holds\n"
    assert follower.git("log -1 --format=%an").out == "bo\n"
    assert follower.json("status", actor="bo")["rejected"] == []

    writer("fact set local 1")
    eventually(lambda: follower("show fact/local --fresh", exits=None).status == 0)
    assert "watcher already" in writer.process("sync --watch").out


def test_without_a_writer_it_queues_and_a_repeat_gets_the_same_receipt(world):
    _, writer, follower = world.fleet(pinned=True)
    queued = follower.json("fact set a 1 --wait 0", exits=4)
    assert queued["status"] == "queued" and "not the writer" in queued["message"]
    assert follower.json("fact set a 1 --wait 0", exits=4)["id"] == queued["id"]
    assert [row["id"] for row in follower.json("status")["waiting"]] == [queued["id"]]
    assert follower.json("receipt", queued["id"], exits=4)["status"] == "queued"
    writer("sync")
    answer = follower.json("fact set a 1")
    assert (answer["id"], answer["status"]) == (queued["id"], "accepted")
    assert follower.json("receipt", queued["id"])["seq"] == answer["seq"]
    assert [e["intent"]["kind"] for e in writer.entries()[1:]] == ["ledger.join", "fact.set"]
    follower("receipt no-such-id", exits=1)


def test_claim_release_claim_is_three_intents_in_order_with_a_commit_each(world):
    _, writer, follower = world.fleet(pinned=True)
    writer("task add a A")
    steps = ("claim", "release", "claim")
    assert len({follower.json(f"task {step} a --wait 0", exits=4)["id"] for step in steps}) == 3
    settle(writer, follower)
    assert follower.json("show task/a")["version"] == 4
    assert writer.git("rev-list --count main").out == f"{len(writer.entries())}\n"


def test_status_shows_a_late_rejection_once(world):
    _, writer, follower = world.fleet(pinned=True)
    follower("task claim nothing --wait 0", actor="amai", exits=4)
    settle(writer, follower)
    assert [r["code"] for r in follower.json("status", actor="amai")["rejected"]] == ["not-found"]
    assert follower.json("status", actor="amai")["rejected"] == []


def test_the_outbox_outlasts_a_split_and_a_repeated_key_gets_an_entry(world):
    _, writer, follower = world.fleet(pinned=True)
    first = writer.json("fact set a 1 --key k")
    with cut_off(follower):
        queued = follower.json("fact set a 1 --key k --wait 0", exits=4)
        assert "cannot reach" in queued["message"]
    settle(writer, follower)
    answer = follower.json("receipt", queued["id"])
    assert (answer["seq"], answer["duplicate"]) == (first["seq"], True)
    assert writer.entries()[-1]["receipt"]["duplicate_of"] == first["seq"]
    assert follower.json("status")["waiting"] == []


def test_an_atomic_batch_is_delivered_as_one(world):
    _, writer, follower = world.fleet(pinned=True)
    good = {"kind": "fact.set", "subject": "fact/a", "data": {"value": 1}}
    follower.submit(
        good, {"kind": "task.claim", "subject": "task/x"}, flags="--atomic --wait 0", exits=4
    )
    settle(writer, follower)
    assert [e["receipt"]["code"] for e in writer.entries()[-2:]] == ["batch-rejected", "not-found"]


def test_in_a_fleet_a_claim_waits_for_the_hub(world):
    hub, writer, follower = world.fleet(pinned=True)
    follower("task add a A --wait 0", exits=4)
    writer("sync")
    with cut_off(writer):
        writer("fact set not-exclusive 1")
        assert writer.json("task claim a --wait 0", actor="amai", exits=4)["status"] == "queued"
        writer("fact set b 1 --pushed --wait 0", exits=4)
    assert writer.json("task claim a", actor="amai")["version"] == 2
    assert hub.main == writer.main


def test_a_seat_that_has_moved_cannot_act_from_its_old_machine(world):
    _, writer, follower = world.fleet(pinned=True)
    follower("seat place amai mac-2 --wait 0", exits=4)
    settle(writer, follower)
    for command in ("fact set a 1", "seat place amai mac-1 --expect 1 --why back"):
        refusal = writer.json(command, actor="amai", exits=1)
        assert refusal["code"] == "moved" and "you have moved; stop" in refusal["message"]
        assert "--" not in refusal["message"]
    follower("fact set a 1 --wait 0", actor="amai", exits=4)
    settle(writer, follower)
    assert writer.fields("fact/a") == {"value": "1"}


def plant_inbox(world, hub, name, files):
    repo = Repo(world.folder / f"inbox-{name}")
    process(["git", "init", "-q", repo.path])
    for path, content in files.items():
        (repo.path / path).parent.mkdir(exist_ok=True)
        (repo.path / path).write_text(content)
    repo.sh(
        f"git add -A; git commit -qm inbox; git push -q {hub.path} HEAD:refs/heads/inbox/{name}"
    )


def line(id_, v=1, **fields):
    intent = {"id": id_, "kind": "fact.set", "actor": "eve", "machine": "mac-9"}
    intent |= {"subject": f"fact/{id_}", "data": {"value": 1}} | fields
    return json.dumps({"v": v, "intent": intent}) + "\n"


def test_one_bad_inbox_never_blocks_another(world):
    hub, writer, follower = world.fleet(pinned=True)
    token = "ghp_" + "a1B2c3" * 6
    lines = [
        "not json\n",
        line("secret", data={"value": token}),
        line("huge", data={"value": "x" * 600_000}),
        line("name", actor="No Name"),
        line("usurper", kind="ledger.takeover", subject="ledger/writer", data={"clone": "0" * 16}),
        line("no-content", kind="record.add", subject="record/" + "0" * 64),
        line("fine"),
    ]
    plant_inbox(world, hub, "0bad", {"outbox/1.jsonl": "".join(lines), "heartbeat.json": "[[["})
    plant_inbox(world, hub, "0new", {"outbox/1.jsonl": line("later", v=REVISION + 1)})
    follower("fact set a 1 --wait 0", exits=4)
    assert "need a newer git-ledger" in writer("sync").err

    verdicts = {e["intent"]["id"]: e["receipt"].get("code") for e in writer.entries()}
    assert [verdicts[i] for i in ("secret", "huge", "name", "usurper", "no-content")] == [
        "inadmissible"
    ] * 5
    assert verdicts["fine"] is None and "later" not in verdicts
    assert token not in json.dumps(writer.entries())
    assert writer.fields("fact/a") == {"value": "1"}
    main = writer.main
    writer("sync")
    assert writer.main == main
    writer("fleet")


@pytest.mark.parametrize("setting", ["denyDeletes", "denyNonFastForwards"])
def test_an_idle_round_commits_nothing_and_an_inbox_does_not_grow(world, setting):
    hub, writer, follower = world.fleet(pinned=True)
    hub.git(f"config receive.{setting} true")
    for number in range(3):
        follower(f"fact set f{number} 1 --wait 0", exits=4)
    settle(writer, follower)
    main = hub.main
    settle(writer, follower)
    assert hub.main == main and len(writer.entries()) == 5
    inbox = f"inbox/{follower.json('fleet')[1]['clone']}"
    is_one_commit = hub.git(f"rev-list --count {inbox}").out == "1\n"
    assert is_one_commit == (setting == "denyDeletes")
    hub.git(f"merge-base main {inbox}", exits=1)


def test_fleet_shows_role_life_lag_and_waiting(world):
    _, writer, one, two = world.fleet(2, pinned=True)
    writer("fact set a 1")
    one("fact set b 1 --wait 0", exits=4)
    rows = {row["machine"]: row for row in two.json("fleet --fresh")}
    assert [row["role"] for row in rows.values()] == ["writer", "follower", "follower"]
    assert rows["mac-2"]["waiting"] == 2 and rows["mac-2"]["seen"]
    writer("sync")
    rows = {row["machine"]: row for row in writer.json("fleet")}
    assert (rows["mac-2"]["waiting"], rows["mac-2"]["lag"]) == (0, 3)


def test_a_read_says_when_the_copy_is_old(world, skew):
    _, writer, follower = world.fleet(pinned=True)
    assert follower("log").err == ""
    writer("fact set a 1 --pushed")
    skew(3600)
    assert "60 min old" in follower("show fact/a", exits=1).err
    assert follower("show fact/a --fresh").err == ""


def test_a_follower_alerts_once_when_a_watching_writer_falls_silent(world, watch, skew):
    _, writer, follower = world.fleet(pinned=True)
    told = world.folder / "told"
    follower("alert set --command", f"cat >> {told}")
    watcher = watch(writer)
    eventually(lambda: follower.json("fleet --fresh")[0]["watching"])
    watcher.kill()
    follower("backup")
    assert not told.exists()
    skew(310)
    follower("backup")
    follower("backup")
    assert told.read_text().count("takeover --why") == 1
    follower("takeover --why silent")
    follower("backup")
    assert "live writer again" in told.read_text()


def test_a_follower_on_an_older_release_reads_and_delivers_but_does_not_decide(world):
    hub, writer, follower = world.fleet(pinned=True)
    later = REVISION + 1
    upgrade = {"kind": "ledger.upgrade", "subject": "ledger/identity", "data": {"revision": later}}
    raised = {"subject": "ledger/identity", "version": 2, "set": {"revision": later}}
    forgery.append(writer, upgrade, {"status": "accepted", "changes": [raised]}, v=later)
    change = {"subject": "task/later", "version": 1, "set": {"shape": "unknown"}}
    novel = {"kind": "task.novel", "subject": "task/later"}
    forgery.append(writer, novel, {"status": "accepted", "changes": [change]})
    writer.edit("state/goal.json", "goals", "aims")
    forgery.commit_past_hooks(writer)
    writer.git("push -q origin main")

    follower("sync")
    assert follower.fields("task/later") == {"shape": "unknown"}
    follower("fact set a 1 --wait 0", exits=4)
    assert "fact.set" in hub.sh("git grep fact.set $(git branch --list 'inbox/*')").out
    for refusal in (writer("fact set a 1", exits=3), follower("takeover --force --why x", exits=3)):
        assert "Upgrade" in refusal.err and "damaged" not in refusal.err
    assert_one_log(writer, follower)


def test_a_line_without_an_id_does_not_make_each_round_a_write(world, monkeypatch):
    hub, writer, _ = world.fleet(pinned=True)
    plant_inbox(world, hub, "0bad", {"outbox/1.jsonl": "not json\n" + line("fine")})
    assert writer.json("sync")["decided"] == 1
    monkeypatch.setattr("ledger.sync.deliveries.write", lambda *_: pytest.fail("it took a turn"))
    assert "without an id" in writer("sync").err


def test_a_follower_that_dies_as_it_heals_still_reports_once(world, monkeypatch):
    _, writer, follower = world.fleet(pinned=True)
    follower.sh("echo {} > x; mv -f x state/goal.json; git -c core.hooksPath= commit -qam edit")
    advance = Refs.advance

    def dying(*arguments):
        advance(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as crashing:
        crashing.setattr(Refs, "advance", dying)
        follower("sync", exits=130)
    settle(writer, follower)
    assert [entry["intent"]["kind"] for entry in writer.entries()].count("ledger.heal") == 1


def test_schedule_install_ends_only_a_watcher_from_before_this_release(world, watch):
    _, writer = world.fleet(0, pinned=True)
    watcher, held = watch(writer), writer.path / ".git/ledger/watch.lock"
    eventually(lambda: held.exists() and held.read_text())
    writer("schedule install --watch")
    writer("fact set a 1")
    eventually(lambda: writer.json("status")["backup"]["unpushed"] == 0)
    os.utime(held, (0, 0))
    writer("schedule install --watch")
    assert watcher.wait(30) == 0
