"""`doctor`: find problems in this clone's environment, each with its fix."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ledger.alerts import alerts
from ledger.githooks import hooks, server
from ledger.kernel import moments
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import Damaged
from ledger.kernel.model import machine
from ledger.kernel.text import counted
from ledger.schedule import schedule
from ledger.service.extension_types import Diagnosis
from ledger.storage.git import files
from ledger.storage.replica import clock, lock
from ledger.storage.replica.catch_up import COMMIT_LOCK
from ledger.storage.replica.outbox import Outbox, describe_damage
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.sync import (
    clocks,
    connection,
    inbox,
    mode,
    overruled,
    reading,
    remote,
    remote_state,
    roster,
)
from ledger.sync.dead_locks import NETWORK_DISKS, file_system, mounts, ref_locks
from ledger.sync.remote_state import SYNC_LOCK, WATCH_LOCK

_SYNCED = ("mobile documents", "cloudstorage", "dropbox", "onedrive", "google drive", "icloud")
_MOVE = "make a clone on a local disk (ledger restore URL DIR), and use that"
_INSTALL = "install the newest release, and then: ledger sync && ledger doctor"
_LITTLE_ROOM_BYTES = 2**20
_LONG_HOLD_SECONDS = 60
_LIVE_GIT_SECONDS = 1
_HELD_UP = {
    "lock": "every write",
    SYNC_LOCK: "every sync and backup",
    COMMIT_LOCK: "the work tree",
    WATCH_LOCK: "the watcher's work",
}


def examine(replica: Replica) -> Iterator[Diagnosis]:
    git = f"git -C {shlex.quote(str(replica.root))}"
    yield from hooks.examine(replica)
    yield from _folder(replica.root)
    if not replica.refs.on_main():
        branch = replica.git.text("symbolic-ref", "--short", "HEAD")
        where = f"on the branch {branch}" if branch else "detached"
        yield Diagnosis(
            "branch", f"HEAD is {where}, so state/ is not kept fresh", f"{git} switch main"
        )
    if (index_lock := replica.git_dir / "index.lock").exists():
        fix = f"if no git command is running: rm {shlex.quote(str(index_lock))}"
        yield Diagnosis("index-lock", "git's index is locked, and lags behind main", fix)
    try:
        replica.require_plain_repository()
        last = replica.read(lambda index: index.entry(index.head.seq), quietly=True)
    except Damaged as error:
        problem, _, fix = error.message.partition(" Run: ")
        yield Diagnosis("repository", problem, fix or "ledger verify")
        return
    if replica.breach:
        yield Diagnosis("main", f"main is not sound: {replica.breach}", "ledger repair")
    if last and (behind := -clock.age(last.now)) > 60:
        problem = f"the clock is {moments.span(behind)} behind the last entry ({last.now})"
        fix = "set this machine's clock. If it is right, an earlier write had a wrong one"
        yield Diagnosis("clock", problem, fix)


def _folder(root: Path) -> Iterator[Diagnosis]:
    for copy in (root / ".git" / "refs").glob("**/* *"):
        problem = f"{copy} is a stray copy, as synced folders make them, and stops every fetch"
        fix = shlex.join(["mv", str(copy), str(root / ".git" / "ledger")])
        yield Diagnosis("stray-ref", problem, fix)
    if any(word in part.lower() for part in root.parts for word in _SYNCED):
        yield Diagnosis(
            "folder", "it is in a synced folder, which duplicates and reverts refs", _MOVE
        )
    elif (kind := file_system(root, mounts())).startswith(NETWORK_DISKS):
        yield Diagnosis("folder", f"it is on a network disk ({kind}), where locks can fail", _MOVE)
    home = Path(os.path.expanduser("~"))
    private = any(
        root.is_relative_to(home / name) for name in ("Documents", "Desktop", "Downloads")
    )
    if sys.platform == "darwin" and private:
        problem = "macOS keeps background jobs out of this folder unless you consent"
        yield Diagnosis("folder", problem, "move the ledger, as to ~/ledger", advisory=True)


def upkeep(replica: Replica) -> Iterator[Diagnosis]:
    """The backup and its schedule, the hub, and the other machines."""
    if ended := replica.read(machine.ended, quietly=True):
        problem, _, fix = ended.partition(". ")
        yield Diagnosis("closed", problem, fix)
    if not mode.has_hub(replica):
        problem = "there is no remote, so the log dies with this disk"
        yield Diagnosis("remote", problem, "git remote add origin URL", advisory=True)
    if remote_state.schedule(replica):
        yield from (Diagnosis("schedule", *each) for each in schedule.troubles(replica))
    else:
        fix = "ledger schedule install"
        yield Diagnosis("schedule", "no backup is scheduled", fix, advisory=True)
    pushed_at = remote_state.pushed_at(replica)
    failure = files.read_json(replica.local / remote_state.BACKUP_FAILURE).get("cause")
    if failure and mode.has_hub(replica):
        cause = failure.partition("\n")[0].rstrip(".")
        yield Diagnosis("backup", f"the last backup failed: {cause}", "ledger backup")
    elif pushed_at and (age := clock.age(pushed_at)) > remote_state.OLD_BACKUP_SECONDS:
        yield Diagnosis("backup", f"the last good push is {moments.span(age)} old", "ledger backup")
    if silence := roster.silent_writer(replica):
        yield Diagnosis("writer", silence, "ledger fleet")
    yield from _fleet(replica)
    yield from _revision(replica)


def _revision(replica: Replica) -> Iterator[Diagnosis]:
    revision = replica.read(lambda index: index.head.v, quietly=True)
    if revision > REVISION:
        problem = f"the ledger is at revision {revision}, so this release cannot decide its writes"
        yield Diagnosis("revision", problem, _INSTALL)
    elif behind := list(left_behind(replica)):
        yield from behind
    elif revision < REVISION:
        problem = f"the ledger is at revision {revision}, and no machine holds its upgrade up"
        yield Diagnosis("revision", problem, "ledger upgrade", advisory=True)


def left_behind(replica: Replica) -> Iterator[Diagnosis]:
    """The other machines that were lately seen on an older release."""
    for name in roster.on_older_release(replica) if mode.has_hub(replica) else ():
        problem = f"{name} runs an older release, whose gate knows no hold and no replaced value"
        yield Diagnosis("release", problem, f"on {name}, {_INSTALL}", advisory=True)


def _fleet(replica: Replica) -> Iterator[Diagnosis]:
    if diverged := remote_state.read(replica).diverged:
        yield Diagnosis("hub-diverged", diverged.partition("\n")[0], "ledger sync shows both sides")
    if lost := replica.read(overruled.unanswered, quietly=True):
        problem = f"{counted(len(lost), 'write')} that had been accepted did not stand"
        yield Diagnosis("overruled", problem, "ledger status", advisory=True)
    for path in Outbox(replica.local).damaged():
        yield Diagnosis("outbox", describe_damage(path), f"cat {shlex.quote(str(path))}")
    for warning in clocks.warnings(replica, replica.identity.machine).values():
        yield Diagnosis("clock", warning, "set the time automatically on both machines")
    if paused := remote_state.back_off(replica, or_ended=True):
        fix = "write less often, or use a hub over ssh"
        if paused.code == "rate-limited":
            yield Diagnosis("rate-limit", paused.cause, fix)
        else:
            yield Diagnosis("refused", paused.cause, "mend that on the hub, and then: ledger sync")
    elif not diverged and (outage := reading.outage(replica)):
        cause = outage["cause"].partition("\n")[0].rstrip(".")
        yield Diagnosis("outage", f"unconfirmed since {outage['since']}: {cause}", "ledger sync")
    if (oldest := Outbox(replica.local).added_at(first=True)) and time.time() - oldest > 600:
        problem = f"a write has waited in the outbox for {moments.span(time.time() - oldest)}"
        yield Diagnosis("queued", problem, "ledger sync says why, and ledger outbox list what")
    if not mode.is_alone(replica):
        yield from _hub(replica)
        yield from _alerting(replica)
        yield from (Diagnosis(*each) for each in mode.fleet_advice(replica))
    for hub in remote.configured(replica):
        if hub.folder:
            yield from left_locks(hub.folder, f"the remote {hub}")


def _hub(replica: Replica) -> Iterator[Diagnosis]:
    for hub in remote.configured(replica)[:1]:
        if hub.folder:
            fix = f"ledger guard server {shlex.quote(str(hub.folder))}"
            if server.is_installed(hub.folder) and (bypass := server.bypass(hub.folder)):
                yield Diagnosis("hub-guard", *bypass)
            if server.is_installed(hub.folder) and not hooks.is_current(hub.folder, "pre-receive"):
                yield Diagnosis("hub-guard", "the hub's hook is not this release's", fix)
        elif not (
            hub.is_flushed or connection.is_on_this_machine(hub.url) or hub.url.startswith("http")
        ):
            problem = "whether the hub flushes what it takes cannot be seen from this machine"
            fix = "if it is your own, run there once: ledger guard server DIR"
            yield Diagnosis("hub-unseen", problem, fix, advisory=True)


def _alerting(replica: Replica) -> Iterator[Diagnosis]:
    able = {b["machine"] for b in inbox.others(replica).values() if b.get("alerts") is True}
    able |= {replica.identity.machine} if alerts.are_on(replica) else set()
    if len(able) == 1:
        problem = f"only one machine can alert, {able.pop()}, so nobody is told while it is off"
        yield Diagnosis("alerts", problem, "on a second one: ledger alert set URL", advisory=True)
    elif not able:
        fix = "on two machines: ledger alert set URL"
        yield Diagnosis("alerts", "no machine can alert", fix, advisory=True)


def obstacles_to_writing(clone: ClonePaths) -> Iterator[Diagnosis]:
    """The disk, its permissions, and locks that stay held. It opens no ledger."""
    yield from _disk(clone)
    for name, held_up in _HELD_UP.items():
        yield from _holder(clone.local / name, held_up)
    yield from left_locks(clone.git_dir, "this clone")


def _disk(clone: ClonePaths) -> Iterator[Diagnosis]:
    if (free := shutil.disk_usage(clone.git_dir).free) < _LITTLE_ROOM_BYTES:
        yield Diagnosis(
            "disk", f"the disk is full, or nearly: {free // 1024:,} KiB are free", "make room"
        )
        return
    objects, refs = clone.git_dir / "objects", clone.git_dir / "refs"
    folders = [clone.git_dir, clone.local, clone.scratch, objects, refs / "heads", refs / "ledger"]
    fix = f"make room, or mend the permissions: chmod -R u+w {shlex.quote(str(clone.root))}"
    for path in [*folders, *objects.glob("??"), clone.local / "lock", clone.local / "index.sqlite"]:
        if path.exists() and not os.access(path, os.W_OK):
            yield Diagnosis("disk", f"{path} is read-only, so writes fail", fix)
            return
    probe = clone.git_dir / f"ledger-probe-{os.getpid()}"
    try:  # A quota shows in nothing but a write.
        probe.write_bytes(bytes(64 * 1024))
    except OSError as error:
        yield Diagnosis("disk", f"cannot write in {clone.git_dir}: {error.strerror}", fix)
    with suppress(OSError):
        probe.unlink()


def _holder(path: Path, held_up: str) -> Iterator[Diagnosis]:
    if not lock.is_held(path) or not (pid := path.read_text(errors="replace").strip()).isdecimal():
        return
    held = time.time() - path.stat().st_mtime
    if _is_stopped(pid):
        problem = f"process {pid} is stopped while it holds a lock, which holds up {held_up}"
        yield Diagnosis("lock", problem, f"kill -CONT {pid}")
    elif held > _LONG_HOLD_SECONDS and path.name != WATCH_LOCK:
        problem = f"process {pid} has held up {held_up} for {moments.span(held)}"
        yield Diagnosis("lock", problem, f"wait for it or, if it is stuck: kill {pid}")


def _is_stopped(pid: str) -> bool:
    with suppress(OSError):
        return Path("/proc", pid, "stat").read_bytes().rpartition(b") ")[2][:1] in (b"T", b"t")
    with suppress(OSError, subprocess.SubprocessError):
        state = subprocess.check_output(["ps", "-o", "stat=", "-p", pid], text=True, timeout=5)
        return state.strip().startswith("T")
    return False


def left_locks(git_dir: Path, whose: str) -> Iterator[Diagnosis]:
    """Git's locks on refs that outlast a live git's."""
    for path in ref_locks(git_dir):
        with suppress(FileNotFoundError):
            first = path.stat()
            time.sleep(_LIVE_GIT_SECONDS * (time.time() - first.st_mtime < _LIVE_GIT_SECONDS))
            if path.stat().st_ctime_ns == first.st_ctime_ns:
                fix = f"if no git command is running: rm {shlex.quote(str(path))}"
                yield Diagnosis("git-lock", f"git has left a ref of {whose} locked", fix)
