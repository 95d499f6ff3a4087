"""A command that exited 4 and is given again: whether it asks for its earlier intents, or anew."""

from collections.abc import Sequence

from ledger.inputs.validate_intent import new_id
from ledger.kernel.entry import Entry
from ledger.kernel.intent import Intent
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.values import same
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft
from ledger.storage.writer.write import dry_run

_LIFETIMES = ("ttl_seconds", "expires_seconds")
"""The fields by which a kind says how long what it grants lasts."""
_REJECTION_SECONDS = 3600
_CREATION_SECONDS = 12 * 3600


def is_repeat(replica: Replica, ids: Sequence[str]) -> bool:
    """Whether these earlier intents still answer the command. Fetch first.

    They do while they wait, and then for as long as their receipts are true.
    """
    found = replica.read(lambda state: [state.entry_by_id(each) for each in ids], quietly=True)
    entries = [entry for entry in found if entry]
    if len(entries) < len(ids):
        undecided = [each for each, entry in zip(ids, found, strict=True) if not entry]
        waiting = Outbox(replica.local).since(undecided[-1])
        return bool(waiting) and not _is_undone(replica, *waiting)
    accepted = {entry.intent.subject: entry for entry in entries if entry.receipt.accepted}
    judged = accepted.values() or entries[-1:]
    return replica.read(lambda state: all(_holds(state, each) for each in judged), quietly=True)


def _is_undone(replica: Replica, intent: Intent, *later: Intent) -> bool:
    """Whether its actor has queued the opposite since, as in claim, release, claim."""
    own = [each for each in later if (each.subject, each.actor) == (intent.subject, intent.actor)]
    if intent.key or not own or (own[-1].kind == intent.kind and intent.expect != "any"):
        return False

    def would_change_again(draft: Draft) -> bool:
        draft.suppose(Outbox(replica.local).intents())
        first = draft.state.entry_by_id(intent.id)
        if not (first and first.receipt.accepted):  # This copy is too old to tell.
            return True
        draft.decide([intent._replace(id=(again := new_id()), batch=None)])
        entry = draft.state.entry_by_id(again)
        return bool(entry and entry.receipt.changes)

    return dry_run(replica, would_change_again)


def _holds(state: Reader, entry: Entry) -> bool:
    intent, receipt, age = entry.intent, entry.receipt, clock.age(entry.now)
    if intent.key and receipt.accepted:
        return True
    if not receipt.accepted:  # Any later change may have removed its cause.
        later = state.entries("WHERE seq > ? AND status = 'accepted' LIMIT 1", entry.seq)
        return age < _REJECTION_SECONDS and not any(later)
    if any(age >= intent.data.get(field, float("inf")) for field in _LIFETIMES):
        return False
    kind = kind_named(intent.kind)
    # A message that has been read was still sent. Much later, the same words are a new one.
    if kind and kind.subject == "new" and age < _CREATION_SECONDS:
        return True
    if not receipt.changes:
        return (now := state.get(intent.subject)) is None or now.seq < entry.seq
    return all(
        (now := state.get(change.subject))
        and all(same(now.fields.get(field), value) for field, value in change.set.items())
        and now.fields.keys().isdisjoint(change.unset)
        for change in receipt.changes
    )
