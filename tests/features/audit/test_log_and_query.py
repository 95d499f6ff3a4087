import json
import re
import select
import signal

import pytest

from ledger import Ledger
from ledger.features.audit.search import Filter, Search, new_entries
from tests.features.audit.scenes import intent, launch
from tests.harness import PROJECT, World, settle


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """For tests that only read."""
    ledger = launch(World(tmp_path_factory.mktemp("story")).ledger())
    ledger("fact set note", 'Straße "100%"', actor="bo")  # 10
    ledger("fact unset note --expect 1 --why gone", actor="bo")  # 11
    return ledger


@pytest.mark.parametrize(
    ("filters", "seqs"),
    [
        ("--actor AMAI --actor b*", [7, 8, 10, 11]),
        ("--machine mac-2", []),
        ("--machine mac-1 -n 2", [10, 11]),
        ("--kind task", [5, 6, 7, 8]),
        ("--kind task.claim --status accepted", [7]),
        ("--status rejected", [8]),
        ("--status taken", [8]),
        ("--subject Task/Deploy", [5, 7, 8]),
        ("--subject goal --subject 'fact/b*'", [3, 4, 9]),
        ("--subject machine/mac-1", [1]),
        ("--since 4 --until '#6'", [4, 5, 6]),
        ("--since '1h ago' --until today --kind seat", [2]),
        ("--until '1h ago'", []),
        ("--text 审计", [9]),
        ("--text 产", [5]),
        ("--text ｆｒｉｄａｙ", [4]),
        ("--text STRASSE", [10]),
        ("--text '\"100%'", [10]),
        ("--text %", [10]),
        ("--text sha256", []),
        ("--kind task -n 1 --status accepted", [7]),
        ("-n 0", []),
    ],
)
def test_filters(story, filters, seqs):
    assert [entry["seq"] for entry in story.json(f"log {filters}")] == seqs


def test_a_mistyped_filter_is_not_an_empty_answer(story):
    assert "did you mean task.claim?" in story("log --kind task.clam", exits=2).err
    assert "did you mean rejected?" in story("log --status rejectd", exits=2).err


def test_a_filter_lifts_the_default_limit(ledger):
    ledger.submit(*(intent("fact.set", f"fact/f{n}", {"value": n}) for n in range(30)))
    assert (len(ledger.json("log")), len(ledger.json("log --kind fact"))) == (20, 30)
    with Ledger(ledger.path) as api:
        assert api.log(kind="fact", since=31) == ledger.entries()[30:]


def next_seq(follower):
    assert select.select([follower.stdout], [], [], 30)[0], "nothing was printed"
    return json.loads(follower.stdout.readline())["seq"]


def test_follow_prints_each_match_as_it_reaches_a_follower(world, pinned):
    _, writer, follower = world.fleet(pinned=pinned)
    writer("fact set a 1")
    settle(writer, follower)
    with follower.start("--json log --follow --kind fact") as following:
        try:
            assert next_seq(following) == 2
            writer("seat place amai mac-1")
            writer("fact set b 2")
            settle(writer, follower)
            assert next_seq(following) == 4
            following.send_signal(signal.SIGINT)
            assert following.wait(30) == 130
            assert "Traceback" not in following.stderr.read()
        finally:
            following.kill()


def test_follow_goes_back_to_where_a_takeover_overruled_it(world):
    _, writer, follower = world.fleet(pinned=True)
    writer("fact set overruled 1")
    follower("takeover --force --why 'mac-1 is silent'")
    with Ledger(writer.path) as api:
        search, head = api._client.read(lambda state: (Search(state, Filter()), state.head))
        settle(follower, writer)
        run = next(new_entries(api._client, search, head, syncing=False))
    assert [entry.to_json() for entry in run] == follower.entries()[1:]
    assert run[0].intent.kind == "ledger.takeover"


def test_the_views(story):
    def rows(sql):
        return [tuple(row.values()) for row in story.json("query", sql)]

    assert rows("SELECT seq, actor, code, why FROM entries WHERE status = 'rejected'") == [
        (8, "bo", "taken", "I am idle")
    ]
    assert rows("SELECT seq, field, value FROM changes WHERE subject = 'fact/note'") == [
        (10, "value", 'Straße "100%"'),
        (11, "retired", 1),
        (11, "value", None),
    ]
    assert rows("SELECT * FROM cites") == [("task/deploy", "goal/launch", 1, 0)]
    assert rows("SELECT t.name, s.machine FROM tasks t JOIN seats s ON s.name = t.owner") == [
        ("deploy", "mac-1")
    ]
    assert rows("SELECT j.value FROM tasks, json_each(after) j;") == [("deploy",)]
    assert rows("SELECT 1 AS a, 2 AS a, x'ff', 1e999") == [(1, 2, "ff", "inf")]


def test_every_view_and_column_is_documented(story):
    page = (PROJECT / "docs/reference.md").read_text()
    for view in story.json("query"):
        row = next(line for line in page.split("\n") if line.startswith(f"| `{view['view']}` |"))
        assert [column for column in view["columns"] if column not in re.findall(r"\w+", row)] == []


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM entries",
        "DELETE FROM main.entries",
        "WITH x AS (SELECT 1) UPDATE main.subjects SET version = 9",
        "DROP TABLE main.tags",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA query_only = OFF",
        "BEGIN IMMEDIATE",
        "SELECT 1; DELETE FROM main.entries",
        "SELECT load_extension('x')",
        "SELECT zeroblob(1e9)",
        "SELECT * FROM entires",
        "SELECT nothing_here FROM entries",
        "SELECT '\udcff'",
        "-- only a comment",
    ],
)
def test_a_query_can_only_read_and_its_mistakes_spare_the_index(story, tmp_path, sql):
    index = story.path / ".git/ledger/index.sqlite"
    before = index.stat().st_ino, index.read_bytes()
    story("query --", sql, exits=2)
    assert (index.stat().st_ino, index.read_bytes()) == before
    assert not (tmp_path / "made.db").exists()


def test_a_query_cannot_run_or_grow_for_ever(story):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert (
        "stopped after 0.2 s" in story("query --timeout 0.2", endless.format("max(i)"), exits=2).err
    )
    assert "Add a LIMIT" in story("query", endless.format("printf('%.*c', 1e6, 'x')"), exits=2).err
