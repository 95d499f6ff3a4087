"""What a rule is written with: its kind's declaration, edits, and refusals that say what to do."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ledger.kernel import features, moments, names, secrets
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject


class Refusal(NamedTuple):
    code: str
    message: str


class Edit(NamedTuple):
    """The fields that a rule wants a subject to have. Those it already has are not logged."""

    subject: str
    set: JsonObject
    unset: tuple[str, ...] = ()
    minor: bool = False


Verdict = Refusal | list[Edit]
Rule = Callable[[Intent, State, str], Verdict]
"""Called with the intent, the state and the writer's clock, once the data fits its schema."""


class Kind(NamedTuple):
    rule: Rule
    subject_type: str
    subject: Literal["new", "existing", "either"] = "existing"
    overwrites: bool = False
    """Changing a subject that exists needs `expect` and `why`."""
    needs_why: bool = False
    may_be_minor: bool = False
    exclusive: bool = False
    """It grants what only one may have, so in a fleet its answer waits for the hub."""
    stops: bool = False
    """Even a new subject or a minor change can stop a seat. See `sync.unconfirmed`."""
    reports: bool = False
    """It tells what has happened, so neither a seat's move nor a rescue refuses it."""
    outside_roles: bool = False
    """Any actor may write it, whatever the policy's roles and writers say."""
    needs_key: Callable[[Intent, State], bool] | None = None
    """Whether, once anyone has keys, an actor without one is refused."""
    open_to_all: bool = False
    """It needs no signature even on the subject of an actor who has a key."""
    speaks_for: Callable[[Intent, State], list[str]] | None = None
    """Other actors whose deeds it records. Its data is not yet checked against the schema."""
    terms: Callable[[State, str], JsonObject | None] | None = None
    """What a signer agrees to of the subject. It is signed too, as `data.terms`."""


def always(_intent: Intent, _state: State) -> bool:
    return True


def from_revision_3(_intent: Intent, state: State) -> bool:
    return state.head.v >= 3


def edit(subject: str, /, *, minor: bool = False, **fields: Json) -> Edit:
    """An edit that sets `fields`, and removes those that are None."""
    values = {name: value for name, value in fields.items() if value is not None}
    return Edit(subject, values, tuple(name for name in fields if name not in values), minor)


ASK_AGAIN = "If you still mean it: "


def refusal(code: str, *lines: str) -> Refusal:
    return Refusal(code, "\n".join(line for line in lines if line))


def values(subject: Subject) -> str:
    """A subject's first fields in words, without those that its model lists as `BOOKKEEPING`."""
    own = next(features.defined("model", names.type_of(subject.subject), "BOOKKEEPING"), ())
    fields = [item for item in subject.fields.items() if item[0] not in ("meta", "cites", *own)]
    safe = secrets.hidden_in(subject.subject, dict(fields[:5]))
    return ", ".join(f"{name} = {shown(value)}" for name, value in safe.items())


def last_change(state: State, subject: str) -> str:
    found = state.get(subject)
    entry = state.entry(found.seq) if found else None
    if entry is None:
        return ""
    why = f': "{one_line(secrets.hidden(entry.intent.why), 200)}"' if entry.intent.why else ""
    return f"set by {entry.intent.actor} at {moments.minute(entry.happened)} (#{entry.seq}){why}"


def what_moved(state: State, cites: JsonObject, subjects: list[str]) -> list[str]:
    lines = []
    for name in subjects[:5]:
        if now := state.get(name):
            lines.append(f"{name} is at version {now.version}, not {cites[name]}: {values(now)}")
            lines.append(last_change(state, name))
    return lines


def ask_again(version: int | None) -> str:
    expect = f"--expect {version} " if version else ""
    return f'{ASK_AGAIN}repeat it with {expect}--why "…"'


def missing(subject: str, hint: str = "") -> Refusal:
    return refusal(
        "not-found",
        f"{subject} does not exist",
        hint or f"Check the name, or create it first. `ledger show {subject}` suggests near ones.",
    )


def values_now(state: State, cited: dict[str, int]) -> str:
    """The value now of each subject that has moved on."""
    moved = filter(None, map(state.get, cites.moved(state, cited)[:3]))
    return "; ".join(f"{each.subject} is now {shown(values(each), 200)}" for each in moved)


def needs_upgrade(what: str, revision: int) -> Refusal:
    return refusal(
        "invalid",
        f"{what} needs a later revision, and this ledger is at revision {revision}",
        "Once every machine has this release, run: ledger upgrade",
    )
