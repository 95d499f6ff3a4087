"""`revert`: the intent that undoes an entry. It expects the version that the entry made."""

from ledger.kernel.entry import Entry
from ledger.kernel.errors import LedgerError
from ledger.kernel.result import Result
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.state import as_of
from ledger.kernel.values import JsonObject
from ledger.service import extension_points, past
from ledger.service.extension_types import Changed, Inverse
from ledger.service.parameters import (
    POSITION,
    argument,
    usage,
)
from ledger.service.writing import Write, write_operation
from ledger.storage.index.reader import Reader


@write_operation(argument("SEQ", POSITION))
def revert(write: Write, seq: str) -> Result:
    """Undo an entry by a new intent. It is rejected if the subject has moved since.

    What the entry created is retired, closed, dropped or cancelled. A step of a task is undone by
    the kind revert.task, which a role that lists kinds must allow.

    $ ledger revert 42 --why "that was the wrong seat"
    """
    client, given = write.client, write.envelope()
    if not given.get("why", "").strip():
        raise usage('a revert needs its reason: --why "…"')
    request = client.read(lambda state: _undoing_request(state, seq))
    given["why"] += f" (reverts #{past.seq_in(seq)})"
    given["cites"] = request.get("cites", {}) | given.get("cites", {})
    return write.send(request | given)


def _undoing_request(state: Reader, seq: int | str) -> JsonObject:
    entry = past.entry_named(state, seq)
    subject, changes = entry.intent.subject, entry.receipt.changes
    if not changes:
        did = "changed nothing" if entry.receipt.accepted else "was rejected"
        raise _impossible(entry, f"it {did}. `ledger why {subject}` lists the changes.")
    after = as_of(state, subject, entry.seq)
    inverse = after and _inverse(Changed(entry, as_of(state, subject, entry.seq - 1), after))
    if not (after and isinstance(inverse, dict) and len(changes) == 1):
        advice = inverse if isinstance(inverse, str) else "Write the change that you want instead."
        raise _impossible(entry, f"no one intent undoes it. {advice}")
    kind = kind_named(inverse["kind"])
    minor = bool(changes[0].minor and kind and kind.may_be_minor)
    return inverse | {"subject": subject, "expect": after.version, "minor": minor}


def _inverse(change: Changed) -> Inverse:
    answers = (revert(change) for revert in extension_points.defined("revert"))
    return next(filter(None, answers), None)


def _impossible(entry: Entry, cause: str) -> LedgerError:
    what = f"#{entry.seq} ({entry.intent.kind} {entry.intent.subject})"
    return LedgerError(f"{what} cannot be reverted: {cause}", code="not-revertible")
