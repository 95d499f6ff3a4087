"""A ledger written by a release opens, verifies and takes writes in every later one.

For a release, `make freeze` adds a ledger of this revision to tests/frozen/, if there is none.
"""

import os
import shutil

import pytest

from ledger.kernel.entry import REVISION
from ledger.kernel.model import schemas
from tests.harness import PROJECT, process
from tests.promises import every_kind
from tests.test_catalogue import unnamed

FROZEN = PROJECT / "tests" / "frozen"
FREEZING = bool(os.environ.get("LEDGER_TESTS_FREEZE"))


def freeze(bundle, ledger, anew):
    """One file with both: the ledger of every kind as `main`, and the other as `anew`."""
    ledger.git("fetch -q", anew.path, "main:anew")
    ledger.git("bundle create -q", bundle, "main", "anew")


def thaw(world, bundle, branch="main"):
    process(["git", "init", "-q", f"thawed-{branch}"])
    clone = world.adopt(world.folder / f"thawed-{branch}")
    clone.git("pull -q", bundle, branch)
    clone("use --machine mac-1", actor=None)
    return clone


def fields_of_later_revisions():
    found = {
        (kind, field)
        for kind in schemas.kinds()
        for field, schema in schemas.load(kind).get("properties", {}).items()
        if "x-since-revision" in schema
    }
    assert ("task.add", "project") in found
    return found


def test_a_ledger_of_every_kind_comes_back_whole_from_one_plain_clone(world):
    hub, writer = every_kind.build(world)
    entries, files = writer.entries(), writer.protected_files()
    anew = every_kind.begin_anew(world)
    others = [e for each in (anew, *every_kind.purged(world)) for e in each.entries()]
    assert not (missing := unnamed([*writer.entries(), *others])), ", ".join(missing)
    used = [e["intent"] for e in (*entries, *others) if e["receipt"].get("changes")]
    assert set(schemas.kinds()) == {intent["kind"] for intent in used}
    fields = {(intent["kind"], field) for intent in used for field in intent["data"]}
    assert fields_of_later_revisions() - fields == set()
    assert any("signature" in intent for intent in used)
    subjects = {entry["intent"]["subject"] for entry in entries}
    stories = {subject: writer.json("why", subject) for subject in subjects}
    freeze(bundle := world.folder / f"revision-{REVISION}.bundle", writer, anew)
    shutil.rmtree(writer.path)
    (world.folder / "key").unlink()

    process(["git", "clone", "-q", hub.path, "fresh"])
    fresh = world.adopt(world.folder / "fresh")
    assert fresh.protected_files() == files
    assert {subject: fresh.json("why", subject) for subject in subjects} == stories
    fresh("takeover --why 'the writer is gone' --force")
    assert fresh.json("fact set db.host db-1 --key first")["duplicate"]
    assert fresh.rejected("fact set db.host other --key first") == "key-reused"

    if FREEZING and not (FROZEN / bundle.name).exists():
        assert_it_opens_verifies_and_takes_writes(world, bundle)
        shutil.copyfile(bundle, FROZEN / bundle.name)


@pytest.mark.parametrize("bundle", sorted(FROZEN.glob("*.bundle")), ids=lambda path: path.stem)
def test_a_frozen_ledger_opens_verifies_and_takes_writes(world, bundle):
    assert_it_opens_verifies_and_takes_writes(world, bundle)


def assert_it_opens_verifies_and_takes_writes(world, bundle):
    if bundle.stem != "revision-1":
        anew = thaw(world, bundle, "anew")
        process(["git", "clone", "-q", "--bare", anew.path, "thawed.git"])
        anew.git("remote add origin", world.folder / "thawed.git")
        anew("fact set a 2 --expect 1 --why thawed")
        anew("upgrade")
        assert anew.json("verify")["decided_again"]
    clone = thaw(world, bundle)
    before = clone.entries()
    assert clone.json("verify")["entries"] == len(before) > 80
    assert clone.fields("task/deploy")["owner"] == "amai"
    clone("takeover --why thawed")
    clone("fact set thawed yes")
    assert clone.entries()[-1]["v"] == before[-1]["v"]
    clone("upgrade")
    clone("task prove deploy 'it still works'", actor="amai")
    assert clone.view("current-task")["seats"]["amai"]["proven"] == "it still works"
    assert clone.entries()[: len(before)] == before
    assert clone.entries()[-1]["v"] == REVISION
    assert clone.json("verify")["decided_again"]
