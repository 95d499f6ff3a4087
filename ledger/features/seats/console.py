"""Seats in the console: who is alive, what each is doing, and what stops it."""

from collections.abc import Iterator

from ledger.features.holds import model as hold
from ledger.features.holds.console import hold_seat
from ledger.features.messages.extensions import message_to
from ledger.features.plan import model as task
from ledger.features.plan.console import standing
from ledger.features.seats import activity
from ledger.kernel import names
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, one_line
from ledger.kernel.values import JsonObject
from ledger.service import panels
from ledger.service.panels import NEEDED_REASON, Card, Cell, Form, Page, Panel, cells

_HANDED_ON = 3
"""The most tasks that a seat's card offers to hand on at a time."""


def card(page: Page, seat: Subject) -> Card:
    return named(page, seat.name)


def named(page: Page, name: str) -> Card:
    """Whoever holds a task or works under the gate has a card, even with no seat placed."""
    state, present = page.state, page.once(activity.everyone).get(name)
    seat = state.get(f"seat/{name}")
    fields = seat.fields if seat else {}
    marks = [Cell(fields.get("machine") or Words("not placed"))]
    marks += [Cell(Words("retired"), tone="faded")] * ("retired" in fields)
    marks += [Cell(Words("on hold"), tone="bad")] * any(hold.on_seat(state, name))
    marks += [
        m for each in fields.get("projects", ()) for m in panels.project_of({"project": each})
    ]
    denial = activity.standing_denial(state, present) if present else None
    active = cells(present and present.last_active) or [Cell(Words("never"))]
    details = [
        *_work(page, name),
        (Words("Stopped"), _stopped(denial) if denial else []),
        (Words("Last active"), active),
        *panels.lately(page, "actor", name, 2),
        ("", [Cell(Words("All that it did"), f"history?seat={name}")]),
    ]
    forms = [*_hand_on(page, name), *_allow(name, denial), message_to(name), *hold_seat(page, name)]
    return Card(Cell(name, f"seat/{name}"), marks, details, forms)


def _work(page: Page, seat: str) -> panels.Details:
    state, busy = page.state, task.occupation(page.state, seat)
    said = [Cell(Words("No task"))]
    if busy:
        said = [Cell(panels.preview(busy.title), busy.subject), *standing(state, busy)]
    if (others := state.count(task.held_by(seat)) - 1) > 0:
        said.append(Cell(Words("and {others} more open", others=others), f"seat/{seat}"))
    return [("", said)]


def _stopped(denial: JsonObject) -> list[Cell]:
    cause = Words("on hold") if denial["cause"] == "hold" else activity.CAUSES.get(denial["cause"])
    about = [panels.link(denial["subject"])] * ("/" in denial["subject"])
    return [Cell(cause or Words(denial["cause"]), tone="bad"), *about, *cells(denial["since"])]


def _hand_on(page: Page, seat: str) -> Iterator[Form]:
    if not any(n.kind == "silent" and n.subject == f"seat/{seat}" for n in page.needs):
        return
    to = panels.seat_field(page.state, "seat", Words("Hand it to"), required=True)
    for each in list(page.state.tagged(task.held_by(seat)))[:_HANDED_ON]:
        title, given = (
            one_line(each.fields["title"], 20),
            {"name": each.name, "expect": each.version},
        )
        label = Words("Hand on “{title}”", title=title)
        yield Form(label, "task_assign", given, [to, NEEDED_REASON], is_main=True)


def _allow(seat: str, denial: JsonObject | None) -> Iterator[Form]:
    if denial and denial["cause"] in ("copy", "value"):
        given = {"name": names.name_of(denial["subject"]), "seat": seat}
        yield Form(Words("Allow the old value"), "fact_allow", given, [NEEDED_REASON])


def _seats(page: Page) -> Iterator[Panel]:
    none = Words("No seat is placed: ledger seat place NAME MACHINE")
    found = page.once(activity.everyone)
    yield page.cards(
        Words("Seats"), found, lambda name: named(page, name), layout="grid", rank=0, empty=none
    )


PAGES = {"seats": _seats}
