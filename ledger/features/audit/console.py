"""The log in the console: a day's report, history, a subject's history and impact, and search."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from ledger.features.audit import impact, report, search
from ledger.features.audit.changes import cited_by, field_changes
from ledger.kernel import features, names
from ledger.kernel.entry import Entry
from ledger.kernel.rules import signatures
from ledger.kernel.state import Step, Subject, steps
from ledger.kernel.text import Words, joined, term
from ledger.kernel.values import JsonObject
from ledger.service import panels, past, sentences
from ledger.service.panels import (
    NEEDED_REASON,
    Card,
    Cards,
    Cell,
    Form,
    Page,
    Panel,
    cells,
)

OPERATIONS = ("redact",)
_KNOWS = {
    "read": Cell(Words("has read the change"), tone="good"),
    "unread": Cell(Words("has yet to read it"), tone="warning"),
    "allowed": Cell(Words("may use the old value"), tone="plain"),
}
_REPORTED = ("value", "chose", "outcome", "owner", "Evidence", panels.REASON.label)
"""The labels of the rows that a day's report keeps."""
_SAID_IN_SENTENCE = (
    "status",
    "sender",
    "to",
    "sent_at",
    "seen_at",
    "closed_at",
    "closed_by",
    "by",
    "at",
    "asker",
    "reason",
    "blocked",
    "title",
)


def _entry(page: Page, entry: Entry, changes: JsonObject | None = None) -> Card:
    """Without `changes`, it shows what the entry set, and not what that replaced."""
    intent, receipt, state = entry.intent, entry.receipt, page.state
    if changes is None:
        own = next((c.set for c in receipt.changes if c.subject == intent.subject), {})
        changes = {n: {"from": None, "to": v} for n, v in own.items() if n not in _SAID_IN_SENTENCE}
    marks = [*cells(entry.happened), Cell(f"#{entry.seq} · {intent.machine}")]
    fields = {
        n: (term(n), panels.change(n, c["from"], c["to"]))
        for n, c in changes.items()
        if n not in panels.BOOKKEEPING
    }
    if isinstance(changes.get("evidence", {}).get("to"), list):
        fields["evidence"] = Words("Evidence"), panels.evidence(state, changes["evidence"]["to"])
    others = [panels.link(c.subject) for c in receipt.changes if c.subject != intent.subject]
    folded = [
        *(fields.pop(name) for name in ("meta", "id", "clone") if name in fields),
        (panels.CITES, [Cell(f"{name}@{v}", name) for name, v in cited_by(entry).items()]),
        (Words("Also changed"), panels.first(others)),
        (Words("As the log has it"), cells(receipt.message)),
    ]
    details: panels.Details = [*fields.values(), (panels.REASON.label, cells(intent.why))]
    if not receipt.accepted:
        details = [
            ("", [Cell(sentences.of_refusal(state, entry), tone="bad")]),
            *panels.written(intent),
        ]
    if key := signatures.signer(entry):
        marks.append(Cell(Words("signed"), tone="good"))
        folded.append((Words("Key"), cells(key)))
    about = state.get(intent.subject)
    facets = {
        "seq": entry.seq,
        "accepted": receipt.accepted,
        "at": entry.happened,
        "seat": intent.actor,
        "kind": intent.kind,
        "project": about and about.fields.get("project"),
    }
    title = Cell(sentences.of_entry(state, entry), intent.subject)
    return Card(title, marks, details, _redaction(entry), folded=folded, entry=facets)


def _redaction(entry: Entry) -> list[Form]:
    intent = entry.intent
    if intent.kind.startswith(("ledger.", "redaction.")) or not (intent.data or intent.why):
        return []
    note = Words(
        "It goes from every page and view, but stays in the log and in git's history. If it "
        "is a password, change that now."
    )
    return [
        Form(
            Words("Withdraw its text"),
            "redact",
            {"seq": entry.seq},
            [NEEDED_REASON],
            note=note,
            is_minor=True,
        )
    ]


def _step(page: Page, step: Step) -> Card:
    is_change = step.changed and step.before
    return _entry(page, step.entry, field_changes(step.before, step.after) if is_change else None)


def related(page: Page, subject: str) -> Iterator[Panel]:
    if page.state.get(subject):
        yield _impact(page, subject)
        if subject.startswith("fact/"):
            rows = sorted(
                impact.who_knows(page.client, page.state, subject),
                key=lambda row: row["knows"] != "unread",
            )
            yield page.cards(Words("Who has heard"), rows, _hearer, layout="grid", rank=55)
    latest = deque(enumerate(steps(page.state, subject)), page.rows)
    cards = [_step(page, step) for _, step in reversed(latest)]
    yield Cards(Words("History"), cards, latest[0][0] if latest else 0, rank=90)


def _hearer(row: JsonObject) -> Card:
    heard = cells(row["as_of"]) or [Cell(Words("nothing has been heard of it"))]
    return Card(
        Cell(row["owner"], row["subject"]), [_KNOWS[row["knows"]], *cells(row["machine"]), *heard]
    )


def _impact(page: Page, subject: str) -> Cards:
    rows = [row for row in impact.dependants(page.state, subject) if row["link"] == "cites"]
    held = impact.holders(page.client, page.state, subject)
    rows += [row for row in held if row["owner"] != page.client.named_actor]
    title = Words("What rests on it")
    return page.cards(title, rows, _dependant, rank=60, is_impact=True)


def _dependant(row: JsonObject) -> Card:
    if row["link"] == "holds":
        mark = Cell(Words("has read it"), tone="plain")
        if row["stale"]:
            mark = Cell(Words("holds an old value"), tone="warning")
        return Card(Cell(row["owner"]), [mark])
    marks = [Cell(panels.STALE, tone="warning")] if row["stale"] else []
    if row["would_go_stale"] and not row["stale"]:
        marks = [Cell(Words("goes stale if this changes"), tone="active")]
    marks += [Cell(row["subject"]), *cells(row["owner"])]
    return Card(Cell(panels.preview(row["title"] or row["subject"]), row["subject"]), marks)


def _history(page: Page) -> Iterator[Panel]:
    wanted = search.Filter(
        actor=list(filter(None, [page.seat])),
        kind=list(filter(None, [page.kind])),
        status=["rejected"] * page.only_rejected,
        since=page.since,
        until=page.until,
        project=page.project,
    )
    found = search.Search(page.state, wanted)
    cards = [
        _entry(page, each) for each in islice(found.entries(page.state, order="DESC"), page.rows)
    ]
    (total,) = next(found.select(page.state, "count(*)")) if any(wanted) else [page.state.head.seq]
    yield Cards(Words("Latest entries"), cards, total - len(cards), empty=_NOTHING)


def _report(page: Page) -> Iterator[Panel]:
    since, until = (
        (page.since, page.until) if page.since and page.until else report.bounds(report.yesterday())
    )
    day = report.read(page.state, since, until, page.project)
    yield Cards("", [Card(Cell(day.summary()), [Cell(Words("from")), *cells(since)])])

    def card(seq: int) -> Card:
        whole = _entry(page, past.entry_named(page.state, seq))
        details = [row for row in whole.details if row[0] in _REPORTED]
        return whole._replace(details=details, forms=(), folded=())

    for name, seqs in day.sections.items():
        yield page.briefly().cards(
            joined(" ", [report.SECTIONS[name], f"({len(seqs):,})"]), seqs, card
        )


def _search(page: Page) -> Iterator[Panel]:
    """Every word must be there, in any order. There may be more than were looked for."""
    if not (words := search.words_in(page.query)):
        return
    state, asked = page.state, " ".join(words)
    if re.fullmatch(r"#\d{1,15}", asked) and (entry := state.entry(int(asked[1:]))):
        yield Cards("", [_entry(page, entry)], rank=0)
    exact = _named(page, asked)
    others = (each for each in search.subjects_with(state, words) if each not in exact)
    subjects = islice(chain(exact, others), page.rows + 1)
    yield page.cards(Words("As it is now"), subjects, page.card, empty=_NOTHING)
    entries = islice(search.entries_with(state, words), page.rows + 1)
    yield page.cards(Words("History"), entries, lambda each: _entry(page, each), rank=60)


def _named(page: Page, text: str) -> list[Subject]:
    """The subjects of exactly this name, or of the one that an import makes of this id."""
    name = names.nearest_name(text)
    types = sorted(
        features.types(), key=lambda type_: type_ not in ("task", "goal", "fact", "seat")
    )
    return list(filter(None, map(page.state.get, [text, *(f"{t}/{name}" for t in types)])))


_NOTHING = Words("Nothing was found.")
PAGES = {"report": _report, "history": _history, "search": _search}
