"""The entries that bind other machines, and so are not answered before those can know of them."""

import time
from collections.abc import Iterable

from ledger.kernel.entry import Entry
from ledger.kernel.model import machine, policy
from ledger.kernel.result import Result
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock
from ledger.storage.replica.replica import Replica
from ledger.sync import mode, remote_state

_OF_SUBJECT = "WHERE seq IN (SELECT seq FROM touches WHERE subject = ? AND seq > ?)"


def _declares(entry: Entry, flag: str) -> bool:
    from ledger.kernel.rules.decide import kind_named

    return entry.receipt.accepted and getattr(kind_named(entry.intent.kind), flag, False)


def can_stop_a_seat(entry: Entry) -> bool:
    """Whether it outdates what a seat may cite or have been shown, or its kind `stops` seats."""
    changes = entry.receipt.changes
    return any(c.version > 1 and not c.minor for c in changes) or _declares(entry, "stops")


def binds_others(replica: Replica, results: list[Result], *, grants_only: bool) -> bool:
    """On a pinned writer: whether these answers must wait for the hub. Needs the lock.

    A takeover could overrule an exclusive grant, and other machines would act on a replaced value.
    So those wait, and so does whatever is then done with their subject, a repeat included.
    """
    is_fleet = machine.is_fleet(replica.index)
    return is_fleet and would_bind(replica, results, grants_only=grants_only)


def would_bind(replica: Replica, results: list[Result], *, grants_only: bool) -> bool:
    """As `binds_others`, whether or not this clone knows of another machine."""
    state = replica.index
    if not mode.has_hub(replica):
        return False
    confirmed = remote_state.read(replica).confirmed_seq(state)
    return any(
        _declares(entry, "exclusive") or (not grants_only and can_stop_a_seat(entry))
        for subject in {result.subject for result in results if result.accepted}
        for entry in state.entries(_OF_SUBJECT, subject, confirmed)
    ) or (not grants_only and lease_for(state, results) > 0)


def was_replaced(replica: Replica) -> bool:
    """On a pinned writer that is alone: ask the hub whether another has taken over, unseen.

    A hub that is away counts as no, since such a writer is meant to work offline.
    """
    from ledger.sync import freshness

    freshness.confirm(replica.git_dir)
    return mode.may_lag(replica)


def lease_for(state: Reader, results: Iterable[Result]) -> float:
    """How long other machines may still act without these entries, once the hub holds them."""
    seconds, applied = policy.Policy.read(state).lease_seconds, state.get(policy.SUBJECT)
    answered = [result.seq for result in results if result.accepted and result.seq]
    if applied and applied.version > 1:  # Leases that were taken before it was shortened run on.
        *earlier, last = (e for e in state.history(policy.SUBJECT) if e.receipt.changes)
        stated = [e.intent.data for e in earlier if e.intent.kind == policy.SET][-1:]
        before = max((policy.Policy(data).lease_seconds for data in stated), default=0)
        if last.seq in answered or clock.age(last.now) < before:
            seconds = max(seconds, before)
    if not (seconds and machine.is_fleet(state)):
        return 0
    # A write that changes nothing may repeat one that is still waiting.
    entries = filter(None, map(state.entry, answered))
    return seconds if any(can_stop_a_seat(e) or not e.receipt.changes for e in entries) else 0


def outwait_leases(replica: Replica, results: list[Result]) -> None:
    """Call this once the hub holds their entries. It needs no agreement between clocks."""
    if seconds := replica.read(lambda state: lease_for(state, results), quietly=True):
        time.sleep(seconds)


def grants(replica: Replica, state: Reader, actor: str | None) -> list[Entry]:
    """The grants to one actor, or to all, that a takeover could still overrule."""
    unpushed = remote_state.only_here(replica, state) if machine.is_fleet(state) else 0
    if not (unpushed and mode.has_hub(replica)):
        return []
    clause = "WHERE seq > ? AND status = 'accepted' AND actor = coalesce(?, actor)"
    found = state.entries(clause, state.head.seq - unpushed, actor)
    return [entry for entry in found if _declares(entry, "exclusive")]
