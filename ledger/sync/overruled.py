"""What is left of a history that was given up: overruled writes, and abandoned versions.

An overruled write was accepted there, and rejected when decided again. Those are read from the log,
so every clone shows the same ones. An abandoned version is one that this clone's actors saw there.
An equal version on the hub's history is not the same fact, so an actor's next intent that names one
carries the old basis, and is rejected once if that no longer holds.
"""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from ledger.kernel.entry import Entry
from ledger.kernel.intent import NEVER_ACCEPTED, Intent
from ledger.kernel.rules.verdict import values
from ledger.kernel.secrets import hidden_in
from ledger.kernel.text import Words, joined, one_line, shown
from ledger.kernel.values import JsonObject
from ledger.storage.git import files
from ledger.storage.index.database import REJECTED_WITH_BASIS
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica

COMMANDS = {f"ledger.{verb}": f"ledger {verb}" for verb in ("takeover", "handover", "upgrade")}
"""The ledger's own kinds that a person asks for, each with its command."""
_ABANDONED = "abandoned.json"
_DAY_SECONDS = 86400


def every(state: Reader) -> Iterator[Entry]:
    for entry in state.entries(f"WHERE {REJECTED_WITH_BASIS} ORDER BY seq"):
        if entry.intent.was_accepted:
            yield entry


def report_id(intent_id: str) -> str:
    """The id under which `queue_report` logs an intent once more."""
    return f"overruled-{sha256(intent_id.encode()).hexdigest()[:32]}"


def queue_report(replica: Replica, intent: Intent, entry: Entry) -> None:
    """Log a rescued write of this machine's if its rejection does not show that it was accepted.

    A restored hub's inbox may hold one as it first waited, without a `basis`. An id is decided only
    once, so a copy with the `basis` and that rejection goes under another. Needs the lock.
    """
    is_silent = intent.was_accepted and not (entry.receipt.accepted or entry.intent.was_accepted)
    if is_silent and intent.machine == replica.identity.machine:
        outbox, new_id = Outbox(replica.local), report_id(intent.id)
        if not (replica.index.entry_by_id(new_id) or outbox.since(new_id)):
            copy = intent._replace(id=new_id, key=None, signature=None, batch=None)
            outbox.add([entry.carry_rejection(copy)], first=True)


def _is_recent(entry: Entry) -> bool:
    """Whoever is content with the writer or the revision has nothing to write, so a day will do."""
    return clock.age(entry.now) < _DAY_SECONDS * (1 if entry.intent.kind in COMMANDS else 7)


def unanswered(state: Reader) -> list[Entry]:
    """The recent ones whose subject nobody has written since."""

    def is_answered(entry: Entry) -> bool:
        later = (e for e in state.history(entry.intent.subject) if e.seq > entry.seq)
        return any(e.receipt.accepted and not e.intent.was_accepted for e in later)

    return [entry for entry in every(state) if _is_recent(entry) and not is_answered(entry)]


def in_words(state: Reader, entry: Entry) -> Words:
    """Both values, and the way out."""
    intent, now = entry.intent, state.get(entry.intent.subject)
    data = [shown(hidden_in(intent.subject, intent.data), 200)] if intent.data else []
    asked = joined(" ", [f"#{entry.seq}", Words(intent.kind), intent.subject, *data])
    holds = Words("no such subject")
    if now:
        holds = Words(
            "{values} (version {version})", values=one_line(values(now), 300), version=now.version
        )
    way_out = Words("Compare them, and write the one that is right")
    if command := COMMANDS.get(intent.kind):
        way_out = Words("If you still want it, run `{command}` again", command=command)
    return Words(
        "{asked}, by {actor} on {machine}, was accepted and then overruled. The ledger has "
        "{holds}. {way_out}",
        asked=asked,
        actor=intent.actor,
        machine=intent.machine,
        holds=holds,
        way_out=way_out,
    )


def abandon(paths: ClonePaths, entries: Iterable[Entry]) -> None:
    """Record the versions that `entries` made, before their history is given up."""
    stored = files.read_json(paths.local / _ABANDONED)
    for entry in entries:
        for change in entry.receipt.changes:
            stored[f"{change.subject}@{change.version}"] = {"id": entry.intent.id, "warned": []}
    files.write_json(paths.local / _ABANDONED, stored, flush=True)


def stamped(paths: ClonePaths, intents: list[Intent]) -> list[Intent]:
    """Add a `basis` to each intent that names an abandoned version, unless its actor was warned."""
    stored = files.read_json(paths.local / _ABANDONED)
    return [_stamped(intent, stored) for intent in intents] if stored else intents


def _stamped(intent: Intent, stored: JsonObject) -> Intent:
    basis = {subject: old["id"] for subject, old in _unwarned(intent, stored)}
    return intent._replace(basis=basis | {NEVER_ACCEPTED: None}) if basis else intent


def warned(paths: ClonePaths, intents: list[Intent]) -> None:
    """Mark these intents' actors as warned, once the intents are on disk.

    A command that failed before that has warned nobody.
    """
    if not any(intent.basis for intent in intents):
        return
    stored = files.read_json(paths.local / _ABANDONED)
    for intent in intents:
        for _, old in _unwarned(intent, stored):
            old["warned"].append(intent.actor)
    files.write_json(paths.local / _ABANDONED, stored, flush=True)


def _unwarned(intent: Intent, stored: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    for subject, version in {intent.subject: intent.expect, **(intent.cites or {})}.items():
        old = stored.get(f"{subject}@{version}")
        if old and intent.actor not in old["warned"]:
            yield subject, old
