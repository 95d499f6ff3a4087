"""Memory in `status`, the brief, `revert`, the hourly alerts and the console."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ledger.features.memory import budget, handing_on, model, views
from ledger.features.plan import model as task
from ledger.kernel import moments
from ledger.kernel.intent import Intent
from ledger.kernel.rules.verdict import values_now
from ledger.kernel.state import State, as_of
from ledger.kernel.text import Words, counted, joined, one_line, term
from ledger.kernel.values import JsonObject, present
from ledger.service.client import Client
from ledger.service.extension_types import LISTED, Changed, Inverse, Part, Reading, Section, undo
from ledger.service.extensions import gist
from ledger.service.panels import Card, Cell, Page, Panel, cells
from ledger.storage.index.index import Index
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

_LISTED = 20
_DAY_SECONDS = 86400
_SAVE = "checkpoint.save"
_SHOWN_ELSEWHERE = ("checkpoint", "note", "memory", "compaction", "ledger", "record")
_RECENT_ENTRIES = 5000


def warnings(_client: Client, state: Index) -> list[Section]:
    if not state.tags("memory:author:"):
        return [Section("memory", {"full": {}, "compactions": []}, [])]
    levels = {seat: budget.estimate(state, seat).level for seat in model.seats(state)}
    full = {seat: level for seat, level in levels.items() if level != budget.GREEN}
    listed = joined(
        ", ", (joined("", [f"{seat} (", term(level), ")"]) for seat, level in full.items())
    )
    line = Words("Memory is nearly full: {listed} (ledger memory status)", listed=listed)
    lines: list[str] = [line] if full else []
    waiting = list(state.tagged(model.WAITING_COMPACTIONS, limit=_LISTED, reverse=True))
    lines += map(model.compaction_in_words, waiting)
    return [
        Section("memory", {"full": full, "compactions": [c.subject for c in waiting]}, lines, 40)
    ]


def hourly(client: Client) -> None:
    """Update the archive, and alert on budgets."""
    from ledger.features.memory import archive

    if client.speaks_for_fleet:
        _alert(client)
    client.read(lambda state: archive.consult(client, state, lambda _: None))


def _alert(client: Client) -> None:
    from ledger.alerts import alerts

    usages = client.read(lambda state: [budget.usage(state, s) for s in model.seats(state)])
    for usage in usages:
        for level in (budget.RED, budget.YELLOW):
            full = joined(". ", [usage.in_words(), budget.ADVICE])
            problem = full if usage.level == level else None
            # A move between yellow and red is announced by the level that begins.
            if problem or usage.level != budget.RED:
                recovery = Words(
                    "the memory of {seat} is no longer {level}", seat=usage.seat, level=term(level)
                )
                alerts.condition(client.replica, f"memory:{usage.seat}:{level}", problem, recovery)
    recent = client.read(lambda s: list(s.tagged(model.COMPACTIONS, limit=_LISTED, reverse=True)))
    for each in reversed(recent):
        text = model.compaction_in_words(each)
        alerts.once(client.replica, f"{each.subject}@{each.version}", text)


def revert(change: Changed) -> Inverse:
    if change.entry.intent.kind not in ("memory.set", "memory.forget"):
        return None
    if (was := change.was).get("status") != model.KEPT:
        return undo("memory.forget")
    kept = present(text=was["text"], type=was["type"], skill=was.get("skill"))
    return undo("memory.set", kept | {"pin": bool(was.get("pin"))}, was.get("cites"))


def _saved(state: State, seat: str, pending: Sequence[Intent]) -> tuple[JsonObject, str]:
    """Return the checkpoint with queued saves applied, and a title mark if there are any."""
    found = state.get(model.checkpoint_of(seat))
    fields, mark = (found.fields if found else {}), ""
    for intent in pending:
        if intent.kind == _SAVE and _is_valid(intent):
            fields, mark = model.merged_checkpoint(fields, intent.data), " (pending)"
    return fields, mark


def _is_valid(intent: Intent) -> bool:
    from ledger.kernel.model import schemas

    return not schemas.problem(intent.kind, intent.data, "data")


def working_state(state: Reader, seat: str, pending: Sequence[Intent]) -> Part:
    fields, mark = _saved(state, seat, pending)
    steps = [name for name in ("doing", "next") if fields.get(name)]
    outdated = _from_an_earlier_task(state, seat, steps, pending)
    items = [f"{name.title()}: {fields[name]}" for name in steps if name not in outdated]
    if outdated:
        items.append(f"Left out, as saved during an earlier task: {' and '.join(outdated)}")
    items += [f"{one_line(name)}={value}" for name, value in (fields.get("env") or {}).items()]
    items += [f"Draft: {draft}" for draft in fields.get("drafts") or ()]
    when = mark or (f" of {clock.local(fields['at'], 'minutes')}" if fields else "")
    return Part(15, f"Checkpoint{when}", items, f"ledger show {model.checkpoint_of(seat)}")


def _from_an_earlier_task(
    state: Reader, seat: str, fields: list[str], pending: Sequence[Intent]
) -> list[str]:
    """Those of the checkpoint's fields that were last saved before the seat's move to its task."""
    current = task.current(state, seat) if fields else None
    if current is None or current.fields.get("turn", 0) < 2:
        return []
    moves = (
        e.seq for e in state.history(current.subject) for c in e.receipt.changes if "turn" in c.set
    )
    since = state.entries(
        "WHERE seq IN (SELECT seq FROM touches WHERE subject = ? AND seq > ?)"
        " AND status = 'accepted' ORDER BY seq DESC",
        model.checkpoint_of(seat),
        max(moves, default=0),
    )
    outdated = list(fields)
    for intent in chain(pending, (entry.intent for entry in since)):
        if intent.kind == _SAVE and isinstance(intent.data, dict):
            outdated = [name for name in outdated if name not in intent.data]
        if not outdated:
            break
    return outdated


def corrections(state: State, seat: str, pending: Sequence[Intent]) -> Part:
    fields, _ = _saved(state, seat, pending)
    newest_first = (fields.get("corrections") or [])[::-1]
    command = f"ledger why {model.checkpoint_of(seat)} corrections"
    return Part(20, "Corrections", newest_first, command, fields.get("earlier_corrections") or 0)


def compactions(state: State, seat: str, now: str) -> Part:
    """List every seat's recent compactions: a partner must know what the other no longer sees."""
    since = moments.after(now, -_DAY_SECONDS)
    recent = state.tagged(model.COMPACTIONS, limit=LISTED, reverse=True)
    found = {each.subject: each for each in recent if each.fields["at"] >= since}
    waits = state.tagged(model.WAITING_COMPACTIONS, limit=LISTED, reverse=True)
    found |= {each.subject: each for each in waits if each.fields["seat"] == seat}
    return Part(
        72,
        "Compactions",
        list(map(model.compaction_in_words, found.values())),
        "ledger memory status",
    )


def last_day(state: Reader, seat: str, now: str) -> Part:
    since = moments.after(now, -_DAY_SECONDS)
    notes = list(model.notes_since(state, seat, since, 1000))
    events = [(each.fields["at"], each.created_seq, each.fields["text"]) for each in notes]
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
    items = [f"{clock.local(at)[11:16]} {text}" for at, _, text in events[:LISTED]]
    command = f"ledger memory journal; ledger log --actor {seat}"
    return Part(75, "Your last 24 hours, newest first", items, command, len(events[LISTED:]))


def stale_memories(state: State, seat: str) -> Part:
    found = sorted(views.chosen(state, seat).stale, key=model.by_time, reverse=True)
    items = [
        f"{model.short_name(each)} no longer holds: {values_now(state, each.fields['cites'])}"
        for each in found[:5]
    ]
    return Part(70, "Stale memories", items, "ledger memory list --stale", len(found[5:]))


def memories(state: State, seat: str) -> Part:
    """Return the brief's part for the memories that MEMORY.md shows."""
    chosen = views.chosen(state, seat).shown
    more = model.total(state, seat) - len(chosen)
    items = list(map(views.labelled, chosen))
    return Part(
        80, "Memory", items, "ledger memory list", more, False, [each.subject for each in chosen]
    )


def brief(reading: Reading) -> list[Part]:
    state, seat, now, pending = reading.state, reading.seat, reading.now, reading.pending
    return [
        working_state(state, seat, pending),
        corrections(state, seat, pending),
        *handing_on.parts(state, seat),
        stale_memories(state, seat),
        compactions(state, seat, now),
        last_day(state, seat, now),
        memories(state, seat),
        _pending_part(pending),
    ]


def _pending_part(pending: Sequence[Intent]) -> Part:
    others = [intent for intent in reversed(pending) if intent.kind != _SAVE]
    items = [f"{intent.kind} {intent.subject}: {gist(intent)}" for intent in others[:LISTED]]
    if saves := len(pending) - len(others):
        items.append(f"{counted(saves, 'checkpoint')}, shown above")
    return Part(52, "Pending: not yet in the log", items, "ledger status", len(others[LISTED:]))


_LEVELS = {
    budget.GREEN: Cell(Words("has room"), tone="good"),
    budget.YELLOW: Cell(Words("nearly full"), tone="warning"),
    budget.RED: Cell(Words("full"), tone="bad"),
}


def _budgets(page: Page) -> Iterator[Panel]:
    def row(seat: str) -> Card:
        usage = budget.estimate(page.state, seat)
        shown = cells(f"{usage.shown} / {model.total(page.state, seat)}")
        return Card(Cell(seat), [_LEVELS[usage.level]], [(Words("Shown"), shown)])

    seats = (seat for seat in model.seats(page.state) if model.total(page.state, seat))
    yield page.cards(Words("Memory"), seats, row, layout="grid", rank=70)


PAGES = {"seats": _budgets}


def after_redaction(client: Client) -> None:
    from ledger.features.memory import exporting
    from ledger.kernel.model import redaction
    from ledger.storage.git.committed_log import CommittedLog

    def withdrawn(state: Index) -> list[str]:
        log = CommittedLog(client.replica.objects, state.commit)
        made = redaction.since(state, 0)
        texts = [text for each in made for text in redaction.texts(log.entry(int(each.name)))]
        listed = map(log.entry, redaction.listed(made))
        then = filter(None, (as_of(state, each.intent.subject, each.seq) for each in listed))
        pointers = {"", *(views.pointer(each) for each in then)}
        return [text + pointer for text in texts for pointer in pointers]

    exporting.withdraw(client, client.read(withdrawn, quietly=True))
