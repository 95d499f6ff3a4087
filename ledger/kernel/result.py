"""The answer that a caller gets for one intent."""

from typing import NamedTuple

from ledger.kernel.entry import ACCEPTED, Entry
from ledger.kernel.intent import Intent
from ledger.kernel.state import State
from ledger.kernel.values import JsonObject

QUEUED = "queued"


class Result(NamedTuple):
    status: str
    """`accepted`, `rejected`, or `queued` while the hub has no verdict yet."""
    id: str
    seq: int | None
    subject: str
    version: int | None
    duplicate: bool = False
    code: str | None = None
    message: str | None = None
    stale: tuple[str, ...] = ()
    """What this made stale."""
    dry_run: bool = False
    news: tuple[JsonObject, ...] = ()
    """What the actor has not read, as `ledger news` gives it."""

    @property
    def accepted(self) -> bool:
        return self.status == ACCEPTED

    @classmethod
    def of(cls, entry: Entry, state: State, *, duplicate: bool = False) -> "Result":
        """Build the result of an entry. A repeated idempotency key gets that of its first entry."""
        intent, receipt = entry.intent, entry.receipt
        if receipt.duplicate_of and (first := state.entry(receipt.duplicate_of)):
            return cls.of(first, state, duplicate=True)
        version = {change.subject: change.version for change in receipt.changes}.get(intent.subject)
        if version is None and (now := state.get(intent.subject)):
            version = now.version
        verdict = (duplicate, receipt.code, receipt.message)
        return cls(receipt.status, intent.id, entry.seq, intent.subject, version, *verdict)

    @classmethod
    def queued(cls, intent: Intent, message: str) -> "Result":
        return cls(QUEUED, intent.id, None, intent.subject, None, message=message)
