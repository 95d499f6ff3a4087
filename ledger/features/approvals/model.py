"""An approval: permission to run one command once, while what it cites still holds."""

from typing import NamedTuple

from ledger.kernel.model import cites, machine
from ledger.kernel.model.policy import Policy, closest
from ledger.kernel.model.tagging import Tags, cite_tags, open_or_finished
from ledger.kernel.rules import signatures
from ledger.kernel.state import State, Subject, required, row_fields
from ledger.kernel.values import JsonObject
from ledger.kernel.views import Files, json_view, kept_rows

PENDING = "pending"
GRANTED = "granted"
DENIED = "denied"
USED = "used"
EXPIRED = "expired"
STALE = "stale"
"""This and `expired` are stored late: see `Approval.standing`."""
ANSWERS = ("approval.grant", "approval.deny")
_TERMS = ("asker", "text", "command", "cites", "quorum")


class Approval(NamedTuple):
    name: str
    version: int
    status: str
    text: str
    asker: str
    machine: str
    quorum: int
    granted_by: list[str]
    command: list[str] | None = None
    denied_by: str | None = None
    expires: str | None = None
    used_by: str | None = None
    """The name of the effect that used it."""
    cites: dict[str, int] | None = None
    meta: JsonObject | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Approval":
        return subject.as_tuple(cls)

    @classmethod
    def read(cls, state: State, subject: str) -> "Approval":
        return cls.of(required(state, subject))

    @property
    def subject(self) -> str:
        return f"approval/{self.name}"

    @property
    def finished(self) -> bool:
        """Whether it can no longer be granted or used.

        One with no command is finished once granted.
        """
        return self.status != PENDING and not (self.status == GRANTED and self.command)

    def has_expired(self, now: str) -> bool:
        return self.expires is not None and self.expires <= now

    def standing(self, state: State, now: str) -> str:
        """Return its effective status, taking expiry and stale cites into account."""
        if self.status not in (PENDING, GRANTED):
            return self.status
        if self.has_expired(now):
            return EXPIRED
        return STALE if cites.moved(state, self.cites) else self.status

    def listed(self, state: State, now: str) -> JsonObject:
        """Its row for a reader at `now`. Expiry writes no entry, so the stored status may lag."""
        standing = self.standing(state, now)
        status = EXPIRED if standing == EXPIRED and not self.finished else self.status
        return self.describe(state) | {"status": status, "standing": standing}

    def clock_for(self, actor: str, state: State, now: str) -> str:
        """The time that `actor` holds its deadline to. Another's allows for clocks that differ."""
        return now if actor == self.asker else machine.slowest_clock(state, now)

    def describe(self, state: State) -> JsonObject:
        stale = [] if self.finished else cites.moved(state, self.cites)
        return row_fields(self) | {"cites": self.cites or {}, "stale": stale}


def tags(subject: Subject) -> Tags:
    approval = Approval.of(subject)
    found = open_or_finished(subject, approval.finished)
    return found if approval.finished else found | cite_tags(subject)


def pending(state: State, now: str) -> list[Approval]:
    """List the approvals that could be granted now."""
    approvals = map(Approval.of, state.tagged("approval:open"))
    return [approval for approval in approvals if approval.standing(state, now) == PENDING]


def terms(state: State, subject: str) -> JsonObject | None:
    """What a grant agrees to. The deadline is left out, since a rescue works it out anew."""
    found = state.get(subject)
    return {name: found.fields[name] for name in _TERMS if name in found.fields} if found else None


def signed_by(state: State, subject: str) -> dict[str, str]:
    """For each actor whose grant or denial was signed, the fingerprint of the key."""
    answers = (e for e in state.history(subject) if e.intent.kind in ANSWERS and e.receipt.changes)
    return {e.intent.principal: key for e in answers if (key := signatures.signer(e))}


def granters(state: State, name: str) -> list[str] | None:
    """Patterns of who may grant, or None for anyone."""
    listed = Policy(Policy.read(state).section("approvals")).matching("granters", name)
    patterns: list[str] | None = closest(listed, name)
    return patterns


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(kept_rows(state, "approval", lambda subject: Approval.of(subject).describe(state)))
    return {
        "state/approvals.json": json_view("approvals", rows, "approval --help") if rows else None
    }
