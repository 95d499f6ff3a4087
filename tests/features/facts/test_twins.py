"""Two names for one fact: what its writer is shown, and how the operator ends it."""

import pytest


def twins(ledger):
    return [row for row in ledger.json("status")["needs"] if row["kind"] == "twin"]


@pytest.mark.parametrize("name", ["database.host", "db.hostname", "DB_HOST", "shop.db.host"])
def test_a_twin_is_shown_to_its_writer_and_merged_by_the_operator(ledger, name):
    ledger("fact set db.host db-1.internal --project shop")
    assert '"db-1.internal"' in ledger("fact set", name, "db-9.internal", actor="bo").err
    (item,) = twins(ledger)
    assert "db-1.internal" in str(item) and "db-9.internal" in str(item)
    ledger("fact unset", name, "--use", "db.host", "--expect", "1", "--why", "one fact")
    assert not twins(ledger)
    assert ledger("fact get", name, actor="bo").out == "db-1.internal\n"
    assert "db-9" not in ledger("brief", actor="cy").out
    refused = ledger("fact set --expect any --why again", name, "db-9", actor="bo", exits=1)
    assert "in favour of db.host" in refused.out + refused.err


def test_a_name_in_another_language_is_caught_by_its_value(ledger):
    ledger("fact set db.host db-1.internal")
    assert "has the same value" in ledger("fact set 数据库 db-1.internal").err
    ledger("fact unset 数据库 --expect 1 --why twin")
    ledger("fact set db.host db-2.internal --expect 1 --why moved")
    assert "has replaced that value" in ledger("fact set 数据库地址 db-1.internal").err
    assert len(twins(ledger)) == 1


def test_the_operator_says_once_that_two_differ(ledger):
    ledger("fact set db.host db-1.internal")
    ledger("fact set database.host db-9.internal")
    ledger("fact confirm database.host --differs-from db.host")
    ledger("fact set db.host db-2.internal --expect 1 --why moved")
    assert not twins(ledger)


def test_names_that_differ_on_purpose_and_other_projects_never_nag(ledger):
    ledger("fact set db.host db-1.internal --project shop")
    ledger("fact set web.1.port 8081")
    for command in (
        "staging.db.host db-5.internal",
        "web.2.port 8082",
        "web.3.port 8081",
        "database.host db-6.internal --project blog",
        "db.port 5432",
    ):
        assert not ledger(f"fact set {command}").err
    assert not twins(ledger)
