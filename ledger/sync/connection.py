"""Where a clone's remotes are, and the ssh connection that all of its commands share.

The agent hook runs this before each action, so the usual path imports nothing and starts no git.
"""

import os
import stat
from zlib import crc32

Note = dict[str, str]
FOLDER = f"/tmp/git-ledger-{os.getuid()}"
"""This user's alone. A socket's path must be short, and launchd's TMPDIR is not a shell's."""
_SETTINGS = "git-settings"
_STEERING = ("HOME", "XDG_CONFIG_HOME")
_SHARING = (
    "-o ControlMaster=auto -o ControlPersist=300 -o ServerAliveInterval=5 -o ServerAliveCountMax=3"
)
"""The first command leaves ssh running in the background, until five minutes after its last use."""


def read_note(git_dir: str, name: str) -> Note:
    """A small file of this clone's. It is no JSON, whose import the hook cannot afford.

    One that is absent or cut short is empty.
    """
    try:
        with open(f"{git_dir}/ledger/{name}", "rb") as file:
            *fields, end = os.fsdecode(file.read()).split("\0")
    except OSError:
        return {}
    return dict(zip(fields[::2], fields[1::2], strict=False)) if end == "end" else {}


def write_note(git_dir: str, name: str, note: Note) -> None:
    """Notes only save work, so a full or read-only disk is no error."""
    temporary = f"{git_dir}/ledger/.{os.urandom(6).hex()}.tmp"
    try:
        with open(temporary, "wb") as file:
            file.write(os.fsencode("".join(f"{k}\0{v}\0" for k, v in note.items()) + "end"))
        os.replace(temporary, f"{git_dir}/ledger/{name}")
    except OSError:
        remove(temporary)


def remove(path: str) -> None:
    try:  # noqa: SIM105  Importing contextlib would take longer than the whole call.
        os.unlink(path)
    except OSError:
        pass


def settings(git_dir: str) -> Note:
    """What git's configuration says of the remotes, cached until one of its files changes.

    `hub` is the hub's name, or empty, and `ssh` the user's `core.sshCommand`. Each remote has
    `url NAME`, with any password hidden, and may have `ledger NAME`.
    """
    cached = read_note(git_dir, _SETTINGS)
    if cached.get("stamp") == _stamp(git_dir, cached.get("files", "")):
        return cached
    from pathlib import Path

    from ledger.storage.git.program import Git, without_passwords

    before = _stamp(git_dir, "")
    git = Git(Path(git_dir).parent, {"GIT_DIR": git_dir})
    words = git.text("config", "--null", "--show-origin", "--list").split("\0")
    given = dict(word.partition("\n")[::2] for word in words[1::2])
    found = {"ssh": given.get("core.sshcommand", "")}
    for key, value in given.items():
        name, _, field = key.removeprefix("remote.").rpartition(".")
        if key.startswith("remote.") and field in ("url", "ledger"):
            found[f"{field} {name}"] = without_passwords(value)
    names, wanted = remote_names(found), given.get("ledger.hub", "origin")
    found["hub"] = wanted if wanted in names else next(iter(names), "")
    origins = {word.removeprefix("file:") for word in words[::2] if word.startswith("file:")}
    found["files"] = "\n".join(sorted(origins))
    if given and before == _stamp(git_dir, ""):
        write_note(git_dir, _SETTINGS, found | {"stamp": _stamp(git_dir, found["files"])})
    return found


def remote_names(found: Note) -> list[str]:
    return [key.removeprefix("url ") for key in found if key.startswith("url ")]


def _stamp(git_dir: str, files: str) -> str:
    """A text that changes with git's configuration, given the files that it was read from."""
    home = os.path.expanduser("~")
    xdg = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    steering = (name for name in os.environ if name in _STEERING or name.startswith("GIT_CONFIG"))
    seen: list[object] = [(name, os.environ[name]) for name in sorted(steering)]
    usual = (f"{git_dir}/config", f"{home}/.gitconfig", f"{xdg}/git/config")
    for path in (*usual, *files.split("\n")):
        try:
            status = os.stat(path)
            seen.append((status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError:
            seen.append(None)
    return str(crc32(ascii(seen).encode()))


def is_on_this_machine(url: str) -> bool:
    return url.startswith("file://") or ":" not in url.partition("/")[0]


def ssh_environment(git_dir: str, found: Note, name: str) -> Note:
    """What makes git's ssh share one connection to a remote. A new one costs ten requests.

    It is empty where the user's command is not OpenSSH's, whose options these are.
    """
    if is_on_this_machine(found[f"url {name}"]):
        return {}
    command = _ssh_command(found)
    socket = _socket(git_dir, found, name)
    if os.path.basename(command.split()[0]) != "ssh" or not has_private_folder():
        return {}
    return {"GIT_SSH_COMMAND": f"{command} -o ControlPath={socket} {_SHARING}"}


def abandon_ssh(git_dir: str, found: Note, name: str) -> None:
    """Have the next command connect anew. After a sleep, the old connection hangs for a while."""
    remove(_socket(git_dir, found, name))


def _ssh_command(found: Note) -> str:
    chosen = (os.environ.get("GIT_SSH_COMMAND"), found["ssh"], os.environ.get("GIT_SSH"))
    return next((each for each in chosen if each and each.strip()), "ssh")


def _socket(git_dir: str, found: Note, name: str) -> str:
    parts = (git_dir, found[f"url {name}"], _ssh_command(found))
    return f"{FOLDER}/" + "".join(f"{crc32(os.fsencode(part)):08x}" for part in parts)


def has_private_folder() -> bool:
    try:
        os.makedirs(FOLDER, 0o700, exist_ok=True)
        found = os.lstat(FOLDER)
    except OSError:
        return False
    return found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700
