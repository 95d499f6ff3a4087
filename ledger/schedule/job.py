"""A job, and what its schedulers share."""

import os
from pathlib import Path
from typing import NamedTuple

from ledger.kernel.errors import LedgerError

_USUAL_PATH = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")


class Job(NamedTuple):
    label: str
    command: list[str]
    log: Path
    minute: int | None
    """Past each hour. None for a job that is kept running."""
    variables: dict[str, str]
    """Besides PATH."""
    is_quiet: bool = True
    """Whether a second copy of it leaves without a word."""


Held = dict[str, str | None]
"""The jobs that a scheduler has, by label, each with what is wrong with it."""


class SchedulerFailed(LedgerError):
    code = "scheduler-failed"


def search_path() -> str:
    """Return the PATH for a job.

    Jobs start with a bare PATH, which may hold neither git nor ssh. The user's order is kept,
    since Homebrew's ssh can use a FIDO key and Apple's cannot.
    """
    import shutil

    found = filter(None, map(shutil.which, ("git", "ssh", "ssh-keygen")))
    needed = {Path(program).parent for program in found}
    ours = (folder for folder in os.get_exec_path() if Path(folder) in needed)
    return ":".join(dict.fromkeys([*ours, *_USUAL_PATH]))


def run(*command: str, given: str = "") -> str:
    import subprocess

    try:
        done = subprocess.run(command, input=os.fsencode(given), capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        raise LedgerError(
            f"{command[0]} is missing or does not answer. Choose another --backend, or install "
            "what `ledger schedule install --print` shows in your own scheduler.",
            code="no-scheduler",
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise SchedulerFailed(f"{command[0]} {command[1]} failed: {said}")
    return os.fsdecode(done.stdout)
