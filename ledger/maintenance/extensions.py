"""This clone in `status` and `doctor`: its role, how safe its log is, and what went wrong."""

from collections.abc import Iterator
from contextlib import suppress

from ledger.kernel.entry import REVISION
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import machine
from ledger.kernel.text import Words, entries, joined, one_line
from ledger.service.client import Client
from ledger.service.extension_types import Diagnosis, Section
from ledger.storage.index.index import Index
from ledger.storage.replica import clock
from ledger.storage.replica.outbox import Outbox, describe_damage
from ledger.sync import clocks, mode, overruled, remote_state


def status(client: Client, state: Index) -> list[Section]:
    own = (each._replace(rank=0) for each in _clone(client, state))
    return [*own, _overruled(state), _backup(client, state)]


def warnings(client: Client, state: Index) -> list[Section]:
    diverged, damaged = remote_state.read(client.replica).diverged, Outbox(client.local).damaged()
    skewed, revision, is_scheduled = (
        clocks.warnings(client.replica, client.machine),
        state.head.v,
        remote_state.schedule(client.replica),
    )
    upgrade: list[str] = []
    if revision > REVISION:
        upgrade = [
            Words("It is at revision {revision}: upgrade git-ledger here.", revision=revision)
        ]
    elif revision < REVISION:
        upgrade = [
            Words(
                "It is at revision {revision}. For all that this release can do: ledger upgrade",
                revision=revision,
            )
        ]
    unscheduled = Words("No backup is scheduled: ledger schedule install")
    return [
        Section("revision", revision, upgrade, 0),
        Section(
            "diverged", diverged, [remote_state.split_in_words(diverged)] if diverged else [], 1
        ),
        Section("damaged_outbox", list(map(str, damaged)), [*map(describe_damage, damaged)], 2),
        Section("clocks", list(skewed), list(skewed.values()), 3),
        Section("", None, [] if is_scheduled else [unscheduled], 20),
    ]


def _overruled(state: Index) -> Section:
    rows = [
        {"seq": e.seq, "id": e.intent.id, "kind": e.intent.kind, "subject": e.intent.subject}
        | {"actor": e.intent.actor, "text": overruled.in_words(state, e)}
        for e in overruled.unanswered(state)
    ]
    return Section("overruled", rows, [])


def _clone(client: Client, state: Index) -> list[Section]:
    replica, head, writer = client.replica, state.head, machine.writer(state)
    role, part = client.role, mode.role_in_words(replica, state)
    actor = client.named_actor
    path, size = one_line(str(replica.root)), entries(head.seq)
    return [
        Section("path", str(replica.root), [joined(": ", [path, size])]),
        Section("seq", head.seq, []),
        Section("sha256", head.sha256, []),
        Section("machine", replica.identity.machine, []),
        Section(
            "role",
            role,
            [Words("This clone, on {machine}, is {part}.", machine=client.machine, part=part)],
        ),
        Section("writer", writer.machine, []),
        Section("epoch", head.epoch, []),
        Section("actor", actor, [Words("You are {actor}.", actor=actor)] if actor else []),
        Section("sound", replica.breach is None, []),
    ]


def _backup(client: Client, state: Index) -> Section:
    replica = client.replica
    last, only_here = remote_state.pushed_at(replica), remote_state.only_here(replica, state)
    scheduled, ago = (
        bool(remote_state.schedule(replica)),
        clock.relative(last) if last else Words("never"),
    )
    here = entries(only_here)
    line = Words("Last good push: {ago}. Only on this machine: {here}.", ago=ago, here=here)
    value = {"pushed_at": last, "unpushed": only_here, "scheduled": scheduled}
    return Section("backup", value, [line], 20)


def doctor(client: Client) -> Iterator[Diagnosis]:
    from ledger.maintenance.doctor import upkeep

    return upkeep(client.replica)


def alert(client: Client) -> None:
    if (client.local / remote_state.ALERTS).exists():
        from ledger.alerts import health, need_alerts

        health.announce(client.replica)
        need_alerts.announce(client)


often = hourly = alert


def first_use(client: Client) -> None:
    """On the first use of a plain clone, install the hooks, and say if it cannot decide."""
    from ledger.githooks import hooks

    hooks.install_on_first_use(client.replica)
    with suppress(LedgerError), client.replica.reading() as state:
        if not client.speaks_for_fleet:
            writer = machine.writer(state).machine
            client.notice(f"this clone is not the writer: it follows {writer}.")
