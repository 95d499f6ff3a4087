"""Every file and row is imported, already there, or named as left out."""

import json
import random

import pytest

from tests.features.importers.files import lines, save, subjects


def _links(chance, size):
    return [f"t{chance.randrange(size + 1)}" for _ in range(chance.randrange(3))]


def spreadsheet(chance, folder, size):
    def row(n):
        task = f"t{n},T,{';'.join(_links(chance, size))},{''.join(_links(chance, size)[:1])}"
        return chance.choice([task, task, task, "Total,,,3", "id,title,after,parent", "7,,,"])

    body = [row(n) for n in range(size)]
    save(folder / "tasks.csv", "\n".join(["Our plan", "id,title,after,parent", "z,Z,,", "", *body]))
    save(folder / "notes.txt", "Not state.")
    save(folder / "facts.json", {"port": 22, "token": "hunter2hunter2", "empty": ""})
    return ["state", folder], size + 6


def checklist(chance, folder, size):
    forms = ["- [ ] T{0:03} [P] Do", "  - [x] Part {0}", "- [P] legend {0}", "> - [ ] Quoted {0}"]
    body = [chance.choice(forms).format(n) for n in range(size)]
    return [
        "state",
        save(folder / "tasks.md", "\n".join(["# Tasks:", "- [ ] T999 Do", *body])),
    ], size + 1


def nested(chance, folder, size):
    tasks, every = [], []
    for n in range(size):
        task = {"id": f"t{n}", "after": _links(chance, size), "subtasks": []}
        chance.choice([tasks, *(each["subtasks"] for each in every)]).append(task)
        every.append(task)
    plan = {"tasks": tasks, "someday": [{"title": "Later", "status": "todo"}] * 2}
    return ["state", save(folder / "plan.json", plan)], size + 2


def beads(chance, folder, size):
    def issue(n):
        kinds = ["blocks", "parent-child", "waits-for"]
        links = [{"depends_on_id": to, "type": chance.choice(kinds)} for to in _links(chance, size)]
        status = chance.choice(["open", "open", "closed", "tombstone"])
        return {"id": f"t{n}", "title": "T", "status": status, "dependencies": links}

    return ["beads", lines(folder / "issues.jsonl", map(issue, range(size)))], size


def workspace(chance, folder, size):
    save(folder / "MEMORY.md", "- Curated")
    places = [
        "{}.md",
        "docs{}/a.md",
        "memory/{}.md",
        "memory/a/{}.md",
        "memory/{}.txt",
        "memory/.{}",
    ]
    for n in range(size):
        save(folder / chance.choice(places).format(n), f"- Entry {chance.randrange(size)}")
    return ["memory", folder], size + 1


def records(chance, folder, size):
    for n in range(size):
        save(folder / chance.choice(["{}", "a/{}", ".{}"]).format(n), str(chance.randrange(size)))
    return ["records", folder], size


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", [spreadsheet, checklist, nested, beads, workspace, records])
def test_rows_in_equal_rows_imported_unchanged_and_named(ledger, tmp_path, make, seed):
    chance = random.Random(seed)
    (source, path), rows_in = make(chance, tmp_path / "in", chance.randrange(5, 30))
    first = ledger.json("import", source, path)
    after_first = ledger.main
    second = ledger.json("import", source, path)
    for answer in (first, second):
        assert all(each["place"] and each["reason"] for each in answer["left_out"])
        told = answer["imported"] + answer["already_there"] + len(answer["left_out"])
        assert told == answer["rows"] == rows_in
    assert (second["imported"], ledger.main) == (0, after_first)
    everything = json.loads(ledger("export").out)["subjects"]
    types = ("record/",) if source == "records" else ("task/", "fact/", "memory/")
    assert sum(name.startswith(types) for name in everything) == first["imported"]


def test_a_folders_facts_arrive_and_protect_its_plan(world, ledger):
    save(world.folder / "old/facts.json", {"db": {"host": "db-1.internal"}})
    save(world.folder / "old/plan.json", [{"id": "a", "title": "Move to db-1.internal"}])
    save(world.folder / "old/a/b/c/goal.json", {"goal": "Deep"})
    assert "old/a/b/c" in ledger("import state old").out
    assert subjects(ledger)["task/a"]["cites"] == {"fact/db.host": 1}
    save(world.folder / "old/facts.json", {"db.host": "db-2.internal"})
    assert "--overwrite" in ledger("import state old", exits=1).out


def test_side_files_never_push_curated_memory_out(world, amai):
    save(world.folder / "ws/MEMORY.md", "- Answer in short")
    for topic in ("ribbon", "research/lace"):
        scraps = (f"- Scrap {n} of a long talk about the price of {topic}" for n in range(80))
        save(world.folder / f"ws/memory/{topic}.md", "\n".join(scraps))
        assert amai.json("import memory ws")["imported"] >= 80
        shown = (amai.path / "state/seats/amai/MEMORY.md").read_text()
        assert "Answer in short" in shown and "Scrap" in shown and "Scrap 0 " not in shown


def test_a_started_task_that_nobody_holds_is_offered(world, ledger):
    ledger("import state", save(world.folder / "plan.csv", "id,status\na,in progress\nb,review"))
    assert "\n  b waits for review" in ledger("status").out
    assert ledger.json("task next --claim", actor="bo")["task"]["owner"] == "bo"


def test_a_key_that_is_no_row_is_named_within_a_group_too(world, ledger):
    plan = {"todo": {"notes": "Write the notes", "a": "A"}, "done": {"b": "B"}}
    assert "record: notes" in ledger("import state", save(world.folder / "plan.json", plan)).out
