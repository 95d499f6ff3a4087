"""Jobs as launchd's agents, in the domain of the user's desktop login."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from ledger.kernel.errors import LedgerError
from ledger.schedule.job import Held, Job, SchedulerFailed, run, search_path
from ledger.storage.git import files

PATIENCE_SECONDS = 30.0
"""`bootout` returns at once, but launchd gives the job 20 s to end, and holds its label so long."""
_NO_DESKTOP = (
    "launchd runs a user's jobs only after a login on the desktop, and this Mac has had none. "
    "Log in there, or use cron, which needs none: ledger schedule install --backend cron"
)


def spelled(job: Job) -> str:
    """Return a job's property list.

    A calendar interval catches up after sleep, and RunAtLoad after the power was off.
    """
    import plistlib

    hourly = {"StartCalendarInterval": {"Minute": job.minute}}
    return plistlib.dumps(
        {
            "Label": job.label,
            "ProgramArguments": job.command,
            "EnvironmentVariables": {"PATH": search_path()} | job.variables,
            "RunAtLoad": True,
            "StandardOutPath": str(job.log),
            "StandardErrorPath": str(job.log),
            **({"KeepAlive": True, "ThrottleInterval": 30} if job.minute is None else hourly),
        }
    ).decode()


def has_desktop() -> bool:
    return _described(_domain()) is not None


def replace(prefix: str, due: list[Job]) -> None:
    """Make `due` the only jobs whose labels start with `prefix`, or fail and put the old back.

    A job that is kept running starts again, so that it runs the release that is installed now.
    """
    if due and not has_desktop():
        raise SchedulerFailed(_NO_DESKTOP)
    old = {path.stem: path.read_bytes() for path in _agents().glob(f"{prefix}*.plist")}
    new = {job.label: spelled(job).encode() for job in due}
    hourly, changed = {job.label for job in due if job.minute is not None}, []
    try:
        for label in [*new, *sorted(old.keys() - new.keys())]:
            if not (label in hourly and new[label] == old.get(label) and _is_loaded(label)):
                changed.append(label)
                _set(label, new.get(label))
    except (LedgerError, OSError) as error:
        stopped = [label for label in changed if not _put_back(label, old.get(label))]
        outcome = "The jobs are as they were."
        if stopped:
            outcome = f"The old {stopped[0]} is kept, but is not loaded until the next login."
        raise SchedulerFailed(f"{str(error).rstrip('.')}. {outcome}") from None


def _put_back(label: str, plist: bytes | None) -> bool:
    try:
        _set(label, plist)
    except (LedgerError, OSError):
        return plist is None
    return True


def _set(label: str, plist: bytes | None) -> None:
    """Write or remove a job's file, and have launchd hold just that."""
    path, service = _agents() / f"{label}.plist", f"{_domain()}/{label}"
    if plist is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, plist)
    with suppress(SchedulerFailed):  # It may not be loaded.
        run("launchctl", "bootout", service)
    if plist is None:
        return
    with suppress(SchedulerFailed):
        run("launchctl", "enable", service)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            run("launchctl", "bootstrap", _domain(), str(path))
            return
        except SchedulerFailed as error:  # Error 5, for as long as the old job is on its way out.
            if not re.search(r"failed: (5|37):", error.message) or time.monotonic() > deadline:
                raise
        time.sleep(0.25)


def held(prefix: str) -> Held:
    labels = sorted(path.stem for path in _agents().glob(f"{prefix}*.plist"))
    if labels and not has_desktop():
        raise SchedulerFailed(_NO_DESKTOP)
    described = {label: _described(f"{_domain()}/{label}") for label in labels}
    return {label: _trouble(text) for label, text in described.items() if text is not None}


def _trouble(described: str) -> str | None:
    """Apple promises no format here, so what cannot be read counts as no trouble."""
    ended = re.search(r"^\s*last exit code = ([1-9]\d*)", described, re.M)
    is_running = re.search(r"^\s*state = running", described, re.M)
    return f"last ended with status {ended[1]}" if ended and not is_running else None


def _is_loaded(label: str) -> bool:
    return _described(f"{_domain()}/{label}") is not None


def _described(target: str) -> str | None:
    try:
        return run("launchctl", "print", target)
    except SchedulerFailed:
        return None


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _agents() -> Path:
    return Path(os.path.expanduser("~/Library/LaunchAgents"))
