"""Handing work to a seat, and what each party then sees."""

import pytest

from ledger.kernel.model.machine import SKEW_SECONDS
from tests.gate.scenes import act, at_work
from tests.harness import cut_off
from tests.sync.peers import peers


def take(clone, seat, flags=""):
    return clone.json(f"task next --claim {flags}", actor=seat)["task"]["name"]


def news(ledger, seat):
    return "\n".join(row["text"] for row in ledger.json("news", actor=seat))


def test_a_seat_is_offered_its_own_tasks_first_and_never_anothers(ledger):
    ledger("task add urgent Urgent --priority P0")
    ledger("task add later Later --for Amai")
    ledger("task add sooner Sooner --for amai --priority 5")
    ledger("task add waits Waits --for amai --priority 1 --after urgent")
    assert ledger.fields("task/urgent")["priority"] == 0
    assert ledger.rejected("task claim later", actor="bo") == "taken"
    assert [take(ledger, "amai") for _ in range(2)] == ["sooner", "later"]
    assert take(ledger, "bo") == "urgent"
    ledger("task done urgent", actor="bo")
    ledger("task next", actor="bo", exits=1)
    ledger("task release waits", actor="amai")
    assert take(ledger, "bo") == "waits"
    ledger.assert_sound()


def test_started_work_is_taken_away_only_with_a_reason_and_everyone_hears(ledger):
    ledger("task add deploy Deploy --for amai")
    assert "task/deploy is assigned to you" in news(ledger, "amai")
    assert "## Assigned to you\n- deploy: Deploy" in ledger("brief", actor="amai").out
    ledger("task claim deploy", actor="amai")
    ledger("task prove deploy 'staging is green'", actor="amai")
    ledger("task add announce Announce --cite task/deploy")
    assert ledger.rejected("task assign deploy bo") == "why-required"
    ledger("task assign deploy bo --why 'amai is needed elsewhere'")
    (lost,) = ledger.json("news", actor="amai")
    assert "no longer yours" in lost["text"]
    assert lost["relied"]
    assert ledger.rejected("task done deploy", actor="amai") == "not-owner"
    assert "amai is needed elsewhere" in news(ledger, "bo")
    assert ledger.json("task next --claim", actor="bo")["task"]["proven"] == "staging is green"
    assert ledger.json("task list --stale") == []

    ledger("task done deploy --review", actor="bo")
    assert "task/deploy waits for review" in news(ledger, "ops")
    assert news(ledger, "di") == ""
    assert "## Waiting for review\n- deploy, from bo" in ledger("brief", actor="di").out
    assert "Waiting for review" not in ledger("brief", actor="bo").out
    assert ledger.rejected("task assign deploy amai --why back") == "bad-transition"


def test_unread_news_of_an_assignment_or_a_review_goes_once_it_is_overtaken(ledger):
    ledger("task add deploy Deploy --for amai")
    assert "is assigned to you" in ledger("fact set a 1", actor="amai").said
    ledger("task assign deploy bo")
    assert "is assigned to you" not in news(ledger, "amai")

    ledger("task claim deploy", actor="bo")
    ledger("task done deploy --review", actor="bo")
    assert "waits for review" in ledger("fact set b 1").said
    ledger("task review deploy approve", actor="di")
    assert "waits for review" not in news(ledger, "ops")
    assert "was approved" in news(ledger, "bo")


def test_a_revert_or_a_hand_edit_keeps_to_the_assignment(ledger):
    ledger("task add deploy Deploy --for amai")
    claimed = ledger.json("task claim deploy", actor="amai")
    ledger(f"revert {claimed['seq']} --why 'too early'")
    assert ledger.fields("task/deploy") == {"title": "Deploy", "status": "todo", "owner": "amai"}
    ledger.edit("state/task-plan.json", '"owner": "amai"', '"owner": "bo", "labels": ["web"]')
    ledger("adopt --why swap")
    assert take(ledger, "bo", "--label web") == "deploy"


def test_an_assignment_is_no_news_to_a_seat_that_began_with_it(ledger):
    ledger("task add deploy Deploy --for amai")
    assert ledger.json("task claim deploy", actor="amai")["news"] == []


def test_the_brief_counts_as_being_shown_the_task(ledger):
    ledger("task add deploy Deploy")
    ledger("task claim deploy", actor="amai")
    update = "task update deploy --notes n --expect seen --why w"
    ledger(update, actor="amai", exits=2)
    ledger("brief", actor="amai")
    ledger(update, actor="amai")


def test_status_shows_the_open_task_and_stale_hides_no_status(ledger):
    ledger("seat place amai mac-1")
    ledger("fact set host a")
    ledger("task add stuck Stuck --cite fact/host")
    ledger("task add quick Quick")
    for step in ("claim stuck", "block stuck --why cert", "claim quick", "done quick"):
        ledger(f"task {step}", actor="amai")
    ledger("fact set host b --expect 1 --why moved")
    said = ledger("status").out
    assert "amai on mac-1: stuck (blocked)" in said
    assert "until replanned: stuck (blocked)" in said
    assert "blocked (stale)" in ledger("task list").out


def test_revision_1_names_the_upgrade_and_still_offers_an_imported_todo(world):
    old = world.ledger(revision=1)
    old("task add t T")
    for command in ("task assign t amai", "task add u U --due 3d", "fact set a b --project shop"):
        assert "ledger upgrade" in old(command, exits=1).said
    old("task add rests Rests --cite task/t")
    old("task update t --priority 1 --expect 1 --why w")
    assert [row["name"] for row in old.json("task list --stale")] == ["rests"]
    (world.folder / "tasks.json").write_text('[{"id": "mine", "title": "M", "owner": "amai"}]')
    old("import state tasks.json")
    assert take(old, "amai") == "mine"


def test_where_any_machine_writes_a_lost_race_ends_with_the_next_task(world):
    _, one, two = peers(world)
    for name in ("a", "b", "c", "d"):
        one(f"task add {name} {name}")
    two("sync")
    assert take(one, "amai") == "a"
    assert take(two, "bo") == "b"
    with cut_off(two):
        queued = [two.json("task next --claim --wait 0", actor="di", exits=4) for _ in range(2)]
    assert queued[0]["id"] == queued[1]["id"]
    two("sync")
    assert [row["name"] for row in two.json("task list --owner di")] == ["c"]


def test_anothers_lease_outlasts_the_skew_that_is_tolerated(world, skew):
    _, one, two = peers(world)
    one("task add t T")
    one("task claim t --ttl 60s", actor="amai")
    two("sync")
    skew(61)
    two("task next", actor="bo", exits=1)
    assert "Clocks may differ" in two("task claim t", actor="bo", exits=1).said
    skew(61 + SKEW_SECONDS)
    assert take(two, "bo") == "t"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("task drop mig --why cancelled", "is now dropped"),
        ("task block mig --expect any --why wait", "is now blocked"),
        ("task release mig --expect any --why mine", "no longer yours"),
        ("revert 4 --why undone", "no longer yours"),
    ],
)
def test_every_way_to_lose_a_task_stops_its_holder(ledger, command, said):
    act(at_work(ledger), exits=0)
    ledger(command)
    assert said in act(ledger, exits=2).err


def test_an_import_that_moves_a_task_tells_both_seats(world, ledger):
    sheet = world.folder / "tasks.csv"
    sheet.write_text("Task,Status,Owner\nIntro,in progress,amai\n")
    ledger("import state", sheet)
    ledger("brief", actor="amai")
    sheet.write_text("Task,Status,Owner\nIntro,todo,bo\nOutro,todo,amia\n")
    assert "did you mean amai?" in ledger("import state", sheet).err
    assert "no longer yours" in act(ledger, exits=2, seat="amai").err
    assert "task/intro is assigned to you" in news(ledger, "bo")


def test_a_new_deadline_is_told_and_stops_nothing(ledger):
    act(at_work(ledger), exits=0)
    ledger("task update mig --due '2031-03-01 12:00' --expect any --why sooner")
    assert "is now due 2031-03-01 12:00" in act(ledger, exits=0).out


def test_the_status_of_a_project_leaves_out_the_needs_of_another(ledger):
    ledger("goal set launch L --project shop --due 2020-01-01")
    ledger("task add lesson L --project course")
    assert ledger.json("status --project course")["needs"] == []
    assert ledger.json("status --project shop")["needs"][0]["subject"] == "goal/launch"
