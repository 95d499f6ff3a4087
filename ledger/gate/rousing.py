"""Rouse an idle seat that has a message, an assignment or a lifted hold to read.

A busy seat needs none of this: the gate tells it at its next action. Nothing here is logged.
"""

import time
from collections.abc import Iterator

from ledger.alerts import alerts
from ledger.features.effects import wakes
from ledger.features.effects.wakes import Firing
from ledger.gate import contexts
from ledger.gate.unread import Item, Unread, consult
from ledger.kernel.model import machine
from ledger.kernel.text import Words
from ledger.service.client import Client
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import lock
from ledger.sync import presence

_IDLE_SECONDS = 60
_RETRY_SECONDS = 300
_FILE = "roused.json"


def rouse_idle_seats(client: Client, *, scheduled: bool) -> Iterator[Firing]:
    """Once for each piece of news. A `scheduled` pass waits before it retries a failed route."""
    path = client.local / _FILE
    with lock.holding(path.with_suffix(".lock"), lock.patience()):
        done, notes = files.read_json(path), presence.notes(str(client.local))
        for seat, route in wakes.routes(client.replica).items():
            note, last = notes.get(seat, {}), done.get(seat, {})
            is_busy = (
                "denial" not in note and 0 <= time.time() - note.get("acted", 0) < _IDLE_SECONDS
            )
            is_resting = scheduled and 0 <= time.time() - last.get("failed", 0) < _RETRY_SECONDS
            due = [] if is_busy or is_resting else _rousing_news(client, seat)
            if not (new := [item for item in due if item.key not in last.get("keys", ())]):
                continue
            said = "\n".join(item.row["text"] for item in new[:10])
            failure = wakes.rouse(route, seat, said, f"news.{seat}.{new[-1].key}")
            done[seat] = (
                last | {"failed": time.time()} if failure else {"keys": [i.key for i in due]}
            )
            files.write_json(path, done)
            if failure:
                text = Words(
                    "could not wake {seat} for its news: {failure}", seat=seat, failure=failure
                )
                alerts.once(client.replica, f"rouse/{seat}@{new[0].key}", text)
            yield Firing("news", seat, "failed" if failure else "fired", failure)


def _rousing_news(client: Client, seat: str) -> list[Item]:
    """What its latest session has not read. A seat that is placed elsewhere has none here."""

    def look(state: Index) -> list[Item]:
        if state.get(f"seat/{seat}") and machine.machine_of(state, seat) != client.machine:
            return []
        latest = contexts.live(client.local, seat)[0]
        items = consult(client.replica, state, latest, Unread.items)
        return [item for item in items if item.manner == "rouses"]

    return client.read(look, quietly=True)
