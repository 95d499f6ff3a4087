"""Setting, lifting and listing holds."""

from operator import itemgetter

from ledger.features.holds import model
from ledger.features.plan import model as task
from ledger.kernel.model import machine
from ledger.kernel.names import subject_of
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line, some
from ledger.kernel.values import JsonObject, present
from ledger.service import listing, projects
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.parameters import NAME, SEAT_NAME, option
from ledger.service.writing import Write, write_operation


@write_operation(
    NAME,
    option("--seat SEAT...", "Only this seat.", SEAT_NAME, dest="seats"),
    option("--project NAME", "The seats placed in it or holding its tasks.", projects.PROJECT_NAME),
)
def hold_set(write: Write, name: str, seats: list[str], project: str | None) -> Answer:
    """Stop every seat, or those named, at their next action on any machine. It needs --why.

    $ ledger hold set freeze --why "the payment provider is down"
    """
    data = present(seats=seats or None, project=project)
    result = projects.submit_with_warnings(write, "hold.set", subject_of("hold", name), data)
    if not result.accepted:
        return _unsettled(result, "The hold is NOT YET IN FORCE: no agent is stopped")
    for seat in write.client.read(lambda s: [x for x in seats if _is_unknown(s, x)], quietly=True):
        write.client.notice(f"no seat called {seat} is placed, or holds a task.")
    held = write.client.read(lambda state: model.covered(state, data), quietly=True)
    line = f"  holds {model.scope(data)}"
    line += f": {some(held, 30) or 'no seat so far'}" if held != sorted(seats) or not held else ""
    return of_result(result, {"seats": held}, [line])


def _is_unknown(state: State, seat: str) -> bool:
    return not (machine.machine_of(state, seat) or state.count(task.held_by(seat)))


@write_operation(NAME)
def hold_lift(write: Write, name: str) -> Answer:
    """Let the seats that a hold covers go on. They are told, and woken if idle.

    $ ledger hold lift freeze --why "the provider is back"
    """
    result = write.submit("hold.lift", subject_of("hold", name))
    return _unsettled(result, "The hold still stands")


def _unsettled(result: Result, warning: str) -> Answer:
    if result.status == QUEUED:
        result = result._replace(message=f"{warning} until the hub has this. {result.message}")
    return of_result(result)


def _row(_client: Client, state: State, hold: Subject, _then: str | None) -> JsonObject:
    is_lifted = "lifted_at" in hold.fields
    held = [] if is_lifted else model.covered(state, hold.fields)
    return hold.fields | {"status": "lifted" if is_lifted else "held", "covers": held}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "STATUS": itemgetter("status"),
    "ON": model.scope,
    "COVERS": lambda row: some(row["covers"]) or None,
    "BY": itemgetter("by"),
    "SET": lambda row: listing.when(row["at"]),
    "WHY": lambda row: one_line(row["reason"], 60),
}
hold_list = listing.of_work(
    "hold", "List the holds that stand, and whom each covers.", _row, _COLUMNS
)
