"""An intent: what one actor asks of one subject."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

from ledger.kernel.values import Json, JsonObject, same

T = TypeVar("T")
Expect = int | Literal["any"] | None
NEVER_ACCEPTED = "ledger/never-accepted"
"""Marks the `basis` of a new intent that only names a version from a history that was given up.

No subject has this name, so every release finds that part of the basis to hold."""
REDACTED, PURGED = "redacted", "purged"


class Intent(NamedTuple):
    id: str
    kind: str
    actor: str
    machine: str
    subject: str
    data: Json
    expect: Expect = None
    why: str | None = None
    key: str | None = None
    cites: dict[str, int] | None = None
    minor: bool | None = None
    origin: JsonObject | None = None
    signature: str | None = None
    """An SSHSIG signature of the fields above, in base64."""
    batch: str | None = None
    """Shared by the members of an atomic batch."""
    basis: dict[str, str | None] | None = None
    """After a rescue: for each subject, the id of the intent that had last changed it."""
    refused: dict[str, str] | None = None
    """A `code` and `message` given elsewhere, which the rules repeat and never reconsider."""
    rewritten: str | None = None
    """REDACTED in a state that has lost its text, and PURGED in a successor's log."""

    @property
    def principal(self) -> str:
        """Whose permissions apply: the importer's, for an imported intent."""
        return str(self.origin["by"]) if self.origin else self.actor

    @property
    def was_accepted(self) -> bool:
        """Whether it had been accepted on a history that was then given up."""
        return self.basis is not None and NEVER_ACCEPTED not in self.basis

    def asks_the_same(self, other: "Intent") -> bool:
        return (
            (self.kind, self.subject, self.expect) == (other.kind, other.subject, other.expect)
            and (bool(self.rewritten or other.rewritten) or same(self.data, other.data))
            and set(self.cites or ()) == set(other.cites or ())
        )

    def to_json(self) -> JsonObject:
        return {
            field: value
            for field, value in zip(self._fields, self, strict=True)
            if value is not None or field == "data"
        }

    @classmethod
    def from_json(cls, raw: Json) -> "Intent":
        """Read a stored intent, passing over fields of later releases. Raises ValueError."""
        if not isinstance(raw, dict):
            raise ValueError("the intent is not an object")
        intent = cls._make(map(raw.get, cls._fields))
        for field in ("id", "kind", "actor", "machine", "subject"):
            if type(raw.get(field)) is not str:
                raise ValueError(f"the intent has no {field}")
        for field in raw.keys() & _OPTIONAL.keys():
            if raw[field] is not None and not _OPTIONAL[field](raw[field]):
                raise ValueError(f"the intent's {field} is malformed")
        return intent


def _is_text(value: Json) -> bool:
    return type(value) is str


def _is_version(value: Json) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _has_text(value: Json, *fields: str) -> bool:
    return type(value) is dict and all(_is_text(value.get(field)) for field in fields)


_OPTIONAL: dict[str, Callable[[Json], bool]] = {
    "expect": lambda value: value == "any" or _is_version(value),
    "why": _is_text,
    "key": _is_text,
    "cites": lambda value: type(value) is dict and all(map(_is_version, value.values())),
    "minor": lambda value: type(value) is bool,
    "origin": lambda value: _has_text(value, "source", "by"),
    "signature": _is_text,
    "batch": _is_text,
    "rewritten": _is_text,
    "basis": lambda value: type(value) is dict,
    "refused": lambda value: _has_text(value, "code", "message"),
}


def units(items: Iterable[T], batch_of: Callable[[T], str | None]) -> Iterator[list[T]]:
    """Group intents into what is decided together: a single intent, or a whole atomic batch."""
    for batch, members in groupby(items, batch_of):
        if batch:
            yield list(members)
        else:
            yield from ([each] for each in members)
