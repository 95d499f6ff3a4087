"""An index that is filled in bulk equals one that took the same log entry by entry."""

import time
from contextlib import closing

import pytest

from benchmarks import year_seed
from ledger.kernel import guard
from ledger.kernel.entry import Entry
from ledger.storage.index import bulk_load
from ledger.storage.index.index import Index
from ledger.storage.replica import parallel_verify
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft
from ledger.storage.writer.write import write
from tests import forgery
from tests.harness import cli, process

COLUMNS = {"subjects": "subject, version, fields, meant, born, seq"}


def tables(clone):
    with closing(Replica(clone.path)) as replica, replica.reading() as index:
        return {
            name: index.db.execute(f"SELECT {COLUMNS.get(name, '*')} FROM {name}").fetchall()
            for name in ("meta", "entries", "touches", "subjects", "tags", "counts", "commits")
        }


def restore(world, source):
    cli("restore --machine mac-3", source.path, world.folder / "restored")
    return world.adopt(world.folder / "restored")


def fact(name, **more):
    return {"kind": "fact.set", "subject": f"fact/{name}", "data": {"value": [1.5]}, **more}


@pytest.mark.parametrize("held", [2000, bulk_load.HELD_BYTES])
def test_a_first_read_and_a_restore_give_the_writers_index(world, ledger, monkeypatch, held):
    write_story(ledger, 220)
    task = {"kind": "task.add", "subject": "task/t", "data": {"title": "T"}}
    claim = {"kind": "task.claim", "subject": "task/t"}
    ledger.submit(task, claim, fact("a"), fact("b", expect=7), flags="--atomic", exits=1)
    ledger.submit(task, claim, fact("a"), flags="--atomic")
    for number in range(21):  # A first read takes in the last 20 commits one by one.
        ledger.submit(fact(f"f{number}"))
    monkeypatch.setattr(bulk_load, "HELD_BYTES", held)
    monkeypatch.setattr(parallel_verify, "FEWEST_ENTRIES", held // 100)
    due = tables(ledger)
    assert tables(world.clone(ledger, "mac-2")) == due
    assert tables(restore(world, ledger)) == due


def write_story(ledger, commits):
    with closing(Replica(ledger.path)) as replica:
        began = time.time() - commits * year_seed.SECONDS_APART
        write(replica, lambda draft: year_seed.tell(draft, commits, began))


def test_a_restore_decides_each_entry_once(world, ledger, monkeypatch):
    ledger.submit(fact("a"), fact("b"))
    decided, decide = [], guard.decide
    monkeypatch.setattr(guard, "decide", lambda i, *rest: decided.append(i.id) or decide(i, *rest))
    restore(world, ledger)
    assert decided == [entry["intent"]["id"] for entry in ledger.entries()]


def test_verify_on_a_plain_clone_reads_the_log_once(world, ledger, monkeypatch):
    ledger.submit(fact("a"), fact("b"))
    process(["git", "clone", "-q", ledger.path, "plain"])
    folded, fold_in = [], guard.fold_in
    monkeypatch.setattr(
        guard, "fold_in", lambda p, state: folded.append(p.entry.seq) or fold_in(p, state)
    )
    assert "installed the guard's hooks" in world.adopt(world.folder / "plain")("verify").err
    assert folded == [1, 2, 3]


def test_an_id_that_is_there_twice_is_found_at_its_line(world, ledger):
    first = ledger.json("fact set a 1")["id"]
    intent = {"id": first, "kind": "fact.set", "subject": "fact/a", "data": {"value": "1"}}
    forgery.append(ledger, intent, {"status": "accepted", "changes": []})
    forgery.commit_past_hooks(ledger)
    ledger.damaged = True
    said = cli("restore --machine mac-3", ledger.path, world.folder / "restored", exits=3).said
    assert "000000001.jsonl:3: its id was decided before" in said


def test_a_number_that_overflows_is_refused_at_its_entry(ledger):
    ledger.submit(fact("a"))
    line = forgery.last_segment(ledger).read_bytes().splitlines()[-1].replace(b"1.5", b"1e999")
    with (
        closing(Index.scratch()) as index,
        bulk_load.loading(index) as state,
        pytest.raises(ValueError, match="Out of range"),
    ):
        state.append(Entry.from_line(line))


def test_the_benchmarks_seed_has_the_commits_that_the_product_makes(ledger):
    tips, began = [], time.time()
    pack = year_seed.Pack(ledger.path / ".git/objects/pack")
    with closing(Replica(ledger.path)) as replica, replica.locked(), closing(pack):
        for make in (Draft, lambda replica: year_seed.PackedDraft(replica, pack)):
            with replica.index.trial():
                year_seed.tell(draft := make(replica), 220, began)
                tips.append(draft.tip)
    assert tips[0] == tips[1] != ledger.main
    ledger.git("fsck --strict", tips[1])
