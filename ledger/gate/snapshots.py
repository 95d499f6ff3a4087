"""What the gate last worked out for a session, kept so that its next calls open no ledger.

Opening it takes most of a call's time. A snapshot lists the files that it came from, and holds
while they are as they were. It lies outside the ledger, so it also serves if that is gone.
"""

import json
import os
import time
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ledger.gate.ruling import Cause, Standing
from ledger.gate.workspace import Folder
from ledger.kernel.light_typing import NamedTuple

_KEPT_SECONDS = 86400


class Caller(NamedTuple):
    """Who asks the gate: one session or subagent of a seat, in one place."""

    ledger: str | None
    actor: str | None
    """As `-C` and `--as` gave them."""
    session: str
    parent: str
    """Their keys, which differ only for a subagent."""
    cwd: str


class Snapshot(NamedTuple):
    root: str
    standing: Standing
    last_news: int
    """The id of the newest row of news that it counts, and `more_news` those that it left out."""
    more_news: int
    folders: Sequence[Folder]
    guarded: Sequence[str]
    """A path that holds none of these texts is nothing to the edit guard."""
    lease: float
    has_values: bool
    """Whether the list of replaced values could be saved."""
    sources: dict[str, str]
    lifetime: tuple[float, float]

    @property
    def local(self) -> str:
        return os.path.join(self.root, ".git", "ledger")

    def holds(self) -> bool:
        since, until = self.lifetime
        return since <= time.time() < until and self.sources == look_at(self.sources)


def load(caller: Caller) -> Snapshot | None:
    """The last one that was saved, which may no longer hold."""
    with suppress(OSError, ValueError, TypeError), open(_file_of(caller), "rb") as file:
        check, _, text = file.read().partition(b" ")
        key, stored = json.loads(text)
        if int(check) == zlib.crc32(text) and key == _key_of(caller):
            snapshot = Snapshot(*stored)
            standing = Standing(*snapshot.standing)
            stops, stale = ([Cause(*c) for c in each] for each in (standing.stops, standing.stale))
            return snapshot._replace(
                standing=standing._replace(stops=stops, stale=stale),
                folders=[Folder(path, seq, tuple(rest)) for path, seq, rest in snapshot.folders],
            )
    return None


def save(caller: Caller, snapshot: Snapshot) -> None:
    """One that cannot be saved only makes the next call slower."""
    path, text = _file_of(caller), json.dumps([_key_of(caller), snapshot]).encode()
    with suppress(OSError):
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            for each in os.scandir(os.path.dirname(path)):
                if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(each)
        with open(path, "wb") as file:
            file.write(b"%d %b" % (zlib.crc32(text), text))


def remove_all(root: str) -> None:
    """Those of the ledger at `root`."""
    with suppress(OSError):
        for each in os.scandir(folder()):
            with suppress(OSError), open(each, "rb") as file:
                if json.dumps(root).encode() in file.read():
                    os.unlink(each)


def look_at(paths: Iterable[str]) -> dict[str, str]:
    """For each file or folder, a text that changes when it does.

    Dates move in ticks, so it includes the start, where a ref has its commit and SQLite a counter.
    """
    found = {}
    for path in paths:
        found[path] = ""
        with suppress(OSError):
            status = os.stat(path)
            found[path] = f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"
            with open(path, "rb", buffering=0) as file:
                found[path] += file.read(40).hex()
    return found


def _key_of(caller: Caller) -> str:
    here = os.getcwd() if os.path.exists(".") and os.stat(".").st_nlink else ""
    return ascii((*caller, *map(os.environ.get, ("LEDGER_DIR", "LEDGER_SEAT")), here))


def folder() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(caches, "git-ledger", "gate")


def _file_of(caller: Caller) -> str:
    return os.path.join(folder(), f"{zlib.crc32(_key_of(caller).encode()):08x}")


def folded(path: str) -> str:
    """Decomposed, so that what starts a name is also the start of it here."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", path).casefold())
