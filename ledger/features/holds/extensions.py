"""Holds in `status`, the brief, the news and `revert`."""

from ledger.features.holds import model
from ledger.kernel.entry import Entry
from ledger.kernel.state import Subject, steps
from ledger.kernel.text import Words, quoted, some
from ledger.service.client import Client
from ledger.service.extension_types import (
    Changed,
    Event,
    Inverse,
    Part,
    Reading,
    Section,
    titled,
    undo,
)
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

ADVICE = 'Save where you are with `ledger checkpoint "…"`, and wait. You will be told when it ends.'


def in_words(hold: Subject) -> str:
    whom, by, why = model.scope(hold.fields), hold.fields["by"], quoted(hold.fields["reason"], 500)
    return Words(
        "{subject} stops {whom}. By {by} (#{seq}), who wrote {why}",
        subject=hold.subject,
        whom=whom,
        by=by,
        seq=hold.seq,
        why=why,
    )


def warnings(client: Client, state: Index) -> list[Section]:
    rows, lines = [], list[str]()
    for hold in model.standing(state):
        held = model.covered(state, hold.fields)
        rows.append({"name": hold.name, **hold.fields, "covers": held})
        since = clock.relative(hold.fields["at"])
        said, seats = in_words(hold), some(held) or Words("nobody so far")
        lines.append(Words("{said}, {since}. Held: {seats}", said=said, since=since, seats=seats))
    queued = (each for each in client.pending() if each.kind == "hold.set")
    lines += (
        Words("{subject} is only queued, and NOT YET IN FORCE", subject=each.subject)
        for each in queued
    )
    return [Section("holds", rows, titled(Words("Holds (ledger hold lift NAME)"), lines), -2)]


def brief(reading: Reading) -> list[Part]:
    items = list(map(in_words, model.on_seat(reading.state, reading.seat)))
    return [Part.of(0, "You are held", [*items, ADVICE] if items else [], "ledger hold list")]


def news(state: Index, entry: Entry, seat: str) -> Event | None:
    """That a hold is lifted, or narrowed to other seats, for as long as it stays so."""

    def stops(hold: Subject | None) -> bool:
        return bool(
            hold and "lifted_at" not in hold.fields and model.covers(state, hold.fields, seat)
        )

    subject = entry.intent.subject
    stopping = [step for step in steps(state, subject) if stops(step.before)]
    if not stopping or stopping[-1].entry.seq != entry.seq or stops(state.get(subject)):
        return None
    if others := [each.subject for each in model.on_seat(state, seat)]:
        return Event(subject, f"is lifted, but {some(others)} still stops you", entry.intent.why)
    return Event(subject, "is lifted, so you may go on", entry.intent.why, rouses=True)


def revert(change: Changed) -> Inverse:
    if change.type != "hold":
        return None
    stood = change.before and "lifted_at" not in change.before.fields
    scope = {k: v for k, v in change.was.items() if k in ("seats", "project")}
    return undo("hold.set", scope) if stood else undo("hold.lift")
