"""Telling whether a hook or a job still starts an older installation of git-ledger."""

import subprocess
import sys
from functools import cache

from ledger.kernel.entry import REVISION

_QUESTION = "from ledger.kernel.entry import REVISION; print(REVISION)"


@cache
def is_older(python: str) -> bool:
    """Whether that interpreter lacks a git-ledger that knows this release's revision."""
    if python == sys.executable:
        return False
    try:
        said = subprocess.run([python, "-P", "-c", _QUESTION], capture_output=True, timeout=30)
        return int(said.stdout) < REVISION
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return True
