"""`replay`: the recorded intents, perhaps changed, decided again in a scratch index."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from ledger.features.audit.changes import difference, difference_lines, gist
from ledger.inputs import documents, validate_intent
from ledger.inputs.source import Located
from ledger.kernel import chain, names
from ledger.kernel.entry import Entry, Receipt
from ledger.kernel.errors import BadInput, did_you_mean
from ledger.kernel.intent import Intent, units
from ledger.kernel.model import policy, schemas
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules import signatures
from ledger.kernel.rules.codes import BATCH_REJECTED, SIGNATURE_CODES
from ledger.kernel.rules.decide import decide, settle
from ledger.kernel.state import State, Subject, fold
from ledger.kernel.text import counted, entries, one_line, table
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import past
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    PATH,
    POSITION,
    Type,
    option,
)
from ledger.service.table import operation
from ledger.storage.index import database
from ledger.storage.index.index import Index
from ledger.storage.index.reader import Reader
from ledger.storage.replica.reporter import Reporter


def as_refused(entry: Entry) -> Intent:
    """The entry's intent, with its rejection carried over if that was for its signature."""
    intent = entry.intent
    return entry.carry_rejection(intent) if entry.receipt.code in SIGNATURE_CODES else intent


class Keyless:
    """Turns a log, entry by entry, into one with the same verdicts and no keys or signatures.

    A signature holds on one ledger only. Without the changes of keys the policy has fewer
    versions, so whatever names one of them is given the fork's own.
    """

    def __init__(self) -> None:
        self._original: Subject | None = None
        self._had_keys = False

    def intent(self, entry: Entry, fork: State) -> Intent:
        for change in entry.receipt.changes:
            if change.subject == policy.SUBJECT:
                self._original = fold(self._original, change, entry.seq)
        self._had_keys = self._had_keys or signatures.changes_keys(entry)
        intent = entry.intent
        if not entry.receipt.accepted and entry.receipt.code != BATCH_REJECTED:
            carries = self._had_keys or intent.kind == policy.SET
            intent = entry.carry_rejection(intent) if carries else as_refused(entry)
        elif self._had_keys:
            intent = self._on_the_forks_policy(entry, fork.get(policy.SUBJECT))
        return intent._replace(signature=None)

    def _on_the_forks_policy(self, entry: Entry, now: Subject | None) -> Intent:
        intent = entry.intent
        if now and intent.cites and policy.SUBJECT in intent.cites:
            intent = intent._replace(cites=intent.cites | {policy.SUBJECT: now.version})
        if intent.kind != policy.SET or not isinstance(intent.data, dict):
            return intent
        original = Policy(self._original.fields if self._original else {})
        data = Policy(intent.data).without_keys() | present(administrator=original.administrator)
        # A repeated idempotency key changed nothing, and must not here.
        if entry.receipt.duplicate_of and now:
            data = now.fields
        why = intent.why or "as in the original"
        return intent._replace(data=data, expect="any", key=None, why=why)


def altered(
    state: Reader, without: Sequence[str], replaced: Sequence[tuple[str, str]]
) -> dict[int, Intent | None]:
    found: dict[int, Intent | None] = {}
    for seq, file in (*((seq, None) for seq in without), *replaced):
        entry = past.entry_named(state, seq)
        if entry.intent.kind.startswith("ledger."):
            raise BadInput(f"#{entry.seq} is the ledger's own {entry.intent.kind}, and must stay")
        if entry.seq in found:
            raise BadInput(f"#{entry.seq} is named twice. Leave it out or replace it, once.")
        found[entry.seq] = None if file is None else _replacement(state, entry.intent, file)
    return found


def _replacement(state: Reader, original: Intent, file: str) -> Intent:
    """Read a replacement intent.

    One with a `kind` is complete, and any other amends the original.
    """
    place, request = _one_intent(file, original)
    if isinstance(request, dict) and "kind" not in map(str.casefold, request):
        given = set(map(str.casefold, request))
        kept = {
            k: v
            for k, v in original.to_json().items()
            if k in validate_intent.FIELDS and k not in given
        }
        request = kept | request
    allowed = Policy.read(state).allowed_secrets
    try:
        intent = validate_intent.IntentValidator(
            lambda: original.actor, original.machine, allowed
        ).admit(request)
    except BadInput as error:
        raise BadInput(f"{place}: {error.message}") from None
    # Left to the rules, a slip in the file would pass for a finding of the replay.
    if intent.kind not in schemas.kinds():
        nearest = did_you_mean(intent.kind, schemas.kinds())
        raise BadInput(f"{place}: there is no kind {intent.kind}{nearest}")
    if problem := schemas.problem(intent.kind, intent.data, "data"):
        raise BadInput(f"{place}: {problem}. `ledger schema {intent.kind}` shows what it takes.")
    return intent._replace(origin=intent.origin and (original.origin or intent.origin))


def _one_intent(file: str, original: Intent) -> Located:
    def schema_for(value: Json) -> Json:
        fields = {str(k).casefold(): v for k, v in value.items()} if isinstance(value, dict) else {}
        kind = str(fields.get("kind", original.kind)).strip().casefold()
        return schemas.whole_intent(kind) if kind in schemas.kinds() else {}

    found = documents.read(file, schema_for)
    first, second = next(found, None), next(found, None)
    if first is None or second:
        raise BadInput(f"{file} must hold exactly one intent, as `ledger submit` takes it")
    return first


class _ScratchIndex(Index):
    """A scratch index whose policy can be overridden."""

    sections: JsonObject | None = None
    _folding = False

    def get(self, subject: str) -> Subject | None:
        found = super().get(subject)
        if subject != policy.SUBJECT or self.sections is None or self._folding:
            return found
        return (found or Subject(subject, 0, {}, 0, 0, 0))._replace(fields=self.sections)

    def append(self, entry: Entry) -> None:
        self._folding = True
        try:
            super().append(entry)
        finally:
            self._folding = False


def _replayed(
    state: Reader,
    sections: JsonObject | None,
    altered: Mapping[int, Intent | None],
    reporter: Reporter,
) -> JsonObject:
    """Decide the log again, and report what comes out differently.

    `sections` is a policy in force throughout. `altered` replaces or leaves out intents. Seqs stay
    as they are: what is left out keeps its place, as an entry that changes nothing. Signatures
    keep the verdicts that they had.
    """
    verdicts, in_doubt = [], set()
    unchanged_until = min(altered, default=0) if sections is None else 0
    with closing(_ScratchIndex(database.create(None))) as other, other.trial():
        if sections is not None:
            other.sections = _checked(sections, other)
        for unit in units(state.entries("ORDER BY seq"), lambda entry: entry.intent.batch):
            reporter.progress("replaying", unit[-1].seq, state.head.seq)
            is_replaced_policy = sections is not None and unit[0].intent.kind == "policy.set"
            is_fixed = len(unit) == 1 and (is_replaced_policy or _lacks_text(unit[0], other))
            if unit[-1].seq < unchanged_until or (is_fixed and unit[0].seq not in altered):
                for entry in unit:
                    other.append(entry)
                continue
            receipts = _decide_again(unit, altered, other)
            for entry in unit:
                was, would = entry.receipt, receipts[entry.intent.id]
                if entry.seq in altered or not was.changes_the_same(would):
                    in_doubt |= {change.subject for change in (*was.changes, *would.changes)}
                left_out = altered.get(entry.seq, entry) is None
                if not left_out and (was.status, was.code) != (would.status, would.code):
                    verdicts.append(_verdict(entry, would))
        other.sections = None
        rows = [difference(name, state.get(name), other.get(name)) for name in sorted(in_doubt)]
    facts = [row for row in rows if row["changes"]]
    return {"entries": state.head.seq, "verdicts": verdicts, "facts": facts}


def _lacks_text(entry: Entry, other: State) -> bool:
    """Whether a redaction has left no way to decide it again, and it can follow as it is."""
    versions = ((change.version, other.get(change.subject)) for change in entry.receipt.changes)
    return bool(entry.intent.rewritten or entry.intent.kind == names.REDACT) and all(
        version == 1 + (now.version if now else 0) for version, now in versions
    )


def _checked(sections: JsonObject, empty: Index) -> JsonObject:
    keyless = Policy(sections).without_keys() if isinstance(sections, dict) else sections
    receipt = decide(Intent("", "policy.set", "", "", policy.SUBJECT, keyless), empty, "")
    if problem := receipt.message:
        raise BadInput(f"that policy would be rejected: {problem.splitlines()[0]}")
    return sections


def _decide_again(
    unit: list[Entry], altered: Mapping[int, Intent | None], other: Index
) -> dict[str, Receipt]:
    decided, intents, now = [], [], unit[0].now
    for entry in unit:
        if intent := altered.get(entry.seq, as_refused(entry)):
            intents.append(intent._replace(id=entry.intent.id, batch=entry.intent.batch))
        else:
            gap = Receipt("rejected", code="left-out", message="")
            decided.append(chain.seal(other.head, entry.intent, gap, now))
            other.append(decided[-1])
    decided += settle(intents, other, now, check_signatures=False) if intents else []
    return {entry.intent.id: entry.receipt for entry in decided}


def _verdict(entry: Entry, would: Receipt) -> JsonObject:
    intent, was = entry.intent, entry.receipt
    return {
        "seq": entry.seq,
        "actor": intent.actor,
        "kind": intent.kind,
        "subject": intent.subject,
        "was": {"status": was.status, "code": was.code},
        "would": {"status": would.status, "code": would.code, "message": would.message},
    }


@operation(
    option("--policy FILE", "Suppose that this was in force throughout.", PATH),
    option("--without SEQ...", "Suppose that this was never asked.", POSITION),
    option(
        "--replace SEQ FILE...",
        "Suppose that the intent in FILE was asked instead.",
        Type({"type": "array", "items": POSITION.schema, "minItems": 2, "maxItems": 2}),
        local=True,
    ),
    FRESH,
)
def replay(
    client: Client, policy: str | None, without: list[str], replace: list[tuple[str, str]]
) -> Answer:
    """Decide the recorded intents again, and show what would differ. It writes nothing.

    --policy is in force throughout, in place of every recorded one. A --replace file with a `kind`
    is a whole intent, and one without amends the original.

    $ ledger replay --without 2
    """
    sections = None if policy is None else documents.read_one(policy, schemas.load("policy.set"))
    intents = client.read(lambda state: altered(state, without, replace))
    found = client.read(lambda state: _replayed(state, sections, intents, client.reporter))
    return Answer(found, lambda: replay_in_words(found))


def replay_in_words(found: JsonObject) -> str:
    verdicts, facts = found["verdicts"], found["facts"]
    lines = [
        f"Of {entries(found['entries'])} decided again, {counted(len(verdicts), 'verdict')} and "
        f"{counted(len(facts), 'subject')} would differ."
    ]
    if verdicts:
        headings = ("SEQ", "ACTOR", "KIND", "SUBJECT", "WAS", "WOULD BE", "BECAUSE")
        lines += ["", table(headings, map(_cells, verdicts))]
    if facts:
        lines += ["", "As it is → as it would be:"]
    return "\n".join([*lines, *(line for row in facts for line in difference_lines(row))])


def _cells(row: JsonObject) -> list[object]:
    return [
        *(row[name] for name in ("seq", "actor", "kind", "subject")),
        *(row[side]["code"] or row[side]["status"] for side in ("was", "would")),
        one_line(gist(row["would"]["message"] or ""), 100) or None,
    ]
