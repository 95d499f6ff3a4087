"""The one decision procedure. The writer uses it to decide, and the guard to decide again."""

from collections.abc import Sequence
from functools import lru_cache

from ledger.kernel import chain, features, lookalikes, names
from ledger.kernel.entry import ACCEPTED, REJECTED, REVISION, Change, Entry, Receipt
from ledger.kernel.errors import did_you_mean
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine, schemas
from ledger.kernel.rules import codes, permission, preconditions, signatures
from ledger.kernel.rules.verdict import Edit, Kind, Refusal, needs_upgrade, refusal
from ledger.kernel.state import GrowingState, State
from ledger.kernel.text import shown
from ledger.kernel.values import same


@lru_cache(256)
def kind_named(kind: str) -> Kind | None:
    kinds: dict[str, Kind] = next(features.defined("rules", kind.partition(".")[0], "KINDS"), {})
    return kinds.get(kind)


def decide(intent: Intent, state: State, now: str, *, check_signatures: bool = True) -> Receipt:
    """Only a replay, which writes nothing, may go without `check_signatures`."""
    if intent.refused:
        return Receipt(REJECTED, (), intent.refused["code"], intent.refused["message"])
    if ended := machine.ended(state):
        return _rejection(refusal(codes.CLOSED, ended))
    kind = kind_named(intent.kind)
    # A release of the ledger's revision knows nothing of a later kind, so asks it for no key.
    declared = kind if kind and schemas.since(intent.kind) <= state.head.v else None
    if check_signatures and (objection := signatures.check(intent, state, declared)):
        return _rejection(objection)
    if kind is None:
        known = did_you_mean(intent.kind, schemas.kinds())
        unknown = f"there is no kind {shown(intent.kind)}{known}"
        return _rejection(refusal("invalid", unknown, "`ledger schema` lists the kinds."))
    if problem := _invalid(intent, kind):
        hint = f"`ledger schema {intent.kind}` shows what it takes."
        return _rejection(refusal("invalid", problem, hint))
    if objection := too_new(intent, state.head.v or REVISION):
        return _rejection(objection)
    if state.head.v >= 3 and (problem := lookalikes.problem(intent, state)):
        return _rejection(refusal("invalid", problem))
    first = state.entry_by_key(intent.actor, intent.key) if intent.key else None
    if first and first.intent.asks_the_same(intent):
        return Receipt(ACCEPTED, duplicate_of=first.seq)
    objection = (
        (None if kind.outside_roles else permission.by_policy(intent, state))
        or (None if kind.reports else permission.by_machine(intent, state))
        or preconditions.unused_key(intent, state)
        or (None if kind.reports else preconditions.same_basis(intent, state))
        or preconditions.existence(intent, state, kind)
    )
    return _rejection(objection) if objection else _apply_rule(intent, state, now, kind)


def _invalid(intent: Intent, kind: Kind) -> str | None:
    if names.type_of(intent.subject) != kind.subject_type:
        return f"{intent.kind} acts on {kind.subject_type}/NAME, not on {intent.subject}"
    if intent.minor and not kind.may_be_minor:
        return f"{intent.kind} cannot be marked minor"
    return schemas.problem(intent.kind, intent.data, "data")


def is_known(kind: str, state: State) -> bool:
    """Whether this ledger takes a kind as it stands, or only after `upgrade`."""
    return schemas.since(kind) <= state.head.v


def too_new(intent: Intent, revision: int) -> Refusal | None:
    """What a later revision brought is invalid, as it is to a release that does not know it."""
    if revision >= REVISION:
        return None
    if schemas.since(intent.kind) > revision:
        return needs_upgrade(intent.kind, revision)
    problem = schemas.problem(intent.kind, intent.data, "data", revision)
    return needs_upgrade(problem.partition(";")[0] + ". That", revision) if problem else None


def _apply_rule(intent: Intent, state: State, now: str, kind: Kind) -> Receipt:
    verdict = kind.rule(intent, state, now)
    if isinstance(verdict, Refusal):
        earlier = preconditions.deliberate(intent, state, kind, changes=True)
        first = earlier and codes.rank(earlier.code) < codes.rank(verdict.code)
        return _rejection(earlier if earlier and first else verdict)
    changes = tuple([change for edit in verdict if (change := _change(edit, state, intent))])
    objection = preconditions.deliberate(intent, state, kind, bool(changes))
    return _rejection(objection) if objection else Receipt(ACCEPTED, changes)


def _change(edit: Edit, state: State, intent: Intent) -> Change | None:
    before = state.get(edit.subject)
    if before is None:
        return Change(edit.subject, 1, edit.set)
    old = before.fields
    values = {k: v for k, v in edit.set.items() if k not in old or not same(old[k], v)}
    unset = tuple(field for field in edit.unset if field in old)
    if not values and not unset:
        return None
    return Change(edit.subject, before.version + 1, values, unset, edit.minor or bool(intent.minor))


def _rejection(objection: Refusal) -> Receipt:
    return Receipt(REJECTED, (), *objection, codes.passed_before(objection.code))


def settle(
    unit: Sequence[Intent],
    state: GrowingState,
    now: str,
    *,
    log_duplicates: bool = True,
    check_signatures: bool = True,
) -> list[Entry]:
    """Decide one intent, or an atomic batch, and append to `state` an entry for each.

    Without `log_duplicates`, the entry for a repeated key is returned but not appended.
    """

    def append(intent: Intent, receipt: Receipt) -> Entry:
        entry = chain.seal(state.head, intent, receipt, now)
        if log_duplicates or receipt.duplicate_of is None:
            state.append(entry)
        return entry

    if len(unit) == 1:
        return [append(unit[0], decide(unit[0], state, now, check_signatures=check_signatures))]
    entries = []
    with state.trial() as trial:
        for intent in unit:
            receipt = decide(intent, state, now, check_signatures=check_signatures)
            entries.append(append(intent, receipt))
            if not entries[-1].receipt.accepted:
                break
        else:
            trial.keep()
            return entries
    culprit = entries[-1]
    cause = f"{culprit.intent.kind} {culprit.intent.subject} was rejected ({culprit.receipt.code})"
    dragged = Receipt(REJECTED, (), codes.BATCH_REJECTED, f"all or none: {cause}")
    return [append(i, culprit.receipt if i is culprit.intent else dragged) for i in unit]
