"""What a signature covers, which key signed an entry, and the check that an intent is signed."""

from collections.abc import Container

from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import PURGED, Intent
from ledger.kernel.model import machine, policy, schemas
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.codes import BAD_SIGNATURE, BATCH_REJECTED, SIGNATURE_CODES, UNSIGNED
from ledger.kernel.rules.verdict import Kind, Refusal, refusal
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import encode

SINCE_REVISION = 2
OWN_ACTOR = "ledger"
"""The name under which the ledger writes unasked, as in a heal. It can have no keys."""
UNTOUCHED = "the FIDO key signed without a touch. Make a key without no-touch-required"
_NAMED_FOR_AN_ACTOR = ("seat", "claim", "checkpoint")
_HOLDER_FIELDS = ("owner", "by", "set_by", "actor", "seat")


def namespace(state: State) -> str:
    """The SSHSIG namespace. It holds the ledger's id, so no other ledger takes the signature."""
    return f"git-ledger-{machine.ledger_id(state)}"


def message(intent: Intent) -> bytes:
    """The signed bytes: the intent as it is stored, without what is added after signing."""
    asked = intent._replace(signature=None, batch=None, basis=None, refused=None, rewritten=None)
    return encode(asked.to_json()).encode()


def signer(entry: Entry) -> str | None:
    """The fingerprint of the key that signed an entry, if the rules checked it and it held."""
    intent = entry.intent
    began_keys = entry.receipt.accepted and (intent.kind, entry.v) == (
        names.UPGRADE,
        SINCE_REVISION,
    )
    is_checked = (
        entry.v >= SINCE_REVISION
        and not (entry.seq == 1 or began_keys)
        and not (intent.refused or is_broken(entry))
        and entry.receipt.code not in (*SIGNATURE_CODES, BATCH_REJECTED)
    )
    if intent.signature is None or not is_checked:
        return None
    from ledger.kernel.sshsig import Signature

    try:
        return Signature.parse(intent.signature).key.fingerprint
    except ValueError:
        return None


def is_broken(entry: Entry) -> bool:
    """Whether it has a signature that a purge has left uncheckable."""
    return entry.intent.signature is not None and entry.intent.rewritten == PURGED


def changes_keys(entry: Entry) -> bool:
    """Whether an entry changed anyone's keys, or who administers them."""
    return any(
        change.subject == policy.SUBJECT and section in (*change.set, *change.unset)
        for change in entry.receipt.changes
        for section in policy.KEY_SECTIONS
    )


def ever_had_keys(state: State) -> bool:
    return any(map(changes_keys, state.history(policy.SUBJECT)))


def signers(intent: Intent, in_force: Policy, *also: str) -> dict[str, list[str]]:
    """The actors who must have signed `intent`, each with its keys. One signature serves all.

    The first keys of a ledger are signed by one of themselves, which proves that it can sign.
    """
    keys = in_force.keys
    if not keys:
        own = _first_keys(intent).get(intent.principal)
        return {intent.principal: own} if own else {}
    return {name: keys[name] for name in (intent.actor, intent.principal, *also) if name in keys}


def _first_keys(intent: Intent) -> dict[str, list[str]]:
    """Malformed ones are left to the rule, which says what is wrong with them."""
    if intent.kind != policy.SET or not isinstance(intent.data, dict) or "keys" not in intent.data:
        return {}
    if schemas.problem(intent.kind, intent.data, "data") or flaw_in_keys(intent.data["keys"]):
        return {}
    return Policy(intent.data).keys


def flaw_in_keys(keys: dict[str, list[str]]) -> str | None:
    """Why a `keys` section cannot be used. It quotes no key: a private one may be there."""
    from ledger.kernel.sshsig import PublicKey

    seen = set()
    for given, lines in keys.items():
        try:
            actor = names.name(given, "actor")
        except BadInput as error:
            return f"keys: {error.message}"
        if actor in seen:
            return f"keys: {actor} is there twice, in different spellings"
        if actor == OWN_ACTOR:
            return f"keys: the name {actor} is the ledger's own, and can have no key"
        seen.add(actor)
        for number, line in enumerate(lines, 1):
            try:
                PublicKey.parse(line).loaded()
            except ValueError as error:
                return f"keys.{actor}: number {number} is no usable SSH public key: {error}"
    return None


def check(intent: Intent, state: State, kind: Kind | None) -> Refusal | None:
    if state.head.v < SINCE_REVISION:
        return None
    in_force = Policy.read(state)
    also = kind.speaks_for(intent, state) if kind and kind.speaks_for and in_force.keys else ()
    due = signers(intent, in_force, *also)
    if intent.signature is not None:
        flaw = _flaw(intent, intent.signature, state, due)
        if flaw:
            return refusal(BAD_SIGNATURE, flaw, "`ledger key list` shows who has which key.")
    elif due:
        name = next(iter(due))
        return refusal(
            UNSIGNED,
            f"only {name} may speak as {name}: this needs the signature of one of its keys",
            f"If you are not {name}, stop, and ask {name} to do it.",
            f"{name} names its key with LEDGER_SIGNING_KEY, or `ledger use --signing-key FILE`.",
        )
    is_reserved = kind and in_force.keys and _is_reserved(intent, state, kind, in_force.keys)
    if is_reserved and intent.principal not in due:
        return refusal(
            UNSIGNED,
            f"{intent.kind} needs a signature, and {intent.principal} has no key",
            f"Stop, and ask one who has: {shown(', '.join(in_force.keys), 200)}.",
        )
    return None


def _flaw(intent: Intent, text: str, state: State, due: dict[str, list[str]]) -> str | None:
    from ledger.kernel.sshsig import PublicKey, Signature

    if not due:
        return f"it is signed, but {intent.principal} has no key"
    try:
        signature = Signature.parse(text)
    except ValueError:
        return "its signature is not in OpenSSH's format"
    for name, lines in due.items():
        if signature.key not in map(PublicKey.parse, lines):
            return f"it is signed with {signature.key.fingerprint}, which is no key of {name}"
    if not signature.holds(namespace(state), message(intent)):
        return "its signature was not made for this intent on this ledger"
    return UNTOUCHED if signature.lacks_touch and state.head.v >= 3 else None


def _is_reserved(intent: Intent, state: State, kind: Kind, keyed: Container[str]) -> bool:
    """Whether it needs some actor's signature, so that a made-up name cannot write it.

    From revision 3 that includes whatever changes a subject of an actor who has a key.
    """
    if kind.needs_key and kind.needs_key(intent, state):
        return True
    return state.head.v >= 3 and not kind.open_to_all and holder(state, intent.subject) in keyed


def holder(state: State, subject: str) -> str | None:
    """The actor whose subject it is, if it is anyone's."""
    if names.type_of(subject) in _NAMED_FOR_AN_ACTOR:
        return names.name_of(subject)
    fields = found.fields if (found := state.get(subject)) else {}
    return next((str(fields[each]) for each in _HOLDER_FIELDS if each in fields), None)
