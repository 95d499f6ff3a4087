"""`why`: everything that was asked of a subject, and what each answer changed."""

from collections import defaultdict, deque
from collections.abc import Iterator
from operator import itemgetter

from ledger.features.audit.changes import cited_by, field_changes, field_lines, gist
from ledger.features.feedback import model as feedback
from ledger.features.feedback.model import grade
from ledger.kernel import names
from ledger.kernel.errors import NotFound, did_you_mean
from ledger.kernel.model import cites, record
from ledger.kernel.rules import signatures
from ledger.kernel.state import Step, steps
from ledger.kernel.text import indented, one_line, shown
from ledger.kernel.values import Json, JsonObject
from ledger.service import queries
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    argument,
    option,
)
from ledger.service.table import operation
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock


def story(
    state: Reader, text: str, field: str | None = None, *, deep: bool = False
) -> list[JsonObject]:
    """List a subject's events, oldest first. Rejections are included unless a `field` is named."""
    subject = queries.subject_named(state, text)
    events = list(_events(state, subject))
    if not events:
        raise queries.unknown(state, subject)
    if field is not None:
        events = _of_field(events, subject, field)
    if deep:
        events = sorted([*_cited_events(state, events), *events], key=lambda event: event["seq"])
    return events


def _of_field(events: list[JsonObject], subject: str, field: str) -> list[JsonObject]:
    known = {name for event in events for name in event["changes"]}
    if field not in known:
        raise NotFound(f"{subject} never had a field {shown(field)}{did_you_mean(field, known)}")
    return [e | {"changes": {field: e["changes"][field]}} for e in events if field in e["changes"]]


def _cited_events(state: Reader, events: list[JsonObject]) -> Iterator[JsonObject]:
    """Yield the changes that made each cited version, then those that they cited, each once."""
    waiting, root = deque(events), events[0]["subject"]
    unlisted: dict[str, deque[JsonObject]] = {root: deque()}
    while waiting:
        citing = waiting.popleft()
        for name, version in citing["cites"].items() if not citing["code"] else ():
            if name not in unlisted:
                unlisted[name] = deque(e for e in _events(state, name) if e["version"])
            holds = cites.holds(state, name, version)
            link = {"by": citing["subject"], "version": version, "holds": holds}
            while unlisted[name] and unlisted[name][0]["version"] <= version:
                waiting.append(unlisted[name].popleft() | {"cited": link})
                yield waiting[-1]


def _events(state: Reader, subject: str) -> Iterator[JsonObject]:
    graded = defaultdict(list)
    for each in state.tagged(feedback.about(subject)):
        parts = {name: each.fields[name] for name in ("by", "seat", "severity", "text")}
        graded[each.fields["seq"]].append(parts)
    for step in steps(state, subject):
        yield {"subject": subject} | _event(state, step) | {"feedback": graded[step.entry.seq]}


def _event(state: Reader, step: Step) -> JsonObject:
    entry, intent, receipt = step.entry, step.entry.intent, step.entry.receipt
    changes = field_changes(step.before, step.after) if step.changed else {}
    return {
        "seq": entry.seq,
        "at": entry.happened,
        "actor": intent.actor,
        "machine": intent.machine,
        "kind": intent.kind,
        "why": intent.why,
        "data": intent.data,
        "expect": intent.expect,
        "cites": cited_by(entry),
        "evidence": _evidence(state, intent.data, changes),
        "origin": intent.origin,
        "signed_by": signatures.signer(entry),
        "signature_broken": signatures.is_broken(entry),
        "status": receipt.status,
        "code": receipt.code,
        "message": receipt.message,
        "commit": state.commit_of(entry.seq),
        "version": step.after.version if step.after and step.changed else None,
        "changes": changes,
    }


def _evidence(state: Reader, data: Json, changes: JsonObject) -> list[JsonObject]:
    """The records that its intent named, and any that its rule added, such as a check's output."""
    named = data.get("evidence") if isinstance(data, dict) else None
    before, after = (changes.get("evidence", {}).get(side) or [] for side in ("from", "to"))
    given = [*(named if isinstance(named, list) else ()), *(r for r in after if r not in before)]
    texts = (each for each in given if isinstance(each, str))
    subjects = dict.fromkeys(map(record.subject_of, texts))
    return [
        {"subject": found.subject, "name": found.fields["name"], "path": found.fields["path"]}
        for found in map(state.get, subjects)
        if found
    ]


@operation(
    argument("SUBJECT"),
    argument("[FIELD]"),
    option("--deep", "Follow its cites back, to the versions cited."),
    FRESH,
)
def why(client: Client, subject: str, field: str | None, deep: bool) -> Answer:
    """Tell who changed a subject, when and why, and what was rejected.

    $ ledger why seat/amai machine
    """
    events = client.read(lambda state: story(state, subject, field, deep=deep))
    own = [e for e in events if e["subject"] == names.subject(subject) and e["version"]]
    newest = [max(own, key=itemgetter("version"))] if own and not field else []
    return Answer(
        events,
        lambda: "\n".join(event_in_words(e, deep) for e in events),
        shown=Shown.rows(*newest, by_name=True),
    )


def event_in_words(event: JsonObject, deep: bool) -> str:
    what = f"{event['kind']} {event['subject']}" if deep else event["kind"]
    outcome = f"version {event['version']}" if event["version"] else "no change"
    if event["code"]:
        outcome = f"rejected ({event['code']})"
    lines = [
        f"#{event['seq']}  {clock.local(event['at'])}  {what} by {event['actor']} "
        f"on {event['machine']}: {outcome}  [{(event['commit'] or '')[:10]}]"
    ]
    if event["why"]:
        lines.append(indented(event["why"], "  > "))
    told_below = ("cites", "turn", "evidence")
    changes = event["changes"]
    lines += field_lines({k: v for k, v in changes.items() if k not in told_below} or changes)
    return "\n".join([*lines, *(f"  {one_line(line)}" for line in _particulars(event))])


def _particulars(event: JsonObject) -> list[str]:
    lines = []
    if event["code"]:
        lines += [f"asked for {shown(event['data'], 200)}"] if event["data"] else []
        lines.append("but " + gist(event["message"]))
    if key := event["signed_by"]:
        covers = f": {shown(event['data'], 1000)}" if event["data"] and not event["code"] else ""
        lines.append(f"signed with {key}{covers}")
    lines += ["its signature was broken by a purge"] * event["signature_broken"]
    if event["cites"]:
        lines.append("cites " + ", ".join(f"{s}@{v}" for s, v in event["cites"].items()))
    lines += [f"evidence {each['name']}, at {each['path']}" for each in event["evidence"]]
    if origin := event["origin"]:
        source = " ".join(shown(origin[part]) for part in ("source", "id") if part in origin)
        lines.append(f"imported from {source} by {origin['by']}")
    for each in event["feedback"]:
        lines.append(f"feedback from {each['by']} ({grade(each['severity'])}): {each['text']}")
    if cited := event.get("cited"):
        since = "" if cited["holds"] else ", and it has moved on since"
        lines.append(f"↳ {cited['by']} cites version {cited['version']}{since}")
    return lines
