"""A message. With a deadline it is an obligation, and is owed until fulfilled or declined."""

from typing import NamedTuple

from ledger.kernel.model.tagging import Tags, open_or_finished
from ledger.kernel.state import State, Subject, required, row_fields
from ledger.kernel.values import JsonObject
from ledger.kernel.views import Files, json_view, kept_rows

SENT = "sent"
SEEN = "seen"
FULFILLED = "fulfilled"
DECLINED = "declined"

OWED = "message:owed"
"""Every open obligation, soonest due first."""
UNSEEN = "message:unseen"


class Message(NamedTuple):
    name: str
    version: int
    status: str
    sender: str
    to: str
    text: str
    sent_at: str
    due: str | None = None
    seen_at: str | None = None
    closed_at: str | None = None
    closed_by: str | None = None
    reply: str | None = None
    evidence: list[str] | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Message":
        return subject.as_tuple(cls)

    @classmethod
    def read(cls, state: State, subject: str) -> "Message":
        return cls.of(required(state, subject))

    @property
    def closed(self) -> bool:
        return self.status in (FULFILLED, DECLINED)

    @property
    def owed(self) -> bool:
        return self.due is not None and not self.closed

    @property
    def finished(self) -> bool:
        return self.status != SENT and not self.owed

    def is_overdue(self, now: str) -> bool:
        return self.owed and str(self.due) <= now

    def describe(self) -> JsonObject:
        return row_fields(self) | {"evidence": self.evidence or []}


def tags(subject: Subject) -> Tags:
    message = Message.of(subject)
    found = open_or_finished(subject, message.finished)
    if not message.finished:
        found[_inbox_of(message.to)] = f"{subject.created_seq:012d}"
    if message.status == SENT:
        found[UNSEEN] = ""
    if message.owed:
        found[OWED] = str(message.due)
    return found


def _inbox_of(seat: str) -> str:
    return f"message:inbox:{seat}"


def inbox(state: State, seat: str) -> list[Message]:
    """What `seat` has not seen or still owes, oldest first."""
    return [Message.of(each) for each in state.tagged(_inbox_of(seat))]


def overdue(state: State, now: str) -> list[Message]:
    """List the overdue messages, longest overdue first."""
    return [m for m in map(Message.of, state.tagged(OWED)) if m.is_overdue(now)]


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(kept_rows(state, "message", lambda subject: Message.of(subject).describe()))
    return {"state/messages.json": json_view("messages", rows, "message --help") if rows else None}
