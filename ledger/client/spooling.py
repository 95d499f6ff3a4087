"""Reading all of a command's input through the door, so that a bad line writes nothing."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property

from ledger.core.errors import BadInput
from ledger.core.intent import Intent
from ledger.core.values import JsonObject, decode, encode
from ledger.intake import secrets
from ledger.intake.door import Door
from ledger.intake.source import Located
from ledger.intake.spool import Spool
from ledger.intake.upload import Upload
from ledger.model import schemas
from ledger.replica.outbox import Outbox, record_hash
from ledger.replica.replica import DiskTrouble, Replica
from ledger.writer.draft import require_same

Item = JsonObject | Located | Upload
"""A request as `ledger submit` takes it, one with its place in a file, or a file to keep."""


def spooled(items: Iterable[Item], door: Door, replica: Replica) -> Spool:
    spool = Spool()
    try:
        with closing(_Ids(replica)) as ids:
            for item in items:
                _admit(item, door, spool, ids, replica)
                if spool.count % 1000 == 0:
                    replica.voice.progress("reading", spool.count)
    except OSError as error:
        spool.close()
        raise DiskTrouble(f"cannot spool the input: {error}. Nothing was written.") from None
    except BaseException:
        spool.close()
        raise
    return spool


def _admit(item: Item, door: Door, spool: Spool, ids: "_Ids", replica: Replica) -> None:
    place, request = item if isinstance(item, Located) else ("", item)
    try:
        if isinstance(request, Upload):
            upload, request = request, request.request()
            secrets.refuse_in_file(upload.name, upload.content, door.allowed)
            spool.attach(upload.sha256, upload.content)
        intent = door.admit(request)
        if intent.id in request.values():
            ids.check(intent)
        _require_content(intent, spool, replica)
    except BadInput as error:
        cause = f"{place}: {error.message}" if place else error.message
        raise BadInput(f"{cause.rstrip('.')}. Nothing was written.", code=error.code) from None
    spool.add(intent)


def _require_content(intent: Intent, spool: Spool, replica: Replica) -> None:
    digest = record_hash(intent)
    if digest is None or spool.has_content(digest):
        return
    kept = replica.read(lambda state: state.get(intent.subject), quietly=True)
    if not kept and not schemas.problem(intent.kind, intent.data, "data"):
        raise BadInput("a record is added with its content: ledger record add FILE")


class _Ids:
    """Ids that the user chose. One must not stand for two things, here or in the log."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @cached_property
    def _seen(self) -> sqlite3.Connection:
        seen = sqlite3.connect("")
        seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, intent TEXT)")
        for waiting in Outbox(self._replica.local).intents():
            seen.execute("REPLACE INTO seen VALUES (?, ?)", (waiting.id, encode(waiting.to_json())))
        return seen

    def check(self, intent: Intent) -> None:
        row = self._seen.execute("SELECT intent FROM seen WHERE id = ?", (intent.id,)).fetchone()
        if row:
            require_same(intent, Intent.from_json(decode(row[0])))
            return
        self._seen.execute("INSERT INTO seen VALUES (?, ?)", (intent.id, encode(intent.to_json())))
        # The door has just caught the index up, and the writer checks again under its lock.
        if entry := self._replica.peek(lambda index: index.entry_by_id(intent.id)):
            require_same(intent, entry.intent)

    def close(self) -> None:
        if "_seen" in vars(self):
            self._seen.close()
