"""A project: a name that goals, tasks, facts and seats share. It is no subject of its own."""

from collections.abc import Collection

from ledger.kernel.state import State

_PREFIX = "project:"


def tag(project: str | None, what: str) -> str:
    """Return the tag of a project's subjects of one sort, such as `fact` or `task:todo`."""
    return f"{_PREFIX}{project or ''}:{what}"


def known(state: State) -> list[str]:
    return sorted({each.partition(":")[0] for each in state.tags(_PREFIX)} - {""})


def of_seat(state: State, seat: str | None) -> list[str]:
    """The projects that a seat is confined to. With none, it works on all."""
    found = state.get(f"seat/{seat}") if seat else None
    return list(found.fields.get("projects", ())) if found else []


def is_within(project: str | None, confined_to: Collection[str]) -> bool:
    return not confined_to or project is None or project in confined_to
