"""File claims, by seat."""

from ledger.core.state import State, Subject
from ledger.model import claim as model
from ledger.views.document import document, row
from ledger.views.render import Files

_SHOWN = ("project", "path", "expires", "why")


def _row(seat: Subject) -> bytes:
    claims = [{field: getattr(claim, field) for field in _SHOWN} for claim in model.of(seat)]
    return row(seat.name, {"version": seat.version, "claims": claims})


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(state.rows(model.HOLDING, _row))
    return {"state/claims.json": document("seats", rows, "claim --help") if rows else None}
