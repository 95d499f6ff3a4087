"""Git objects: loose ones are read, written and flushed here, and dulwich reads the packs.

dulwich's `add_object` flushes no folder, keeps an object that a power cut left empty, and leaves a
lock behind on `kill -9`. So each object is written to a temporary file and renamed over its place.
A write meets only what the last one left loose, and so does without dulwich's slow import.
A test holds the bytes of our blobs, trees and commits to git's own.
"""

import os
import stat
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha1
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ledger.kernel.errors import Damaged
from ledger.kernel.layout import File
from ledger.storage.git import files
from ledger.storage.git.object_links import ObjectLinks

if TYPE_CHECKING:
    from dulwich.object_store import DiskObjectStore

BLOB, TREE, COMMIT = b"blob", b"tree", b"commit"
_PACKED_TYPES = {1: COMMIT, 2: TREE, 3: BLOB}
_CACHE_BYTES = 8 * 1024 * 1024


class Header(NamedTuple):
    tree: str
    parents: list[str]
    committer: tuple[str, float]


def name_of(type_: bytes, content: bytes) -> str:
    digest = sha1(b"%s %d\0" % (type_, len(content)))
    digest.update(content)
    return digest.hexdigest()


def _compressed(type_: bytes, content: bytes) -> bytes:
    packer = zlib.compressobj(1)
    start = packer.compress(b"%s %d\0" % (type_, len(content)))
    return start + packer.compress(content) + packer.flush()


def encode_tree(listing: Mapping[str, File]) -> bytes:
    """Git sorts a folder as if its name ended in a slash."""
    rows = ((os.fsencode(name), *item) for name, item in listing.items())
    ordered = sorted(rows, key=lambda row: row[0] + b"/" * stat.S_ISDIR(row[1]))
    return b"".join(b"%o %s\0%s" % (mode, name, bytes.fromhex(sha)) for name, mode, sha in ordered)


def listing_of(content: bytes) -> dict[str, File]:
    """Raises ValueError, also for a name that is there twice, which readers would take unalike."""
    found, start = {}, 0
    while start < len(content):
        end = content.index(b"\0", start)
        mode, name = content[start:end].split(b" ", 1)
        sha, start = content[end + 1 : end + 21].hex(), end + 21
        if start > len(content) or not mode.isdigit() or (text := os.fsdecode(name)) in found:
            raise ValueError("the tree is malformed")
        found[text] = File(int(mode, 8), sha)
    return found


def encode_commit(
    tree: str,
    parents: Sequence[str],
    message: str,
    author: tuple[str, float],
    committer: tuple[str, float],
) -> bytes:
    people = (("author", *author), ("committer", *committer))
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    lines += [f"{role} {who} {max(0, int(when))} +0000" for role, who, when in people]
    return "\n".join([*lines, "", message]).encode()


def header_of(content: bytes) -> Header:
    """As git reads it: the tree first, and then the parents. Raises ValueError."""
    first, *lines = content.partition(b"\n\n")[0].decode(errors="replace").split("\n")
    if not first.startswith("tree "):
        raise ValueError("the commit names no tree")
    parents = []
    while lines and lines[0].startswith("parent "):
        parents.append(lines.pop(0).removeprefix("parent "))
    person = next((line for line in lines if line.startswith("committer ")), "")
    who, bracket, when = person.removeprefix("committer ").rpartition(">")
    seconds = next(filter(str.isdecimal, when.split()[:1]), "0")
    return Header(first.removeprefix("tree "), parents, (who + bracket, int(seconds)))


class Unreadable(Damaged):
    def __init__(self, sha: str) -> None:
        super().__init__(f"git object {sha} is missing or corrupt. Run `ledger repair`.")
        self.sha = sha


class Objects:
    def __init__(
        self,
        folder: Path,
        scratch: Path,
        quarantine: Path | None = None,
        links: ObjectLinks | None = None,
    ) -> None:
        self._links = links
        self.folder = folder
        self._scratch = scratch
        self.folders = [quarantine, folder] if quarantine else [folder]
        self._packs: list[DiskObjectStore] = []
        self._unflushed: dict[str, Path] = {}
        self._recent: dict[str, tuple[bytes, bytes]] = {}
        self._recent_bytes = 0
        self._large: dict[str, tuple[bytes, bytes]] = {}

    def close(self) -> None:
        while self._packs:
            self._packs.pop().close()

    def get(self, sha: str, type_: bytes) -> bytes:
        """An object's content, checked against its name."""
        if not (found := self._recent.get(sha) or self._large.get(sha) or self._read(sha)):
            self.close()  # A gc may have replaced its pack just now, or pruned it.
            if self._links:
                self._links.restore()
            found = self._read(sha)
        if not found or found[0] != type_:
            raise Unreadable(sha)
        return found[1]

    def is_loose(self, sha: str) -> bool:
        return (self.folder / sha[:2] / sha[2:]).exists()

    def _read(self, sha: str) -> tuple[bytes, bytes] | None:
        if found := self._loose(sha) or self._packed(sha):
            self._remember(sha, *found)
        return found

    def _remember(self, sha: str, type_: bytes, content: bytes) -> None:
        """Cache an object: a write reads the same few trees, and its new views, several times."""
        if len(content) > _CACHE_BYTES:  # Reading it back would take thrice its size.
            self._large = {sha: (type_, content)}
            return
        self._recent_bytes += len(content)
        if self._recent_bytes > _CACHE_BYTES:
            self._recent, self._recent_bytes = {}, 0
        else:
            self._recent[sha] = type_, content

    def _loose(self, sha: str) -> tuple[bytes, bytes] | None:
        paths = [f"{folder}/{sha[:2]}/{sha[2:]}" for folder in self.folders]
        for path in [self._unflushed[sha]] if sha in self._unflushed else paths:
            # Absent, or cut by a power loss. A pack may hold a good copy.
            with suppress(OSError, zlib.error), open(path, "rb") as file:
                heading, _, content = zlib.decompress(file.read()).partition(b"\0")
                if name_of(type_ := heading.partition(b" ")[0], content) == sha:
                    return type_, content
        return None

    def _packed(self, sha: str) -> tuple[bytes, bytes] | None:
        from dulwich.object_store import DiskObjectStore
        from dulwich.objects import ObjectID

        with suppress(Exception):  # dulwich has no one type for a corrupt object.
            self._packs = self._packs or [
                DiskObjectStore(folder, delta_base_cache_limit=_CACHE_BYTES)
                for folder in self.folders
            ]
            for store in self._packs:
                with suppress(KeyError):
                    number, content = store.get_raw(ObjectID(sha.encode()))
                    if name_of(_PACKED_TYPES[number], content) == sha:
                        return _PACKED_TYPES[number], content
        return None

    def add(self, type_: bytes, content: bytes, sha: str | None = None) -> str:
        """Write an object, whose `sha` may be known. It is in the repository only after `flush`."""
        sha = sha or name_of(type_, content)
        if sha not in self._unflushed:
            path = self._scratch / sha
            path.unlink(missing_ok=True)
            files.write_new(path, _compressed(type_, content), 0o444)
            self._unflushed[sha] = path
            self._remember(sha, type_, content)
        return sha

    def flush(self) -> None:
        """Put every added object, and the folders that name it, on the disk."""
        if not self._unflushed:
            return
        folders = {self.folder / sha[:2] for sha in self._unflushed}
        for path in self._unflushed.values():
            files.flush_path(path)
        if self._links:
            self._links.keep(self._unflushed)
        for sha, path in self._unflushed.items():
            self._place(sha, path)
        self._unflushed.clear()
        for folder in folders:
            files.flush_path(folder)
        files.flush_path(self.folder, drive=True)

    def _place(self, sha: str, path: Path) -> None:
        target = self.folder / sha[:2] / sha[2:]
        while True:
            target.parent.mkdir(exist_ok=True)
            try:
                return os.replace(path, target)
            except FileNotFoundError:  # `git gc` removed the folder while it was empty.
                if not path.exists():
                    raise

    def discard(self) -> None:
        """Forget what was added and not flushed, and trust nothing that was read so far."""
        self._recent, self._recent_bytes, self._large = {}, 0, {}
        while self._unflushed:
            self._unflushed.popitem()[1].unlink(missing_ok=True)

    def commit(self, sha: str) -> Header:
        try:
            return header_of(self.get(sha, COMMIT))
        except ValueError:
            raise Unreadable(sha) from None

    def add_commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        author: tuple[str, float],
        committer: tuple[str, float],
    ) -> str:
        return self.add(COMMIT, encode_commit(tree, parents, message, author, committer))
