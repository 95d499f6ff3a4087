"""Spreadsheets, checklists, and several plans in one ledger."""

import json
import sqlite3

import pytest

from tests.features.importers.files import fleet, lines, save, subjects

SHEET = """\
ID,Task Name,Status,Assignee,Priority,Due Date,Tags,Depends On
T1,"Build, then sign",Done,bo,P1,2026/9/11,"web, 紧急",
T2,部署,To Do,amai,High,9/25/2026,,T1
"""
TASKS = {
    "task/t1": {
        "title": "Build, then sign",
        "status": "done",
        "owner": "bo",
        "turn": 0,
        "priority": 1,
    }
    | {"due": "2026-09-11T15:59:59.999Z", "labels": ["web", "紧急"]},
    "task/t2": {"title": "部署", "status": "todo", "owner": "amai", "turn": 0, "priority": 1}
    | {"due": "2026-09-25T15:59:59.999Z", "after": ["t1"]},
}
BODY = SHEET.partition("\n")[2]
CHINESE = "任务编号,任务描述,进展,任务执行人,优先级,预计完成日期,标签,前置任务\n" + BODY


def divided(by):
    return SHEET.replace(", ", "\0").replace(",", by).replace("\0", ", ")


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("Sheet1.csv", SHEET.replace("\n", "\r\n").encode("utf-8-sig"), ""),
        ("current sprint.csv", f"sep=;\n{divided(';')}".encode(), ""),
        ("tasks.tsv", divided("\t").encode("utf-16"), ""),
        (
            "tasks.csv",
            f"Tasks, by owner,,\n\n{SHEET},,,,\n3,,,\nTotal,,,,2\n".replace(
                "\nT2", "\n\nT2"
            ).encode(),
            "",
        ),
        (
            "tasks.csv",
            f"{SHEET},Total: 2 tasks,,,3\n,共 2 项\n".replace("9/25/2026", "25-Sep-26").encode(),
            "",
        ),
        ("任务.csv", f"任务\n{CHINESE}".encode("gbk"), "--encoding GBK"),
    ],
    ids=["excel", "semicolons", "tabs", "title", "counts", "wps"],
)
def test_a_spreadsheet_gives_the_same_however_it_was_saved(
    world, ledger, zone, name, content, flags
):
    zone("CST-8")
    (world.folder / name).write_bytes(content)
    ledger(f"import state {flags}", world.folder / name)
    assert subjects(ledger) == TASKS
    assert ledger.json("task next", actor="amai")["name"] == "t2"
    assert ledger.json(f"import state {flags}", world.folder / name)["imported"] == 0


def test_a_refused_list_names_the_place_and_the_way_out_and_writes_nothing(world, ledger):
    head = "Plan\n\nid,title,due,owner\na,A,2026-09-11,\n"
    for rest, flags, said in [
        ("b,B,01/02/2026,", "", "row 5: the due date 01/02/2026 is ambiguous"),
        ("Exported by bo,,,", "", "row 5: it has no title"),
        ("b,B,friday,", "", 'fields: {"due": meta}'),
        ("b,B,2026-02-30,", "", "Write it as 2026-09-11"),
        ("b,B,,amai、bo", "--encoding gbk", "one owner"),
        ("b,Build, then sign,,bo", "", "tasks.csv:5: this row has more cells"),
        ('b,"B,,', "", "tasks.csv:5: this row cannot be read"),
        ("b,部署,,", "", "--encoding gbk"),
        ("", "--encoding hex", "such as gbk"),
        ("", "--cutover", "without --cutover"),
    ]:
        (world.folder / "tasks.csv").write_bytes((head + rest).encode("gbk"))
        assert said in ledger(f"import state tasks.csv {flags}", exits=2).err
    assert len(ledger.entries()) == 1
    save(world.folder / "tasks.csv", head + "b,B,01/02/26,")
    save(world.folder / "map.yaml", "tasks.csv: {dates: dmy}")
    ledger("import state tasks.csv --map map.yaml")
    assert "2026-02-01 23:59" in ledger("task list").out


def test_the_other_importers_take_an_encoding(world, ledger):
    created = {"action": "task.create", "actor": "a", "ts": "2026-06-11T15:46:00Z"}
    for tool, text in {
        "beads": '{"id": "b", "title": "部署"}',
        "esaa": json.dumps(
            created | {"payload": {"task_id": "e", "title": "部署"}}, ensure_ascii=False
        ),
        "memory": "- 部署",
    }.items():
        (world.folder / "input").write_bytes(text.encode("gbk"))
        assert "--encoding" in ledger(f"import {tool} input", exits=2).err
        ledger(f"import {tool} input --encoding gbk")
    database = sqlite3.connect(world.folder / "old.db")
    database.executescript(
        f"CREATE TABLE t (x); INSERT INTO t VALUES (CAST(x'{'部署'.encode('gbk').hex()}' AS TEXT))"
    )
    database.close()
    save(world.folder / "map.yaml", 'table: t\nkind: task.add\ndata: {title: "{x}"}')
    ledger("import sqlite old.db --map map.yaml --encoding gbk")
    assert [row["title"] for row in ledger.json("task list")] == ["部署"] * 3
    assert "部署" in ledger("memory list").out


CHECKLIST = """\
# Launch
Some prose, and [a link](x).
## Web
- [ ] Ship the site
  ask bo first
  - [x] Write tests
  * [ ] 压测
- [-] Print flyers
## App
1. [X] Write tests
```
- [ ] only an example
```
"""


def test_a_checklist_keeps_its_ticks_sections_and_nesting(world, ledger):
    save(world.folder / "site/TODO.md", CHECKLIST)
    save(world.folder / "site/plan.md", "We will see.")
    ledger("import state site")
    tasks = subjects(ledger)
    assert {name: fields["status"] for name, fields in tasks.items()} == {
        "task/ship-the-site": "todo",
        "task/ship-the-site-write-tests": "done",
        "task/压测": "todo",
        "task/print-flyers": "dropped",
        "task/app-write-tests": "done",
    }
    site = tasks["task/ship-the-site"]
    assert (site["notes"], site["meta"]) == ("ask bo first", {"section": "Web"})
    assert ledger.json("task next")["title"] == "压测"
    save(world.folder / "site/TODO.md", CHECKLIST.replace("[ ] 压测", "[x] 压测"))
    assert ledger.json("import state site")["imported"] == 1
    assert ledger.json("task next")["title"] == "Ship the site"
    assert "- [ ] Deploy" in ledger("import state site/plan.md", exits=2).err


def test_two_plans_keep_their_own_ids_and_their_own_copies(world, ledger, zone):
    zone("CST-8")
    first = {
        "id": "T-1",
        "title": "Outline",
        "status": "todo",
        "due": "2026-09-11",
        "tags": ["a"],
        "deps": [],
    }
    second = first | {"id": "T-2", "title": "Record", "deps": ["T-1"]}
    plan = {"phases": [{"phase": 0, "tasks": [first]}, {"phase": 1, "tasks": [second]}]}
    course, shop = save(world.folder / "course/TaskPlan.json", plan), fleet(world.folder / "shop")
    before = {file: json.loads(file.read_text()) for file in (course, *shop.iterdir())}
    ledger("import state course --project course --cutover")
    ledger("import state shop --project shop --cutover")
    ledger("task add chore Chore")
    assert {file: json.loads(file.read_text()) for file in before} == before
    deploy = ledger.fields("task/shop.t-2")
    assert (deploy["after"], deploy["goal"], deploy["project"]) == (
        ["shop.t-1"],
        "shop.launch",
        "shop",
    )

    ledger("task claim course.t-1", actor="amai")
    ledger("task update course.t-2 --due 2026-10-01 --label b --expect 1 --why late")
    ledger("task add edit Edit --project course --after course.t-2")
    rows = [row for phase in json.loads(course.read_text())["phases"] for row in phase["tasks"]]
    assert rows[:2] == [
        first | {"status": "in_progress"},
        second | {"due": "2026-10-01", "tags": ["b"]},
    ]
    assert [(row["id"], row["deps"]) for row in rows[2:]] == [("edit", ["T-2"])]
    assert all(json.loads(file.read_text()) == before[file] for file in shop.iterdir())
    ledger("import state course --undo-cutover")
    ledger("import state course --project course")
    assert len(ledger.json("task list --project course")) == 3


def test_a_cutover_without_a_project_says_that_it_mixes_plans(world, ledger):
    ledger("task add other Other")
    lines(world.folder / "tasks.jsonl", [{"id": "a", "title": "A"}])
    assert "--project" in ledger("import state tasks.jsonl --cutover").err


def test_revision_1_keeps_dates_in_meta_and_refuses_a_project(world):
    old = world.ledger(revision=1)
    save(world.folder / "tasks.csv", "id,title,due\na,A,soon")
    assert "ledger upgrade" in old("import state tasks.csv --project shop", exits=2).err
    old("import state tasks.csv")
    assert old.fields("task/a")["meta"] == {"due": "soon"}


def test_a_reworded_item_is_named_and_so_is_a_box_that_is_not_read(world, ledger):
    save(world.folder / "other.md", "- [ ] Elsewhere")
    file = save(world.folder / "todo.md", "- [ ] Pick a name\n- [x] Rent\n- [ ][P] Odd\n☐ Odder")
    assert "todo.md, row 3, 4" in ledger("import state other.md", file).out
    assert not ledger("import state", file).err
    save(file, "- [ ] Choose a name")
    assert "still open here: pick-a-name. " in ledger("import state", file).err


def test_no_column_is_lost_to_another_of_the_same_meaning(world, ledger):
    save(world.folder / "p.csv", "id,title,A,B,Dev,QA\na,A\nb,B\nc,C,a,b,amai,bo")
    save(world.folder / "m.yaml", "p.csv: {fields: {A: after, B: after, Dev: owner, QA: owner}}")
    ledger("import state p.csv --map m.yaml")
    found = ledger.fields("task/c")
    assert (found["after"], found["owner"], found["meta"]) == (["a", "b"], "amai", {"QA": "bo"})
