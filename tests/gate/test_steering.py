"""Steering running agents, each job from the operator's command to what the agent is sent."""

import json
from contextlib import closing, suppress
from pathlib import Path

import pytest

from ledger import LedgerError
from ledger.storage.replica.replica import Replica
from ledger.sync import freshness, remote, rounds
from tests.gate.scenes import Session, move, news, wired, write
from tests.harness import cli, cut_off


@pytest.fixture
def fleet(world, monkeypatch):
    """The operator is on mac-1, and bo on mac-2. A fetch in the background runs at once."""

    def fetch(git_dir):
        with closing(Replica(Path(git_dir).parent)) as replica, suppress(LedgerError):
            rounds.fetch(replica, remote.hub(replica))
        return lambda: True

    monkeypatch.setattr(freshness, "start_fetch", fetch)
    hub, desk, laptop = world.fleet()
    laptop("note joined")
    laptop("sync")
    desk("seat place bo mac-2 --project shop")
    bo = Session(laptop, "a")
    bo.start()
    return hub, desk, laptop, bo


def route(clone, tmp_path, seat="bo"):
    (woken := tmp_path / f"woken-{seat}").touch()
    clone("wake via", seat, "--command", f'echo "$LEDGER_WAKE_NOTE" >> {woken}')
    return woken.read_text


def needs(clone):
    return {row["kind"]: row for row in clone.json("status --fresh")["needs"]}


def test_a_hold_is_placed_and_lifted(fleet, tmp_path):
    _, desk, laptop, bo = fleet
    woken = route(laptop, tmp_path)
    desk("seat place cy mac-2 --project blog")
    desk("task add t T --project shop --for di")
    assert desk.json("hold set freeze --project shop --why 支付故障")["seats"] == ["bo", "di"]
    denial = bo.act(exits=2).err
    assert "支付故障" in denial and "checkpoint" in denial and "wait" in denial
    Session(laptop, "c", "cy").act(exits=0)
    bo("checkpoint 'held before the deploy'")
    assert "You are held" in bo.start("compact")
    assert desk("status").out.startswith("Holds")
    assert [row["covers"] for row in desk.json("hold list")] == [["bo", "di"]]
    assert laptop.rejected("hold lift freeze", actor="bo") == "not-owner"
    assert laptop.rejected("hold set freeze --seat cy --why x", actor="bo") == "not-owner"
    assert desk.rejected("hold set freeze --seat cy --why x") == "exists"
    desk("hold lift freeze --why 'it is back'")
    for _ in range(2):
        laptop("sync")
        assert woken().count("hold/freeze is lifted") == 1
    assert "it is back" in bo.act(exits=0).out
    assert desk.json("hold list") == [] and "Holds" not in desk("status").out


def test_a_seat_that_a_hold_no_longer_covers_is_told(ledger):
    ledger("hold set freeze --seat bo --seat cy --why outage")
    bo, cy = Session(ledger, "a"), Session(ledger, "b", "cy")
    bo.act(exits=2)
    ledger("hold set freeze --seat cy --expect 1 --why 'only payments are down'")
    assert "you may go on" not in cy.act(exits=2).err
    ledger("hold lift freeze")
    assert bo.act(exits=0).out.count("only payments are down") == 1
    assert "you may go on" in cy.act(exits=0).out


def test_a_hold_on_every_seat_stops_even_mending_and_an_agent_without_a_seat(ledger, tmp_path):
    ledger("fact set db.host db-1")
    code = wired(ledger, tmp_path / "app", {".env": "DB=db-1"})
    move(ledger)
    ledger("seat place cy mac-1")
    assert ledger.rejected("hold set all") == "why-required"
    ledger("hold set all --why 'data is being lost'", actor="cy")
    write(ledger, code / ".env", "DB=db-2", exits=2)
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "./go"}})
    cli("guard agent -C", ledger.path, stdin=call, exits=2)
    Session(ledger, "a").act("cat .env; ledger status", exits=0)
    assert "no seat called b0" in ledger("hold set one --seat b0 --why x").err
    lifted = ledger.json("hold lift all", actor="cy")["seq"]
    ledger("hold lift all")
    write(ledger, code / ".env", "DB=db-2", exits=0)
    ledger("revert --why oops", lifted)
    write(ledger, code / ".env", "DB=db-2", exits=2)


def test_a_hold_that_is_only_queued_says_so(fleet):
    _, desk, _, bo = fleet
    with cut_off(desk):
        assert "NOT YET IN FORCE" in desk("hold set all --why x --wait 0", exits=4).err
        assert "NOT YET IN FORCE" in desk("status").out
        bo.act(exits=0)
    desk("sync")
    bo.act(exits=2)


def test_a_message_arrives_at_the_next_action_and_is_answered(fleet):
    _, desk, laptop, bo = fleet
    second, third = Session(laptop, "b"), Session(laptop, "c")
    second.start()
    name = desk.json("message send bo 停！不要部署")["subject"]
    for each in (bo, second, third):
        assert "停！不要部署" in each.act(exits=2).err
    assert third.start("compact").count("停！不要部署") == 1
    third.act(exits=0)
    second("message inbox")
    second.act(exits=0)
    bo.act(exits=2)
    bo(f"message fulfil {name} 已停")
    for each in (bo, second, third, Session(laptop, "later")):
        assert each.act(exits=0).said == ""
    assert "已停" in desk("news --fresh").out


def test_only_an_idle_seat_is_roused_and_only_once(fleet, tmp_path, later):
    _, desk, laptop, bo = fleet
    woken, elsewhere = route(laptop, tmp_path), route(desk, tmp_path, "cy")
    desk("seat place cy mac-2")
    bo.act(exits=0)
    desk("message send bo hello")
    desk("message send cy hello")
    laptop("sync")
    assert woken() == ""
    later(61)
    desk("task add t Title --for bo")
    before = desk.main
    for clone in (laptop, laptop, desk):
        clone("sync")
    assert [woken().count(text) for text in ("hello", "task/t is assigned")] == [1, 1]
    assert (elsewhere(), desk.main) == ("", before)
    laptop("wake via bo --command false")
    desk("message send bo again")
    assert "failed: exit 1" in laptop("wake run --fresh", exits=1).out


def test_a_wake_route_gets_a_watcher(fleet, home):
    _, _, laptop, _ = fleet
    laptop("schedule install --backend cron")
    assert "--watch" not in (home / "crontab").read_text()
    laptop("wake via bo --command true")
    assert "--watch" in (home / "crontab").read_text()


def test_new_facts_and_decisions_of_its_projects_are_told_once_and_briefly(fleet):
    _, desk, _, bo = fleet
    desk("fact set blog.theme dark --project blog")
    desk("decide colours --chose dark --cite fact/blog.theme")
    assert bo.act(exits=0).said == ""
    desk("fact set deploy.freeze tonight --project shop")
    desk("decide engine --chose postgres")
    told = bo.act(exits=0).out
    assert "deploy.freeze is new" in told and "tonight" in told and "postgres" in told
    assert bo.act(exits=0).said == bo("news").said == ""
    move(desk, "tomorrow", "deploy.freeze")
    assert "tomorrow" in bo.act(exits=0).out
    desk.submit(
        *({"kind": "fact.set", "subject": f"fact/f{n}", "data": {"value": n}} for n in range(40))
    )
    told = bo.act(exits=0).out
    assert told.count(" is new") == 5 and "More are new" in told


def test_whatever_another_does_to_a_task_is_news_in_order(ledger):
    ledger("fact set db.host db-1")
    ledger("task add t T --cite fact/db.host")
    ledger("task claim t", actor="bo")
    ledger("task update t --priority 1 --expect any --why first")
    ledger("task update t --title Other --expect any --why second")
    ledger("task update t --notes N --expect any --why third")
    move(ledger)
    ledger("task replan t --why 'it still stands, but use 20 connections'")
    ledger("task block t --expect any --why last")
    said = ledger("news", actor="bo").out
    places = [said.index(why) for why in ("first", "second", "third", "20 connections", "last")]
    assert places == sorted(places) and "now has priority 1" in said


def test_an_agent_dies_is_noticed_and_its_task_is_finished_by_another(fleet, later, alerts):
    _, desk, laptop, bo = fleet
    sent = alerts(desk)
    desk("task add old Old --for bo")
    desk("task add idx 'Build the indexes' --for bo")
    bo("task claim old")
    bo("checkpoint 'dropping tables' --correction 'about the old task'")
    bo("task done old")
    bo("task claim idx")
    bo("task prove idx 'two are built' --next 'the third'")
    bo("checkpoint 'index 3 of 7' --correction 'use CONCURRENTLY' --pushed")
    later(3000)
    bo.act("cat log", exits=0)
    later(3000)
    assert "silent" not in needs(desk)
    (row,) = desk.json("seat list")
    assert row["last_active"] > desk.entries()[-1]["at"]
    later(700)
    with cut_off(desk):
        assert not desk.json("status")["needs"]
    assert "bo holds idx, and has been silent" in needs(desk)["silent"]["text"]
    later(7200)
    laptop("sync")
    desk("sync")
    assert sent().count("has been silent") == 1

    desk("task assign idx cy --why 'bo died'")
    cy = Session(desk, "c", "cy")
    for said in (cy.start(), cy("task claim idx").out, cy.start("compact")):
        assert all(part in said for part in ("two are built", "index 3 of 7", "use CONCURRENTLY"))
        assert "about the old task" not in said
    cy("task done idx")
    assert needs(desk) == {}
    assert "no longer yours" in bo.act(exits=2).err


@pytest.mark.parametrize(
    ("wait", "end"),
    [
        ("approval ask go Deploy", "approval grant go"),
        ("task done other --review", "task review other approve"),
        ("hold set h --seat bo --why x", "hold lift h"),
    ],
)
def test_a_seat_that_waits_is_not_silent(ledger, later, wait, end):
    ledger("policy apply -", stdin="gate: {silence: 10m}")
    for name in ("t", "other"):
        ledger("task add", name, name)
        ledger("task claim", name, actor="bo")
    ledger(wait, actor="bo")
    later(700)
    assert "silent" not in needs(ledger)
    ledger(end)
    later(500)
    assert "silent" not in needs(ledger)
    later(200)
    assert "silent" in needs(ledger)


def test_a_seat_that_stays_denied_needs_the_operator_and_the_digest_counts_it(fleet, later):
    hub, desk, _, bo = fleet
    desk("fact set db.host db-1")
    desk("task add t T --cite fact/db.host --for bo")
    bo("task claim t")
    move(desk)
    bo.act("./go --secret-flag", exits=2)
    later(400)
    bo("news")
    assert "stuck" not in needs(desk)
    later(210)
    bo.act("./go --secret-flag", exits=2)
    assert needs(desk)["stuck"]["answer"].startswith("ledger task replan t")
    assert "stopped for task/t" in desk("status").out
    assert desk.json("digest")["denials"] == {"stale": 2, "news": 1}
    assert "| stale | 2 |" in desk("digest").out
    hub.git("grep -q secret-flag", *hub.git("branch --format=%(refname)").out.split(), exits=1)
    desk("task replan t --why same")
    assert "stuck" not in needs(desk)


def test_impact_says_who_in_the_fleet_has_read_a_change(fleet, later):
    _, desk, laptop, bo = fleet
    desk("fact set db.host db-1")
    for seat in ("cy", "di"):
        desk("seat place", seat, "mac-2")
    bo("show fact/db.host --fresh")
    move(desk)

    def knows():
        rows = desk.json("impact fact/db.host --all --fresh")
        return {row["owner"]: row["knows"] for row in rows if row["link"] == "knows"}

    assert knows() == dict.fromkeys(("bo", "cy", "di"), "unread")
    assert "bo on mac-2 has YET TO READ" in (said := desk("impact fact/db.host").out)
    assert "Nothing rests" not in said
    bo.act(exits=2)
    bo("news")
    laptop("fact allow db.host --why needed", actor="cy")
    assert knows() == {"bo": "read", "cy": "allowed", "di": "unread"}
    later(1800)
    assert "has read the change (as of 30 min" in desk("impact fact/db.host").out


def test_presence_writes_no_entry_and_is_pushed_at_most_once_in_five_minutes(fleet, later):
    hub, _, laptop, bo = fleet
    main, tips = hub.main, []
    for _ in range(16):
        later(60)
        bo.act(exits=0)
        laptop("sync")
        tips.append(hub.git("for-each-ref refs/heads/inbox").out)
    assert 3 <= len(set(tips)) <= 4 and hub.main == main
    later(300)
    laptop("sync")
    idle = hub.git("for-each-ref").out
    later(900)
    laptop("sync")
    assert hub.git("for-each-ref").out == idle


def test_holders_without_a_seat_and_a_restored_machine_are_shown(fleet, world, tmp_path):
    hub, desk, _, bo = fleet
    (tmp_path / "plan.json").write_text('[{"id": "a", "status": "in_progress", "owner": "old"}]')
    desk("import state", tmp_path / "plan.json")
    bo("note alive --pushed")
    cli("restore --machine mac-3", hub.path, tmp_path / "mac-3")
    fresh = world.adopt(tmp_path / "mac-3")
    rows = {row["name"]: row for row in fresh.json("seat list")}
    assert (
        rows["bo"]["last_active"]
        and rows["old"]["machine"] is None
        and "last_active" in rows["old"]
    )
    assert "old (not placed): a (in_progress)" in fresh("status").out
    assert all(row["last_active"] for row in desk.json("fleet --fresh"))


def test_nothing_is_left_with_or_given_to_a_retired_seat_in_silence(ledger):
    ledger("seat place bo mac-1")
    ledger("task add t T --for bo")
    ledger("message send bo hello")
    said = ledger("seat retire bo --expect 1 --why gone").out
    assert "task/t" in said and "message/" in said
    assert "bo is retired, and holds t" in needs(ledger)["silent"]["text"]
    assert "bo (retired): t" in ledger("status").out
    for gift in ("task add u U --for bo", "message send bo hi"):
        assert "bo is retired" in ledger(gift).err, gift
    for name in "tu":
        ledger("task assign", name, "cy")
    assert needs(ledger) == {} and news(ledger, "cy") == ["task/t", "task/u"]


@pytest.mark.parametrize(("revision", "status"), [(2, 0), (3, 1)])
def test_a_proof_renews_a_claim(world, later, revision, status):
    ledger = world.ledger(revision=revision)
    ledger("task add t T")
    ledger("task claim t --ttl 1h", actor="bo")
    later(3000)
    ledger("task prove t half", actor="bo")
    later(3000)
    ledger("task claim t", actor="cy", exits=status)
    later(700)
    ledger("task claim t", actor="cy")
