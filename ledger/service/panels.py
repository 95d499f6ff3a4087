"""What the console and the board draw. A panel is data, and users' text in it stays text.

A feature's `console.py` may define any of these.

    PAGES: dict[str, Maker]               its panels on the pages of these names
    card(page, subject) -> Card | None    how one of its subjects is shown, and answered
    related(page, name) -> panels         what follows any subject's card on its own page
    projects(state) -> names              the projects that a page can be narrowed to
    OPERATIONS                            the operations that its forms may call
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from shlex import join
from typing import Any, Literal, NamedTuple, TypeVar

from ledger.kernel import features, moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, project
from ledger.kernel.state import State, Subject, at_version
from ledger.kernel.text import Words, joined, printable, term
from ledger.kernel.values import Json, JsonObject, encode, same
from ledger.service import sentences
from ledger.service.client import Client
from ledger.service.needs import Need
from ledger.storage.index.index import Index

ROWS = 40
_BRIEF_ROWS = 10
T = TypeVar("T")
Tone = Literal["plain", "good", "active", "warning", "bad", "faded"]


class Cell(NamedTuple):
    text: str
    link: str | None = None
    """A subject, or a page with its query."""
    tone: Tone | None = None
    """With one, it is drawn as a badge."""
    style: Literal["code", "time"] | None = None
    """A time is shown in the reader's zone. Code is shown whole, with what is invisible marked."""
    was: str | None = None
    """The text that this one replaced."""


class Field(NamedTuple):
    name: str
    """The argument that it fills."""
    label: Words
    value: str = ""
    required: bool = False
    style: Literal["line", "name", "seat", "choice", "text", "lines", "json", "date"] = "line"
    """`lines` makes a list. A `seat` that is none of the options is queried before it is sent."""
    options: Sequence[tuple[str, str]] = ()
    """Each a value and its label."""
    clears: str | None = None
    """What emptying it adds to the argument `clear`."""


class Form(NamedTuple):
    """A button, and the call that it makes."""

    label: Words
    operation: str
    given: JsonObject
    """The arguments that are settled, such as the version that is shown."""
    fields: Sequence[Field] = ()
    is_main: bool = False
    shows_impact: bool = False
    edits: bool = False
    """Its fields show what stands, and only those that the reader changes are sent."""
    typed: Mapping[str, str] = {}
    """What its fields start with, as if the reader had typed it."""
    note: str = ""
    """What the reader should know before sending it."""
    is_minor: bool = False
    """Its button is drawn as a link."""


Details = Sequence[tuple[str, Sequence[Cell]]]


class Card(NamedTuple):
    title: Cell
    marks: Sequence[Cell] = ()
    details: Details = ()
    """A label without cells is left out. Cells without a label take the whole width."""
    forms: Sequence[Form] = ()
    lead: Sequence[str] = ()
    """Why it is here."""
    folded: Details = ()
    """What is shown only when asked for."""
    entry: JsonObject | None = None
    """For an entry of the log: what a board filters it by."""


class Cards(NamedTuple):
    title: str
    cards: Sequence[Card]
    left_out: int = 0
    forms: Sequence[Form] = ()
    empty: Words | None = None
    """What to say if there are no cards. Without it, and without forms, the panel is not drawn."""
    layout: Literal["list", "grid"] = "list"
    rank: int = 50
    is_impact: bool = False


class Node(NamedTuple):
    subject: str
    label: str
    marks: Sequence[str] = ()
    tone: Tone = "plain"


class Graph(NamedTuple):
    title: str
    nodes: Sequence[Node]
    edges: Sequence[tuple[str, str]]
    """From what comes first to what rests on it. A node counts its links that are not drawn."""
    left_out: int = 0
    rank: int = 50


Panel = Cards | Graph


class Page(NamedTuple):
    """What the reader has asked for."""

    client: Client
    state: Index
    rows: int
    """The most cards for one panel."""
    memo: dict[object, Any]
    needs: Sequence[Need] = ()
    pending: Sequence[Intent] = ()
    """The reader's own writes that are still queued."""
    project: str | None = None
    around: str | None = None
    """The task whose own chain the graph shows. With `*`, it has every task."""
    query: str = ""
    only_rejected: bool = False
    since: str | None = None
    until: str | None = None
    seat: str | None = None
    kind: str | None = None

    def briefly(self) -> "Page":
        """With fewer rows, until the reader asks for more."""
        return self._replace(rows=self.rows if self.rows > ROWS else min(self.rows, _BRIEF_ROWS))

    def once(self, find: Callable[[Client, Index], T]) -> T:
        """What several cards need, and none should work out again."""
        if find not in self.memo:
            self.memo[find] = find(self.client, self.state)
        found: T = self.memo[find]
        return found

    def card(self, subject: Subject) -> Card:
        """As its feature shows it, or else field by field."""
        for package in features.listing("types", names.type_of(subject.subject)):
            make = getattr(features.module(package, "console"), "card", None)
            made: Card | None = make and make(self, subject)
            if made:
                return made
        fields = dict(subject.fields)
        rests_on = (CITES, cited(self.state, fields.pop("cites", None)))
        other = cells(fields.pop("meta", None))
        details: Details = [*((term(n), field(n, value)) for n, value in fields.items()), rests_on]
        return Card(link(subject.subject), [], details, folded=[(OTHER_FIELDS, other)])

    def cards(
        self, title: str, found: Iterable[T], card: Callable[[T], Card], **more: Json
    ) -> Cards:
        rest = iter(found)
        first = list(map(card, islice(rest, self.rows)))
        return Cards(title, first, sum(1 for _ in rest))._replace(**more)

    def has(self, fields: JsonObject) -> bool:
        """Whether a subject is in the project that is asked for."""
        return self.project in (None, fields.get("project"))


Maker = Callable[[Page], Iterable[Panel]]

REASON = Field("why", Words("Reason"), style="text")
NEEDED_REASON = REASON._replace(required=True)
NAME = Field("name", Words("Name"), required=True, style="name")
AS_ABOVE = " "
"""The label of a row that goes on from the one before."""
OTHER_FIELDS = Words("Other fields")
STALE = Words("stale")
CITES = Words("Rests on")
_PREVIEW_CHARACTERS = 240
_MOST_CELLS = 12
_RECENT_ENTRIES = 2000
_OUR_OWN_WORDS = ("status", "verdict", "type")
BOOKKEEPING = ("turn", "cites", "proof_cites", "token", "terms")


def as_text(value: Json) -> str:
    if value == "[withdrawn]":
        return Words("[withdrawn]")
    return printable(value if isinstance(value, str) else encode(value))


def preview(value: Json) -> str:
    text = as_text(value)
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + "…"


def link(subject: str) -> Cell:
    return Cell(subject, subject)


def cells(value: Json) -> list[Cell]:
    """Any value, as a person reads it."""
    if moments.is_stamp(value):
        return [Cell(value, style="time")]
    if isinstance(value, bool):
        return [Cell(Words("yes") if value else Words("no"))]
    if isinstance(value, dict):
        return [Cell(f"{as_text(name)}: {as_text(item)}") for name, item in value.items()]
    if isinstance(value, list):
        return [Cell(as_text(item)) for item in value]
    return [] if value is None else [Cell(as_text(value))]


def field(name: str, value: Json) -> list[Cell]:
    """A field's value. A status is one of our own words, and is translated."""
    if name in _OUR_OWN_WORDS and isinstance(value, str):
        return [Cell(sentences.status(value))]
    if name == "command" and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return command(value)
    return [Cell(as_text(value))] if name == "value" and value is not None else cells(value)


def change(name: str, old: Json, new: Json) -> list[Cell]:
    if old is None:
        return field(name, new)
    if moments.is_stamp(old) and moments.is_stamp(new):
        return [*cells(old), Cell("→"), *cells(new)]
    was, now = (joined("\n", (each.text for each in field(name, value))) for value in (old, new))
    return [Cell(now, was=was)]


def command(words: Sequence[str] | None) -> list[Cell]:
    return [Cell(join(words), style="code")] if words else []


def first(found: Sequence[Cell], rest: str | None = None) -> list[Cell]:
    """The first few, and how many more there are, as a link to the page that has the `rest`."""
    more = len(found) - _MOST_CELLS
    return [*found[:_MOST_CELLS], *[Cell(Words("and {more:,} more", more=more), rest)] * (more > 0)]


def written(intent: Intent) -> Details:
    """What an intent says, whether or not it came to count."""
    data = intent.data if isinstance(intent.data, dict) else {}
    said = [(term(n), field(n, value)) for n, value in data.items() if n not in BOOKKEEPING]
    return [*said, (REASON.label, cells(intent.why))]


def what_moved(state: State, versions: Mapping[str, int]) -> Details:
    """For each cite that no longer holds: its old and new values, who changed it, and why."""
    details: list[tuple[str, Sequence[Cell]]] = []
    for now in filter(None, map(state.get, cites.moved(state, dict(versions)))):
        seen, entry = versions[now.subject], state.entry(now.seq)
        while entry and any(c.subject == now.subject and c.minor for c in entry.receipt.changes):
            entry = state.last_change(now.subject, entry.seq)
        old = then.fields if (then := at_version(state, now.subject, seen)) else {}
        said = (
            [Cell(sentences.of_entry(state, entry), now.subject), *cells(entry.happened)]
            if entry
            else []
        )
        details.append(("", said))
        details += [
            (term(name), change(name, old.get(name), now.fields.get(name)))
            for name in old | now.fields
            if name not in BOOKKEEPING and not same(old.get(name), now.fields.get(name))
        ]
        details.append((REASON.label, cells(entry and entry.intent.why)))
    return details


def lately(page: Page, column: Literal["actor", "machine"], name: str, most: int) -> Details:
    """The last few things that a seat or machine did, among the log's recent entries."""
    state, clause = page.state, f"WHERE seq > ? AND {column} = ? ORDER BY seq DESC LIMIT ?"
    return [
        (
            AS_ABOVE if place else Words("Lately"),
            [Cell(sentences.of_entry(state, e), e.intent.subject), *cells(e.happened)],
        )
        for place, e in enumerate(
            state.entries(clause, state.head.seq - _RECENT_ENTRIES, name, most)
        )
    ]


def cited(state: State, versions: Mapping[str, int] | None) -> list[Cell]:
    """Each cite with its subject's value now, and a mark if that is not the version cited."""
    return [cell for each in (versions or {}).items() for cell in _cite(state, *each)]


def _cite(state: State, subject: str, version: int) -> Iterator[Cell]:
    found = state.get(subject)
    fields = found.fields if found else {}
    said = next((fields[n] for n in ("value", "title", "chose", "text") if n in fields), None)
    yield Cell(subject if said is None else f"{subject}: {preview(said)}", subject)
    if not cites.holds(state, subject, version):
        yield Cell(Words("changed since version {version}", version=version), tone="warning")


def evidence(state: State, records: Iterable[str] | None) -> list[Cell]:
    found = filter(None, map(state.get, records or ()))
    return [Cell(as_text(each.fields["name"]), each.subject) for each in found]


def seat_field(state: State, name: str, label: Words, *, required: bool = False) -> Field:
    seats = [(each.name, each.name) for each in state.tagged("seat:open")]
    return Field(name, label, required=required, style="seat", options=seats)


def project_of(fields: JsonObject) -> list[Cell]:
    name = fields.get("project")
    return [Cell(name, f"plan?project={name}", "plain")] if isinstance(name, str) else []


def project_field(page: Page) -> Field:
    return Field(
        "project",
        Words("Project"),
        page.project or "",
        style="name",
        options=[(name, name) for name in project.known(page.state)],
    )
