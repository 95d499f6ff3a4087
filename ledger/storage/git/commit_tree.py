"""The files of one commit: reading them, comparing them, and making the next."""

import stat
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from ledger.kernel import chain, layout
from ledger.kernel.entry import Entry
from ledger.kernel.errors import Fault
from ledger.kernel.layout import REGULAR, Difference, File
from ledger.storage.git.objects import (
    BLOB,
    TREE,
    Objects,
    Unreadable,
    encode_tree,
    listing_of,
    name_of,
)


def file_of(content: bytes, mode: int = REGULAR) -> File:
    return File(mode, name_of(BLOB, content))


class CommitTree:
    def __init__(self, objects: Objects, tree: str | None = None) -> None:
        self._objects = objects
        self.id = tree
        self._folders: dict[str, dict[str, File]] = {}

    @classmethod
    def at(cls, objects: Objects, commit: str | None) -> "CommitTree":
        return cls(objects, objects.commit(commit).tree if commit else None)

    def _listing(self, tree: str | None) -> dict[str, File]:
        if tree is None:
            return {}
        if tree not in self._folders:
            try:
                self._folders[tree] = listing_of(self._objects.get(tree, TREE))
            except ValueError:
                raise Unreadable(tree) from None
        return self._folders[tree]

    @property
    def top(self) -> dict[str, File]:
        return self._listing(self.id)

    @property
    def protected(self) -> dict[str, File]:
        return {name: item for name, item in self.top.items() if layout.is_protected(name)}

    def _item(self, path: str) -> File | None:
        item = File(stat.S_IFDIR, self.id) if self.id else None
        for name in path.split("/"):
            item = self._listing(_subtree(item)).get(name)
        return item

    def file(self, path: str) -> File | None:
        return _leaf(self._item(path))

    def files(self, folder: str) -> dict[str, File]:
        changed = self._differences(self, folder, None, self._item(folder))
        return {path: after for path, (_, after) in changed.items() if after}

    def content(self, file: File, path: str) -> bytes:
        try:
            return self._objects.get(file.blob, BLOB)
        except Unreadable:
            problem = f"its git object {file.blob} is missing or corrupt. Run `ledger repair`"
            raise Fault(path, problem) from None

    def read(self, path: str) -> bytes | None:
        file = self.file(path)
        return self.content(file, path) if file else None

    def last_segment(self) -> str | None:
        path = layout.LOG
        while listing := self._listing(_subtree(self._item(path))):
            path = f"{path}/{max(listing)}"
        return path if self.file(path) else None

    def last_entry(self) -> Entry | None:
        """Parse the last line of the log, if it is complete. The guard has not checked it."""
        with suppress(ValueError, Fault):
            if path := self.last_segment():
                return chain.unseal((self.read(path) or b"").rstrip(b"\n").rpartition(b"\n")[2])
        return None

    def holds(self, seq: int, sha256: str) -> bool:
        """Whether the log has a line that ends in this hash where entry `seq` would lie."""
        path = max((p for p in self.files(layout.LOG) if p <= layout.segment_path(seq)), default="")
        return f'"sha256":"{sha256}"}}\n'.encode() in (self.read(path) or b"")

    def since(self, old: "CommitTree", *, protected: bool) -> Difference:
        """How the protected paths, or else the user's, differ from those of `old`."""
        found: dict[str, tuple[File | None, File | None]] = {}
        for name in old.top.keys() | self.top.keys():
            if layout.is_protected(name) == protected:
                found |= self._differences(old, name, old.top.get(name), self.top.get(name))
        return dict(sorted(found.items()))

    def _differences(
        self, old: "CommitTree", path: str, before: File | None, after: File | None
    ) -> dict[str, tuple[File | None, File | None]]:
        if before == after:
            return {}
        found = {path: (_leaf(before), _leaf(after))} if _leaf(before) != _leaf(after) else {}
        was, now = old._listing(_subtree(before)), self._listing(_subtree(after))
        for name in was.keys() | now.keys():
            if was.get(name) != now.get(name):
                found |= self._differences(old, f"{path}/{name}", was.get(name), now.get(name))
        return found

    def with_contents(self, contents: Mapping[str, bytes | None]) -> "CommitTree":
        """Return a new tree with these files written, or removed where None."""
        items: dict[str, File | None] = {}
        for path, content in contents.items():
            items[path] = file = None if content is None else file_of(content)
            if file and file != self.file(path):
                self._objects.add(BLOB, content or b"", file.blob)
        return self.with_items(items)

    def with_items(self, items: Mapping[str, File | None]) -> "CommitTree":
        tree = self._rewrite(self.id, items)
        return CommitTree(self._objects, tree or self._objects.add(TREE, b""))

    def with_protected(self, source: "CommitTree") -> "CommitTree":
        """Return a new tree with this one's user files and all protected paths of `source`."""
        return self.with_items({**dict.fromkeys(self.protected), **source.protected})

    def _rewrite(self, tree: str | None, items: Mapping[str, File | None]) -> str | None:
        listing: dict[str, File | None] = dict(self._listing(tree))
        below: dict[str, dict[str, File | None]] = defaultdict(dict)
        for path, item in items.items():
            name, slash, rest = path.partition("/")
            if slash:
                below[name][rest] = item
            else:
                listing[name] = item
        for name, inner in below.items():
            subtree = self._rewrite(_subtree(listing.get(name)), inner)
            listing[name] = File(stat.S_IFDIR, subtree) if subtree else _leaf(listing.get(name))
        if listing == self._listing(tree):
            return tree
        kept = {name: item for name, item in listing.items() if item}
        return self._objects.add(TREE, encode_tree(kept)) if kept else None


def _subtree(item: File | None) -> str | None:
    return item.blob if item and stat.S_ISDIR(item.mode) else None


def _leaf(item: File | None) -> File | None:
    return None if item is None or stat.S_ISDIR(item.mode) else item
