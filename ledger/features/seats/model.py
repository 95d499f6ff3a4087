"""A seat: one long-running agent, and the machine that it is on."""

from ledger.kernel.model import project
from ledger.kernel.model.machine import on_machine
from ledger.kernel.model.tagging import Tags, open_or_finished
from ledger.kernel.state import State, Subject
from ledger.kernel.values import JsonObject, present
from ledger.kernel.views import Files, json_view, kept_rows

PATH = "state/current.json"


def tags(seat: Subject) -> Tags:
    if seat.fields.get("retired"):
        return open_or_finished(seat, True)
    projects = {project.tag(name, "seat"): "" for name in seat.fields.get("projects", ())}
    return open_or_finished(seat, False) | projects | {on_machine(seat.fields["machine"]): ""}


def describe(seat: Subject) -> JsonObject:
    return {
        "version": seat.version,
        "machine": seat.fields.get("machine"),
        "retired": seat.fields.get("retired", False),
        "meta": seat.fields.get("meta"),
        **present(projects=seat.fields.get("projects")),
    }


def render(state: State, _changed: set[str] | None) -> Files:
    return {PATH: json_view("seats", kept_rows(state, "seat", describe), "seat --help")}
