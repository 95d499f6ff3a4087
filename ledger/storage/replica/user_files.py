"""Merge and check out the user's own files, when a sync or a heal brings changes to them."""

import os
import stat
from pathlib import Path

from ledger.kernel.layout import REGULAR, File
from ledger.storage.git import files, history
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.objects import Objects
from ledger.storage.git.program import Git, GitFailed
from ledger.storage.replica import git_index
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.saved_edits import SavedEdits
from ledger.storage.replica.worktree import on_disk


def check_out(clone: ClonePaths, old: str | None, new: str) -> list[str]:
    """Call this before `main` moves; it can be repeated. Returns a notice for each copy made."""
    after = CommitTree.at(clone.objects, new)
    changed = after.since(CommitTree.at(clone.objects, old), protected=False)
    if not changed or not clone.refs.on_main():
        return []
    saved, notices = SavedEdits(clone.local, old), []
    with git_index.editing(clone.git, clone.git_dir, clone.scratch) as (git, _):
        dirt = git_index.dirt(git, [])
        git_index.stage(git, {path: wanted for path, (_, wanted) in changed.items()})
        for path in _in_the_way(clone, dict(changed), dirt.paths):
            wanted, found = after.file(path), on_disk(clone.root / path)
            staged = dirt.staged.get(path)
            if found and found != wanted:
                notices.append(f"your {path} is kept at {saved.move(path, clone.root / path)}")
            if staged and staged not in (wanted, found):
                kept = saved.put(path, after.content(staged, path))
                notices.append(f"your staged {path} is kept at {kept}")
        for path in (path for path, (_, wanted) in changed.items() if wanted is None):
            if on_disk(clone.root / path) and _is_inside(clone, path):
                (clone.root / path).unlink()
        listing = b"".join(os.fsencode(p) + b"\0" for p, (_, wanted) in changed.items() if wanted)
        git.run("checkout-index", "--force", "--index", "-z", "--stdin", input=listing)
        for path, (_, wanted) in changed.items():
            # Left empty by a power cut, it would pass for the user's edit.
            if wanted and stat.S_ISREG(wanted.mode):
                files.flush_path(clone.root / path)
    return notices


def _in_the_way(
    clone: ClonePaths, changed: dict[str, tuple[File | None, File | None]], dirty: set[str]
) -> list[str]:
    """Uncommitted work that the checkout would overwrite. Git does not list ignored files."""
    arriving = {path for path, (before, _) in changed.items() if before is None}
    overlapping = {
        path
        for path in dirty
        if path in changed
        or any(path.startswith(new + "/") or new.startswith(path + "/") for new in arriving)
    }
    return sorted(path for path in overlapping | arriving if _is_inside(clone, path))


def _is_inside(clone: ClonePaths, path: str) -> bool:
    """Whether `path` is really inside the work tree: none of its folders is a symbolic link."""
    folder = (clone.root / path).parent
    return folder.resolve() == folder


def merged(
    objects: Objects, git: Git, scratch: Path, ours: str, theirs: str
) -> tuple[CommitTree, dict[str, bytes]]:
    """`theirs` with our changes to the user's files, and our side of each conflict.

    Protected paths are never merged: those of `theirs` are taken whole.
    """
    base = CommitTree.at(objects, history.merge_base(git, ours, theirs))
    other = CommitTree.at(objects, theirs)
    their_changes = other.since(base, protected=False)
    their_files = {path for path, (_, after) in their_changes.items() if after}
    taken: dict[str, File | None] = {}
    joined: dict[str, bytes] = {}
    conflicts: dict[str, bytes] = {}
    for path, (before, mine) in CommitTree.at(objects, ours).since(base, protected=False).items():
        its = other.file(path)
        if mine == its:
            continue
        if path not in their_changes and not _clashes(path, their_files):
            taken[path] = mine
        elif (lines := _merge_lines(base, git, scratch, path, [mine, before, its])) is not None:
            joined[path] = lines
        elif mine:
            conflicts[path] = base.content(mine, path)
    return other.with_items(taken).with_contents(joined), conflicts


def _clashes(path: str, others: set[str]) -> bool:
    """Whether one side has a file where the other has a folder."""
    return any(other.startswith(path + "/") or path.startswith(other + "/") for other in others)


def _merge_lines(
    source: CommitTree, git: Git, scratch: Path, path: str, sides: list[File | None]
) -> bytes | None:
    plain = [side for side in sides if side and side.mode == REGULAR]
    if len(plain) < len(sides):
        return None
    copies = [scratch / name for name in ("ours", "base", "theirs")]
    try:
        for copy, side in zip(copies, plain, strict=True):
            files.replace(copy, source.content(side, path))
        return git.run("merge-file", "--stdout", *map(str, copies))
    except GitFailed:
        return None
    finally:
        for copy in copies:
            copy.unlink(missing_ok=True)
