"""On a hub and two clones: ops has a key, and amai wants its own request granted."""

import json
from unittest import mock

import pytest

from ledger.inputs.validate_intent import new_id
from ledger.kernel.entry import REVISION
from ledger.kernel.intent import Intent
from ledger.service.client import Client
from ledger.storage.replica import soundness
from ledger.storage.replica.outbox import Outbox
from ledger.sync import divergence
from tests import forgery
from tests.harness import assert_one_log, cli, cut_off, process, settle
from tests.sync.peers import exchanges, peers

GRANT = {"kind": "approval.grant", "subject": "approval/wipe"}


@pytest.fixture
def fleet(world, key):
    hub, writer, follower = world.fleet(pinned=True)
    writer("key add", key.file)
    writer("approval ask wipe Wipe? -- true", actor="amai")
    writer("sync")
    follower("sync")
    return hub, writer, follower


def verdicts(clone, count=1):
    return [entry["receipt"].get("code") for entry in clone.entries()[-count:]]


def without_the_check():
    """Within it, this process is a modified client that accepts what it should not."""
    return mock.patch("ledger.kernel.rules.signatures.check", return_value=None)


def test_not_under_its_name_or_another(fleet, key, new_key, alerts):
    _, writer, _ = fleet
    heard = alerts(writer)
    for actor in ("ops", "OPS", "boss"):
        assert writer.rejected("approval grant wipe", actor=actor) == "unsigned"
    with new_key("own").signing():
        assert writer.rejected("approval grant wipe") == "bad-signature"
    assert heard().count("tried approval.grant approval/wipe") == 4
    with key.signing():
        granters = "approvals: {granters: {'*': [ops, lead, 'chief-*']}}"
        writer("policy apply - --expect 1 --why trust", stdin=granters)
    assert writer.rejected("approval grant wipe", actor="chief-1") == "unsigned"
    writer("approval grant wipe", actor="lead")


def test_not_by_an_older_policy_file(fleet, key):
    _, writer, _ = fleet
    apply = "policy apply - --expect 1 --why older"
    for actor in ("ops", "amai"):
        assert writer.rejected(apply, stdin="keys: {}", actor=actor) == "unsigned"
    with key.signing():
        writer(apply, stdin="done: {needs_review: true}")
    assert writer.rejected("approval grant wipe") == "unsigned"


def test_not_by_the_origin_of_an_import(fleet):
    _, writer, _ = fleet
    fact = {"kind": "fact.set", "subject": "fact/a", "data": {"value": 1}}
    for intent in (GRANT, fact):
        imported = intent | {"actor": "ops", "origin": {"source": "x", "by": "ops"}}
        writer.submit(imported, actor="amai", exits=1)
        writer.submit(imported | {"actor": "boss"}, actor="ops", exits=1)
        assert verdicts(writer, 2) == ["unsigned"] * 2


def test_not_by_a_snapshot(fleet, key):
    _, writer, _ = fleet
    snapshot = {"kind": "snapshot.task", "subject": "task/t", "origin": {"source": "x"}}
    held = snapshot | {"data": {"title": "T", "owner": "Ops", "status": "in_progress"}}
    writer.submit(held, actor="amai", exits=1)
    with key.signing():
        writer.submit(held)
    done = snapshot | {"data": {"status": "done"}, "expect": 1, "why": "so"}
    writer.submit(done, actor="amai", exits=1)
    assert verdicts(writer, 3) == ["unsigned", None, "unsigned"]


def test_not_by_revert(fleet, key):
    _, writer, _ = fleet
    with key.signing():
        writer("policy apply - --expect 1 --why strict", stdin="done: {needs_review: true}")
    seq = len(writer.entries())
    for actor in ("ops", "amai"):
        assert writer.rejected(f"revert {seq} --why undo", actor=actor) == "unsigned"
        writer("revert 2 --why undo", actor=actor, exits=1)
    with key.signing():
        writer(f"revert {seq} --why undo")
    assert list(writer.fields("policy/main")) == ["keys", "administrator"]


def test_not_by_adopt(fleet, key):
    _, writer, _ = fleet
    with key.signing():
        writer("task add t T")
        writer("task claim t")
    writer.edit("state/task-plan.json", '"in_progress"', '"done"')
    writer("adopt --why edited", actor="amai", exits=1)
    assert verdicts(writer) == ["unsigned"]
    assert writer.fields("task/t")["status"] == "in_progress"


def test_not_in_a_batch(fleet, key):
    _, writer, _ = fleet
    fact = {"kind": "fact.set", "subject": "fact/a", "data": {"value": 1}}
    writer.submit(fact, GRANT | {"actor": "ops"}, flags="--atomic", actor="amai", exits=1)
    with key.signing():
        writer.submit(fact, GRANT | {"actor": "boss"}, flags="--atomic", exits=1)
        writer.submit(fact, GRANT, flags="--atomic")
    assert verdicts(writer, 6) == ["batch-rejected", "unsigned"] * 2 + [None] * 2


def deliver(follower, *intents):
    Outbox(follower.path / ".git" / "ledger").add(list(map(Intent.from_json, intents)))


def test_not_by_a_delivery_nor_by_moving_a_signature(world, fleet, key, alerts):
    _, writer, follower = fleet
    heard, other = alerts(writer), world.ledger("other")
    other("key add", key.file)
    for clone, name in ((other, "wipe"), (writer, "small")):
        clone(f"approval ask {name} Wipe? -- true", actor="amai")
        with key.signing():
            clone(f"approval grant {name} --expect 1")
    signed = writer.entries()[-1]["intent"]
    moved = [
        other.entries()[-1]["intent"],
        signed | {"id": new_id()},
        signed | {"id": new_id(), "subject": "approval/wipe"},
        signed | {"id": new_id(), "expect": 2},
        signed | {"id": new_id(), "signature": "不是"},
    ]
    deliver(follower, *moved, signed | GRANT | {"id": new_id(), "signature": None})
    settle(writer, follower)
    assert verdicts(follower, 6) == ["bad-signature"] * 5 + ["unsigned"]
    assert "with 5 more" in heard()


def forge_grant(clone):
    with without_the_check():
        clone("approval grant wipe")


def forge_upgrade(clone):
    identity = {"subject": "ledger/identity", "version": 2, "set": {"revision": REVISION + 1}}
    intent = {
        "kind": "ledger.upgrade",
        "subject": "ledger/identity",
        "data": {"revision": REVISION + 1},
    }
    receipt = {"status": "accepted", "changes": [identity]}
    forgery.append(clone, intent | {"actor": "boss"}, receipt, v=REVISION + 1)
    forgery.commit_past_hooks(clone)


@pytest.mark.parametrize("forge", [forge_grant, forge_upgrade])
def test_not_by_a_hand_made_entry(world, fleet, forge):
    hub, writer, follower = fleet
    guarded = world.hub("guarded.git")
    cli("guard server", guarded.path)
    writer.git("push", guarded.path, "main")
    forge(writer)
    writer.damaged = True
    assert "forged" in writer("verify", exits=3).said
    push = f"{forgery.PAST_HOOKS} push"
    assert "forged" in writer.git(push, guarded.path, "main", exits=1).err
    writer.git(push, hub.path, "main")
    assert "forged" in follower("sync", exits=3).said
    assert follower.fields("approval/wipe")["status"] == "pending"
    assert follower.json("status")["revision"] == REVISION


def test_a_fresh_clone_finds_a_forgery_under_later_commits(world, fleet, monkeypatch):
    hub, writer, _ = fleet
    monkeypatch.setattr(soundness, "NEWEST_GUARDED", 1)
    forge_grant(writer)
    writer("fact set a 1", actor="amai")
    writer("fact set b 1", actor="amai")
    writer.git(f"{forgery.PAST_HOOKS} push", hub.path, "main")
    process(["git", "clone", "-q", hub.path, "fresh"])
    fresh = world.adopt(world.folder / "fresh")
    writer.damaged = fresh.damaged = True
    assert "forged" in fresh("show approval/wipe", exits=3).said


def test_not_by_voiding_the_enrolment(world, key):
    hub, writer, follower = world.fleet(pinned=True)
    writer("approval ask wipe Wipe? -- true", actor="amai")
    settle(writer, follower)
    writer("key add", key.file)
    writer("sync")
    follower.git("remote remove origin")
    follower("takeover --force --why mine", actor="amai")
    follower("approval grant wipe")
    tip = hub.main
    follower.git(f"{forgery.PAST_HOOKS} fetch", hub.path, "main")
    client = Client(follower.path)
    with client.replica.locked():
        voiding = divergence.overrule_hub(client.replica, tip)
    client.close()
    follower.git(f"{forgery.PAST_HOOKS} push", hub.path, f"{voiding}:refs/heads/main")
    assert writer.json("sync", exits=3)["code"] == "hub-diverged"
    assert writer.fields("approval/wipe")["status"] == "pending"


def test_signed_intents_survive_delivery_a_rescue_and_a_restore(world, fleet, key):
    hub, writer, follower = fleet
    writer("approval ask later Later?", actor="amai")
    writer("sync")
    with key.signing():
        follower("approval grant later --wait 0", exits=4)
        settle(writer, follower)
        with cut_off(writer):
            writer("fact set n --value-json", json.dumps({"z": 1e22, "a": "部署\x7f"}))
            writer("approval grant wipe --wait 0", exits=4)
    follower("takeover --force --why gone", exits=2)
    with key.signing():
        follower("takeover --force --why gone")
        writer("sync")
        settle(follower, writer)
        follower("handover mac-1")
    cli("restore", hub.path, "mac-3", "--machine", "mac-3")
    restored = world.adopt(world.folder / "mac-3")
    assert all(entry["receipt"]["status"] == "accepted" for entry in restored.entries())
    rescued = [e["intent"] for e in restored.entries() if "basis" in e["intent"]]
    assert len(rescued) == 2 and all("signature" in intent for intent in rescued)
    assert [row["status"] for row in restored.json("approval list --all")] == ["granted"] * 2


def test_a_signed_intent_survives_a_lost_race(world, key):
    _, one, two = peers(world)
    one("key add", key.file)
    one("approval ask wipe Wipe? -- true", actor="amai")
    two("sync")
    rivals = [lambda: one.process("fact set a 1", actor="amai")]

    def after_a_rival(push):
        while rivals:
            rivals.pop()()
        return push()

    with key.signing(), exchanges(after_a_rival) as made:
        two("approval grant wipe --expect 1")
    assert made.count("push") > 1
    one("sync")
    assert_one_log(one, two)
    assert one.json("approval list")[0]["signed_by"] == {"ops": key.fingerprint}
    assert set(verdicts(one, 10)) == {None}
