"""A seat's MEMORY.md and SESSION-STATE.md.

The first has as much of its memory as its budget holds, and a count of the rest. The second has its
checkpoint, and the latest day of its journal.
"""

from collections.abc import Iterable

from ledger.features.memory import model
from ledger.features.memory.model import Choice
from ledger.kernel import names
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line
from ledger.kernel.values import JsonObject
from ledger.kernel.views import Files, item, notice, of_type, path_of

MEMORY_FILE = "MEMORY.md"
_NOTICE = notice("remember")
_WORTH_TELLING_APART = 50
SESSION_FILE = "SESSION-STATE.md"
_NOTES = 50


def render(state: State, changed: set[str] | None) -> Files:
    if changed is None:
        saved = {each.name for each in state.tagged(model.CHECKPOINTS)}
        writers = set(state.tags(model.NOTES_BY))
        return _memory_files(state, None) | _session_files(state, saved | writers)
    saved = set(map(names.name_of, of_type("checkpoint", changed)))
    writers = {each.fields["seat"] for each in map(state.get, of_type("note", changed)) if each}
    files = _session_files(state, saved | writers)
    readers = _seats_with_changed_memory(state, changed)
    return files if readers == set() else files | _memory_files(state, readers)


def _seats_with_changed_memory(state: State, changed: set[str]) -> set[str] | None:
    """None stands for every seat. The policy sets each one's budget and order."""
    memories = of_type("memory", changed)
    if of_type("policy", changed) or len(memories) > _WORTH_TELLING_APART:
        return None
    scopes = {each.fields["scope"] for each in map(state.get, memories) if each}
    placed = of_type("seat", changed)
    if placed and state.tags("memory:in:shared:"):  # Being placed gives a seat the shared memory.
        scopes |= set(map(names.name_of, placed))
    return None if model.SHARED in scopes else scopes


def _memory_files(state: State, seats: Iterable[str] | None) -> Files:
    known = model.seats(state)
    return {
        path_of(seat, MEMORY_FILE): _memory_file(state, seat) if seat in known else None
        for seat in (known if seats is None else seats)
    }


def _memory_file(state: State, seat: str) -> bytes | None:
    total = model.total(state, seat)
    if not total:
        return None
    shown = chosen(state, seat).shown
    return "".join([_NOTICE, *map(entry, shown), last_line(total - len(shown), total)]).encode()


def chosen(state: State, seat: str) -> Choice:
    room = model.budget(state, seat) - frame(model.total(state, seat))
    return model.choose(state, seat, room, lambda each: len(entry(each)))


def frame(total: int) -> int:
    """Return the most characters that MEMORY.md needs besides its entries."""
    return len(_NOTICE) + len(last_line(total, total))


def last_line(hidden: int, total: int) -> str:
    return f"\n{hidden} of {total} not shown" + (": ledger memory list\n" if hidden else ".\n")


def entry(each: Subject) -> str:
    return item(labelled(each))


def labelled(each: Subject) -> str:
    """Its text, with what a reader needs to weigh it and to change it."""
    fields, name = each.fields, model.short_name(each)
    marks = [
        "pinned" if fields.get("pin") else "",
        f"shared by {fields['seat']}" if fields["scope"] == model.SHARED else "",
        f"replaces {len(fields['replaces'])}" if "replaces" in fields else "",
    ]
    label = f"({', '.join(filter(None, marks))}) " if any(marks) else ""
    return label + ("" if model.is_made_up(name) else f"{name}: ") + with_pointer(each)


def with_pointer(each: Subject) -> str:
    return str(each.fields["text"]) + pointer(each)


def pointer(each: Subject) -> str:
    skill = each.fields.get("skill", "").removeprefix("record/")
    return f" (ledger record get {skill[:12]})" if skill else ""


def _session_files(state: State, seats: set[str]) -> Files:
    return {path_of(seat, SESSION_FILE): _session_file(state, seat).encode() for seat in seats}


def _session_file(state: State, seat: str) -> str:
    saved = state.get(model.checkpoint_of(seat))
    sections = (_saved(saved.fields, seat) if saved else {}) | _journal(state, seat)
    body = (f"\n## {title}\n\n{''.join(items)}" for title, items in sections.items() if items)
    when = f"\nSaved at {saved.fields['at']}.\n" if saved else ""
    return f"{notice('checkpoint')}# Session state of {seat}\n{when}{''.join(body)}"


def _saved(fields: JsonObject, seat: str) -> dict[str, list[str]]:
    corrections = list(map(item, fields.get("corrections", ())))
    if earlier := fields.get("earlier_corrections"):
        corrections.append(f"\n{earlier} earlier not shown: ledger why checkpoint/{seat}\n")
    return {
        "Doing": [item(fields["doing"])] if "doing" in fields else [],
        "Next": [item(fields["next"])] if "next" in fields else [],
        "Corrections": corrections,
        "Drafts": list(map(item, fields.get("drafts", ()))),
        "Environment": [item(f"{one_line(k)}={v}") for k, v in fields.get("env", {}).items()],
    }


def _journal(state: State, seat: str) -> dict[str, list[str]]:
    latest = next(state.tagged(model.NOTES_BY + seat, limit=1, reverse=True), None)
    if latest is None:
        return {}
    date = model.day_of(latest)
    notes = list(model.notes_since(state, seat, date, _NOTES))[::-1]
    items = [item(f"{each.fields['at'][11:16]} {each.fields['text']}") for each in notes]
    if earlier := state.count(model.NOTES_BY + seat) - len(notes):
        items.append(f"\n{earlier} earlier not shown: ledger memory journal\n")
    return {f"Journal, {date} UTC": items}
