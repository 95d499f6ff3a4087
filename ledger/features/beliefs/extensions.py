"""Beliefs in `status`, the brief, `verify`, the alerts and the console."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING

from ledger.features.beliefs import descriptions, divergence, model
from ledger.features.beliefs.model import Support
from ledger.kernel import moments
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, some, term
from ledger.service.client import Client
from ledger.service.extension_types import LISTED, Part, Reading, Section
from ledger.service.needs import Need
from ledger.service.panels import Card, Cell, Graph, Node, Page, Panel, Tone, as_text, preview
from ledger.storage.index.index import Index

if TYPE_CHECKING:
    from ledger.maintenance.verify import Finding

_LISTED = 10
_WITHDRAWN_SECONDS = 7 * 86400
_NODES = 120


def status(_client: Client, state: Index) -> list[Section]:
    if not state.tags(model.HELD_BY):
        return [Section("diverging", {}, [])]
    found = divergence.disputes(state)
    value = {
        topic: {stance: divergence.seats_of(held) for stance, held in sides.items()}
        for topic, sides in found.items()
    }
    return [Section("diverging", value, [])]


def needs(_client: Client, state: Index, _person: str) -> Iterator[Need]:
    """Its alert comes again whenever a newer belief joins the dispute."""
    for topic, sides in divergence.disputes(state).items() if state.tags(model.HELD_BY) else ():
        newest = max((each for held in sides.values() for each in held), key=lambda each: each.seq)
        said = divergence.headline(topic, sides)
        headline = Words("Beliefs diverge on {said}", said=said)
        key = f"diverging:{topic}@{newest.seq}"
        yield Need("dispute", newest.subject, headline, "ledger belief diverge", key)


def verify(client: Client) -> "Iterator[Finding]":
    from ledger.maintenance.verify import Finding

    for each in client.read(lambda state: list(model.unfounded(state))):
        problem = "it is held, but each of its justifications rests on something withdrawn"
        yield Finding("history", each.subject, None, problem)


def brief(reading: Reading) -> list[Part]:
    """Return the brief's parts for a seat's beliefs: the urgent ones, and those that it holds."""
    state, seat, now = reading.state, reading.seat, reading.now
    held_tag, command = model.HELD_BY + seat, f"ledger belief list --seat {seat}"
    if not (state.count(held_tag) or state.count(model.WITHDRAWN_FROM + seat)):
        return []
    support = Support(state)
    disputed = [
        divergence.headline(topic, sides)
        for topic, sides in divergence.disputes(state).items()
        if any(seat in divergence.seats_of(held) for held in sides.values())
    ]
    newest = list(state.tagged(held_tag, limit=LISTED, reverse=True))
    sound = [_line(each) for each in newest if support.is_sound(each.subject)]
    stale = [f"stale: {_line(each)}" for each in newest if not support.is_sound(each.subject)]
    fallen = [
        f"withdrawn: {_line(each)}"
        + (f". It may be derived again from {some(evidence, 3)}" if evidence else "")
        for each in _lately_withdrawn(state, seat, now)
        for evidence in [descriptions.remaining_evidence(support, each)]
    ]
    doubted = fallen[:LISTED] + stale
    return [
        Part.of(30, "Beliefs diverge", disputed, "ledger belief diverge"),
        Part(31, "Do not act on these beliefs", doubted, f"{command} --all", len(fallen[LISTED:])),
        Part(90, "Beliefs", sound, command, state.count(held_tag) - len(newest), may_cut=False),
    ]


def _line(each: Subject) -> str:
    return f"{each.name}: {each.fields['text']}"


def _lately_withdrawn(state: State, seat: str, now: str) -> list[Subject]:
    since = moments.after(now, -_WITHDRAWN_SECONDS)

    def is_recent(each: Subject) -> bool:
        root = state.get(each.fields.get("fell_with", each.subject))
        return root is not None and root.fields["at"] >= since

    return list(
        takewhile(is_recent, state.tagged(model.WITHDRAWN_FROM + seat, limit=500, reverse=True))
    )


_TONES: dict[str, Tone] = {model.HELD: "good", model.STALE: "warning", model.WITHDRAWN: "faded"}


def _beliefs(page: Page) -> Iterator[Panel]:
    disputes = divergence.disputes(page.state)
    disputed = [b for sides in disputes.values() for held in sides.values() for b in held]
    yield page.cards(Words("Beliefs that diverge"), disputed, _side, rank=70)
    yield _lineage(page.state, disputed)


def _side(held: Subject) -> Card:
    fields = held.fields
    stance = Cell(as_text(f"{fields['about']}: {fields.get('stance')}"), tone="bad")
    return Card(Cell(preview(fields["text"]), held.subject), [stance, Cell(fields["seat"])])


def _lineage(state: State, first: list[Subject]) -> Graph:
    support = Support(state)
    tags = [p + seat for p in (model.HELD_BY, model.WITHDRAWN_FROM) for seat in state.tags(p)]
    newest = [each for tag in tags for each in state.tagged(tag, limit=_NODES, reverse=True)]
    newest.sort(key=lambda each: -each.seq)
    drawn: dict[str, Subject] = {}
    for root in chain(first, newest):
        for each in islice(descriptions.ancestry(support, root), _NODES):
            if len(drawn) < _NODES:
                drawn[each.subject] = each
        if len(drawn) == _NODES:
            break
    held = [each for name, each in drawn.items() if model.is_belief(name)]
    edges = [(member, each.subject) for each in held for member in model.members(each)]
    nodes = [_node(support, each) for each in drawn.values()]
    left_out = sum(map(state.count, tags)) - len(held)
    return Graph(Words("Belief lineage"), nodes, edges, left_out, rank=80)


def _node(support: Support, each: Subject) -> Node:
    if not model.is_belief(each.subject):
        return Node(each.subject, each.subject, [descriptions.gist(each)])
    status = support.status(each)
    marks = [each.fields["seat"], term(status)]
    return Node(each.subject, each.name, marks, _TONES[status])


PAGES = {"facts": _beliefs}
