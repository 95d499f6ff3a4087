"""Approvals in `status`, the brief, the news and the console."""

from collections.abc import Iterator

from ledger.features.approvals import model
from ledger.features.approvals.model import Approval
from ledger.kernel.entry import Entry
from ledger.kernel.state import Subject, as_of
from ledger.kernel.text import Words, exact_command, term
from ledger.service import panels
from ledger.service.client import Client
from ledger.service.extension_types import Event, Part, Reading, Section
from ledger.service.needs import Need
from ledger.service.panels import REASON, Card, Cell, Form, Page, Tone, cells
from ledger.storage.index.index import Index
from ledger.storage.replica import clock


def status(_client: Client, state: Index) -> list[Section]:
    return [Section("approvals", [each.name for each in model.pending(state, clock.now())], [])]


def brief(reading: Reading) -> list[Part]:
    state, seat, now = reading.state, reading.seat, reading.now
    asked = (model.Approval.of(each) for each in state.tagged("approval:open"))
    items = [f"{a.name} is {a.standing(state, now)}: {a.text}" for a in asked if a.asker == seat]
    return [Part.of(62, "Approvals that you asked for", items, "ledger approval list")]


def news(state: Index, entry: Entry, seat: str) -> Event | None:
    """The asker hears of the grant that completes the quorum, and of a denial."""
    subject = entry.intent.subject
    decided = next((c.set["status"] for c in entry.receipt.changes if "status" in c.set), None)
    if decided is None or model.Approval.read(state, subject).asker != seat:
        return None
    before = as_of(state, subject, entry.seq - 1)
    if before and before.fields["status"] == model.GRANTED:
        return Event(subject, "was denied after it had been granted", entry.intent.why, stops=True)
    return Event(subject, f"was {decided}", entry.intent.why)


def needs(_client: Client, state: Index, person: str) -> Iterator[Need]:
    for each in model.pending(state, clock.now()):
        if person in each.granted_by:
            continue
        notes = []
        if each.command:
            command = exact_command(each.command, 1000)
            notes.append(Words("Command: {command}", command=command))
        if each.expires:
            at, when = clock.local(each.expires, "minutes"), clock.relative(each.expires)
            notes.append(Words("It expires {when}, at {at}.", when=when, at=at))
        headline = Words(
            "{asker} asks for the approval {name}",
            asker=each.asker,
            name=each.name,
        )
        answer = f"ledger approval grant|deny {each.name}"
        yield Need("approval", each.subject, headline, answer, each.subject, each.text, (*notes,))


OPERATIONS = ("approval_grant", "approval_deny")
_TONES: dict[str, Tone] = {
    model.PENDING: "warning",
    model.GRANTED: "good",
    model.DENIED: "bad",
    model.USED: "good",
    model.EXPIRED: "faded",
    model.STALE: "faded",
}


def card(page: Page, subject: Subject) -> Card:
    approval, state = Approval.of(subject), page.state
    standing = approval.standing(state, clock.now())
    grants = f"{len(approval.granted_by)} / {approval.quorum} {', '.join(approval.granted_by)}"
    details = [
        *panels.what_moved(state, {} if approval.finished else approval.cites or {}),
        (Words("Command"), panels.command(approval.command)),
        (Words("Asked by"), cells(f"{approval.asker} · {approval.machine}")),
        (panels.CITES, panels.cited(state, approval.cites)),
        (Words("Expires"), cells(approval.expires) or [Cell(Words("no expiry"))]),
        (
            Words("Grants"),
            cells(grants) * (approval.quorum > 1 or bool(approval.granted_by)),
        ),
    ]
    shown = {"name": approval.name, "expect": approval.version}
    grant = Form(Words("Grant"), "approval_grant", shown, [REASON], is_main=True)
    # No version: a no must also count after a grant, even the reader's own that is still queued.
    deny = Form(Words("Deny"), "approval_deny", {"name": approval.name}, [REASON])
    can_grant = standing == model.PENDING and page.client.named_actor not in approval.granted_by
    forms = [grant, deny] if can_grant else [] if approval.finished else [deny]
    title = Cell(panels.as_text(approval.text), approval.subject)
    return Card(title, [Cell(term(standing), tone=_TONES[standing])], details, forms)
