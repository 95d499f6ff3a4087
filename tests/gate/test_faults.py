"""A fault of the gate's own lifts no denial that can be worked out, and is never silent."""

import json
import shutil
import sqlite3

import pytest

from ledger.features.facts import values
from ledger.gate import contexts, events, wording
from tests.gate.scenes import Session, act, at_work, move, news, wired, write
from tests.harness import process


@pytest.fixture
def session(ledger, tmp_path):
    """It has read db.host, which its folder holds, and which has changed since."""
    ledger("fact set db.host db-1")
    code = wired(ledger, tmp_path / "app", {"run.sh": "DB=db-1"})
    session = Session(ledger, "a", cwd=str(code))
    session("show fact/db.host")
    move(ledger)
    return session


def caches(ledger, home):
    places = (ledger.path / ".git/ledger/gate", home / ".cache/git-ledger")
    return [file for place in places for file in place.rglob("*") if file.is_file()]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"junk" * 999, lambda b: b[:4500]])
def test_no_damaged_cache_lifts_a_denial(ledger, session, home, damage):
    session.act(exits=2)
    for file in [*caches(ledger, home), ledger.path / ".git/ledger/index.sqlite"]:
        file.write_bytes(damage(file.read_bytes()))
        denial = session.act("ping db-1", exits=2).err
        assert all(part in denial for part in ("It names", "run.sh:1", "bo news")), file
    assert "was damaged" in session("news").out
    ledger("fact allow db.host --why x", actor="bo")
    session.act("ping db-1", exits=0)


def test_a_damaged_list_of_values_is_made_again_while_the_log_stands_still(ledger):
    ledger("fact set db.host db-1")
    move(ledger)
    for content in (b"", b"junk" * 999):
        act(ledger, exits=0)
        (ledger.path / ".git/ledger/gate/values-2.sqlite").write_bytes(content)
        assert "was damaged" in act(ledger, "ping db-1", exits=2).err


def test_after_a_lost_cache_the_seat_is_told_again_what_its_tasks_cite(ledger):
    move(at_work(ledger))
    news(ledger)
    shutil.rmtree(ledger.path / ".git/ledger/gate")
    act(ledger, exits=2)
    assert news(ledger) == ["fact/db.host"]


def unwritable(monkeypatch, below):
    """Root may write whatever the modes say, so these databases are opened read-only instead."""

    def connect(path, *arguments, real=sqlite3.connect, **options):
        if "/gate/" in str(path) or (below == "/" and "/git-ledger-" in str(path)):
            path, options["uri"] = (
                f"file:{str(path).removeprefix('file:').partition('?')[0]}?mode=ro",
                True,
            )
        return real(path, *arguments, **options)

    assert contexts.sqlite3 is values.sqlite3
    monkeypatch.setattr(sqlite3, "connect", connect)


def test_a_clone_that_cannot_be_written_still_denies_and_lets_the_seat_read(session, monkeypatch):
    with monkeypatch.context() as patch:
        unwritable(patch, "the clone")
        denial = session.act("ping db-1", exits=2).err
        assert all(part in denial for part in ("It names", "run.sh:1", "bo news", "cannot be"))
        session("news")
        assert "bo news" not in session.act(exits=2).err
    assert "bo news" not in session.act(exits=2).err


def test_a_full_disk_lifts_nothing_and_is_told(session, monkeypatch):
    unwritable(monkeypatch, "/")
    assert "no reading is noted" in session("news").err
    denial = session.act("ping db-1", exits=2).err
    assert all(part in denial for part in ("It names", "run.sh:1", "bo news", "cannot be written"))


@pytest.mark.parametrize("path", ["a\0b", "x" * 300 + "/log/a", "a/" * 20_000, "\ud800"])
def test_an_odd_path_lifts_nothing_and_is_told(ledger, session, path):
    write(ledger, path, "x", exits=2, **session.event)
    session.act(f"./migrate > '{path}'", exits=2)
    told = write(ledger, path, "x", seat="cy", exits=0).json
    assert "no file can be called" in told["systemMessage"]
    assert "no file can be called" in told["hookSpecificOutput"]["additionalContext"]


def test_a_call_whose_input_makes_no_sense_is_judged_by_its_text(ledger):
    move(at_work(ledger))
    denial = write(ledger, "~a\0b", "db-1", exits=2).err
    assert all(part in denial for part in ("is stale", "It names", "did not check all"))
    assert "is stale" in act(ledger, None, tool="mcp__ci__deploy", exits=2).err
    assert act(ledger, None, tool="mcp__ledger__news", exits=0).said == ""


def test_a_call_that_cannot_be_read_is_denied_only_to_a_seat_that_is_to_stay_stopped(ledger):
    def hook(given, exits):
        return ledger("guard agent", actor="bo", stdin=given, exits=exits).said

    move(at_work(ledger))
    unreadable = ("", "{", "[" * 100_000, "[]", '{"tool_name": "Bash"}')
    for given in unreadable:  # It may be the replan that would end the denial.
        assert "did not check" in json.loads(hook(given, 0).splitlines()[0])["systemMessage"]
    ledger("hold set freeze --why wait")
    for given in unreadable:
        assert "hold/freeze" in (said := hook(given, 2)) and "did not check" in said
    for name in ("Stop", "UserPromptSubmit"):  # A denial would loop, or erase the prompt.
        hook(f'{{"hook_event_name": "{name}", ', 0)


@pytest.mark.parametrize("broken", [(events, "of"), (wording, "of")])
def test_a_bug_in_the_gate_lifts_no_hold(ledger, monkeypatch, broken):
    ledger("message send bo hello")
    ledger("hold set freeze --why wait")
    monkeypatch.setattr(*broken, lambda *_: 1 / 0)
    denial = act(ledger, exits=2).err
    assert "hold/freeze" in denial and "division by zero" in denial


def test_a_working_folder_that_is_gone_lifts_nothing(ledger, tmp_path, monkeypatch):
    move(at_work(ledger))
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "is stale" in act(ledger, exits=2).err
    act(ledger, "ledger news", exits=0)
    monkeypatch.chdir(tmp_path)


def test_a_missing_ledger_keeps_the_last_denial_and_is_told(ledger):
    move(at_work(ledger))
    act(ledger, exits=2)
    shutil.rmtree(ledger.path)
    denial = act(ledger, exits=2).err
    assert "mig is stale" in denial and "is not a ledger" in denial
    told = act(ledger, seat="cy", exits=0).json
    assert "is not a ledger" in told["systemMessage"]
    assert "is not a ledger" in told["hookSpecificOutput"]["additionalContext"]


def test_a_large_input_is_judged_to_its_end(ledger):
    ledger("fact set db.host db-1")
    move(ledger)
    filler = " ".join(f"w{n}" for n in range(60_000))
    write(ledger, "a.py", f"{filler} db-1", exits=2)
    act(ledger, f"./go {filler} db-1", exits=2)
    write(ledger, "a.py", filler, exits=0)


def test_a_passing_call_opens_no_ledger_until_anything_that_matters_changes(ledger, tmp_path):
    def opens_ledger(path="app.py", exits=0):
        call = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": str(code / path)}})
        timing = {"PYTHONPROFILEIMPORTTIME": "1"}
        ran = ledger.process("guard agent", actor="bo", stdin=call, env=timing, exits=exits)
        return "ledger.storage.replica" in ran.err

    code = tmp_path / "code"
    process(["git", "init", "-q", code])
    at_work(ledger).process("claim take Doc*/接口.md", actor="amai", cwd=code)
    assert opens_ledger() and not opens_ledger()
    assert opens_ledger("docs/接口.md", exits=2)
    assert opens_ledger(ledger.path / "STATE/goal.json", exits=2)
    ledger.process("claim take app.py", actor="amai", cwd=code)
    assert opens_ledger(exits=2) and not opens_ledger("b.py")
    for note in tmp_path.glob("home/.cache/git-ledger/gate/*"):
        note.write_text(note.read_text()[:30])
    assert opens_ledger("b.py")
    move(ledger)
    assert opens_ledger("b.py", exits=2) and opens_ledger("b.py", exits=2)
