"""The console's pages, as JSON. Each is put together from what the features bring."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ledger.features.seats import activity
from ledger.features.seats import console as seats
from ledger.frontends.console import own_writes
from ledger.kernel import features, moments, names
from ledger.kernel.errors import BadInput, NotFound
from ledger.kernel.text import Words, joined, printable, term
from ledger.kernel.values import Json, JsonObject
from ledger.maintenance.console import BACK_UP
from ledger.service import catalogue, extension_points, needs, panels, queries
from ledger.service.client import Client
from ledger.service.needs import Need
from ledger.service.panels import Card, Cards, Cell, Graph, Page, Panel
from ledger.storage.index.index import Index
from ledger.sync import reading, roster

MOST_ROWS = 5000
_KINDS = (
    "task",
    "goal",
    "fact",
    "approval",
    "message",
    "seat",
    "hold",
    "effect",
    "decision",
    "claim",
    "memory",
    "checkpoint",
    "note",
    "belief",
    "proposal",
    "feedback",
    "wake",
    "record",
    "policy",
    "ledger",
)
"""What history can be narrowed to."""
_ON_EVERY_PAGE = 10
_QUEUE = Words("Your writes that wait for the hub")


def offered() -> set[str]:
    """The only operations that the console calls."""
    return {name for each in _defined("OPERATIONS") for name in each}


def names_of_pages() -> list[str]:
    return list(dict.fromkeys(name for each in _defined("PAGES") for name in each))


@cache
def _defined(name: str) -> list[Any]:
    modules = (features.module(package, "console") for package in features.manifests())
    return [getattr(each, name) for each in modules if hasattr(each, name)]


def asked(client: Client, state: Index, query: Mapping[str, str]) -> Page:
    rows = query.get("rows", "")
    since, until = (
        query[end] if moments.is_stamp(query.get(end)) else None for end in ("since", "until")
    )
    return Page(
        client,
        state,
        min(max(int(rows), 1), MOST_ROWS) if rows.isdecimal() and len(rows) < 9 else panels.ROWS,
        {},
        needs.gather(client, state, client.named_actor),
        [
            intent
            for intent in client.pending()
            if intent.actor == client.named_actor
            and not intent.refused
            and not intent.kind.startswith("ledger.")
        ],
        project=names.fold(query.get("project", "")) or None,
        around=names.fold(query.get("around", "")) or None,
        query=query.get("q", ""),
        only_rejected=bool(query.get("rejected")),
        since=since,
        until=until,
        seat=query.get("seat"),
        kind=query.get("kind"),
    )


def about(page: Page, name: str) -> JsonObject:
    """What the frame round every page shows."""
    client, state = page.client, page.state
    return {
        "ledger": printable(client.root.name),
        "actor": client.named_actor,
        "seq": state.head.seq,
        "needs": len({each.subject or each.kind for each in page.needs}),
        "projects": sorted({name for each in _defined("projects") for name in each(state)}),
        "pending": len(page.pending),
        "unconfirmed": page.once(_unconfirmed),
        "warnings": as_json(_warnings(page, is_whole=name in ("needs", "fleet"))),
    } | (_filters(page) if name == "history" else {})


def _unconfirmed(client: Client, _state: Index) -> str | None:
    return reading.unconfirmed_since(client.replica)


def _warnings(page: Page, *, is_whole: bool) -> list[str]:
    parts = extension_points.defined("warnings")
    found = sorted(
        (s for part in parts for s in part(page.client, page.state)), key=lambda s: s.rank
    )
    said = [
        joined("\n", s.lines) for s in found if s.lines and (is_whole or s.rank < _ON_EVERY_PAGE)
    ]
    return [*filter(None, [roster.silent_writer(page.client.replica)]), *said]


def _filters(page: Page) -> JsonObject:
    actors = page.state.db.execute("SELECT DISTINCT actor FROM entries ORDER BY actor")
    return {
        "seats": [actor for (actor,) in actors],
        "kinds": as_json([(k, term(k)) for k in _KINDS]),
    }


def panels_of(page: Page, name: str) -> list[JsonObject]:
    """`name` is a page's or a subject's."""
    if "/" in name:
        found = list(_subject(page, name))
    elif makers := [each[name] for each in _defined("PAGES") if name in each]:
        found = [panel for make in [*[_needs] * (name == "needs"), *makers] for panel in make(page)]
    else:
        raise NotFound(Words("there is no such page"))
    drawn = sorted(filter(_is_drawn, found), key=lambda panel: panel.rank)
    return [as_json(_with_queue(page, panel)) for panel in drawn]


def _with_queue(page: Page, panel: Panel) -> Panel:
    if isinstance(panel, Graph) or not page.pending or panel.title == _QUEUE:
        return panel
    cards = [c if c.entry or not c.forms else own_writes.with_queue(page, c) for c in panel.cards]
    return panel._replace(cards=cards)


def _is_drawn(panel: Panel) -> bool:
    return bool(
        panel.nodes if isinstance(panel, Graph) else panel.cards or panel.forms or panel.empty
    )


def _subject(page: Page, text: str) -> Iterator[Panel]:
    name = names.fold(text)
    with suppress(BadInput):
        name = names.subject(text)
    its_needs = [need for need in page.needs if need.subject == name]
    if card := _card(page, name, its_needs):
        yield Cards(name, [card], rank=0)
    elif queued := [each for each in page.pending if each.subject == name]:
        yield page.cards(_QUEUE, queued, lambda each: own_writes.queued(page, each), rank=0)
    elif next(page.state.history(name), None) is None:
        raise queries.unknown(page.state, name)
    for related in _defined("related"):
        yield from related(page, name)


def _needs(page: Page) -> Iterator[Panel]:
    """One card for each subject, under the kind of its most urgent need."""
    by_subject: dict[str, list[Need]] = defaultdict(list)
    for need in page.needs:
        by_subject[need.subject or need.kind].append(need)
    by_kind: dict[Words, list[list[Need]]] = defaultdict(list)
    for same in by_subject.values():
        by_kind[needs.KINDS[same[0].kind]].append(same)
    for title, found in by_kind.items():
        yield page.briefly().cards(title, found, lambda same: _need(page, same))
    queued = [each for each in page.pending if each.subject not in by_subject]
    yield page.cards(_QUEUE, queued, lambda each: own_writes.queued(page, each), rank=60)
    if not by_kind:
        nothing = Words("Nothing needs you.")
        if page.once(_unconfirmed):
            nothing = Words("This machine knows of nothing, but something may wait on the hub.")
        yield Cards("", [], empty=nothing)


def _card(page: Page, subject: str, its_needs: list[Need]) -> Card | None:
    """A subject's card, headed by why it needs the reader."""
    type_, _, name = subject.partition("/")
    found = page.state.get(subject)
    card = page.card(found) if found else None
    if not card and type_ == "seat" and name in page.once(activity.everyone):
        card = seats.named(page, name)
    for need in its_needs:
        if need.kind == "rejected" and need.other:
            card = own_writes.with_rejection(page, card, need.other)
    return card and card._replace(lead=[need.headline for need in its_needs])


def _need(page: Page, same: list[Need]) -> Card:
    need = same[0]
    if card := _card(page, need.subject or "", same):
        return card
    answer = (Words("In a terminal"), [Cell(need.answer, style="code")])
    cause = [(Words("Cause"), panels.cells(need.text or None))]
    if need.kind == "backup":
        return Card(Cell(need.headline), forms=[BACK_UP], folded=cause)
    return Card(Cell(need.headline), [], [*cause, answer])


def as_json(value: Json) -> Json:
    """`Words` become a pair. What is at its default is left out."""
    if isinstance(value, Words):
        return [catalogue.translated(value, each) for each in catalogue.LANGUAGES]
    if hasattr(value, "_asdict"):
        defaults, parts = value._field_defaults, value._asdict().items()
        return {n: as_json(part) for n, part in parts if n not in defaults or part != defaults[n]}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value
