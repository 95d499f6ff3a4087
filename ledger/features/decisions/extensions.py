"""Decisions in the brief, `revert` and the console."""

from collections.abc import Iterator

from ledger.features.decisions import model as decision
from ledger.kernel.text import Words, quoted, term
from ledger.kernel.values import present
from ledger.service.extension_types import Changed, Inverse, Part, Reading, undo
from ledger.service.panels import Card, Cell, Page, Panel, preview


def revert(change: Changed) -> Inverse:
    if change.type != "decision":
        return None
    if not (was := change.was):
        return undo("decision.withdraw")
    kept = present(chose=was.get("chose"), rejected=was.get("rejected"))
    return undo("decision.make", kept, was.get("cites"))


def brief(reading: Reading) -> list[Part]:
    from ledger.features.decisions.model import in_words

    cited = reading.relied_on("decision")
    items = [
        f"{each.name} (version {each.version}, by {each.fields['by']}): "
        + ("withdrawn" if each.fields.get("retired") else quoted(in_words(each), 500))
        for each in cited
    ]
    shows = [each.subject for each in cited]
    return [Part(13, "Decisions that your work cites", items, "ledger decide list", shows=shows)]


def _latest(page: Page) -> Iterator[Panel]:
    yield page.cards(
        Words("Decisions"),
        page.state.tagged(decision.MADE, reverse=True),
        lambda each: Card(
            Cell(each.name, each.subject),
            [Cell(each.fields["by"])],
            [(term("chose"), [Cell(preview(each.fields["chose"]))])],
        ),
        rank=60,
    )


PAGES = {"facts": _latest}
