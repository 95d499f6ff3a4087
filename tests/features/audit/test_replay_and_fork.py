import pytest

from tests.features.audit.scenes import busy, folded, intent, launch
from tests.harness import queued, settle


def verdicts(found):
    return {row["seq"]: row["would"]["code"] or "accepted" for row in found["verdicts"]}


def test_a_plain_replay_differs_in_nothing_and_writes_nothing(ledger):
    busy(ledger, 100)
    ledger.submit(
        intent("task.add", "task/z", {"title": "Z"}),
        intent("task.done", "task/z"),
        flags="--atomic",
        exits=1,
    )
    before = ledger.main, ledger.protected_files()
    assert ledger.json("replay") == {"entries": 103, "verdicts": [], "facts": []}
    assert verdicts(ledger.json("replay --without 103")) == {102: "accepted"}
    assert (ledger.main, ledger.protected_files()) == before


def test_without_an_entry(ledger):
    found = launch(ledger).json("replay --without 7")
    assert verdicts(found) == {8: "accepted"}
    assert [(row["subject"], row["changes"]) for row in found["facts"]] == [
        ("task/deploy", {"owner": {"from": "amai", "to": "bo"}})
    ]
    assert "owner: amai → bo" in ledger("replay --without 7").out
    assert "must stay" in ledger("replay --without 1", exits=2).err


def test_a_replay_agrees_with_a_real_ledger_that_never_had_the_entry(world):
    ledger, other = busy(world.ledger(), 100), world.ledger("other")
    entries = ledger.entries()[1:]
    gone = next(
        e["seq"]
        for e in entries
        if e["intent"]["kind"] == "task.add" and e["receipt"].get("changes")
    )
    kept = [entry for entry in entries if entry["seq"] != gone]
    results = other.submit(*(entry["intent"] for entry in kept), exits=1)
    expected = {
        entry["seq"]: result["code"] or "accepted"
        for entry, result in zip(kept, results, strict=True)
        if result["code"] != entry["receipt"].get("code")
    }
    assert verdicts(ledger.json("replay --without", gone)) == expected != {}


def test_another_policy_is_in_force_throughout(ledger, tmp_path):
    launch(ledger).submit(intent("policy.set", "policy/main", {"writers": {"fact/*": "ops"}}))
    ledger("fact set mine 1", actor="bo", exits=1)
    (tmp_path / "policy.yaml").write_text("writers:\n  seat/*: amai\n")
    found = ledger.json("replay --policy policy.yaml")
    assert verdicts(found) == {2: "not-allowed", 11: "accepted"}
    assert {row["subject"]: row["version"] for row in found["facts"]} == {
        "fact/mine": {"from": None, "to": 1},
        "seat/amai": {"from": 1, "to": None},
    }
    (tmp_path / "policy.yaml").write_text("writerz: {}\n")
    assert "writers" in ledger("replay --policy policy.yaml", exits=2).err


@pytest.mark.parametrize(
    "content",
    [
        b'{"kind": "fact.set", "subject": "fact/budget", "data": {"value": "no"}}',
        "data:\r\n  value: 'no'\r\n".encode("utf-16"),
    ],
    ids=["whole", "amendment"],
)
def test_replacing_an_intent(ledger, tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    found = launch(ledger).json("replay --replace 3 other")
    assert [row["changes"] for row in found["facts"]] == [{"value": {"from": "100", "to": "no"}}]
    assert "named twice" in ledger("replay --replace 3 other --without 3", exits=2).err
    (tmp_path / "other").write_text("data: {valeu: 1}")
    assert "other:1: " in ledger("replay --replace 3 other", exits=2).err


def test_a_replay_and_a_fork_use_the_recorded_times(clock, ledger, world):
    ledger("task add t T")
    ledger("task claim t --ttl 2h", actor="amai")
    clock.set(1, 1)
    assert ledger.rejected("task claim t", actor="bo") == "taken"
    clock.set(1, 3)
    ledger("task claim t", actor="bo")
    assert ledger.json("replay")["verdicts"] == []
    ledger("fork fork")
    times = [
        [e["at"] for e in each.entries()] for each in (ledger, world.adopt(world.folder / "fork"))
    ]
    assert times[0] == times[1]


def test_a_fork_has_the_state_of_then_and_goes_its_own_way(ledger, world, tmp_path):
    (tmp_path / "proof.txt").write_text("green")
    launch(ledger)("task prove deploy works --evidence proof.txt", actor="amai")
    ledger("fact set later 1")
    before = ledger.main
    assert ledger.json("fork --at 11 a/fork")["seq"] == 11
    fork = world.adopt(tmp_path / "a/fork")
    ours, theirs = folded(ledger.entries()[:11]), folded(fork.entries())
    assert {name for name in ours | theirs if ours[name] != theirs[name]} == {
        "ledger/identity",
        "ledger/writer",
        "machine/mac-1",
    }
    assert fork("record get proof.txt").out == "green"
    assert "审计还没完成" in fork.git("log -1 -- state/goal.json").out
    assert ledger.entries()[10]["sha256"] in fork.entries()[0]["intent"]["why"]
    assert fork.json("fact set mine 1")["seq"] == 12
    assert fork.git("status --porcelain").out == "" and ledger.main == before
    assert "atomic batch" in ledger("fork --at 10 b", exits=2).err
    assert "in the way" in ledger("fork a", exits=2).err
    assert "inside the ledger" in ledger("fork", ledger.path / "state/x", exits=2).err
    assert not [*tmp_path.glob("b"), *tmp_path.rglob(".fork-*")]


def test_a_fork_can_never_push_over_the_original(world, pinned):
    hub, writer, follower = world.fleet(pinned=pinned)
    launch(writer)
    queued(follower, "fact set from-afar 1")
    settle(writer, follower)
    follower("takeover --force --why 'a drill'")
    settle(follower, writer)
    writer("fork fork")
    fork = world.adopt(world.folder / "fork")
    assert fork.git("remote").out == ""
    fork("fact set mine 1")
    commits = [set(each.git("rev-list main").out.split()) for each in (fork, follower)]
    hashes = [{entry["sha256"] for entry in each.entries()} for each in (fork, follower)]
    assert not commits[0] & commits[1] and not hashes[0] & hashes[1]
    before = hub.git("show-ref").out
    fork.git("remote add origin", hub.path)
    assert "another ledger" in fork("sync", exits=None).err
    assert fork("backup", exits=None).status != 0
    assert fork.git("push origin main", exits=None).status != 0
    assert fork.git("push --force origin main", exits=None).status != 0
    assert hub.git("show-ref").out == before


def test_a_long_history_with_a_heal_forks_soundly(ledger, world):
    launch(ledger).edit("state/goal.json", "Monday", "Sunday")
    ledger.git("-c core.hooksPath=/dev/null commit -qam shortcut")
    ledger.submit(*(intent("fact.set", f"fact/f{n}", {"value": n}) for n in range(1100)))
    assert ledger.json("log --kind ledger.heal")
    ledger("fork fork")
    fork = world.adopt(world.folder / "fork")
    assert fork.json("diff 1") == ledger.json("diff 1")
