"""A ledger stays at its revision, for old and new releases alike, until a logged upgrade."""

import sys
from contextlib import contextmanager

import pytest

from ledger.kernel.entry import REVISION
from ledger.kernel.model import schemas
from tests import forgery
from tests.features.keys.conftest import Key
from tests.harness import settle


@contextmanager
def older_release(revision=REVISION - 1):
    """Commands run as a release that knows no revision after this one."""

    def holding(known):
        ours = [module for name, module in sys.modules.items() if name.startswith("ledger.")]
        return [module for module in ours if vars(module).get("REVISION") == known]

    for module in holding(REVISION):
        module.REVISION = revision
    try:
        yield
    finally:
        for module in holding(revision):  # With those that were imported meanwhile.
            module.REVISION = REVISION


@pytest.mark.parametrize("revision", range(1, REVISION))
def test_two_releases_share_a_ledger_until_it_is_upgraded(world, revision):
    _, writer, follower = world.fleet(revision=revision, pinned=True)

    def old(*command, **options):
        with older_release(revision):
            return follower(*command, **options)

    writer("task add t T --cite ledger/identity")
    writer("task claim t")
    writer("task prove t shown --cite ledger/writer --pushed")
    old("fact set a 1 --wait 0", exits=4)
    settle(writer, old)
    assert old("verify --json").json["decided_again"]
    assert {entry["v"] for entry in follower.entries()} == {revision}

    assert "mac-2" in writer("upgrade", exits=1).err
    before = writer.entries()
    assert "guard server" in writer("upgrade --force").err
    old("fact set b 1 --wait 0", exits=4)
    settle(writer, old)
    assert writer.entries()[: len(before)] == before
    assert [entry["v"] for entry in writer.entries()[len(before) :]] == [REVISION] * 2
    assert old("show fact/b --json").json["fields"] == {"value": "1"}
    assert "Upgrade" in old("verify").out and "upgrade" in old("status").out
    assert "already" in writer("upgrade").out


def test_a_machine_that_has_the_new_release_holds_no_upgrade_up(world):
    _, writer, follower = world.fleet(revision=1, pinned=True)
    with older_release():
        follower("sync")
    follower("sync")
    writer("upgrade")
    writer("fork", world.folder / "fork")
    assert [entry["v"] for entry in world.adopt(world.folder / "fork").entries()] == [1, REVISION]


def test_an_upgrade_from_before_keys_cannot_pass_for_a_signed_one(world):
    ledger = world.ledger(revision=1)
    raised = {"subject": "ledger/identity", "version": 2, "set": {"revision": 3}}
    intent = {"kind": "ledger.upgrade", "subject": "ledger/identity", "data": {"revision": 3}}
    receipt = {"status": "accepted", "changes": [raised]}
    forgery.append(ledger, intent | {"signature": "copied"}, receipt, v=3)
    forgery.commit_past_hooks(ledger)
    assert "the rules would reject it (invalid)" in ledger("verify", exits=3).out
    ledger("repair")


def test_a_later_kind_is_invalid_and_not_unsigned_as_to_the_older_release(world, monkeypatch):
    ledger = world.ledger(revision=2)
    ledger("key add", Key(world.folder / "key").file)
    monkeypatch.setattr(schemas, "since", lambda kind: 3 if kind == "approval.grant" else 1)
    grant = {"kind": "approval.grant", "subject": "approval/a"}
    assert ledger.submit(grant, actor="amai", exits=1)[0]["code"] == "invalid"


@pytest.mark.parametrize(
    ("revision", "also"),
    [(2, [{"subject": "fact/a", "version": 1, "set": {"value": 1}}]), (3, [])],
    ids=["it changes more", "its v is not what it asks for"],
)
def test_a_hand_made_upgrade_is_guarded_by_the_revision_that_it_leaves(world, revision, also):
    ledger = world.ledger(revision=1)
    raised = {"subject": "ledger/identity", "version": 2, "set": {"revision": 2}}
    intent = {"kind": "ledger.upgrade", "subject": "ledger/identity", "data": {"revision": 2}}
    forgery.append(ledger, intent, {"status": "accepted", "changes": [raised, *also]}, v=revision)
    forgery.commit_past_hooks(ledger)
    assert "forged" in ledger("verify", exits=3).out
    ledger("fact set a 2")
    assert ledger.json("status")["revision"] == 1
