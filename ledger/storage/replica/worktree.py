"""Keep the work tree's protected files equal to those on `main`, and save hand edits first.

A crash must not be taken for a hand edit. A marker names the last commit that was fully checked
out. A file or a staged blob that matches any commit since is merely old, and is refreshed silently.
Anything else is an edit, and is set aside. Once a power cut empties the marker, any commit counts.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ledger.kernel import layout
from ledger.kernel.layout import REGULAR, SUBMODULE, File
from ledger.storage.git import files
from ledger.storage.git.commit_tree import CommitTree, file_of
from ledger.storage.git.objects import Unreadable
from ledger.storage.replica import git_index
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.saved_edits import SavedEdits

_RECORDS_LOOKED_AT = 600
_EMPTY = file_of(b"")
_READ_ONLY = 0o444
_JUNK_SUFFIXES = (".DS_Store", ".swp", ".swo", "~")


class HandEdit(NamedTuple):
    path: str
    staged: bool
    kept: Path | None
    """Where the content went. None for a deletion, and for an edit that was left in place."""
    base: str
    """The commit whose files were edited."""


def on_disk(path: Path) -> File | None:
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return file_of(os.fsencode(os.readlink(path)), stat.S_IFLNK)
        if stat.S_ISREG(mode):
            return file_of(path.read_bytes(), 0o100755 if mode & stat.S_IXUSR else REGULAR)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return None if stat.S_ISDIR(mode) else File(mode, "")


def protected_on_disk(root: Path) -> Iterator[str]:
    for entry in _below(each for each in os.scandir(root) if layout.is_protected(each.name)):
        if not entry.is_dir(follow_symlinks=False) and not entry.name.endswith(_JUNK_SUFFIXES):
            yield os.path.relpath(entry, root)


def _below(entries: "Iterable[os.DirEntry[str]]") -> "Iterator[os.DirEntry[str]]":
    """Each entry, and all within those that are folders."""
    for entry in entries:
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _below(list(os.scandir(entry)))


def _untouched_since_marker(clone: ClonePaths) -> bool:
    """Whether no protected file changed.

    Of many records it looks at the folders, and into those written last, which a power cut could
    have emptied. An older one that was overwritten in place is left to the hooks and `verify`.
    """
    try:
        tops = [entry for entry in os.scandir(clone.root) if layout.is_protected(entry.name)]
        records = [entry for entry in tops if entry.name == layout.RECORDS]
        folders = [folder for each in records for folder in os.scandir(each)]
        folders.sort(key=lambda folder: -folder.stat(follow_symlinks=False).st_ctime_ns)
        others = _below(entry for entry in tops if entry not in records)
        looked_at = (*others, *records, *folders, *islice(_below(folders), _RECORDS_LOOKED_AT))
        found = [entry.stat(follow_symlinks=False) for entry in looked_at]
        found += [each.stat() for each in (clone.root, clone.git_dir / "index")]
    except OSError:
        return False
    return not clone.were_touched(found)


class Refresh:
    """One pass that brings the work tree and git's index to `commit`, which is HEAD."""

    def __init__(
        self,
        clone: ClonePaths,
        commit: str,
        *,
        thorough: bool = False,
        leave_edits: bool = False,
        also_old: str | None = None,
        hook_index: str | None = None,
    ) -> None:
        """`thorough` hashes every file instead of asking git, which flags can deceive.

        The files of `also_old` count as old. `hook_index` is the index of a commit in progress.
        """
        self._clone, self._commit = clone, commit
        self._thorough, self._leave_edits = thorough, leave_edits
        self._hook_index = hook_index
        self._git = clone.git.using(GIT_INDEX_FILE=hook_index) if hook_index else clone.git
        self._target = CommitTree.at(clone.objects, commit)
        self._marker = clone.checked_out() or commit
        try:
            self._old = [CommitTree.at(clone.objects, self._marker)]
        except Unreadable:
            self._marker, self._old = commit, []
        if also_old:
            self._old.append(CommitTree.at(clone.objects, also_old))
        self._saved = SavedEdits(clone.local, self._marker)
        self.edits: list[HandEdit] = []

    def run(self) -> None:
        """Raises Busy if git's index is locked. The files are up to date even then."""
        ours = self._only_our_changes()
        dirt = ours or git_index.dirt(self._git, git_index.PROTECTED_PATHS)
        paths = self._paths_to_check(dirt)
        # What should not exist goes first, so that nothing is ever written through a link.
        ordered = sorted(paths, key=lambda path: (self._target.file(path) is not None, path))
        ordered += [] if ours else self._make_views_read_only(paths)
        settled = [path for path in ordered if self._restore(path, dirt.staged)]
        if settled:
            self._stage(settled, outright=self._thorough or bool(self.edits))
        if len(settled) == len(ordered) and not self._hook_index:
            self._clone.mark_checked_out(self._commit)

    def _only_our_changes(self) -> git_index.Dirt | None:
        """If nobody has touched a thing since the marker, there is no need to ask git."""
        plain = not (self._thorough or self._hook_index or self._marker == self._commit)
        if not (plain and len(self._old) == 1 and _untouched_since_marker(self._clone)):
            return None
        return git_index.Dirt(set(self._target.since(self._old[0], protected=True)), {})

    def _paths_to_check(self, dirt: git_index.Dirt) -> set[str]:
        paths = {p for p in dirt.paths if p in dirt.staged or not p.endswith(_JUNK_SUFFIXES)}
        if self._thorough:
            root = self._clone.root
            every = set(protected_on_disk(root)).union(*map(self._target.files, layout.PROTECTED))
            paths.update(path for path in every if on_disk(root / path) != self._target.file(path))
        folders = {str(up) for path in paths for up in PurePosixPath(path).parents[:-1]}
        return paths | {folder for folder in folders if on_disk(self._clone.root / folder)}

    def _make_views_read_only(self, handled: set[str]) -> list[str]:
        """List the views that need making read-only, since git checks files out writable."""
        changed = []
        for path in self._target.files(layout.STATE).keys() - handled:
            with suppress(FileNotFoundError, NotADirectoryError):
                if (self._clone.root / path).lstat().st_mode & 0o222:
                    changed.append(path)
        return changed

    def _is_old(self, path: str, file: File | None) -> bool:
        if any(old.file(path) == file for old in self._old) or (path, file) in self._between:
            return True
        return self._clone.has_emptied_marker() and (file is None or self._was_ever(path, file))

    def _was_ever(self, path: str, file: File) -> bool:
        from ledger.storage.git import history

        git = self._clone.git
        return file.mode == REGULAR and history.ever_had(git, self._commit, path, file.blob)

    @cached_property
    def _between(self) -> set[tuple[str, File | None]]:
        from ledger.storage.git import history

        return history.versions(self._clone.git, self._commit, self._marker)

    def _restore(self, path: str, staged: dict[str, File | None]) -> bool:
        """Restore one path to its committed content. False if it is an edit that must be left."""
        location = self._clone.root / path
        wanted, found = self._target.file(path), on_disk(location)
        in_index = staged.get(path, wanted)
        # A power cut empties unflushed files. Only a thorough look reports one of those.
        emptied = wanted is not None and found == _EMPTY and not self._thorough
        edited = found != wanted and not emptied and not self._is_old(path, found)
        edit_staged = in_index != wanted and not self._is_old(path, in_index)
        if edited or edit_staged:
            copies = []
            if edited and found and not self._leave_edits:
                copies.append(self._saved.move(path, location))
            only_staged = edit_staged and in_index != found and not self._leave_edits
            if only_staged and in_index and in_index.mode != SUBMODULE:
                copies.append(self._saved.put(path, self._target.content(in_index, path)))
            self.edits.append(HandEdit(path, edit_staged, next(iter(copies), None), self._marker))
            if self._leave_edits:
                return False
        self._put(path, wanted, unchanged=not edited and found == wanted)
        return True

    def _put(self, path: str, wanted: File | None, *, unchanged: bool) -> None:
        location = self._clone.root / path
        if wanted is None:
            if not unchanged:
                location.unlink(missing_ok=True)
            self._remove_empty_folders(location.parent)
        elif unchanged:
            location.chmod(location.stat().st_mode & _READ_ONLY)
        else:
            for folder, _, _ in os.walk(location, topdown=False):
                os.rmdir(folder)
            location.parent.mkdir(parents=True, exist_ok=True)
            content = self._target.content(wanted, path)
            files.replace(location, content, _READ_ONLY, via=self._clone.scratch)

    def _remove_empty_folders(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self._clone.root:
                folder.rmdir()
                folder = folder.parent

    def _stage(self, paths: list[str], *, outright: bool) -> None:
        clone = self._clone
        editing = git_index.editing(clone.git, clone.git_dir, clone.scratch)
        with nullcontext((self._git, None)) if self._hook_index else editing as (git, copy):
            items = {path: self._target.file(path) for path in paths}
            if copy and not outright and git_index.patch(copy, clone.root, items):
                return
            if outright or None in items.values():
                git_index.stage(git, items)
            git_index.stage_from_disk(git, [path for path in paths if items[path]])
