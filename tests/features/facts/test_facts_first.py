"""A standing fact is found, shown and warned of before any memory of it."""

import pytest

from ledger import Ledger


@pytest.mark.parametrize(
    ("standing", "new", "warns"),
    [
        *(
            ("db.host", new, True)
            for new in ("db_host", "DB-host", "dbhost", "host.db", "db.hosts", "db.hsot")
        ),
        ("数据库.地址", "数据库_地址", True),
        ("release.version", "release.verson", True),
        *(("db.host", new, False) for new in ("db.port", "db2.host", "db.cost", "db.host.backup")),
        ("price.eu", "price.us", False),
    ],
)
def test_a_name_that_nearly_matches_shows_the_other(amai, standing, new, warns):
    amai("fact set", standing, "db-2")
    assert (f'fact/{standing} = "db-2"' in amai("fact set", new, "x").err) == warns


def test_wrong_memories_meet_the_fact_and_each_other(ledger):
    ledger("fact set db.host db-2")
    first = ledger("remember --shared 'the database host is db-7'", actor="amai").err
    second = ledger("remember --shared 'the database host is db-9'", actor="bo").err
    assert 'fact/db.host = "db-2" stands' in first and "amai shares a close memory" in second
    assert ledger("remember 'lunch is at noon'", actor="bo").err == ""
    assert ledger("remember 'db.host is slow at night' --cite fact/db.host", actor="bo").err == ""
    brief = ledger("brief", actor="cy").out
    assert brief.index('db.host = "db-2"') < brief.index("db-7")
    for query in ("db.host", "database host"):
        assert ledger("recall", query, actor="cy").out.startswith("fact/db.host (fact, ops")
    found = ledger.json("recall db.host", actor="cy")
    assert found[0]["subject"] == "fact/db.host"
    with Ledger(ledger.path, actor="cy") as handle:
        assert handle.recall("db.host") == found


def test_recall_finds_every_kind_of_text(ledger):
    ledger("fact set port --value-json '{\"zebra\": 1}'")
    ledger("goal set g 'Feed the zebra'")
    ledger("task add t", "x " * 900 + "斑马 zebra", "--why", "a zebra escaped")
    ledger("task claim t")
    ledger("task prove t 'the zebra is back'")
    ledger("task prove t 'all is quiet'")
    ledger("message send bo 'seen the zebra?'")
    ledger("note zebra --why 'a private zebra'", actor="bo")
    found = ledger.json("recall zebra --type any")
    assert sorted(row["type"] for row in found) == [
        "fact",
        "goal",
        "message",
        "proof",
        "reason",
        "task",
    ]
    assert [row["text"] for row in ledger.json("recall zebra --type proof")] == [
        "the zebra is back"
    ]
    said = ledger("recall 斑马").out
    assert "斑马" in said and len(said) < 600
    assert ledger.json("recall zebra --type any --since 上周") == found
    assert ledger.json("recall zebra --type any --since tomorrow") == []


def test_a_bare_decide_list_lists(ledger):
    ledger("decide engine --chose postgres")
    assert "chose postgres" in ledger("decide list").out
    assert len(ledger.entries()) == 2
    assert ledger.json("decide list --chose linked")["subject"] == "decision/list"
