"""Alerts about a clone and its hub: the backup, a silent writer, wrong clocks, lost entries."""

import time
from contextlib import suppress

from ledger.alerts import alerts
from ledger.kernel import moments
from ledger.kernel.text import Words
from ledger.storage.git import files
from ledger.storage.replica.outbox import Outbox, describe_damage
from ledger.storage.replica.replica import Replica
from ledger.sync import clocks, remote_state, roster


def report_backup(replica: Replica, failure: str | None) -> None:
    with suppress(OSError):  # A full disk must not stop the alert.
        files.write_json(replica.local / remote_state.BACKUP_FAILURE, {"cause": failure})
        if noted := remote_state.schedule(replica):
            ran = noted | {"tick": time.monotonic()}
            files.write_json(replica.local / remote_state.SCHEDULE, ran, flush=True)
    problem = Words("The backup failed: {failure}", failure=failure) if failure else None
    recovery = Words("The backup works again.")
    alerts.condition(replica, "backup-failed", problem, recovery, own=True)
    report_age(replica)
    if not failure and alerts.settings(replica).daily:
        held = f"{remote_state.read(replica).seq:,}"
        text = Words(
            "The backup is fine: the hub holds all {held} entries.",
            held=held,
        )
        alerts.once(replica, f"fine:{time.strftime('%Y-%m-%d')}", text, own=True)


def report_age(replica: Replica) -> None:
    since = (
        remote_state.read(replica).confirmed_at or (replica.local / "clone.json").stat().st_mtime
    )
    age = moments.span(time.time() - since)
    problem = Words("The last good backup is {age} old.", age=age)
    is_old = time.time() - since > remote_state.OLD_BACKUP_SECONDS
    recovery = Words("The backup is up to date again.")
    alerts.condition(replica, "backup-old", problem if is_old else None, recovery, own=True)


def _report_idle_job(replica: Replica) -> None:
    """A job that never starts reports no failure. Time asleep or switched off does not count."""
    now, tick = time.monotonic(), remote_state.schedule(replica).get("tick")
    if tick is None:
        return
    awake = now - tick if tick <= now else now  # That clock starts again with the machine.
    problem = Words("The hourly backup has not run for over two hours. See why: ledger doctor")
    is_idle, recovery = awake > remote_state.OLD_BACKUP_SECONDS, Words("The backup works again.")
    alerts.condition(replica, "backup-idle", problem if is_idle else None, recovery, own=True)


def report_writer(replica: Replica) -> None:
    """Alert if the writer is silent.

    Call this just after a fetch, or being offline ourselves would look like a silent writer.
    """
    problem = roster.silent_writer(replica)
    if problem:
        replica.tell_once(problem)
    recovery = Words("The fleet has a live writer again.")
    alerts.condition(replica, "writer-silent", problem, recovery, own=True)


def announce(replica: Replica) -> None:
    """Alert on what the last exchange with the hub has brought up."""
    _report_idle_job(replica)
    known = remote_state.read(replica)
    split = known.diverged and remote_state.split_in_words(known.diverged)
    settled = Words("This clone and the hub have one history again.")
    alerts.condition(replica, "hub-diverged", split, settled, own=True)
    if known.put_back:
        text = Words("Entries were put back: {what}", what=known.put_back)
        alerts.once(replica, known.put_back, text, own=True)
    for path in Outbox(replica.local).damaged():
        alerts.once(replica, f"damaged:{path.stat().st_mtime}", describe_damage(path), own=True)
    for name, warning in clocks.warnings(replica, replica.identity.machine).items():
        alerts.once(replica, f"clock:{name}:{time.strftime('%F', time.gmtime())}", warning)
