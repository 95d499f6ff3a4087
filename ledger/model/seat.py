"""A seat: one long-running agent, and the machine that it is on."""

from ledger.core.state import State, Subject
from ledger.model.tagging import Tags, open_or_finished


def tags(seat: Subject) -> Tags:
    if seat.fields.get("retired"):
        return open_or_finished(seat, True)
    return open_or_finished(seat, False) | {on_machine(seat.fields["machine"]): ""}


def on_machine(machine: str) -> str:
    return f"seat:on:{machine}"


def machine_of(state: State, name: str) -> str | None:
    """Where Current places a seat, unless it is unknown or retired."""
    seat = state.get(f"seat/{name}")
    return seat.fields.get("machine") if seat and not seat.fields.get("retired") else None
