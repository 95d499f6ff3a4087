"""After a redaction has arrived: wipe its text from what this clone keeps beside the log.

No answer waits for this, since each cache notices a redaction when it is next read.
"""

from ledger.kernel.model import redaction
from ledger.service import extension_points
from ledger.service.client import Client
from ledger.storage.git import files
from ledger.storage.index import database


def alert(client: Client) -> None:
    made = client.read(lambda state: redaction.since(state, 0), quietly=True)
    note = client.local / "redacted.json"
    if not made or files.read_json(note) == (done := {"seq": made[-1].seq, "count": len(made)}):
        return
    replica = client.replica
    with replica.locked():
        for cache in set(client.local.glob("*.sqlite")) - {replica.index_path}:
            database.remove(cache)
        # Pages that SQLite has freed keep their bytes.
        replica.index.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    for wipe in extension_points.defined("after_redaction"):
        wipe(client)
    files.write_json(note, done)
