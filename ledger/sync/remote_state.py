"""What this clone remembers of the hub, which is never an entry, and the names of its files."""

import time
from contextlib import suppress
from typing import NamedTuple

from ledger.kernel import moments
from ledger.kernel.model import machine
from ledger.kernel.text import Words
from ledger.kernel.values import Json, JsonObject
from ledger.storage.git import files
from ledger.storage.index.reader import Reader
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica

HUB = "hub.json"
SCHEDULE = "schedule.json"
ALERTS = "alerts.json"
BACKUP_FAILURE = "backup-failure.json"
ANNOUNCED = "announced.json"
WAKE_ROUTES = "wakes.json"
SYNC_LOCK = "sync.lock"
WATCH_LOCK = "watch.lock"
OLD_BACKUP_SECONDS = 2 * 3600
SILENCE_SECONDS = 300
"""After this long, a writer counts as gone and a follower's copy as old."""
_BACK_OFF = "back-off.json"
_FIRST_SECONDS, _LONGEST_SECONDS = 5, 300


class HubState(NamedTuple):
    commit: str | None = None
    """The hub's `main`, when it was last known to be sound and to be ours too."""
    seq: int = 0
    sha256: str = ""
    confirmed_at: float | None = None
    fetched_at: float | None = None
    checked_epoch: int = 0
    """The epoch for which this clone, as its writer, has verified the whole log."""
    guarded: tuple[int, str] | None = None
    """The seq and hash of the last entry that a backup read back and checked."""
    diverged: str | None = None
    """Both histories, while the hub has lost what it confirmed and a person has yet to choose."""
    diverged_after: int = 0
    """The last seq that those histories share."""
    put_back: str | None = None
    """What to say of the last time that this clone made up for a loss on the hub."""

    def confirmed_seq(self, state: Reader) -> int:
        """How much of our log the hub has confirmed."""
        return self.seq if state.has(self.seq, self.sha256) else 0

    def held_seq(self, state: Reader) -> int:
        """How much of that it still holds, as far as this clone knows."""
        confirmed = self.confirmed_seq(state)
        return min(confirmed, self.diverged_after) if self.diverged else confirmed


def read(paths: ClonePaths) -> HubState:
    stored = files.read_json(paths.local / HUB)
    return HubState(**{field: stored[field] for field in HubState._fields if field in stored})


def split_in_words(histories: str) -> Words:
    return Words("Stopped: {histories}", histories=histories)


def update(paths: ClonePaths, **fields: Json) -> None:
    files.write_json(paths.local / HUB, read(paths)._asdict() | fields)


def schedule(paths: ClonePaths) -> JsonObject:
    """What `schedule install` set up for this folder. A copied folder is not scheduled."""
    stored = files.read_json(paths.local / SCHEDULE)
    return stored if stored.get("root") == str(paths.root) else {}


def once_held(replica: Replica, state: Reader) -> int:
    """How much of our log the hub has ever held. All that a plain clone has came from elsewhere."""
    stored = read(replica)
    if stored.confirmed_at is None and not _has_decided(replica, state):
        return state.head.seq
    return stored.confirmed_seq(state)


def only_here(replica: Replica, state: Reader) -> int:
    """Entries that the hub is not known to hold, which include those that it has lost."""
    stored = read(replica)
    held = stored.diverged_after if stored.diverged else once_held(replica, state)
    return state.head.seq - held


def _has_decided(replica: Replica, state: Reader) -> bool:
    """Whether this clone is the pinned writer, or began the ledger."""
    first = state.entry(1)
    founder = first.intent.data.get("clone") if first else None
    return replica.identity.clone in (machine.writer(state).clone, founder)


def pushed_at(paths: ClonePaths) -> str | None:
    seconds = read(paths).confirmed_at
    return moments.from_seconds(seconds) if seconds else None


def age_of_copy(paths: ClonePaths) -> float:
    """Seconds since this clone last fetched, or was cloned."""
    fetched = read(paths).fetched_at or 0.0
    for name in ("FETCH_HEAD", "HEAD") if not fetched else ():
        with suppress(OSError):
            fetched = max(fetched, (paths.git_dir / name).stat().st_mtime)
    return time.time() - fetched


class Pause(NamedTuple):
    seconds_left: float
    cause: str
    code: str


def back_off(paths: ClonePaths, *, or_ended: bool = False) -> Pause | None:
    """The pause that writes keep, once the hub has refused this clone or limited its rate.

    With `or_ended`, also one that has run out with no round succeeding since.
    """
    match stored := files.read_json(paths.local / _BACK_OFF):
        case {"until": float(until), "cause": str(cause)}:
            left = until - time.time()
            if or_ended or 0 < left <= _LONGEST_SECONDS:
                return Pause(left, cause, stored.get("code", "rate-limited"))
    return None


def lengthen_back_off(paths: ClonePaths, cause: str, code: str) -> None:
    last = files.read_json(paths.local / _BACK_OFF).get("seconds")
    seconds = min(last * 2, _LONGEST_SECONDS) if isinstance(last, int) else _FIRST_SECONDS
    with suppress(OSError):
        pause = {"until": time.time() + seconds, "seconds": seconds, "cause": cause, "code": code}
        files.write_json(paths.local / _BACK_OFF, pause)


def end_back_off(paths: ClonePaths) -> None:
    (paths.local / _BACK_OFF).unlink(missing_ok=True)
