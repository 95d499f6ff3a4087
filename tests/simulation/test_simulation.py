"""The real rules, writer and fleet against the model. docs/architecture.md has the long run."""

import os

import pytest

from ledger.frontends.cli import app
from ledger.kernel.rules import preconditions
from ledger.storage.index.index import Index
from ledger.storage.writer.draft import Draft
from ledger.sync import inbox, race
from tests.faults.interrupting import LONG
from tests.harness import World
from tests.simulation.logs import Broken
from tests.simulation.seats import EXCLUSIVE, SEATS
from tests.simulation.simulator import STEPS as USUAL_STEPS
from tests.simulation.simulator import Simulator

FIRST, _, LAST = os.environ.get("LEDGER_TESTS_SEEDS", "1-40" if LONG else "1-2").partition("-")
STEPS = int(os.environ.get("LEDGER_TESTS_STEPS", 200 if LONG else 60))


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_every_promise_holds_after_every_step(world, monkeypatch, seed):
    print(f"To replay: LEDGER_TESTS_SEEDS={seed} LEDGER_TESTS_STEPS={STEPS}")
    stormy = seed % 2 == 0  # Fewer machines get in each other's way more often.
    simulator = Simulator(world, monkeypatch, seed, 3 if stormy else 7, stormy=stormy).run(STEPS)
    print(len(simulator.promises.confirmed.lines), "entries;", dict(simulator.happened))


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_every_promise_holds_where_any_machine_writes(world, monkeypatch, seed):
    print(f"To replay: LEDGER_TESTS_SEEDS={seed} LEDGER_TESTS_STEPS={STEPS}")
    machines = 7 if seed % 3 == 0 else 3
    simulator = Simulator(world, monkeypatch, seed, machines, stormy=seed % 2 == 0, peers=True)
    simulator.run(STEPS)
    print(len(simulator.promises.confirmed.lines), "entries;", dict(simulator.happened))


def test_a_seed_gives_the_same_story_and_the_same_commits(tmp_path):
    ends = []
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        with pytest.MonkeyPatch.context() as monkeypatch:
            simulator = Simulator(World(tmp_path / name), monkeypatch, 3, machines=2).run(10)
        ends.append((simulator.story, simulator.promises.confirmed.lines))
    assert ends[0] == ends[1]


def no_version_check(monkeypatch):
    def blind(intent, *rest, real=preconditions.deliberate, **more):
        return real(intent._replace(expect="any"), *rest, **more)

    monkeypatch.setattr(preconditions, "deliberate", blind)


def no_id_check(monkeypatch):
    """The index's own constraint, which is the second line of defence, has to go as well."""
    append = Index.append

    def append_again(index, entry):
        index.db.execute("UPDATE entries SET id = seq WHERE id = ?", (entry.intent.id,))
        append(index, entry)

    def decide(draft, *rest, real=Draft.decide, **more):
        with pytest.MonkeyPatch.context() as within:
            within.setattr(Index, "entry_by_id", lambda *_: None)
            return real(draft, *rest, **more)

    monkeypatch.setattr(Index, "append", append_again)
    monkeypatch.setattr(Draft, "decide", decide)


def acknowledge_before_the_swap(monkeypatch):
    def decide(draft, unit, *rest, real=Draft.decide, **more):
        results = real(draft, unit, *rest, **more)
        if unit[0].kind not in EXCLUSIVE and len(unit) == 1 and not more and unit[0].actor in SEATS:
            app._print_json_line(results[0]._asdict())
        return results

    monkeypatch.setattr(Draft, "decide", decide)


@pytest.mark.parametrize(
    ("plant", "caught_as"),
    [
        (no_version_check, "the model would have rejected"),
        (no_id_check, "an id is decided twice"),
        (acknowledge_before_the_swap, "an acknowledged intent is lost"),
    ][slice(None) if LONG else slice(1, 2)],
)
def test_a_planted_bug_is_caught(tmp_path, monkeypatch, plant, caught_as):
    simulator = Simulator(World(tmp_path), monkeypatch, 2, machines=2)
    simulator.weights = USUAL_STEPS
    plant(monkeypatch)
    with pytest.raises(Broken, match=caught_as):
        simulator.run(300)


def take_a_lost_race_for_won(monkeypatch):
    monkeypatch.setattr(race, "push_offer", lambda hub, offer: hub.push_each(offer.refspecs))


def decide_no_inbox(monkeypatch):
    monkeypatch.setattr(inbox.Inbox, "parcels", lambda _: iter(()))


@pytest.mark.parametrize(
    ("plant", "caught_as"),
    [(take_a_lost_race_for_won, "what the hub never held"), (decide_no_inbox, "an inbox starves")][
        : None if LONG else 1
    ],
)
def test_a_bug_planted_in_the_race_is_caught(tmp_path, monkeypatch, plant, caught_as):
    simulator = Simulator(World(tmp_path), monkeypatch, 1, machines=3, peers=True)
    simulator.weights = {"write": 2, "lose_and_sleep": 1, "rejoin": 0.3}
    plant(monkeypatch)
    with pytest.raises(Broken, match=caught_as):
        simulator.run(100)
