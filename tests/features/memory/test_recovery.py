"""Checkpoints, notes and the brief."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.service.brief import fit
from ledger.service.extension_types import Part
from tests.features.memory.scenes import move
from tests.harness import settle


def session_state(clone):
    return (clone.path / "state/seats/amai/SESSION-STATE.md").read_text()


def test_a_checkpoint_keeps_what_it_leaves_out(amai, monkeypatch):
    monkeypatch.setenv("BRANCH", "fix/login")
    amai("checkpoint 迁移 --correction 'not db-1' --draft one --env BRANCH --env PORT=1")
    amai("checkpoint --next test --correction 'ask first' --draft - --env PORT=", stdin="two\r\n#")
    fields = amai.fields("checkpoint/amai")
    del fields["at"]
    assert fields == {
        "doing": "迁移",
        "next": "test",
        "corrections": ["not db-1", "ask first"],
        "drafts": ["two\n#"],
        "env": {"BRANCH": "fix/login"},
    }
    assert "- BRANCH=fix/login\n" in session_state(amai)
    amai("checkpoint --clear drafts")
    assert "Drafts" not in session_state(amai)


def test_corrections_past_the_newest_twenty_are_counted(amai):
    save = {"kind": "checkpoint.save", "subject": "checkpoint/amai"}
    amai.submit(*(save | {"data": {"corrections": [f"c{n}"]}} for n in range(23)))
    assert "3 earlier not shown: ledger why checkpoint/amai" in session_state(amai)
    assert "- Corrections: 3 (" in amai("brief").out


def test_a_seat_saves_only_its_own_checkpoint(amai):
    save = {"kind": "checkpoint.save", "subject": "checkpoint/bo", "data": {"doing": "x"}}
    assert amai.submit(save, exits=1)[0]["code"] == "not-owner"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["checkpoint"], "nothing to save"),
        (["checkpoint --env NO_SUCH_VARIABLE"], "not set in the environment"),
        (["checkpoint --env =1"], "env"),
        (["note", " "], "blank"),
        (["note", "\udcff"], "Unicode"),
        (["remember"], "blank"),
        (["remember x --name", "a b"], "not usable"),
        (["remember", "x" * 300_000], "over the limit"),
        (["brief --budget 10"], "at least 200"),
        (["recall", "?!"], "no word"),
    ],
)
def test_bad_input_writes_nothing(amai, command, cause):
    assert cause in amai(*command, exits=2).err
    assert len(amai.entries()) == 1


def test_the_journal_shows_its_latest_day_and_counts_the_rest(amai):
    old = {"source": "test", "at": "2020-01-01T10:00:00Z"}
    amai.submit({"kind": "note.add", "subject": "note/a", "data": {"text": "old"}, "origin": old})
    amai("note new --key k")
    assert amai.json("note new --key k")["duplicate"]
    assert " new\n\n1 earlier not shown" in session_state(amai)
    assert [n["text"] for n in amai.json("memory journal --since 2019-01-01")] == ["old", "new"]
    assert "old" not in amai("brief").out.replace("hold", "")


def test_a_follower_saves_without_the_network_and_sees_what_is_pending(world, pinned):
    hub, writer, follower = world.fleet(pinned=pinned)
    follower("checkpoint --env A=1", actor="amai")
    settle(writer, follower)
    hub.path.rename(away := hub.path.with_name("away"))
    for command in ("checkpoint offline-work", "note offline-note", "remember offline-memory"):
        assert follower.json(command, actor="amai")["status"] == "queued"
    follower("remember doomed --cite fact/none --wait 0", actor="amai", exits=4)
    brief = follower("brief", actor="amai").out
    assert "## Checkpoint (pending)\n- Doing: offline-work\n- A=1" in brief
    pending = brief.split("## Pending")[1]
    assert "offline-note" in pending and "offline-memory" in pending
    assert "pending in the outbox: 3" in follower("recall offline", actor="amai").err

    away.rename(hub.path)
    settle(writer, follower)
    brief = follower("brief", actor="amai").out
    assert "ending" not in brief and "## Memory\n- offline-memory" in brief
    assert "doomed: fact/none does not exist" in brief.split("## Rejected")[1]


def test_a_wiped_seat_goes_on_from_a_fresh_clone(world):
    hub = world.hub()
    writer = world.ledger("mac-1", hub=hub)
    writer("seat place amai mac-2")
    writer("goal set launch 上线 --criterion 'no errors'")
    writer("fact set db.host db-1")
    writer("task add migrate 'Move the tables' --goal launch --cite fact/db.host")
    for command in (
        "task claim migrate",
        "task prove migrate 'table 2 copied' --next 'copy table 3'",
        "checkpoint 'checking row counts' --correction 'never on Fridays' --env BRANCH=mig",
        "note 'table 2 had orphans'",
        "remember 'the operator wants Chinese' --pin",
        "remember 'db-1 is slow' --name slow --cite fact/db.host",
    ):
        writer(command, actor="amai")
    start = {"command": ["send", "mail"], "token": "0" * 32, "attempt": 1}
    writer.submit({"kind": "effect.start", "subject": "effect/mail", "data": start}, actor="amai")
    send = {"to": "amai", "text": "review my patch", "due_seconds": 60}
    writer.submit({"kind": "message.send", "subject": "message/m", "data": send})
    grade = {"about": "task/migrate", "severity": 10, "text": "you dropped an index"}
    writer.submit({"kind": "feedback.give", "subject": "feedback/f", "data": grade})
    move(writer, "db.host", "db-2")
    writer("sync")
    shutil.rmtree(writer.path)

    brief = world.clone(hub, "mac-2")("brief", actor="amai").out
    needs = [
        "You are amai, on mac-2",
        "send mail. Find out whether it happened",
        "copy table 3",
        "table 2 copied",
        "上线",
        "checking row counts",
        "BRANCH=mig",
        "never on Fridays",
        "ledger task replan migrate",
        "review my patch",
        "you dropped an index",
        "slow no longer holds",
        "table 2 had orphans",
        "the operator wants Chinese",
        "Left out",
    ]
    places = [brief.index(need) for need in needs]
    assert places == sorted(places)
    assert "db-2" in brief and "db-1 is slow" not in brief
    assert "Current places you on mac-2" in world.clone(hub, "mac-9")("brief", actor="amai").out


def test_the_printed_brief_is_within_any_budget(amai):
    amai("checkpoint", "迁移🙂\x1b[2J" * 400, "--draft", "草稿\n" * 900)
    amai("remember", "记" * 150)
    for budget in (200, 333, 1000, 8000, 20_000):
        out = amai("brief --budget", budget).out
        assert len(out) <= budget and "\x1b" not in out
        assert ("Left out: nothing" in out) == (budget == 20_000)


texts = st.text("a迁🙂\n\x00#", min_size=1, max_size=400)


@given(st.lists(st.lists(texts, max_size=6), max_size=16), st.integers(200, 3000), st.booleans())
def test_each_item_is_whole_or_counted(lists, budget, may_cut):
    from ledger.kernel.views import item

    parts = [
        Part(
            n, f"Part {n}", [f"{n}.{m}{t}" for m, t in enumerate(each)], "ledger x", may_cut=may_cut
        )
        for n, each in enumerate(lists)
    ]
    text, left_out, _ = fit("# " + "名" * 128, parts, budget)
    assert len(text) < budget
    whole = sum(item(each) in text + "\n" for part in parts for each in part.items)
    assert whole + sum(each["count"] for each in left_out) == sum(map(len, lists))


def test_a_flood_of_one_kind_does_not_hide_the_others():
    parts = [Part(0, "Flood", ["x" * 90] * 20, "a"), Part(1, "Last", ["kept"], "b")]
    text, left_out, _ = fit("# h", parts, 800)
    assert "- kept" in text and [each["part"] for each in left_out] == ["Flood"]
