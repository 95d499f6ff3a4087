"""Facts in the console: their values and doubts, and the forms that change and settle them."""

from collections.abc import Iterator

from ledger.features.facts import doubts, model
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, shown
from ledger.kernel.values import JsonObject, encode
from ledger.service import panels
from ledger.service.panels import (
    NAME,
    NEEDED_REASON,
    REASON,
    Card,
    Cell,
    Field,
    Form,
    Page,
    Panel,
    cells,
)
from ledger.storage.replica import clock

OPERATIONS = ("fact_set", "fact_unset", "fact_confirm", "fact_allow")
_VALUE = Field("value", Words("Value"), required=True, style="text")


def card(page: Page, fact: Subject) -> Card | None:
    if not fact.subject.startswith("fact/"):
        return None
    value, title = fact.fields.get("value"), Cell(fact.name, fact.subject)
    field = _VALUE._replace(value=value or "")
    if "value" in fact.fields and not isinstance(value, str):
        field = Field("value_json", Words("Value, as JSON"), encode(value), True, "json")
    seen = {"name": fact.name, "expect": fact.version}
    change = Form(Words("Change"), "fact_set", seen, [field, NEEDED_REASON], True, True, edits=True)
    if "value" not in fact.fields:
        use = [Cell(n, f"fact/{n}") for n in filter(None, [fact.fields.get("use")])]
        marks = [*_marks(page, fact), Cell(Words("retired"), tone="faded")]
        return Card(title, marks, [(Words("Use instead"), use)], [change])
    vouched = doubts.last_vouched(page.state, fact)
    details = [
        (_VALUE.label, [Cell(panels.as_text(value))]),
        *panels.what_moved(page.state, fact.fields.get("cites", {})),
        (Words("Vouched for by"), [Cell(vouched["by"]), *cells(vouched["at"])]),
    ]
    settling = [*_settle_disputes(page, fact, seen), *_settle_twins(page, fact, seen)]
    forms = [
        *settling,
        change._replace(is_main=not settling),
        Form(Words("It still holds"), "fact_confirm", seen, [REASON]),
        Form(Words("Retire"), "fact_unset", seen, [NEEDED_REASON], shows_impact=True),
    ]
    if fact.meaning_version > 1:
        seat = panels.seat_field(page.state, "seat", Words("Seat"), required=True)
        forms.append(
            Form(
                Words("Allow the old value"),
                "fact_allow",
                {"name": fact.name},
                [seat, NEEDED_REASON],
            )
        )
    return Card(title, _marks(page, fact), details, forms)


def _settle_disputes(page: Page, fact: Subject, seen: JsonObject) -> Iterator[Form]:
    check = model.check(page.state, fact.name)
    for value in {
        encode(e["value"]): e["value"] for e in check.get("disputes", {}).values()
    }.values():
        label = Words("Change it to {value}", value=shown(value, 30))
        yield Form(
            label,
            "fact_set",
            seen | {"value_json": encode(value)},
            [NEEDED_REASON],
            shows_impact=True,
        )
    if check.get("disputes"):
        label = Words("It goes back and forth")
        yield Form(label, "fact_confirm", seen | {"toggles": True}, [REASON])


def _settle_twins(page: Page, fact: Subject, seen: JsonObject) -> Iterator[Form]:
    for other in (n.other for n in page.needs if n.kind == "twin" and n.subject == fact.subject):
        merge = Words("Retire it, and use {other}", other=other)
        yield Form(merge, "fact_unset", seen | {"use": other}, [NEEDED_REASON], shows_impact=True)
        apart = Words("It differs from {other}", other=other)
        yield Form(apart, "fact_confirm", seen | {"differs_from": [other]}, [REASON])


def _marks(page: Page, fact: Subject) -> list[Cell]:
    is_doubted = bool(doubts.of(page.state, fact, clock.now()))
    doubt = [Cell(Words("doubted"), tone="warning")] * is_doubted
    return [
        *doubt,
        Cell(Words("version {version}", version=fact.version)),
        *panels.project_of(fact.fields),
    ]


def _facts(page: Page) -> Iterator[Panel]:
    def row(fact: Subject) -> Card:
        value = [("", [Cell(panels.preview(fact.fields["value"]))])]
        return Card(Cell(fact.name, fact.subject), _marks(page, fact), value)

    every = page.state.subjects("fact/")
    standing = (each for each in every if "value" in each.fields and page.has(each.fields))
    fields = [NAME, _VALUE, panels.project_field(page), REASON]
    add = Form(Words("Add a fact"), "fact_set", {"expect": 0}, fields, is_main=True)
    yield page.cards(Words("Facts"), standing, row, forms=[add], layout="grid")


PAGES = {"facts": _facts}
