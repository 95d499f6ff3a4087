"""The ways to exchange with the hub: a fetch, or a whole round, one at a time on each clone."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ledger.kernel.errors import LedgerError
from ledger.kernel.result import Result
from ledger.kernel.values import JsonObject
from ledger.storage.git import packing
from ledger.storage.git.objects import Unreadable
from ledger.storage.replica import lock
from ledger.storage.replica.outbox import Outbox, describe_damage
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.write import with_lock
from ledger.sync import deliveries, inbox, mode, race, reconcile, remote, remote_state
from ledger.sync.failures import Denied, HubDiverged, PushRefused, RateLimited
from ledger.sync.remote import Remote

_TELLING_SECONDS = 5


class Round(NamedTuple):
    role: str
    seq: int
    received: int
    """Entries that came from the hub."""
    decided: int
    """Queued intents, of any clone, that this one decided."""
    pushed: bool
    waiting: int
    """Intents that are still in the outbox."""
    rescued: int
    reapplied: list[Result]
    """Rescued intents that this round saw accepted again."""
    conflicts: list[Result]

    def to_json(self) -> JsonObject:
        again = {f: [result._asdict() for result in getattr(self, f)] for f in self._fields[-2:]}
        return {"status": "ok", **self._asdict(), **again}


@contextmanager
def exclusively(replica: Replica, hub: Remote) -> Iterator[None]:
    """Hold the sync lock, so that rounds do not overlap. Local writes go on meanwhile."""
    replica.local.mkdir(exist_ok=True)
    patience = max(hub.deadline - time.monotonic(), 0.01)
    with lock.holding(replica.local / remote_state.SYNC_LOCK, patience):
        yield


def sync(
    replica: Replica, hub: Remote, *, watching: bool | None = None, keep: str | None = None
) -> Round:
    """`keep` is a person's choice, `hub` or `ours`, after the hub has lost what it confirmed."""
    with exclusively(replica, hub):
        if keep == "ours":
            _put_ours_back(replica, hub)
        return one_round(replica, hub, watching=watching, keep_hub=keep == "hub")


def fetch(replica: Replica, hub: Remote) -> int:
    """Take in what the hub holds. Returns how many entries arrived.

    It sends only what nobody else would: what the hub has lost, the seats' presence, and the
    outbox where any machine writes.
    """
    with exclusively(replica, hub), _backing_off(replica):
        tips, fetched = race.fetch(replica, hub)
        if fetched.missing:
            return fetched.received + one_round(replica, hub).received
        may_send = mode.any_writes(replica) and not remote_state.back_off(replica)
        if may_send and deliveries.first_undecided(replica):
            return fetched.received + one_round(replica, hub, for_write=()).received
        if inbox.Posting(replica, tips, None).presence_is_due():
            with suppress(LedgerError):  # What was asked for has arrived all the same.
                inbox.publish(replica, hub, tips, watching=None)
        return fetched.received


def catch_up(replica: Replica, hub: Remote) -> int:
    """As `fetch`, but it sends nothing, and the caller holds the sync lock."""
    with _backing_off(replica):
        return race.fetch(replica, hub)[1].received


def tell_peers(replica: Replica) -> None:
    """Where any machine writes, push this clone's heartbeat now if it has something new to say."""
    if mode.any_writes(replica) and not remote_state.back_off(replica):
        with suppress(LedgerError):
            hub = remote.hub(replica).allow(_TELLING_SECONDS)
            with exclusively(replica, hub):
                inbox.publish(replica, hub, hub.fetched(), watching=None)


def one_round(
    replica: Replica,
    hub: Remote,
    *,
    watching: bool | None = None,
    for_write: Collection[str] | None = None,
    keep_hub: bool = False,
) -> Round:
    """Run one round. The caller holds the sync lock, through `exclusively`.

    `for_write` says that a write is waiting, and has the ids that this process has just checked and
    queued. Where any machine writes, the round then makes no exchange that it can do without.
    """
    with _backing_off(replica):
        try:
            done = _outcome(replica, race.Race(replica, hub, watching, for_write, keep_hub))
        except Unreadable:  # A gc may have taken what had just arrived, and the hub still has it.
            hub.forget_fetched()
            done = _outcome(replica, race.Race(replica, hub, watching, None, keep_hub))
    remote_state.end_back_off(replica)
    for path in Outbox(replica.local).damaged():
        replica.tell_once(describe_damage(path))
    if packing.is_due(replica.git_dir):
        packing.pack_in_background(replica.git, replica.git_dir)
    return done


def _outcome(replica: Replica, this: race.Race) -> Round:
    seq = this.run().seq
    again = [result for intent, result in this.settled if intent.basis is not None]
    return Round(
        *(mode.role(replica), seq, this.received, this.decided, this.pushed),
        *(len(Outbox(replica.local).intents()), this.rescued),
        reapplied=[result for result in again if result.accepted],
        conflicts=[result for result in again if not result.accepted],
    )


def _put_ours_back(replica: Replica, hub: Remote) -> None:
    from ledger.sync import divergence

    tips = hub.fetch()
    try:
        reconcile.take_in(replica, tips)
    except HubDiverged:
        hub.push(with_lock(replica, lambda: divergence.overrule_hub(replica, tips["main"])))


@contextmanager
def _backing_off(replica: Replica) -> Iterator[None]:
    try:
        yield
    except (RateLimited, Denied, PushRefused) as error:
        is_lasting = not isinstance(error, PushRefused) or error.is_lasting
        if is_lasting and not remote_state.back_off(replica):
            remote_state.lengthen_back_off(replica, error.message, error.code)
        raise
