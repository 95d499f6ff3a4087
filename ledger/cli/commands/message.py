from operator import itemgetter

import click

from ledger.cli import listing, output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import duration_option, evidence_option, fresh_option
from ledger.cli.writing import Write, by_name, writes
from ledger.core.names import bare_name, subject_of
from ledger.core.state import State, Subject
from ledger.core.text import one_line
from ledger.core.values import JsonObject, present
from ledger.model import message, seat
from ledger.model.message import Message
from ledger.replica import clock

SECTION = "Work"


@click.group("message", cls=Group)
def command() -> None:
    """Messages and obligations: sent, seen and fulfilled are separate receipts."""


@command.command()
@click.argument("to", metavar="SEAT")
@click.argument("text")
@duration_option("--due", "Makes it an obligation, which is overdue after this long.")
@writes
def send(write: Write, to: str, text: str, due: float | None) -> None:
    """Send a message to a seat or a person.

    \b
    ledger message send amai "Review the migration" --due 1h
    """
    to, client = bare_name("seat", to), write.app.client
    data = present(to=to, text=text, due_seconds=due)
    result = write.submit_unnamed("message.send", data)
    if result.accepted and client.read(
        lambda s: s.count("seat:open") and not seat.machine_of(s, to)
    ):
        output.VOICE.notice(f"Current places no seat {to}. It is read with --as {to}.")


@command.command()
@fresh_option
@pass_app
def inbox(app: App) -> None:
    """Show what you have not seen or still owe, oldest first. Reading acknowledges nothing.

    \b
    ledger message inbox --as amai
    """
    actor = app.client.actor
    found = app.client.read(lambda state: message.inbox(state, actor))
    rows = [
        {"subject": f"message/{each.name}", "name": each.name, **_described(each, clock.now())}
        for each in found
    ]
    app.answer(rows, lambda: "\n".join(map(_letter, found)) or f"Nothing waits for {actor}.")


def _letter(each: Message) -> str:
    due = each.due and f"{'OVERDUE, ' * each.is_overdue(clock.now())}due {clock.relative(each.due)}"
    facts = [f"from {each.sender}", clock.relative(each.sent_at), each.seen_at and "seen", due]
    return f"{each.name}  {', '.join(filter(None, facts))}\n{output.indented(each.text, '  > ')}"


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@writes
def ack(write: Write, names: tuple[str, ...]) -> None:
    """Say that you have seen these. One that has a deadline is still owed.

    \b
    ledger message ack 3f9a2c71d0
    """
    write.submit_all([write.request("message.ack", subject_of("message", n), {}) for n in names])


@command.command()
@click.argument("name")
@click.argument("reply", required=False)
@evidence_option
@writes
def fulfil(write: Write, name: str, reply: str | None, evidence: tuple[str, ...]) -> None:
    """Say that you have done what was asked.

    \b
    ledger message fulfil 3f9a2c71d0 "Reviewed: one index is missing" --evidence review.md
    """
    data = present(reply=reply or None)
    write.submit("message.fulfil", subject_of("message", name), data, evidence=evidence)


command.add_command(
    by_name(
        "message.decline",
        "Say that you will not do it, or withdraw a message of your own.",
        '3f9a2c71d0 --why "I do not know that schema"',
    )
)


def _described(each: Message, now: str) -> JsonObject:
    return each.describe() | {"overdue": each.is_overdue(now)}


def _row(_app: App, _state: State, subject: Subject, then: str | None) -> JsonObject:
    return _described(Message.of(subject), then or clock.now())


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "FROM": itemgetter("sender"),
    "TO": itemgetter("to"),
    "STATUS": lambda row: row["status"] + " (overdue)" * row["overdue"],
    "DUE": lambda row: listing.when(row["due"]),
    "TEXT": lambda row: one_line(row["text"], 60),
}
command.add_command(
    listing.of_work("message", "List who has not seen, or owes, what.", _row, _COLUMNS)
)
