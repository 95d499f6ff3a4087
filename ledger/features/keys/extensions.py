"""Keys in `doctor` and the alerts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ledger.service.client import Client
from ledger.sync import remote_state

if TYPE_CHECKING:
    from ledger.service.extension_types import Diagnosis


def doctor(client: Client) -> "Iterator[Diagnosis]":
    from ledger.features.keys import monitoring

    return monitoring.examine(client)


def alert(client: Client) -> None:
    if not (client.local / remote_state.ALERTS).exists():
        return
    from ledger.features.keys import monitoring

    monitoring.announce(client)


often = hourly = alert
