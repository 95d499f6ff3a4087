"""Seats in `status`, the brief, `revert` and `adopt`."""

from collections.abc import Iterator

from ledger.features.plan import model as task
from ledger.features.seats import activity
from ledger.kernel.model import project
from ledger.kernel.rules.verdict import last_change
from ledger.kernel.text import Words, joined
from ledger.kernel.values import present
from ledger.service.client import Client
from ledger.service.extension_types import (
    Changed,
    Inverse,
    Part,
    Reading,
    RowEdit,
    Section,
    Step,
    View,
    undo,
)
from ledger.service.needs import Need
from ledger.storage.index.index import Index
from ledger.storage.replica import clock


def status(client: Client, state: Index) -> list[Section]:
    return project_status(client, state, None)


def project_status(client: Client, state: Index, only: str | None) -> list[Section]:
    """A project's seats are those that are confined to it, or busy with one of its tasks."""
    rows, lines = {}, []
    for name, found in activity.everyone(client, state).items():
        fields = seat.fields if (seat := state.get(f"seat/{name}")) else {}
        current, projects = task.occupation(state, name, only), fields.get("projects", [])
        if only and only not in projects and not current:
            continue
        denial = activity.standing_denial(state, found)
        rows[name] = {
            "machine": fields.get("machine"),
            "task": current and current.name,
            "status": current and current.status,
            "last_active": found.last_active,
        } | present(projects=projects or None, retired=fields.get("retired"), denial=denial)
        place = Words("(not placed)")
        if "retired" in fields:
            place = Words("(retired)")
        elif seat:
            place = Words("on {machine}", machine=fields["machine"])
        parts = [f"  {name} ", place]
        if projects:
            parts.append(Words(" for {projects}", projects=", ".join(projects)))
        if current:
            parts += [f": {current.name} (", Words(current.status), ")"]
        if found.last_active:
            parts.append(Words("; active {when}", when=clock.relative(found.last_active)))
        else:
            parts.append(Words("; never active"))
        if denial:
            parts.append(Words(", stopped for {subject}", subject=denial["subject"]))
        lines.append(joined("", parts))
    return [Section("seats", rows, [Words("Seats"), *lines] if lines else [], 10)]


def needs(client: Client, state: Index, _person: str) -> Iterator[Need]:
    return activity.needs(client, state)


def brief(reading: Reading) -> list[Part]:
    state, seat, machine = reading.state, reading.seat, reading.client.machine
    found, items = state.get(f"seat/{seat}"), []
    if found and found.fields.get("retired"):
        items = [f"Your seat is retired: {last_change(state, found.subject)}"]
    elif found and (home := found.fields["machine"]) != machine:
        items = [
            f"Current places you on {home}, and this is {machine}: "
            f"{last_change(state, found.subject)}. Stop here, or have your seat moved."
        ]
    projects = ", ".join(project.of_seat(state, seat))
    offered = [f"You are offered the work of {projects}, and what has no project."]
    return [
        Part(0, "Wrong place", items, f"ledger why seat/{seat}"),
        Part(9, "Projects", offered if projects else [], f"ledger show seat/{seat}"),
    ]


def revert(change: Changed) -> Inverse:
    if change.type != "seat":
        return None
    if not change.was:
        return undo("seat.retire", change.old("meta") if change.before else {})
    return undo("seat.place", {"machine": change.was["machine"]} | change.old("meta", "projects"))


def adoptable() -> dict[str, View]:
    from ledger.features.seats.model import PATH

    return {PATH: ("seats", _steps)}


def _steps(edit: RowEdit) -> Iterator[Step]:
    data, retired = edit.take("machine", "meta", "projects"), edit.take("retired").get("retired")
    if not edit.removed and (data or (retired is False and not edit.added)):
        yield edit.step("seat.place", {"machine": edit.after.get("machine")} | data)
    if retired or (edit.removed and not edit.before["retired"]):
        yield edit.step("seat.retire", {})
