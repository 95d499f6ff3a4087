"""Decide what waits in this clone's outbox and in the others' inboxes: one commit for each parcel.

Every delivered id gets an entry, or it would never leave its outbox. An intent that is inadmissible
becomes a rejection without its payload.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

from ledger.inputs import secrets, validate_intent
from ledger.kernel import limits, names
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import BadInput, Damaged
from ledger.kernel.intent import Intent, units
from ledger.kernel.model import violation
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.codes import INADMISSIBLE
from ledger.kernel.state import State
from ledger.kernel.values import Json, JsonObject, decode
from ledger.storage.replica.outbox import Outbox, record_hash
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import Proposal
from ledger.storage.writer.draft import Contents, Draft
from ledger.storage.writer.write import write
from ledger.sync import inbox, mode

_ENTRIES_PER_LOCK = 5000
_PARCELS_PER_LOCK = 50
"""After this many the lock is released, so that local writes are not starved."""


class _Source(NamedTuple):
    """This clone's outbox, or another's inbox."""

    clone: str
    parcels: Callable[[], Iterable[bytes | list[Intent]]]
    """Each as it was delivered, or its intents if this process has checked them."""
    contents: Contents


def commit_all(replica: Replica, tips: dict[str, str]) -> int:
    """On the pinned writer: decide all that waits, on `main`. Returns how many."""
    decided = 0
    for source in _sources(replica, tips, ()):

        def decide_some(draft: Draft, source: _Source = source) -> int:
            return _decide_some(replica, source, draft)[0] if mode.is_pinned_here(replica) else 0

        with _passing_over_damage(replica, source):
            while _has_undecided(replica, source) and (count := write(replica, decide_some)):
                decided += count
    return decided


def propose(
    replica: Replica, proposal: Proposal, tips: dict[str, str], checked: Collection[str]
) -> bool:
    """Decide a share of each source in one proposal. Returns whether more may be waiting."""
    more = False
    for source in _sources(replica, tips, checked):
        before = (proposal.tip, proposal.tree, [*proposal.commits])
        with _passing_over_damage(replica, source), proposal.state.trial() as trial:
            try:
                more |= _decide_some(replica, source, proposal)[1]
            except Damaged:
                proposal.tip, proposal.tree, proposal.commits = before
                proposal.forget()
                raise
            trial.keep()
    return more


def propose_one(replica: Replica, proposal: Proposal, parcel: bytes) -> None:
    source = _Source(replica.identity.clone, lambda: [parcel], Outbox(replica.local).content)
    _decide_some(replica, source, proposal)


def first_undecided(replica: Replica) -> list[Intent]:
    """The first parcel in the outbox that has an intent with no entry, or nothing."""
    with replica.reading(quietly=True) as state:
        parcels = (intents for _, _, intents in Outbox(replica.local).opened())
        return next((p for p in parcels if not all(state.entry_by_id(i.id) for i in p)), [])


def _sources(replica: Replica, tips: dict[str, str], checked: Collection[str]) -> Iterator[_Source]:
    own, outbox = replica.identity.clone, Outbox(replica.local)

    def parcels() -> Iterator[bytes | list[Intent]]:
        for _, content, intents in outbox.opened():
            if intents:
                yield intents if all(intent.id in checked for intent in intents) else content

    if outbox:
        yield _Source(own, parcels, outbox.content)
    for box in inbox.fetched(replica, tips):
        source = _Source(box.clone, box.parcels, box.content)
        with _passing_over_damage(replica, source):
            if box.clone != own and box.tree.top.get("outbox"):
                yield source


@contextmanager
def _passing_over_damage(replica: Replica, source: _Source) -> Iterator[None]:
    """Another clone's broken inbox stops nobody."""
    try:
        yield
    except Damaged as error:
        if error.code == "upgrade" or source.clone == replica.identity.clone:
            raise
        replica.tell_once(f"the inbox of clone {source.clone} is unreadable: {error}")


def _has_undecided(replica: Replica, source: _Source) -> bool:
    """It takes no lock, so that a round with nothing to decide holds up no write."""
    with replica.reading(quietly=True) as state, suppress(NewerRevision):
        return any(_undecided(replica, source, state))
    return True


def _undecided(replica: Replica, source: _Source, state: State) -> Iterator[list[Intent]]:
    """For each parcel, its intents that have no entry by the time that it is reached."""
    for parcel in source.parcels():
        if not isinstance(parcel, bytes):
            yield [i for i in {i.id: i for i in parcel}.values() if not state.entry_by_id(i.id)]
            continue
        first: dict[str, JsonObject] = {}
        for raw in delivered(parcel):
            if raw is None:
                replica.tell_once(
                    f"the inbox of clone {source.clone} has a line without an id; it is skipped"
                )
            elif not state.entry_by_id(raw["id"]):
                first.setdefault(raw["id"], raw)
        allowed = Policy.read(state).allowed_secrets
        yield [admit(raw, source.clone, source.contents, allowed) for raw in first.values()]


def _decide_some(replica: Replica, source: _Source, draft: Draft) -> tuple[int, bool]:
    """Returns how many were decided, and whether it stopped at a limit."""
    start = draft.state.head.seq
    try:
        for commits, parcel in enumerate(filter(None, _undecided(replica, source, draft.state)), 1):
            _decide_parcel(draft, parcel, source.contents)
            if commits >= _PARCELS_PER_LOCK or draft.state.head.seq - start >= _ENTRIES_PER_LOCK:
                return draft.state.head.seq - start, True
    except NewerRevision:
        replica.tell_once(
            f"intents of clone {source.clone} wait: they need a newer git-ledger here"
        )
    return draft.state.head.seq - start, False


def _decide_parcel(draft: Draft, parcel: list[Intent], contents: Contents) -> None:
    start = draft.state.head.seq
    for unit in units(parcel, lambda intent: intent.batch):
        if draft.state.head.seq - start + len(unit) > limits.COMMIT_ENTRIES:
            draft.commit()
            start = draft.state.head.seq
        kept = [violation.keeping_voids(draft.state, intent) for intent in unit]
        draft.decide(kept, contents, delivered=True)
    draft.commit()


class NewerRevision(Exception):
    """A parcel is of a newer revision. It and later ones wait until the writer is upgraded."""


def delivered(parcel: bytes) -> Iterator[JsonObject | None]:
    """The intent on each line, or None for a line without even an id."""
    for line in filter(None, parcel.split(b"\n")):
        intent = None
        with suppress(ValueError, RecursionError, BadInput):
            match decode(line.decode()):
                case {"v": int(revision)} if revision > REVISION:
                    raise NewerRevision
                case {"intent": {"id": given} as raw}:
                    secrets.refuse_in_intent(validate_intent.checked_id(given), (), delivered=True)
                    intent = dict(raw)
        yield intent


def admit(raw: JsonObject, clone: str, contents: Contents, allowed: Sequence[str]) -> Intent:
    try:
        intent = Intent.from_json(raw)
        validate_intent.check_content(raw, allowed, slack_bytes=limits.INTENT_BYTES, delivered=True)
        _check_names(intent)
        _check_kind(intent, clone)
        if digest := record_hash(intent):
            _check_record(contents(digest), digest, allowed)
    except (ValueError, BadInput) as error:
        return _without_payload(raw, str(error), allowed)
    return intent


def _check_names(intent: Intent) -> None:
    plain = (intent.kind, intent.actor, intent.machine, intent.principal)
    subjects = (intent.subject, *(intent.cites or ()), *(intent.basis or ()))
    if [*map(names.name, plain), *map(names.subject, subjects)] != [*plain, *subjects]:
        raise ValueError("a name is not in its folded spelling")


def _check_kind(intent: Intent, clone: str) -> None:
    """A follower may join and report a violation. Only a writer writes the ledger's other kinds."""
    data = intent.data if isinstance(intent.data, dict) else {}
    joins = intent.kind == "ledger.join" and data.get("clone") == clone
    reports = intent.kind == "ledger.heal" and data.get("voids") == []
    if intent.kind.startswith("ledger.") and not (joins or reports or intent.refused):
        raise ValueError(f"{intent.kind} cannot be delivered")


def _check_record(content: bytes | None, digest: str, allowed: Sequence[str]) -> None:
    if content is None or len(content) > limits.RECORD_BYTES:
        raise ValueError("the record's content is missing or over the limit")
    if sha256(content).hexdigest() != digest:
        raise ValueError("the record's content does not match its hash")
    secrets.refuse_in_file("the record", content, allowed, delivered=True)


def _without_payload(raw: JsonObject, cause: str, allowed: Sequence[str]) -> Intent:
    def harmless(value: Json, fallback: str, spell: Callable[[str], str] = names.name) -> str:
        with suppress(BadInput):
            if isinstance(value, str) and not secrets.find(value, allowed):
                return spell(value)
        return fallback

    message = cause.encode(errors="replace").decode()[:500]
    return Intent(
        id=raw["id"],
        kind=harmless(raw.get("kind"), "unknown"),
        actor=harmless(raw.get("actor"), "unknown"),
        machine=harmless(raw.get("machine"), "unknown"),
        subject=harmless(raw.get("subject"), "unknown/unknown", names.subject),
        data={},
        batch=harmless(raw.get("batch"), "") or None,
        refused={"code": INADMISSIBLE, "message": message},
    )
