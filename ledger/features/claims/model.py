"""File claims. All of a seat's are on the subject `claim/SEAT`, a field `PROJECT:PATH` for each."""

from collections.abc import Iterable
from typing import NamedTuple

from ledger.features.claims import globs
from ledger.kernel.model import machine
from ledger.kernel.model.tagging import Tags
from ledger.kernel.state import State, Subject
from ledger.kernel.views import Files, json_view, row

TTL_SECONDS = 1800
HOLDING = "claim:holding"
_IN_PROJECT = "claim:in:"
_SHOWN = ("project", "path", "expires", "why")


class Claim(NamedTuple):
    seat: str
    project: str
    path: str
    expires: str
    ttl_seconds: float
    why: str | None

    @property
    def field(self) -> str:
        return f"{self.project}:{self.path}"


def of(subject: Subject | None) -> list[Claim]:
    """A seat's claims, lapsed or not."""
    claims = []
    for field, held in sorted(subject.fields.items()) if subject else ():
        project, _, path = field.partition(":")
        terms = (held["expires"], held["ttl_seconds"], held.get("why"))
        claims.append(Claim(subject.name if subject else "", project, path, *terms))
    return claims


def tags(subject: Subject) -> Tags:
    return {tag: "" for claim in of(subject) for tag in (HOLDING, _IN_PROJECT + claim.project)}


def logged(state: State, project: str | None = None) -> list[Claim]:
    """Every claim, or a project's, lapsed or not."""
    seats = state.tagged(HOLDING if project is None else _IN_PROJECT + project)
    return [claim for seat in seats for claim in of(seat) if project in (None, claim.project)]


def live(state: State, now: str, project: str | None = None) -> list[Claim]:
    """The claims that still keep other seats out."""
    lapsed_by = machine.slowest_clock(state, now)
    return [claim for claim in logged(state, project) if claim.expires > lapsed_by]


def covering(claims: Iterable[Claim], file: str) -> list[Claim]:
    """Select the claims that cover a file, given by its path from the project's root."""
    return [claim for claim in claims if globs.covers(claim.path, file)]


def _row(seat: Subject) -> bytes:
    claims = [{field: getattr(claim, field) for field in _SHOWN} for claim in of(seat)]
    return row(seat.name, {"version": seat.version, "claims": claims})


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(state.rows(HOLDING, _row))
    return {"state/claims.json": json_view("seats", rows, "claim --help") if rows else None}
