"""Memory from Claude Code and beads, and the daily journals that OpenClaw gets."""

import time

import pytest

from tests.features.importers.files import counts, lines, save

TOPIC = "---\nname: {}\ndescription: {}\ntype: {}\n---\n\n{}"


def test_claude_codes_folder_gives_one_memory_a_topic(world, amai):
    folder = world.folder / "memory"
    save(
        folder / "MEMORY.md",
        "# Index\n- [Tests](tests.md) — real git\n- [Me](user.md)\n- Port is 22",
    )
    body = "Never mock git.\n\n**Why:** a mock hid a bug."
    save(folder / "tests.md", TOPIC.format("Real git", "Tests: no mocks", "feedback", body))
    save(
        folder / "user.md",
        TOPIC.format("role", ">\n  Runs a\n  fleet", "user", "Runs a fleet of Macs."),
    )
    assert amai.json("import memory memory")["imported"] == 3
    lesson, role = (amai.fields(f"memory/amai.{name}") for name in ("real-git", "role"))
    assert (lesson["text"], lesson["type"]) == (f"Tests: no mocks\n\n{body}", "lesson")
    assert (role["text"], role["type"]) == ("Runs a fleet of Macs.", "preference")
    assert amai.json("import memory memory")["already_there"] == 3
    save(folder / "user.md", TOPIC.format("role", "Retired", "user", "Retired."))
    amai("import memory memory")
    assert amai.fields("memory/amai.role")["text"] == "Retired."


def test_a_beads_export_gives_its_memories(world, amai):
    issue, file = {"id": "bd-1", "title": "One"}, world.folder / "issues.jsonl"
    assert "bd export" in amai("import memory", lines(file, [issue]), exits=2).err
    lines(file, [issue, {"_type": "memory", "key": "db-port", "value": "5432"}])
    assert counts(amai.json("import memory issues.jsonl")) == (1, 0, 1)
    assert amai.fields("memory/amai.db-port")["text"] == "5432"
    assert "ledger import memory" in amai("import beads issues.jsonl").out


@pytest.mark.parametrize("rule", ["AAA-14", "AAA+12"])
def test_a_journal_has_the_local_date_and_the_newest_notes_that_openclaw_loads(
    world, amai, zone, rule
):
    zone(rule)
    save(world.folder / "ws/memory/2026-01-05.md", "- an old note")
    amai("import memory ws")
    for number in range(5):
        amai("note", f"note {number} " + "😀" * 200)
    today, old = amai.json("memory export ws --format openclaw")[-2:]
    assert today["path"].endswith(time.strftime("%Y-%m-%d.md"))
    assert old["path"].endswith("2026-01-05.md")
    assert (today["shown"], today["left_out"]) == (2, 3)
    text = (world.folder / today["path"]).read_text()
    assert [line[:8] for line in text.splitlines()[:2]] == ["- note 4", "- note 3"]
    assert amai.json("import memory ws")["imported"] == 0
