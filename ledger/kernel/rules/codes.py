"""Rejection codes, in the order checked. A rules module lists those of its own in `CODES`."""

from typing import NamedTuple

from ledger.kernel import features


class Check(NamedTuple):
    name: str
    meaning: str


ORDER = {
    "invalid": Check("schema", "The kind is unknown, or the data or subject does not fit it."),
    "not-allowed": Check("policy", "The policy does not let this actor write this."),
    "moved": Check("machine", "Current places this seat on another machine of the fleet."),
    "key-reused": Check("key", "The idempotency key was already used for another request."),
    "diverged": Check("basis", "It was made on a history that a takeover has overruled."),
    "exists": Check("absent", "The subject must be new, and is not."),
    "not-found": Check("present", "The subject, or one that it names, does not exist."),
    "expect-required": Check("expect", "It would overwrite a value without naming its version."),
    "why-required": Check("why", "It needs a reason."),
    "stale-version": Check("version", "The subject is not at the expected version."),
    "stale-cite": Check("cites", "A cited subject has changed its meaning."),
    "taken": Check("free", "Another seat holds it."),
    "not-owner": Check("owner", "Only its holder may do this."),
    "bad-transition": Check("transition", "Its status does not allow this step."),
    "not-ready": Check("ready", "Something that it comes after is not done."),
    "stale-plan": Check("plan", "Its subject cites something that has moved on. Replan it."),
}
BATCH_REJECTED = "batch-rejected"
INADMISSIBLE = "inadmissible"
HUB_REFUSED = "hub-refused"
WITHDRAWN = "withdrawn"
OVERRULED = "overruled"
CLOSED = "closed"
UNSIGNED = "unsigned"
BAD_SIGNATURE = "bad-signature"
SIGNATURE_CODES = (UNSIGNED, BAD_SIGNATURE)
"""These two are checked before all of ORDER."""
CODES = {
    UNSIGNED: "It needs a signature, and has none.",
    BAD_SIGNATURE: "Its signature is by another key, or was made for something else.",
    CLOSED: "The ledger was purged, and only its successor takes entries.",
    BATCH_REJECTED: "Another member of its atomic batch was rejected.",
    INADMISSIBLE: "It was delivered malformed, oversize or holding a secret. Its data is left out.",
    HUB_REFUSED: "The hub will not take it, for its size or content. Its data is left out.",
    WITHDRAWN: "It was withdrawn from the outbox. Its data is left out.",
    OVERRULED: "It is one of the ledger's own entries, from a history that was overruled.",
}
_RANKS = {code: rank for rank, code in enumerate(ORDER)}


def rank(code: str) -> int:
    return _RANKS.get(code, len(_RANKS))


def passed_before(code: str) -> tuple[str, ...]:
    """The checks that held. After `stale-cite` they are a kind's own, so only the listed count."""
    if code in SIGNATURE_CODES:
        return ()
    return tuple(check.name for check in ORDER.values())[: _RANKS.get(code, _RANKS["taken"])]


def described() -> dict[str, str]:
    """The meaning of every code, the features' own included. It imports all their rules."""
    found = {code: check.meaning for code, check in ORDER.items()} | CODES
    for type_ in features.types():
        found |= next(features.defined("rules", type_, "CODES"), {})
    return found
