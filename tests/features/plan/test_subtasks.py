"""A parent waits for its subtasks, and they wait for whatever it does."""

import pytest


def offered(ledger):
    ran = ledger("task next --json", actor="bo", exits=None)
    return ran.json["name"] if ran.status == 0 else None


def finish(ledger, name):
    ledger("task claim", name)
    ledger("task done", name)


def test_a_parent_comes_last_and_shows_its_progress(ledger):
    ledger("goal set open Open")
    ledger("task add lease Lease --priority 3")
    ledger("task add shop Shop --goal open --priority 1 --after lease")
    ledger("task add sign Sign --parent task/Shop")
    ledger("task add paint Paint --parent sign")
    ledger("task add ads Ads --parent shop --priority 2")
    assert [ledger.fields("task/paint")[f] for f in ("goal", "priority")] == ["open", 1]
    assert "waits for lease" in ledger("task claim paint", exits=1).said
    for name in ("lease", "paint", "sign"):
        assert offered(ledger) == name
        finish(ledger, name)
    ledger("task claim shop")
    assert "in_progress (1 of 2 done)" in ledger("task list").out
    assert "Subtasks: 1 of 2 done" in ledger("brief").out
    assert [row["name"] for row in ledger.json("task list --parent shop")] == ["ads"]
    for step in ("done shop", "done shop --review", "drop shop --why no"):
        assert "open subtasks: ads (todo)" in ledger(f"task {step}", exits=1).said
    ledger("task drop ads --why dear")
    ledger("task done shop --review")
    ledger("task reopen ads --why cheap")
    assert "open subtasks" in ledger("task review shop approve", exits=1).said
    ledger("task update ads --clear parent --expect any --why apart")
    ledger("task review shop approve")
    for step in ("add late Late --parent shop", "reopen sign --why crooked"):
        assert "task reopen shop" in ledger(f"task {step}", exits=1).said
    ledger("verify")


def test_a_revert_leaves_no_open_subtask_under_a_finished_parent(ledger):
    ledger("task add shop Shop")
    ledger("task add sign Sign --parent shop")
    sign = ledger.json("task drop sign --why dear")["seq"]
    ledger("task drop shop --why dear")
    assert "task reopen shop" in ledger("revert --why oops", sign, exits=1).said
    shop = ledger.json("task reopen shop --why cheap")["seq"]
    ledger("revert --why oops", sign)
    assert "open subtasks: sign" in ledger("revert --why oops", shop, exits=1).said


def test_a_started_task_whose_predecessor_was_dropped_needs_the_operator(ledger):
    ledger("task add lease Lease")
    ledger("task add shop Shop")
    ledger("task claim shop")
    ledger("task update shop --after lease --expect any --why order")
    ledger("task drop lease --why dear")
    assert ledger.rejected("task done shop") == "not-ready"
    assert "shop cannot go on: it waits for lease" in ledger("status").out


def test_a_parent_that_is_stale_or_put_off_holds_its_subtasks_back(ledger):
    ledger("fact set rent 100")
    ledger("task add shop Shop --cite fact/rent")
    ledger("task add sign Sign --parent shop")
    ledger("fact set rent 200 --expect 1 --why raised")
    assert offered(ledger) is None
    ledger("task replan shop --why affordable")
    assert offered(ledger) == "sign"
    ledger("task update shop --not-before 2999-01-01 --expect any --why later")
    assert offered(ledger) is None


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("add x X --parent child --after top", "cycle"),
        ("add x X --parent child --after next", "cycle"),
        ("update top --parent child", "cycle"),
        ("update top --parent top", "cycle"),
        ("update top --after child", "cycle"),
        ("update child --after next", "cycle"),
        ("update next --parent top", "cycle"),
        ("add x X --parent gone", "not-found"),
        ("add x X --parent top --after child", None),
        ("update next --after child", None),
    ],
)
def test_no_link_makes_a_task_wait_for_itself(ledger, step, code):
    for planned in ("top Top", "child Child --parent top", "next Next --after top"):
        ledger(f"task add {planned}")
    sure = " --expect 1 --why reordered" * step.startswith("update")
    assert ledger.json(f"task {step}{sure}", exits=int(bool(code))).get("code") == code


def test_an_older_ledger_asks_for_an_upgrade(world):
    old = world.ledger(revision=2)
    old("task add a A")
    assert "upgrade" in old("task add b B --parent a", exits=None).said
