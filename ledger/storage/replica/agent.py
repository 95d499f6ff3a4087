"""The wired agent whose session this process runs in, if any.

The hook notes each session as it starts. A variable in the agent's shell leads to that note, so a
person's shell in the same folder finds none.
"""

import os
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ledger.storage.git import files
from ledger.storage.replica import location

MARKER = "LEDGER_SESSION"
_SESSION_IDS = (MARKER, "CODEX_SESSION_ID", "CODEX_THREAD_ID", "QWEN_CODE_SESSION_ID")
"""Ours, and those of the hosts that let no hook set a variable."""
_NO_SESSION_ID = "GEMINI_CLI"
"""Its shell is told no session, so the note is under the host's process."""
UNMARKED = dict.fromkeys((*_SESSION_IDS, _NO_SESSION_ID), "")
"""For a program that is started on another's behalf."""
_KEPT_SECONDS = 90 * 86400


class Agent(NamedTuple):
    seat: str
    ledger: str
    folder: str
    session: str | None = None
    """The gate's key for it. None where several sessions share one shell."""


def notes_folder() -> Path:
    return location.settings_folder() / "sessions"


def note(marker: str, agent: Agent) -> None:
    if files.read_json(file := _file_of(marker)) != agent._asdict():
        files.write_json(file, agent._asdict())
        for each in file.parent.iterdir():
            with suppress(OSError):
                if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                    each.unlink()


def current() -> Agent | None:
    """Where one agent has started another, the later one."""
    markers = list(filter(None, map(os.environ.get, _SESSION_IDS)))
    markers += ancestors() if os.environ.get(_NO_SESSION_ID) else []
    found = []
    for file in map(_file_of, markers):
        with suppress(OSError, TypeError):
            found.append((file.stat().st_mtime_ns, Agent(**files.read_json(file))))
    return max(found, key=lambda each: each[0])[1] if found else None


@cache
def ancestors() -> list[str]:
    """The processes that started this one, nearest first and less shells, as `PID START`."""
    import subprocess

    command = ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "lstart=", "-o", "comm="]
    plain = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
    listed = ""
    with suppress(OSError):
        listed = os.fsdecode(subprocess.run(command, capture_output=True, env=plain).stdout)
    table = {row[0]: row for line in listed.split("\n") if (row := line.split(maxsplit=7))}
    found, pid = [], str(os.getppid())
    while row := table.pop(pid, []):
        if os.path.basename(row[-1]) not in ("sh", "bash", "dash", "zsh"):
            found.append(" ".join([pid, *row[2:7]]))
        pid = row[1]
    return found


def _file_of(marker: str) -> Path:
    text = ascii(marker).encode()
    return notes_folder() / f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}.json"
