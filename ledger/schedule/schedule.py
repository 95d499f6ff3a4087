"""A clone's jobs: the hourly backup, and the watcher and the console, which are kept running."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ledger.kernel.entry import REVISION
from ledger.kernel.errors import BadInput, LedgerError
from ledger.schedule import cron, launchd
from ledger.schedule.job import Held, Job
from ledger.storage.git import files
from ledger.storage.replica import hub_access
from ledger.storage.replica.paths import ClonePaths
from ledger.sync import remote_state

_SCHEDULERS = {"launchd": launchd, "cron": cron}
BACKENDS = tuple(_SCHEDULERS)


class Wanted(NamedTuple):
    """The jobs besides the backup."""

    watch: bool
    console: bool = False
    actor: str | None = None
    """As whom the console acts."""


def default_backend() -> str:
    """On a Mac with no desktop login, only cron runs a user's jobs."""
    return "launchd" if sys.platform == "darwin" and launchd.has_desktop() else "cron"


def _prefix(root: Path) -> str:
    from hashlib import sha256

    return f"git-ledger.{sha256(os.fsencode(root)).hexdigest()[:12]}."


def _log(place: ClonePaths, job: str) -> Path:
    return place.local / ("console.log" if job == "console" else "schedule.log")


def jobs(place: ClonePaths, wanted: Wanted) -> list[Job]:
    if not (str(place.root) + sys.executable).isprintable():
        raise BadInput("a path with a control character in it cannot be scheduled")
    prefix = _prefix(place.root)
    ledger = [sys.executable, "-P", "-m", "ledger", "-C", str(place.root)]
    variables = {hub_access.FILE_VARIABLE: str(hub_access.file_in(place.local))}

    def job(name: str, *arguments: str, minute: int | None = None) -> Job:
        return Job(prefix + name, [*ledger, *arguments], _log(place, name), minute, variables)

    own_minute = int(prefix[-5:-1], 16) % 60  # Ledgers on one hub do not all push at once.
    due = [job("backup", "backup", "--quiet", minute=own_minute)]
    if wanted.watch:
        due.append(job("watch", "sync", "--watch", "--quiet"))
    if wanted.console:
        as_whom = ["--as", wanted.actor] if wanted.actor else []
        due.append(job("console", *as_whom, "serve")._replace(is_quiet=False))
    return due


def printed(place: ClonePaths, backend: str, wanted: Wanted) -> str:
    return "\n".join(_SCHEDULERS[backend].spelled(job).rstrip() for job in jobs(place, wanted))


def install(place: ClonePaths, backend: str, wanted: Wanted) -> None:
    """Install the jobs. Those in another scheduler go only once these are in place."""
    before = remote_state.schedule(place).get("backend")
    hub_access.note(place.local)
    _SCHEDULERS[backend].replace(_prefix(place.root), jobs(place, wanted))
    note = {"root": str(place.root), "backend": backend, "python": sys.executable, "v": REVISION}
    note["tick"] = time.monotonic()  # Each backup renews it, which shows that the job runs.
    files.write_json(place.local / remote_state.SCHEDULE, note | wanted._asdict())
    if before not in (None, backend):
        _SCHEDULERS[before].replace(_prefix(place.root), [])


def remove(place: ClonePaths, backend: str) -> None:
    _SCHEDULERS[backend].replace(_prefix(place.root), [])
    if remote_state.schedule(place).get("backend") in (None, backend):
        (place.local / remote_state.SCHEDULE).unlink(missing_ok=True)


def installed(place: ClonePaths, backend: str) -> Held:
    """The jobs that the scheduler really has, by name, each with what is wrong with it."""
    prefix = _prefix(place.root)
    held = _SCHEDULERS[backend].held(prefix)
    return {label.removeprefix(prefix): held[label] for label in sorted(held)}


def troubles(place: ClonePaths) -> Iterator[tuple[str, str]]:
    """Each reason why an installed job does not run as it should, with its fix."""
    noted, again = remote_state.schedule(place), "ledger schedule install"
    if not os.access(noted["python"], os.X_OK):
        yield f"the scheduled job starts {noted['python']}, which has moved", again
    elif noted.get("v", 0) < REVISION:
        yield "the scheduled jobs were installed by an older release", again
    try:
        held = installed(place, noted["backend"])
    except LedgerError as error:
        yield error.message, again
        return
    for name in ("backup", *filter(noted.get, ("watch", "console"))):
        if name not in held:
            yield f"{noted['backend']} no longer has the {name} job", again
        elif held[name]:
            yield f"the {name} job {held[name]}", f"see why in {_log(place, name)}"
