"""The brief: all that a seat with an empty context needs, most urgent first, within a budget."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ledger.kernel.errors import BadInput
from ledger.kernel.model.machine import machine_of
from ledger.kernel.values import JsonObject
from ledger.kernel.views import item
from ledger.service import extension_points
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.extension_types import Part, Reading
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

LEAST_CHARACTERS = 200
_HOST_BYTES = 8800
_FIRST_ITEMS = 3
_SHORTEST_CUT = 60
_CUT = "… (cut)"


def compose(client: Client, budget: int, is_new_context: bool) -> Answer:
    """With the newline that printing adds, its `text` is at most `budget` characters."""
    if budget < LEAST_CHARACTERS:
        raise BadInput(f"a brief needs a budget of at least {LEAST_CHARACTERS} characters")
    seat, makers = client.actor, list(extension_points.defined("brief"))
    # Read first: an intent that is settled meanwhile is then found in the log.
    outbox = [i for i in client.pending() if i.actor == seat and not i.kind.startswith("ledger.")]

    def of(state: Index) -> Answer:
        pending = [intent for intent in outbox if not state.entry_by_id(intent.id)]
        gate = extension_points.gate()
        relied = gate.relied(state, seat)
        reading = Reading(client, state, seat, clock.now(), pending, is_new_context, relied)
        parts = [part for make in makers for part in make(reading)]
        heading, parts, room = _heading(reading), gate.marked(client, state, parts), budget
        fitted = fit(heading, parts, room)
        # A host cuts by bytes, and what it cuts must not count as shown.
        while client.call.session and budget <= _HOST_BYTES < (size := _bytes(fitted.text)):
            room = min(room - 50, len(fitted.text) * _HOST_BYTES // size)
            fitted = fit(heading, parts, room)
        subjects = (state.get(each) for each in fitted.shown if isinstance(each, str))
        shown = Shown(
            {each.subject: each.version for each in subjects if each},
            news=[each for each in fitted.shown if isinstance(each, int)],
            is_marked=True,
        )
        text = _in_local_time(fitted.text)
        value = {"seat": seat, "seq": state.head.seq, "budget": budget, "text": text}
        return Answer(value | {"left_out": fitted.left_out}, text, shown=shown)

    return client.read(of)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _heading(reading: Reading) -> str:
    client, state, seat = reading[:3]
    placed = machine_of(state, seat)
    where = f"on {placed}" if placed else f"not placed, at {client.machine}"
    return f"# You are {seat}, {where} ({client.role}, log at #{state.head.seq})"


def _in_local_time(text: str) -> str:
    """Who last changed a subject comes in a rule's words, and a rule knows no zone but UTC."""
    return re.sub(
        r"(?<= at )(\d{4}-\d\d-\d\d \d\d:\d\d) UTC(?= \(#\d)",
        lambda found: clock.local(f"{found[1]}Z", "minutes"),
        text,
    )


class Fitted(NamedTuple):
    text: str
    left_out: list[JsonObject]
    shown: list[str | int]


def fit(heading: str, parts: Sequence[Part], budget: int) -> Fitted:
    """The ending gets its room first. Where that is over a third, it only counts and points."""
    parts = sorted((p for p in parts if p.items or p.more), key=lambda part: part.rank)
    heading = heading if len(heading) <= budget // 4 else heading[: budget // 4 - 1] + "…"
    room, reserved = budget - len(heading) - 1, 0
    while True:
        taken = _take(parts, room - reserved)
        left_out = [
            {"part": part.title, "count": count, "command": part.command}
            for part, items in zip(parts, taken, strict=True)
            if (count := part.more + sum(items.get(n) != item(t) for n, t in enumerate(part.items)))
        ]
        ending = _ending(left_out, max(budget // 3, 100), budget)
        if len(ending) <= reserved:
            break
        reserved = len(ending)
    body = (
        _title(part) + "".join(items[position] for position in sorted(items))
        for part, items in zip(parts, taken, strict=True)
        if items
    )
    shown = [
        subject
        for part, items in zip(parts, taken, strict=True)
        for position, subject in enumerate(part.shows)
        if subject and position in items
    ]
    return Fitted(f"{heading}\n{''.join(body)}{ending}".removesuffix("\n"), left_out, shown)


def _title(part: Part) -> str:
    return f"\n## {part.title}\n"


def _take(parts: Sequence[Part], room: int) -> list[dict[int, str]]:
    """The first few of each part, and then the rest: no flood of one kind hides the others."""
    taken: list[dict[int, str]] = [{} for _ in parts]
    longest = max(room // 6, 2 * _SHORTEST_CUT)
    for first_round in (True, False):
        for part, items in zip(parts, taken, strict=True):
            for position, text in enumerate(part.items[: _FIRST_ITEMS if first_round else None]):
                free = room + len(items.get(position, "")) - (0 if items else len(_title(part)))
                line = _within(text, min(free, longest) if first_round else free, part, first_round)
                if line:
                    items[position], room = line, free - len(line)
    return taken


def _within(text: str, room: int, part: Part, first_round: bool) -> str | None:
    line = item(text)
    if len(line) <= room:
        return line
    if not (first_round and part.may_cut and room >= _SHORTEST_CUT):
        return None
    return f"{line[: room - len(_CUT) - 1].rstrip()}{_CUT}\n"


def _ending(left_out: list[JsonObject], room: int, budget: int) -> str:
    if not left_out:
        return "\nLeft out: nothing.\n"
    lines = (f"- {each['part']}: {each['count']} ({each['command']})\n" for each in left_out)
    in_full = "\nLeft out, or cut:\n" + "".join(lines)
    if len(in_full) <= room:
        return in_full
    count = sum(each["count"] for each in left_out)
    return f"\nLeft out, or cut: {count} (ledger brief --budget {max(budget * 4, 8000)})\n"
