"""Commits and what their trailers say of the log. Git walks them ten times as fast as dulwich."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ledger.kernel.layout import File
from ledger.storage.git.program import Git

_KEYS = "key=Ledger-Seq,key=Ledger-Epoch,key=Ledger-Sha256,key=Ledger-Voids"
_FORMAT = f"--format=%H %P%x00%an <%ae>%x00%(trailers:{_KEYS},unfold,separator=%x00)"
_LIST = ("rev-list", "--no-commit-header", _FORMAT)
_USUAL = re.compile(
    r"(\w+) (\w+)\0([^\0]*)\0Ledger-Seq: ([0-9]{1,15})\0Ledger-Epoch: ([0-9]{1,15})"
    r"\0Ledger-Sha256: (\w+)\n",
    re.ASCII,
)


class Position(NamedTuple):
    """An entry's place in the log, as a commit's trailers give it. Later ones sort higher."""

    epoch: int
    seq: int
    sha256: str


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    named: Position | None
    """The last entry that its trailers name. A user's own commit names none."""
    voids: tuple[str, ...]


def walk(git: Git, tip: str, since: str | None = None, *options: str) -> Iterator[Commit]:
    """The commits that `tip` has and `since` has not, newest first."""
    span = [tip, f"^{since}"] if since else [tip]
    return map(_commit, git.lines(*_LIST, *options, *span, "--"))


@contextmanager
def walking_ahead(git: Git, tip: str, *options: str) -> Iterator[Iterator[Commit]]:
    """The commits of `tip`, oldest first. Git lists them on another core until they are read."""
    with git.lines_ahead(*_LIST, "--reverse", *options, tip, "--") as lines:
        yield map(_commit, lines)


def _commit(line: bytes) -> Commit:
    text = line.decode(errors="replace")
    if usual := _USUAL.fullmatch(text):
        commit, parent, author, seq, epoch, sha256 = usual.groups()
        return Commit(commit, (parent,), author, Position(int(epoch), int(seq), sha256), ())
    ids, author, *trailers = text.rstrip("\n").split("\0")
    commit, *parents = ids.split()
    pairs = [trailer.partition(": ")[::2] for trailer in trailers]
    voids = tuple(value for key, value in pairs if key == "Ledger-Voids")
    return Commit(commit, tuple(parents), author, _position(dict(pairs)), voids)


def _position(trailers: dict[str, str]) -> Position | None:
    seq, epoch = trailers.get("Ledger-Seq", ""), trailers.get("Ledger-Epoch", "1")
    if not all(text.isdecimal() and len(text) < 16 for text in (seq, epoch)):
        return None
    return Position(int(epoch), int(seq), trailers.get("Ledger-Sha256", ""))


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.text("merge-base", one, other) or None


def ever_had(git: Git, tip: str, path: str, blob: str) -> bool:
    """Whether `tip` or an ancestor has that content at `path`. It stops at the newest that does."""
    first = ("-1", "-s", "--full-history", "--no-show-signature", "--format=%H")
    return bool(git.run("log", *first, f"--find-object={blob}", tip, "--", f":(literal){path}"))


def versions(git: Git, tip: str, since: str) -> set[tuple[str, File | None]]:
    """Every (path, file) that a commit between the two put in place."""
    raw = ("--raw", "-z", "-m", "--no-abbrev", "--no-renames", "--no-show-signature", "--format=")
    words = git.run("log", *raw, f"{since}...{tip}", "--").split(b"\0")
    found: set[tuple[str, File | None]] = set()
    for status, path in zip(words[::2], words[1::2], strict=False):
        _, mode, _, blob, _ = status.decode().split()
        found.add((os.fsdecode(path), File(int(mode, 8), blob) if int(mode, 8) else None))
    return found
