"""The readers of entries, intents and inboxes: a clear error, never a traceback or a hang."""

import json
import random
from contextlib import closing, suppress

import pytest
from dulwich.objects import Blob, Commit, Tree
from dulwich.repo import Repo

from ledger.inputs import documents
from ledger.inputs.validate_intent import IntentValidator
from ledger.kernel import layout
from ledger.kernel.errors import BadInput
from ledger.storage.index.index import Index
from tests import forgery
from tests.faults.generating import EFFORT, HASH, capped, mangled, spoiled
from tests.faults.test_properties import Files, files_of
from tests.harness import settle

INTENT = {"id": "x", "kind": "task.add", "actor": "amai", "machine": "mac-2", "subject": "task/a"}
INTENT |= {"data": {"title": "任务", "meta": {"k": [1.5]}}, "expect": 0, "why": "w", "key": "k"}
INTENT |= {
    "cites": {"seat/amai": 1},
    "origin": {"source": "s", "by": "ops", "at": "2026-01-01T00Z"},
}
YAML = """\
- &a {kind: task.add, subject: task/a, data: {title: 1.10, after: [b, "c"], priority: 3}}
- <<: *a
  cites: {goal/g: 1}
  why: |
    因为
---
kind: fact.set
subject: !!str fact/a
data: {value: [~, no, 1e3, *a]}
"""


def test_the_entry_reader(ledger):
    ledger("seat place amai mac-3")
    ledger.submit(INTENT | {"machine": None})
    sound, path, (*_, last) = files_of(ledger), layout.segment_path(1), ledger.entries()
    before = b"".join(sound[path].splitlines(keepends=True)[:-1])

    def fuzz():
        chance, faults = random.Random(0), 0
        with closing(Index.scratch()) as index:
            for number in range(1000 * EFFORT):
                entry = spoiled(chance, last)
                resealed = isinstance(entry, dict) and number % 4
                line = forgery.sealed(entry) if resealed else mangled(chance, forgery.sealed(last))
                faults += Files(sound | {path: before + line}).fault(index) is not None
        assert faults > 500

    capped(fuzz)


def test_a_change_that_no_model_can_read_is_a_forgery_even_to_a_new_index(ledger):
    change = {"subject": "machine/mac-9", "version": 1, "set": {"clones": 7}}
    intent = {"kind": "ledger.join", "subject": "machine/mac-9"}
    forgery.append(ledger, intent, {"status": "accepted", "changes": [change]})
    forgery.commit_past_hooks(ledger)
    ledger.git("update-ref refs/ledger/verified main")
    (ledger.path / ".git/ledger/index.sqlite").unlink()
    assert "forged" in ledger("verify", exits=3).out
    ledger("repair")


@pytest.mark.parametrize("name", ["in.json", "in.yaml", "in"])
def test_the_intent_reader(tmp_path, name):
    def fuzz():
        chance, door, admitted = random.Random(name), IntentValidator(lambda: "ops", "mac-1", ()), 0
        for number in range(200 * EFFORT):
            text = YAML if number % 2 and name != "in.json" else json.dumps(spoiled(chance, INTENT))
            data = text.encode(chance.choice(["utf-8"] * 4 + ["utf-8-sig", "utf-16"]))
            (tmp_path / name).write_bytes(mangled(chance, data) if number % 3 else data)
            with suppress(BadInput):
                for _, request in documents.intents(str(tmp_path / name)):
                    intent = door.admit(request)
                    admitted += intent == intent.from_json(intent.to_json())
        assert admitted > 20

    capped(fuzz)


def plant(hub, branch, content):
    """Bytes are a file, and a dict is a folder."""
    with Repo(str(hub.path)) as repo:

        def store(item):
            made = Blob.from_string(item) if isinstance(item, bytes) else Tree()
            for name, inner in item.items() if isinstance(item, dict) else ():
                made.add(
                    name.encode(), 0o40000 if isinstance(inner, dict) else 0o100644, store(inner)
                )
            repo.object_store.add_object(made)
            return made.id

        commit = Commit()
        commit.tree, commit.message = store(content), b"inbox\n"
        commit.author = commit.committer = b"a <a@example.test>"
        commit.author_time = commit.commit_time = commit.author_timezone = 0
        commit.commit_timezone = 0
        repo.object_store.add_object(commit)
        repo.refs[b"refs/heads/inbox/" + branch] = commit.id


def parcel(chance, numbers):
    others = [
        {"batch": "b"},
        {"batch": f"x{numbers[0]}", "basis": {"task/a": None}},
        {"refused": {"code": "taken", "message": "no"}},
        {"kind": "record.add", "subject": f"record/{HASH}", "data": {"sha256": HASH, "name": "a"}},
        {"kind": "ledger.heal", "subject": "violation/a", "data": {"offences": [], "voids": []}},
        {"kind": "ledger.join", "subject": "machine/a", "data": {"clone": "0" * 16}},
    ]
    for number in numbers:
        own = {"id": f"x{number}", "subject": f"task/t{number}", "key": f"k{number}"}
        line = {"v": 1, "intent": spoiled(chance, INTENT | own | chance.choice([{}, *others]))}
        text = json.dumps(line).encode()
        yield (mangled(chance, text) if number % 5 == 0 else text) + b"\n"


def test_the_inbox_reader(world):
    hub, writer, follower = world.fleet(pinned=True)
    writer("seat place amai mac-2")
    chance, size = random.Random(0), 100
    beat = {"machine": "mac-9", "seq": 1, "at": "2026-01-01T00:00:00.000Z", "watching": True}
    parcels = {
        f"{n:03}.jsonl": b"".join(parcel(chance, range(n * size, (n + 1) * size)))
        for n in range(6 * EFFORT)
    }
    plant(hub, b"0" * 16, {"outbox": parcels})
    for number in range(12):
        plant(hub, b"1%d" % number, {"heartbeat.json": json.dumps(spoiled(chance, beat)).encode()})
    deep = b"{}"
    for _ in range(600):
        deep = {"a": deep}
    plant(hub, b"2", {"outbox": deep, "heartbeat.json": {"a": b""}})
    plant(hub, b"3", {"outbox": b"[" * 10**5, "records": b""})
    plant(hub, b"4\xff", {"heartbeat.json": json.dumps(beat).encode(), "outbox": {"a": b"?"}})
    plant(hub, b"5", {"outbox": {"1.jsonl": b"0\n" * 10**3}})
    follower("fact set honest 1 --wait 0", exits=4)

    def sync():
        settle(writer, follower)
        assert writer("fleet").out and writer("status").out

    capped(sync)
    assert follower.fields("fact/honest") == {"value": "1"}
    assert len(follower.entries()) > 300
