"""Placing, retiring and listing seats."""

from ledger.kernel import names
from ledger.kernel.errors import did_you_mean
from ledger.kernel.model.machine import JOINED, on_machine
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.state import State
from ledger.kernel.text import one_line, some
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import listing
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.parameters import META, MINOR, NAME, argument, choice, option
from ledger.service.projects import PROJECT_NAME, as_table, list_operation, submit_with_warnings
from ledger.service.table import Operation, operation
from ledger.service.writing import Write, write_operation
from ledger.storage.index.index import Index
from ledger.storage.replica import clock


@write_operation(
    NAME,
    argument("MACHINE"),
    option(
        "--project NAME...",
        "Offer it only these projects' work, and what has none.",
        PROJECT_NAME,
        dest="projects",
    ),
    option("--clear FIELD...", "Remove it.", choice(["projects", "meta"])),
    META,
    MINOR,
)
def seat_place(
    write: Write,
    name: str,
    machine: str,
    projects: list[str],
    clear: list[str],
    meta: Json,
    minor: bool,
) -> Result:
    """Put a seat on a machine.

    $ ledger seat place amai mac-3 --expect 1 --why "mac-1 is being re-imaged"
    ledger seat place bo mac-2 --project shop
    """
    machine = names.name(machine, "machine")
    data = dict.fromkeys(clear) | present(machine=machine, projects=projects or None, meta=meta)
    result = submit_with_warnings(write, "seat.place", subject_of("seat", name), data, minor=minor)
    if result.accepted and (
        doubt := write.client.read(lambda state: _unknown_machine_warning(state, machine))
    ):
        write.client.notice(doubt)
    return result


def _unknown_machine_warning(state: State, machine: str) -> str | None:
    """Warn of a machine that has not joined.

    A seat on a mistyped one is listed, but is never woken.
    """
    joined = [each.name for each in state.tagged(JOINED)]
    if len(joined) < 2 or machine in joined or state.count(on_machine(machine)) > 1:
        return None
    return f"no machine called {machine} has joined the fleet yet{did_you_mean(machine, joined)}"


@write_operation(NAME)
def seat_retire(write: Write, name: str) -> Answer:
    """Retire a seat. The answer names the work that it leaves behind.

    $ ledger seat retire amai --expect 2 --why "its project has ended"
    """
    result = write.submit("seat.retire", subject_of("seat", name))
    seat = names.name_of(result.subject)
    left = (
        {}
        if result.code
        else write.client.read(lambda state: _left_with(state, seat), quietly=True)
    )
    lines = [f"  it still has {some(found)}. {way}" for way, found in left.items() if found]
    return of_result(result, {"left": [each for found in left.values() for each in found]}, lines)


def _left_with(state: State, seat: str) -> dict[str, list[str]]:
    """By the way to deal with them."""
    from ledger.features.claims import model as claim
    from ledger.features.messages import model as message
    from ledger.features.plan import model as task

    claims = [each.path for each in claim.live(state, clock.now()) if each.seat == seat]
    return {
        'Hand each on: ledger task assign NAME SEAT --why "…"': [
            each.subject for each in state.tagged(task.held_by(seat))
        ],
        "Nobody will answer: ledger message list": [
            f"message/{each.name}" for each in message.inbox(state, seat)
        ],
        f'Free the files: ledger claim release --seat {seat} --why "…"': list(
            map(one_line, claims)
        ),
    }


def _placed() -> Operation:
    return list_operation("seat", ("machine",))


_COLUMNS: listing.Columns = listing.field_columns(()) | {
    "LAST ACTIVE": lambda row: listing.when(row["last_active"]),
    "MACHINE": lambda row: "(retired)" if row.get("retired") else row["machine"] or "(not placed)",
}


@operation(*_placed().parameters)
def seat_list(client: Client, project: str | None, everything: bool, at: str | None) -> Answer:
    """List the seats, and whoever else holds a task, with when each was last active.

    $ ledger seat list --all
    """
    from ledger.features.seats import activity

    placed: Answer = _placed().run(client, project=project, everything=everything, at=at)

    def with_presence(state: Index) -> list[JsonObject]:
        rows = {row["name"]: row for row in placed.value}
        found = {} if at else activity.everyone(client, state)
        for name in found.keys() - rows.keys() if project is None else ():
            seat = state.get(subject := f"seat/{name}")
            known = (
                {"version": seat.version, **seat.fields}
                if seat
                else {"version": 0, "machine": None}
            )
            rows[name] = {"subject": subject, "name": name, **known}
        return [
            row
            | {"last_active": found[name].last_active if name in found else None}
            | present(
                denial=activity.standing_denial(state, found[name]) if name in found else None
            )
            for name, row in sorted(rows.items())
        ]

    rows = client.read(with_presence, quietly=True)
    return placed._replace(value=rows, text=lambda: as_table(rows, _COLUMNS)) if rows else placed
