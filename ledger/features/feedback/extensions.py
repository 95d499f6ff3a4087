"""Feedback in the brief, `revert` and the console."""

from collections.abc import Iterator

from ledger.features.feedback import model as feedback
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, term
from ledger.service.extension_types import Changed, Inverse, Part, Reading, undo
from ledger.service.panels import Card, Cell, Page, Panel, Tone, link, preview


def brief(reading: Reading) -> list[Part]:
    state, seat = reading.state, reading.seat
    given = [each.fields for each in state.tagged(feedback.severe(seat), limit=5, reverse=True)]
    items = [
        f"{fields['severity']} ({feedback.grade(fields['severity'])}), from {fields['by']} "
        f"on {fields['about']}: {fields['text']}"
        for fields in given
    ]
    more = state.count(feedback.severe(seat)) - len(items)
    return [Part(45, "Severe feedback", items, "ledger log --kind feedback.give", more)]


def revert(change: Changed) -> Inverse:
    return undo("feedback.withdraw") if change.type == "feedback" and not change.was else None


def _row(given: Subject) -> Card:
    fields, severity = given.fields, given.fields["severity"]
    tone: Tone = "bad" if severity >= feedback.SEVERE else "warning" if severity else "good"
    grade = Cell(term(feedback.grade(severity)), tone=tone)
    marks = [grade, Cell(fields["seat"]), link(fields["about"])]
    return Card(Cell(preview(fields["text"]), given.subject), marks)


def _latest(page: Page) -> Iterator[Panel]:
    found = page.state.tagged(feedback.GIVEN, reverse=True)
    yield page.cards(Words("Feedback"), found, _row, rank=80)


PAGES = {"seats": _latest}
