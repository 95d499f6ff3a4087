"""Confirm that this clone holds all that the hub does, or say since when that is not known.

The gate calls `confirm` before each action. While the hub's `main` stands still, that costs one
`git ls-remote`, and imports almost nothing. A fetch runs in a process of its own, so a slow one
goes on after its caller has stopped waiting. Every exchange with the hub notes its outcome here.
"""

import fcntl
import os
import select
import sys
import time

from ledger.kernel.light_typing import NamedTuple
from ledger.storage.git.environment import for_git
from ledger.sync import connection
from ledger.sync.connection import Note

TYPE_CHECKING = False  # As typing's, whose import would cost a tenth of a call.
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Callable

    from ledger.kernel.errors import LedgerError


class Unconfirmed(NamedTuple):
    since: float | None
    """When the hub last confirmed this copy."""
    outage: str
    """An id that stays the same throughout one outage, and differs for the next."""
    cause: str


Moment = tuple[float, float]
"""By the wall clock, which can be set back, and by the monotonic one, which may stop in a sleep."""

SILENCE_SECONDS = 3.0
_START_SECONDS = 1.0
_TAKING_IN_SECONDS = 10.0
"""How long a call waits for entries that have arrived to be checked."""
_PAUSE_SECONDS = 5.0
_LONGEST_PAUSE_SECONDS = 300.0
_RETRY_SILENCE_SECONDS = 5.0
_RETRYING_SECONDS = 120
"""Retries go on in the background for this long after the last call."""
_REFUSALS = ("remote-refused", "rate-limited")
_STANDSTILLS = ("hub-diverged", "hub-unsound", "other-ledger")
"""The hub answers, but this clone does not follow it. Asking again takes no long wait."""
_NOTE = "confirmed"
_SOLE_WRITER = "sole-writer"
_MAIN, _VERIFIED = "refs/heads/main", "refs/ledger/verified"


def now() -> Moment:
    return time.time(), time.monotonic()


def confirm(git_dir: "str | os.PathLike[str]", lease: float = 0) -> Unconfirmed | None:
    """None if this clone holds all that the hub held at a moment after the call began.

    That moment may also lie up to `lease` seconds earlier. It is None too with no hub. A pinned
    writer that is alone asks, to learn of a takeover, but is meant to work without an answer.
    """
    git_dir = os.fspath(git_dir)
    if not connection.settings(git_dir)["hub"]:
        return None
    return _if_it_matters(git_dir, _confirm(git_dir, now(), lease))


def _if_it_matters(git_dir: str, note: Note) -> Unconfirmed | None:
    found = _outage(note)
    return found if found and (note.get("code") in _STANDSTILLS or can_be_behind(git_dir)) else None


def _confirm(git_dir: str, began: Moment, lease: float) -> Note:
    turn = _open_lock(git_dir, "asking.lock")
    try:
        while True:
            has_turn = _try_lock(turn)
            note = connection.read_note(git_dir, _NOTE)
            if _confirms(note, began, lease) or _is_left_to_retries(git_dir, note):
                return note
            # The question under way was sent too early for us. Those who wait share the next.
            if has_turn or time.monotonic() - began[1] > SILENCE_SECONDS:
                break
            time.sleep(0.002)
        note = _ask(git_dir, SILENCE_SECONDS)
    finally:
        os.close(turn)
    _is_left_to_retries(git_dir, note)
    return note


def unconfirmed(git_dir: "str | os.PathLike[str]") -> Unconfirmed | None:
    """The outage that the last exchange with the hub met, if any. It asks nobody."""
    return _if_it_matters(os.fspath(git_dir), connection.read_note(os.fspath(git_dir), _NOTE))


def confirmed_at(git_dir: str) -> float:
    """When the hub last confirmed this copy, or 0."""
    return _number(connection.read_note(git_dir, _NOTE), "at")


def fetch(git_dir: str) -> None:
    """Fetch every branch for a read, and wait a moment for that. In an outage it does not wait."""
    note, began = connection.read_note(git_dir, _NOTE), now()
    has_just_failed = 0 <= began[0] - _number(note, "tried") < _PAUSE_SECONDS
    if can_be_behind(git_dir) and not (_is_left_to_retries(git_dir, note) or has_just_failed):
        _is_left_to_retries(git_dir, _fetch(git_dir, began, None))


def note_success(git_dir: str, asked: Moment, tip: str) -> Note:
    """Record that this clone holds `tip`, which was the hub's `main` at or after `asked`."""
    note = {"at": repr(asked[0]), "tick": repr(asked[1]), "tip": tip}
    note["ours"] = _ref(git_dir, _VERIFIED)
    connection.write_note(git_dir, _NOTE, note)
    return note


def note_failure(
    git_dir: str, asked: Moment, error: "LedgerError", *, ask_again: bool = False
) -> Note:
    """Record an outage, and how long to leave the hub alone.

    With `ask_again`, a failure that was no long silence does not keep the next call from asking.
    """
    note, pause = connection.read_note(git_dir, _NOTE), _PAUSE_SECONDS
    if _confirms(note, asked):  # A later question has been answered meanwhile.
        return note
    is_quick = time.monotonic() - asked[1] < SILENCE_SECONDS
    if error.code in _REFUSALS:  # Hosts ban for repeated failures.
        if note.get("code") == error.code and _pause_left(note) > 0:
            return note
        pause = min(2 * max(_number(note, "pause"), pause), _LONGEST_PAUSE_SECONDS)
    elif ask_again and is_quick and error.code not in _STANDSTILLS:
        pause = 0
    note |= {"cause": error.message.partition("\n")[0].replace("\0", ""), "code": error.code}
    note |= {"tried": repr(time.time()), "pause": repr(pause)}
    connection.write_note(git_dir, _NOTE, note)
    return note


def forget_role(git_dir: str) -> None:
    """Call this once the writer has been changed on this clone."""
    connection.remove(f"{git_dir}/ledger/{_SOLE_WRITER}")


def _number(note: Note, name: str) -> float:
    try:
        return float(note[name])
    except (KeyError, ValueError):
        return 0.0


def _outage(note: Note) -> Unconfirmed | None:
    """An outage is named after the last success, so naming one needs no write."""
    if "cause" not in note:
        return None
    return Unconfirmed(_number(note, "at") or None, note.get("tick", "first"), note["cause"])


def _confirms(note: Note, began: Moment, lease: float = 0) -> bool:
    at, tick = _number(note, "at"), _number(note, "tick")
    if "cause" in note or not 0 < tick <= time.monotonic():
        return False
    return tick > began[1] or (0 <= began[0] - at < lease and began[1] - tick < lease)


def can_be_behind(git_dir: str) -> bool:
    """Whether there is a hub, and another clone that may decide."""
    if not connection.settings(git_dir)["hub"]:
        return False
    known = connection.read_note(git_dir, _SOLE_WRITER)
    if known.get("is") == "no":
        return True
    # Only an entry, or being a copy of the writer's folder, can end a sole writer's role.
    stamp = f"{_ref(git_dir, _VERIFIED)} {os.stat(git_dir).st_ino}"
    if known.get("is") != stamp:
        known = {"is": stamp if _is_sole_writer(git_dir) else "no"}
        connection.write_note(git_dir, _SOLE_WRITER, known)
    return known["is"] == "no"


def _is_sole_writer(git_dir: str) -> bool:
    from contextlib import closing
    from pathlib import Path

    from ledger.storage.replica.replica import Replica
    from ledger.sync import mode

    with closing(Replica(Path(git_dir).parent)) as replica:
        return mode.is_alone(replica)


def _ref(git_dir: str, name: str) -> str:
    for path, ending in ((name, ""), ("packed-refs", f" {name}")):
        try:
            with open(f"{git_dir}/{path}", errors="replace") as file:
                return next((line[:40] for line in file if line[40:].rstrip() == ending), "")
        except OSError:
            continue
    return ""


def _ask(git_dir: str, seconds: float) -> Note:
    """Ask the hub for its `main`, and fetch if this clone lacks it. Returns the new note."""
    asked, note = now(), connection.read_note(git_dir, _NOTE)
    tip, failure = hub_main(git_dir, seconds)
    if failure:  # Looking for a folder again costs nobody anything.
        found = connection.settings(git_dir)
        is_folder = connection.is_on_this_machine(found[f"url {found['hub']}"])
        return note_failure(git_dir, asked, failure, ask_again=is_folder)
    ours = _ref(git_dir, _VERIFIED)
    # A writer that is alone only adds to its log, so it still holds a tip that it once held.
    is_held = tip == note.get("tip") and (ours == note.get("ours") or not can_be_behind(git_dir))
    if tip == ours or is_held:
        return note_success(git_dir, asked, tip)
    return _fetch(git_dir, asked, tip)


def hub_main(git_dir: str, seconds: float) -> "tuple[str, LedgerError | None]":
    """The commit of the hub's `main`, which is empty if it has none, or why that is not known."""
    found = connection.settings(git_dir)
    name, ending = found["hub"], f"\t{_MAIN}\n".encode()
    command = ["git", "-C", os.path.dirname(git_dir), "ls-remote", "--heads", "--", name, _MAIN]
    environment = (
        for_git() | {"GIT_DIR": git_dir} | connection.ssh_environment(git_dir, found, name)
    )
    status, said = _run(command, environment, seconds, ending)
    if status == 0:
        return said.partition(ending)[0][-40:].decode() if ending in said else "", None
    from ledger.storage.git.program import without_passwords
    from ledger.sync import failures

    hub = f"{name} ({found[f'url {name}']})"
    if status is None:
        connection.abandon_ssh(git_dir, found, name)
        return "", failures.out_of_reach(hub, f"no answer within {seconds:.0f} s")
    return "", failures.of_exchange(hub, without_passwords(said.decode(errors="replace")))


def _run(
    command: list[str], environment: Note, seconds: float, last: bytes
) -> tuple[int | None, bytes]:
    """The exit status, or None after `seconds`, and both streams up to `last`.

    `subprocess` takes longer to import than git takes to run.
    """
    reader, writer = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, writer, number) for number in (1, 2)]
    no_input = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
    said, deadline = b"", time.monotonic() + seconds
    with open(reader, "rb", buffering=0) as output:
        try:  # With no terminal, ssh cannot prompt.
            child = os.posix_spawnp(
                command[0], command, environment, file_actions=[no_input, *streams], setsid=True
            )
        except OSError as error:
            return 127, f"cannot run git: {error.strerror}".encode()
        finally:
            os.close(writer)
        waiting = select.poll()
        waiting.register(output, select.POLLIN)
        while waiting.poll(max(0, deadline - time.monotonic()) * 1000):
            said += (chunk := output.read(65536))
            if not chunk or last in said:
                return os.waitpid(child, 0)[1], said
    import signal

    os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return None, said


def _fetch(git_dir: str, asked: Moment, tip: str | None) -> Note:
    """Run `sync --fetch`, and wait until this clone holds `tip`, or else until it has ended."""
    from ledger.kernel.errors import Unsettled

    tracking = f"refs/remotes/{connection.settings(git_dir)['hub']}/main"
    before, began = _ref(git_dir, tracking), time.monotonic()
    has_ended = start_fetch(git_dir)
    while True:
        is_over, note = has_ended(), connection.read_note(git_dir, _NOTE)
        if _confirms(note, asked) and (is_over or tip is not None):
            return note
        has_arrived = _ref(git_dir, tracking) != before or before == tip
        patience = _TAKING_IN_SECONDS if has_arrived else SILENCE_SECONDS + _START_SECONDS
        if is_over or time.monotonic() - began > patience:
            break
        time.sleep(0.005)
    if is_over and _number(note, "tried") >= asked[0]:  # The fetch has noted its own cause.
        return note
    cause = "could not take in what the hub holds" if is_over else "is still waiting for a fetch"
    return note_failure(git_dir, asked, Unsettled(f"this clone {cause}. `ledger sync` says more."))


def start_fetch(git_dir: str) -> "Callable[[], bool]":
    """Returns a function that tells whether it has ended."""
    # It holds the sync lock, so a long patience would hold up writes after the hub is back.
    options = ("--fetch", "--timeout", str(_RETRY_SILENCE_SECONDS))
    child = _start("-m", "ledger", "-C", os.path.dirname(git_dir), "sync", *options)
    return lambda: child.poll() is not None


def start_sync(git_dir: str) -> None:
    """Start a whole round in the background. At most two are alive: one runs, and one waits."""
    command = ("-m", "ledger", "-C", os.path.dirname(git_dir), "sync", "--timeout", "10")
    for slot in range(2):
        lock = _open_lock(git_dir, f"sending-{slot}.lock")
        try:
            if _try_lock(lock):
                _start(*command, keeping=(lock,))
                return
        finally:
            os.close(lock)


def _start(*arguments: str, keeping: tuple[int, ...] = ()) -> "subprocess.Popen[bytes]":
    from subprocess import DEVNULL, Popen

    command = [sys.executable, "-P", *arguments]
    return Popen(
        command,
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        cwd=os.sep,
        start_new_session=True,
        pass_fds=keeping,
    )


def _pause_left(note: Note) -> float:
    """Negative once the next try is overdue. A clock that was set back ends the pause."""
    age = time.time() - _number(note, "tried")
    return _number(note, "pause") - age if age >= 0 else -float("inf")


def _is_left_to_retries(git_dir: str, note: Note) -> bool:
    """Whether a call should not wait, since the hub was tried just now and is tried again soon.

    If nobody has tried lately, as after a sleep, the hub may long be back, and the call must ask.
    """
    if not _number(note, "pause") or _pause_left(note) < -_RETRY_SILENCE_SECONDS - _START_SECONDS:
        return False
    is_retried = note.get("code") not in _STANDSTILLS and start_retries(git_dir)
    return is_retried or _pause_left(note) > 0


def start_retries(git_dir: str) -> bool:
    """Have a background process try the hub until it answers. Returns whether one already did."""
    lock = _open_lock(git_dir, "retrying.lock", touch=True)
    is_running = not _try_lock(lock)
    os.close(lock)
    if not is_running and os.access(f"{git_dir}/ledger", os.W_OK):
        _start("-m", __name__, git_dir)
    return is_running


def _retry(git_dir: str) -> None:
    lock = _open_lock(git_dir, "retrying.lock")
    while _try_lock(lock) and (status := os.fstat(lock)).st_nlink:
        note = connection.read_note(git_dir, _NOTE)
        outbox = f"{git_dir}/ledger/outbox"
        if "cause" not in note and os.path.isdir(outbox) and os.listdir(outbox):
            start_sync(git_dir)
        if "cause" not in note or abs(time.time() - status.st_mtime) > _RETRYING_SECONDS:
            return
        time.sleep(0.5)
        if _pause_left(note) < 0.5 and connection.settings(git_dir)["hub"]:
            _ask(git_dir, _RETRY_SILENCE_SECONDS)


def _open_lock(git_dir: str, name: str, *, touch: bool = False) -> int:
    """On a disk that cannot be written, it is a file that nobody else has locked for long."""
    try:
        lock = os.open(f"{git_dir}/ledger/{name}", os.O_RDWR | os.O_CREAT, 0o644)
    except OSError:
        return os.open(f"{git_dir}/HEAD", os.O_RDONLY)
    if touch:
        os.utime(lock)
    return lock


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    _retry(sys.argv[1])
