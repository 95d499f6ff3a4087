"""Which ledger this is, and this clone's part in it."""

from ledger.client.client import Client
from ledger.core.entry import REVISION
from ledger.core.text import entries, one_line
from ledger.duties import Section
from ledger.index.index import Index
from ledger.model import machine


def status(client: Client, state: Index) -> list[Section]:
    replica, head, writer = client.replica, state.head, machine.writer(state)
    role = "writer" if replica.is_writer else "follower"
    part = (
        "the writer" if replica.is_writer else f"a follower, not the writer ({writer.machine} is)"
    )
    actor = client.named_actor
    newer = [f"It is at revision {head.v}: upgrade git-ledger here."] if head.v > REVISION else []
    return [
        Section("path", str(replica.root), [f"{one_line(str(replica.root))}: {entries(head.seq)}"]),
        Section("seq", head.seq, []),
        Section("sha256", head.sha256, []),
        Section("revision", head.v, newer),
        Section("machine", replica.identity.machine, []),
        Section("role", role, [f"This clone, on {replica.identity.machine}, is {part}."]),
        Section("writer", writer.machine, []),
        Section("epoch", head.epoch, []),
        Section("actor", actor, [f"You are {actor}."] if actor else []),
        Section("sound", replica.breach is None, []),
    ]
