"""Which files of a folder may hold a value. git searches those that it tracks, being the faster."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from pathlib import Path

from ledger.gate import workspace
from ledger.gate.workspace import Folder, signature
from ledger.kernel import layout
from ledger.kernel.errors import LedgerError
from ledger.storage.replica import location

_MOST_PATTERNS = 32
"""git tries each pattern in turn. Past this, reading every file once is quicker."""
_UTF16 = os.fsdecode(b"\xff")
"""A byte of its mark, which no UTF-8 text has."""
_MOST_LOOSE_FILES = 100_000
_SECONDS = 20
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", ".")
_PASSED_OVER = {
    *(".git", "node_modules", "__pycache__", "venv", "site-packages", "Library"),
    *("build", "dist", "target", "vendor"),
}
"""Folders that hold nothing of the user's, where no .gitignore can say so."""
_HIDDEN_BUT_READ = (".claude", ".codex", ".cursor", ".github", ".gemini", ".qwen", ".devcontainer")


class Search:
    """One search of a folder, the repositories in it and the host's memory files."""

    def __init__(self, folder: Folder, searched_at: dict[str, str]) -> None:
        """`searched_at` has the commit of each repository when it was last searched."""
        self._folder, self._searched_at = folder, searched_at
        self.commits: dict[str, str] = {}
        self.heads = {path: signature(path) for path in [f"{folder.path}/.git/HEAD"]}
        """The signature of each file that changes when a HEAD moves."""
        self._loose = 0

    def suspects(self, texts: Collection[str]) -> set[str]:
        """The files that hold one of `texts`, or may have changed since."""
        is_few = len(texts) <= _MOST_PATTERNS
        patterns = [re.split("[\n\0]", text)[0] for text in texts] if is_few else None
        found = set(self._below(self._folder.path, patterns, may_be_tracked=True))
        for place in self._folder.memories:
            is_folder = os.path.isdir(place)
            found |= set(map(str, Path(place).rglob("*.md"))) if is_folder else {place}
        return found

    def _below(
        self, top: str, patterns: list[str] | None, *, may_be_tracked: bool = False
    ) -> Iterator[str]:
        if top != self._folder.path and location.is_ledger(Path(top)):
            return
        in_git = may_be_tracked or os.path.lexists(f"{top}/.git")
        names = self._known_to_git(top, patterns) if in_git else None
        is_ledger = top == self._folder.path and location.is_ledger(Path(top))
        for name in _listed(top) if names is None else names:
            path = os.path.join(top, name.rstrip("/"))
            if is_ledger and layout.is_protected(name):
                continue
            if not os.path.isdir(path):
                self._loose += names is None
                yield path
            elif not os.path.islink(path) and not _is_passed_over(path):
                yield from self._below(path, patterns)
        if self._loose > _MOST_LOOSE_FILES:
            raise LedgerError(
                f"{self._folder.path} has over {_MOST_LOOSE_FILES:,} files outside git, which is "
                "too many to search for copies. Wire the seat to its project's folder."
            )

    def _known_to_git(self, top: str, patterns: list[str] | None) -> set[str] | None:
        """Relative to `top`, and None if it is in no repository, or in one that ignores it."""
        asked = ("--path-format=absolute", "--git-dir", "--git-common-dir", "--show-prefix")
        status = _start(top, *_STATUS)
        places = _start(top, "rev-parse", *asked, "HEAD", "--symbolic-full-name", "HEAD")
        submodules = os.path.exists(f"{top}/.gitmodules")
        recursing = ("--recurse-submodules",) * submodules
        wanted = [word for each in (*(patterns or ()), _UTF16) for word in ("-e", each)]
        grep = ("grep", "-lzFi", "--no-color", "--no-full-name", *recursing, *wanted)
        search = _start(top, *grep) if patterns else None
        tracked = _names(_start(top, "ls-files", "-vz", *recursing)) or set()
        names, rows = set[str]() if patterns == [] else _names(search), _names(status)
        git_dir, common, prefix, commit, branch = [*_output(places).split("\n"), *[""] * 4][:5]
        if rows is None or any(row[:2] == "!!" and prefix.startswith(row[3:]) for row in rows):
            return None
        for path in (
            f"{git_dir}/HEAD",
            f"{git_dir}/logs/HEAD",
            f"{common}/{branch or 'refs/heads'}",
        ):
            self.heads[path] = signature(path)
        self.commits[top] = commit
        before = self._searched_at.get(top, None if self._searched_at else commit)
        diff = ("diff", "-z", "--name-only", "--relative")
        moved = (
            set() if before == commit else _names(_start(top, *diff, before) if before else None)
        )
        if names is None or moved is None:
            names = {each[2:] for each in tracked}
        else:  # git does not look at a file that is marked assume-unchanged or skip-worktree.
            unseen = (each[2:] for each in tracked if each[0] != "H")
            names |= moved | {each for each in unseen if os.path.lexists(f"{top}/{each}")}
        for row in rows:
            name = row[3:].removeprefix(prefix)
            names.update(_not_ignored(top, name) if row[:2] == "!!" else [name])
        return names


def _not_ignored(top: str, name: str) -> list[str]:
    """Of what git ignores, the local settings. In an ignored folder, only at its top."""
    if not name.endswith("/"):
        return [name] * workspace.counts_if_ignored(name)
    path = os.path.join(top, name)
    if os.path.lexists(f"{path}.git") or os.path.basename(name[:-1]) in _HIDDEN_BUT_READ:
        return [name]
    inside = (name + each for each in _listed(path) if workspace.is_environment(each))
    return [each for each in inside if os.path.isfile(os.path.join(top, each))]


def _is_passed_over(folder: str) -> bool:
    name = os.path.basename(folder)
    is_hidden = name.startswith(".") and name not in _HIDDEN_BUT_READ
    return is_hidden or name in _PASSED_OVER or folder.endswith("/.claude/worktrees")


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _start(folder: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Under a commit hook, git's variables would send it to another repository."""
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("GIT_DIR", "GIT_INDEX"))
    }
    environment.pop("GIT_WORK_TREE", None)
    return subprocess.Popen(
        ["git", "--no-optional-locks", "-C", folder, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment | {"LC_ALL": "C"},
    )


def _output(git: "subprocess.Popen[bytes]") -> str:
    try:
        return os.fsdecode(git.communicate(timeout=_SECONDS)[0])
    except subprocess.TimeoutExpired:
        git.kill()
        raise LedgerError(f"git took over {_SECONDS} s to search the folder for copies") from None


def _names(git: "subprocess.Popen[bytes] | None") -> set[str] | None:
    """None if it failed. `git grep` exits 1 where it finds nothing."""
    if git is None:
        return None
    output = _output(git)
    return set(filter(None, output.split("\0"))) if git.returncode in (0, 1) else None
