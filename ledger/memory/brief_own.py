"""The parts of a brief that the seat wrote itself, counting what still waits in the outbox."""

from collections.abc import Sequence

from ledger.client.client import Client
from ledger.core import moments
from ledger.core.intent import Intent
from ledger.core.state import State
from ledger.core.text import counted, one_line, shown
from ledger.core.values import JsonObject
from ledger.fleet import news
from ledger.index.reader import Reader
from ledger.memory.brief_work import LISTED, what_is_so
from ledger.memory.fitting import Part
from ledger.model import checkpoint, compaction, memory, note, recollection
from ledger.views import memory as memory_view

_DAY_SECONDS = 86400
_SAVE = "checkpoint.save"
_SHOWN_ELSEWHERE = ("checkpoint", "note", "memory", "compaction", "ledger", "record")
_RECENT_ENTRIES = 5000


def _saved(state: State, seat: str, pending: Sequence[Intent]) -> tuple[JsonObject, str]:
    """The checkpoint as it will be, and a mark for the title if some of it is pending."""
    found = state.get(checkpoint.subject_of(seat))
    fields, mark = (found.fields if found else {}), ""
    for intent in pending:
        if intent.kind == _SAVE and _is_valid(intent):
            fields, mark = checkpoint.merged(fields, intent.data), " (pending)"
    return fields, mark


def _is_valid(intent: Intent) -> bool:
    from ledger.model import schemas

    return schemas.quick_check(intent.kind)(intent.data)


def working_state(state: State, seat: str, pending: Sequence[Intent]) -> Part:
    fields, mark = _saved(state, seat, pending)
    items = [f"{name.title()}: {fields[name]}" for name in ("doing", "next") if fields.get(name)]
    items += [f"{one_line(name)}={value}" for name, value in (fields.get("env") or {}).items()]
    items += [f"Draft: {draft}" for draft in fields.get("drafts") or ()]
    when = mark or (f" of {moments.minute(fields['at'])}" if fields else "")
    return Part(f"Checkpoint{when}", items, f"ledger show {checkpoint.subject_of(seat)}")


def corrections(state: State, seat: str, pending: Sequence[Intent]) -> Part:
    fields, _ = _saved(state, seat, pending)
    newest_first = (fields.get("corrections") or [])[::-1]
    command = f"ledger why {checkpoint.subject_of(seat)} corrections"
    return Part("Corrections", newest_first, command, fields.get("earlier_corrections") or 0)


def waiting(pending: Sequence[Intent]) -> Part:
    others = [intent for intent in reversed(pending) if intent.kind != _SAVE]
    items = [f"{intent.kind} {intent.subject}: {_gist(intent)}" for intent in others[:LISTED]]
    if saves := len(pending) - len(others):
        items.append(f"{counted(saves, 'checkpoint')}, shown above")
    return Part("Pending: not yet in the log", items, "ledger status", len(others[LISTED:]))


def _gist(intent: Intent) -> str:
    text = intent.data.get("text") if isinstance(intent.data, dict) else None
    return text if isinstance(text, str) else shown(intent.data, 160)


def rejected(client: Client, state: State, seat: str) -> Part:
    """What was queued, and then refused while nobody waited. `status` marks it as seen."""
    seqs = news.rejections(client.replica, seat)[::-1]
    items = [
        f"#{entry.seq} {entry.intent.kind} {one_line(_gist(entry.intent), 160)}: "
        + (entry.receipt.message or "").partition("\n")[0]
        for entry in map(state.entry, seqs[:LISTED])
        if entry and not entry.receipt.accepted
    ]
    return Part("Rejected since you last looked", items, "ledger status", len(seqs[LISTED:]))


def compactions(state: State, seat: str, now: str) -> Part:
    """Any seat's: a partner has to know what the other will no longer see."""
    since = moments.after(now, -_DAY_SECONDS)
    recent = state.tagged(compaction.ALL, limit=LISTED, reverse=True)
    found = {each.subject: each for each in recent if each.fields["at"] >= since}
    waits = state.tagged(compaction.WAITING, limit=LISTED, reverse=True)
    found |= {each.subject: each for each in waits if each.fields["seat"] == seat}
    return Part(
        "Compactions", list(map(compaction.in_words, found.values())), "ledger memory status"
    )


def last_day(state: Reader, seat: str, now: str) -> Part:
    since = moments.after(now, -_DAY_SECONDS)
    notes = list(note.since(state, seat, since, 1000))
    events = [(each.fields["at"], each.born, each.fields["text"]) for each in notes]
    elsewhere = "".join(f" AND kind NOT LIKE '{type_}.%'" for type_ in _SHOWN_ELSEWHERE)
    events += [
        (at, seq, f"{kind} {subject}" + (" was rejected" if status == "rejected" else ""))
        for seq, at, kind, subject, status in state.db.execute(
            "SELECT seq, at, kind, subject, status FROM entries "
            f"WHERE seq > ? AND actor = ? AND at >= ?{elsewhere}",
            (state.head.seq - _RECENT_ENTRIES, seat, since),
        )
    ]
    events.sort(reverse=True)
    items = [f"{at[11:16]} {text}" for at, _, text in events[:LISTED]]
    command = f"ledger memory journal; ledger log --actor {seat}"
    return Part("Your last 24 hours, newest first (UTC)", items, command, len(events[LISTED:]))


def stale_memories(state: State, seat: str) -> Part:
    found = sorted(memory_view.chosen(state, seat).stale, key=note.by_time, reverse=True)
    items = [
        f"{memory.short_name(each)} no longer holds: {what_is_so(state, each.fields['cites'])}"
        for each in found[:5]
    ]
    return Part("Stale memories", items, "ledger memory list --stale", len(found[5:]))


def memories(state: State, seat: str) -> Part:
    """Those of MEMORY.md."""
    chosen = memory_view.chosen(state, seat).shown
    more = recollection.total(state, seat) - len(chosen)
    items = list(map(memory_view.labelled, chosen))
    return Part("Memory", items, "ledger memory list", more, may_cut=False)
