"""No window: a clone is confirmed against the hub at each call, or says since when it is not."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import pytest

from benchmarks import sshd
from ledger import Ledger
from ledger.kernel import moments
from ledger.sync import freshness
from tests.harness import cli, cut_off, eventually, process, program, queued, settle
from tests.sync.peers import back_up, peers


def confirm(clone, lease=0):
    return freshness.confirm(clone.path / ".git", lease)


@contextmanager
def spying(name):
    with mock.patch.object(freshness, name, wraps=getattr(freshness, name)) as spy:
        yield spy


@contextmanager
def answering(clone, script):
    """The hub runs `script` before it answers this clone."""
    clone.git("config remote.origin.uploadpack", f"{script}; git-upload-pack")
    yield
    clone.git("config --unset remote.origin.uploadpack")


@pytest.fixture
def pair(world, pinned):
    _, one, two = world.fleet(pinned=pinned)
    queued(two, "fact set a 1")
    settle(one, two)
    return one, two


@pytest.fixture
def no_retries(monkeypatch):
    monkeypatch.setattr(freshness, "start_retries", lambda _: False)


def test_a_change_that_has_exited_0_is_here_after_the_next_call(pair):
    one, two = pair
    with spying("start_fetch") as fetches:
        assert confirm(two) is None and not fetches.called
        one("fact set a 2 --expect 1 --why moved")
        assert confirm(two) is None and two.main == one.main
        assert confirm(two) is None and fetches.call_count == 1


def test_a_pinned_writer_learns_that_it_was_replaced(world):
    _, old, new = world.fleet(pinned=True)
    queued(new, "fact set a 1")
    settle(old, new)
    old("note unpushed")
    assert confirm(old) is None
    new("takeover --force --why gone")
    new("fact set a 2 --expect 1 --why moved")
    assert confirm(old) is None
    assert old.fields("fact/a") == {"value": "2"}


def test_a_pinned_writer_that_was_alone_learns_of_a_takeover_at_its_next_call(world):
    _, old, new = world.fleet(pinned=True)
    old("fact set a 1")
    with spying("start_fetch") as fetches:
        assert confirm(old) is None and not fetches.called
    new("takeover --force --why gone")
    assert confirm(old) is None and old.json("status")["role"] == "follower"
    old("fact set b 1 --wait 0", exits=4)


def test_there_is_no_outage_with_no_hub_or_on_a_pinned_writer_that_is_alone(world):
    _, writer, other = world.fleet(pinned=True)
    with spying("hub_main") as questions, cut_off(writer):
        writer("backup", exits=4)
        assert confirm(world.ledger()) is None and not questions.called
        assert confirm(writer) is None
        assert writer("fact list").err == ""
    queued(other, "fact set a 1")
    settle(writer, other)
    with cut_off(writer):
        assert confirm(writer)


def test_an_outage_keeps_its_id_and_the_next_has_another(pair):
    two, before = pair[1], time.time()
    assert confirm(two) is None
    with cut_off(two):
        first = confirm(two)
        assert before < first.since < time.time() and "cannot reach" in first.cause
        assert confirm(two) == first == freshness.unconfirmed(two.path / ".git")
    assert confirm(two) is None is freshness.unconfirmed(two.path / ".git")
    with cut_off(two):
        assert confirm(two).outage != first.outage


def test_after_a_silence_calls_do_not_wait_and_the_hub_is_tried_in_the_background(
    world, monkeypatch
):
    _, one, two = peers(world)
    monkeypatch.setattr(freshness, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(freshness, "_PAUSE_SECONDS", 2)
    with answering(two, "sleep 9"):
        outage = confirm(two)
        with spying("hub_main") as questions:
            assert "no answer" in outage.cause and confirm(two) == outage and not questions.called
        one("fact set a 1")
    eventually(lambda: not freshness.unconfirmed(two.path / ".git"))
    assert two.main == one.main


def test_a_hung_fetch_in_the_background_holds_up_no_write_once_the_hub_is_back(world, monkeypatch):
    _, one = peers(world, 1)
    began = world.folder / "began"
    monkeypatch.setattr(freshness, "_RETRY_SILENCE_SECONDS", 0.3)
    with answering(one, f"touch {began}; sleep 30"):
        has_ended = freshness.start_fetch(str(one.path / ".git"))
        eventually(began.exists)
    one("fact set a 1")
    eventually(has_ended)


def test_a_call_asks_for_itself_when_nobody_has_tried_lately(world, monkeypatch, later):
    _, one = peers(world, 1)
    monkeypatch.setattr(freshness, "start_retries", lambda _: True)  # Asleep with the laptop.
    with answering(one, "sleep 9"), mock.patch.object(freshness, "SILENCE_SECONDS", 0.2):
        assert confirm(one)
    assert confirm(one)
    later(3600)
    assert confirm(one) is None


@pytest.mark.parametrize("refusal", ["Permission denied (publickey).", "error: 429"])
def test_a_refusal_or_a_rate_limit_backs_off(world, later, no_retries, refusal):
    _, one = peers(world, 1)
    asked = []
    with answering(one, f"echo '{refusal}' >&2; exit 1"), spying("hub_main") as questions:
        for _ in range(12):
            assert refusal.rstrip(".") in confirm(one).cause
            asked.append(questions.call_count)
            later(7)
    assert asked == [1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4]


def test_calls_that_wait_together_share_a_question_but_not_one_sent_before(world, monkeypatch):
    _, one = peers(world, 1)
    real, sent, began = freshness.hub_main, [], []

    def hub_main(*arguments):
        sent.append(time.monotonic())
        eventually(lambda: len(began) == 6)
        return real(*arguments)

    def open_lock(*arguments, real=freshness._open_lock):
        began.append(time.monotonic())
        return real(*arguments)

    monkeypatch.setattr(freshness, "hub_main", hub_main)
    monkeypatch.setattr(freshness, "_open_lock", open_lock)
    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(confirm, one)
        eventually(lambda: sent)
        assert [*pool.map(confirm, [one] * 5), first.result()] == [None] * 6
    assert len(sent) == 2 and sent[1] > max(began)


def test_a_lease_reuses_an_answer_for_that_long_whatever_the_clock_does(world, later):
    _, one = peers(world, 1)
    confirm(one)
    with spying("hub_main") as questions:
        for jump, asked in ((5, 0), (60, 1), (-3600, 2)):
            later(jump)
            assert confirm(one, 60) is None and questions.call_count == asked


def test_a_clone_that_has_stopped_following_is_unconfirmed(world):
    hub, one, two = peers(world)
    restore = back_up(hub)
    one("fact set a 1")
    restore()
    two("fact set a 2")
    assert "the hub has lost" in confirm(one).cause
    one("sync --keep hub")
    assert confirm(one) is None


def test_a_damaged_note_confirms_nothing(pair):
    one, two = pair
    confirm(two)
    one("fact set a 2 --expect 1 --why moved")
    for name in ("confirmed", "git-settings", "sole-writer"):
        note = two.path / ".git/ledger" / name
        note.touch()
        note.write_bytes(note.read_bytes()[:-4] + b"\xff")
    assert confirm(two, 60) is None and two.main == one.main


def test_a_passing_call_imports_almost_nothing(world):
    _, one = peers(world, 1)
    confirm(one)
    script = "import sys; from ledger.sync.freshness import confirm; "
    script += "assert confirm(sys.argv[1]) is None; print(*sys.modules)"
    root = {"PYTHONPATH": os.path.dirname(os.path.dirname(sys.modules["ledger"].__file__))}
    imported = process([sys.executable, "-Sc", script, one.path / ".git"], env=root).out.split()
    assert not {"re", "json", "typing", "pathlib", "subprocess", "sqlite3"} & set(imported)


def test_over_ssh_calls_and_writes_share_one_connection(world, no_retries):
    hub, log = world.hub(), world.folder / "ssh" / "log"
    with sshd.serving(program("sshd"), world.folder / "ssh") as address:
        _, one, two = peers(world, url=f"{address}{hub.path}")
        for clone in (one, two):
            assert confirm(clone) is None
        before = log.read_text().count("Accepted publickey")
        for number in range(2):
            one(f"fact set a {number} --expect any --why again")
            assert confirm(two) is None and two.main == one.main
        assert log.read_text().count("Accepted publickey") == before
    eventually(lambda: confirm(two))
    assert "cannot reach" in confirm(two).cause


def test_during_an_outage_every_read_of_a_fact_says_since_when(pair, caplog):
    two = pair[1]
    with cut_off(two), Ledger(two.path, actor="bo") as opened:
        since = moments.from_seconds(confirm(two).since)
        for command in ("show fact/a", "fact list", "why fact/a", "brief", "recall a"):
            assert two(command).err.count(f"unconfirmed since {since}") == 1
        rows = [two.json("show fact/a"), *two.json("fact list"), opened.show("fact/a")]
        assert [row["unconfirmed"]["since"] for row in rows] == [since] * 3
        opened.show("fact/a")
        assert caplog.text.count("unconfirmed since") == 2
    assert confirm(two) is None
    assert "unconfirmed" not in two("show fact/a --json").said


def test_under_a_lease_what_can_stop_a_seat_is_answered_that_much_later(pair, monkeypatch):
    one, slept = pair[0], []
    monkeypatch.setattr("ledger.sync.unconfirmed.time", mock.Mock(sleep=slept.append))

    def waits(command, **options):
        slept.clear()
        return one(command, **options), sum(slept)

    def lease(value):
        policy = {"kind": "policy.set", "subject": "policy/main", "expect": "any", "why": "speed"}
        return json.dumps(policy | {"data": {"gate": {"lease": value}}})

    assert waits("submit", stdin=lease("10s"))[1] == 0
    assert waits("fact set new 1")[1] == waits("fact set a 2 --expect 7 --why x", exits=1)[1] == 0
    changed, seconds = waits("--json fact set a 2 --expect 1 --why moved --key k")
    assert seconds == waits("fact set a 2 --expect 1 --why moved --key k")[1] == 10
    assert waits(f"receipt {changed.json['id']}")[1] == waits("seat place bo mac-2")[1] == 10
    assert waits("submit", stdin=lease(0))[1] == 10
    for bad in ("soon", "61s", 61, -1, "1m", True):
        assert "lease" in one("submit", stdin=lease(bad), exits=1).said


def test_in_a_pinned_fleet_only_what_can_stop_a_seat_waits_for_the_hub(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("fact set a 1")
    with cut_off(writer):
        writer("fact set a 2 --expect 1 --why alone")
    cli("restore", hub.path, "mac-2", "--machine", "mac-2")
    writer("sync")
    assert "ledger handover --any" in writer("doctor", exits=None).out
    with cut_off(writer):
        for command in ("fact set b 1", "fact set a 3 --expect 2 --why x --minor", "checkpoint x"):
            writer(command)
        for command in ("fact set a 4 --expect 3 --why moved", "seat place bo mac-2"):
            writer(command, "--wait", 0, exits=4)
    writer("seat place bo mac-2")
    assert hub.main == writer.main


def test_a_sync_that_was_given_no_time_does_not_keep_a_call_from_asking(world):
    _, one, two = peers(world)
    with answering(two, "sleep 9"):
        two("sync --timeout 0.1", exits=4)
    one("fact set a 1")
    assert confirm(two) is None and two.main == one.main


@pytest.mark.parametrize("change", ["fact set a 2 --expect 1 --why w", "task next --claim"])
def test_a_writer_that_was_alone_answers_no_change_after_a_takeover(world, change):
    _, old, new = world.fleet(pinned=True)
    old("fact set a 1")
    old("task add t T --pushed")
    new("takeover --force --why gone")
    old(f"{change} --wait 0", exits=4)
    settle(new, old)
    assert old.json(change)["status"] == "accepted"
