"""Track whether an effect's process is alive, which only this clone knows and the log cannot."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ledger.features.effects import model
from ledger.features.effects.model import Effect
from ledger.kernel.errors import Unsettled
from ledger.kernel.state import State
from ledger.storage.git import files
from ledger.storage.replica import lock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica

RUNNING = "running"
REPORTED = "reported"
"""Its outcome waits in this clone's outbox."""
NOT_BEGUN = "not_begun"
"""Its process gave up waiting for the writer. Repeating the command here runs it."""
IN_DOUBT = "in_doubt"


def _file(replica: Replica, name: str, suffix: str) -> Path:
    return replica.local / "effects" / f"{name}.{suffix}"


@contextmanager
def holding(replica: Replica, name: str, seconds: float) -> Iterator[None]:
    """Hold this clone's lock on running an effect.

    The system releases it if the process is killed.
    """
    path = _file(replica, name, "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with ExitStack() as held:
            before = held.enter_context(open(path, "ab"))
            try:
                held.enter_context(lock.holding(path, seconds))
            except lock.Occupied:
                said = f"{name} is still running on this machine. Ask again for its outcome."
                raise Unsettled(said, code="running") from None
            # Each holder removes the file, so the one that we waited on may be gone.
            if os.fstat(before.fileno()).st_nlink:
                held.callback(path.unlink, missing_ok=True)
                yield
                return


def is_running(replica: Replica, name: str) -> bool:
    return lock.is_held(_file(replica, name, "lock"))


def new_token(replica: Replica) -> str:
    from ledger.inputs.validate_intent import new_id

    return f"{new_id()}.{replica.identity.clone}"


def is_ours(replica: Replica, token: str) -> bool:
    return token.endswith(f".{replica.identity.clone}")


def keep_token(replica: Replica, name: str, token: str) -> None:
    """Save a start's token.

    While it exists the command has not run, so a later process may use it.
    """
    files.write_json(_file(replica, name, "token"), {"token": token})


def kept_token(replica: Replica, name: str) -> str | None:
    token = str(files.read_json(_file(replica, name, "token")).get("token"))
    return token if is_ours(replica, token) else None


def spend_token(replica: Replica, name: str) -> None:
    """Delete the token durably: if it came back after a power cut, it would permit a second run."""
    path = _file(replica, name, "token")
    path.unlink(missing_ok=True)
    files.flush_path(path.parent, drive=True)


def queued_outcomes(replica: Replica, name: str) -> list[str]:
    wanted = ("effect.finish", f"effect/{name}")
    return [i.id for i in Outbox(replica.local).intents() if (i.kind, i.subject) == wanted]


def standing(replica: Replica, effect: Effect) -> str:
    """Return an effect's status as this clone sees it.

    One that another clone started is in doubt here, although it may still be running there.
    """
    if effect.status != model.STARTED:
        return effect.status
    if not is_ours(replica, effect.token):
        return IN_DOUBT
    if is_running(replica, effect.name):
        return RUNNING
    if kept_token(replica, effect.name) == effect.token:
        return NOT_BEGUN
    return REPORTED if queued_outcomes(replica, effect.name) else IN_DOUBT


def in_doubt(replica: Replica, state: State, seat: str | None = None) -> list[Effect]:
    return [e for e in model.without_outcome(state, seat) if standing(replica, e) == IN_DOUBT]
