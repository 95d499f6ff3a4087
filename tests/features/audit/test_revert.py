import pytest

from tests.features.audit.scenes import intent, launch
from tests.harness import queued, settle

KNOWING = "--expect any --why change"
CLAIMED = ["task add t T", "task claim t"]


@pytest.mark.parametrize(
    ("subject", "before", "mistake", "kind"),
    [
        ("fact/f", ["fact set f --value-json null"], f"fact set f 2 {KNOWING}", "fact.set"),
        ("fact/f", ["fact set f 1"], f"fact unset f {KNOWING}", "fact.set"),
        ("seat/s", ["seat place s m1"], f"seat place s m2 --meta {{}} {KNOWING}", "seat.place"),
        ("seat/s", ["seat place s m1"], f"seat retire s {KNOWING}", "seat.place"),
        ("goal/g", ["goal set g G"], f"goal set g H --criterion c {KNOWING}", "goal.set"),
        ("goal/g", ["goal set g G"], f"goal close g --outcome won {KNOWING}", "goal.set"),
        ("task/t", CLAIMED, f"task update t --priority 1 {KNOWING}", "task.update"),
        ("task/t", CLAIMED[:1], "task claim t", "task.release"),
        ("task/t", CLAIMED, "task done t", "revert.task"),
        ("task/t", CLAIMED, "task prove t works --next more", "revert.task"),
        ("task/t", [*CLAIMED, "task done t"], "task reopen t --why again", "revert.task"),
    ],
)
def test_a_revert_restores_the_fields_and_can_be_reverted(ledger, subject, before, mistake, kind):
    for command in before:
        ledger(command, actor="amai")
    was = ledger.fields(subject)
    seq = ledger.json(mistake, actor="amai")["seq"]
    mistaken = ledger.fields(subject)
    undone = ledger.json("revert", seq, "--why", "a slip")
    assert ledger.fields(subject) == was != mistaken
    asked = ledger.entries()[-1]["intent"]
    assert (asked["kind"], asked["why"]) == (kind, f"a slip (reverts #{seq})")
    ledger("revert", undone["seq"], "--why", "no slip after all")
    assert ledger.fields(subject) == mistaken


def test_reverting_a_creation_retires_the_subject(ledger):
    launch(ledger)
    made = {
        "fact set new 1": ("retired", True),
        "seat place bo mac-1": ("retired", True),
        "goal set g G": ("status", "closed"),
        "task add t T": ("status", "dropped"),
        "decide d --chose x": ("retired", True),
        "feedback 7 --severity 10 unfair": ("retired", True),
        "remember 'deploys need a review'": ("status", "forgotten"),
    }
    for command, (field, value) in made.items():
        result = ledger.json(command)
        ledger("revert", result["seq"], "--why", "a slip")
        assert ledger.fields(result["subject"])[field] == value, command
    policy = ledger.submit(intent("policy.set", "policy/main", {"registered_only": True}))[0]
    ledger("revert", policy["seq"], "--why", "too strict")
    assert ledger.fields("policy/main") == {}


def test_a_superseded_memory_comes_back(ledger):
    subject = ledger.json("remember 'deploy on Mondays' --name day --pin")["subject"]
    ledger("remember 'deploy on Fridays' --name day --type opinion")
    ledger("revert 3 --why 'a slip'")
    fields = ledger.fields(subject)
    assert (fields["text"], fields["pin"]) == ("deploy on Mondays", True)
    assert fields["type"] == ledger.json("show --at 2", subject)["fields"]["type"]


def test_a_subject_that_has_moved_since_is_left_alone(ledger):
    launch(ledger)
    ledger("task prove deploy works", actor="amai")
    ledger("task block deploy --why waiting", actor="amai")
    before = ledger.json("diff 1")
    for seq in (4, 5, 7, 10):
        assert ledger.rejected("revert", seq, "--why", "x") == "stale-version"
    assert ledger.rejected("revert 10 --expect any --why x") == "stale-version"
    assert ledger.json("diff 1") == before


def test_what_cannot_be_reverted_says_why_and_writes_nothing(ledger):
    launch(ledger)
    assert "it was rejected" in ledger("revert 8 --why x", exits=1).err
    assert ledger.rejected("revert 1 --why x") == "not-revertible"
    assert "from 1 to 9" in ledger("revert 99 --why x", exits=1).err
    assert "--why" in ledger("revert 9", exits=2).err
    ledger("revert last --why x", exits=2)
    assert len(ledger.entries()) == 9


def test_taking_back_done_makes_what_cites_the_task_stale(ledger):
    for command in (*CLAIMED, "task done t", "task add u U --cite task/t"):
        ledger(command)
    assert ledger.json("revert 4 --why 'it was not done'")["stale"] == ["task/u"]


def test_a_revert_takes_back_what_was_said_of_the_past(clock, ledger):
    ledger("fact set host db-1")
    clock.set(16)
    ledger("fact set host db-2 --valid-from 2026/9/10 --expect 1 --why moved")
    ledger("revert 3 --why 'it never moved'")
    assert ledger.json("show fact/host --valid-at 2026/9/11")["fields"]["value"] == "db-1"


def test_a_follower_with_an_old_copy_cannot_revert_over_a_newer_change(world, pinned):
    _, writer, follower = world.fleet(pinned=pinned)
    writer("fact set f 1")
    settle(writer, follower)
    writer("fact set f 2 --expect 1 --why newer")
    queued(follower, "revert 2 --why x")
    settle(writer, follower)
    assert follower.json("why fact/f")[-1]["code"] == "stale-version"
    assert follower.fields("fact/f") == {"value": "2"}
