"""Current: which seat is on which machine."""

from ledger.core.names import name_of
from ledger.core.state import State, Subject
from ledger.core.values import JsonObject
from ledger.views.document import document, kept_rows
from ledger.views.render import Files

PATH = "state/current.json"


def describe(seat: Subject) -> JsonObject:
    return {
        "version": seat.version,
        "machine": seat.fields.get("machine"),
        "retired": seat.fields.get("retired", False),
        "meta": seat.fields.get("meta"),
    }


def render(state: State, changed: set[str] | None) -> Files:
    files: Files = {PATH: document("seats", kept_rows(state, "seat", describe), "seat --help")}
    if changed and state.tags("memory:in:shared:"):  # Being placed gives a seat the shared memory.
        from ledger.views import memory

        files |= memory.of_seats(state, map(name_of, changed))
    return files
