import json

import pytest

from ledger.features.importers.state import document, reading
from ledger.storage.index.reader import Corrupt
from tests.features.importers.files import PLAN, counts, fleet, save, subjects
from tests.harness import Repo, queued


def test_a_fleets_four_files_arrive_once(ledger, tmp_path):
    folder = fleet(tmp_path / "fleet")
    before = ledger.main
    rehearsal = ledger("import state --dry-run", folder).out
    assert "depends_on → after" in rehearsal and "Doing → in_progress" in rehearsal
    assert "7 would be imported" in rehearsal and ledger.main == before

    answer = ledger.json("import state", folder)
    assert (answer["rows"], counts(answer)) == (7, (7, 0, 0))
    assert ledger.fields("seat/amai") == {"machine": "mac-1"}
    assert ledger.fields("goal/launch") == {
        "title": "Launch 1.0",
        "criteria": ["docs are done"],
        "meta": {"sponsor": "ops"},
        "status": "open",
    }
    row = ledger.view("task-plan")["tasks"]["t-2"]
    assert (row["status"], row["owner"], row["priority"]) == ("in_progress", "amai", 1)
    assert (row["after"], row["cites"], row["meta"]) == (
        ["t-1"],
        {"goal/launch": 1},
        {"ticket": 77},
    )
    assert ledger.view("current-task")["seats"]["amai"]["next"] == "roll out"
    assert ledger("record get", "Task Plan.json").out == (folder / "Task Plan.json").read_text()

    before = ledger.main
    assert counts(ledger.json("import state", folder)) == (0, 7, 0)
    assert ledger.main == before
    ledger("task done t-2", actor="amai")


TWO_SEATS = {"seat/amai": {"machine": "mac-1"}, "seat/bo": {"machine": "mac-2"}}
TWO_TASKS = {
    "task/a": {"title": "构建", "status": "done"},
    "task/b": {"title": "部署", "status": "todo"},
}
SHAPES = [
    ("current.yaml", "amai: ｍａｃ－１\nbo: MAC-2", TWO_SEATS),
    ("current.yml", "# seats\n- {Seat: amai, Host: mac-1}\n- {seat: bo, host: mac-2}", TWO_SEATS),
    ("当前.json", {"席位": {"amai": {"机器": "mac-1"}, "bo": {"机器": "mac-2"}}}, TWO_SEATS),
    ("current.json", {"mac-1": ["amai"], "mac-2": ["bo"], "mac-3": []}, TWO_SEATS),
    ("current.json", {"mac-1": {"seat": "amai"}, "mac-2": {"seat": "bo"}}, TWO_SEATS),
    (
        "current.yaml",
        "machines:\n- {name: mac-1, seats: [amai]}\n- {name: mac-2, seats: [bo]}",
        TWO_SEATS,
    ),
    ("current.jsonl", '{"name":"amai","mac":"mac-1"}\n\n{"name":"bo","mac":"mac-2"}', TWO_SEATS),
    (
        "任务计划.yaml",
        "任务:\n- {编号: a, 标题: 构建, 状态: ✅ 已完成}\n- {编号: b, 标题: 部署, 状态: 待办}",
        TWO_TASKS,
    ),
    ("plan.yaml", "a: {name: 构建, done: true}\nb: {name: 部署, done: false}", TWO_TASKS),
    ("plan.yaml", "Done: [{id: a, task: 构建}]\nTo Do: [{id: b, task: 部署}]", TWO_TASKS),
    (
        "state.json",
        {"tasks": [{"ID": "a", "标题": "构建", "STATE": "closed"}, {"id": "b", "Title": "部署"}]},
        TWO_TASKS,
    ),
    ("goal.yaml", "- Ship it!", {"goal/ship-it": {"title": "Ship it!", "status": "open"}}),
    (
        "目标.json",
        {"目标": "上线", "状态": "已达成", "结果": "按时"},
        {"goal/上线": {"title": "上线", "status": "closed", "outcome": "按时"}},
    ),
    (
        "current-task.json",
        {"席位": "阿麦", "任务": "部署", "已验证": ["一", "二"], "下一步": "灰度", "pid": 7},
        {
            "task/部署": {"title": "部署", "status": "in_progress", "owner": "阿麦", "turn": 1}
            | {"proven": "一\n二", "next": "灰度", "meta": {"current_task": {"pid": 7}}}
        },
    ),
]

LATER = {
    "seat": ([{"kind": "seat.place", "data": {"machine": "mac-9"}}], "machine", "mac-9"),
    "goal": ([{"kind": "goal.set", "data": {"title": "New"}}], "title", "New"),
    "task": (
        [{"kind": "task.add", "data": {"title": "New"}}, {"kind": "task.claim"}],
        "owner",
        "ops",
    ),
}


@pytest.mark.parametrize(("name", "content", "expected"), SHAPES)
def test_each_shape_is_read_and_can_be_written_back(ledger, tmp_path, name, content, expected):
    file = save(tmp_path / "old" / name, content)

    def value_now():
        return document.parse(name, file.read_bytes()).value

    original = value_now()
    ledger("import state --cutover", file)
    assert subjects(ledger) == expected
    assert value_now() == original

    subject, fields = list(expected.items())[-1]
    changes, field, value = LATER[subject.partition("/")[0]]
    actor = fields.get("owner", "ops")
    ledger.submit(
        *({"subject": subject.replace("/", "/new", 1), **c} for c in changes), actor=actor
    )
    sheet, lines = reading.sheet(str(file), value_now(), reading.Context({}))
    assert lines[-1].fields.get(field, value) == value
    assert "new" in str(sheet.shape.layout.rows(value_now())[-1]).lower()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_is_the_same_however_it_was_saved(ledger, tmp_path, encoding):
    file = save(tmp_path / "plan.yaml", "- {id: a, 标题: 构建}\n\n- {id: b, 标题: 部署}")
    ledger("import state", file)
    file.write_bytes(("\n" + file.read_text()).replace("\n", "\r\n").encode(encoding))
    assert counts(ledger.json("import state", file)) == (0, 2, 0)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("plan.json", [{"id": "a", "status": "差不多"}], "statuses: {差不多:"),
        ("plan.json", [{"id": "a", "owner": "bo", "assignee": "amai"}], "could be the owner"),
        ("plan.json", [{"id": "a", "phase": "done"}], "phase holds status words"),
        ("plan.json", [{"id": "a", "owner": ["bo", "amai"]}], "not one name"),
        ("plan.json", [{"id": "a", "priority": "soon"}], "priorities: {soon:"),
        ("plan.json", [{"id": "a", "steps": [{"id": "b"}]}], "tasks within tasks"),
        ("plan.json", [{"id": "a", "subtasks": ["Buy paint"]}], "tasks within tasks"),
        ("plan.json", [{"id": "a", "x": {"y": [{"title": "B", "state": 1}]}}], "x holds tasks"),
        ("goals.json", [{"id": "g", "tasks": [{"id": "b"}]}], "tasks within goals"),
        ("plan.json", {"amai": [{"id": "a"}]}, "lie in groups"),
        ("plan.json", [{"id": "A"}, {"id": "a"}], "both named a"),
        ("plan.json", '{"tasks": [\n{"id": "a",}]}', "plan.json:2: broken JSON"),
        ("plan.json", "7", "neither a list nor a map"),
        ("current.json", {"mac-1": "amai"}, "look like machines"),
        ("current.json", [{"seat": "amai", "box": "m"}], "which machine"),
        ("current-task.json", {"task": "a"}, "gives no seat"),
        ("things.json", [{"id": "a"}], "does not say what it holds"),
    ],
)
def test_it_refuses_to_guess(ledger, tmp_path, name, content, cause):
    before, good = ledger.main, save(tmp_path / "goal.json", {"goal": "Ship"})
    assert cause in ledger("import state", good, save(tmp_path / name, content), exits=2).err
    assert ledger.main == before


def test_a_mapping_settles_it_and_the_inferred_one_is_a_mapping(ledger, tmp_path):
    file = save(tmp_path / "things.json", {"x": [{"no": 1, "what": "Build", "how": "差不多"}]})
    mapping = (
        "things.*:\n  holds: tasks\n  rows: [x]\n  fields: {no: name, what: title, how: status}"
    )
    mapping += "\n  statuses: {差不多: review}"
    answer = ledger.json("import state", file, "--map", save(tmp_path / "map.yaml", mapping))
    assert subjects(ledger) == {"task/1": {"title": "Build", "status": "review"}}
    printed = save(tmp_path / "map.json", answer["mapping"])
    assert counts(ledger.json("import state", file, "--map", printed)) == (0, 1, 0)


def test_a_mappings_own_words_may_be_typed_in_any_case(ledger, tmp_path):
    file = save(tmp_path / "board.json", [{"Ref": "a", "Lane": "Nearly"}])
    mapping = "board.json: {Holds: TASKS, Fields: {Ref: Name, Lane: ｓｔａｔｕｓ}, statuses: "
    ledger(
        "import state", file, "--map", save(tmp_path / "m.yaml", mapping + "{Nearly: In Progress}}")
    )
    assert ledger.fields("task/a")["status"] == "in_progress"


def test_a_yaml_plan_may_be_longer_than_an_intent_but_its_aliases_not_much(ledger, tmp_path):
    rows = "".join(f"  - {{id: t{n}, title: T, notes: {'x' * 3000}}}\n" for n in range(100))
    file = save(tmp_path / "plan.yaml", f"tasks:\n{rows}")
    assert counts(ledger.json("import state", file)) == (100, 0, 0)
    bomb = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    file = save(tmp_path / "bomb-plan.yaml", f"a0: &a0 x\n{bomb}")
    assert "aliases" in ledger("import state", file, exits=2).said


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("plan.yaml", "```yaml\n- id: a\n```", "Markdown fence"),
        ("plan.yaml", "tasks:\n\t- id: a", "with a tab"),
        ("plan.yaml", "- id: a\n" * 20_000 + "- id:\u00a0b\n  title: B", "no-break"),
        ("plan.json", "```json\n[]\n```", "Markdown fence"),
        ("plan.json", '{"a": "A",\n // later\n "b": "B"}', "no comments"),
        ("plan.json", '{"a": "A",\n}', "comma"),
        ("plan.json", '{"a"： "A"}', "full-width"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_of_typing_is_named(ledger, tmp_path, name, text, cause):
    said = ledger("import state", save(tmp_path / name, text), exits=2).said
    assert cause in said.partition(" broken ")[2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plan.yaml", "- id: a\n  title: 注意：先备份\n status: todo"),
        ("plan.json", '[{"title": "说"好，行"}]'),
        ("plan.json", '[{"title": "C:\\目，录"}]'),
        ("plan.json", '[{"title": "fix "#12" now"}]'),
    ],
)
def test_text_that_is_meant_is_not_blamed(ledger, tmp_path, name, text):
    said = ledger("import state", save(tmp_path / name, text), exits=2).said
    assert "broken" in said and "likely" not in said


@pytest.mark.parametrize("padding", ["", "# long enough for the quick parser\n" * 8000], ids=len)
def test_rare_forms_of_yaml_are_read_at_any_size(ledger, tmp_path, padding):
    rows = 'tasks:\n  - {<<: *默认, id: a, title: "ship \\ud83d\\ude80"}'
    file = save(tmp_path / "plan.yaml", f"{padding}_base: &默认 {{status: done}}\n{rows}")
    ledger("import state", file)
    assert [ledger.fields("task/a")[field] for field in ("title", "status")] == ["ship 🚀", "done"]


def test_a_yaml_copy_keeps_unusual_line_breaks(ledger, tmp_path):
    file, title = save(tmp_path / "plan.yaml", "- {id: a, title: A}"), "a\u2028b\x85c"
    ledger("import state --cutover", file)
    ledger("task add b", title)
    assert document.parse(file.name, file.read_bytes()).value[-1]["title"] == title


def test_a_dry_run_knows_that_a_secret_stops_the_cutover(ledger, tmp_path):
    file = save(tmp_path / "plan.json", {"token": "ghp_" + "a1B2c3" * 6, "tasks": [{"id": "a"}]})
    assert ledger.json("import state --cutover --dry-run", file, exits=1)["cutover"] == []


def test_a_rejection_that_comes_later_calls_a_followers_cutover_off(world, pinned, tmp_path):
    _, writer, follower = world.fleet(pinned=pinned)
    writer("seat place zz mac-1")
    file = save(tmp_path / "current.json", {"zz": "mac-2"})
    before = file.read_bytes()
    queued(follower, "import state --cutover", file)
    assert "not cut over" in "".join(clone("sync").err for clone in (follower, writer, follower))
    writer("sync")
    assert file.read_bytes() == before == writer("record get current.json").out.encode()


def test_an_index_that_fails_during_an_import_is_made_again(ledger, tmp_path, monkeypatch):
    def corrupt(*_):
        raise Corrupt("a subject is unreadable")

    file = save(tmp_path / "plan.json", PLAN)
    with monkeypatch.context() as failing:
        failing.setattr("ledger.features.importers.snapshots.row", corrupt)
        assert "Ask again" in ledger("import state", file, exits=4).err
    assert counts(ledger.json("import state", file)) == (3, 0, 0)


def test_a_seats_own_file_is_known_by_its_folder(ledger, tmp_path):
    save(tmp_path / "old/current.json", {"amai": "mac-1"})
    save(tmp_path / "old/amai/current-task.json", {"proven": "it builds", "next": "test it"})
    ledger("import state", tmp_path / "old")
    assert ledger.view("current-task")["seats"]["amai"]["proven"] == "it builds"


def test_links_that_lead_nowhere_or_round_are_reported_and_kept(ledger, tmp_path):
    plan = [{"id": "a", "after": "b、gone", "goal": "lost"}, {"id": "b", "after": "a"}]
    answer = ledger.json("import state", save(tmp_path / "plan.json", plan))
    assert sorted(link["to"] for link in answer["dangling"]) == ["a", "gone", "lost"]
    assert ledger.fields("task/a")["after"] == ["b"]
    assert ledger.fields("task/b")["meta"] == {"dangling_after": ["a"]}


def test_a_later_edit_arrives_but_never_over_work_done_here(ledger, tmp_path):
    folder = fleet(tmp_path / "fleet")
    ledger("import state", folder)
    ledger("task claim t-3", actor="bo")
    for machine in ("mac-5", "mac-1", "mac-5"):
        save(folder / "Current.json", {"amai": machine})
        assert ledger.json("import state", folder)["imported"] == 1
    assert ledger.fields("seat/amai")["machine"] == "mac-5"
    save(folder / "Task Plan.json", json.dumps(PLAN).replace("Announce", "Shout"))
    assert "the ledger has changed it since" in ledger("import state", folder).out
    assert ledger.fields("task/t-3")["title"] == "Announce"


def test_copies_that_disagree_wait_for_a_person(ledger, tmp_path):
    one = save(tmp_path / "m1/current.json", {"amai": "mac-1", "bo": "mac-2", "cy": "mac-3"})
    two = save(tmp_path / "m2/current.yaml", "AMAI: mac-4\nbo: mac-5\ncy: Mac-3\ndi: mac-6")
    before = ledger.main
    listed = ledger.json("import state", one, two, exits=1)["disagreements"]
    assert [each["subject"] for each in listed] == ["seat/amai", "seat/bo"]
    assert listed[0]["values"] == {str(one): "mac-1", str(two): "mac-4"}
    assert ledger.main == before
    ledger("import state", one, two, "--prefer", one.parent, "--prefer", f"seat/bo={two}")
    machines = [fields["machine"] for fields in subjects(ledger).values()]
    assert machines == ["mac-1", "mac-5", "mac-3", "mac-6"]


def test_a_copy_imported_later_disagrees_with_the_ledger(ledger, tmp_path):
    ledger("import state", save(tmp_path / "m1/current.json", {"amai": "mac-1"}))
    other = save(tmp_path / "m2/current.json", {"amai": "mac-4"})
    assert "ledger: mac-1" in ledger("import state", other, exits=1).out
    assert counts(ledger.json("import state --prefer ledger", other)) == (0, 0, 1)
    ledger("import state", other, "--prefer", other)
    assert ledger.fields("seat/amai")["machine"] == "mac-4"


def test_the_plan_and_a_seats_file_may_disagree_too(ledger, tmp_path):
    folder = fleet(tmp_path / "fleet")
    save(folder / "current-task.json", {"bo": {"task": "Deploy"}})
    (found,) = ledger.json("import state", folder, exits=1)["disagreements"]
    assert (found["subject"], found["field"]) == ("task/t-2", "owner")


def test_history_keeps_authors_reasons_and_times(ledger, tmp_path):
    old = Repo(fleet(tmp_path / "fleet"))
    old.git("init -q")

    def commit(author, message, day):
        old.git("add -A")
        old.git(
            "commit -qm", message, f"--author={author} <a@example.test>", f"--date={day}T08:00Z"
        )

    (old.path / "Current.json").rename(old.path / "seats.json")
    commit("Ops", "start", "2026-01-01")
    old.git("mv seats.json Current.json")
    commit("Ops", "rename", "2026-01-02")
    save(old.path / "Current.json", '{"amai": ')
    commit("Ops", "oops", "2026-01-03")
    save(old.path / "Current.json", {"amai": "mac-3"})
    save(old.path / "Goal.json", {"id": "launch", "goal": "Launch 1.1"})
    save(old.path / "Task Plan.json", PLAN | {"tasks": PLAN["tasks"][:2]})
    commit("阿麦", "mac-1 的磁盘坏了", "2026-01-04")
    save(old.path / "Current.json", {"amai": "mac-7"})

    answer = ledger.json("import state --history", old.path)
    assert any("is unreadable" in reason for reason in answer["skipped"])
    story = ledger.json("why seat/amai machine")
    assert [(s["actor"], s["why"], s["changes"]["machine"]["to"]) for s in story] == [
        ("ops", "start", "mac-1"),
        ("阿麦", "mac-1 的磁盘坏了", "mac-3"),
        ("ops", "imported from Current.json", "mac-7"),
    ]
    assert story[1]["at"] == "2026-01-04T08:00:00.000Z"
    assert ledger.fields("seat/bo")["retired"] is True
    assert ledger.fields("task/t-3")["status"] == "dropped"
    assert ledger.fields("goal/launch") == {"title": "Launch 1.1", "status": "open"}
    assert ledger.view("task-plan")["tasks"]["t-2"]["stale"] == []
    before = ledger.main
    ledger("import state --history", old.path)
    assert ledger.main == before


def test_history_needs_a_repository(ledger, tmp_path):
    said = ledger("import state --history", fleet(tmp_path / "fleet"), exits=2).err
    assert "is in no git repository" in said


def test_one_value_in_place_of_a_list_is_one_row(ledger, tmp_path):
    text = "machines:\n- {name: mac-1, seats: [amai]}\n- {name: mac-2, seats: bo}"
    ledger("import state", save(tmp_path / "current.yaml", text))
    assert subjects(ledger) == TWO_SEATS
