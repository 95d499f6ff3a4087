"""A queued `task next --claim` that loses its task goes on to the next, whoever delivers it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path

from ledger.kernel.values import JsonObject
from ledger.service import extension_points
from ledger.service.client import Client
from ledger.storage.git import files
from ledger.storage.replica import lock

_NAME = "queued-claims"


def _file(client: Client, command: str) -> Path:
    return client.local / _NAME / sha256(ascii((client.actor, command)).encode()).hexdigest()[:32]


def turn(client: Client, seconds: float) -> AbstractContextManager[None]:
    """Held while one is followed up, so that its seat's own repeat takes no second task."""
    return lock.holding(client.local / f"{_NAME}.lock", seconds)


def remember(client: Client, command: str, claim: JsonObject) -> None:
    files.write_json(_file(client, command), claim | {"actor": client.actor}, flush=True)
    extension_points.subscribe(client, _NAME)


def forget(client: Client, command: str) -> None:
    if _file(client, command).exists():
        with turn(client, lock.patience()):
            _file(client, command).unlink(missing_ok=True)


def decided(client: Client) -> Iterator[JsonObject]:
    """Yield each that now has a verdict, with its `code`, and then forget it. Needs the turn."""
    for path in sorted((client.local / _NAME).glob("[!.]*")):
        claim = files.read_json(path)
        entry = client.read(lambda state: state.entry_by_id(claim.get("id", "")), quietly=True)  # noqa: B023
        if entry:
            yield claim | {"code": entry.receipt.code}
            if files.read_json(path) == claim:
                path.unlink()
    if not are_waiting(client):
        extension_points.unsubscribe(client, _NAME)


def are_waiting(client: Client) -> bool:
    return any((client.local / _NAME).glob("[!.]*"))
