"""Each tracker's own export, and the work that is on offer once it has arrived."""

import json

import pytest

from tests.features.importers.files import counts, save, subjects


def work_through(ledger):
    """Take all that is on offer and finish it, again and again. Returns the names of each round."""
    rounds = []
    while True:
        taken = []
        while (ran := ledger("task next --claim --json", actor="cy", exits=None)).status == 0:
            taken.append(ran.json["task"]["name"])
        if not taken:
            return rounds
        rounds.append(" ".join(sorted(taken)))
        for name in taken:
            ledger("task done", name, actor="cy")


def imported(ledger, path):
    """Import twice, and return the tasks and the first answer."""
    answer = ledger.json("import state", path)
    before = ledger.main
    assert ledger.json("import state", path)["imported"] == 0 and ledger.main == before
    return {name.removeprefix("task/"): fields for name, fields in subjects(ledger).items()}, answer


def step(id_, status, *after, **more):
    return {"id": id_, "title": f"Step {id_}", "status": status, "dependencies": [*after]} | more


def test_task_master(world, ledger):
    parts = [step(1, "pending", 1), step(2, "pending", 1), step(3, "done", "2.1")]
    master = [
        step(1, "in-progress", description="Oak.", details="Glue it.", testStrategy="Walk on it."),
        step("2", "pending", "1", priority="high", subtasks=parts),
        step(3, "deferred", subtasks=[step(1, "pending")]),
        step(4, "cancelled", subtasks=[step(1, "pending")]),
        step(5, "pending", 4),
    ]
    other = [step(1, "pending"), step(2, "pending", 1), step(3, "pending", 5)]
    tags = {"master": {"tasks": master, "metadata": {}}, "Roof": {"tasks": other}}
    save(world.folder / "shop/.taskmaster/tasks/tasks.json", tags)
    save(world.folder / "shop/.taskmaster/reports/task-complexity-report.json", {"meta": {}})
    tasks, answer = imported(ledger, "shop")
    assert counts(answer) == (13, 0, 1)
    assert [(link["from"], link["to"]) for link in answer["dangling"]] == [("roof.3", "roof.5")]
    assert tasks["1"]["notes"] == "Oak.\n\ndetails: Glue it.\n\ntestStrategy: Walk on it."
    assert [tasks["2.2"][f] for f in ("parent", "after", "priority")] == ["2", ["2.1"], 1]
    assert (tasks["3"]["blocked"], tasks["4.1"]["status"]) == ("deferred in Task Master", "dropped")
    assert tasks["roof.2"]["labels"] == ["Roof"]
    assert work_through(ledger) == ["1 roof.1 roof.3", "2.1 roof.2", "2.2", "2"]
    printed = save(world.folder / "map.json", answer["mapping"])
    assert ledger.json("import state shop --map", printed)["imported"] == 0


def test_backlog_md(world, ledger):
    def task(where, id_, status, *lines):
        header = "\n".join([f"id: {id_}", f"title: Do {id_}", f"status: {status}", *lines])
        body = "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->"
        return save(
            world.folder / f"shop/backlog/{where}/{id_} - Do.md", f"---\n{header}\n---\n{body}"
        )

    task("completed", "SHOP-01", "Done")
    moving = task("tasks", "SHOP-02", "In Progress", "assignee: [@amai, @bo]", "labels: [web]")
    task(
        "tasks",
        "SHOP-03",
        "To Do",
        "subtasks: [SHOP-03.1]",
        "dependencies:",
        "  - task-1",
        "  - SHOP-06",
    )
    task("tasks", "SHOP-03.1", "To Do", "parent_task_id: task-3", "dependencies: [SHOP-03]")
    task("tasks", "SHOP-04", "Needs Plan", "assignee: @bo")
    task("drafts", "DRAFT-1", "To Do")
    task("archive/tasks", "SHOP-06", "To Do")
    task("archive/tasks", "SHOP-04", "To Do")
    task("decisions", "decision-1", "accepted")
    tasks, answer = imported(ledger, "shop")
    assert counts(answer) == (7, 0, 2) and "loop" in answer["dangling"][0]["reason"]
    assert [tasks["shop-02"][f] for f in ("owner", "labels", "notes")] == [
        "amai",
        ["web"],
        "## Acceptance Criteria\n- [ ] #1 It works",
    ]
    assert tasks["shop-02"]["meta"]["assignee"] == ["@amai", "@bo"]
    assert tasks["shop-04"]["blocked"] == "Needs Plan in Backlog.md"
    assert work_through(ledger) == ["shop-03.1", "shop-03"]
    moving.unlink()
    task("completed", "SHOP-02", "Done")
    assert ledger.json("import state shop")["imported"] == 1
    save(moving, "---\nid: SHOP-09\ntitle: Cut short\n\n- [ ] #1 It works")
    assert "front matter" in ledger("import state shop", exits=2).err


SPEC_KIT = """\
---
description: "Task list"
---
# Tasks: Bookings
## Format: `[ID] [P?] [Story] Description`
- **[P]**: may run in parallel
## Phase 1: Setup
- [ ] T001 Make the folders
- [x] T002 Pick a linter
- [ ] T003 [P] Set up tests
- [ ] T004 [P] Set up CI
## Phase 2: User Story 1
### Tests
- [ ] T005 [P] [US1] Test the form
### Implementation
- [ ] T006 [P] [US1] Add the form
## Phase 3: User Story 2
- [ ] **T007** [P] [US2] Add mail
- [ ] T008 [P] [US2] Add reminders (depends on T006)
## Phase 4: Polish
- [ ] T009 Write the docs
## Notes
- [P] marks work that can go on side by side
- [ ] All contracts have tests
"""


def test_spec_kit(world, ledger):
    save(world.folder / "specs/001-book/tasks.md", SPEC_KIT)
    save(world.folder / "specs/001-book/plan.md", "- [ ] The constitution holds")
    save(world.folder / "specs/002-pay/tasks.md", "- [x] T001 Take cards")
    tasks, answer = imported(ledger, "specs")
    assert counts(answer) == (10, 0, 3)
    assert [tasks["001-book.t007"][f] for f in ("title", "labels")] == ["Add mail", ["US2"]]
    rounds = [each.replace("001-book.t00", "") for each in work_through(ledger)]
    assert rounds == ["1", "3 4", "5 7", "6", "8", "9"]


SHEETS = {
    "Jira": """\
Summary,Issue key,Issue id,Status,Resolution,Assignee,Due date,Labels,Labels,Parent,\
Inward issue link (Blocks),Outward issue link (Blocks),Status Category,Priority
Epic,{0},10001,To Do,,,,,,,,,To Do,Major
First,{1},10002,Selected,,,,,,10001,{3},{2},To Do,Lowest
Second,{2},10003,To Do,,,,,,"10,001",,,To Do,
Given up,{3},10004,Done,Won't Do,,,,,,,,Done,
Held,{4},10005,In Dev,,"Lee, Ann",14/Mar/27 12:00 AM,web,till,,,,In Progress,
""",
    "Linear": """\
ID,Team,Title,Status,Estimate,Priority,Assignee,Labels,Started,Completed,Archived,Due Date,\
Parent issue,Blocked by
{0},Shop,Epic,Todo,,No priority,,,,,,,,
{1},Shop,First,Backlog,,High,,,,,,,{0},{3}
{2},Shop,Second,Todo,,,,,,,,,{0},{1}
{3},Shop,Given up,Todo,,,,,,,2027-01-05T10:00:00Z,,,
{4},Shop,Held,Coding,,,lee-ann@shop.test,"web, till",2027-01-05T10:00:00Z,,,2027-03-14,,
""",
    "Asana": """\
Task ID,Created At,Completed At,Name,Section/Column,Assignee,Due Date,Tags,Parent task,\
Blocked By (Dependencies),Blocking (Dependencies)
{0},3/20/27,,Epic,Done,,,,,,
{1},,,First,Spring,,,,Epic,{3},
{2},,,Second,,,,,Epic,{1},
{3},,1/5/27,Finished,Spring,,,,,,{1}
{4},,,Held,In progress,Lee Ann,3/14/27,"web,till",,,
""",
}


@pytest.mark.parametrize("tracker", SHEETS)
def test_a_trackers_csv_keeps_its_ids_owners_dates_and_links(world, ledger, zone, tracker):
    zone("UTC")
    ids = [f"S-{number}" for number in range(5)]
    tasks, answer = imported(ledger, save(world.folder / "x.csv", SHEETS[tracker].format(*ids)))
    assert (counts(answer), answer["dangling"]) == ((5, 0, 0), [])
    assert [tasks["s-4"][f] for f in ("title", "status", "owner", "due", "labels")] == [
        *("Held", "in_progress", "lee-ann", "2027-03-14T23:59:59.999Z"),
        ["web", "till"],
    ]
    printed = save(world.folder / "map.json", answer["mapping"])
    assert counts(ledger.json("import state x.csv --map", printed)) == (0, 5, 0)
    assert work_through(ledger) == ["s-1", "s-2", "s-0"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Card ID,Card Name,Members,List Name,Archived\n"
            'a,A,"bo, cy",Doing,false\nb,B,,Spring,false\n'
            "c,C,,Doing,true\nd,D,,Done,true\ne,,,Done,true",
            "a A in_progress bo, b B todo, c C dropped, d D done",
        ),
        (
            "Title,Issue ID,State,Assignee,Assignee Username\nA,7,Open,Bo Li,bo\nB,8,Closed,,",
            "7 A todo bo, 8 B done",
        ),
        (
            "Title\tURL\tAssignees\tStatus\nA\thttps://git.test/o/shop/issues/7\tbo, cy\tDoing",
            "shop-7 A in_progress bo",
        ),
        (
            'ID,Work Item Type,Title,State,Parent\n1201,Epic,A,New,\n1202,Bug,B,Active,"1,201"',
            "1201 A todo, 1202 B in_progress 1201",
        ),
        (
            "ID,Work Item Type,Title 1,Title 2,Assigned To,State\n"
            "1,Epic,A,,,New\n2,Bug,,B,Bo <bo@shop.test>,Resolved\n3,Bug,C,,,Removed",
            "1 A todo, 2 B review bo 1, 3 C dropped",
        ),
    ],
    ids=["Trello", "GitLab", "GitHub", "Azure DevOps", "Azure DevOps tree"],
)
def test_the_other_trackers(world, ledger, text, expected):
    tasks, _ = imported(ledger, save(world.folder / "export.csv", text))
    shown = ("title", "status", "owner", "parent")
    rows = (" ".join([name, *filter(None, map(f.get, shown))]) for name, f in tasks.items())
    assert ", ".join(rows) == expected


def test_a_mapping_overrules_a_tracker(world, ledger):
    save(world.folder / "a.csv", "Summary,Issue key,Status,Assignee,Tester\nA,S-1,Soon,bo,cy")
    save(world.folder / "map.yaml", "a.csv: {statuses: {soon: todo}, fields: {Tester: owner}}")
    ledger("import state a.csv --map map.yaml")
    assert [ledger.fields("task/s-1")[f] for f in ("status", "owner")] == ["todo", "cy"]


def test_every_spelling_of_a_day(world, ledger, zone):
    zone("UTC")
    days = ["46460", "14/Mar/27", "14-Mar-2027", "March 14, 2027", "2027/3/14", "20270314"]
    days += ["2027年3月14日", "14.03.2027", "3/14/2027", "3/14/27"]
    times = ["46460.5", "14/Mar/27 12:00 PM", "Sun Mar 14 2027 20:00:00 GMT+0800 (CST)"]
    rows = "".join(f"{n};T;{text}\n" for n, text in enumerate(days + times))
    tasks, _ = imported(ledger, save(world.folder / "a.csv", f"id;title;due\n{rows}"))
    dues = [tasks[str(n)]["due"].removeprefix("2027-03-14T") for n in range(len(tasks))]
    assert dues == ["23:59:59.999Z"] * len(days) + ["12:00:00.000Z"] * len(times)
    save(world.folder / "b.csv", "id,title,due\nb,B,03/04/2027")
    assert "--dates dmy" in ledger("import state b.csv", exits=2).err
    ledger("import state b.csv --dates dmy")
    assert ledger.fields("task/b")["due"].startswith("2027-04-03")
    for text in ("3/14/2027", "March 2027", "14 March"):
        save(world.folder / "c.csv", f"id,title,due\nc,C,{text}")
        assert text in ledger("import state c.csv --dates dmy", exits=2).err


def test_an_older_ledger_orders_subtasks_by_after(world):
    old = world.ledger(revision=2)
    plan = [step(2, "todo", 1, subtasks=[step(1, "todo")]), step(1, "todo")]
    imported(old, save(world.folder / "tasks.json", plan))
    assert work_through(old) == ["1", "2.1", "2"]


def test_a_copy_shows_parents_and_is_never_flattened(world, ledger):
    plan = [{"id": "A", "parent": None}, {"id": "B", "parent": "A"}]
    file = save(world.folder / "plan.json", plan)
    ledger("import state --cutover --project shop", file)
    ledger("task add c C --parent shop.b")
    assert json.loads(file.read_text()) == [*plan, {"id": "c", "parent": "B"}]
    nested = save(world.folder / "tasks.json", [step(1, "todo", subtasks=[step(1, "todo")])])
    assert "--cutover" in ledger("import state --cutover", nested, exits=2).err


def test_further_assignees_are_kept_and_told(world, ledger):
    sheet = 'Title,IID,State,Assignee,Assignee Username\nA,1,Open,,"bo, cy"\nB,2,Open,Bo Li,bo'
    said = ledger("import state", save(world.folder / "a.csv", sheet)).err
    assert said.strip().endswith("meta.other_assignees: task/1")
    assert ledger.fields("task/1")["meta"]["other_assignees"] == ["cy"]


def test_criteria_are_no_tasks_although_the_title_is_missing(world, ledger):
    file = save(world.folder / "a.md", "---\nid: task-1\nstatus: To Do\n---\n- [ ] #1 It works")
    assert list(imported(ledger, file)[0]) == ["task-1"]


def test_an_assignee_that_is_an_object_goes_by_its_login(world, ledger):
    issue = {"title": "A", "url": "https://git.test/o/shop/issues/7"}
    issue["assignees"] = [{"id": "MDQ", "login": "bo"}]
    tasks, _ = imported(ledger, save(world.folder / "tasks.json", [issue]))
    assert tasks["shop-7"]["owner"] == "bo"
