"""The rows that an importer produces: parsing their names and times, and ordering tasks."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from ledger.inputs import times
from ledger.inputs.upload import Upload
from ledger.kernel import moments, names
from ledger.kernel.errors import BadInput
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject

Item = JsonObject | Upload
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode
LOCAL = "local"
_JULIAN_DAY_OF_1970 = 2440587.5


class Row(NamedTuple):
    """One row of a source, and the intents that it stands for, each with a `stable_id`."""

    place: str
    items: Sequence[Item] = ()
    skipped: str | None = None
    """Why it is left out, if it has no items. A file that is not read is such a row too."""
    there: bool = False
    """The importer saw that the ledger holds it already."""
    weight: int = 1
    """How many rows of the source were joined into this one."""
    is_conflict: bool = False
    """It is skipped for a reason that a person must settle, and so counts as rejected."""


def stable_id(*parts: Json) -> str:
    """Derive an intent's id from its row. An id is decided only once, so a rerun adds nothing."""
    return sha256(_canonical(parts).encode()).hexdigest()[:32]


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Report a ValueError in the block as bad input at `place` in the source."""
    try:
        yield
    except ValueError as error:
        raise BadInput(f"{place}: {error}. Nothing was written.") from None


_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,100}(?<!-)")
_NUMBER = re.compile(r"(\d{7}|\d{9,19})(\.\d+)?")


def with_plain_keys(fields: JsonObject) -> JsonObject:
    folded = {key.strip().lower(): value for key, value in fields.items()}
    if len(folded) < len(fields):
        raise ValueError("a key appears twice, in different letter case")
    return folded


def name(text: Json) -> str:
    spelled = str(text) if type(text) in (str, int) else ""
    if not (found := nearest_name(spelled)):
        raise ValueError(f"{shown(text)} cannot be made into a name")
    return found


@lru_cache(1024)
def nearest_name(text: str) -> str:
    """Turn text into a valid name.

    Cached, with a fast path: most ids are valid, and most actors recur.
    """
    return text if _PLAIN_NAME.fullmatch(text) else names.nearest_name(text)


def in_project(project: str | None, name: str) -> str:
    """The ledger's name for a source's own, so that two projects can each have a `t1`."""
    return f"{project}.{name}" if project else name


def moment(value: Json, role: str, zone: str | None = "UTC") -> str:
    """Parse a time. `zone` is for a time that names none. Without one, such a time is refused."""
    text = str(value).strip()
    try:
        if _NUMBER.fullmatch(text):
            return _from_number(float(text))
        with suppress(ValueError):
            return moments.zoned(text)
        if re.search(r"\d{4}", text):
            return _from_words(text, role, zone)
    except (OverflowError, OSError):
        pass
    raise ValueError(f"{role} is {shown(value)}, not a time such as 2026-06-11T02:53:05Z")


def _from_number(number: float) -> str:
    """Parse a Julian day, as SQLite has it, or seconds (down to nanoseconds) since 1970."""
    if number < 10**7:
        return moments.from_seconds(round((number - _JULIAN_DAY_OF_1970) * 86400, 3))
    while number >= 10**11:
        number /= 1000
    return moments.from_seconds(number)


def _from_words(text: str, role: str, zone: str | None) -> str:
    try:
        as_written = times.moment(text, role)
    except BadInput as error:
        raise ValueError(error.message.rstrip(".")) from None
    for spelling in (f"{text} {zone or 'UTC'}", f"{text} 00:00 {zone or 'UTC'}"):
        with suppress(BadInput):
            placed = times.moment(spelling, role) if zone != LOCAL else as_written
            if zone is None:
                raise ValueError(
                    f"{role} is {shown(text)}, which names no zone. Add to the map: zone: UTC "
                    f"(SQLite's own times), zone: {LOCAL}, or an offset such as zone: '+08:00'"
                )
            return placed
    return as_written
