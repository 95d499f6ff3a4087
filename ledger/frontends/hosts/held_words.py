"""Words for the model that wait for a tool's result, in a host that takes none before the call."""

import os
from contextlib import suppress

from ledger.frontends.hosts.host import Event
from ledger.gate import sessions, snapshots


def hold(event: Event, text: str) -> None:
    with suppress(OSError):  # The person is told all the same, and news stays unread.
        os.makedirs(snapshots.folder(), 0o700, exist_ok=True)
        with open(_file_of(event), "a", encoding="utf-8") as file:
            file.write(f"{text}\n")


def take(event: Event) -> str:
    taken = f"{_file_of(event)}.{os.getpid()}"
    with suppress(FileNotFoundError):
        os.rename(_file_of(event), taken)
        with open(taken, encoding="utf-8") as file:
            os.unlink(taken)
            return file.read().strip()
    return ""


def _file_of(event: Event) -> str:
    key = sessions.key_of(*(str(event.get(name) or "") for name in ("session_id", "agent_id")))
    return os.path.join(snapshots.folder(), f"{key}.held")
