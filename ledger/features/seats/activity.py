"""Who is alive: each seat's presence on every clone, and which seats need the operator."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ledger.features.approvals import model as approval
from ledger.features.holds import model as hold
from ledger.features.plan import model as task
from ledger.kernel import moments, names
from ledger.kernel.model import cites, machine
from ledger.kernel.model.policy import Policy
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, some
from ledger.kernel.values import JsonObject
from ledger.service import past
from ledger.service.client import Client
from ledger.service.needs import Need
from ledger.storage.index.index import Index
from ledger.storage.replica import clock
from ledger.sync import presence, roster
from ledger.sync.roster import Report

_RECENT_ENTRIES = 2000
_OWN_DEED = (
    "NOT (kind GLOB 'effect.*' AND subject GLOB 'effect/wake.*') AND kind NOT GLOB 'ledger.*'"
)
"""A wake is logged under the name of the seat that it rouses."""
_ENDS_A_WAIT = "('hold.lift', 'approval.grant', 'approval.deny', 'task.review')"
CAUSES = {
    "stale": Words("its task is stale"),
    "news": Words("it has not read its news"),
    "copy": Words("a file holds an old value"),
    "value": Words("it uses an old value"),
    "moved": Words("it runs where it is not placed"),
    "file": Words("it may not write a file"),
}
_LASTING = ("stale", "news", "copy")
"""These stand whether or not the seat tries again. Any other stands while it keeps trying."""


class Presence(NamedTuple):
    seat: str
    last_active: str | None
    reports: list[Report]
    """Each clone's note of it, the most recently active first."""

    def knows(self, subject: str, version: int) -> bool:
        """Whether its latest note has it as read."""
        return any(
            r.read.get(subject, 0) >= version and subject not in r.unread for r in self.reports[:1]
        )


def everyone(client: Client, state: Index) -> dict[str, Presence]:
    """Each placed seat, and whoever else holds a task or works under the gate."""
    reports = roster.reports(client.replica)
    seats = {each.name for each in state.tagged("seat:open")} | set(task.holders(state))
    seats |= {r.seat for r in reports if r.is_gated and not state.get(f"seat/{r.seat}")}
    query = (
        f"SELECT actor, {past.HAPPENED} FROM entries WHERE seq IN"
        f" (SELECT max(seq) FROM entries WHERE seq > ? AND {_OWN_DEED} GROUP BY actor)"
    )
    wrote = dict(state.db.execute(query, (state.head.seq - _RECENT_ENTRIES,))) if seats else {}
    found = {}
    for seat in sorted(seats):
        own = sorted((r for r in reports if r.seat == seat), key=lambda r: -r.active)
        times = [moments.from_seconds(r.active) for r in own[:1]]
        times += filter(None, [wrote.get(seat) or _last_step(state, seat)])
        found[seat] = Presence(seat, min(max(times), clock.now()) if times else None, own)
    return found


def _last_step(state: Index, seat: str) -> str | None:
    """For a seat that has not written lately: its last entry on its current task."""
    current = task.current(state, seat)
    own = [e for e in state.history(current.subject) if e.intent.actor == seat] if current else []
    return own[-1].happened if own else None


def standing_denial(state: Index, found: Presence) -> JsonObject | None:
    """Its `cause`, `subject` and `since`, unless the log shows that it has ended."""
    for report in found.reports:
        if (denial := report.denial) and not _has_ended(state, found.seat, denial):
            since = moments.from_seconds(denial["since"])
            return {"cause": denial["cause"], "subject": denial["subject"], "since": since}
    return None


def _has_ended(state: Index, seat: str, denial: JsonObject) -> bool:
    cause, about = denial["cause"], state.get(denial["subject"])
    if time.time() - denial["last"] > (86400 if cause in (*_LASTING, "hold") else 3600):
        return True
    if cause == "hold":
        return not any(hold.on_seat(state, seat))
    if cause == "stale":
        fields = about.fields if about else {}
        is_held = (fields.get("owner"), fields.get("status")) == (seat, task.IN_PROGRESS)
        return not (is_held and cites.moved(state, fields.get("cites")))
    later = state.entries(
        "WHERE seq IN (SELECT seq FROM touches WHERE subject = ?) AND at >= ? AND kind IN"
        " ('fact.allow', 'seat.place', 'message.ack', 'message.fulfil', 'message.decline')"
        " AND status = 'accepted'",
        *(denial["subject"], moments.from_seconds(denial["last"])),
    )
    return any(
        e.intent.kind != "fact.allow" or e.intent.data.get("seat", e.intent.actor) == seat
        for e in later
    )


def denials(client: Client, since: str, until: str) -> dict[str, Counter[str]]:
    """For each seat, how many there were of each cause, in the hours that touch a period."""
    first, last = moments.to_seconds(since) - 3600, moments.to_seconds(until)
    found: dict[str, Counter[str]] = {}
    for report in roster.reports(client.replica):
        for hour, counts in report.denials.items():
            if first < hour <= last:
                found.setdefault(report.seat, Counter()).update(counts)
    return found


def needs(client: Client, state: Index) -> Iterator[Need]:
    for found in everyone(client, state).values():
        held = list(state.tagged(task.held_by(found.seat)))
        placed = state.get(f"seat/{found.seat}")
        if placed and placed.fields.get("retired"):
            yield _left_behind(placed, held)
        elif need := _stuck(state, found) or _silent(client, state, found, held):
            yield need


def _hand_on(held: list[Subject]) -> str:
    return f'ledger task assign {held[0].name} SEAT --why "…"'


def _left_behind(seat: Subject, held: list[Subject]) -> Need:
    tasks = some([each.name for each in held], 5)
    headline = Words("{name} is retired, and holds {tasks}", name=seat.name, tasks=tasks)
    key = f"retired:{seat.name}@{max(seat.seq, *(each.created_seq for each in held))}"
    return Need("silent", seat.subject, headline, _hand_on(held), key)


def _stuck(state: Index, found: Presence) -> Need | None:
    for report in found.reports:
        if not (denial := report.denial) or (cause := CAUSES.get(denial["cause"])) is None:
            continue
        until = report.as_of if denial["cause"] in _LASTING else denial["last"]
        if until - denial["since"] >= presence.STUCK_SECONDS and not _has_ended(
            state, found.seat, denial
        ):
            since, about = (
                clock.local(moments.from_seconds(denial["since"]), "minutes"),
                denial["subject"],
            )
            headline = Words(
                "{seat} has been stopped since {since}: {cause} ({about})",
                seat=found.seat,
                since=since,
                cause=cause,
                about=about,
            )
            key = f"stuck:{found.seat}@{denial['since'] - report.skew:.0f}"
            return Need("stuck", f"seat/{found.seat}", headline, _way_out(found.seat, denial), key)
    return None


def _way_out(seat: str, denial: JsonObject) -> str:
    name = names.name_of(denial["subject"])
    if denial["cause"] == "stale":
        return f'ledger task replan {name} --why "…"'
    if denial["cause"] in ("copy", "value"):
        return f'ledger fact allow {name} --seat {seat} --why "…"'
    return f'ledger message send {seat} "…"'


def _silent(client: Client, state: Index, found: Presence, held: list[Subject]) -> Need | None:
    at_work = [each for each in held if each.fields["status"] == task.IN_PROGRESS]
    if not at_work or _waits(state, found.seat, held):
        return None
    given = filter(None, (state.entry(each.created_seq) for each in at_work))
    since = max(found.last_active or "", *(each.now for each in given))
    # Another machine's seat is silent only as far as this clone has heard from the hub.
    is_here = machine.machine_of(state, found.seat) == client.machine
    heard = time.time() if is_here else roster.heard_until(client.replica)
    limit = moments.from_seconds(max(heard - Policy.read(state).silence_seconds, 0))
    if since > limit or _was_waiting(state, found.seat, limit):
        return None
    tasks = some([each.name for each in at_work], 5)
    when = clock.local(found.last_active or since, "minutes")
    headline = Words(
        "{seat} holds {tasks}, and has been silent since {when}",
        seat=found.seat,
        tasks=tasks,
        when=when,
    )
    noted = [report.active - report.skew for report in found.reports[:1]]
    key = f"silent:{found.seat}@{noted[0]:.0f}" if noted else f"silent:{found.seat}@{since}"
    return Need("silent", f"seat/{found.seat}", headline, _hand_on(at_work), key)


def _waits(state: Index, seat: str, held: list[Subject]) -> bool:
    return (
        any(each.fields["status"] == task.REVIEW for each in held)
        or any(each.asker == seat for each in approval.pending(state, clock.now()))
        or any(hold.on_seat(state, seat))
    )


def _was_waiting(state: Index, seat: str, since: str) -> bool:
    """Whether a wait of its own ended after `since`, from when its silence counts anew."""
    clause = f"WHERE seq > ? AND at > ? AND kind IN {_ENDS_A_WAIT} AND status = 'accepted'"
    for entry in state.entries(clause, state.head.seq - _RECENT_ENTRIES, since):
        fields = found.fields if (found := state.get(entry.intent.subject)) else {}
        is_covered = entry.intent.kind == "hold.lift" and hold.covers(state, fields, seat)
        if is_covered or seat in (fields.get("asker"), fields.get("owner")):
            return True
    return False
