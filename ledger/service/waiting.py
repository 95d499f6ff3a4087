"""Waiting for the log to say something, without spinning."""

import time
from collections.abc import Callable
from typing import TypeVar

from ledger.kernel.errors import LedgerError
from ledger.service.client import Client
from ledger.storage.index.index import Index
from ledger.sync import mode, remote_state

T = TypeVar("T")
_LOOK_SECONDS = 0.25
_SYNC_SECONDS = (0.5, 15.0)
_ROUND_SECONDS = 10.0


def catch_up(client: Client) -> bool:
    """One round with the hub, if others may have written. False if that failed."""
    return mode.is_alone(client.replica) or _sync(client)


def _sync(client: Client) -> bool:
    try:
        if client.has_hub:
            client.sync(_ROUND_SECONDS)
    except LedgerError as error:
        client.replica.tell_once(error.message)
        return False
    return True


def until(client: Client, question: Callable[[Index], T | None], seconds: float) -> T | None:
    """The first answer that is not None, once the hub has been heard.

    It syncs less and less often, and not beside a watcher.
    """
    deadline, (pause, longest) = time.monotonic() + seconds, _SYNC_SECONDS
    # Even alone: the answer may be another machine's first write.
    is_heard = _sync(client) or client.has_newest_log
    next_round = time.monotonic() + pause
    while not is_heard or (answer := client.replica.read(question, quietly=True)) is None:
        if time.monotonic() >= deadline:
            return None
        time.sleep(max(0, min(_LOOK_SECONDS, deadline - time.monotonic())))
        if time.monotonic() >= next_round:
            if remote_state.age_of_copy(client.replica) >= pause or not is_heard:
                is_heard |= _sync(client)
            pause = min(pause * 1.5, longest)
            next_round = time.monotonic() + pause
    return answer
