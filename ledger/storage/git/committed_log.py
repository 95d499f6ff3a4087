"""The log as git holds it. The index has only a copy, from which redactions have taken text."""

from collections.abc import Iterator
from functools import cached_property

from ledger.kernel import layout
from ledger.kernel.entry import Entry
from ledger.kernel.errors import Fault
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.objects import Objects


class CommittedLog:
    def __init__(self, objects: Objects, commit: str | None) -> None:
        self._objects, self._commit = objects, commit
        self._path, self._lines = "", [b""]

    @cached_property
    def tree(self) -> CommitTree:
        return CommitTree.at(self._objects, self._commit)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self.tree.files(layout.LOG))

    def segments(self) -> Iterator[bytes]:
        return (self.tree.read(path) or b"" for path in self._paths)

    def place(self, seq: int) -> tuple[str, int]:
        """The file that holds an entry, and its line there."""
        path = max(path for path in self._paths if path <= layout.segment_path(seq))
        return path, seq - int(path.rpartition("/")[2].partition(".")[0]) + 1

    def entry(self, seq: int) -> Entry:
        path, number = self.place(seq)
        if path != self._path:
            self._path, self._lines = path, (self.tree.read(path) or b"").split(b"\n")
        try:
            return Entry.from_line(self._lines[number - 1])
        except (ValueError, IndexError):
            raise Fault(path, f"entry {seq} is not there. Run `ledger verify`", number) from None
