"""A successor has everything but the withdrawn text, and a fleet moves to it."""

import json
import subprocess
import sys

from ledger.features.audit import purge as purging
from tests import format_checker
from tests.features.keys.conftest import Key
from tests.features.redaction.test_redact import TEXT, WORD, files_holding, last, leak, subjects
from tests.gate.scenes import Session
from tests.harness import cli, crash, cut_off, process, settle
from tests.promises import every_kind


def every_object(repo):
    command = ["git", "-C", repo.path, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def purge(world, clone, *flags):
    clone("fork --purge", world.folder / "successor", *flags)
    return world.adopt(world.folder / "successor")


def test_no_object_holds_it_and_all_else_is_the_same(world, ledger, tmp_path, counter):
    seqs = leak(ledger)
    (tmp_path / "out.log").write_text(TEXT)
    ledger("record add", tmp_path / "out.log")
    seqs.append(last(ledger))
    crash(ledger, "deploy", counter, "--idempotent")
    ledger("fact unset door --expect 1 --why gone")
    ledger.sh("echo ours > NOTES.md && git add NOTES.md && git commit -qm notes")
    for seq in seqs:
        ledger("redact --why pasted", seq)
    before = ledger.main
    successor = purge(world, ledger)
    assert WORD.encode() in every_object(ledger) and ledger.main == before
    assert WORD.encode() not in every_object(successor) and files_holding(successor.path) == []
    successor("verify")
    assert format_checker.check(successor.path) == len(ledger.entries())
    ours, theirs = (subjects(each) for each in (ledger, successor))
    (stub,) = (name for name in ours if ours[name] != theirs[name])
    assert "was withdrawn" in (successor.path / theirs[stub]["fields"]["path"]).read_text()
    assert (successor.path / "NOTES.md").read_text() == "ours\n"
    successor("run deploy --idempotent --", *ledger.fields("effect/deploy")["command"])
    assert counter.runs == 2 and len(set(counter.keys)) == 1
    successor("fork", tmp_path / "what-if")
    world.adopt(tmp_path / "what-if").assert_sound()


def test_any_kind_can_be_withdrawn_and_purged(world):
    _, writer = every_kind.build(world)
    entries = writer.entries()
    firsts = {e["intent"]["kind"]: e for e in reversed(entries) if e["receipt"].get("changes")}
    asked = [
        {"kind": "redaction.add", "subject": f"redaction/{e['seq']}", "why": "all of it"}
        | {"data": {"entry": e["intent"]["id"]}}
        for e in firsts.values()
    ]
    writer.submit(*asked)
    for command in ("status", "brief", "log", "digest", "task list --all", "verify"):
        writer(command, actor="amai")
    successor = purge(world, writer)
    successor.assert_sound()
    held = every_object(successor).decode(errors="replace")
    assert "the smoke test passes" not in held and "it needs two writers" not in held
    versions = [
        {name: each["version"] for name, each in subjects(clone).items()}
        for clone in (writer, successor)
    ]
    assert versions[0] == versions[1]


def test_keys_stay_and_only_a_broken_signature_is_called_so(world, ledger, tmp_path):
    key = Key(tmp_path / "key")
    ledger("key add", key.file)
    with key.signing():
        ledger("fact set kept 1")
        ledger("fact set door 1 --why", TEXT)
        ledger("fact set door 2 --expect 1 --why changed")
        ledger("redact 4 --why pasted")
    successor = purge(world, ledger)
    assert key.fingerprint in successor("why fact/kept").out
    story = successor("why fact/door").out
    assert story.count("broken by a purge") == story.count(key.fingerprint) == 1
    assert successor.rejected("fact set new 1") == "unsigned"


KILLED_AT_ITS_LAST_STEP = """
import os, sys
from ledger.features.audit import purge
from ledger.frontends.cli.main import run
purge._copy_users_files = lambda *_: os.kill(os.getpid(), 9)
run(sys.argv[1:])
"""


def test_a_purge_that_is_killed_leaves_the_original_untouched(world, tmp_path):
    _, desk, _ = world.fleet()
    desk("redact 1 --why pasted")
    desk("sync")
    before, hub = desk.main, world.hub("new.git")
    asked = ["-C", desk.path, "fork", "--purge", "--remote", hub.path, tmp_path / "successor"]
    process([sys.executable, "-c", KILLED_AT_ITS_LAST_STEP, *asked], exits=-9)
    assert desk.main == before and not (tmp_path / "successor").exists()
    desk("fact set still open")


def test_seven_machines_move_with_their_settings_and_queued_writes(world, pinned, alerts):
    _, desk, *others = world.fleet(6, pinned=pinned)
    away, busy = others[:2]
    desk("seat place bo mac-2")
    desk("redact --why pasted", str(desk.json("note --pushed", TEXT)["seq"]))
    settle(desk, *others)
    sent, bo = alerts(away), Session(away, "a")
    bo.start()
    with cut_off(away):
        away("fact set queued yes --wait 0", exits=4)
    hub = world.hub("new.git")
    purge(world, desk, "--remote", hub.path)

    assert "ledger restore" in busy("fact set late 1 --wait 1", exits=None).said
    assert "ledger restore" in busy("fact set later 1", exits=3).err
    away("sync", exits=None)
    assert "ledger restore" in bo.act(exits=2).err and "closed" in away("status").out
    assert "ledger restore" in away("doctor", exits=1).out

    for clone in (desk, *others):
        assert "delete it" in cli("restore", hub.path, clone.path).out
        if clone is desk:
            assert "older release" not in desk("doctor", exits=None).out
    settle(desk, *others)
    assert desk("fact get queued").out == "yes\n"
    assert [each.json("status")["machine"] for each in others[:2]] == ["mac-2", "mac-3"]
    assert away.json("status")["role"] == ("follower" if pinned else "peer")
    away("alert test")
    assert sent() and WORD.encode() not in every_object(hub) + every_object(away)
    bo("news")
    bo.act(exits=0)
    desk.assert_sound()


def test_a_clone_is_not_moved_to_a_successor_that_lacks_its_entries(world, ledger):
    ledger("note", TEXT)
    ledger("redact 2 --why pasted")
    successor = purge(world, ledger)
    ledger("note later")
    assert "lacks #4" in cli("restore", successor.path, ledger.path, exits=2).err
    assert "later" in json.dumps(ledger.entries())


def test_a_purge_whose_push_fails_is_repeated(world, ledger):
    ledger("redact 1 --why pasted")
    hub = world.hub("new.git")
    (refusing := hub.path / "hooks/pre-receive").parent.mkdir(exist_ok=True)
    refusing.write_text("#!/bin/sh\nexit 1\n")
    refusing.chmod(0o755)
    ledger("fork --purge --remote", hub.path, world.folder / "successor", exits=4)
    refusing.unlink()
    assert purge(world, ledger, "--remote", hub.path).main == hub.main


def test_what_is_written_during_a_purge_reaches_the_successor(world, monkeypatch):
    _, desk, laptop = world.fleet()
    desk("redact 1 --why pasted")
    close = purging.close
    monkeypatch.setattr(purging, "close", lambda *a: (laptop("fact set late 1"), close(*a)))
    successor = purge(world, desk, "--remote", world.hub("new.git").path)
    assert successor.fields("fact/late") == {"value": "1"}
