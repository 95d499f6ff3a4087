"""Holds in the console: those that stand, and the forms that set and lift one."""

from collections.abc import Iterator

from ledger.features.holds import model
from ledger.kernel.model import project
from ledger.kernel.state import Subject
from ledger.kernel.text import Words
from ledger.kernel.values import JsonObject
from ledger.service.panels import NEEDED_REASON, REASON, Card, Cell, Form, Page, Panel, cells

OPERATIONS = ("hold_set", "hold_lift")


def _hold(page: Page, label: Words, name: str, scope: JsonObject) -> list[Form]:
    """Each scope has one name, so there is no form while its hold stands."""
    found = page.state.get(f"hold/{name}")
    if found and "lifted_at" not in found.fields:
        return []
    given = {"name": name, "expect": found.version if found else 0} | scope
    note = Words("Each seat is stopped at its next action, until you lift the hold.")
    return [Form(label, "hold_set", given, [NEEDED_REASON], note=note)]


def _lift(hold: Subject) -> Form:
    given = {"name": hold.name, "expect": hold.version}
    return Form(Words("Lift the hold"), "hold_lift", given, [REASON], is_main=True)


def hold_seat(page: Page, seat: str) -> list[Form]:
    own = [each for each in model.standing(page.state) if each.name == f"seat.{seat}"]
    return [*map(_lift, own), *_hold(page, Words("Hold"), f"seat.{seat}", {"seat": [seat]})]


def _hold_project(page: Page, name: str) -> list[Form]:
    label = Words("Hold the project {name}", name=name)
    return _hold(page, label, f"project.{name}", {"project": name})


def card(page: Page, hold: Subject) -> Card:
    fields, is_lifted = hold.fields, "lifted_at" in hold.fields
    mark = Cell(Words("lifted"), tone="faded") if is_lifted else Cell(Words("on hold"), tone="bad")
    seats = [] if is_lifted else model.covered(page.state, fields)
    details = [(REASON.label, cells(fields["reason"])), (Words("Seats"), cells(seats))]
    marks = [mark, Cell(fields["by"]), *cells(fields["at"])]
    return Card(
        Cell(model.scope(fields), hold.subject), marks, details, [_lift(hold)] * (not is_lifted)
    )


def _standing(page: Page, forms: list[Form], rank: int) -> Panel:
    return page.cards(Words("Holds"), model.standing(page.state), page.card, forms=forms, rank=rank)


def _fleet(page: Page) -> Iterator[Panel]:
    forms = _hold(page, Words("Hold every seat"), "fleet", {})
    forms += [form for name in project.known(page.state) for form in _hold_project(page, name)]
    yield _standing(page, forms, 0)


def _needs(page: Page) -> Iterator[Panel]:
    yield _standing(page, [], 90)


PAGES = {"fleet": _fleet, "needs": _needs}
