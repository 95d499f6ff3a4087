"""Record what an operation's answer shows, and add the unread news to the answer of a write."""

from functools import partial

from ledger.features.facts import model
from ledger.gate.sessions import UNNAMED
from ledger.gate.unread import Item, Unread, consult, readers, subjects_of
from ledger.kernel import names
from ledger.kernel.entry import ACCEPTED, Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.state import Subject
from ledger.kernel.text import first_lines, one_line
from ledger.kernel.values import JsonObject, present
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.storage.index.index import Index
from ledger.sync import presence

_CARRIED_ROWS = 20
_CARRIED_BYTES = 4000
_NAME_COPIES = ("task.replan", "task.done")


def seat_of(client: Client) -> str | None:
    """Someone who has not said who they are may still read."""
    try:
        return client.actor
    except BadInput:
        return None


def ask_hub(client: Client) -> None:
    """Before a read that must not lag. In an outage the read says so, and answers all the same."""
    from ledger.kernel.model.policy import Policy
    from ledger.sync import freshness

    freshness.confirm(client.replica.git_dir, client.read(Policy.read, quietly=True).lease_seconds)


def record_shown(client: Client, shown: Shown) -> None:
    """Reading a subject by name also reads the news of it, up to the version that was shown."""
    versions, printed = shown.versions, set(shown.news)
    if not (versions or printed) or not seat_of(client):
        return

    changed = {subject: version for subject, version in versions.items() if version > 1}

    briefed = versions if shown.is_marked else {}

    def is_read(item: Item) -> bool:
        subject = item.row["subject"]
        is_shown = shown.by_name and item.row.get("version", 0) <= versions.get(subject, -1)
        return is_shown or item.key in printed or (item.is_message and subject in briefed)

    def record(unread: Unread) -> None:
        unread.seen.show(versions, named=shown.by_name)
        items = unread.items() if shown.by_name or briefed or printed or changed else []
        unread.mark_read(read := list(filter(is_read, items)))
        changed.update({i.row["subject"]: i.row["version"] for i in read if "version" in i.row})
        if read or changed:
            left = subjects_of(item for item in items if not is_read(item))
            presence.note_news(str(client.local), client.actor, left, changed)
        if unread.fault:
            client.notice_once(unread.fault)

    def for_each_reader(state: Index) -> None:
        for context in reversed(readers(client)):  # The latest has the last word on presence.
            consult(client.replica, state, context, record)

    client.read(for_each_reader, quietly=True)


def with_marks(client: Client, answer: Answer) -> Answer:
    """Say which of its facts are in doubt, and mark the replaced values in anything else."""
    if not (shown := answer.shown) or shown.is_marked:
        return answer
    if facts := [each for each in shown.versions if each.startswith("fact/")]:
        from ledger.features.facts import describing

        answer = describing.on_answer(client, answer, facts, shown.by_name)
    if shown.by_name and facts:  # A fact's own history needs no marks.
        return answer
    if not client.read(lambda state: state.count(model.CHANGED), quietly=True):
        return answer
    from ledger.gate import marks

    return marks.on_answer(client, answer)


def with_news(client: Client, arguments: JsonObject, answer: Answer) -> Answer:
    """Add the unread news, which stays unread, and the values that bare cites were bound to."""
    from ledger.kernel.rules.verdict import values

    value, seat = answer.value, seat_of(client)
    if seat is None:
        return answer
    bare = [names.subject(name) for name, seen in arguments.get("cite", {}).items() if seen is None]

    def look(state: Index) -> tuple[list[JsonObject], list[Subject], list[str], list[str]]:
        bound, entry = list(filter(None, map(state.get, bare))), state.entry_by_id(value["id"])
        made = [value["subject"]] if value["status"] == ACCEPTED and _is_first(entry) else []
        every = readers(client)
        own = next((each for each in every if each.key == UNNAMED), every[0])
        note = partial(_note_write, bound, made)
        found = {
            c: consult(client.replica, state, c, note) for c in (every if bound or made else [own])
        }
        return found[own], bound, _remaining_copies(client, state, entry), _handed_on(state, entry)

    found, bound, remaining, handed = client.read(look, quietly=True)
    lines = [f"  cites {each.subject}@{each.version}: {values(each)}" for each in bound]
    lines += [f"  {line}" for line in first_lines(remaining, 10, "ledger guard copies")]
    more: JsonObject = {"news": carried(found)} | present(
        copies=remaining or None, handed_on=handed or None
    )
    lines += [f"  {one_line(each, 600)}" for each in handed]
    if bound:
        more["cited"] = {
            each.subject: {"version": each.version, "fields": each.fields} for each in bound
        }
    if found:
        from ledger.gate import rows

        lines += [
            f"News for {seat}, unread until you run `ledger news`:",
            rows.in_words(found, _CARRIED_BYTES),
        ]
    if lines and not answer.words:  # Standard output may be a command's own, as under `run`.
        client.notice("\n".join(lines).strip())
        lines = []
    return answer._replace(value=value | more, text=lambda: "\n".join([answer.words, *lines]))


def _is_first(entry: Entry | None) -> bool:
    """Whether it gave a subject its first value, which its writer then knows."""
    from ledger.kernel.rules.decide import kind_named

    if not (entry and (kind := kind_named(entry.intent.kind)) and kind.overwrites):
        return False
    return any(c.version == 1 and c.subject == entry.intent.subject for c in entry.receipt.changes)


def _note_write(bound: list[Subject], made: list[str], unread: Unread) -> list[JsonObject]:
    seen = unread.seen
    for each in bound:  # It had seen another value than the one that its write now rests on.
        unread.db.execute(
            "UPDATE news SET stops = 1 WHERE subject = ? AND old IS NOT NULL", (each.subject,)
        )
    new = {each.subject: each.version for each in bound if seen.shown(each.subject) is None}
    seen.show(new | dict.fromkeys(made, 1))
    return [item.row for item in unread.items()]


def _remaining_copies(client: Client, state: Index, entry: Entry | None) -> list[str]:
    """After a replan, or a task's end: the live copies in the folder of whoever holds the task."""
    task = entry and entry.intent.kind in _NAME_COPIES and state.get(entry.intent.subject)
    if not task or not (holder := task.fields.get("owner")):
        return []
    from ledger.gate import folders

    return [folders.in_words(*each) for each in folders.live_copies(client, state, holder)]


def _handed_on(state: Index, entry: Entry | None) -> list[str]:
    """After a claim: what the task's earlier holders left for it."""
    if not (entry and entry.intent.kind == "task.claim" and entry.receipt.changes):
        return []
    from ledger.features.memory import handing_on

    return handing_on.left_for(state, entry.intent.subject, entry.intent.actor, with_proof=True)


def carried(rows: list[JsonObject]) -> list[JsonObject]:
    """The first rows, and one that counts the rest."""
    rest = {
        "subject": "ledger/news",
        "text": f"and {len(rows) - _CARRIED_ROWS:,} more: ledger news",
    }
    return [*rows[:_CARRIED_ROWS], rest] if len(rows) > _CARRIED_ROWS else rows
