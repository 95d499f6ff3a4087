"""A hold: while it stands, the gate denies the actions of the seats that it covers."""

from collections.abc import Iterator

from ledger.features.plan import model as task
from ledger.kernel.model.tagging import Tags, open_or_finished
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, some
from ledger.kernel.values import JsonObject


def tags(hold: Subject) -> Tags:
    return open_or_finished(hold, "lifted_at" in hold.fields)


def standing(state: State) -> list[Subject]:
    return list(state.tagged("hold:open"))


def on_seat(state: State, seat: str | None) -> Iterator[Subject]:
    return (each for each in standing(state) if covers(state, each.fields, seat))


def covers(state: State, fields: JsonObject, seat: str | None) -> bool:
    """One that names nobody covers every agent, even one that has no seat yet."""
    if "seats" not in fields and "project" not in fields:
        return True
    in_project = seat and fields.get("project") in task.projects_of(state, seat)
    return seat in fields.get("seats", ()) or bool(in_project)


def covered(state: State, fields: JsonObject) -> list[str]:
    """The seats that it covers now, as far as the ledger knows them."""
    known = {each.name for each in state.tagged("seat:open")} | set(task.holders(state))
    return sorted(s for s in known | set(fields.get("seats", ())) if covers(state, fields, s))


def scope(fields: JsonObject) -> str:
    seats = some(fields.get("seats", ()))
    project = "project" in fields and Words("the project {name}", name=fields["project"])
    if seats and project:
        return Words("{seats} and {project}", seats=seats, project=project)
    return seats or project or Words("every seat")
