"""`sync --watch`: sync whenever something changes, here or on the hub."""

import os
import resource
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from ledger.alerts import health
from ledger.kernel.errors import LedgerError
from ledger.storage.git.refs import MAIN
from ledger.storage.replica import lock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.sync import inbox, mode, remote, remote_state
from ledger.sync.rounds import Round, exclusively, sync

_TICK_SECONDS = 0.2
_BUSY_POLL_SECONDS = 0.2
_COSTLY_POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = (1.0, 10.0)
_FOLLOWER_POLL_SECONDS = 3.0
_BUSY_FOR_SECONDS = 10
_IDLE_CORE_SHARE = 0.01
_LONGEST_BACK_OFF_SECONDS = 60
_JOB_SECONDS = 5


class Watcher:
    def __init__(
        self,
        replica: Replica,
        timeout: float,
        on_round: Callable[[Round], None],
        periodic_jobs: Callable[[], None],
    ) -> None:
        self._replica, self._timeout = replica, timeout
        self._on_round, self._periodic_jobs = on_round, periodic_jobs
        self._hub = remote.hub(replica)
        self._seen_there: dict[str, str] = {}
        self._poll_cost = 0.0
        self._next_poll = self._next_round = self._next_jobs = self._busy_until = 0.0
        self._is_writer = False
        self._failures = 0

    def run(self) -> None:
        """Sync until interrupted. A last heartbeat says that this clone no longer watches."""
        try:
            while True:
                time.sleep(self._step())
        finally:
            with suppress(LedgerError):
                sync(self._replica, self._hub.allow(3), watching=False)

    def _step(self) -> float:
        """Sync and run the periodic jobs if they are due. Return how many seconds to sleep."""
        try:
            if self._failures or self._is_due():
                self._round()
            pause = _TICK_SECONDS
        except (LedgerError, OSError) as error:
            self._failures += 1
            pause = min(2.0 ** min(self._failures - 1, 10), _LONGEST_BACK_OFF_SECONDS)
            if limited := remote_state.back_off(self._replica):
                pause = max(pause, limited.seconds_left)
            self._replica.reporter.notice(f"{error} (next try in {pause:.0f} s)")
            with suppress(LedgerError, OSError):
                health.report_age(self._replica)
        if time.monotonic() >= self._next_jobs:
            self._periodic_jobs()
            self._next_jobs = time.monotonic() + _JOB_SECONDS
        return pause

    def _has_news(self) -> bool:
        """Whether this clone has changed since its last sync, by the watcher or by a command."""
        last = remote_state.read(self._replica)
        if Outbox(self._replica.local).added_at() > (last.confirmed_at or 0):
            return True
        return self._replica.refs.read(MAIN) != last.commit

    def _is_due(self) -> bool:
        now = time.monotonic()
        if now >= self._next_round:
            return True
        if self._has_news():
            return not self._is_another_syncing()
        if now < self._next_poll:
            return False
        if self._is_busy() and self._poll_cost > _COSTLY_POLL_SECONDS:
            return True  # Asking first would only add a connection.
        spent = _cpu_seconds()
        there = self._relevant(self._hub.allow(self._timeout).tips(), "refs/heads/")
        self._poll_cost = _cpu_seconds() - spent
        self._next_poll = now + self._poll_pause()
        return there != self._seen_there | {"main": remote_state.read(self._replica).commit}

    def _is_another_syncing(self) -> bool:
        try:
            with exclusively(self._replica, self._hub.allow(0)):
                return False
        except lock.Occupied:
            return True

    def _is_busy(self) -> bool:
        return self._is_writer and time.monotonic() < self._busy_until

    def _relevant(self, tips: dict[str, str], prefix: str) -> dict[str, str]:
        """Select the hub's `main` and, on the writer, the other clones' inboxes."""
        branches = {ref.removeprefix(prefix): tip for ref, tip in tips.items()}
        branches.pop(inbox.PREFIX + self._replica.identity.clone, None)
        wanted = ("main", inbox.PREFIX) if self._is_writer else ("main",)
        return {branch: tip for branch, tip in branches.items() if branch.startswith(wanted)}

    def _poll_pause(self) -> float:
        """Return the seconds between polls.

        When idle they follow a CPU budget, so ssh is polled less often.
        """
        if self._is_busy():
            return _BUSY_POLL_SECONDS
        shortest, longest = _IDLE_POLL_SECONDS
        shortest = shortest if self._is_writer else _FOLLOWER_POLL_SECONDS
        return min(max(self._poll_cost / _IDLE_CORE_SHARE, shortest), longest)

    def _round(self) -> None:
        self._hub = remote.hub(self._replica)
        self._hub.allow_silence(self._timeout, self._replica.reporter.progress)
        if self._failures:  # A hub that still hangs must do so without the sync lock.
            self._hub.tips()
        done = sync(self._replica, self._hub, watching=True)
        self._failures, self._is_writer = 0, mode.has_newest_log(self._replica)
        self._seen_there = self._relevant(self._hub.fetched(), "")
        self._next_round = time.monotonic() + inbox.HEARTBEAT_SECONDS + 1
        if done.decided:
            self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS
        self._next_poll = time.monotonic() + self._poll_pause()
        health.report_age(self._replica)
        health.report_writer(self._replica)
        self._on_round(done)


def stop_if_outdated(paths: ClonePaths) -> bool:
    """End a watcher that began before this release was installed. Its scheduler starts another."""
    held = paths.local / remote_state.WATCH_LOCK
    if not lock.is_held(held) or held.stat().st_mtime > os.stat(__file__).st_ctime:
        return False
    with suppress(ValueError, ProcessLookupError):
        os.kill(int(held.read_text()), signal.SIGTERM)
    return True


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
