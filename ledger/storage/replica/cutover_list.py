"""The list of files that this clone has cut over. It is read before each of an agent's edits.

Beside the list lies each file as it was, which gives its copy the shape, and under `edits/`
whatever someone wrote into a copy since.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.kernel.values import JsonObject
from ledger.storage.git import files
from ledger.storage.replica import lock
from ledger.storage.replica.replica import Replica


def folder(replica: Replica) -> Path:
    return replica.local / "cutover"


def list_file(replica: Replica) -> Path:
    return folder(replica) / "copies.json"


def listed(replica: Replica) -> JsonObject:
    """Return the files that are cut over, by real path."""
    return files.read_json(list_file(replica))


@contextmanager
def changing(replica: Replica) -> Iterator[JsonObject]:
    folder(replica).mkdir(exist_ok=True)
    with lock.holding(folder(replica) / "lock", lock.patience()):
        yield listed(replica)


def save(replica: Replica, known: JsonObject, *, flush: bool = False) -> None:
    files.write_json(list_file(replica), known, flush=flush)


def edits(replica: Replica) -> list[Path]:
    """List the saved edits of read-only copies, oldest first."""
    return sorted((folder(replica) / "edits").glob("*"))
