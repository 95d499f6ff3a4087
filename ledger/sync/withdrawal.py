"""Give up a queued intent, because the hub will not take it or because its author says so.

It is replaced by its rejection, under the same id and without its payload. An id is decided once,
so if the hub had the intent after all, the receipt says that. The original is kept on this clone.
"""

from pathlib import Path

from ledger.kernel.errors import NotFound
from ledger.kernel.intent import Intent
from ledger.kernel.rules.codes import HUB_REFUSED, WITHDRAWN
from ledger.kernel.text import shown
from ledger.storage.git import files
from ledger.storage.replica.outbox import Outbox, parcel, record_hash
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.write import with_lock
from ledger.sync.failures import PushRefused

_KEPT = "not-sent"


def as_refused(replica: Replica, intents: list[Intent], refusal: PushRefused) -> list[Intent]:
    """The hub's own words stay out of the log: they may quote what it refuses."""
    folder = _keep(replica, intents)
    (folder / "why.txt").write_text(refusal.message + "\n", errors="replace")
    cause = "for its size" if refusal.is_for_size else "for what it holds"
    where = f"{folder.relative_to(replica.root)} on {replica.identity.machine}"
    message = f"the hub refuses it {cause}. It is kept, with the hub's words, in {where}"
    return [_rejected(intent, HUB_REFUSED, message) for intent in intents]


def withdraw(replica: Replica, intent_id: str, by: str) -> Path:
    """Withdraw an intent, with the rest of its atomic batch. Returns where it is kept."""

    def work() -> Path:
        outbox = Outbox(replica.local)
        for path, _, intents in outbox.opened():
            if wanted := next((each for each in intents if each.id == intent_id), None):
                gone = [i for i in intents if i == wanted or (i.batch and i.batch == wanted.batch)]
                folder = _keep(replica, [each for each in gone if not each.refused])
                ids = {each.id for each in gone}
                said = f"{by} withdrew it before it was decided"
                outbox.replace(
                    path, [_rejected(i, WITHDRAWN, said) if i.id in ids else i for i in intents]
                )
                return folder
        raise NotFound(
            f"no intent with the id {shown(intent_id)} waits here. See: ledger outbox list"
        )

    return with_lock(replica, work)


def _keep(replica: Replica, intents: list[Intent]) -> Path:
    outbox, folder = Outbox(replica.local), replica.local / _KEPT
    if not intents:
        return folder
    folder /= "".join(c if c.isalnum() else "-" for c in intents[0].id)
    folder.mkdir(parents=True, exist_ok=True)
    for sha256 in filter(None, map(record_hash, intents)):
        if (content := outbox.content(sha256)) is not None:
            files.replace(folder / f"{sha256}.record", content, flush=True)
    files.replace(folder / "intents.jsonl", parcel(intents), flush=True)
    return folder


def _rejected(intent: Intent, code: str, message: str) -> Intent:
    """Its `basis` stays, by which a write that had been accepted is reported as overruled."""
    kept = (intent.id, intent.kind, intent.actor, intent.machine, intent.subject)
    refused = {"code": code, "message": message}
    return Intent(*kept, {}, batch=intent.batch, basis=intent.basis, refused=refused)
