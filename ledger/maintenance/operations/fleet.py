"""This clone and the hub: syncing, backing up, and changing the writer."""

import sys
from functools import partial

from ledger.kernel import moments, names
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import BadInput
from ledger.kernel.text import counted, entries, first_lines, table
from ledger.kernel.values import JsonObject
from ledger.service import extension_points
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.parameters import FRESH, TIMEOUT, argument, choice, option
from ledger.service.table import operation
from ledger.storage.replica import clock, lock
from ledger.sync import clocks, remote_state

_QUIET = option("--quiet", "Print only what is wrong.")
_WHY = option("--why TEXT", "The reason, in your words.")


@operation(
    option("--watch", "Keep at it, until stopped."),
    option("--fetch", "Only take in what the hub holds, and send nothing that can wait."),
    option(
        "--keep SIDE",
        "After the hub has lost what it confirmed: the history to carry on from.",
        choice(["hub", "ours"]),
    ),
    TIMEOUT,
    _QUIET,
    writes=True,
    local=True,
)
def sync(
    client: Client, watch: bool, fetch: bool, keep: str | None, timeout: float, quiet: bool
) -> Answer | None:
    """One round with the hub: take in what is new, and send or decide what waits.

    $ ledger sync
    """
    if keep and (fetch or watch):
        raise BadInput("--keep is for one round: leave out --fetch and --watch.")
    if fetch:
        return _fetch(client, timeout)
    if watch:
        return _watch(client, timeout, quiet)
    done = client.sync(timeout, keep, patient=True).to_json()
    extension_points.perform("often", client)
    return Answer(done, _round_in_words(done, quiet))


def _fetch(client: Client, timeout: float) -> Answer:
    from ledger.sync import remote, rounds

    try:
        hub = remote.hub(client.replica).allow_silence(timeout, client.reporter.progress)
        received = rounds.fetch(client.replica, hub)
    finally:
        client.synced()
    return Answer({"status": "ok", "received": received}, f"Received {entries(received)}.")


def _watch(client: Client, timeout: float, quiet: bool) -> Answer | None:
    import signal
    import threading

    from ledger.schedule.watch import Watcher
    from ledger.sync.rounds import Round

    def on_round(done: Round) -> None:
        if done.received or done.decided or done.pushed or done.reapplied or done.conflicts:
            client.changed()
            client.emit(Answer(done.to_json(), _round_in_words(done.to_json(), quiet), flush=True))

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # How a scheduler stops it.
    try:
        with lock.holding(client.local / remote_state.WATCH_LOCK, 0):
            often = partial(extension_points.perform, "often", client)
            Watcher(client.replica, timeout, on_round, often).run()
    except lock.Occupied:
        return Answer({"status": "ok"}, "" if quiet else "This clone has a watcher already.")
    return None


def _round_in_words(done: JsonObject, quiet: bool) -> str:
    """Describe a sync round. The outcome of a rescue is included even when `quiet`."""
    news = [
        f"received {entries(done['received'])}" if done["received"] else "",
        f"decided {counted(done['decided'], 'delivered intent')}" if done["decided"] else "",
        "pushed" if done["pushed"] else "",
        f"{counted(done['waiting'], 'intent')} waiting for the writer" if done["waiting"] else "",
    ]
    summary = f"In step with the hub at #{done['seq']}, as {done['role']}"
    lines = [] if quiet else ["; ".join(filter(None, [summary, *news])) + "."]
    again = [f"applied again as #{r['seq']}: {r['subject']}" for r in done["reapplied"]]
    conflicts = [
        f"now conflicts, rejected as #{r['seq']} ({r['code']}): ledger why {r['subject']}"
        for r in done["conflicts"]
    ]
    lines += [*first_lines(again, 20, "ledger log"), *first_lines(conflicts, 40, "ledger status")]
    return "\n".join(lines)


@operation(
    option("--drill", "Instead, clone each remote afresh and compare."),
    TIMEOUT,
    _QUIET,
    writes=True,
    local=True,
)
def backup(client: Client, drill: bool, timeout: float, quiet: bool) -> Answer:
    """Check what is new, sync with the hub, push to the mirrors, and confirm each.

    $ ledger backup
    """
    from ledger.maintenance import backup as backing_up

    if drill:
        return _drill(client, timeout)
    try:
        made = backing_up.backup(client.replica, timeout)
    finally:
        client.changed()
        extension_points.perform("hourly", client)
    done = made.round.to_json() | {"remotes": made.remotes}
    held = "" if quiet else f"Backed up: {entries(made.round.seq)} on {', '.join(made.remotes)}."
    return Answer(done, "\n".join(filter(None, [held, _round_in_words(done, True)])))


def _drill(client: Client, timeout: float) -> Answer:
    from ledger.maintenance import restore
    from ledger.sync import remote

    replica = client.replica
    remotes = remote.configured(replica) or [remote.hub(replica)]
    restored = {each.name: restore.drill(replica, each, timeout) for each in remotes}
    here = replica.read(lambda state: state.head.seq)
    unpushed = max(0, here - max(restored.values()))
    lines = [f"ok: a plain clone of {name} restores {entries(n)}." for name, n in restored.items()]
    if unpushed:
        lines.append(f"Only on this machine: {entries(unpushed)}. Run `ledger backup`.")
    return Answer({"status": "ok", "restored": restored, "unpushed": unpushed}, "\n".join(lines))


@operation(FRESH)
def fleet(client: Client) -> Answer:
    """Show each machine's role, last activity, release, clock and waiting intents, as last synced.

    $ ledger fleet --fresh
    """
    from ledger.sync.roster import roster, silent_writer

    client.keep_fresh()
    rows = roster(client.replica)
    lately = moments.after(clock.now(), -remote_state.OLD_BACKUP_SECONDS)
    machines = [row["machine"] for row in rows if (row["seen"] or "") > lately]
    for name in sorted({name for name in machines if machines.count(name) > 1}):
        client.notice(
            f"several clones are called {name}. Unless one has replaced the other, or they "
            "are on one machine, run on one of them: ledger use --machine NAME"
        )
    if silence := silent_writer(client.replica):
        client.notice(silence)
    headings: tuple[str, ...] = ("MACHINE", "CLONE", "ROLE", "LAST SEEN", "LAG", "WAITING")
    headings += ("LAST ACTIVE", "LAST WRITE", "RELEASE", "CLOCK", "ALERTS")
    return Answer(rows, lambda: table(headings, map(_cells, rows)))


def _cells(row: JsonObject) -> list[object]:
    seen = row["seen"] and clock.relative(row["seen"])
    role = row["role"] + (", watching" if row["watching"] else "")
    return [
        row["machine"],
        row["clone"],
        role,
        "here" if row["here"] else seen,
        row["lag"],
        row["waiting"],
        row["last_active"] and clock.relative(row["last_active"]),
        row["last_write"] and clock.relative(row["last_write"]),
        "older" if (row["revision"] or REVISION) < REVISION else row["release"],
        _skew_in_words(row["skew"]),
        "yes" if row["alerts"] else "no",
    ]


def _skew_in_words(skew: int | None) -> str | None:
    return f"{clocks.in_words(skew)} ours" if skew else None if skew is None else "no skew seen"


@operation(
    _WHY._replace(required=True),
    option("--force", "Even if the writer was seen in the last 5 minutes."),
    TIMEOUT,
    writes=True,
    local=True,
)
def takeover(client: Client, why: str, force: bool, timeout: float) -> Answer:
    """Make this clone the writer, when the writer is gone.

    $ ledger takeover --why "mac-1 lost its disk"
    """
    from ledger.sync.takeover import take_over

    clone, name = client.replica.identity
    request = {"kind": "ledger.takeover", "subject": names.WRITER, "data": {"clone": clone}}
    intent = client.own_intent(request | {"why": why})
    result = take_over(client.replica, intent, force=force, timeout=timeout)
    client.changed()
    epoch = client.read(lambda state: state.head.epoch)
    is_watching = lock.is_held(client.local / remote_state.WATCH_LOCK)
    if not is_watching and client.has_hub:
        client.notice(
            "no watcher runs here, so the other machines get answers only when this one syncs. "
            "Start one: ledger schedule install --watch"
        )
    return Answer(
        (of_result(result).value if result else {"status": "ok"})
        | {"role": "writer", "epoch": epoch, "watching": is_watching},
        f"This clone, on {name}, is {'now' if result else 'already'} the writer (epoch {epoch}).",
    )


@operation(
    argument("[MACHINE]"),
    option("--any", "Let any machine write, with no writer to wait for.", dest="to_any"),
    _WHY,
    TIMEOUT,
    writes=True,
    local=True,
)
def handover(
    client: Client, machine: str | None, to_any: bool, why: str | None, timeout: float
) -> Answer:
    """On the writer: make another machine the writer, from its next sync, or let any write.

    Where any machine writes, run it on any of them to pin a writer again.

    $ ledger handover mac-2 --why "mac-1 goes in for repair"
    """
    from ledger.sync.takeover import hand_over

    if to_any == (machine is not None):
        raise BadInput("name the machine that is to write, or say --any.", code="usage")
    data: JsonObject = client.replica.identity._asdict() | {"any": True}
    if machine is not None:
        data = {"machine": names.name(machine, "machine")}
    request = {"kind": "ledger.handover", "subject": names.WRITER, "data": data, "why": why}
    intent = client.own_intent(request, signed=False)
    result = hand_over(client.replica, intent, client.signer.signed_or_refused, timeout)
    client.changed()
    if result is None:
        return Answer({"status": "ok"}, "Any machine writes already. Nothing was written.")
    if not result.accepted:
        return of_result(result)
    if to_any:
        words = (
            f"Any machine writes, as of #{result.seq}. No watcher is needed from now on: "
            "`ledger schedule install` on a machine removes its job."
        )
    else:
        here = "is the writer, and needs a watcher" if client.has_newest_log else "now follows"
        words = f"Handed over to {data['machine']}, as #{result.seq}. This clone {here}."
    return Answer(of_result(result).value, words)
