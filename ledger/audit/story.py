"""`why`: everything that was asked of a subject, and what each answer changed."""

from collections.abc import Iterator

from ledger.client import queries
from ledger.core.entry import Entry
from ledger.core.errors import NotFound, did_you_mean
from ledger.core.text import shown
from ledger.core.values import JsonObject
from ledger.index.reader import Reader


def story(state: Reader, text: str, field: str | None = None) -> list[JsonObject]:
    """Oldest first, with the rejections unless a `field` is named."""
    subject = queries.subject_named(state, text)
    events = list(_events(state, subject))
    if not events:
        raise queries.unknown(state, subject)
    if field is None:
        return events
    known = {name for event in events for name in event["changes"]}
    if field not in known:
        raise NotFound(f"{subject} never had a field {shown(field)}{did_you_mean(field, known)}")
    return [e | {"changes": {field: e["changes"][field]}} for e in events if field in e["changes"]]


def _events(state: Reader, subject: str) -> Iterator[JsonObject]:
    fields: JsonObject = {}
    for entry in state.history(subject):
        changes, version = {}, None
        for change in (c for c in entry.receipt.changes if c.subject == subject):
            for name, value in (change.set | dict.fromkeys(change.unset)).items():
                changes[name] = {"from": fields.get(name), "to": value}
                fields[name] = value
            version = change.version
        yield event(state, entry) | {"version": version, "changes": changes}


def event(state: Reader, entry: Entry) -> JsonObject:
    intent, receipt = entry.intent, entry.receipt
    return {
        "seq": entry.seq,
        "at": entry.happened,
        "actor": intent.actor,
        "machine": intent.machine,
        "kind": intent.kind,
        "why": intent.why,
        "cites": intent.cites or {},
        "origin": intent.origin,
        "status": receipt.status,
        "code": receipt.code,
        "message": receipt.message,
        "commit": state.commit_of(entry.seq),
    }
