"""Messages: sent, seen and fulfilled are separate receipts."""

from ledger.features.messages.model import DECLINED, FULFILLED, SEEN, SENT, Message
from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.rules import record
from ledger.kernel.rules.verdict import Kind, Refusal, Verdict, edit, last_change, refusal
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import Json


def send(intent: Intent, _state: State, now: str) -> Verdict:
    data, to = intent.data, names.bare("seat", intent.data["to"])
    if not names.is_name(to):
        return refusal("invalid", f"{shown(data['to'])} is nobody's name: {names.RULE}")
    due = moments.after(now, data["due_seconds"]) if "due_seconds" in data else None
    fields = {"to": to, "text": data["text"], "due": due, "status": SENT, "sent_at": now}
    return [edit(intent.subject, **fields, sender=intent.actor)]


def ack(intent: Intent, state: State, now: str) -> Verdict:
    message = Message.read(state, intent.subject)
    status = SEEN if message.status == SENT else message.status
    return _unless_addressed(message, intent) or [
        edit(intent.subject, minor=True, status=status, seen_at=message.seen_at or now)
    ]


def fulfil(intent: Intent, state: State, now: str) -> Verdict:
    message, evidence = Message.read(state, intent.subject), record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    answer = {"reply": intent.data.get("reply"), "evidence": evidence or None}
    return _unless_addressed(message, intent) or _close(
        message, intent, state, now, status=FULFILLED, **answer
    )


def decline(intent: Intent, state: State, now: str) -> Verdict:
    message = Message.read(state, intent.subject)
    objection = None if intent.actor == message.sender else _unless_addressed(message, intent)
    return objection or _close(message, intent, state, now, status=DECLINED, reply=intent.why)


def _close(message: Message, intent: Intent, state: State, now: str, **fields: Json) -> Verdict:
    if message.closed:
        return refusal(
            "bad-transition",
            f"{intent.subject} is {message.status} already",
            last_change(state, intent.subject),
            "To say more, send a new one: ledger message send SEAT TEXT",
        )
    seen_at = message.seen_at or (now if intent.actor == message.to else None)
    return [edit(intent.subject, **fields, seen_at=seen_at, closed_at=now, closed_by=intent.actor)]


def _unless_addressed(message: Message, intent: Intent) -> Refusal | None:
    if intent.actor == message.to:
        return None
    return refusal(
        "not-owner",
        f"{intent.subject} is from {message.sender} to {message.to}, not to {intent.actor}",
        f"Leave it to {message.to}. Yours are in: ledger message inbox",
    )


KINDS = {
    "message.send": Kind(send, "message", "new", stops=True),
    "message.ack": Kind(ack, "message"),
    "message.fulfil": Kind(fulfil, "message"),
    "message.decline": Kind(decline, "message", needs_why=True),
}
