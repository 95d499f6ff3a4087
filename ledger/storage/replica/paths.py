"""The folders of one clone, access to its git repository, and its last checked-out commit."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.kernel import layout
from ledger.kernel.errors import Damaged
from ledger.storage.git import files
from ledger.storage.git.object_links import ObjectLinks
from ledger.storage.git.refs import Refs

if TYPE_CHECKING:
    from ledger.storage.git.objects import Objects
    from ledger.storage.git.program import Git

_LONGEST_TICK_MS = 12


def launcher(git_dir: Path) -> Path:
    """The script by which hooks start git-ledger."""
    return git_dir / "ledger" / "bin" / "git-ledger"


class ClonePaths:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git_dir = root / ".git"
        self.local = self.git_dir / "ledger"
        """What belongs to this clone alone."""
        self.scratch = self.local / "tmp"
        """For the holder of the lock. Whatever is found here was left by a crash."""
        self.refs = Refs(self.git_dir, self.scratch)
        self.object_links = ObjectLinks(self.git_dir)
        self._marker = self.local / "checked-out"

    @cached_property
    def git(self) -> "Git":
        from ledger.storage.git.program import Git

        where = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root)}
        return Git(self.root, where, self.object_links.restore)

    @cached_property
    def objects(self) -> "Objects":
        from ledger.storage.git.objects import Objects

        return Objects(self.git_dir / "objects", self.scratch, links=self.object_links)

    def close(self) -> None:
        if "objects" in vars(self):
            self.objects.close()

    def owns(self, path: Path) -> bool:
        """Whether `path` is among the ledger's or git's own files, which no command writes over."""
        real = path.resolve()
        top = real.relative_to(self.root).parts[:1] if real.is_relative_to(self.root) else ()
        return any(layout.is_protected(name) or name.casefold() == ".git" for name in top)

    def is_writable(self) -> bool:
        return os.access(self.local if self.local.exists() else self.git_dir, os.W_OK)

    def checked_out(self) -> str | None:
        """The last commit that the work tree and git's index fully matched."""
        with suppress(FileNotFoundError):
            if len(commit := self._marker.read_bytes()) == 40 and commit.isalnum():
                return commit.decode()
        return None

    def has_emptied_marker(self) -> bool:
        """Whether a power cut has taken what `checked_out` would say."""
        return self._marker.exists() and _is_empty_file(self._marker.stat())

    def mark_checked_out(self, commit: str) -> None:
        """Record that the work tree matches `commit`.

        File times move in ticks, so the marker waits for the tick after our own last change.
        """
        files.replace(self._marker, commit.encode(), via=self.scratch)
        with suppress(FileNotFoundError):
            ours = (self.git_dir / "index").stat().st_ctime_ns
            for _ in range(_LONGEST_TICK_MS):
                if self._marker.stat().st_mtime_ns > ours:
                    break
                time.sleep(0.001)
                self._marker.touch()

    def were_touched(self, found: Iterable[os.stat_result]) -> bool:
        """Whether a file is newer than the marker, or empty: a power cut leaves its times."""
        try:
            since = self._marker.stat().st_mtime_ns
            return any(each.st_ctime_ns >= since or _is_empty_file(each) for each in found)
        except OSError:
            return True

    def views_were_touched(self) -> bool:
        """Whether `state/` may have been edited. It is cheap enough for every read."""
        folder = self.root / layout.STATE
        if not folder.is_dir():
            return True
        return self.were_touched(item.stat() for item in (folder, *os.scandir(folder)))

    def require_plain_repository(self) -> None:
        """Refuse a repository that dulwich cannot use safely.

        dulwich loses writes on reftable, corrupts sha256, and needs every object at hand.
        """
        settings = (self.git_dir / "config").read_text(errors="replace").lower().replace(" ", "")
        obstacles = {
            "refstorage=reftable": ("keeps refs in a reftable", "refs migrate --ref-format=files"),
            "promisor=true": ("is a partial clone", "clone URL, without --filter"),
            "objectformat=sha256": ("uses sha256 object names", "init --object-format=sha1"),
        }
        found = next((value for key, value in obstacles.items() if key in settings), None)
        if (self.git_dir / "shallow").exists():
            found = ("is a shallow clone", "fetch --unshallow")
        if found:
            raise Damaged(
                f"{self.root} {found[0]}, which git-ledger cannot use. Run: git {found[1]}",
                code="unsupported-repository",
            )


def _is_empty_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_size == 0
