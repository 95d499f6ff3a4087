"""Notes show in SESSION-STATE.md."""

from ledger.core.state import State
from ledger.model import note
from ledger.views.checkpoint import of_seats
from ledger.views.render import Files


def render(state: State, changed: set[str] | None) -> Files:
    if changed is None:
        return of_seats(state, set(state.tags(note.BY)))
    return of_seats(state, {each.fields["seat"] for each in map(state.get, changed) if each})
