"""Check an intent's preconditions: its key, its basis, its expected version and its cites."""

from ledger.kernel import secrets
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.rules.verdict import (
    Kind,
    Refusal,
    ask_again,
    last_change,
    missing,
    refusal,
    values,
    what_moved,
)
from ledger.kernel.state import State, Subject
from ledger.kernel.text import shown


def unused_key(intent: Intent, state: State) -> Refusal | None:
    first = state.entry_by_key(intent.actor, intent.key) if intent.key else None
    if first is None:
        return None
    asked = secrets.hidden_in(first.intent.subject, first.intent.data)
    return refusal(
        "key-reused",
        f"{intent.actor} used the key {shown(intent.key)} for another request (#{first.seq}): "
        f"{first.intent.kind} {first.intent.subject} {shown(asked)}",
        "Repeat that request exactly, or give this one a new key.",
    )


def same_basis(intent: Intent, state: State) -> Refusal | None:
    for name, intent_id in (intent.basis or {}).items():
        now = state.get(name)
        last = state.entry(now.seq) if now else None
        if (last.intent.id if last else None) != intent_id:
            return refusal(
                "diverged",
                f"this was decided on a history that was overruled, where {name} was otherwise",
                f"it is now at version {now.version}: {values(now)}" if now else "it is absent",
                last_change(state, name),
                f"Look at it (ledger why {name}), and ask again if you still mean it.",
            )
    return None


def existence(intent: Intent, state: State, kind: Kind) -> Refusal | None:
    now = state.get(intent.subject)
    if now and (kind.subject == "new" or intent.expect == 0):
        return refusal(
            "exists",
            f"{intent.subject} already exists, at version {now.version}: {values(now)}",
            last_change(state, intent.subject),
            ask_again(now.version) if kind.overwrites else "Choose another name.",
        )
    if not now and (kind.subject == "existing" or intent.expect not in (None, 0, "any")):
        return missing(intent.subject)
    for name in intent.cites or ():
        if not state.get(name):
            return missing(name)
    return None


def deliberate(intent: Intent, state: State, kind: Kind, changes: bool) -> Refusal | None:
    """Refuse a blind overwrite or a stale read. What `changes` nothing overwrites nothing."""
    now = state.get(intent.subject)
    overwrites = now is not None and kind.overwrites and changes
    if now and overwrites and intent.expect is None:
        return _at_version("expect-required", intent, state, now, "already has a value, at")
    if (overwrites or kind.needs_why) and not (intent.why or "").strip():
        return refusal(
            "why-required",
            f"{intent.kind} needs a reason, for whoever asks later why this changed",
            f"{intent.subject} is at version {now.version}: {values(now)}" if now else "",
            last_change(state, intent.subject),
            ask_again(now.version if now and overwrites else None),
        )
    if now and intent.expect not in (None, "any", now.version):
        return _at_version("stale-version", intent, state, now, "is at", f", not {intent.expect}")
    if moved := cites.moved(state, intent.cites):
        return refusal(
            "stale-cite",
            *what_moved(state, intent.cites or {}, moved),
            "Check that your intent still stands, then cite the version that is there now.",
        )
    return None


def _at_version(
    code: str, intent: Intent, state: State, now: Subject, verb: str, contrast: str = ""
) -> Refusal:
    return refusal(
        code,
        f"{intent.subject} {verb} version {now.version}{contrast}: {values(now)}",
        last_change(state, intent.subject),
        ask_again(now.version),
    )
