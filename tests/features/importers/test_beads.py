import json
import time

import pytest

from ledger.features.importers import sources
from ledger.kernel import names
from tests.features.importers.files import counts, lines, save, subjects
from tests.harness import queued, settle, shared_data


def issue(name, *blockers, **fields):
    links = [{"issue_id": name, "depends_on_id": other, "type": "blocks"} for other in blockers]
    return {"id": name, "title": name.upper(), "status": "open", "dependencies": links} | fields


def test_a_real_export_arrives_whole(ledger):
    source = shared_data("beads-issues/issues.jsonl")
    answer = ledger.json("import beads", source)
    assert (counts(answer), len(answer["dangling"])) == ((704, 0, 0), 30)
    issues, tasks = list(map(json.loads, source.read_bytes().splitlines())), subjects(ledger)
    known = {each["id"] for each in issues}
    statuses = {"open": "todo", "closed": "done", "hooked": "in_progress", "pinned": "blocked"}
    for each in issues:
        task = tasks[f"task/{each['id'].lower()}"]
        assert task["status"] == statuses.get(each["status"], each["status"])
        assert task.get("owner", "") == names.nearest_name(each.get("assignee", ""))
        assert (task["priority"], task["meta"].get("parent")) == (
            each["priority"],
            each.get("parent"),
        )
        blockers = [
            d["depends_on_id"] for d in each.get("dependencies", ()) if d["type"] == "blocks"
        ]
        assert task.get("after", []) == [other.lower() for other in blockers if other in known]
    before = ledger.main
    assert counts(ledger.json("import beads", source)) == (0, 704, 0)
    assert ledger.main == before


def test_a_snapshot_arrives_as_it_stands_and_a_later_one_updates_it(ledger, tmp_path):
    day = {"updated_at": "2026-01-01T08:00:00+08:00"}
    first = [issue("b", "a", status="closed", **day), issue("a", "b", **day)]
    first.append(issue("c", status="tombstone"))
    answer = ledger.json("import beads", lines(tmp_path / "1.jsonl", first))
    assert counts(answer) == (2, 0, 1) and "loop" in answer["dangling"][0]["reason"]
    assert (ledger.fields("task/b")["status"], ledger.fields("task/b")["after"]) == ("done", ["a"])
    later = issue("a", status="in_progress", assignee="crew/Emma", updated_at="2026/1/2 9:00")
    assert counts(ledger.json("import beads", lines(tmp_path / "2.jsonl", [later]))) == (1, 0, 0)
    assert ledger.view("current-task")["seats"]["crew-emma"]["task"] == "a"
    assert "a later state of it" in ledger("import beads", tmp_path / "1.jsonl").out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (issue("A"), "a second issue is named a"),
        ({"title": "x"}, "needs an id"),
        (issue("b", priority="soon"), "priority"),
        (issue("b", updated_at="01/02/2026"), "ambiguous"),
        (issue("b", dependencies="a"), "dependencies"),
    ],
)
def test_a_bad_row_writes_nothing(ledger, tmp_path, row, cause):
    before = ledger.main
    said = ledger("import beads", lines(tmp_path / "i.jsonl", [issue("a"), row]), exits=2).err
    assert "i.jsonl:2" in said and cause in said and ledger.main == before


def test_what_the_policy_refused_arrives_once_it_allows_it(ledger, tmp_path):
    ledger("policy apply", save(tmp_path / "p.yaml", "done: {needs_evidence: true}"))
    source = lines(tmp_path / "i.jsonl", [issue("a", status="closed"), issue("b", "a")])
    refused = ledger.json("import beads", source, actor="amai", exits=1)["rejected"]
    assert [each["code"] for each in refused] == ["not-allowed", "not-found"]
    before = ledger.main
    assert counts(ledger.json("import beads", source, actor="amai")) == (0, 0, 2)
    assert ledger.main == before
    assert counts(ledger.json("import beads", source)) == (2, 0, 0)


@pytest.mark.parametrize("way_out", ["another actor", "its own machine", "a move"])
def test_what_a_moved_seat_was_refused_arrives_later(world, tmp_path, way_out):
    _, one, two = world.fleet(pinned=False)
    two("seat place bo mac-2")
    source = lines(tmp_path / "i.jsonl", [issue("a")])
    refused = one.json("import beads", source, actor="bo", exits=1)["rejected"]
    assert [each["code"] for each in refused] == ["moved"]
    if way_out == "a move":
        one("seat place bo mac-1 --expect 1 --why back")
    two("sync")
    clone = two if way_out == "its own machine" else one
    actor = "ops" if way_out == "another actor" else "bo"
    assert counts(clone.json("import beads", source, actor=actor)) == (1, 0, 0)


def test_a_snapshot_is_no_way_round_the_rules(ledger):
    def snapshot(name, data, **more):
        asked = {"kind": "snapshot.task", "subject": f"task/{name}", "data": data}
        return ledger.submit(asked | {"origin": {"source": "x"}} | more, exits=None)[0]["code"]

    ledger("task add ours Ours")
    sure = {"expect": "any", "why": "because"}
    assert snapshot("ours", {"status": "done"}, **sure) == "exists"
    assert snapshot("a", {"title": "A"}, origin=None) == "invalid"
    assert snapshot("a", {}) == "invalid"
    assert snapshot("a", {"title": "A", "owner": "no one"}) == "invalid"
    assert snapshot("a", {"title": "A", "after": ["gone"]}) == "not-found"
    assert snapshot("a", {"title": "A"}) is None
    assert snapshot("b", {"title": "B", "after": ["a"]}) is None
    assert snapshot("a", {"status": "done"}) == "expect-required"
    assert snapshot("a", {"after": ["b"]}, **sure) == "cycle"


def test_a_rerun_keeps_the_source_that_a_crash_left_out(ledger, tmp_path, monkeypatch):
    source = lines(tmp_path / "i.jsonl", [issue("a"), issue("b")])
    with monkeypatch.context() as crashing:
        crashing.setattr(sources, "keep", lambda *_: None)
        ledger("import beads", source)
    monkeypatch.setattr(sources, "PART_BYTES", 60)
    ledger("import beads", source)
    parts = [ledger("record get", f"i.jsonl.part000{n}").out for n in (1, 2)]
    assert "".join(parts) == source.read_text()


def test_a_piped_export_is_kept_byte_for_byte(ledger):
    piped = "\ufeff" + json.dumps(issue("a")) + "\r\n"
    assert counts(ledger.json("import beads -", stdin=piped)) == (1, 0, 0)
    assert ledger("record get stdin.txt").out == piped


def test_a_follower_may_ask_twice(world, pinned, tmp_path):
    _, writer, follower = world.fleet(pinned=pinned)
    source = lines(tmp_path / "i.jsonl", [issue("a"), issue("b", "a")])
    for _ in range(2):
        assert queued(follower, "import beads", source)["queued"] == 2
    settle(writer, follower)
    kinds = [entry["intent"]["kind"] for entry in writer.entries()]
    assert (kinds.count("snapshot.task"), kinds.count("record.add")) == (2, 1)


def test_esaa_is_read_whatever_its_case_and_dates_and_loses_no_field(ledger, tmp_path):
    def event(action, at, **payload):
        return {"Action": action, "ACTOR": "amai", "ts": at, "payload": {"Task_ID": "T"} | payload}

    events = [event("task.create", "2026/6/11 2:53"), event("claim", 1781146440, runner="codex")]
    source = lines(tmp_path / "activity.jsonl", events)
    assert counts(ledger.json("import esaa", source)) == (2, 0, 0)
    added, claimed = (entry["intent"]["origin"] for entry in ledger.entries()[1:3])
    assert (added["at"], claimed["at"]) == ("2026-06-11T02:53:00.000Z", "2026-06-11T02:54:00.000Z")
    assert claimed["meta"] == {"runner": "codex"}
    assert counts(ledger.json("import esaa", source)) == (0, 2, 0)


def test_a_rerun_finishes_an_import_that_was_killed(ledger, tmp_path):
    source = lines(tmp_path / "i.jsonl", (issue(f"b{n}", status="closed") for n in range(2200)))
    before, importing = ledger.main, ledger.start("import beads", source)
    while ledger.main == before and importing.poll() is None:
        time.sleep(0.01)
    importing.kill()
    importing.communicate()
    imported, there, skipped = counts(ledger.json("import beads", source))
    assert (imported + there, skipped) == (2200, 0) and there >= 1000
    assert len(ledger.entries()) == 2202


def test_what_beads_holds_back_is_held_back_here(world, ledger):
    def bead(name, *links, **fields):
        dependencies = [
            {"type": kind, "depends_on_id": to, "metadata": gate} for kind, to, gate in links
        ]
        return {"id": name, "title": name, "status": "open", "dependencies": dependencies} | fields

    rows = [
        bead("deploy", status="in_progress", assignee="bo"),
        bead("roll-back", ("conditional-blocks", "deploy", "")),
        bead("failed", status="closed", close_reason="Failed: no disk"),
        bead(
            "clean-up",
            ("conditional-blocks", "failed", ""),
            labels=["ops"],
            due_at="2026-09-11T10:00:00Z",
        ),
        bead("epic", ("blocks", "deploy", ""), ("blocks", "child", "")),
        bead("child", ("parent-child", "epic", "")),
        bead("grandchild", ("parent-child", "child", "")),
        bead("all", ("waits-for", "epic", "{}")),
        bead("any", ("waits-for", "epic", '{"gate": "any-children"}')),
        bead("no-children", ("waits-for", "deploy", ""), ("related", "deploy", "")),
        bead("also", ("waits-for", "deploy", {"also_blocks": True})),
        bead("deferred", defer_until="2999-01-01T00:00:00Z"),
        bead("under-deferred", ("parent-child", "deferred", "")),
        bead("was-deferred", status="deferred", defer_until="2020-01-01T00:00:00Z"),
    ]
    lines(world.folder / "issues.jsonl", rows)
    assert ledger.json("import beads issues.jsonl")["dangling"] == []
    assert ledger.json("import beads issues.jsonl")["imported"] == 0

    def offered():
        found = []
        while (ran := ledger("task next --claim --json", actor="amai", exits=None)).status == 0:
            found.append(ran.json["task"]["name"])
        return sorted(found)

    assert offered() == ["clean-up", "no-children", "was-deferred"]
    assert ledger.fields("task/roll-back")["blocked"] == "runs only if deploy fails"
    late = ledger.json("task list --overdue --label ops")
    assert [(row["name"], row["due"]) for row in late] == [("clean-up", "2026-09-11T10:00:00.000Z")]
    ledger("task done deploy", actor="bo")
    assert offered() == ["also", "grandchild"]
