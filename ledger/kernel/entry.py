"""An entry: one line of the log, holding an intent and the receipt with its verdict."""

from typing import NamedTuple

from ledger.kernel import moments
from ledger.kernel.intent import Intent
from ledger.kernel.values import Json, JsonObject, decode, present, same

REVISION = 3
"""The newest revision of format, rules and views that this release knows.

A ledger stays at its own until it is upgraded, so a rule or view that differs asks `state.head.v`.
"""


ACCEPTED = "accepted"
REJECTED = "rejected"
_CHANGE_TYPES = (str, int, dict, list)


class Change(NamedTuple):
    subject: str
    version: int
    set: JsonObject
    unset: tuple[str, ...] = ()
    minor: bool = False
    """The subject's meaning stays, so cites of it go on holding."""

    def to_json(self) -> JsonObject:
        stored: JsonObject = {"subject": self.subject, "version": self.version, "set": self.set}
        if self.unset:
            stored["unset"] = list(self.unset)
        if self.minor:
            stored["minor"] = True
        return stored

    @classmethod
    def from_json(cls, raw: Json) -> "Change":
        if type(raw) is dict:
            subject, version = raw.get("subject"), raw.get("version")
            values, unset = raw.get("set", {}), raw.get("unset", [])
            if (type(subject), type(version), type(values), type(unset)) == _CHANGE_TYPES:
                names = tuple(map(str, unset)) if unset else ()
                return cls(raw["subject"], raw["version"], values, names, raw.get("minor") is True)
        raise ValueError("a change is malformed")


class Receipt(NamedTuple):
    status: str
    changes: tuple[Change, ...] = ()
    code: str | None = None
    message: str | None = None
    passed: tuple[str, ...] = ()
    duplicate_of: int | None = None
    """The seq of the entry that already answered this idempotency key."""

    @property
    def accepted(self) -> bool:
        return self.status == ACCEPTED

    def changes_the_same(self, other: "Receipt") -> bool:
        pairs = zip(self.changes, other.changes, strict=False)
        return self.changes == other.changes and all(same(a.set, b.set) for a, b in pairs)

    def to_json(self) -> JsonObject:
        if self.accepted:
            stored = {"status": self.status, "changes": list(map(Change.to_json, self.changes))}
            return stored | {"duplicate_of": self.duplicate_of} if self.duplicate_of else stored
        return present(
            status=self.status, code=self.code, message=self.message, passed=list(self.passed)
        )

    @classmethod
    def from_json(cls, raw: Json) -> "Receipt":
        """Read a stored receipt. Raises ValueError."""
        if type(raw) is dict:
            status, changes = raw.get("status"), raw.get("changes", [])
            first = raw.get("duplicate_of")
            if (
                status == ACCEPTED
                and type(changes) is list
                and (first is None or type(first) is int)
            ):
                return cls(status, tuple(map(Change.from_json, changes)), None, None, (), first)
            passed = raw.get("passed", [])
            if status == REJECTED and not changes and type(passed) is list:
                code, message = str(raw.get("code")), str(raw.get("message"))
                return cls(status, (), code, message, tuple(map(str, passed)))
        raise ValueError("the receipt is malformed")


class Head(NamedTuple):
    """The position of a log's last entry."""

    seq: int = 0
    sha256: str = "0" * 64
    at: str = ""
    epoch: int = 0
    v: int = 0


class Entry(NamedTuple):
    v: int
    seq: int
    epoch: int
    at: str
    clock: str | None
    prev: str
    intent: Intent
    receipt: Receipt
    sha256: str = ""
    line: bytes = b""
    """The stored bytes, without the newline."""

    @property
    def head(self) -> Head:
        return Head(self.seq, self.sha256, self.at, self.epoch, self.v)

    @property
    def now(self) -> str:
        """What the writer's clock showed. Deadlines use this, since `at` never goes back."""
        return self.clock or self.at

    @property
    def happened(self) -> str:
        """When it happened: by its own clock, or by the source's for an imported intent.

        This is the time to show. `at` would repeat an earlier entry's wrong date.
        """
        original = (self.intent.origin or {}).get("at")
        return str(original) if moments.is_stamp(original) else self.now

    def carry_rejection(self, intent: Intent) -> Intent:
        """`intent` with this entry's rejection, which the rules will repeat and not reconsider."""
        refused = {"code": str(self.receipt.code), "message": str(self.receipt.message)}
        return intent._replace(refused=refused)

    def to_json(self) -> JsonObject:
        return present(
            v=self.v,
            seq=self.seq,
            epoch=self.epoch,
            at=self.at,
            clock=self.clock,
            prev=self.prev,
            intent=self.intent.to_json(),
            receipt=self.receipt.to_json(),
            sha256=self.sha256 or None,
        )

    @classmethod
    def from_line(cls, line: bytes) -> "Entry":
        """Read a line's fields, without checking its hash. Raises ValueError."""
        try:
            raw = decode(line.decode())
        except (ValueError, RecursionError):
            raise ValueError("the line is not JSON") from None
        if type(raw) is not dict or "sha256" not in raw:
            raise ValueError("the line is not an entry")
        v, seq, epoch = raw.get("v"), raw.get("seq"), raw.get("epoch")
        at, clock, prev = raw.get("at"), raw.get("clock"), raw.get("prev")
        if not (type(v) is int and type(seq) is int and type(epoch) is int):
            raise ValueError("v, seq or epoch is not a whole number")
        if not moments.is_stamp(at) or not (clock is None or moments.is_stamp(clock)):
            raise ValueError("the time is malformed")
        intent, receipt = Intent.from_json(raw.get("intent")), Receipt.from_json(raw.get("receipt"))
        return cls(v, seq, epoch, str(at), clock, str(prev), intent, receipt, raw["sha256"], line)
