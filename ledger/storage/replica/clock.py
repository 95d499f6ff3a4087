"""This machine's clock and zone. Only the reading of the clone that decides counts."""

import time
from datetime import datetime
from functools import lru_cache

from ledger.kernel import moments
from ledger.kernel.text import Words


def now() -> str:
    second, millisecond = divmod(int(time.time() * 1000), 1000)
    return f"{_format_second(second)}{millisecond:03d}Z"


@lru_cache(1)
def _format_second(second: int) -> str:
    """Format a whole second. It is cached, since a batch asks thousands of times a second."""
    return moments.from_seconds(second).removesuffix("000Z")


def age(at: str) -> float:
    """Seconds since `at`."""
    return time.time() - moments.to_seconds(at)


def relative(at: str) -> str:
    """`in 5 min` or `2 h ago`."""
    seconds = age(at)
    span = moments.span(abs(seconds))
    return Words("in {span}", span=span) if seconds < 0 else Words("{span} ago", span=span)


def local(at: str, precision: str = "seconds") -> str:
    try:
        here = datetime.fromisoformat(at).astimezone().replace(tzinfo=None)
    except (OverflowError, ValueError):
        return at
    return here.isoformat(" ", precision)
