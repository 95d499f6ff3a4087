"""A second hard link to each new git object, from which one that git has pruned is put back.

`git prune`, and so `git gc --prune=now`, first finds what the refs reach and then deletes all other
loose objects, whatever their age. No order of our writes keeps a commit made in between from it.
"""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from ledger.storage.git import files

_KEPT_SECONDS = 300
"""Longer than a prune runs. While a gc is at work, they are kept for longer still."""
_LONGEST_GC_SECONDS = 12 * 3600
_SWEEP_SECONDS = 60


class ObjectLinks:
    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self._folder = git_dir / "ledger" / "spare"
        self._swept = git_dir / "ledger" / "swept"

    def keep(self, new: dict[str, Path]) -> None:
        """Link flushed objects, given by their names, before git can see them."""
        self._folder.mkdir(exist_ok=True)
        for sha, path in new.items():
            (self._folder / sha).unlink(missing_ok=True)
            os.link(path, self._folder / sha)

    def is_wanted(self, sha: str) -> bool:
        """Whether an object is new, loose, and not yet linked."""
        return _age(self._place(sha)) < _KEPT_SECONDS and not (self._folder / sha).exists()

    def adopt(self, fetched: list[str]) -> bool:
        """Link objects that git has written, the first last. Returns whether all were loose."""
        self._folder.mkdir(parents=True, exist_ok=True)
        all_loose = True
        for sha in reversed(fetched):
            try:
                os.link(self._place(sha), self._folder / sha)
            except OSError as error:
                all_loose &= isinstance(error, FileExistsError)
        return all_loose

    def restore(self) -> bool:
        """Put back what was pruned, and drop what was packed. Returns whether any was missing.

        It needs no lock.
        """
        restored = False
        with suppress(OSError):
            if gone := [sha for sha in os.listdir(self._folder) if not self._place(sha).exists()]:
                from dulwich.object_store import DiskObjectStore
                from dulwich.objects import ObjectID

                with closing(DiskObjectStore(self._git_dir / "objects")) as store:
                    for sha in gone:
                        is_packed = False
                        with suppress(Exception):  # dulwich has no one type for a vanished pack.
                            is_packed = store.contains_packed(ObjectID(sha.encode()))
                        self._settle(sha, is_packed)
                        restored |= not is_packed
        return restored

    def _settle(self, sha: str, is_packed: bool) -> None:
        with suppress(FileExistsError, FileNotFoundError):  # Another process was first.
            if is_packed:
                (self._folder / sha).unlink()
                return
            self._place(sha).parent.mkdir(exist_ok=True)
            os.link(self._folder / sha, self._place(sha))
            files.flush_path(self._place(sha).parent)

    def sweep(self) -> None:
        """Once a minute: restore, and drop the links that no prune can need. Needs the lock."""
        if _age(self._swept) < _SWEEP_SECONDS or not self._folder.exists():
            return
        is_collecting = _age(self._git_dir / "gc.pid") < _LONGEST_GC_SECONDS
        self.restore()
        with suppress(OSError):
            self._swept.touch()
            for sha in () if is_collecting else os.listdir(self._folder):
                if _age(self._folder / sha) > _KEPT_SECONDS and self._place(sha).exists():
                    (self._folder / sha).unlink()

    def _place(self, sha: str) -> Path:
        return self._git_dir / "objects" / sha[:2] / sha[2:]


def _age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return float("inf")
