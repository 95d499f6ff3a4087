"""Facts in doubt, each from its cause to what the operator and the other seat see."""

import pytest

from ledger.features.facts import extensions
from ledger.service.client import Client
from tests.gate.scenes import Session, move


@pytest.fixture
def shop(ledger):
    ledger("fact set db.host db-1.internal --why 'it is in the contract'")
    ledger("task add mig Migrate --cite fact/db.host")
    ledger("task claim mig", actor="bo")
    return ledger


def needs(clone):
    return clone.json("status --fresh")["needs"]


def flip(ledger, times, seats=("amai", "bo"), values=("99", "129")):
    for turn in range(times):
        why = f"{seats[turn % 2]} is sure"
        ledger(
            "fact set price.vip --expect any", values[turn % 2], "--why", why, actor=seats[turn % 2]
        )


def test_a_dispute_on_one_machine_is_settled_from_another(world):
    _, desk, laptop = world.fleet()
    desk("fact set db.host db-1.internal --why 'it is in the contract'")
    desk("task add mig Migrate --cite fact/db.host")
    desk("task claim mig", actor="bo")
    bo = Session(desk, "a")
    bo.start()
    laptop("sync")
    laptop("fact dispute db.host db-3.internal --why 'db-1 refuses'", actor="cy")
    (item,) = needs(desk)
    for part in ("db-1.internal", "contract", "db-3.internal", "db-1 refuses", "task/mig (bo)"):
        assert part in str(item)
    told = bo.act(exits=None)
    assert "db-1 refuses" in told.out + told.err
    assert "IN DOUBT" in bo("brief").out and "IN DOUBT" in desk("show fact/db.host").out
    assert desk("fact get db.host").out == "db-1.internal\n"
    bo("task prove mig 'doubt makes no task stale'")
    desk("fact confirm db.host --why 'it is back'")
    laptop("sync")
    assert "your dispute is closed" in laptop("news", actor="cy").out
    assert not needs(desk) and "IN DOUBT" not in bo("brief").out


@pytest.mark.parametrize(
    ("actor", "command", "ends"),
    [
        ("cy", "fact confirm db.host", True),
        ("ops", "fact confirm db.host", True),
        ("bo", "fact set db.host db-3 --expect 1 --why moved", True),
        ("ops", "fact unset db.host --expect 1 --why gone", True),
        ("bo", "fact confirm db.host", False),
        ("bo", "fact set db.host db-4 --expect 1 --why moved", False),
    ],
)
def test_who_ends_a_dispute(shop, actor, command, ends):
    shop("seat place bo mac-1")
    shop("fact dispute db.host db-3 --why refused", actor="cy")
    shop(command, actor=actor)
    assert ("dispute" not in [row["kind"] for row in needs(shop)]) == ends


def test_a_dispute_needs_a_reason_another_value_and_a_standing_fact(shop):
    shop("fact set db.port --value-json 5432")
    assert shop.rejected("fact dispute db.host db-3") == "why-required"
    assert shop.rejected("fact dispute db.port 5432 --why x") == "invalid"
    shop("fact unset db.port --expect 1 --why gone")
    assert shop.rejected("fact dispute db.port 1 --why x") == "bad-transition"


def test_a_tug_of_war_is_one_item_until_the_operator_says_that_it_toggles(ledger, alerts, hourly):
    sent = alerts(ledger)
    flip(ledger, 3)
    assert not needs(ledger)
    ledger("fact set price.vip 129 --expect any --why 'bo is sure'", actor="bo")
    (first,) = needs(ledger)
    assert all(part in str(first) for part in ("99", "129", "amai is sure", "bo is sure"))
    for _ in range(2):
        hourly()
        flip(ledger, 2)
    assert len(needs(ledger)) == 1 and sent().count("price.vip is in doubt") == 1
    assert "IN DOUBT" in ledger("brief", actor="cy").out
    ledger("seat place bo mac-1")
    assert ledger.rejected("fact confirm price.vip --toggles", actor="bo") == "not-allowed"
    ledger("fact confirm price.vip --toggles")
    flip(ledger, 6)
    assert not needs(ledger)


def test_one_seat_that_goes_back_and_forth_raises_nothing(ledger):
    flip(ledger, 6, seats=("bo", "bo"))
    assert not needs(ledger)


def test_a_derived_fact_is_in_doubt_when_its_source_moves(shop):
    shop("fact set db.url pg://db-1.internal/shop --cite fact/db.host")
    shop("fact set db.url pg://db-1.internal/main --expect 1 --why renamed")
    shop("task add load Load --cite fact/db.url --for cy")
    shop("task claim load", actor="cy")
    move(shop, "db-2.internal")
    assert "fact/db.url" in [row["subject"] for row in needs(shop)]
    assert "fact/db.host, which changed" in shop("news", actor="cy").out
    shop("fact set db.url pg://db-2.internal/main --expect 2 --why followed")
    assert "fact/db.url" not in [row["subject"] for row in needs(shop)]
    move(shop, "db-3.internal")
    shop("fact confirm db.url")
    assert "IN DOUBT" not in shop("show fact/db.url").out


def test_age_and_evidence_show_wherever_the_fact_does(shop, tmp_path):
    (tmp_path / "ping.txt").write_text("pong")
    shop("fact confirm db.host --evidence", tmp_path / "ping.txt", actor="cy")
    for command in ("show fact/db.host", "fact list", "brief"):
        assert "confirmed by cy" in shop(command, actor="bo").out
    (row,) = shop.json("fact list")
    assert row["version"] == 1 and len(row["last"]["evidence"]) == 1


def test_a_quiet_fleet_sees_nothing_new(shop):
    shop("fact set db.port 5432 --recheck 7d")
    shop("fact confirm db.host", actor="cy")
    assert not needs(shop) and not shop.json("news", actor="bo")
    assert "DOUBT" not in shop("brief", actor="bo").out


def probe(ledger, tmp_path, says):
    (tmp_path / "world").write_text(says)
    ledger("fact probe db.host --command", f"cat {tmp_path / 'world'}")


def test_a_probe_writes_only_what_is_new_and_never_the_value(shop, tmp_path):
    probe(shop, tmp_path, "db-1.internal\n")
    before = len(shop.entries())
    assert "agrees" in shop("fact check").out and len(shop.entries()) == before
    probe(shop, tmp_path, "db-7.internal\n")
    for _ in range(2):
        assert "db-7.internal" in shop("fact check", exits=1).out
    assert len(shop.entries()) == before + 1
    assert shop("fact get db.host").out == "db-1.internal\n"
    assert "a probe on mac-1 saw" in str(needs(shop))
    assert "db-7.internal" in shop("news", actor="bo").out
    probe(shop, tmp_path, "db-1.internal")
    extensions.hourly(Client(shop.path))
    assert not needs(shop) and "cat " not in str(shop.entries())


def test_a_recheck_falls_due_and_a_probe_that_agrees_renews_it(shop, tmp_path, later):
    shop("fact set db.host db-1.internal --recheck 7d --expect 1 --why 'it may move'")
    later(8 * 86400)
    assert "recheck" in [row["kind"] for row in needs(shop)]
    probe(shop, tmp_path, "db-1.internal")
    shop("fact check")
    assert "recheck" not in [row["kind"] for row in needs(shop)]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo db-9; echo refused >&2; exit 3", "exited 3: refused"),
        ("true", "printed nothing"),
        ("sleep 30", "no answer within"),
        ("echo ghp_" + "a1B2c3" * 6, "looks like a secret"),
        ("echo password: a1B2c3d4", "looks like a secret"),
    ],
)
def test_a_probe_that_fails_gives_no_value(shop, command, cause):
    shop("fact probe db.host --command", command)
    before = len(shop.entries())
    said = shop("fact check --timeout", "0.2" if "sleep" in command else "20", exits=4).out
    assert cause in said and "a1B2c3" not in said and len(shop.entries()) == before
    assert "probe of db.host is failing" in shop("doctor", exits=None).out
