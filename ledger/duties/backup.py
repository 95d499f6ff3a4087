"""How safe the log is: the last good push, what exists only here, and what waits."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ledger.client.client import Client
from ledger.core import moments
from ledger.core.text import counted, entries
from ledger.duties import Section
from ledger.fleet import news, notes
from ledger.index.index import Index
from ledger.replica import clock
from ledger.replica.outbox import Outbox

if TYPE_CHECKING:
    from ledger.upkeep.doctor import Ailment


def status(client: Client, state: Index) -> list[Section]:
    return [_backup(client, state), _waiting(client), _rejected(client, state)]


def _backup(client: Client, state: Index) -> Section:
    replica = client.replica
    last, only_here = notes.pushed_at(replica), notes.only_here(replica, state)
    scheduled, ago = bool(notes.schedule(replica)), clock.relative(last) if last else "never"
    lines = [f"Last good push: {ago}. Only on this machine: {entries(only_here)}."]
    if not scheduled:
        lines.append("No backup is scheduled: ledger schedule install")
    value = {"pushed_at": last, "unpushed": only_here, "scheduled": scheduled}
    return Section("backup", value, lines)


def _waiting(client: Client) -> Section:
    actor = client.named_actor
    mine = [i for i in Outbox(client.replica.local).intents() if actor in (None, i.principal)]
    mine = [intent for intent in mine if not intent.kind.startswith("ledger.")]
    rows = [{"id": i.id, "actor": i.actor, "kind": i.kind, "subject": i.subject} for i in mine]
    lines = [f"  {i.kind} {i.subject} by {i.actor}, id {i.id}" for i in mine[:10]]
    heading = [f"Waiting for the writer: {counted(len(mine), 'intent')}"] if mine else []
    return Section("waiting", rows, heading + lines)


def _rejected(client: Client, state: Index) -> Section:
    actor = client.named_actor
    seqs = news.rejections(client.replica, actor) if actor else []
    found = [entry for seq in seqs if (entry := state.entry(seq)) and not entry.receipt.accepted]
    rows = [
        {"seq": e.seq, "id": e.intent.id, "kind": e.intent.kind, "subject": e.intent.subject}
        | {"code": e.receipt.code, "message": e.receipt.message}
        for e in found
    ]
    lines = [f"  #{r['seq']} {r['kind']} {r['subject']} ({r['code']})" for r in rows]
    news.mark_seen(client.replica, actor or "", seqs)
    return Section("rejected", rows, ["Rejected since you last looked:", *lines] if rows else [])


def doctor(client: Client) -> "Iterator[Ailment]":
    from ledger.fleet import health, remote, schedule
    from ledger.upkeep.doctor import Ailment

    replica = client.replica
    if not remote.configured(replica):
        problem = "there is no remote, so the log dies with this disk"
        yield Ailment("remote", problem, "git remote add origin URL", advisory=True)
    noted = notes.schedule(replica)
    if not noted:
        yield Ailment(
            "schedule", "no backup is scheduled", "ledger schedule install", advisory=True
        )
    elif problem_now := schedule.trouble(replica):
        yield Ailment("schedule", problem_now, "ledger schedule install")
    pushed_at = notes.pushed_at(replica)
    if pushed_at and (age := clock.age(pushed_at)) > health.OLD_BACKUP_SECONDS:
        yield Ailment("backup", f"the last good push is {moments.span(age)} old", "ledger backup")
    if silence := health.silent_writer(replica):
        yield Ailment("writer", silence, "ledger fleet")
