"""The log's timestamp format: UTC with three decimals, so that it sorts as text."""

from datetime import UTC, datetime, timedelta

from ledger.kernel.text import Words


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds").replace("+00:00", "Z")


def zoned(text: str) -> str:
    """Convert an ISO 8601 time with a zone to a timestamp. Raises ValueError."""
    moment = datetime.fromisoformat(text.strip().upper())
    if moment.tzinfo is None:
        raise ValueError("the time has no zone")
    return stamp(moment)


def from_seconds(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(seconds, UTC))


def to_seconds(at: str) -> float:
    return datetime.fromisoformat(at).timestamp()


def after(at: str, seconds: float) -> str:
    return stamp(datetime.fromisoformat(at) + timedelta(seconds=seconds))


def is_stamp(text: object) -> bool:
    if not (isinstance(text, str) and len(text) == 24 and text[10:20:3] == "T::."):
        return False
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return text[23] == "Z"


def minute(at: str) -> str:
    """Format a timestamp to the minute, for text that must be the same on every machine."""
    return f"{at[:10]} {at[11:16]} UTC"


def span(seconds: float) -> str:
    """A duration in its largest whole unit."""
    if abs(seconds) >= 2 * 86400:
        return Words("{n} d", n=int(seconds / 86400))
    if abs(seconds) >= 2 * 3600:
        return Words("{n} h", n=int(seconds / 3600))
    if abs(seconds) >= 2 * 60:
        return Words("{n} min", n=int(seconds / 60))
    return Words("{n} s", n=int(seconds))
