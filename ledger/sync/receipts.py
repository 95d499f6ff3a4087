"""Wait until the hub holds the receipts of delivered intents."""

import time
from collections.abc import Callable, Mapping, Sequence

from ledger.kernel.entry import Entry
from ledger.kernel.errors import LedgerError, NotFound, Unsettled
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, machine
from ledger.kernel.result import Result
from ledger.kernel.text import shown
from ledger.storage.index.index import Index
from ledger.storage.replica import lock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.sync import mode, pending_replies, remote, remote_state, unconfirmed
from ledger.sync.failures import HubDiverged
from ledger.sync.remote import Remote
from ledger.sync.rounds import catch_up, exclusively, one_round

_FIRST_PAUSE_SECONDS = 0.15
_LONGEST_PAUSE_SECONDS = 2.0
_ONE_ROUND_SECONDS = 5.0
"""Even with no time to wait, an intent gets this long to reach the hub."""


def wait(
    replica: Replica, ids: Sequence[str], seconds: float, checked: Mapping[str, Intent] = {}
) -> list[Result]:
    """Each receipt once the hub holds it, or `queued` when the time is up.

    `checked` has the intents that this process has checked and queued itself, by id.
    """

    def attempt(hub: Remote) -> None:
        one_round(replica, hub, for_write=checked)

    obstacle = _keep_trying(replica, seconds, lambda: _all_confirmed(replica, ids), attempt)
    results = _answers(replica, ids, obstacle, checked)
    unconfirmed.outwait_leases(replica, results)
    return results


def resume(replica: Replica, ids: Sequence[str], seconds: float) -> list[Result] | None:
    """Answer a repeat of the command that had queued `ids`. None if it is a new command by now.

    That is judged on the hub's newest log, so without the hub each is still `queued`.
    """
    from ledger.sync import repeats

    began, obstacle = time.monotonic(), _obstacle_to_fetching(replica, seconds)
    is_decided = replica.read(lambda state: all(map(state.entry_by_id, ids)), quietly=True)
    if not repeats.is_repeat(replica, ids) and not (obstacle and is_decided):
        return None
    if obstacle:
        return _answers(replica, ids, obstacle, {}, is_known=False)
    return wait(replica, ids, seconds - (time.monotonic() - began))


def require_fresh(replica: Replica, seconds: float) -> None:
    if obstacle := _obstacle_to_fetching(replica, seconds):
        raise Unsettled(f"this copy may be out of date, so there is no answer yet. {obstacle}")


def _obstacle_to_fetching(replica: Replica, seconds: float) -> str | None:
    """Fetch, unless this clone has the newest log. Returns why that failed, if it did."""
    if mode.has_newest_log(replica):
        return None
    fetched: list[int] = []
    obstacle = _keep_trying(
        replica, seconds, lambda: bool(fetched), lambda hub: fetched.append(catch_up(replica, hub))
    )
    return None if fetched else obstacle or "The hub was not asked in time."


def _keep_trying(
    replica: Replica, seconds: float, is_done: Callable[[], bool], attempt: Callable[[Remote], None]
) -> str | None:
    """Attempt, under the sync lock, until done or out of time. Returns the last obstacle."""
    deadline = time.monotonic() + seconds
    try:
        hub = remote.hub(replica)
    except LedgerError as error:
        if mode.any_writes(replica):
            return error.message
        raise
    pause, obstacle = _FIRST_PAUSE_SECONDS, None
    while not is_done():
        if limited := remote_state.back_off(replica):
            if limited.seconds_left > deadline - time.monotonic():
                return f"{limited.cause} That pause ends in {limited.seconds_left:.0f} s."
            time.sleep(limited.seconds_left)
        began = time.monotonic()
        try:
            with exclusively(replica, hub.allow(max(deadline - began, 1.0))):
                # Another's round may have brought them, or met a limit.
                if not (is_done() or remote_state.back_off(replica)):
                    least = _ONE_ROUND_SECONDS if pause == _FIRST_PAUSE_SECONDS else 1
                    attempt(hub.allow(max(deadline - time.monotonic(), least)))
            obstacle = None
        except lock.Occupied:
            obstacle = "Another command on this clone is still busy with the hub."
        except HubDiverged as error:
            return error.message
        except LedgerError as error:
            obstacle = error.message
        remaining = deadline - time.monotonic()
        if remaining <= 0 or is_done():
            break
        # The writer's answer takes at least as many trips to the hub as our round did.
        time.sleep(
            min(max(pause, min(time.monotonic() - began, _LONGEST_PAUSE_SECONDS)), remaining)
        )
        pause = min(pause * 1.3, _LONGEST_PAUSE_SECONDS)
    return obstacle


def _all_confirmed(replica: Replica, ids: Sequence[str]) -> bool:
    with replica.reading(quietly=True) as index:
        confirmed = remote_state.read(replica).held_seq(index)
        entries = map(index.entry_by_id, reversed(ids))
        return all(entry is not None and entry.seq <= confirmed for entry in entries)


def _answers(
    replica: Replica,
    ids: Sequence[str],
    obstacle: str | None,
    checked: Mapping[str, Intent],
    *,
    is_known: bool = True,
) -> list[Result]:
    """Unless `is_known`, even a receipt that the hub has confirmed is withheld."""
    # Before the index, or another's round could move an intent between the two unseen.
    others = [each for each in ids if each not in checked]
    is_decided = replica.read(lambda state: all(map(state.entry_by_id, others)), quietly=True)
    waiting = {**checked, **({} if is_decided else _waiting(replica, others))}
    return replica.read(
        lambda state: _results(replica, state, ids, waiting, obstacle, is_known), quietly=True
    )


def _waiting(replica: Replica, ids: Sequence[str]) -> dict[str, Intent]:
    found: dict[str, Intent] = {}
    wanted = set(ids)
    for _, _, intents in Outbox(replica.local).opened(newest_first=True):
        found |= {intent.id: intent for intent in intents if intent.id in wanted}
        if len(found) == len(wanted):
            break
    return found


def _results(
    replica: Replica,
    index: Index,
    ids: Sequence[str],
    waiting: dict[str, Intent],
    obstacle: str | None,
    is_known: bool,
) -> list[Result]:
    confirmed = remote_state.read(replica).held_seq(index) if is_known else 0
    writer = machine.writer(index)
    cause = obstacle or f"No answer yet from {'the hub' if writer.is_any else writer.machine}."
    undecided = "This clone is not the writer."
    if writer.is_any or mode.is_pinned_here(replica):
        undecided = "Nothing is decided until the hub takes it."
    results = []
    for intent_id in ids:
        entry = index.entry_by_id(intent_id)
        if entry and entry.seq <= confirmed:
            results.append(_with_stale(entry, index))
            pending_replies.mark_seen(replica, entry.intent.principal, [entry.seq])
        elif intent := (
            entry.intent
            if entry
            else waiting.get(intent_id) or _waiting(replica, [intent_id]).get(intent_id)
        ):
            unsure = "it." if is_known else "that its answer still holds."
            role = f"The hub has not confirmed {unsure}" if entry else undecided
            way = f"Repeat the command, or ask: ledger receipt {intent_id}"
            results.append(Result.queued(intent, f"{role} {cause}\n{way}"))
        else:
            raise NotFound(f"no intent with the id {shown(intent_id)} is decided, or waiting here")
    return results


def _with_stale(entry: Entry, index: Index) -> Result:
    """The log does not say what an entry made stale, so it is what is stale by it now."""
    stale = [
        each.subject
        for change in entry.receipt.changes
        if not change.minor and change.version > 1
        for each in cites.dependants(index, change.subject)
        if each.fields.get("cites", {}).get(change.subject, 0) < change.version
    ]
    return Result.of(entry, index)._replace(stale=tuple(dict.fromkeys(stale)))


def look_up(replica: Replica, intent_id: str, seconds: float) -> Result:
    """Find a receipt by its intent's id. Without a fleet, it needs no confirmation by the hub."""
    with replica.reading() as index:
        entry = index.entry_by_id(intent_id)
        if entry and mode.is_alone(replica):
            return Result.of(entry, index)
    if not mode.has_hub(replica):
        if entry:
            return replica.read(lambda index: Result.of(entry, index))
        if not mode.any_writes(replica):
            raise NotFound(f"no intent with the id {shown(intent_id)} has been decided")
    (result,) = wait(replica, [intent_id], seconds)
    if result.seq and (heard := replica.read(lambda s: s.entry_by_id(intent_id), quietly=True)):
        pending_replies.answered_by_id(replica, heard.intent.principal, intent_id)
    return result
