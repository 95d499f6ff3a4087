import time

import pytest

from tests.features.audit.scenes import intent, launch
from tests.harness import settle


def test_a_decision_keeps_the_paths_not_taken(ledger):
    rejected = ["--rejected", "db:5432: it is full", "--rejected", "迁移：来不及"]
    ledger("decide store --chose sqlite --why simple", *rejected)
    assert ledger.fields("decision/store") == {
        "chose": "sqlite",
        "rejected": [
            {"option": "db:5432", "because": "it is full"},
            {"option": "迁移", "because": "来不及"},
        ],
        "reason": "simple",
        "by": "ops",
    }
    assert ledger.rejected("decide store --chose files --why simpler") == "expect-required"
    assert "OPTION: the condition" in ledger("decide x --rejected postgres", exits=2).err


def test_choosing_nothing_is_a_decision_too(ledger):
    ledger("decide rollback --rejected 'roll back: errors are under 1%'")
    assert "chose" not in ledger.fields("decision/rollback")
    assert ledger.rejected("decide empty") == "invalid"


@pytest.mark.parametrize(
    ("target", "seat", "seq"),
    [
        ("8", "bo", 8),
        ("task/deploy", "amai", 7),
        ("seat/amai", "amai", 2),
        ("9 --seat Bo", "bo", 9),
    ],
)
def test_feedback_goes_to_whoever_answers_for_it(ledger, target, seat, seq):
    given = launch(ledger).json(f"feedback {target} wrong --severity 5")
    fields = ledger.fields(given["subject"])
    assert (fields["seat"], fields["seq"], fields["severity"]) == (seat, seq, 5)


def test_bad_feedback_is_refused(ledger):
    for flags in ("", "--severity 3", "--severity 5 --good"):
        ledger(f"feedback 1 text {flags}", exits=2)
    for data in ({"about": "task/none"}, {"about": "x", "entry": "none"}, {"about": "\x00"}):
        request = intent("feedback.give", "feedback/f", data | {"severity": 1.0, "text": "t"})
        assert ledger.submit(request, exits=1)[0]["code"] == "not-found"


def test_the_digest_weighs_a_period_against_the_one_before(clock, ledger):
    clock.set(2)
    launch(ledger)
    clock.set(10)
    for _ in range(2):
        ledger("fact set budget 5", actor="bo", exits=1)
        ledger("feedback 7 --severity 20 'claimed it unasked'")
    retried = ledger.json("fact set budget 5 --expect 1 --why cut", actor="bo")["seq"]
    ledger("task claim deploy", actor="bo", exits=1)
    ledger("feedback", retried, "--severity", "5", "--mode", "Guessing", "it is 50")
    ledger("feedback 2 --good fine")
    ledger("revert", ledger.json("feedback 3 --severity 10 unfair")["seq"], "--why", "unfair")
    clock.set(16)
    ledger("task claim deploy", actor="bo", exits=1)

    found = ledger.json("digest --since 2026/9/8 --until 2026/9/14")
    none = dict.fromkeys(found["counts"], 0)
    now = {"rejections": 3, "retries": 1, "feedback": 2, "good": 1, "weight": 28}
    assert found["counts"] == none | now
    assert found["before"] == none | {"rejections": 1, "weight": 1}
    assert [(mode["mode"], mode["weight"], mode["count"]) for mode in found["modes"]] == [
        ("misunderstood after repeated correction", 20, 1),
        ("guessing", 5, 1),
        ("expect-required", 2, 2),
    ]
    weights = [(s["seat"], s["counts"]["weight"], s["before"]["weight"]) for s in found["seats"]]
    assert weights == [("amai", 20, 0), ("bo", 8, 1), ("ops", 0, 0)]
    assert [(mode["mode"], mode["before"]) for mode in found["seats"][1]["modes"]][2] == (
        "taken",
        1,
    )
    assert [(row["seq"], row["after"]) for row in found["retries"]] == [(retried, [10, 12])]
    assert "| Rejections | 3 | 1 |" in ledger("digest --since 2026/9/8 --until 2026/9/14").out
    assert "None" in ledger("digest --since 2025/1/1 --until 2025/1/2").out
    ledger("digest --since 0001-01-03")
    ledger("digest --since 'in 2h'", exits=2)


def test_the_digest_has_violations_and_rescues(world):
    _, writer, follower = world.fleet(pinned=True)
    launch(writer)
    settle(writer, follower)
    writer("fact set budget 1 --expect 1 --why here")
    writer("fact set safe 1")
    follower("takeover --force --why 'mac-1 is silent'")
    follower("fact set budget 2 --expect 1 --why there")
    settle(follower, writer)
    follower.edit("state/goal.json", "Monday", "Sunday")
    follower.git("-c core.hooksPath=/dev/null commit -qam shortcut")
    follower("repair")
    found = follower.json("digest")
    assert [(row["subject"], row["code"]) for row in found["rescues"]] == [
        ("fact/budget", "diverged"),
        ("fact/safe", None),
    ]
    assert [row["seat"] for row in found["violations"]] == ["hurried-agent"]
    modes = [(mode["mode"], mode["weight"]) for mode in found["modes"]]
    assert modes == [("guard-violation", 10), ("diverged", 5), ("taken", 1)]


def test_the_hourly_job_sends_it_once_a_week(world, tmp_path, monkeypatch):
    def sent():
        ledger("backup")
        return inbox.read_text().count("# Near misses") if inbox.exists() else 0

    ledger, inbox = launch(world.ledger(hub=world.hub())), tmp_path / "inbox"
    assert ledger.rejected("digest --weekly") == "no-alerts"
    ledger("alert set --command", f"cat >> {inbox}")
    assert sent() == 0
    ledger("digest --weekly")
    assert (sent(), sent()) == (1, 1)
    assert "task.claim task/deploy: taken" in inbox.read_text()
    for weeks, switch, expected in ((1, "--weekly", 2), (2, "--no-weekly", 2)):
        ledger("digest", switch)
        with monkeypatch.context() as later:
            later.setattr(time, "time", lambda now=time.time() + weeks * 7 * 86400: now)  # noqa: B008
            assert sent() == expected
