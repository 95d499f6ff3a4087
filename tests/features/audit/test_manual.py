"""The pages run, and plain git gives the answers that the commands give."""

import json
import re

from tests.features.audit.scenes import launch
from tests.harness import process, program
from tests.manual import blocks, run_page


def test_the_audit_page_runs(world):
    env = {"LEDGER_DIR": str(world.ledger().path), "LEDGER_SEAT": "ops"}
    said = run_page("docs/audit.md", env=env).said
    assert "1 verdict and 1 subject would differ" in said
    assert "| did not look first | 1 |" in said
    assert re.search(r"bo +taken +1", said)


def test_the_consoles_page_runs(ledger, home):
    run_page("docs/console.md", cwd=launch(ledger).path)
    assert "Launch on Monday" in (home / "board/index.html").read_text()


def test_plain_git_gives_the_same_answers(ledger):
    def recipe(question):
        (block,) = blocks("docs/audit.md", "With plain git")
        (script,) = (each for each in block.split("\n\n") if each.startswith(f"# {question}\n"))
        return process(["bash", "-euc", script], cwd=ledger.path)

    program("jq")
    forged = "\nLedger-Subject: goal/launch\nLedger-Status: rejected\nLedger-Seq: 4"
    launch(ledger)("fact set trick x --why", forged, actor="amai-2")
    story = ledger.json("why goal/launch")

    changed = recipe("Why did this change?").out
    assert "> 审计还没完成" in changed
    blamed = re.search(r'^(\w+) \((\w+) .*"title": "Launch on Monday"', changed, re.MULTILINE)
    assert story[-1]["commit"].startswith(blamed[1]) and blamed[2] == story[-1]["actor"]

    headlines = recipe("What happened to one subject?").out.splitlines()
    assert [line.split()[0] for line in headlines] == [event["actor"] for event in story]
    rejected = [entry["seq"] for entry in ledger.json("log --status rejected")]
    assert recipe("What was rejected?").lines == rejected == [8]
    did = recipe("What did one seat do?").out.splitlines()
    assert [line.split(":")[0] for line in did] == ["task/deploy"]

    then = ledger.json("show goal/launch --at 4")["fields"]
    assert (
        json.loads(recipe("What was true then?").out)["goals"]["launch"]["title"] == then["title"]
    )
    assert recipe("What were a subject's fields at entry 4?").json == then
