"""Seed a ledger with one commit for each entry of the fleet's story, quickly.

The product's `Draft` decides each intent, renders the views and words the commit. Only the storage
is replaced: trees stay in memory, and objects go straight into a pack, each as a delta of the last
version at its path. A test holds the commits to those that the product stores.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import run
from benchmarks.year_story import Story
from ledger import Ledger
from ledger.kernel import layout, moments
from ledger.storage.git import commit_message, view_deltas
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.objects import name_of
from ledger.storage.git.view_deltas import LONGEST_CHAIN, PackFile
from ledger.storage.replica import clock
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft

SECONDS_APART = 86400 / 5000


def seed(path: Path, commits: int) -> None:
    began = time.time() - commits * SECONDS_APART
    with clock_at(began):
        Ledger.init(path, machine="mac-1", actor="ops").close()
    with closing(Replica(path)) as replica, replica.locked(), replica.index.trial() as trial:
        with closing(Pack(replica.git_dir / "objects" / "pack")) as pack:
            draft = PackedDraft(replica, pack)
            tell(draft, commits, began)
        for ref in ("refs/heads/main", "refs/ledger/verified"):
            replica.git.run("update-ref", ref, draft.tip)
        trial.keep()
    run(["git", "-C", path, "-c", "core.hooksPath=/dev/null", "read-tree", "-u", "--reset", "main"])
    run(["git", "-C", path, "gc", "--quiet", "--prune=now"])


def tell(draft: Draft, commits: int, began: float) -> None:
    """Commit the story, entry by entry, until the log has `commits` entries."""
    story = Story(draft.state.get)
    with clock_at(began) as now:
        for _, intent in zip(range(draft.state.head.seq, commits), story, strict=False):
            now[0] = moments.after(now[0], SECONDS_APART)
            draft.decide([intent], story.records.get)
            draft.commit()


@contextmanager
def clock_at(seconds: float) -> Iterator[list[str]]:
    now = [moments.from_seconds(seconds)]
    with patch.object(clock, "now", lambda: now[0]):
        yield now


class PackedDraft(Draft):
    def __init__(self, replica: Replica, pack: "Pack") -> None:
        super().__init__(replica)
        self._pack, self._machine = pack, replica.identity.machine
        self.tree = MemoryTree(pack, self.tree)

    def commit_as_is(
        self, text: str, other_parents: Sequence[str], author: tuple[str, float] | None = None
    ) -> None:
        people = {
            "author": author,
            "committer": commit_message.committer(self._machine, clock.now()),
        }
        lines = [f"tree {self.tree.store()}", f"parent {self.tip}"]
        lines += [f"{role} {name} {int(when)} +0000" for role, (name, when) in people.items()]
        self.tip = self._pack.add(b"commit", "\n".join([*lines, "", text]).encode())
        self.state.move_to(self.tip)


class MemoryTree:
    """As much of `CommitTree` as a draft uses. It changes in place, and removes no file."""

    def __init__(self, pack: "Pack", start: CommitTree) -> None:
        self._pack, self._folders, self._contents, self._segment = pack, {}, {}, None
        self._changed: set[str] = set()
        self.with_contents({p: start.read(p) for top in start.top for p in start.files(top)})

    def last_segment(self) -> str | None:
        return self._segment

    def read(self, path: str) -> bytes | None:
        return self._contents.get(path)

    def with_contents(self, contents: Mapping[str, bytes | None]) -> "MemoryTree":
        for path, content in contents.items():
            if content == self._contents.get(path):
                continue
            if not path.startswith(layout.LOG):
                blob = self._pack.add(b"blob", content, path)
            else:
                if path != self._segment:
                    self._pack.end_segment()
                    self._contents.pop(self._segment, None)
                self._segment, blob = path, self._pack.grow_segment(content)
            self._contents[path] = content
            self._list(path, b"100644", blob)
            while path:
                self._changed.add(path := path.rpartition("/")[0])
        return self

    def store(self) -> str:
        """Add the folders that have changed to the pack, and return the id of the root."""
        for folder in sorted(self._changed, reverse=True):
            items = [item for _, item in sorted(self._folders[folder].items())]
            tree = self._pack.add(b"tree", b"".join(items), folder, items)
            if folder:
                self._list(folder, b"40000", tree)
        self._changed.clear()
        return tree

    def _list(self, path: str, mode: bytes, sha: str) -> None:
        folder, _, name = path.rpartition("/")
        order = name + "/" if mode == b"40000" else name
        self._folders.setdefault(folder, {})[order] = b"%s %s\0%s" % (
            mode,
            name.encode(),
            bytes.fromhex(sha),
        )


class Pack:
    """Objects on their way into a pack in `folder`, which has them once this is closed."""

    def __init__(self, folder: Path) -> None:
        self._file = PackFile(folder)
        self._latest: dict[str, tuple[str, int, bytes, list[bytes] | None]] = {}
        self._segment, self._lengths = b"", {}

    def add(
        self,
        kind: bytes,
        content: bytes,
        path: str | None = None,
        pieces: list[bytes] | None = None,
    ) -> str:
        """Returns the object's id. `pieces` make up a tree, and are what a delta may reuse."""
        if (sha := name_of(kind, content)) in self._file:
            return sha
        base, depth, old, old_pieces = self._latest.get(path, ("", LONGEST_CHAIN, b"", None))
        if depth < LONGEST_CHAIN:
            steps = (
                view_deltas.reusing(old_pieces, pieces)
                if pieces
                else view_deltas.steps(old, content)
            )
            self._file.add_delta(sha, base, len(old), steps)
        else:
            self._file.add(sha, kind, content)
        if pieces or (path or "").startswith(layout.STATE):
            self._latest[path] = (sha, (depth + 1) % (LONGEST_CHAIN + 1), content, pieces)
        return sha

    def grow_segment(self, content: bytes) -> str:
        """As git does, keep a segment's last version whole, and the others as deltas of it."""
        sha = name_of(b"blob", content)
        self._segment, self._lengths[sha] = content, len(content)
        return sha

    def end_segment(self) -> None:
        if self._lengths:
            whole, size = self._lengths.popitem()
            self._file.add(whole, b"blob", self._segment)
        while self._lengths:
            sha, length = self._lengths.popitem()
            self._file.add_delta(sha, whole, size, [range(length)])

    def close(self) -> None:
        self.end_segment()
        with closing(self._file):
            self._file.finish()
