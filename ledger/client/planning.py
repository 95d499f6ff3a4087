"""Writes that first look at the plan: taking the next task, and replanning."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ledger.client import queries
from ledger.client.client import Client, Delivery
from ledger.core import names
from ledger.core.errors import LedgerError
from ledger.core.result import Result
from ledger.core.state import State
from ledger.core.values import JsonObject
from ledger.fleet import notes
from ledger.model import cites, task
from ledger.model.task import Task
from ledger.replica import clock

_FRESH_SECONDS = 5
_LOST_A_RACE = ("taken", "bad-transition", "not-ready", "stale-plan")


class Move(NamedTuple):
    """A cite that no longer holds."""

    subject: str
    cited: int
    version: int


def _first_ready(state: State, goal: str | None, passed: Iterable[str] = ()) -> Task | None:
    name = names.bare_name("goal", goal) if goal else None
    wanted = (each for each in task.ready(state, clock.now()) if name in (None, each.goal))
    return next((each for each in wanted if each.subject not in passed), None)


def require_goal(client: Client, goal: str | None) -> None:
    """A mistyped goal must not pass for one whose work is done."""
    if goal:
        client.read(lambda state: queries.existing(state, names.subject_of("goal", goal)))


def next_task(client: Client, goal: str | None) -> JsonObject | None:
    """The most urgent task that is ready."""

    def first(state: State) -> JsonObject | None:
        found = _first_ready(state, goal)
        return found.listed(state) if found else None

    require_goal(client, goal)
    return client.read(first)


def claim_next(
    client: Client, goal: str | None, envelope: JsonObject, delivery: Delivery
) -> Result | None:
    """On a follower another seat may be quicker, and then the next task is tried."""
    passed: set[str] = set()
    actor = client.actor
    _freshen(client, delivery)

    def compose(state: State) -> JsonObject | None:
        first = state.entry_by_key(actor, envelope["key"]) if envelope.get("key") else None
        ready = _first_ready(state, goal, passed)
        subject = first.intent.subject if first else ready and ready.subject
        return envelope | {"kind": "task.claim", "subject": subject} if subject else None

    while True:
        result = client.submit_from(compose, delivery._replace(repeat_as=f"task next {goal}"))
        if result is None:
            require_goal(client, goal)
        if result is None or result.code not in _LOST_A_RACE or result.subject in passed:
            return result
        passed.add(result.subject)


def _freshen(client: Client, delivery: Delivery) -> None:
    """An old copy would offer tasks that are long taken, and hide new ones."""
    replica = client.replica
    if delivery.wait and not replica.is_writer and notes.age_of_copy(replica) > _FRESH_SECONDS:
        with suppress(LedgerError):
            client.sync(min(delivery.wait, _FRESH_SECONDS))


def moves(state: State, subject: str) -> list[Move]:
    """What a replan of this task would take in."""
    found = state.get(subject)
    cited = Task.of(found).cites if found else {}
    now = cites.current(state, cites.moved(state, cited))
    return [Move(name, cited[name], version) for name, version in now.items()]
