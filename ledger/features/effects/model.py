"""Side effects and wakes.

An effect is something done to the world once per name, in numbered attempts. A wake is a request to
wake a seat at a time, or once a subject changes.
"""

from hashlib import sha256
from typing import NamedTuple

from ledger.kernel.entry import Entry
from ledger.kernel.model import machine
from ledger.kernel.model.tagging import Tags, open_or_finished
from ledger.kernel.state import State, Subject, row_fields
from ledger.kernel.values import JsonObject
from ledger.kernel.views import Files, json_view, kept_rows, of_type

STARTED = "started"
"""It has no outcome. The log cannot tell whether it is running or in doubt."""
SUCCEEDED = "succeeded"
FAILED = "failed"
NOT_RUN = "not_run"
WAKE_SET = "set"
WAKE_FIRED = "fired"
WAKE_CANCELLED = "cancelled"


class Effect(NamedTuple):
    name: str
    version: int
    status: str
    attempt: int
    token: str
    actor: str
    machine: str
    started_at: str
    command: list[str] | None = None
    """None only where a rescue kept the outcome and not the start."""
    ended_at: str | None = None
    exit: int | None = None
    stdout: str | None = None
    stderr: str | None = None
    cut: bool = False
    redacted: bool = False
    idempotent: bool = False
    task: str | None = None
    approval: str | None = None
    wake: str | None = None
    cites: dict[str, int] | None = None
    resolved_by: str | None = None
    evidence: list[str] | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Effect":
        return subject.as_tuple(cls)

    @classmethod
    def find(cls, state: State, name: str) -> "Effect | None":
        found = state.get(f"effect/{name}")
        return cls.of(found) if found else None

    @property
    def subject(self) -> str:
        return f"effect/{self.name}"

    def describe(self) -> JsonObject:
        row = row_fields(self, "token")
        return row | {"cites": self.cites or {}, "evidence": self.evidence or []}


def without_outcome(state: State, seat: str | None = None) -> list[Effect]:
    """List the effects that are running or in doubt: all of them, or one seat's."""
    effects = map(Effect.of, state.tagged("effect:open"))
    return [effect for effect in effects if seat in (None, effect.actor)]


def idempotency_key(state: State, name: str) -> str:
    """Return a key that is the same for every attempt, on every machine and after a takeover."""
    return sha256(f"{machine.ledger_id(state)}/{name}".encode()).hexdigest()[:32]


def overruled_run(state: State, subject: str) -> Entry | None:
    """The outcome of a run whose start was overruled by another's, unless it is resolved since."""
    overruled: set[str] = set()
    found, has_run = None, False
    for entry in state.history(subject):
        intent, is_accepted = entry.intent, entry.receipt.accepted
        if intent.kind == "effect.start":
            has_run |= is_accepted
            if not is_accepted and intent.was_accepted and isinstance(intent.data, dict):
                overruled.add(str(intent.data.get("token")))
        elif intent.kind == "effect.finish" and is_accepted:
            ran = intent.data["token"] in overruled and intent.data["exit"] is not None
            found = entry if ran and has_run else found
        elif intent.kind == "effect.resolve" and is_accepted:
            found = None
    return found


def overruled_start(state: State, subject: str) -> Entry | None:
    """A start that was overruled by another's and has no outcome, unless it is resolved since.

    Its runner was killed, or is still at work, so it may have run as well.
    """
    open_starts: dict[str, Entry] = {}
    has_run = False
    for entry in state.history(subject):
        intent, is_accepted = entry.intent, entry.receipt.accepted
        if intent.kind == "effect.start":
            has_run |= is_accepted
            if not is_accepted and intent.was_accepted and isinstance(intent.data, dict):
                open_starts[str(intent.data.get("token"))] = entry
        elif intent.kind == "effect.finish" and isinstance(intent.data, dict):
            is_told = is_accepted or intent.data.get("exit") is None
            open_starts.pop(str(intent.data.get("token")) if is_told else "", None)
        elif intent.kind == "effect.resolve" and is_accepted:
            open_starts.clear()
    return next(iter(open_starts.values()), None) if has_run else None


class Wake(NamedTuple):
    name: str
    version: int
    status: str
    seat: str
    set_by: str
    at: str | None = None
    when: str | None = None
    since: int | None = None
    note: str | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Wake":
        return subject.as_tuple(cls)

    def is_due(self, state: State, now: str) -> bool:
        if self.status != WAKE_SET:
            return False
        if self.at is not None:
            return self.at <= now
        watched = state.get(self.when or "")
        return watched is not None and watched.version > (self.since or 0)

    def describe(self) -> JsonObject:
        return row_fields(self)


def waiting_wakes(state: State) -> list[Wake]:
    return [Wake.of(each) for each in state.tagged("wake:open")]


def tags(subject: Subject) -> Tags:
    return open_or_finished(subject, subject.fields["status"] not in (STARTED, WAKE_SET))


def render(state: State, changed: set[str] | None) -> Files:
    """Each file lists those that are open, and the latest that have ended."""
    files: Files = {}
    if changed is None or of_type("effect", changed):
        rows = list(kept_rows(state, "effect", lambda each: Effect.of(each).describe()))
        files["state/effects.json"] = json_view("effects", rows, "effect --help") if rows else None
    if changed is None or of_type("wake", changed):
        rows = list(kept_rows(state, "wake", lambda each: Wake.of(each).describe()))
        files["state/wakes.json"] = json_view("wakes", rows, "wake --help") if rows else None
    return files
