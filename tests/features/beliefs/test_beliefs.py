import pytest

from ledger import Ledger
from ledger.features.beliefs import extensions as console
from ledger.service.panels import Page
from tests.features.memory.scenes import memory_file, move


@pytest.fixture
def seeded(amai):
    for fact in ("probe", "load", "disk"):
        amai("fact set", fact, "1")
    amai("belief add slow 'db-2 is slow' --because probe,load --about DB-2 --stance slow")
    amai("belief add restart 'restart it' --because slow")
    amai("belief add page 'page the operator' --because slow，fact/disk")
    amai("belief add watch 'watch it' --because slow --because disk")
    return amai


def statuses(clone):
    return {r["subject"].split("/")[1]: r["status"] for r in clone.json("belief list --all")}


def test_a_retraction_is_one_entry_and_a_dry_run_shows_the_same_cut(seeded):
    seeded("task add t T --cite belief/restart")
    seeded("remember 'restarts help' --cite belief/restart --name r")
    assert seeded.rejected("belief retract slow") == "why-required"
    before = len(seeded.entries())
    dry = seeded.json("belief retract slow --why 'the probe was broken' --dry-run")
    assert len(seeded.entries()) == before
    real = seeded.json("belief retract slow --why 'the probe was broken'")
    assert len(seeded.entries()) == before + 1
    for found in (dry, real):
        assert sorted(found["withdrawn"]) == ["belief/page", "belief/restart", "belief/slow"]
        assert found["rederive"] == [
            {"subject": "belief/page", "seat": "amai", "evidence": ["fact/disk"]}
        ]
        assert sorted(found["stale"]) == ["memory/amai.r", "task/t"]
    assert seeded.fields("belief/restart")["status"] == "withdrawn"
    assert statuses(seeded)["watch"] == "held"
    assert seeded.view("task-plan")["tasks"]["t"]["stale"] == ["belief/restart"]
    assert "restarts help" not in memory_file(seeded)
    assert "page the operator. It may be derived again from fact/disk" in seeded("brief").out
    assert [row["subject"] for row in seeded.json("belief list --rederive")] == ["belief/page"]
    assert seeded.json("recall operator") == []

    assert seeded.rejected("belief add page 'page the operator'") == "bad-transition"
    assert seeded.rejected("belief add page 'page the operator' --because slow") == "stale-cite"
    seeded("belief add page 'page the operator' --because disk")
    assert seeded.json("recall operator")[0]["status"] == "held"


def test_staleness_follows_the_lineage_and_ends_with_a_renewal(seeded):
    move(seeded, "probe", "2")
    assert statuses(seeded) == {
        "slow": "stale",
        "restart": "stale",
        "page": "stale",
        "watch": "held",
    }
    (row,) = seeded.json("recall restart")
    assert (row["status"], row["stale"][0]["fields"]) == ("stale", {"value": "2"})
    assert seeded.rejected("belief graft restart", actor="bo") == "stale-cite"
    assert seeded("belief show watch").out == (
        "belief/watch (held, amai): watch it\n"
        "├─ because\n"
        "│  └─ belief/slow (STALE, amai, db-2 = slow): db-2 is slow\n"
        "│     └─ because\n"
        "│        ├─ fact/load: 1\n"
        "│        └─ fact/probe (MOVED from version 1 to 2): 2\n"
        "└─ or because\n"
        "   └─ fact/disk: 1\n"
    )
    seeded("belief add slow 'db-2 is slow' --because probe,load")
    assert set(statuses(seeded).values()) == {"held"}
    assert len(seeded.json("belief show page")["ancestors"]) == 4


def test_bad_justifications_and_blind_changes_are_rejected(seeded):
    seeded("remember x --name m")
    seeded("seat place bo mac-1")
    for command, code, said in [
        ("add new x --because fact/nope", "not-found", "fact/nope does not exist"),
        ("add new x --because new", "cycle", "cannot support itself"),
        ("add slow x --because slow", "cycle", "cannot support itself"),
        ("add slow 'db-2 is slow' --because page", "cycle", "slow → belief/page → belief/slow"),
        ("add new x --because memory/amai.m", "invalid", "is no evidence"),
        ("add new x --because probe --cite fact/probe@7", "stale-cite", "not 7"),
        ("add slow 'db-2 is fast'", "expect-required", "already has a value"),
        ("add slow x --as bo", "not-owner", "is amai's"),
        ("retract slow --why w --as bo", "not-owner", "is amai's"),
    ]:
        answer = seeded.json(f"belief {command}", exits=1)
        assert answer["code"] == code and said in answer["message"], command
    assert "go together" in seeded("belief add new x --about t", exits=2).err
    seeded("belief add slow 'db-2 is fast' --expect 1 --why measured")
    assert statuses(seeded)["restart"] == "stale"


def test_a_graft_brings_only_what_is_lacking_and_falls_with_its_source(seeded):
    assert seeded.json("belief graft restart --dry-run", actor="bo")["adopted"] == [
        "belief/slow.bo",
        "belief/restart.bo",
    ]
    seeded("belief graft restart", actor="bo")
    assert seeded.json("belief graft page", actor="bo")["adopted"] == ["belief/page.bo"]
    assert seeded.json("belief graft page", actor="bo")["adopted"] == []
    seeded("belief add mine 慢 --because disk --about db-2 --stance Slow", actor="cy")
    assert seeded.json("belief graft page.bo", actor="cy")["adopted"] == ["belief/page.cy"]
    let_go = seeded.json("belief retract restart.bo --why no", actor="bo")["withdrawn"]
    assert let_go == ["belief/restart.bo"]
    seeded("belief retract slow --why wrong")
    assert {name for name, s in statuses(seeded).items() if s == "held"} == {"watch", "mine"}
    assert "withdrawn: page.bo" in seeded("brief", actor="bo").out


def test_a_graft_surfaces_contradictions(seeded):
    seeded("belief add fine 'db-2 is fine' --about db-2 --stance fine", actor="bo")
    said = seeded("belief graft restart", actor="bo").out
    assert "CONTRADICTION on db-2: belief/slow.bo holds slow, and your belief/fine" in said


def test_divergence_shows_where_the_evidence_parts(seeded, hourly):
    assert seeded.json("belief diverge") == [] and "Beliefs diverge" not in seeded("status").out
    move(seeded, "probe", "2")
    add = "belief add fine 很快 --because probe,load --about ｄｂ-2 --stance fine"
    assert "beliefs diverge on db-2 (bo: fine; amai: slow)" in seeded(add, actor="bo").err
    (row,) = seeded.json("belief diverge DB-2")
    assert [(side["seats"], side["evidence"]) for side in row["sides"]] == [
        (["bo"], [{"subject": "fact/probe", "version": 2, "stands": True}]),
        (["amai"], [{"subject": "fact/probe", "version": 1, "stands": False}]),
    ]
    assert [each["subject"] for each in row["common"]] == ["fact/load"]
    assert "fact/probe@1 (moved on)" in seeded("belief diverge").out
    assert seeded.json("status")["diverging"] == {"db-2": {"fine": ["bo"], "slow": ["amai"]}}
    for seat, told in (("amai", True), ("bo", True), ("cy", False)):
        assert ("db-2 (bo: fine; amai: slow)" in seeded("brief", actor=seat).out) == told
    assert "db-2 (bo: fine; amai: slow)" in hourly() and hourly() == ""
    assert seeded.json("memory audit amai bo")["beliefs"] == [row]

    with Ledger(seeded.path) as opened:
        client = opened._client
        *_, graph = client.read(lambda s: list(console.PAGES["facts"](Page(client, s, 10, {}))))
    assert ("belief/slow", "belief/restart") in graph.edges
    assert {node.subject: node.tone for node in graph.nodes}["belief/restart"] == "warning"
    seeded("belief retract slow --why wrong", actor="ops")
    assert seeded.json("belief diverge") == []
