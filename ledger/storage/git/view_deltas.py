"""Pack the versions of a large view as deltas, which a push or a gc then takes as they are.

Each write to a plan stores the whole plan. Git searches all its bytes for a delta, again for each
push and gc. We know that a version differs from the next in a few rows, and write
the pack ourselves. That saves two fifths of the CPU time of backing up 120 writes to a plan of
10,000 tasks.
"""

import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from hashlib import file_digest
from itertools import accumulate, takewhile
from pathlib import Path
from tempfile import NamedTemporaryFile

from dulwich.pack import write_pack_index_v2

from ledger.kernel import layout
from ledger.kernel.errors import LedgerError
from ledger.storage.git import files
from ledger.storage.git.objects import BLOB, COMMIT, TREE, Objects
from ledger.storage.git.program import Git, Progress

LONGEST_CHAIN = 50
"""How many deltas may rest on one another, as in git."""
Step = range | bytes
"""A part of a delta: a span of the base to copy, or bytes to insert."""
_TYPES = {COMMIT: 1, TREE: 2, BLOB: 3}
_DELTA = 7
_LONGEST_COPY, _LONGEST_INSERT = 0xFFFFFF, 0x7F
LARGE_VIEW_BYTES = 256 * 1024
FEWEST_VERSIONS = 10
"""Git packs fewer or smaller versions in a moment."""


class PackFile:
    """A pack that is being written. Git sees it in `folder` only after `finish`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = NamedTemporaryFile(dir=folder, prefix="tmp_pack_")  # noqa: SIM115
        self._file.write(bytes(12))
        self._places: dict[str, tuple[int, int]] = {}

    def close(self) -> None:
        self._file.close()

    def __contains__(self, sha: str) -> bool:
        return sha in self._places

    def add(self, sha: str, type_: bytes, content: bytes) -> None:
        self._write(sha, _TYPES[type_], content)

    def add_delta(self, sha: str, base: str, base_size: int, steps: list[Step]) -> None:
        """Add the object that `steps` make of `base`, which must be in this pack too."""
        parts = [_varint(base_size), _varint(sum(map(len, steps))), *_instructions(steps)]
        self._write(sha, _DELTA, b"".join(parts), bytes.fromhex(base))

    def _write(self, sha: str, type_: int, stored: bytes, base: bytes = b"") -> None:
        more, least = divmod(len(stored), 16)
        head = bytes([bool(more) << 7 | type_ << 4 | least]) + (_varint(more) if more else b"")
        packed = head + base + zlib.compress(stored)
        self._places[sha] = self._file.tell(), zlib.crc32(packed)
        self._file.write(packed)

    def finish(self) -> None:
        """Flush the pack and then its index, and give them their names."""
        pack = self._file.file
        pack.seek(0)
        pack.write(struct.pack(">4sII", b"PACK", 2, len(self._places)))
        pack.seek(0)
        pack.write(checksum := file_digest(pack, "sha1").digest())  # type: ignore[call-overload]
        places = [(bytes.fromhex(sha), *place) for sha, place in sorted(self._places.items())]
        with NamedTemporaryFile(dir=self._folder, prefix="tmp_idx_") as index:
            write_pack_index_v2(index, places, checksum)
            for file, suffix in ((self._file, "pack"), (index, "idx")):
                file.flush()
                os.fchmod(file.fileno(), 0o444)
                os.fsync(file.fileno())
                os.link(file.name, self._folder / f"pack-{checksum.hex()}.{suffix}")
        files.flush_path(self._folder, drive=True)


def _instructions(steps: Iterable[Step]) -> Iterable[bytes]:
    for step in steps:
        if isinstance(step, range):
            for start in step[::_LONGEST_COPY]:
                size = min(step.stop - start, _LONGEST_COPY)
                yield b"\xff" + struct.pack("<II", start, size)[:7]
        else:
            for start in range(0, len(step), _LONGEST_INSERT):
                yield bytes([len(some := step[start : start + _LONGEST_INSERT])]) + some


def _varint(value: int) -> bytes:
    return bytes([value & 127 | 128]) + _varint(value >> 7) if value > 127 else bytes([value])


def pack(git: Git, objects: Objects, tip: str, progress: Progress) -> None:
    """Pack the loose versions of the large views of `tip`.

    It only saves work, so whatever goes wrong is left for git to meet and explain.
    """
    with suppress(OSError, LedgerError):
        views = [_loose_versions(git, objects, tip, path) for path in _large_views(git, tip)]
        if views := [versions for versions in views if len(versions) >= FEWEST_VERSIONS]:
            with closing(PackFile(objects.folder / "pack")) as new:
                for versions in views:
                    _add(new, objects, [sha for sha in versions if sha not in new], progress)
                new.finish()
            git.run("prune-packed", "--quiet")


def _large_views(git: Git, tip: str) -> Iterator[str]:
    for row in git.run("ls-tree", "-rlz", tip, "--", layout.STATE).split(b"\0")[:-1]:
        *_, size, path = row.split(None, 4)
        if int(size) >= LARGE_VIEW_BYTES:
            yield os.fsdecode(path)


def _loose_versions(git: Git, objects: Objects, tip: str, path: str) -> list[str]:
    """Newest first, as far back as the last that is packed."""
    raw = ("--raw", "--no-abbrev", "--no-renames", "--no-follow", "--no-show-signature")
    rows = git.lines("log", *raw, "--format=", tip, "--", path)
    versions = (row.split()[3].decode() for row in rows if row.startswith(b":"))
    return list(dict.fromkeys(takewhile(objects.is_loose, versions)))


def _add(new: PackFile, objects: Objects, versions: list[str], progress: Progress) -> None:
    base = b""
    for number, sha in enumerate(versions):
        content = objects.get(sha, BLOB)
        if number % LONGEST_CHAIN and content:  # Git refuses a delta that gives nothing.
            new.add_delta(sha, versions[number - 1], len(base), steps(base, content))
        else:
            new.add(sha, BLOB, content)
        base = content
        progress("packing views", number + 1, len(versions))


def steps(old: bytes, new: bytes) -> list[Step]:
    """`new` as spans of `old` and new bytes: the same start, changed rows, and the same end."""
    most, view = min(len(old), len(new)), memoryview(new)
    start = _longest(most, lambda low, high: old.startswith(view[low:high], low))
    end = _longest(
        most - start,
        lambda low, high: old.endswith(view[len(new) - high : len(new) - low], 0, len(old) - low),
    )
    was, now = (_rows(each[start : len(each) - end]) for each in (old, new))
    return [range(start), *reusing(was, now, start), range(len(old) - end, len(old))]


def _longest(most: int, agrees: Callable[[int, int], bool]) -> int:
    """How many bytes agree, by a binary search that compares each of them about once."""
    low = 0
    while low < most:
        middle = (low + most + 1) // 2
        low, most = (middle, most) if agrees(low, middle) else (low, middle - 1)
    return low


def _rows(part: bytes) -> list[bytes]:
    end = b"\n    },\n" if b"\n    },\n" in part else b"\n"
    *rows, last = part.split(end)
    return [*(row + end for row in rows), last]


def reusing(old: list[bytes], new: list[bytes], offset: int = 0) -> list[Step]:
    """The pieces `new`, as spans wherever `old`, which begins at `offset`, has the same piece."""
    starts = dict(zip(old, accumulate(map(len, old), initial=offset), strict=False))
    found: list[Step] = []
    for piece in new:
        if (start := starts.get(piece)) is None:
            found.append(piece)
        elif found and isinstance(last := found[-1], range) and last.stop == start:
            found[-1] = range(last.start, start + len(piece))
        else:
            found.append(range(start, start + len(piece)))
    return found
