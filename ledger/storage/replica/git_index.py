"""Keep git's index up to date. If it lagged, the next plain `git commit` would revert the log."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

from ledger.kernel import layout
from ledger.kernel.layout import File
from ledger.storage.git import locks
from ledger.storage.git.program import Git, GitFailed
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.saved_edits import SavedEdits

PROTECTED_PATHS = [f":(icase,top){name}" for name in layout.PROTECTED]
_LOCK_WAIT_SECONDS = 0.1
_FLAGS_AT = 60
"""An entry is ten numbers from `stat`, the blob's name, its flags, and then its path."""
_UNHASHED = bytes(20)
"""What `index.skipHash` writes in place of the checksum."""


class Dirt(NamedTuple):
    """Uncommitted changes, as `git status` reports them."""

    paths: set[str]
    """Whatever differs from HEAD, staged or not."""
    staged: dict[str, File | None]


def dirt(git: Git, pathspecs: list[str]) -> Dirt:
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--no-renames")
    found = Dirt(set(), {})
    for row in map(os.fsdecode, git.run("status", *options, "--", *pathspecs).split(b"\0")):
        if row.startswith("1 "):
            _, states, _, _, mode, _, _, blob, path = row.split(" ", 8)
            found.paths.add(path)
            if states[0] != ".":
                found.staged[path] = File(int(mode, 8), blob) if int(mode, 8) else None
        elif row.startswith(("u ", "? ")):
            found.paths.add(row.split(" ", 10 if row[0] == "u" else 1)[-1].rstrip("/"))
    return found


@contextmanager
def editing(git: Git, git_dir: Path, scratch: Path) -> Iterator[tuple[Git, Path]]:
    """A copy of the index that then replaces it, and a git that works on it. Raises Busy.

    We hold `index.lock` ourselves, so that a `kill -9` leaves a lock that is known to be ours.
    """
    copy = scratch / f"index-{os.urandom(4).hex()}"
    with ExitStack() as stack:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                stack.enter_context(locks.held(git_dir, scratch, "index"))
                break
            except locks.Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        stack.callback(copy.unlink, missing_ok=True)
        with suppress(FileNotFoundError):
            os.link(git_dir / "index", copy)
        yield git.using(GIT_INDEX_FILE=str(copy)), copy
        os.replace(copy, git_dir / "index")


def patch(index: Path, root: Path, items: Mapping[str, File | None]) -> bool:
    """Point entries at files that have just been written, without starting git.

    It does only what nearly every write needs: paths that are there, in an index of version 2 with
    no extension but the cache of trees, which is dropped. Otherwise it returns False.
    A local write then starts no process at all, which saves 8% of its CPU time.
    """
    try:
        before, content = index.stat(), bytearray(index.read_bytes()[:-20])
    except FileNotFoundError:
        return False
    end = _end_of_entries(content)
    if end is None:
        return False
    del content[end:]
    for path, item in items.items():
        name = os.fsencode(path)
        if item is None or not (0 <= (at := _entry_of(content, name)) < end):
            return False
        found = (root / path).lstat()
        times = (*divmod(found.st_ctime_ns, 10**9), *divmod(found.st_mtime_ns, 10**9))
        where = (found.st_dev, found.st_ino, item.mode, found.st_uid, found.st_gid, found.st_size)
        numbers = b"".join((number & 0xFFFFFFFF).to_bytes(4) for number in (*times, *where))
        content[at : at + _FLAGS_AT] = numbers + bytes.fromhex(item.blob)
    index.unlink()  # It is a second name of the index that is in use.
    index.write_bytes(content + sha1(content).digest())
    # Git looks into each file that is no older than its index. A newer date would hide the edit of
    # one that was staged and changed within a second.
    os.utime(index, ns=(before.st_atime_ns, before.st_mtime_ns))
    return True


def _entry_of(content: bytearray, name: bytes) -> int:
    """Where the entry with this name and no flags starts, if its bytes are there only once."""
    ending = len(name).to_bytes(2) + name + b"\0"
    return content.find(ending) - _FLAGS_AT if content.count(ending) == 1 else -1


def _end_of_entries(content: bytearray) -> int | None:
    if not content.startswith(b"DIRC\0\0\0\2"):
        return None
    at = 12
    for _ in range(int.from_bytes(content[8:12])):
        at += (content.find(0, at + _FLAGS_AT + 2) - at + 8) & ~7
    rest = content[at:]
    is_only_trees = rest[:4] == b"TREE" and len(rest) == 8 + int.from_bytes(rest[4:8])
    return at if 12 <= at <= len(content) and (is_only_trees or not rest) else None


def stage_from_disk(git: Git, paths: list[str]) -> None:
    listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=listing)


def stage(git: Git, items: dict[str, File | None]) -> None:
    """Set entries outright. This also clears flags such as assume-unchanged."""
    rows = (
        f"{item.mode:o} {item.blob}\t{path}\0" if item else f"0 {'0' * 40}\t{path}\0"
        for path, item in sorted(items.items(), key=lambda pair: pair[1] is not None)
    )
    listing = b"".join(map(os.fsencode, rows))
    git.run("update-index", "--add", "--replace", "-z", "--index-info", input=listing)


def rebuild_if_corrupt(clone: ClonePaths) -> str | None:
    """Make git's index again from HEAD if it is cut or gone. Returns a notice. Needs the lock.

    Git does not flush its index, so a power cut can leave one that stops every git command.
    """
    try:
        content = (clone.git_dir / "index").read_bytes()
    except FileNotFoundError:
        content = b""
    body, checksum = content[:-20], content[-20:]
    if body.startswith(b"DIRC") and checksum in (_UNHASHED, sha1(body).digest()):
        return None
    with suppress(locks.Busy, GitFailed):
        with editing(clone.git, clone.git_dir, clone.scratch) as (git, _):
            git.run("read-tree", "HEAD")
            git.text("update-index", "-q", "--refresh")
            kept = SavedEdits(clone.local, None).put("git-index", content) if content else None
        return f"git's index was corrupt, and is made again. The old one: {kept}" if kept else None
    return None
