"""`explain`: the five questions that must have an answer for any fact."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ledger.features.audit.changes import field_changes, rests_on
from ledger.features.beliefs import model as belief
from ledger.features.effects import model as effect
from ledger.features.plan import model as task
from ledger.features.plan.model import Task
from ledger.kernel import chain
from ledger.kernel.entry import Entry
from ledger.kernel.errors import Fault
from ledger.kernel.model import cites, machine, redaction, schemas
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.rules.permission import sole_writer
from ledger.kernel.state import Step, Subject, steps
from ledger.kernel.text import counted, entries, first_lines, indented, one_line, shown, some, table
from ledger.kernel.values import JsonObject, same
from ledger.service import queries
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    argument,
    option,
    usage,
)
from ledger.service.table import operation
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.git.objects import Objects
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

_LISTED = 20


def _answers(state: Reader, objects: Objects, text: str) -> JsonObject:
    subject = queries.existing(state, text)
    changes = [step for step in steps(state, subject.subject) if step.changed]
    log = CommittedLog(objects, state.commit)
    return {
        "subject": subject.subject,
        "version": subject.version,
        "original": _original(state, log, subject, changes),
        "writer": _writer(state, subject, changes),
        "recomputed": _recomputed(log, subject, changes),
        "idempotency": _idempotency(state, subject, changes),
        "cites": _cites(state, subject),
    }


def _vouches_for(log: CommittedLog, entry: Entry) -> bool:
    """Whether git holds this entry, of which a redaction may have taken some text."""
    try:
        committed = chain.unseal(log.entry(entry.seq).line)
    except (ValueError, Fault):
        return False
    is_redacted = redaction.WITHDRAWN.encode() in entry.line and committed.sha256 == entry.sha256
    return is_redacted or committed.line == entry.line


def _original(
    state: Reader, log: CommittedLog, subject: Subject, changes: list[Step]
) -> JsonObject:
    entry = changes[-1].entry
    path, line = log.place(entry.seq)
    set_by = {name: s.entry.seq for s in changes for name in field_changes(s.before, s.after)}
    return {
        "seq": entry.seq,
        "sha256": entry.sha256,
        "path": path,
        "line": line if _vouches_for(log, entry) else None,
        "commit": state.commit_of(entry.seq),
        "at": entry.happened,
        "actor": entry.intent.actor,
        "why": entry.intent.why,
        "origin": entry.intent.origin,
        "fields": {name: set_by.get(name) for name in subject.fields},
    }


def _writer(state: Reader, subject: Subject, changes: list[Step]) -> JsonObject:
    return {
        "sole": sole_writer(Policy.read(state), subject.subject),
        "owner": subject.fields.get("owner"),
        "actors": dict(Counter(step.entry.intent.actor for step in changes).most_common()),
        "decided_on": machine.writer(state).machine,
    }


def _recomputed(log: CommittedLog, subject: Subject, changes: list[Step]) -> JsonObject:
    folded = changes[-1].after
    agrees = folded is not None and folded == subject and same(folded.fields, subject.fields)
    vouched = all(_vouches_for(log, step.entry) for step in changes)
    return {"entries": len(changes), "agrees": agrees and vouched}


def _idempotency(state: Reader, subject: Subject, changes: list[Step]) -> JsonObject:
    keys = [step.entry.intent.key for step in changes]
    return {
        "key": keys[-1],
        "keyed": sum(key is not None for key in keys),
        "changes": len(keys),
        "effects": _effects(state, subject),
    }


def _effects(state: Reader, subject: Subject) -> list[JsonObject]:
    """The side effects that are this subject, ran for it, or cited it."""
    naming = state.entries(
        "WHERE kind = 'effect.start' AND status = 'accepted' AND instr(line, ?)",
        subject.name.encode(),
    )
    found = (state.get(name) for name in dict.fromkeys(entry.intent.subject for entry in naming))
    return [
        {"subject": each.subject, "status": each.fields["status"]}
        | {"key": effect.idempotency_key(state, each.name)}
        for each in found
        if each and subject.subject in _concerns(each)
    ]


def _concerns(run: Subject) -> set[str]:
    links = (f"{link}/{run.fields.get(link, '')}" for link in ("task", "approval", "wake"))
    return {run.subject, *links, *run.fields.get("cites", ())}


def _cites(state: Reader, subject: Subject) -> JsonObject:
    cited = [
        {"subject": name, "version": version, "now": cites.current(state, [name])[name]}
        | {"holds": cites.holds(state, name, version)}
        for name, version in rests_on(subject.fields).items()
    ]
    name = subject.subject
    resting = (*cites.dependants(state, name), *belief.resting_on(state, name))
    dependants = list(dict.fromkeys(each.subject for each in resting))
    return {"rests_on": cited, "cited_by": dependants}


REMEDIES = {
    "blind-overwrite": "Read the subject first, and name the version seen with --expect.",
    "no-sole-writer": "Name one under `writers` in the policy: ledger policy apply FILE",
    "cites-nothing": 'ledger task replan NAME --cite SUBJECT --why "…", or give it a goal.',
    "no-evidence": "Finish with --evidence FILE. The policy can demand it: done.needs_evidence",
}


def gaps(state: Reader) -> list[JsonObject]:
    found = (_blind(state), _shared(state), _uncited(state), _unproven(state))
    return [
        {"gap": gap, "subject": subject, "seq": seq, "detail": detail}
        for gap, rows in zip(REMEDIES, found, strict=True)
        for subject, seq, detail in rows
    ]


_Rows = Iterator[tuple[str, int, str]]


def _blind(state: Reader) -> _Rows:
    for entry in state.entries("WHERE instr(line, ?)", b'"expect":"any"'):
        intent = entry.intent
        for change in entry.receipt.changes if intent.expect == "any" else ():
            if change.subject == intent.subject and change.version > 1:
                detail = f"{intent.actor} replaced version {change.version - 1} without naming it"
                yield intent.subject, entry.seq, detail


def _shared(state: Reader) -> _Rows:
    """Find the subjects that several actors have set.

    A task's steps are meant to be shared, and do not count.
    """
    kinds = [name for name in schemas.kinds() if (kind := kind_named(name)) and kind.overwrites]
    marks = ", ".join("?" * len(kinds))
    rewritten = state.entries(
        f"WHERE kind IN ({marks}) AND subject IN (SELECT subject FROM subjects WHERE version > 1)",
        *kinds,
    )
    writers: dict[str, dict[str, int]] = defaultdict(dict)
    for entry in rewritten:
        if entry.receipt.changes:
            writers[entry.intent.subject][entry.intent.actor] = entry.seq
    policy = Policy.read(state)
    for subject, last in sorted(writers.items()):
        if len(last) > 1 and not sole_writer(policy, subject):
            yield subject, max(last.values()), f"set by {', '.join(last)}"


def _uncited(state: Reader) -> _Rows:
    for each in state.tagged("task:open"):
        if not Task.of(each).cites:
            yield each.subject, each.created_seq, "no change of goal or fact can make it stale"


def _unproven(state: Reader) -> _Rows:
    for each in state.tagged(task.with_status(task.DONE)):
        if not (done := Task.of(each)).evidence:
            yield each.subject, each.seq, f"done on the word of {done.owner or 'nobody'} alone"


def gaps_in_words(rows: list[JsonObject]) -> str:
    parts = []
    for gap, remedy in REMEDIES.items():
        if found := [(r["subject"], f"#{r['seq']}", r["detail"]) for r in rows if r["gap"] == gap]:
            lines = first_lines(table((), found).split("\n"), _LISTED, "--json lists all")
            body = "\n".join([*lines, f"To close it: {remedy}"])
            parts.append(f"{gap}: {len(found):,}\n{indented(body)}")
    return "\n\n".join(parts)


def in_words(found: JsonObject) -> str:
    answers = {
        "Which entry is its original?": _original_lines(found["original"]),
        "Who is its one writer?": _writer_lines(found["writer"]),
        "Can it be recomputed?": _recomputed_lines(found["recomputed"]),
        "Did the side effect carry an idempotency key?": _keys(found["idempotency"]),
        "Does the plan cite the versions it depends on?": _cites_lines(found["cites"]),
    }
    lines = [f"{found['subject']}, version {found['version']}"]
    for number, (question, answer) in enumerate(answers.items(), 1):
        lines += [f"{number}. {question}", *(f"   {one_line(line)}" for line in answer)]
    return "\n".join(lines)


def _original_lines(entry: JsonObject) -> list[str]:
    why = f": {shown(entry['why'], 200)}" if entry["why"] else ""
    older = [f"{name} from #{seq}" for name, seq in entry["fields"].items() if seq != entry["seq"]]
    return [
        f"#{entry['seq']}, by {entry['actor']} at {clock.local(entry['at'])}{why}",
        f"{entry['path']}:{entry['line']}, in commit {(entry['commit'] or '')[:10]}",
        *([f"It keeps {', '.join(older)}."] if older else []),
    ]


def _writer_lines(writer: JsonObject) -> list[str]:
    sole = f"{writer['sole']}, by the policy." if writer["sole"] else "The policy names none."
    held = f" It is held by {writer['owner']}." if writer["owner"] else ""
    actors = ", ".join(f"{actor} ({times})" for actor, times in writer["actors"].items())
    return [sole + held, f"Changed by {actors}. Intents are decided on {writer['decided_on']}."]


def _recomputed_lines(check: JsonObject) -> list[str]:
    if check["agrees"]:
        return [f"Yes. Folding its {entries(check['entries'])} in the committed log gives this."]
    return ["No: this clone's index differs from the log. Run: ledger repair"]


def _keys(keys: JsonObject) -> list[str]:
    lines = [f"{e['subject']} ({e['status']}) has the key {e['key']}" for e in keys["effects"]]
    last = f" The last was {shown(keys['key'])}." if keys["key"] else ""
    intents = f"{keys['keyed']} of its {counted(keys['changes'], 'change')} carried a --key.{last}"
    return [*(lines[-_LISTED:] or ["No side effect is logged for it."]), intents]


def _cites_lines(cites: JsonObject) -> list[str]:
    lines = [
        f"It cites {each['subject']}@{each['version']}, which "
        + ("holds." if each["holds"] else f"has moved on to version {each['now']}.")
        for each in cites["rests_on"]
    ]
    named = some(cites["cited_by"], _LISTED)
    return [*(lines or ["It cites nothing."]), f"It is cited by {named or 'nothing'}."]


@operation(
    argument("[SUBJECT]"),
    option("--gaps", "List where the answers are poor.", dest="only_gaps"),
    FRESH,
)
def explain(client: Client, subject: str | None, only_gaps: bool) -> Answer:
    """Answer the five questions: original, writer, recomputation, idempotency key and cites.

    $ ledger explain seat/amai
    ledger explain --gaps
    """
    if only_gaps == (subject is not None):
        raise usage("give either SUBJECT or --gaps")
    if subject is None:
        rows = client.read(gaps)
        return Answer(rows, lambda: gaps_in_words(rows) or "No gaps.")
    found = client.read(lambda state: _answers(state, client.replica.objects, subject))
    status = 0 if found["recomputed"]["agrees"] else 3
    shown = Shown.rows(found, by_name=True)
    return Answer(found, lambda: in_words(found), status, shown=shown)
