"""A clone's intents that have no receipt on the hub yet. This is not rebuildable.

Each file is one parcel: the intents of one command, in order. Records lie beside them by hash. A
damaged parcel is neither sent nor deleted: it stays, and is reported, until a person removes it.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ledger.kernel.intent import Intent
from ledger.kernel.model import record
from ledger.kernel.text import Words
from ledger.kernel.values import decode, encode
from ledger.storage.git import files

_PARCEL_REVISION = 1
"""The oldest release that can read a parcel. An older writer would leave it waiting."""


def parcel(intents: Iterable[Intent]) -> bytes:
    """The first of several lines counts them, so that a cut between two of them shows."""
    lines = [{"v": _PARCEL_REVISION, "intent": intent.to_json()} for intent in intents]
    if len(lines) > 1:
        lines[0]["lines"] = len(lines)
    return "".join(encode(line) + "\n" for line in lines).encode()


def _unpacked(content: bytes) -> list[Intent]:
    """The intents of a parcel, or none if it is damaged."""
    try:
        lines = [decode(line.decode()) for line in content.removesuffix(b"\n").split(b"\n")]
        intents = [Intent.from_json(line["intent"]) for line in lines]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    return intents if lines[0].get("lines", len(lines)) == len(lines) else []


def describe_damage(path: Path) -> str:
    return Words(
        "a file in the outbox is damaged, so what it asked for was not sent: {path}. Read "
        "it, ask again for what the log lacks, and then delete it.",
        path=path,
    )


def record_hash(intent: Intent) -> str | None:
    """Return the hash of the record content that must be delivered with an intent, if any."""
    sha256 = intent.subject.removeprefix("record/")
    whole = len(sha256) == 64 and sha256.isascii() and sha256.isalnum()
    return sha256 if intent.kind == record.ADD and whole and not intent.refused else None


class Outbox:
    """The outbox folder of one clone. Changing it needs the clone's lock."""

    def __init__(self, local: Path) -> None:
        self._folder = local / "outbox"

    def _names(self, suffix: str = ".jsonl") -> list[str]:
        names = os.listdir(self._folder) if self._folder.exists() else []
        return sorted([name for name in names if name.endswith(suffix)])

    def __len__(self) -> int:
        """How many parcels wait."""
        return len(self._names())

    def added_at(self, *, first: bool = False) -> float:
        """When the last parcel was added, or the first. 0 if none waits."""
        with suppress(FileNotFoundError, IndexError):
            return (self._folder / self._names()[0 if first else -1]).stat().st_mtime
        return 0

    def records(self) -> list[Path]:
        return [self._folder / name for name in self._names(".record")]

    def opened(self, *, newest_first: bool = False) -> Iterator[tuple[Path, bytes, list[Intent]]]:
        """Each parcel's file, content and intents, read on demand. A damaged one has no intents."""
        for name in self._names()[:: -1 if newest_first else 1]:
            try:
                content = (path := self._folder / name).read_bytes()
            except FileNotFoundError:  # Settled by another process just now.
                continue
            yield path, content, _unpacked(content)

    def since(self, intent_id: str) -> list[Intent]:
        """That intent and all behind it, or nothing. It reads no parcel ahead of it."""
        behind: list[Intent] = []
        for _, _, intents in self.opened(newest_first=True):
            for intent in reversed(intents):
                behind.append(intent)
                if intent.id == intent_id:
                    return behind[::-1]
        return []

    def damaged(self) -> list[Path]:
        return [path for path, _, intents in self.opened() if not intents]

    def intents(self) -> list[Intent]:
        return [intent for _, _, intents in self.opened() for intent in intents]

    def content(self, sha256: str) -> bytes | None:
        path = self._folder / f"{sha256}.record"
        return path.read_bytes() if path.exists() else None

    def add(
        self,
        intents: Sequence[Intent],
        content: Callable[[str], bytes | None] = lambda _: None,
        *,
        first: bool = False,
    ) -> None:
        """Flush a parcel and its records. With `first`, it goes ahead of all that wait."""
        if not self._folder.exists():
            self._folder.mkdir()
            files.flush_path(self._folder.parent)
        for sha256 in filter(None, map(record_hash, intents)):
            if (data := content(sha256)) is not None:
                files.replace(self._folder / f"{sha256}.record", data, flush=True)
        stems = (name.removesuffix(".jsonl") for name in self._names()[:: 1 if first else -1])
        number = int(next(filter(str.isdecimal, stems), 5 * 10**11)) + (-1 if first else 1)
        files.replace(self._folder / f"{number:012d}.jsonl", parcel(intents), flush=True)

    def replace(self, path: Path, intents: Sequence[Intent]) -> None:
        files.replace(path, parcel(intents), flush=True)

    def remove(
        self, is_settled: Callable[[Intent], bool], *, leading: bool = False
    ) -> list[Intent]:
        """Drop each parcel whose intents are all settled, and return those intents.

        With `leading` it stops at the first that is not, which spares reading a long queue.
        """
        settled: list[Intent] = []
        needed: set[str | None] = set()
        for path, _, intents in self.opened():
            if not intents:  # It may have named any of the records.
                needed.update(each.stem for each in self.records())
            elif all(map(is_settled, intents)):
                path.unlink(missing_ok=True)
                settled += intents
            elif leading:
                return settled
            else:
                needed.update(map(record_hash, intents))
        for path in self.records():
            if path.stem not in needed:
                path.unlink(missing_ok=True)
        return settled
