"""Said equals done, and task claims that lapse."""

import pytest


@pytest.fixture(autouse=True)
def _claimed(ledger):
    ledger("task add deploy Deploy")
    ledger("task claim deploy --ttl 1h", actor="amai")


def test_only_a_check_that_passes_finishes_it_and_both_outputs_are_kept(ledger, tmp_path):
    check = "echo 检查; cat ready"
    done = ["task done deploy --check", check]
    failed = ledger.json(*done, actor="amai", exits=1)
    assert failed["code"] == "check-failed"
    assert ledger.fields("task/deploy")["status"] == "in_progress"
    record = next(word for word in failed["message"].split() if word.startswith("record/"))
    assert ledger("record get", record).out.endswith("No such file or directory\n[exit 1]\n")
    (tmp_path / "ready").write_text("yes")
    assert ledger(*done, "--evidence", "ready", actor="amai").out.startswith("检查\nyes")
    task = ledger.fields("task/deploy")
    assert (task["status"], task["check"], len(task["evidence"])) == ("done", check, 2)
    assert ledger("record get", task["evidence"][1]).out == f"$ {check}\n检查\nyes\n[exit 0]\n"


def test_the_policy_can_demand_a_check(ledger):
    data = {"done": {"needs_check": True, "needs_evidence": True}}
    ledger.submit({"kind": "policy.set", "subject": "policy/main", "data": data})
    for flags in ("", "--review"):
        assert ledger.rejected(f"task done deploy {flags}", actor="amai") == "check-required"
    ledger("task done deploy --check ' '", actor="amai", exits=2)
    ledger("task done deploy --check true", actor="amai")


def test_a_dry_run_and_a_repeated_key_do_not_run_the_check(ledger, counter):
    for flags in ("--dry-run", "--key k", "--key k"):
        ledger(f"task done deploy {flags} --check", counter.command("echo $$")[-1], actor="amai")
    assert counter.file.read_text() == "\n"


def test_a_task_that_is_reworded_during_its_check_is_not_done(ledger):
    reword = f"ledger -C {ledger.path} task update deploy --title More --expect any --why more"
    assert ledger.rejected("task done deploy --check", reword, actor="amai") == "stale-cite"


def test_a_lapsed_claim_can_be_taken_and_its_holder_is_then_refused(ledger, later):
    assert ledger.rejected("task claim deploy", actor="bo") == "taken"
    later(3601)
    ledger("task prove deploy 'nobody has taken it'", actor="amai")
    later(3601)
    ledger("task claim deploy", actor="bo")
    for step in ("prove deploy more", "done deploy", "release deploy", "block deploy --why x"):
        assert ledger.rejected(f"task {step}", actor="amai") == "not-owner"
    assert ledger.rejected("run x --task deploy -- true", actor="amai") == "not-owner"
    later(10**8)
    assert ledger.rejected("task claim deploy", actor="amai") == "taken"


def test_next_offers_a_task_whose_claim_has_lapsed(ledger, later):
    ledger("task next --claim", actor="bo", exits=1)
    later(3601)
    assert ledger.json("task next --claim", actor="bo")["subject"] == "task/deploy"


def test_claiming_again_renews_it(ledger, later):
    later(3000)
    ledger("task claim deploy --ttl 1h", actor="amai")
    later(3000)
    assert ledger.rejected("task claim deploy", actor="bo") == "taken"
