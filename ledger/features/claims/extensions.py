"""File claims in the brief and the console."""

from collections.abc import Iterator

from ledger.features.claims import model
from ledger.kernel.text import Words
from ledger.service.extension_types import Part, Reading
from ledger.service.panels import Card, Cell, Page, Panel, as_text, cells
from ledger.storage.replica import clock


def brief(reading: Reading) -> list[Part]:
    state, seat, now = reading.state, reading.seat, reading.now
    held = (each for each in model.of(state.get(f"claim/{seat}")) if each.expires > now)
    items = [f"{c.path} in {c.project}, until {clock.local(c.expires, 'minutes')}" for c in held]
    return [Part.of(66, "Files that you claim", items, "ledger claim list")]


def _row(each: model.Claim) -> Card:
    marks = [Cell(Words("claim lapsed"), tone="warning")] * (each.expires <= clock.now())
    marks += [Cell(each.seat), Cell(as_text(each.project))]
    return Card(
        Cell(as_text(each.path), f"claim/{each.seat}"),
        marks,
        [(Words("Until"), cells(each.expires))],
    )


def _claims(page: Page) -> Iterator[Panel]:
    found = sorted(model.logged(page.state), key=lambda each: each.expires, reverse=True)
    yield page.cards(Words("File claims"), found, _row, layout="grid")


PAGES = {"seats": _claims}
