"""Writing a seat's memory as Hermes or OpenClaw keeps it, within that host's limits.

The clone notes what it last saw in each such file, so that an edit is not written over.
"""

import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ledger.features.memory import archive, host_files, model
from ledger.features.memory.host_files import HERMES, LIMITS, MEMORY, OPENCLAW, USER
from ledger.features.memory.views import last_line, with_pointer
from ledger.kernel import names
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.model.redaction import WITHDRAWN
from ledger.kernel.state import State, Subject
from ledger.kernel.text import entries, one_line, printable, some
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.storage.git import files
from ledger.storage.index.reader import Reader
from ledger.storage.replica import lock
from ledger.storage.replica.saved_edits import SavedEdits

_JOURNAL_DAYS = 2
"""OpenClaw loads today's and yesterday's."""


class SeenFile(NamedTuple):
    format: str
    entries: dict[str, str]
    """The start of each entry, by its digest."""
    exported: str | None = None
    """The fingerprint of the file, if the ledger wrote it."""

    @classmethod
    def of(cls, text: str, format_: str) -> "SeenFile":
        texts = (piece.text for piece in host_files.pieces(text, format_))
        return cls(format_, {archive.digest(each): one_line(each, 60) for each in texts})

    def lacking_in(self, other: "SeenFile") -> list[str]:
        return [start for digest, start in self.entries.items() if digest not in other.entries]


def fingerprint(content: bytes) -> str:
    return sha256(content).hexdigest()


def _note_of(client: Client, file: Path) -> Path:
    name = names.hashed(f"{client.actor} {file.resolve()}")
    return client.local / "memory-files" / f"{name}.json"


def last_seen(client: Client, file: Path) -> SeenFile | None:
    note = files.read_json(_note_of(client, file))
    note.pop("path", None)
    return SeenFile(**note) if tuple(note) == SeenFile._fields else None


def note_seen(client: Client, file: Path, seen: SeenFile) -> None:
    files.write_json(_note_of(client, file), seen._asdict() | {"path": str(file.resolve())})


def withdraw(client: Client, texts: list[str]) -> None:
    """Put the word for withdrawn text in place of each such entry that we exported or set aside."""
    for place in client.local.glob("memory-files/*.json"):
        note = files.read_json(place)
        if not (
            held := [each for each in texts if archive.digest(each) in note.get("entries", ())]
        ):
            continue
        note["entries"] |= dict.fromkeys(map(archive.digest, held), WITHDRAWN)
        if note.get("exported") and (file := Path(note.get("path", ""))).is_file():
            old = host_files.read(file)
            text = _write_without(file, old, held)
            for each in held:
                note["entries"].pop(archive.digest(each), None)
            note["entries"][archive.digest(WITHDRAWN)] = WITHDRAWN
            if note["exported"] == fingerprint(old.encode()):
                note["exported"] = fingerprint(text.encode())
        files.write_json(place, note)
    for file in client.local.glob("set-aside/*/memory-export/*"):
        with suppress(BadInput):  # It was no text.
            old = host_files.read(file)
            held_there = SeenFile.of(old, host_files.format_of(file, old)).entries
            if held := [each for each in texts if archive.digest(each) in held_there]:
                # An entry that stands under a heading was read as "HEADING: TEXT".
                _write_without(file, old, [*held, *(each.split(": ", 1)[-1] for each in held)])


def _write_without(file: Path, text: str, held: list[str]) -> str:
    for words in (map(re.escape, printable(each).split()) for each in held):
        whole_lines = r"(?m)^((?:[-*+]|\d+[.)]) +)?" + r"\s+".join(words) + r"[ \r]*$"
        text = re.sub(whole_lines, rf"\1{WITHDRAWN}", text)
    files.replace(file, text.encode(), file.stat().st_mode & 0o777, flush=True)
    return text


def quoted_starts(starts: list[str]) -> str:
    return some([f'"{start}"' for start in starts], 3)


class Export(NamedTuple):
    path: Path
    text: str
    shown: int
    left_out: int


def export(
    client: Client,
    folder: Path,
    format_: str,
    *,
    budget: int | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> list[JsonObject]:
    """Export a seat's memory to a folder.

    Writes every file or none. Whatever a file held that the new one lacks is set aside.
    """
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{one_line(str(folder))} is a file. Name the folder to write into.")
    if format_ == HERMES and (folder / "memories").is_dir():
        folder /= "memories"
    if client.replica.owns(folder):
        raise BadInput(f"{one_line(str(folder))} is the ledger's own. Export somewhere else.")
    seat, room = client.actor, budget or LIMITS[format_, MEMORY]
    planned = client.read(lambda state: _plan(state, seat, folder, format_, room))
    planned = [each for each in planned if each.text or each.path.exists()]
    with ExitStack() as held:
        for each in () if dry_run else planned:
            each.path.parent.mkdir(parents=True, exist_ok=True)
            if format_ == HERMES:
                held.enter_context(lock.holding(host_files.lock_of(each.path), lock.patience()))
        edits = [] if force else [e for p in planned for e in _unseen(client, p.path, format_)]
        if edits:
            advice = (
                f"Take it in first: ledger import memory {folder}. "
                "Or use --force, which sets the file aside."
            )
            raise LedgerError("\n".join([*edits, advice]), code="edited-outside")
        saved = SavedEdits(client.local, None)
        return [
            {"path": str(each.path), "characters": len(each.text), "shown": each.shown}
            | {"left_out": each.left_out}
            | {"set_aside": None if dry_run else _write(client, each, format_, saved)}
            for each in planned
        ]


def _plan(state: State, seat: str, folder: Path, format_: str, room: int) -> list[Export]:
    def fitted(name: str, limit: int, wanted: Callable[[Subject], bool]) -> Export:
        total = sum(map(wanted, model.kept(state, seat)))

        def entry(each: Subject) -> str:
            return host_files.entry(with_pointer(each), format_)

        free = limit - len(last_line(total, total))
        choice = model.choose(state, seat, free, lambda m: len(entry(m)) if wanted(m) else None)
        text, hidden = "".join(map(entry, choice.shown)), total - len(choice.shown)
        ending = last_line(hidden, total) if hidden else ""
        if format_ == HERMES:
            text, ending = text if hidden else text.removesuffix("\n§\n"), ending.strip()
        return Export(folder / name, text + ending, len(choice.shown), hidden)

    if format_ == OPENCLAW:
        return [fitted(MEMORY, room, lambda _: True), *_journal(state, seat, folder)]
    return [
        fitted(MEMORY, room, lambda each: each.fields["type"] != "preference"),
        fitted(USER, LIMITS[HERMES, USER], lambda each: each.fields["type"] == "preference"),
    ]


def _journal(state: State, seat: str, folder: Path) -> list[Export]:
    """Newest first, since OpenClaw cuts a file's end, which is also where it appends."""
    days: dict[str, list[str]] = {}
    for each in model.notes_since(state, seat, ""):
        item = host_files.entry(each.fields["text"], OPENCLAW)
        days.setdefault(host_files.journal_day(each.fields["at"]), []).append(item)
        if len(days) > _JOURNAL_DAYS + 1:  # An imported day may lie among another's notes.
            break
    return [
        _day(folder / "memory" / f"{day}.md", days[day])
        for day in sorted(days, reverse=True)[:_JOURNAL_DAYS]
    ]


def _day(path: Path, items: list[str]) -> Export:
    sizes = [len(item.encode("utf-16-le")) // 2 for item in items]  # As JavaScript counts.
    room, shown = host_files.JOURNAL_LIMIT, []
    if sum(sizes) > room:
        room -= len(last_line(len(items), len(items)))
    for item, size in zip(items, sizes, strict=True):
        if size <= room:
            shown.append(item)
            room -= size
    hidden = len(items) - len(shown)
    ending = last_line(hidden, len(items)) if hidden else ""
    return Export(path, "".join(shown) + ending, len(shown), hidden)


def _unseen(client: Client, file: Path, format_: str) -> list[str]:
    """Describe outside edits of a file: entries that the ledger never held, and entries removed."""
    if not file.exists():
        return []
    text, day, seat = host_files.read(file), host_files.day_of(file), client.actor
    last, now = last_seen(client, file), SeenFile.of(text, format_)
    if last and SeenFile.of(text, last.format).entries == last.entries:
        return []

    def unknown_entries(state: Reader) -> list[str]:
        type_, pieces = "note" if day else "memory", host_files.pieces(text, format_)
        return archive.consult(
            client,
            state,
            lambda kept: [
                one_line(p.text, 60)
                for p in pieces
                if not kept.has_held(seat, type_, p.text, day or "")
            ],
        )

    changes = {"gained": client.read(unknown_entries), "lost": last.lacking_in(now) if last else []}
    return [
        f"{file} was edited outside the ledger, and {verb} {entries(len(starts))}: "
        + quoted_starts(starts)
        for verb, starts in changes.items()
        if starts
    ]


def _write(client: Client, each: Export, format_: str, saved: SavedEdits) -> str | None:
    """Write one file. Return where the old one was saved, unless it was our own last export."""
    target, content = each.path.resolve(), each.text.encode()
    old = target.read_bytes() if target.exists() else b""
    last = last_seen(client, each.path)
    ours = old in (b"", content) or (last and last.exported == fingerprint(old))
    aside = None if ours else str(saved.put(f"memory-export/{each.path.name}", old))
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o644
    files.replace(target, content, mode, flush=True)
    written = SeenFile.of(each.text, format_)._replace(exported=fingerprint(content))
    note_seen(client, each.path, written)
    return aside
