"""Other tools' memory files, as rows for an import."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ledger.features.importers import snapshots, sources
from ledger.features.importers.rows import Row, stable_id
from ledger.features.importers.sources import Originals
from ledger.features.memory import archive, exporting, host_files
from ledger.features.memory import model as memory
from ledger.features.memory.archive import Archive
from ledger.features.memory.exporting import SeenFile
from ledger.kernel import moments, names
from ledger.kernel.errors import BadInput
from ledger.kernel.state import State
from ledger.kernel.text import entries, one_line
from ledger.kernel.values import JsonObject, present
from ledger.service.client import Client
from ledger.storage.replica import clock

_LEVELS = 8


def _files_at(path: str) -> dict[str, str | None]:
    """One file, or all of a host's folder, each with the reason if it is left out."""
    top = Path(path).absolute().name

    def pass_over(item: "os.DirEntry[str]", above: Sequence[str]) -> str | None:
        is_within = "memory" in (top, *above)
        if item.name.startswith("."):
            return "it is hidden"
        if item.is_dir():
            is_entered = is_within or (not above and item.name in ("memory", "memories"))
            return None if is_entered and len(above) < _LEVELS else "it is no folder of memories"
        is_memory = item.is_file() and host_files.is_memory(Path(item.path), is_within)
        return (
            None if is_memory else "it is no memory file. If it is Markdown, name it to import it"
        )

    found = dict(sources.walk(path, pass_over) if os.path.isdir(path) else [(path, None)])
    if all(found.values()):
        raise BadInput(
            f"{one_line(path)} holds no MEMORY.md, USER.md or memory/YYYY-MM-DD.md. "
            "Name a Hermes home, an OpenClaw workspace, Claude Code's memory folder, or one file."
        )
    return found


class Import:
    """One import of memory files.

    Every file is read, and so checked, before anything is written.
    """

    def __init__(
        self, client: Client, path: str, format_: str | None, read: Originals, encoding: str
    ) -> None:
        self._client, self._seat = client, client.actor
        files = _files_at(path)
        self._left_out = [Row(one_line(f), skipped=why) for f, why in files.items() if why]
        self._texts = {
            Path(f): host_files.read(Path(f), read.copy_of(f), encoding)
            for f, why in files.items()
            if not why
        }
        self._last = {file: exporting.last_seen(client, file) for file in self._texts}
        self._formats = {
            file: format_
            or (last.format if last else host_files.format_of(file, self._texts[file]))
            for file, last in self._last.items()
        }
        self._now = {f: SeenFile.of(text, self._formats[f]) for f, text in self._texts.items()}
        empty = (file for file, seen in self._now.items() if not seen.entries)
        self._left_out += [Row(one_line(str(file)), skipped="it has no entry") for file in empty]
        self._named: set[str] = set()
        self._oldest = ""
        """The time of the seat's oldest memory."""
        for file, format_ in self._formats.items():
            if format_ == host_files.BEADS and not self._now[file].entries:
                raise BadInput(
                    f"{one_line(str(file))} holds no memories of beads. Export them too: "
                    "bd export --all. For its issues: ledger import beads FILE"
                )

    def rows(self) -> list[Row]:
        def every(state: State, kept: Archive) -> list[Row]:
            self._named.clear()
            queues = (state.tagged(tag, limit=1) for tag in memory.queues(state, self._seat))
            self._oldest = min((e.fields["at"] for q in queues for e in q), default=clock.now())
            return self._left_out + [
                self._row(state, kept, file, piece)
                for file, text in self._texts.items()
                for piece in host_files.pieces(text, self._formats[file], with_issues=True)
            ]

        client = self._client
        return client.read(lambda s: archive.consult(client, s, lambda kept: every(s, kept)))

    def _row(self, state: State, kept: Archive, file: Path, piece: host_files.Piece) -> Row:
        place, day = f"{one_line(str(file))}:{piece.line}", host_files.day_of(file)
        if not piece.text:
            return Row(place, skipped="it is no memory: ledger import beads FILE brings issues in")
        if self._points_to_a_topic(file, piece.text):
            return Row(place, skipped="it only points to a file that is imported whole")
        request = self._note(piece.text, day) if day else self._memory(piece, file)
        if piece.name and not day:
            request |= self._under_its_name(state, piece.name, self._formats[file])
            if (now := state.get(request["subject"])) and now.fields.get("text") == piece.text:
                return Row(place, there=True)
        request["id"] = stable_id(self._seat, request)
        known = kept.has_held(self._seat, "note" if day else "memory", piece.text, day or "")
        if known and not state.entry_by_id(request["id"]):
            return Row(place, skipped="the ledger holds these words already")
        at = f"{day}T00:00:00Z" if day else self._side_files_time(file)
        origin = present(
            source=self._formats[file], id=one_line(f"{file.name}:{piece.line}"), at=at
        )
        return Row(place, [request | {"origin": origin}])

    def _side_files_time(self, file: Path) -> str | None:
        """OpenClaw loads no side file, so its entries are dated to rank below all that it does."""
        is_curated = host_files.role_of(file) in (host_files.MEMORY, host_files.USER)
        is_beside = "memory" in file.absolute().parent.parts[-_LEVELS:] and not is_curated
        if not (is_beside and self._formats[file] == host_files.OPENCLAW and file.is_file()):
            return None
        return moments.from_seconds(min(file.stat().st_mtime, moments.to_seconds(self._oldest)) - 1)

    def _points_to_a_topic(self, file: Path, text: str) -> bool:
        """Whether this is a line of Claude Code's index, such as `[Testing](testing.md) — how`."""
        link = re.fullmatch(r"(?:[^\n\[]*: )?\[[^\n]*?\]\(([^)\n]+)\)[^\n]*", text)
        return bool(link and self._formats.get(file.parent / link[1]) == host_files.CLAUDE_CODE)

    def _under_its_name(self, state: State, label: str, source: str) -> JsonObject:
        """Keep the host's name for a memory, and replace what an earlier import put there."""
        name = names.nearest_name(label)
        subject = memory.subject_of(self._seat, name)
        if not (name and names.is_name(names.name_of(subject))) or subject in self._named:
            return {}
        self._named.add(subject)
        if (now := state.get(subject)) is None:
            return {"subject": subject}
        replacing = {"subject": subject, "expect": now.version, "why": f"it changed in {source}"}
        return replacing if snapshots.last_import(state, now, source) else {}

    def _note(self, text: str, day: str) -> JsonObject:
        name = names.hashed(f"{self._seat} {day} {text}")
        return {"kind": "note.add", "subject": f"note/{name}", "data": {"text": text}}

    def _memory(self, piece: host_files.Piece, file: Path) -> JsonObject:
        usual = "preference" if host_files.role_of(file) == host_files.USER else memory.DEFAULT_TYPE
        text, type_ = piece.text, piece.type or usual
        subject = memory.subject_of(self._seat, names.hashed(text))
        return {"kind": "memory.set", "subject": subject, "data": {"text": text, "type": type_}}

    def warnings(self) -> list[str]:
        """Warn of files over their host's limit, and of entries removed since the last look."""
        found = []
        for file, text in self._texts.items():
            limit = host_files.LIMITS.get((self._formats[file], host_files.role_of(file)))
            if limit and len(text) > limit:
                found.append(
                    f"{file} has {len(text):,} characters, past the {limit:,} that "
                    f"{self._formats[file]} allows by default. Its agent may not have seen it all."
                )
            last = self._last[file]
            if lost := last.lacking_in(self._now[file]) if last else []:
                found.append(
                    f"{file} has lost {entries(len(lost))} since it was last seen: "
                    f"{exporting.quoted_starts(lost)}. The ledger keeps them until `ledger forget`."
                )
        return found

    def mark_seen(self) -> None:
        for file, found in self._now.items():
            last = self._last[file]
            if file.is_file():
                exporting.note_seen(
                    self._client, file, found._replace(exported=last and last.exported)
                )
