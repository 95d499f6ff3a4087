"""The plan in `status`, the brief, the news, the operator's needs, `revert` and `adopt`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ledger.features.plan import model, overview
from ledger.features.plan.model import Task
from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.result import Result
from ledger.kernel.secrets import hidden
from ledger.kernel.state import State, Subject, as_of
from ledger.kernel.text import Words, one_line, quoted, some
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.service.extension_types import (
    Changed,
    Event,
    Inverse,
    Part,
    Reading,
    Section,
    View,
    undo,
)
from ledger.service.needs import Need
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

if TYPE_CHECKING:
    from ledger.inputs.upload import Upload
    from ledger.service.writing import Write

_OVERSEEING = ("task.add", "task.assign", "task.review")


def status(client: Client, state: Index) -> list[Section]:
    return project_status(client, state, None)


def project_status(_client: Client, state: Index, only: str | None) -> list[Section]:
    if only:
        from ledger.service.projects import require_project

        require_project(state, only)
    return overview.sections(state, only)


def brief(reading: Reading) -> list[Part]:
    return overview.brief_parts(reading.state, reading.seat, reading.now)


def send(write: "Write", request: JsonObject, uploads: "Sequence[Upload]") -> Result:
    """Make a `task.replan` with no cites cite the current versions, as `task replan` does."""
    if names.fold(request["kind"]) == "task.replan" and not request.get("cites"):
        from ledger.features.plan.planning import replanned

        request, moved = replanned(write.client, request)
        if moved:
            write.client.notice("\n".join(moved))
    return write.send(request, uploads)


def after_change(client: Client) -> None:
    from ledger.features.plan import queued_claims

    if queued_claims.are_waiting(client):
        from ledger.features.plan.planning import follow_up

        follow_up(client)


def adoptable() -> dict[str, View]:
    from ledger.features.plan.adoption import VIEWS

    return VIEWS


def revert(change: Changed) -> Inverse:
    if change.type != "task":
        return _revert_goal(change) if change.type == "goal" else None
    kind = change.entry.intent.kind
    if kind == "task.add":
        return undo("task.drop")
    if kind == "task.update":
        return undo(kind, change.old("title", "goal", "after", "notes", "meta", *model.ORGANISING))
    if kind == "task.claim" and change.was["status"] == model.TODO and "owner" not in change.was:
        return undo("task.release")
    return undo("revert.task", {"entry": change.entry.intent.id})


def _revert_goal(change: Changed) -> Inverse:
    if not change.was:
        return undo("goal.close", {"outcome": "reverted"})
    wording = change.old("title", "criteria", "meta", *model.GOAL_ORGANISING)
    outcome = change.old("outcome")
    if change.was["status"] == model.GOAL_OPEN:
        return undo("goal.set", wording)
    if not wording and all(outcome.values()):
        return undo("goal.close", outcome)
    return "Set the goal as it was, and then close it."


def news(state: State, entry: Entry, seat: str) -> Event | None:
    intent = entry.intent
    if intent.kind == "task.done":
        return _handed_in(state, entry, seat) if intent.data.get("review") else None
    then = (as_of(state, intent.subject, seq) for seq in (entry.seq - 1, entry.seq))
    before, after = (each.fields if each else {} for each in then)
    if after.get("owner") == seat and (before.get("owner") != seat or intent.kind == "task.assign"):
        return _assigned(state, entry, seat)
    if before.get("owner") != seat:
        return None
    if intent.kind == "task.review":
        rejected = intent.data["verdict"] == "reject"
        happened = "was rejected in review, and is yours again" if rejected else "was approved"
        return Event(intent.subject, happened, intent.why)
    is_at_work = before["status"] not in (model.TODO, *model.FINISHED)
    if after.get("owner") != seat:
        return Event(intent.subject, "is no longer yours", intent.why, stops=is_at_work)
    if after["status"] != before["status"]:
        return Event(intent.subject, f"is now {after['status']}", intent.why, stops=is_at_work)
    # A change of its meaning is told with all of its fields and every reason.
    return _adjusted(entry, before, after) if entry.receipt.changes[0].minor else None


def _adjusted(entry: Entry, before: JsonObject, after: JsonObject) -> Event:
    """Someone else's minor change of a seat's task."""
    intent = entry.intent
    if intent.kind == "task.replan":  # It ends a denial, and its reason may change the work.
        stops = after["status"] == model.IN_PROGRESS
        return Event(intent.subject, "was replanned for you", intent.why, stops=stops)
    due = after.get("due") and f"is now due {clock.local(after['due'], 'minutes')}"
    told = [
        (due or "no longer has a deadline")
        if name == "due"
        else f"now has {name} {quoted(hidden(after[name], name), 200)}"
        if name in after
        else f"no longer has {name}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    return Event(intent.subject, ", and ".join(told[:4]), intent.why)


def _assigned(state: State, entry: Entry, seat: str) -> Event | None:
    """An assignment is news until the seat has started on it."""
    now = Task.read(state, entry.intent.subject)
    later = (each for each in state.history(now.subject) if each.seq > entry.seq)
    has_started = any(each.intent.actor == seat and each.receipt.accepted for each in later)
    if now.owner != seat or now.finished or has_started:
        return None
    said = entry.intent.why or entry.intent.data.get("title")
    return Event(
        now.subject, f"is assigned to you (ledger task claim {now.name})", said, rouses=True
    )


def _handed_in(state: State, entry: Entry, seat: str) -> Event | None:
    """Whoever added, assigned or reviewed a task hears that it waits for review, while it does."""
    subject = entry.intent.subject
    if Task.read(state, subject).status != model.REVIEW:
        return None
    earlier = (each.intent for each in state.history(subject) if each.receipt.accepted)
    if not any(each.principal == seat and each.kind in _OVERSEEING for each in earlier):
        return None
    how = f"ledger task review {names.name_of(subject)} approve|reject"
    return Event(subject, f"waits for review ({how})", entry.intent.why)


def needs(_client: Client, state: Index, _person: str) -> Iterator[Need]:
    for found in state.tagged(model.with_status(model.REVIEW)):
        yield _review(state, Task.of(found))
    for found in state.tagged(model.with_status(model.BLOCKED)):
        yield _blocked(state, Task.of(found))
    yield from _unstartable(state)
    yield from map(_overdue, model.overdue(state, clock.now()))
    yield from _stale(state)


def _occasion(state: Index, each: Task, kind: str) -> str:
    """An alert's key: the same while the task stays so, whatever else is written to it."""
    query = (
        "SELECT max(seq) FROM touches t CROSS JOIN entries USING (seq)"
        " WHERE t.subject = ? AND kind = ? AND status = 'accepted'"
    )
    (seq,) = state.db.execute(query, (each.subject, kind)).fetchone()
    return f"{each.status}:{each.subject}@{seq}"


def _review(state: Index, each: Task) -> Need:
    headline = Words("{owner} handed {name} in for review", owner=each.owner, name=each.name)
    if not each.owner:  # It was imported so.
        headline = Words("{name} waits for review", name=each.name)
    answer = f"ledger task review {each.name} approve|reject"
    proven = one_line(each.proven or "", 500)
    notes = (Words("Proven: {proven}", proven=proven),) if proven else ()
    key = _occasion(state, each, "task.done")
    return Need("review", each.subject, headline, answer, key, each.title, notes)


def _blocked(state: Index, each: Task) -> Need:
    holder = f" ({each.owner})" if each.owner else ""
    headline = Words("{name}{holder} is blocked", name=each.name, holder=holder)
    answer = (
        f'ledger message send {each.owner} "…"'
        if each.owner
        else f"ledger task release {each.name}"
    )
    key = _occasion(state, each, "task.block")
    return Need("blocked", each.subject, headline, answer, key, each.blocked or each.title)


def _unstartable(state: Index) -> Iterator[Need]:
    for dropped in state.tagged(model.with_status(model.DROPPED)):
        for each in map(Task.of, state.tagged(model.following(dropped.name))):
            if each.status in (model.TODO, model.IN_PROGRESS, model.BLOCKED):
                headline = Words(
                    "{name} cannot go on: it waits for {dropped_name}, which was dropped",
                    name=each.name,
                    dropped_name=dropped.name,
                )
                rest = [name for name in each.after if name not in each.dropped_before(state)]
                after = f"--after {','.join(rest)}" if rest else "--clear after"
                answer = f'ledger task update {each.name} {after} --expect {each.version} --why "…"'
                key = f"unstartable:{dropped.subject}@{dropped.meaning_version}"
                yield Need("unstartable", each.subject, headline, answer, key, each.title)


def _overdue(each: Subject) -> Need:
    due = clock.local(each.fields["due"], "minutes")
    headline = Words("{subject} is overdue", subject=each.subject)
    verb = "task update" if each.subject.startswith("task/") else "goal set"
    answer = f'ledger {verb} {each.name} --due DATE --expect {each.version} --why "…"'
    key = f"overdue:{each.subject}@{each.fields['due']}"
    notes = (Words("It was due {due}.", due=due),)
    return Need("overdue", each.subject, headline, answer, key, each.fields["title"], notes)


def _stale(state: Index) -> Iterator[Need]:
    """The key is the change, so that one change is one alert, however many tasks it outdates."""

    @cache
    def change(*moved: str) -> tuple[str, str]:
        now = (f"{each.subject}@{each.meaning_version}" for each in map(state.get, moved) if each)
        return some(moved, 3), f"stale:{' '.join(now)}"

    for each in model.stale_tasks(state):
        moved, key = change(*each.stale(state))
        headline = Words("{name} is stale, since {moved} changed", name=each.name, moved=moved)
        answer = f'ledger task replan {each.name} --why "…"'
        yield Need("stale", each.subject, headline, answer, key, each.title)
