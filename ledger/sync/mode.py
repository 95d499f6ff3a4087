"""Who decides: any machine, or one pinned writer. Code outside `sync` asks only these questions."""

from collections.abc import Iterator

from ledger.kernel.entry import REVISION
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import machine
from ledger.kernel.text import Words
from ledger.storage.index.reader import Reader
from ledger.storage.replica import lock
from ledger.storage.replica.replica import Replica
from ledger.sync import connection, remote_state


def is_pinned_here(replica: Replica) -> bool:
    return replica.read(machine.writer, quietly=True).clone == replica.identity.clone


def any_writes(replica: Replica) -> bool:
    return replica.read(machine.writer, quietly=True).is_any


def decides_on_hub(replica: Replica) -> bool:
    """Whether this clone may race for the hub. One on an older release only posts to its inbox."""
    return replica.read(lambda s: machine.writer(s).is_any and s.head.v <= REVISION, quietly=True)


def require_writer(replica: Replica) -> None:
    if not is_pinned_here(replica):
        writer = replica.read(machine.writer, quietly=True).machine
        raise LedgerError(
            f"this clone is not the writer; one on {writer} is. Run this there or, if that "
            'machine is gone: ledger takeover --why "…"',
            code="not-writer",
        )


def require_hub(replica: Replica) -> None:
    if not has_hub(replica):
        raise LedgerError(
            "this ledger has no remote, so it exists only here. Add one: git remote add origin URL",
            code="no-remote",
        )


def has_hub(replica: Replica) -> bool:
    return bool(connection.settings(str(replica.git_dir))["hub"])


def has_newest_log(replica: Replica) -> bool:
    """Whether entries are decided on this clone's own `main`, so that no other has later ones.

    A writer whose history the hub has lost decides nothing until a person has chosen.
    """
    if not is_pinned_here(replica):
        return False
    return not (remote_state.read(replica).diverged and has_hub(replica))


def is_alone(replica: Replica) -> bool:
    """Whether this is a pinned writer that no other machine has joined."""
    return is_pinned_here(replica) and not replica.read(machine.is_fleet, quietly=True)


def may_lag(replica: Replica) -> bool:
    """Whether the hub may hold entries that this clone lacks."""
    return replica.read(lambda _: not (is_alone(replica) and has_newest_log(replica)), quietly=True)


def speaks_for_fleet(replica: Replica) -> bool:
    """Whether alerts about the whole ledger are this clone's to send."""
    return role(replica) != "follower"


def needs_watcher(replica: Replica) -> bool:
    """Whether writes wait unless a watcher runs: in a pinned fleet."""
    return not (any_writes(replica) or is_alone(replica))


def fleet_advice(replica: Replica) -> Iterator[tuple[str, str, str, bool]]:
    """For `doctor` in a pinned fleet: check, problem, fix, and whether it is only a note."""
    if not needs_watcher(replica):
        return
    if is_pinned_here(replica) and not lock.is_held(replica.local / remote_state.WATCH_LOCK):
        problem = "this is the fleet's writer and no watcher runs, so others' writes wait"
        yield "watcher", problem, "ledger schedule install --watch", False
    writer = replica.read(machine.writer, quietly=True).machine
    problem = f"the writer is pinned, so every other machine's writes wait while {writer} sleeps"
    yield "pinned", problem, f"to let any machine write, on {writer}: ledger handover --any", True


def role(replica: Replica) -> str:
    """For display: `writer` or `follower`, or `peer` where any machine writes."""
    return "writer" if is_pinned_here(replica) else "peer" if any_writes(replica) else "follower"


def role_in_words(replica: Replica, state: Reader) -> str:
    return {
        "writer": Words("the writer"),
        "follower": Words(
            "a follower, not the writer ({writer} is)", writer=machine.writer(state).machine
        ),
        "peer": Words("a peer: any machine writes"),
    }[role(replica)]


def decider(replica: Replica) -> str:
    """For display: whom a queued intent waits for."""
    return Words("the hub") if any_writes(replica) else Words("the writer")


def join_is_pending(replica: Replica) -> str:
    name, writer = replica.identity.machine, replica.read(machine.writer, quietly=True)
    if writer.is_any:
        return f"{name} has not joined the fleet yet. `ledger sync` does that, or says why not."
    return (
        f"{name} joins the fleet at the writer's next sync. Until then, changes made there may not "
        f"reach this machine. On {writer.machine}: ledger sync && ledger schedule install --watch"
    )
