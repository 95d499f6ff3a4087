"""Versions that this clone's actors saw on a history that a rescue gave up.

An equal version on the hub's history is not the same fact. So an actor's next intent that names
one carries the old basis, and is rejected once if that no longer holds.
"""

from collections.abc import Iterable

from ledger.core.entry import Entry
from ledger.core.intent import Intent
from ledger.replica.place import Place
from ledger.store import files

_NOTE = "abandoned.json"


def remember(place: Place, entries: Iterable[Entry]) -> None:
    note = files.read_note(place.local / _NOTE)
    for entry in entries:
        for change in entry.receipt.changes:
            note[f"{change.subject}@{change.version}"] = {"id": entry.intent.id, "warned": []}
    files.write_note(place.local / _NOTE, note, flush=True)


def stamped(place: Place, intents: list[Intent]) -> list[Intent]:
    note = files.read_note(place.local / _NOTE)
    if not note:
        return intents
    result = []
    for intent in intents:
        named = {intent.subject: intent.expect, **(intent.cites or {})}
        basis = {}
        for subject, version in named.items():
            old = note.get(f"{subject}@{version}")
            if old and intent.actor not in old["warned"]:
                old["warned"].append(intent.actor)
                basis[subject] = old["id"]
        result.append(intent._replace(basis=basis) if basis else intent)
    if result != intents:
        files.write_note(place.local / _NOTE, note)
    return result
