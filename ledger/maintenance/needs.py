"""What needs the operator in the fleet itself: a split hub, lost writes, a failing backup."""

from collections.abc import Iterator

from ledger.kernel import moments
from ledger.kernel.model import machine
from ledger.kernel.text import Words
from ledger.service import sentences
from ledger.service.client import Client
from ledger.service.needs import Need
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import clock
from ledger.sync import overruled, pending_replies, remote_state


def needs(client: Client, state: Index, person: str) -> Iterator[Need]:
    if ended := machine.ended(state):
        headline = Words("This ledger was purged and is closed")
        yield Need("closed", None, headline, ended.rpartition(": ")[2], "closed")
    if remote_state.read(client.replica).diverged:
        headline = Words("This clone and the hub hold different histories")
        yield Need("diverged", None, headline, "ledger sync", None)
    for entry in overruled.unanswered(state):
        subject, key = entry.intent.subject, f"overruled:{entry.intent.id}"
        answer = f"ledger why {subject}"
        yield Need("overruled", subject, overruled.in_words(state, entry), answer, key)
    yield from _rejected_late(client, state, person)
    if cause := files.read_json(client.local / remote_state.BACKUP_FAILURE).get("cause"):
        headline = Words("The backup failed")
        yield Need("backup", None, headline, "ledger backup", None, str(cause))
    elif headline_of_age := _old_backup(client, state):
        yield Need("backup", None, headline_of_age, "ledger backup", None)


def _rejected_late(client: Client, state: Index, person: str) -> Iterator[Need]:
    """Queued writes that were then rejected: until the receipt is read, or it is made good."""
    for entry in filter(None, map(state.entry, pending_replies.rejections(client.replica, person))):
        intent, receipt = entry.intent, entry.receipt
        if receipt.accepted or intent.was_accepted:
            continue
        later = (e for e in state.history(intent.subject) if e.seq > entry.seq)
        if any(e.intent.actor == person and e.receipt.accepted for e in later):
            continue
        asked, cause = sentences.of_intent(state, intent), sentences.of_refusal(state, entry)
        headline = Words(
            "This was queued, and then rejected: {asked}. {cause}", asked=asked, cause=cause
        )
        answer, key = f"ledger receipt {intent.id}", f"rejected:{intent.id}"
        yield Need("rejected", intent.subject, headline, answer, key, other=intent.id)


def _old_backup(client: Client, state: Index) -> Words | None:
    """For a job that never starts, and so reports no failure."""
    replica = client.replica
    last = remote_state.pushed_at(replica)
    if not last or clock.age(last) < remote_state.OLD_BACKUP_SECONDS:
        return None
    if not (remote_state.schedule(replica) or remote_state.only_here(replica, state)):
        return None
    age = moments.span(clock.age(last))
    return Words("The last good backup is {age} old", age=age)
