"""See what waits in this clone's outbox, and withdraw it."""

from ledger.kernel.errors import LedgerError
from ledger.kernel.model import machine
from ledger.kernel.rules.codes import WITHDRAWN
from ledger.kernel.text import Words, table
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.delivery import WAIT_SECONDS
from ledger.service.parameters import SECONDS, argument, option
from ledger.service.table import operation


@operation()
def outbox_list(client: Client) -> Answer:
    """List every actor's intents that wait on this clone, oldest first.

    $ ledger outbox list
    """
    rows = [
        {"id": i.id, "actor": i.actor, "kind": i.kind, "subject": i.subject}
        | {"given_up": i.refused["code"] if i.refused else None}
        for i in client.pending()
    ]
    headings = ("ID", "ACTOR", "KIND", "SUBJECT", "GIVEN UP")
    words = table(headings, (list(row.values()) for row in rows)) if rows else "Nothing waits."
    return Answer(rows, words)


@operation(
    argument("ID", dest="id_"),
    option("--wait SECONDS", "Wait this long for the hub.", SECONDS, default=WAIT_SECONDS),
    writes=True,
    local=True,
)
def outbox_withdraw(client: Client, id_: str, wait: float) -> Answer:
    """Give up a queued intent. Exits 1 if the hub had it already, and 4 until that is known.

    A seat may withdraw its own intents, and the operator anyone's.

    $ ledger outbox withdraw 019b5372a1c4e0d17a42c6b8f39e5d10
    """
    from ledger.sync import receipts, withdrawal

    actor = client.actor
    owner = next((each.principal for each in client.pending() if each.id == id_), actor)
    if owner != actor and client.read(lambda s: machine.machine_of(s, actor), quietly=True):
        raise LedgerError(f"only {owner} or the operator may withdraw it.", code="forbidden")
    kept = withdrawal.withdraw(client.replica, id_, actor)
    result = receipts.look_up(client.replica, id_, wait)
    client.synced()
    if result.code == WITHDRAWN:
        done = {"status": "ok", "id": id_, "seq": result.seq, "kept": str(kept)}
        return Answer(done, f"Withdrawn, as #{result.seq}. It is kept in {kept}")
    if result.seq is None:
        client.notice(Words("it will not be sent, but the hub may have it already."))
        return of_result(result)
    raise LedgerError(f"too late: it was {result.status} as #{result.seq}.", code="too-late")
