"""`backup`: check new entries, sync with the hub, and push what it confirmed to the mirrors."""

from contextlib import suppress
from typing import NamedTuple

from ledger.alerts import health
from ledger.kernel.entry import Head
from ledger.kernel.errors import Damaged, LedgerError
from ledger.storage.git import history, packing, view_deltas
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.git.refs import MAIN
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.write import with_lock
from ledger.sync import pending_replies, remote, remote_state, rounds
from ledger.sync.failures import PushRefused
from ledger.sync.remote import Remote

_GUARDED_UNDER_LOCK = 5000
"""More new entries than this are checked from the start instead, out of the writers' way."""


class Backup(NamedTuple):
    round: rounds.Round
    remotes: list[str]
    """Those that are confirmed to hold the head, the hub first."""


def backup(replica: Replica, timeout: float) -> Backup:
    """Back up to the hub and the mirrors.

    `timeout` bounds a silence of a remote. Raises the first failure, after trying every one.
    """
    try:
        done = _back_up(replica, timeout)
    except (LedgerError, OSError) as error:
        cause = error.message if isinstance(error, LedgerError) else str(error)
        with suppress(LedgerError, OSError):
            health.report_backup(replica, cause)
        raise
    health.report_backup(replica, None)
    health.report_writer(replica)
    if not done.round.waiting:
        pending_replies.forget_old(replica)
    if packing.is_due(replica.git_dir):
        packing.pack(replica.git, replica.git_dir)
    return done


def _back_up(replica: Replica, timeout: float) -> Backup:
    hub, progress = remote.hub(replica).allow(timeout), replica.reporter.progress
    failures: list[LedgerError] = []
    with rounds.exclusively(replica, hub):
        checked = _guard_what_is_new(replica)
        view_deltas.pack(replica.git, replica.objects, checked, progress)
    try:
        hub.allow_silence(timeout, progress).tips()  # A hub that hangs does so without the lock.
        with rounds.exclusively(replica, hub.allow_silence(timeout, progress)):
            done = Backup(rounds.one_round(replica, hub), [hub.name])
            _confirm(replica, hub)
    except LedgerError as error:
        failures.append(error)
    # Not under the lock: a mirror that is away would hold up writes and the gate's fetches.
    for mirror in remote.configured(replica)[1:]:
        try:
            _confirm(replica, mirror.allow_silence(timeout, progress))
            if not failures:
                done.remotes.append(mirror.name)
        except LedgerError as error:
            failures.append(error)
    if failures:
        failures[0].message = "\n".join(failure.message for failure in failures)
        raise failures[0]
    return done


def _guard_what_is_new(replica: Replica) -> str:
    """Check this clone's new commits as git stores them, so that damage is never pushed.

    Returns the last of them.
    """
    seq, sha256 = remote_state.read(replica).guarded or (0, "")

    def under_lock() -> tuple[str, Head, Breach | None, bool]:
        index, commit, head = replica.index, replica.commit, replica.index.head
        if not index.has(seq, sha256) or head.seq - seq > _GUARDED_UNDER_LOCK:
            return commit, head, None, False
        if head.seq == seq:
            return commit, head, None, True
        with index.trial():
            index.rewind(seq, CommittedLog(replica.objects, commit).entry)
            index.move_to(index.commit_of(seq))
            return commit, head, replica.verifier().follow(commit), True

    commit, head, breach, judged = with_lock(replica, under_lock)
    if not judged:
        breach = replica.history_breach(commit)
    if breach:
        raise Damaged(f"nothing was pushed, since this clone is damaged: {breach}\nledger repair")
    remote_state.update(replica, guarded=[head.seq, head.sha256])
    return commit


def _confirm(replica: Replica, other: Remote) -> None:
    """Make sure that a remote holds the commit that the hub confirmed, pushing it if necessary."""
    commit = remote_state.read(replica).commit
    if commit is None:
        return
    tips = other.tips()
    if tips.get(MAIN) != commit and not _is_ahead(replica, other, tips.get(MAIN), commit):
        other.push(commit)
        tips = other.tips()
        if tips.get(MAIN) != commit and not _is_ahead(replica, other, tips.get(MAIN), commit):
            raise PushRefused(f"the remote {other} took the push, but does not hold it", "")
    if notice := other.point_head_at_main(tips):
        replica.reporter.notice(notice)


def _is_ahead(replica: Replica, other: Remote, tip: str | None, commit: str) -> bool:
    if tip is None or history.merge_base(replica.git, tip, commit) == tip:
        return False
    tip = other.fetch().get("main", tip)
    shared = history.merge_base(replica.git, tip, commit)
    if shared not in (tip, commit):
        raise PushRefused(
            f"main on {other} has diverged from the hub's, and is never force-pushed. Keep it "
            "under another name there (git branch -m main diverged), and back up again.",
            "",
        )
    return shared == commit
