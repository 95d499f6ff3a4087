"""This machine's clock, for reads. The writer's own decides."""

import time

from ledger.core import moments


def now() -> str:
    return moments.from_seconds(time.time())


def relative(at: str) -> str:
    """`in 5 min` or `2 h ago`."""
    seconds = moments.to_seconds(at) - time.time()
    return f"in {moments.span(seconds)}" if seconds > 0 else f"{moments.span(-seconds)} ago"
