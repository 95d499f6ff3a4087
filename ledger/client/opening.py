"""The three ways to come by a clone: find it, make it, or restore it."""

import os
from contextlib import suppress
from pathlib import Path

from ledger.client.client import Client, login_name
from ledger.core import names
from ledger.core.errors import BadInput, LedgerError
from ledger.model import machine
from ledger.replica import identity, location
from ledger.replica.place import launcher
from ledger.replica.replica import Replica
from ledger.replica.voice import Voice

_FIRST_CONTACT_SECONDS = 15


def find(path: str | os.PathLike[str] | None, voice: Voice) -> Replica:
    replica = Replica(location.find(path), voice)
    if not launcher(replica.git_dir).exists() and replica.is_writable():
        _greet(replica)
    return replica


def _greet(replica: Replica) -> None:
    """The first command in a plain clone."""
    from ledger.upkeep import hooks

    hooks.install_on_first_use(replica)
    with suppress(LedgerError), replica.reading() as state:
        if not replica.is_writer:
            writer = machine.writer(state).machine
            replica.voice.notice(f"this clone is not the writer: it follows {writer}.")


def machine_name(given: str | None) -> str:
    return identity.host_name() if given is None else names.name(given, "machine")


def rename_machine(client: Client, name: str) -> None:
    """A follower tells the fleet with its next write. The writer tells it now."""
    from ledger.writer.write import write

    replica = client.replica
    renamed = replica.identity._replace(machine=machine_name(name))
    if renamed == replica.identity:
        return
    identity.save(replica.local, renamed)
    if replica.is_writer:
        subject, data = f"machine/{renamed.machine}", {"clone": renamed.clone}
        intent = client.own_intent({"kind": "ledger.join", "subject": subject, "data": data})
        write(replica, lambda draft: draft.decide([intent]))


def make(
    path: str | os.PathLike[str],
    voice: Voice,
    machine: str | None,
    actor: str | None,
    url: str | None,
    ci: bool,
) -> Replica:
    from ledger.fleet import backup, remote
    from ledger.upkeep.create import create

    root, name = Path(path).expanduser().resolve(), machine_name(machine)
    actor = names.name(actor or os.environ.get("LEDGER_SEAT") or login_name(), "actor")
    address = None if url is None else remote.address(url)
    if address:
        _refuse_other_ledger(root, address)
    replica = create(root, name, actor, voice, ci=ci)
    if address:
        replica.git.run("config", "remote.origin.url", address)
        replica.git.run("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        replica.git.run("config", "branch.main.remote", "origin")
        replica.git.run("config", "branch.main.merge", "refs/heads/main")
        try:
            backup.backup(replica, _FIRST_CONTACT_SECONDS)
        except LedgerError as error:
            voice.notice(f"the ledger is made, but not yet backed up: {error}")
    return replica


def _refuse_other_ledger(root: Path, address: str) -> None:
    from ledger.store.git import Git, GitFailed, without_passwords

    existing = (
        Git(root).text("config", "--local", "remote.origin.url") if (root / ".git").is_dir() else ""
    )
    if existing not in ("", address):
        raise BadInput(f"origin is already {without_passwords(existing)}. Leave out --remote.")
    try:
        listing = ("ls-remote", "--", address, "refs/heads/inbox/*")
        taken = Git(Path("/")).run(*listing, timeout=_FIRST_CONTACT_SECONDS)
    except GitFailed:
        return
    if taken:
        raise BadInput("that remote already holds a ledger. To join it: ledger restore URL DIR")
