"""Copies of replaced values in a seat's folder. The files are only ever read.

The folder is searched after a fact changes, and when its HEAD moves. In between, a call looks only
at the files that held a copy, and at those that the agent has edited.
"""

import fcntl
import json
import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress

from ledger.features.facts.matching import Mention, Value
from ledger.features.facts.values import Values
from ledger.gate import workspace
from ledger.gate.ruling import Found
from ledger.gate.workspace import Folder, signature
from ledger.kernel.light_typing import Any

Tell = Callable[[str], None]
"""Takes a sentence on what was not searched."""
_LARGEST_MEGABYTES = 20
_FIRST_BYTES = 8000
_SECONDS = 10
"""A host that tires of waiting for the hook lets the action pass in silence."""
_MOST_CLEAN_FILES = 200


def in_file(path: str, values: Values, tell: Tell) -> list[tuple[Mention, bool]]:
    """Each line that holds a replaced value, and whether it is only a comment."""
    try:
        if not os.path.isfile(path):
            return []
        with open(path, "rb") as file:
            if b"\0" in _as_utf8(start := file.read(_FIRST_BYTES)):
                return []
            if os.path.getsize(path) > _LARGEST_MEGABYTES * 1_000_000:
                tell(f"{path} is over {_LARGEST_MEGABYTES} MB, and was not searched for copies")
                return []
            content = start + file.read()
    except OSError:  # What the hook cannot read, the agent's programs cannot either.
        return []
    return in_text(path, content, values)


def _as_utf8(content: bytes) -> bytes:
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16", "replace").encode() if is_utf16 else content


def in_text(path: str, content: bytes, values: Values) -> list[tuple[Mention, bool]]:
    content = _as_utf8(content)
    found = [] if b"\0" in content[:_FIRST_BYTES] else values.mentions(content, by_line=True)
    lines = content.split(b"\n") if found else []
    found.sort(key=lambda each: each.line)
    return [(m, workspace.is_comment(path, lines[m.line - 1], m.value.text)) for m in found]


def in_files(folder: Folder, paths: Iterable[str], values: Values, tell: Tell) -> list[Found]:
    """The copies that steer something, in those of `paths` that belong to the folder.

    A copy is where a link leads, since that is what an edit writes and an allowance names.
    """
    linked = {os.path.realpath(each) for each in _environments(folder) if os.path.islink(each)}
    return [
        Found(os.path.realpath(path), mention)
        for path in paths
        if path in linked or (folder.holds(path) and workspace.is_live(folder.short(path)))
        for mention, is_comment in in_file(path, values, tell)
        if not is_comment and mention.value.seq > folder.wired_at
    ]


def _environments(folder: Folder) -> set[str]:
    """Each call looks at these, since tools and people write them unseen."""
    return {f"{folder.path}/{name}" for name in (".env", ".env.local", ".envrc")}


def in_folder(folder: Folder, values: Values, local: str, tell: Tell) -> list[Found]:
    """The copies that steer something. It searches only as much as it must."""
    if values.last_replaced <= folder.wired_at:
        return []
    with _Watch(folder, local) as watch:
        files: dict[str, Any] = watch.setdefault("files", {})
        has_moved = any(signature(path) != was for path, was in watch.get("heads", {}).items())
        if has_moved or watch.get("changed") != values.changed:
            _search(folder, values, watch, tell)
        files.update({path: [None, []] for path in _environments(folder) - files.keys()})
        for path, (was, _) in files.items():
            if (now := signature(path)) != was:
                files[path] = [now, in_files(folder, [path], values, tell)]
        found = (
            Found(real, Mention(Value(*mention[0]), *mention[1:]))
            for path in sorted(files)
            for real, mention in files[path][1]
        )
        return list(dict.fromkeys(found))


def _search(folder: Folder, values: Values, watch: "_Watch", tell: Tell) -> None:
    """Add the files that hold a copy to the watched ones, and have those read again."""
    from ledger.gate.search import Search

    files, search = watch["files"], Search(folder, watch.get("commits", {}))
    files.update({path: [None, []] for path in files})
    is_same_log = watch.get("changed", "").split()[:1] == values.changed.split()[:1]
    texts = values.replaced_after(max(watch.get("seq", 0) * is_same_log, folder.wired_at))
    try:
        suspects = search.suspects(texts) - files.keys()
    except Exception as error:  # The known copies still count, and the next call tries again.
        tell(str(error))
        return
    skipped, ends = list[str](), time.monotonic() + _SECONDS
    for path in sorted(suspects, key=lambda each: os.path.isfile(each) and os.path.getsize(each)):
        if time.monotonic() > ends:
            skipped.append(f"{path} and larger files were not searched for copies, to save time")
            break
        was = signature(path)
        if found := in_files(folder, [path], values, skipped.append):
            files[path] = [was, found]
    for each in skipped:
        if texts or each not in watch.get("skipped", ()):  # Not again after each commit.
            tell(each)
    watch.update(changed=values.changed, seq=values.last_replaced, skipped=skipped)
    watch.update(heads=search.heads, commits=search.commits)


def note_edits(folder: Folder, paths: Iterable[str], values: Values, local: str) -> None:
    """Have later calls look at these files, which the agent is about to write."""
    own = [p for p in paths if folder.holds(p) and workspace.is_live(folder.short(p))]
    if not own or values.last_replaced <= folder.wired_at:
        return
    with _Watch(folder, local) as watch:
        files = watch.setdefault("files", {})
        for path in own:
            files[path] = files.pop(path, [None, []])
        clean = [path for path, (was, found) in files.items() if was is not None and not found]
        for path in clean[:-_MOST_CLEAN_FILES]:
            del files[path]


class _Watch(dict[str, Any]):
    """What the last search of a folder found. Locked, so that concurrent calls share one search.

    Where it is lost, damaged or cannot be saved, the folder is simply searched again.
    """

    def __init__(self, folder: Folder, local: str) -> None:
        self._path = os.path.join(local, "gate", f"copies-{zlib.crc32(ascii(folder).encode()):08x}")
        self._descriptor: int | None = None
        self._stored = b""

    def __enter__(self) -> "_Watch":
        with suppress(OSError, ValueError, TypeError):
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            self._stored = os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0)
            check, _, text = self._stored.partition(b" ")
            self.update(json.loads(text) if int(check) == zlib.crc32(text) else {})
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._descriptor is None:
            return
        text = json.dumps(self).encode()
        with suppress(OSError):
            if not failure and (stored := b"%d %b" % (zlib.crc32(text), text)) != self._stored:
                os.ftruncate(self._descriptor, 0)
                os.pwrite(self._descriptor, stored, 0)
        os.close(self._descriptor)
