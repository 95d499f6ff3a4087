"""Asking for an approval, answering it, and waiting for the answer."""

import math
from operator import itemgetter

from ledger.features.approvals.model import (
    DENIED,
    EXPIRED,
    GRANTED,
    PENDING,
    STALE,
    USED,
    Approval,
    signed_by,
)
from ledger.kernel.errors import Unsettled
from ledger.kernel.model import cites
from ledger.kernel.model.policy import Policy
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.rules.verdict import last_change, what_moved
from ledger.kernel.state import State, Subject
from ledger.kernel.text import exact_command, one_line
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import listing, queries, waiting
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    COMMAND,
    DURATION,
    META,
    NAME,
    SECONDS,
    argument,
    integer,
    option,
)
from ledger.service.table import operation
from ledger.service.writing import Write, by_name, write_operation
from ledger.storage.index.index import Index
from ledger.storage.replica import clock


@write_operation(
    NAME,
    argument("TEXT"),
    argument("[COMMAND...]", COMMAND, multiple=True),
    option("--quorum N", "How many must grant. Default: 1.", integer(1, 1000)),
    option(
        "--expires DURATION", "How long it may be granted and used. Default: for ever.", DURATION
    ),
    META,
)
def approval_ask(
    write: Write,
    name: str,
    text: str,
    command: list[str],
    quorum: int | None,
    expires: float | None,
    meta: Json,
) -> Result:
    """Ask for an approval, and alert the operator. You may then exit.

    $ ledger approval ask wipe "Wipe staging?" --cite fact/staging --expires 2h -- ./wipe.sh
    """
    terms = present(command=command or None, quorum=quorum, expires_seconds=expires, meta=meta)
    return write.submit("approval.ask", subject_of("approval", name), {"text": text} | terms)


@write_operation(NAME)
def approval_grant(write: Write, name: str) -> Result:
    """Grant another actor's request. Read it first: ledger show approval/NAME.

    $ ledger approval grant wipe --why "staging holds nothing that we need"
    """
    client, subject = write.client, subject_of("approval", name)

    def lacks_terms_to_sign(state: State) -> bool:
        return not state.get(subject) and client.actor in Policy.read(state).keys

    if client.read(lacks_terms_to_sign, quietly=True) and not client.has_newest_log:
        client.refreshed()
    return write.submit("approval.grant", subject)


approval_deny = by_name(
    "approval.deny",
    "Deny a request that is not yet used, or withdraw your own. One denial is final.",
    'wipe --why "the demo is tomorrow"',
)


@operation(
    NAME, option("--timeout SECONDS", "Then exit 4. Default: wait for ever.", SECONDS), local=True
)
def approval_wait(client: Client, name: str, timeout: float | None) -> Answer:
    """Wait for the answer. Exits 0 once granted, and 1 if denied, expired or stale.

    $ ledger approval wait wipe --timeout 1h && ledger run --approval wipe -- ./wipe.sh
    """
    row, words = wait(client, subject_of("approval", name), timeout)
    return Answer(row, words, {GRANTED: 0, USED: 0, PENDING: 4}.get(row["standing"], 1))


def _row(_client: Client, state: State, subject: Subject, then: str | None) -> JsonObject:
    row = Approval.of(subject).listed(state, then or clock.now())
    return row | {"signed_by": signed_by(state, subject.subject) if subject.version > 1 else {}}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "STANDING": itemgetter("standing"),
    "GRANTS": lambda row: f"{len(row['granted_by'])} of {row['quorum']}",
    "ASKER": itemgetter("asker"),
    "EXPIRES": lambda row: listing.when(row["expires"]),
    "TEXT": lambda row: one_line(row["text"], 50),
    "COMMAND": lambda row: exact_command(row["command"] or ()) or "none",
    "SIGNED": lambda row: ", ".join(map(" ".join, row["signed_by"].items())) or None,
}


approval_list = listing.of_work("approval", "List those not yet denied or used.", _row, _COLUMNS)


def wait(client: Client, subject: str, seconds: float | None) -> tuple[JsonObject, str]:
    """Wait until an approval is no longer pending or the time is up.

    Return its row and a description.
    """

    def is_queued() -> bool:
        return any(intent.subject == subject for intent in client.pending())

    def look(state: Index) -> tuple[JsonObject, str]:
        if not state.get(subject) and is_queued():
            row = {"name": subject.partition("/")[2], "standing": PENDING}
            return row, f"{subject} is pending: the request has not reached the writer yet"
        approval = Approval.of(queries.existing(state, subject))
        row = {"name": approval.name, **approval.listed(state, clock.now())}
        standing = row["standing"]
        return row, f"{subject} is {standing}{_detail(approval, standing, state)}"

    def answered(state: Index) -> tuple[JsonObject, str] | None:
        found = look(state)
        return None if found[0]["standing"] == PENDING else found

    limit = math.inf if seconds is None else seconds
    if found := waiting.until(client, answered, limit):
        return found
    row, words = client.read(look)
    if row["standing"] != PENDING and client.outage():
        raise Unsettled(f"{words} in this copy, which the hub has not confirmed. Ask again.")
    return row, words


def _detail(approval: Approval, standing: str, state: State) -> str:
    if standing == STALE:
        moved = what_moved(state, approval.cites or {}, cites.moved(state, approval.cites))
        return "\n  ".join([", so ask again under a new name:", *moved])
    return {
        PENDING: f", with {len(approval.granted_by)} of {approval.quorum} grants",
        GRANTED: f" by {', '.join(approval.granted_by)}",
        USED: f" by effect/{approval.used_by}",
        DENIED: f"\n  {last_change(state, approval.subject)}",
        EXPIRED: ", so ask again under a new name",
    }[standing]
