"""Run a write under the clone's lock, and retry it if git or a corrupt index got in its way."""

import time
from collections.abc import Callable
from typing import TypeVar

from ledger.storage.git import locks, packing, refs
from ledger.storage.replica import lock
from ledger.storage.replica.indexed_clone import IndexDiscarded
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import drafting, require_decidable
from ledger.storage.writer.draft import Draft

T = TypeVar("T")
_GIT_PATIENCE_SECONDS = 10


def with_lock(replica: Replica, work: Callable[[], T]) -> T:
    """Run `work` holding the lock, on a sound `main`.

    We let go of our lock while git holds its own, since git's hook may be waiting for ours.
    """
    deadline = None
    while True:
        try:
            with replica.locked():
                if replica.breach:
                    from ledger.storage.writer import heal

                    heal.own_main(replica)
                return work()
        except (locks.Busy, refs.Moved, IndexDiscarded):
            deadline = deadline or time.monotonic() + min(lock.patience(), _GIT_PATIENCE_SECONDS)
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def commit(replica: Replica, decide: Callable[[Draft], T], refresh: bool = True) -> T:
    """Let `decide` fill a draft, and return its answer once that is on `main`. Needs the lock."""
    require_decidable(replica)
    with drafting(replica) as draft:
        answer = decide(draft)
    if refresh:
        replica.refresh()
        if packing.is_due(replica.git_dir):
            packing.pack_in_background(replica.git, replica.git_dir)
    return answer


def write(replica: Replica, decide: Callable[[Draft], T], *, refresh: bool = True) -> T:
    """As `commit`, taking the lock. `decide` may be called more than once."""
    return with_lock(replica, lambda: commit(replica, decide, refresh))


def dry_run(replica: Replica, compose: Callable[[Draft], T]) -> T:
    """Decide against this clone's state, and keep nothing."""
    with replica.locked(), replica.index.trial():
        return compose(Draft(replica))
