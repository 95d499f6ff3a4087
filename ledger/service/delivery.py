"""How intents are to be sent, and what counts as their answer."""

from typing import NamedTuple

WAIT_SECONDS = 15.0


class Delivery(NamedTuple):
    dry_run: bool = False
    atomic: bool = False
    pushed: bool = False
    """Answer only once the hub holds the entry."""
    wait: float = WAIT_SECONDS
    """Seconds to wait for the hub, after which the status is `queued`."""
    offline: bool = False
    """Answer from the outbox unless it would be rejected, and send it in the background."""
    repeat_as: str | None = None
    """Names a command whose intents differ from run to run, so that a repeat is still known."""


PLAINLY = Delivery()
