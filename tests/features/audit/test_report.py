"""A day's report, as a command and as the daily alert."""

import time
from pathlib import Path

from ledger.features.audit import report
from tests.frontends.console.scenes import busy_day


def test_a_days_work_is_reported_by_project_and_sent_once(world, skew, monkeypatch):
    skew(-86400)
    _, ledger = world.fleet(0)
    busy_day(ledger)("task review pay approve --why good")
    ledger.rejected("task claim mig", actor="bo")
    day = time.strftime("%F", time.localtime(time.time()))
    skew(0)
    ledger("task drop ad --why no")
    found = ledger.json("report --project shop")
    assert (found["day"], found["rejected"]) == (day, 1) and found == ledger.json(
        "report", day, "--project", "shop"
    )
    told = {name: [row["subject"] for row in found[name]] for name in report.SECTIONS}
    assert told["done"] == told["review"] == ["task/pay"] and told["blocked"] == ["task/cert"]
    assert told["facts"] == ["fact/db.host"] * 2 and "task/ad" not in told["added"]
    assert "Dropped (1)\n  ops dropped the task “Write the ad”: no" in ledger("report today").out
    assert "did you mean shop" in ledger("report --project shpo", exits=1).err
    assert len(ledger.json("log --project course")) == 2

    ledger("alert set --language zh --command 'cat >> alerts.txt'")
    ledger("report --daily --project shop")
    monkeypatch.setattr(report, "_SENT_FROM_HOUR", 0)
    ledger("backup")
    ledger("backup")
    assert (
        Path("alerts.txt").read_text().count("已完成 (1)\n  ops 验收通过任务「接入支付」: good")
        == 1
    )
