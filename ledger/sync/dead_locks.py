"""Remove the locks that a killed git left on refs, once it is proven that their owner has gone.

A lock's age proves nothing: a stalled push holds one for as long as it stalls, and taking it away
lets two pushes win. Git notes no owner. But the owner lives for as long as it holds the lock, so a
lock is dead if no git that could be working in that repository lives throughout a look at it.
"""

import fcntl
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

NETWORK_DISKS = ("nfs", "cifs", "smb", "afpfs", "webdav", "fuse.sshfs", "fuse.rclone", "macfuse")
_LOOKS = 4
_BETWEEN_LOOKS_SECONDS = 0.1


def ref_locks(git_dir: Path) -> list[Path]:
    names = ("HEAD.lock", "packed-refs.lock", "refs/**/*.lock")
    return [path for name in names for path in git_dir.glob(name)]


def clear(repository: Path, locks: list[Path]) -> bool:
    """Remove those of `locks` that are dead. Returns whether none of them is still there."""
    if not locks:
        return True
    try:
        turn = os.open(repository, os.O_RDONLY)
        try:  # One at a time, or a second would remove the live lock that followed the dead one.
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return _clear(repository.resolve(), locks)
        finally:
            os.close(turn)
    except (OSError, subprocess.SubprocessError):
        return False


def _clear(repository: Path, locks: list[Path]) -> bool:
    before = {path: _identity(path) for path in locks}

    def still_there() -> list[Path]:
        return [path for path, was in before.items() if was and _identity(path) == was]

    suspects: set[int] | None = None
    for _ in range(_LOOKS):
        time.sleep(_BETWEEN_LOOKS_SECONDS / (10 if suspects is None else 1))
        if not still_there():
            return True
        found = _gits_in(repository)
        if not (suspects := found if suspects is None else suspects & found):
            break
    # On a network disk the owner may be on another machine.
    if suspects or file_system(repository, mounts()).startswith(NETWORK_DISKS):
        return False
    for path in still_there():
        path.unlink()
    return True


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_ino, found.st_ctime_ns
    return None


def _gits_in(repository: Path) -> set[int]:
    """The gits that may be at work there, except the one that is waiting for this hook."""
    rows = [row.split(None, 3) for row in _output("ps", "-Awwo", "pid=,ppid=,stat=,args=")]
    parents, ancestors, pid = {int(row[0]): int(row[1]) for row in rows}, set(), os.getpid()
    while pid in parents and pid not in ancestors:
        ancestors.add(pid)
        pid = parents[pid]
    return {
        int(number)
        for number, _, state, command in (row for row in rows if len(row) == 4)
        if os.path.basename(command.split()[0]).startswith("git")
        and not (state.startswith("Z") or int(number) in ancestors)
        and (_may_name(command, repository) or _may_work_in(number, repository))
    }


def _may_name(command: str, repository: Path) -> bool:
    """Unless each word with its name is plainly the path of another repository."""
    words = (word.rpartition("=")[2].strip("'") for word in command.split())
    paths = (Path(word) for word in words if repository.name in word)
    return repository.name in command and (
        " " in repository.name
        or not all(p.is_absolute() and p.exists() and repository not in _up(p) for p in paths)
    )


def _up(path: Path) -> list[Path]:
    real = path.resolve()
    return [real, *real.parents]


def _may_work_in(pid: str, repository: Path) -> bool:
    """`receive-pack` enters its repository. A folder that cannot be seen may be any."""
    try:
        if os.path.isdir("/proc/self"):
            folder = os.readlink(f"/proc/{pid}/cwd")
        else:
            folder = _output("lsof", "-a", "-p", pid, "-d", "cwd", "-Fn")[-1].removeprefix("n")
    except (OSError, IndexError, subprocess.SubprocessError):
        return True
    return Path(folder).is_relative_to(repository)


def _output(*command: str) -> list[str]:
    path = os.environ.get("PATH", "") + ":/bin:/sbin:/usr/sbin"
    said = subprocess.check_output(
        command, env={"PATH": path}, stderr=subprocess.DEVNULL, timeout=5
    )
    return os.fsdecode(said).splitlines()


def mounts() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        return "\n".join(_output("mount"))
    return ""


def file_system(root: Path, mounts: str) -> str:
    """Return the type of the file system that holds `root`.

    From the output of `mount`: `X on /a type nfs4 (…)` on Linux, `X on /a (nfs, …)` on a Mac.
    """
    kinds = {}
    for line in mounts.splitlines():
        point, _, options = line.partition(" on ")[2].rpartition(" (")
        point, typed, kind = point.rpartition(" type ") if " type " in point else (point, "", "")
        if point and root.is_relative_to(point):
            kinds[point] = kind if typed else options.partition(",")[0]
    return kinds[max(kinds, key=len)] if kinds else ""
