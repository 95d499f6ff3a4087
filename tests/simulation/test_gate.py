"""The gate's promise, against its model. docs/architecture.md has the long run."""

from collections import defaultdict

import pytest

from ledger.gate import copies, judge, sessions, standing
from ledger.gate.snapshots import Snapshot
from ledger.gate.unread import Unread
from ledger.sync import freshness
from tests.faults.interrupting import LONG
from tests.harness import World
from tests.simulation.agents import Agents
from tests.simulation.logs import Broken
from tests.simulation.test_simulation import FIRST, LAST, STEPS


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_the_gate_keeps_its_promise(world, monkeypatch, seed, pinned):
    print(f"To replay: LEDGER_TESTS_SEEDS={seed} LEDGER_TESTS_STEPS={STEPS}")
    fleet = Agents(world, monkeypatch, seed, stormy=seed % 4 == 0, peers=not pinned).run(STEPS)
    print(len(fleet.promises.confirmed.lines), "entries;", dict(fleet.happened))


def ask_no_hub(monkeypatch):
    monkeypatch.setattr(freshness, "confirm", lambda *_: None)


def search_no_folder(monkeypatch):
    monkeypatch.setattr(copies, "in_folder", lambda *_: [])


def share_one_context(monkeypatch):
    monkeypatch.setattr(sessions, "key_of", lambda *_: sessions.UNNAMED)


def tell_an_outage_once_for_all(monkeypatch):
    told = set()
    monkeypatch.setattr(Unread, "mark_outage_told", lambda _, outage: told.add(outage))
    monkeypatch.setattr(Unread, "outage_told", lambda _: next(iter(told), None))
    monkeypatch.setattr(Snapshot, "holds", lambda _: False)


def forget_the_seats_place(monkeypatch):
    monkeypatch.setattr(standing, "_stops", lambda *_: ())


def forget_stale_tasks(monkeypatch):
    monkeypatch.setattr(standing, "stale_tasks", lambda *_: ())


def deny_mending(monkeypatch):
    def rule(action, *rest, real=judge.rule):
        return real(action._replace(runs=True, only_edits=False, written=()), *rest)

    monkeypatch.setattr(judge, "rule", rule)


def never_count_as_read(monkeypatch):
    monkeypatch.setattr(Unread, "mark_read", lambda *_: None)


def keep_a_moved_seat_stopped(monkeypatch):
    stops = defaultdict(list)

    def for_good(state, seat, here, real=standing._stops):
        stops[seat, here] += real(state, seat, here)
        return stops[seat, here][:1]

    monkeypatch.setattr(standing, "_stops", for_good)


def forget_holds(monkeypatch):
    monkeypatch.setattr(standing, "_holds", lambda *_: [])


def keep_a_lifted_hold(monkeypatch):
    found = defaultdict(list)

    def for_good(state, seat, real=standing._holds):
        found[seat] += real(state, seat)
        return found[seat][:1]

    monkeypatch.setattr(standing, "_holds", for_good)


CHANGES = {"change_fact": 1, "act": 1}
MOVES = {"move_seat": 1, "act": 2}
PLANTED = {
    ask_no_hub: ("in spite of a replaced value", CHANGES),
    search_no_folder: ("in spite of a live copy", CHANGES | {"save_to_file": 2, "get_free": 2}),
    share_one_context: (
        "in spite of unread news",
        {"change_fact": 1, "look_up": 2, "start_session": 1, "get_free": 2},
    ),
    tell_an_outage_once_for_all: (
        "an outage did not stop",
        {"split": 1, "start_session": 1, "act": 2},
    ),
    forget_the_seats_place: ("in spite of a moved seat", MOVES),
    forget_stale_tasks: (
        "in spite of a stale task",
        {"take_task": 1, "change_fact": 1, "get_free": 2},
    ),
    forget_holds: ("in spite of a hold", {"set_hold": 1, "act": 2}),
    keep_a_lifted_hold: ("a denial is a trap", {"set_hold": 1}),
    deny_mending: ("a denial is a trap", {"change_fact": 1, "save_to_file": 2, "get_free": 2}),
    never_count_as_read: ("a denial is a trap", {"change_fact": 1, "look_up": 2, "get_free": 2}),
    keep_a_moved_seat_stopped: ("a denial is a trap", {"move_seat": 1}),
}


@pytest.mark.parametrize("plant", list(PLANTED)[:: 1 if LONG else 5])
def test_a_bug_planted_in_the_gate_is_caught(tmp_path, monkeypatch, plant):
    plant(monkeypatch)
    fleet = Agents(World(tmp_path), monkeypatch, 1, peers=True)
    caught_as, fleet.weights = PLANTED[plant]
    with pytest.raises(Broken, match=caught_as):
        fleet.run(3 if len(fleet.weights) == 1 else 100)  # With one kind of step, it shows at rest.
