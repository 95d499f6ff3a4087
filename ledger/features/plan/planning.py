"""Writes that first look at the plan: assigning a task, taking the next one, and replanning."""

import re
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ledger.features.plan import model, queued_claims
from ledger.features.plan.model import Task
from ledger.kernel import names
from ledger.kernel.errors import BadInput, LedgerError, NotFound
from ledger.kernel.model import cites, project
from ledger.kernel.model.policy import Policy
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.rules.verdict import what_moved
from ledger.kernel.state import State
from ledger.kernel.text import Words, indented, some
from ledger.kernel.values import JsonObject
from ledger.service import projects, queries
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.service.projects import nearest
from ledger.service.writing import Write
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock, lock
from ledger.sync import pending_replies, remote_state

_RECENT_ENTRIES = 2000
_FRESH_SECONDS = 5
_LOST_A_RACE = ("taken", "bad-transition", "not-ready", "stale-plan")


def seat_typo(state: Reader, name: str) -> str | None:
    """Say so if no seat has this name, and it is close to that of one.

    A seat is known once it is placed or has a task, or if it wrote lately.
    """
    if state.get(f"seat/{name}") or state.count(model.OWNED + name):
        return None
    query = "SELECT DISTINCT actor FROM entries WHERE seq > ?"
    known = {actor for (actor,) in state.db.execute(query, (state.head.seq - _RECENT_ENTRIES,))}
    known.update(state.tags(model.OWNED), (seat.name for seat in state.tagged("seat:open")))
    meant = None if name in known else nearest(name, sorted(known))
    return meant and Words(
        "there is no seat {name} so far (did you mean {meant}?)", name=name, meant=meant
    )


def require_seat(state: Reader, name: str | None) -> None:
    if doubt := name and seat_typo(state, name):
        raise NotFound(doubt)


def submit(write: Write, kind: str, subject: str, data: JsonObject, **options: Any) -> Result:
    """As `projects.submit_with_warnings`, with warnings about the seat that a task is given to."""
    warnings = []
    if data.get("owner"):
        warnings = write.client.read(lambda s: list(_about_owner(s, subject, data)), quietly=True)
    return projects.submit_with_warnings(write, kind, subject, data, warnings=warnings, **options)


def _about_owner(state: Reader, subject: str, data: JsonObject) -> Iterator[str]:
    seat = data["owner"]
    if doubt := seat_typo(state, seat) or projects.retired(state, seat):
        yield doubt
    known = (data.get("goal") and state.get(f"goal/{data['goal']}")) or state.get(subject)
    name = ((known.fields if known else {}) | data).get("project")
    if not project.is_within(name, confined_to := project.of_seat(state, seat)):
        own = some(confined_to)
        yield Words(
            "{seat} works on {own}, not {name}. It is still offered this task.",
            seat=seat,
            own=own,
            name=name,
        )


class NothingReady(NotFound):
    def __init__(self, confined_to: Sequence[str] = ()) -> None:
        within = f" for a seat that works on {some(confined_to)}" if confined_to else ""
        super().__init__(
            f"no task is ready{within}. `ledger task list` shows what is held, waiting or stale."
        )


class Filter(NamedTuple):
    """Which tasks a list, or `task next`, is about."""

    goal: str | None
    project: str | None
    labels: frozenset[str]

    @classmethod
    def of(cls, goal: str | None, project: str | None, labels: list[str]) -> "Filter":
        folded = frozenset(names.fold(each.strip()) for each in split_labels(labels) or ())
        return cls(names.bare_name("goal", goal) if goal else None, project, folded)

    def takes(self, each: Task) -> bool:
        has_labels = not self.labels or self.labels <= set(map(names.fold, each.labels))
        return (
            has_labels and self.goal in (None, each.goal) and self.project in (None, each.project)
        )

    def require_known(self, state: Reader) -> None:
        """Refuse a mistyped goal or project, which would look like one with no work left."""
        if self.goal:
            queries.existing(state, f"goal/{self.goal}")
        projects.require_project(state, self.project)

    def command(self) -> str:
        """What a repeat of a queued `task next --claim` is known by."""
        rest = [f"--project={self.project}"] if self.project else []
        return " ".join([f"task next {self.goal}", *rest, *sorted(self.labels)])


def _first_ready(
    state: State, seat: str | None, wanted: Filter, passed: Container[str] = ()
) -> Task | None:
    offered = filter(wanted.takes, model.ready(state, clock.now(), seat, wanted.project))
    return next((each for each in offered if each.subject not in passed), None)


def _nothing_ready(client: Client, seat: str | None, wanted: Filter) -> NothingReady:
    client.read(wanted.require_known)
    return NothingReady(client.read(lambda state: project.of_seat(state, seat)))


def next_task(client: Client, wanted: Filter) -> JsonObject:
    """The task to offer the actor. Someone who has not said who they are sees the free ones."""
    seat = None
    with suppress(BadInput):
        seat = client.actor

    def first(state: State) -> JsonObject | None:
        found = _first_ready(state, seat, wanted)
        return found.listed(state, clock.now()) if found else None

    if row := client.read(first):
        return row
    raise _nothing_ready(client, seat, wanted)


def claim_next(client: Client, wanted: Filter, envelope: JsonObject, delivery: Delivery) -> Result:
    """Claim the most urgent ready task. If another seat is quicker, the next is tried."""
    if not delivery.dry_run:
        queued_claims.forget(client, wanted.command())
    _sync_if_old(client, delivery)
    return _claim_first_free(client, wanted, envelope, delivery)


def follow_up(client: Client) -> None:
    """For each queued claim that has lost, claim the next task. Its seat's repeat gets that one."""
    with suppress(lock.Occupied), queued_claims.turn(client, 0):
        for claim in queued_claims.decided(client):
            seat, (goal, project_, labels) = client.using(actor=claim["actor"]), claim["filter"]
            wanted = Filter(goal, project_, frozenset(labels))
            # Only the seat itself can sign.
            if claim["code"] in _LOST_A_RACE and seat.actor not in seat.read(Policy.read).keys:
                pending_replies.answered(seat.replica, seat.actor, wanted.command())
                with suppress(NothingReady):
                    result = _claim_first_free(seat, wanted, claim["envelope"], Delivery(wait=0))
                    asked = (seat.actor, wanted.command(), [result.id])
                    pending_replies.leave_unanswered(seat.replica, *asked)


def _claim_first_free(
    client: Client, wanted: Filter, envelope: JsonObject, delivery: Delivery
) -> Result:
    passed: set[str] = set()
    actor, deadline = client.actor, time.monotonic() + delivery.wait

    def compose(state: State) -> JsonObject | None:
        first = state.entry_by_key(actor, envelope["key"]) if envelope.get("key") else None
        ready = _first_ready(state, actor, wanted, passed)
        subject = first.intent.subject if first else ready and ready.subject
        return envelope | {"kind": "task.claim", "subject": subject} if subject else None

    while True:
        left = max(0, deadline - time.monotonic())
        result = client.submit_from(
            compose, delivery._replace(repeat_as=wanted.command(), wait=left)
        )
        if result is None:
            raise _nothing_ready(client, actor, wanted)
        if result.status == QUEUED:
            asked = {"filter": [*wanted[:2], sorted(wanted.labels)], "envelope": envelope}
            queued_claims.remember(client, wanted.command(), asked | {"id": result.id})
        if result.code not in _LOST_A_RACE or result.subject in passed:
            return result
        passed.add(result.subject)


def _sync_if_old(client: Client, delivery: Delivery) -> None:
    """Sync a follower's old copy, which would offer tasks that are long taken and hide new ones."""
    replica = client.replica
    if (
        delivery.wait
        and not client.has_newest_log
        and remote_state.age_of_copy(replica) > _FRESH_SECONDS
    ):
        with suppress(LedgerError):
            client.sync(min(delivery.wait, _FRESH_SECONDS))


def replanned(client: Client, request: JsonObject) -> tuple[JsonObject, list[str]]:
    """A `task.replan` that also cites what has moved, as it is now, and the lines that say what."""
    subject = names.subject(str(request.get("subject")))
    with client.reading() as state:
        found = state.get(subject)
        cited = found.fields.get("cites", {}) if found else {}
        now = cites.current(state, cites.moved(state, cited))
        lines = [line for name in now for line in what_moved(state, cited, [name])]
    told = [f"{subject} was planned before this:", *map(indented, lines)] if lines else []
    return request | {"cites": now | (request.get("cites") or {})}, told


def split_labels(given: Sequence[str]) -> list[str] | None:
    return [label for text in given for label in re.split("[,，]", text) if label] or None
