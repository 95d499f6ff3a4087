"""Sending messages, reading them, and answering them."""

from operator import itemgetter

from ledger.features.messages import model
from ledger.features.messages.model import Message
from ledger.kernel.errors import BadInput
from ledger.kernel.model import machine
from ledger.kernel.names import bare_name, subject_of
from ledger.kernel.result import Result
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, indented, one_line
from ledger.kernel.values import JsonObject, present
from ledger.service import listing, needs
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import DURATION, EVIDENCE, FRESH, NAME, argument, option
from ledger.service.projects import retired
from ledger.service.table import operation
from ledger.service.writing import Write, by_name, write_operation
from ledger.storage.replica import clock


@write_operation(
    argument("SEAT", dest="to"),
    argument("TEXT"),
    option("--due DURATION", "Makes it an obligation, which is overdue after this long.", DURATION),
)
def message_send(write: Write, to: str, text: str, due: float | None) -> Result:
    """Send a message to a seat or a person.

    $ ledger message send amai "Review the migration" --due 1h
    """
    to, client = bare_name("seat", to), write.client
    data = present(to=to, text=text, due_seconds=due)
    result = write.submit_unnamed("message.send", data)
    if warning := not result.code and client.read(lambda s: retired(s, to), quietly=True):
        client.notice(warning)
    elif result.accepted and client.read(
        lambda s: s.count("seat:open") and not machine.machine_of(s, to) and to != needs.founder(s)
    ):
        client.notice(Words("Current places no seat {to}. It is read with --as {to}.", to=to))
    return result


@operation(FRESH)
def message_inbox(client: Client) -> Answer:
    """Show what you have not seen or still owe, oldest first. Reading acknowledges nothing.

    $ ledger message inbox --as amai
    """
    actor = client.actor
    found = client.read(lambda state: model.inbox(state, actor))
    rows = [
        {"subject": f"message/{each.name}", "name": each.name, **_described(each, clock.now())}
        for each in found
    ]
    return Answer(
        rows,
        lambda: "\n".join(map(_letter, found)) or f"Nothing waits for {actor}.",
        shown=Shown({row["subject"]: row["version"] for row in rows}, by_name=True),
    )


def _letter(each: Message) -> str:
    due = each.due and f"{'OVERDUE, ' * each.is_overdue(clock.now())}due {clock.relative(each.due)}"
    facts = [f"from {each.sender}", clock.relative(each.sent_at), each.seen_at and "seen", due]
    return f"{each.name}  {', '.join(filter(None, facts))}\n{indented(each.text, '  > ')}"


@write_operation(argument("NAME...", dest="names"))
def message_ack(write: Write, names: list[str]) -> None:
    """Say that you have seen these. One that has a deadline is still owed.

    $ ledger message ack 3f9a2c71d0
    """
    write.submit_all([write.request("message.ack", subject_of("message", n), {}) for n in names])


@write_operation(NAME, argument("[REPLY]"), EVIDENCE)
def message_fulfil(write: Write, name: str, reply: str | None, evidence: list[str]) -> Result:
    """Say that you have done what was asked.

    $ ledger message fulfil 3f9a2c71d0 "Reviewed: one index is missing" --evidence review.md
    """
    if reply and not reply.strip():
        raise BadInput(Words("the reply is blank. Write one, or leave it out."))
    data = present(reply=reply or None)
    return write.submit("message.fulfil", subject_of("message", name), data, evidence=evidence)


message_decline = by_name(
    "message.decline",
    "Say that you will not do it, or withdraw a message of your own.",
    '3f9a2c71d0 --why "I do not know that schema"',
)


def _described(each: Message, now: str) -> JsonObject:
    return each.describe() | {"overdue": each.is_overdue(now)}


def _row(_client: Client, _state: State, subject: Subject, then: str | None) -> JsonObject:
    return _described(Message.of(subject), then or clock.now())


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "FROM": itemgetter("sender"),
    "TO": itemgetter("to"),
    "STATUS": lambda row: row["status"] + " (overdue)" * row["overdue"],
    "DUE": lambda row: listing.when(row["due"]),
    "TEXT": lambda row: one_line(row["text"], 60),
}


message_list = listing.of_work("message", "List who has not seen, or owes, what.", _row, _COLUMNS)
