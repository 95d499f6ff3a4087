"""Changing the writer loses nothing."""

from ledger.storage.replica import lock
from tests.harness import assert_one_log, cut_off, settle


def verdicts(clone):
    return {e["intent"]["id"]: e["receipt"].get("code", "accepted") for e in clone.entries()}


def test_a_takeover_needs_force_while_the_writer_was_seen(world, skew):
    _, _, follower = world.fleet(pinned=True)
    assert follower.rejected("takeover --why dead") == "writer-alive"
    with cut_off(follower):
        follower("takeover --why dead --force", exits=4)
    assert follower.json("status")["role"] == "follower"
    skew(400)
    assert follower.json("takeover --why dead")["epoch"] == 2
    assert "already" in follower("takeover --why again").out
    follower("fact set a 1")


def test_a_takeover_drains_every_inbox(world):
    _, _, one, two = world.fleet(2, pinned=True)
    for number, clone in enumerate((one, two)):
        clone(f"fact set f{number} x --wait 0", exits=4)
    one("takeover --why dead --force")
    assert [row["name"] for row in two.json("fact list --fresh")] == ["f0", "f1"]


def test_of_two_at_once_one_wins(world):
    _, writer, *followers = world.fleet(2, pinned=True)
    racing = [clone.start("takeover --why dead --force") for clone in followers]
    assert sorted(each.wait() for each in racing) == [0, 1]
    settle(*followers, writer)
    assert [c.json("status")["role"] for c in (writer, *followers)].count("writer") == 1
    assert writer.entries()[-1]["epoch"] == 2


def test_a_takeover_whose_reply_is_lost_still_counts(world):
    hub, _, follower = world.fleet(pinned=True)
    hook = hub.path / "hooks" / "reference-transaction"
    hook.write_text(
        "#!/bin/sh\n[ $1 = committed ] && grep -q heads/main && kill -9 $PPID\nexit 0\n"
    )
    hook.chmod(0o755)
    assert follower.json("takeover --why dead --force")["status"] == "accepted"


def test_a_handover(world):
    _, writer, follower = world.fleet(pinned=True)
    assert "Run `ledger sync` there" in writer("handover mac-2", exits=1).err
    follower("sync")
    writer("fact set before 1")
    writer("handover mac-2 --why repair")
    writer("fact set after 1 --wait 0", exits=4)
    assert writer.rejected("handover mac-2") == "not-writer"
    settle(follower, writer)
    assert writer.fields("fact/after") == {"value": "1"}
    assert_one_log(writer, follower)


def test_the_old_writer_returns_and_is_rescued(world, monkeypatch):
    _, old, new = world.fleet(pinned=True)
    old("fact set shared 0")
    old("task add a A")
    old("sync")
    (world.folder / "proof.txt").write_text("kept\n")
    ids = {
        "lone": old.json("fact set lone 1")["id"],
        "chained": old.json("fact set lone 2 --expect 1 --why next")["id"],
        "clash": old.json("fact set shared old --expect 1 --why old")["id"],
        "on the clash": old.json("fact set shared older --expect 2 --why old")["id"],
        "no": old.json("task claim later", exits=1)["id"],
        "record": old.json("record add proof.txt")["id"],
    }
    old.sh("echo mine > notes.md; git add notes.md; git commit -qm notes")
    abandoned = old.main
    new("takeover --why dead --force")
    new("fact set shared new --expect 1 --why new")
    new("task add later Later --pushed")

    assert "rescue/" in old("sync").err
    new("sync")
    report = old.json("sync")
    assert len(report["reapplied"]) == 3 and len(report["conflicts"]) == 2
    final = verdicts(new)
    assert {name: final[id_] for name, id_ in ids.items()} == {
        "lone": "accepted",
        "chained": "accepted",
        "clash": "diverged",
        "on the clash": "diverged",
        "no": "not-found",
        "record": "accepted",
    }
    assert new.fields("fact/shared") == {"value": "new"}
    assert new("record get proof.txt").out == "kept\n"
    assert (new.path / "notes.md").read_text() == "mine\n"
    assert old.git(f"rev-parse rescue/{abandoned[:12]}").out.strip() == abandoned
    assert_one_log(old, new)

    # The actor saw version 2 of the abandoned history, which is not the version 2 that stands.
    # A command that got nowhere does not count as its one warning.
    monkeypatch.setenv("LEDGER_LOCK_TIMEOUT", "0")
    with lock.holding(old.path / ".git/ledger/lock", 0):
        old("fact set shared mine --expect 2 --why late --wait 0", exits=4)
    for expected in ("diverged", "accepted"):
        late = old.json("fact set shared mine --expect 2 --why late --wait 0", exits=4)
        settle(new, old)
        old("fact set shared mine --expect 2 --why late", exits=None)
        assert verdicts(new)[late["id"]] == expected


def test_a_claim_on_a_deposed_writer_is_never_told_yes(world):
    _, old, new = world.fleet(pinned=True)
    new("task add a A --wait 0", exits=4)
    settle(old, new)
    new("takeover --why dead --force")
    new("task claim a", actor="bo")
    old("task claim a --wait 0", actor="amai", exits=4)
    new("sync")
    assert old.rejected("task claim a", actor="amai") == "diverged"
    assert old.fields("task/a")["owner"] == "bo"
