"""Messages in `status`, the brief, `revert`, the news and the console."""

from collections.abc import Iterator

from ledger.features.messages import model
from ledger.features.messages.model import Message
from ledger.kernel.entry import Entry
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, quoted, term
from ledger.service import panels
from ledger.service.client import Client
from ledger.service.extension_types import Changed, Event, Inverse, Part, Reading, Section
from ledger.service.needs import Need
from ledger.service.panels import NEEDED_REASON, Card, Cell, Field, Form, Page, Panel, cells
from ledger.storage.index.index import Index
from ledger.storage.replica import clock


def status(_client: Client, state: Index) -> list[Section]:
    return [Section("overdue", [each.name for each in model.overdue(state, clock.now())], [])]


def brief(reading: Reading) -> list[Part]:
    state, seat, now = reading.state, reading.seat, reading.now
    inbox = model.inbox(state, seat)
    owed = {
        f"message/{each.name}": f"{each.name}, to {each.sender}, "
        f"{'OVERDUE since' if each.is_overdue(now) else 'by'} "
        f"{clock.local(str(each.due), 'minutes')}: {each.text}"
        for each in sorted(inbox, key=lambda each: each.due or "")
        if each.owed
    }
    unseen = {
        f"message/{each.name}": f"{each.name}, from {each.sender}: {each.text}"
        for each in inbox
        if not each.owed
    }
    return [
        Part.of(rank, title, [*found.values()], "ledger message inbox")._replace(shows=[*found])
        for rank, title, found in ((40, "You owe", owed), (41, "Unseen messages", unseen))
    ]


def revert(change: Changed) -> Inverse:
    return "Its reader may have seen it. Send another." if change.type == "message" else None


def news(state: Index, entry: Entry, seat: str) -> Event | None:
    sent = model.Message.read(state, entry.intent.subject)
    if entry.intent.kind == "message.send":
        return _arrival(sent, entry) if seat == sent.to and sent.status == model.SENT else None
    if seat == sent.to and entry.intent.actor == sent.sender:
        return Event(entry.intent.subject, "was withdrawn by its sender", sent.reply)
    happened = f"was {sent.status}. You had written {quoted(sent.text, 80)}"
    return Event(entry.intent.subject, happened, sent.reply) if seat == sent.sender else None


def _arrival(sent: Message, entry: Entry) -> Event:
    """It stops its recipient until that has read or acknowledged it."""
    due = f", due {clock.local(sent.due, 'minutes')}" if sent.due else ""
    rest = f"; all of it: ledger show {entry.intent.subject}" * (len(sent.text) > 500)
    happened = f"is for you{due} (ledger message ack|fulfil {sent.name}{rest})"
    return Event(entry.intent.subject, happened, sent.text, stops=True, rouses=True)


def needs(_client: Client, state: Index, person: str) -> Iterator[Need]:
    for each in model.inbox(state, person):
        subject = f"message/{each.name}"
        headline = Words("{sender} asks {person}", sender=each.sender, person=person)
        answer = f'ledger message fulfil {each.name} "…"'
        yield Need("question", subject, headline, answer, f"asked:{subject}", each.text)
    for each in model.overdue(state, clock.now()):
        subject = f"message/{each.name}"
        seen = Words("seen") if each.seen_at else Words("not yet seen")
        headline = Words(
            "Overdue, and {seen}: {to} owes {sender} {subject}",
            seen=seen,
            to=each.to,
            sender=each.sender,
            subject=subject,
        )
        answer = f'ledger message send {each.to} "…"'
        yield Need("overdue", subject, headline, answer, subject, each.text)


OPERATIONS = ("message_send", "message_ack", "message_fulfil", "message_decline")


def card(page: Page, subject: Subject) -> Card:
    message, state, client = Message.of(subject), page.state, page.client
    marks = [Cell(term(message.status), tone="plain")]
    marks += [Cell(Words("overdue"), tone="bad")] * message.is_overdue(clock.now())
    marks += [Cell(f"{message.sender} → {message.to}"), *cells(message.sent_at)]
    details = [
        (Words("Due"), cells(message.due)),
        (Words("Reply"), cells(message.reply)),
        (Words("Evidence"), panels.evidence(state, message.evidence)),
    ]
    title = Cell(panels.as_text(message.text), subject.subject)
    return Card(title, marks, details, _forms(client, message))


def _forms(client: Client, message: Message) -> list[Form]:
    named = {"name": message.name}
    decline = Form(Words("Decline"), "message_decline", named, [NEEDED_REASON])
    if message.closed:
        return [message_to(message.sender)] * (message.to == client.named_actor)
    if message.to != client.named_actor:
        withdraw = decline._replace(label=Words("Withdraw"))
        return [message_to(message.to), *[withdraw] * (message.sender == client.named_actor)]
    reply = Field("reply", Words("Reply"), required=True, style="text")
    seen = Form(Words("Mark as seen"), "message_ack", {"name": [message.name]})
    answer = Form(Words("Reply"), "message_fulfil", named, [reply], is_main=True)
    return [answer, decline, *[seen] * (message.status == model.SENT)]


def _open(page: Page) -> Iterator[Panel]:
    to = panels.seat_field(page.state, "seat", Words("To"), required=True)
    text = Field("text", Words("Message"), required=True, style="text")
    yield page.cards(
        Words("Open messages"),
        page.state.tagged("message:open"),
        page.card,
        forms=[Form(Words("Send a message"), "message_send", {}, [to, text])],
    )


def _unanswered(page: Page) -> Iterator[Panel]:
    """Marking a message as seen takes it off the needs, but it can still be answered."""
    query = (
        "SELECT subject FROM subjects WHERE subject BETWEEN 'message/' AND 'message0'"
        " AND instr(CAST(fields AS TEXT), ?) ORDER BY born DESC"
    )
    likely = (
        page.state.get(name) for (name,) in page.state.db.execute(query, ('"status":"seen"',))
    )
    found = (
        each
        for each in likely
        if each and each.fields["to"] == page.client.named_actor and "due" not in each.fields
    )
    title = Words("Seen, and not answered")
    yield page.briefly().cards(title, found, page.card, rank=95)


PAGES = {"seats": _open, "needs": _unanswered}


def message_to(seat: str) -> Form:
    text = Field("text", Words("Message"), required=True, style="text")
    return Form(Words("Message {seat}", seat=seat), "message_send", {"seat": seat}, [text])
