"""`sync --watch`: a round whenever something has moved, here or on the hub."""

import resource
import time
from collections.abc import Callable
from contextlib import suppress

from ledger.core.errors import LedgerError
from ledger.fleet import health, inbox, remote
from ledger.fleet.sync import Round, sync
from ledger.replica.outbox import Outbox
from ledger.replica.replica import Replica
from ledger.store.refs import MAIN

_TICK_SECONDS = 0.2
_BUSY_POLL_SECONDS = 0.4
_IDLE_POLL_SECONDS = (1.0, 10.0)
_FOLLOWER_POLL_SECONDS = 3.0
_BUSY_FOR_SECONDS = 20
_IDLE_CORE_SHARE = 0.01
_LONGEST_BACK_OFF_SECONDS = 60
_DUTY_SECONDS = 5


class Watcher:
    def __init__(
        self,
        replica: Replica,
        timeout: float,
        on_round: Callable[[Round], None],
        duties: Callable[[], None],
    ) -> None:
        self._replica, self._timeout = replica, timeout
        self._on_round, self._duties = on_round, duties
        self._hub = remote.hub(replica)
        self._seen_here: object = None
        self._seen_there: object = None
        self._next_poll = self._next_round = self._next_duties = self._busy_until = 0.0
        self._is_writer = False
        self._failures = 0

    def run(self) -> None:
        """Until interrupted. It leaves a last heartbeat that says it no longer watches."""
        try:
            while True:
                time.sleep(self._step())
        finally:
            with suppress(LedgerError):
                sync(self._replica, self._hub.allow(3), watching=False)

    def _step(self) -> float:
        """Returns how long to sleep."""
        try:
            if self._failures or self._is_due():
                self._round()
            pause = _TICK_SECONDS
        except (LedgerError, OSError) as error:
            self._failures += 1
            pause = min(2.0 ** (self._failures - 1), _LONGEST_BACK_OFF_SECONDS)
            self._replica.voice.notice(f"{error} (next try in {pause:.0f} s)")
            with suppress(LedgerError, OSError):
                health.report_age(self._replica)
        if time.monotonic() >= self._next_duties:
            self._duties()
            self._next_duties = time.monotonic() + _DUTY_SECONDS
        return pause

    def _here(self) -> object:
        return self._replica.refs.read(MAIN), Outbox(self._replica.local).parcels()

    def _is_due(self) -> bool:
        now = time.monotonic()
        if now >= self._next_round or self._here() != self._seen_here:
            return True
        if now < self._next_poll:
            return False
        spent = _cpu_seconds()
        there = self._relevant(self._hub.allow(self._timeout).tips(), "refs/heads/")
        self._next_poll = now + self._poll_pause(_cpu_seconds() - spent)
        return there != self._seen_there

    def _relevant(self, tips: dict[str, str], prefix: str) -> dict[str, str]:
        """The hub's `main` and, for the writer, the other clones' inboxes."""
        branches = {ref.removeprefix(prefix): tip for ref, tip in tips.items()}
        branches.pop(inbox.PREFIX + self._replica.identity.clone, None)
        wanted = ("main", inbox.PREFIX) if self._is_writer else ("main",)
        return {branch: tip for branch, tip in branches.items() if branch.startswith(wanted)}

    def _poll_pause(self, cost: float) -> float:
        """An idle watcher asks as often as its share of a core pays for. Ssh costs more."""
        if self._is_writer and time.monotonic() < self._busy_until:
            return max(_BUSY_POLL_SECONDS, cost * 5)
        shortest, longest = _IDLE_POLL_SECONDS
        shortest = shortest if self._is_writer else _FOLLOWER_POLL_SECONDS
        return min(max(cost / _IDLE_CORE_SHARE, shortest), longest)

    def _round(self) -> None:
        self._hub = remote.hub(self._replica).allow(self._timeout)
        parcels = Outbox(self._replica.local).parcels()
        done = sync(self._replica, self._hub, watching=True)
        self._failures, self._is_writer = 0, done.role == "writer"
        fetched = self._hub.fetched()
        # Whatever was written during the round differs from this, and starts the next at once.
        self._seen_here = (fetched.get("main"), parcels)
        self._seen_there = self._relevant(fetched, "")
        self._next_round = time.monotonic() + inbox.HEARTBEAT_SECONDS + 1
        if done.decided:
            self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS
            self._next_poll = min(self._next_poll, time.monotonic() + _BUSY_POLL_SECONDS)
        health.report_age(self._replica)
        health.report_writer(self._replica)
        self._on_round(done)


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
