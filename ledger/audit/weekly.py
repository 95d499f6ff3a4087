"""Sending the digest once a week, through this clone's alerts."""

import time

from ledger.client.client import Client
from ledger.core import moments
from ledger.fleet import alerts
from ledger.store import files

_NOTE = "digest.json"
_WEEK_SECONDS = 7 * 86400


def switch(client: Client, on: bool) -> None:
    if on:
        alerts.require_on(client.replica)
    path = client.replica.local / _NOTE
    files.write_note(path, files.read_note(path) | {"weekly": on})


def send_if_due(client: Client) -> None:
    """Once in each calendar week. It covers the time since the last, so that none is missed."""
    path, now = client.replica.local / _NOTE, time.time()
    note = files.read_note(path)
    sent = min(note.get("sent", now - _WEEK_SECONDS), now)
    if not note.get("weekly") or _week(sent) == _week(now):
        return
    from ledger.audit.digest import digest
    from ledger.audit.digest_text import markdown

    period = moments.from_seconds(sent), moments.from_seconds(now)
    if alerts.send(client.replica, markdown(client.read(lambda state: digest(state, *period)))):
        files.write_note(path, note | {"sent": now})


def _week(seconds: float) -> str:
    return time.strftime("%G-%V", time.localtime(seconds))
