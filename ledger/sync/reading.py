"""What a read does about the hub: fetch if its copy is old, and say if that may still be so."""

import time

from ledger.kernel import moments
from ledger.kernel.model import machine
from ledger.kernel.values import JsonObject
from ledger.storage.replica import lock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.sync import freshness, mode, remote_state

_FRESH_SECONDS = 25
"""With the time that a fetch takes, this keeps what a read shows under 30 s old."""
_UNCONFIRMED_SECONDS = 150


def refresh(replica: Replica) -> None:
    """Fetch if the copy is old, or if the outbox has grown since the last fetch."""
    age = remote_state.age_of_copy(replica)
    is_due = not 0 <= age < _FRESH_SECONDS
    if not is_due and Outbox(replica.local).added_at() > time.time() - age:
        is_due = (
            mode.any_writes(replica)
            and not remote_state.back_off(replica)
            and not lock.is_held(replica.local / remote_state.SYNC_LOCK)
        )
    if is_due and replica.is_writable():
        freshness.fetch(str(replica.git_dir))


def refresh_unless_watched(replica: Replica) -> None:
    """In a pinned fleet it is the watchers that keep copies fresh."""
    if mode.any_writes(replica):
        refresh(replica)


def outage(replica: Replica) -> JsonObject | None:
    if (found := freshness.unconfirmed(replica.git_dir)) is None:
        return None
    since = found.since or remote_state.read(replica).confirmed_at
    since = since or time.time() - remote_state.age_of_copy(replica)
    return {"since": moments.from_seconds(since), "cause": found.cause}


def unconfirmed_since(replica: Replica) -> str | None:
    """Since when the hub may hold what this clone has not seen, unless that is only a moment."""
    if found := outage(replica):
        return str(found["since"])
    if not freshness.can_be_behind(str(replica.git_dir)):
        return None
    last = max(
        freshness.confirmed_at(str(replica.git_dir)),
        time.time() - remote_state.age_of_copy(replica),
    )
    return moments.from_seconds(last) if time.time() - last > _UNCONFIRMED_SECONDS else None


def caveat(replica: Replica) -> str | None:
    """Why an answer from this clone may be out of date, if it may."""
    if remote_state.read(replica).diverged:
        return (
            "this clone and the hub hold different histories, so other machines may see other "
            "facts. `ledger sync` shows both, and how to choose."
        )
    if found := outage(replica):
        return f"unconfirmed since {found['since']}, so this may be out of date: {found['cause']}"
    if mode.is_pinned_here(replica):
        return None
    confirmed = time.time() - freshness.confirmed_at(str(replica.git_dir))
    if (age := min(confirmed, remote_state.age_of_copy(replica))) < remote_state.SILENCE_SECONDS:
        return None
    writer = replica.read(machine.writer, quietly=True)
    who = "any machine writes" if writer.is_any else f"the writer is {writer.machine}"
    return f"this copy is {moments.span(age)} old, and {who}. Add --fresh, or run `ledger sync`."
