"""Operations that create, restore or choose a clone, and the demo."""

import os
import re
import shlex
from contextlib import closing, suppress
from pathlib import Path

from ledger.kernel import names
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.text import entries
from ledger.kernel.values import JsonObject, present
from ledger.maintenance.operations import fleet, health
from ledger.schedule import operations
from ledger.service import ssh_keys
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import PATH, TIMEOUT, argument, choice, option
from ledger.service.table import operation
from ledger.storage.replica import identity, location
from ledger.sync import mode

_MACHINE = option("--machine NAME", "This machine's name. Default: its host name.")
_SCHEDULE = option("--schedule", "Back up every hour.")
_NO_USE = option("--no-use", "Only make the clone: do not start to use it, or check the set-up.")
_ANY_FOLDER = argument("[DIR]", PATH, dest="directory")


def _machine_name(given: str | None) -> str:
    return identity.host_name() if given is None else names.name(given, "machine")


def _start_using(made: Client, answer: JsonObject, lines: list[str]) -> Answer:
    """Make a new clone the user's ledger, unless there is one, and list what `doctor` finds."""
    use = f"ledger use {shlex.quote(str(made.root))} --as {made.given_actor or 'NAME'}"
    left = []
    if made.agent or not location.remember_if_first(made.root, made.given_actor):
        left.append(f"commands elsewhere do not use this ledger. If they should: {use}")
    elif made.given_actor:
        lines.append(f"From any folder, `ledger` now uses it, as {made.given_actor}.")
    else:
        lines.append(f"From any folder, `ledger` now uses it. To name yourself: {use}")
    found = health.diagnoses(made)
    here = "ledger " if not left else f"ledger -C {shlex.quote(str(made.root))} "
    left += (f"{d.problem}. Fix: {re.sub('^ledger (?!-C)', lambda _: here, d.fix)}" for d in found)
    for step in left:
        made.notice(f"left to do: {step}")
    if all(each.advisory for each in found):
        lines.append("Checked: it works." + " Nothing is left to do." * (not left))
    return Answer(answer | {"left_to_do": left}, "\n".join(lines))


@operation(
    _ANY_FOLDER,
    _MACHINE,
    option("--remote URL", "The hub: a path, an ssh address or a URL.", PATH),
    option(
        "--writer MODE",
        "Who decides: any machine (the default with --remote), or only this clone.",
        choice(["pinned", "any"]),
    ),
    _SCHEDULE,
    option("--ci", "Add a GitHub workflow that verifies each push."),
    _NO_USE,
    writes=True,
    local=True,
)
def init(
    client: Client,
    directory: str | None,
    machine: str | None,
    remote: str | None,
    schedule: bool,
    ci: bool,
    writer: str | None = None,
    no_use: bool = False,
) -> Answer:
    """Make a guarded ledger. With --remote, any machine that reaches that hub can write.

    $ ledger init ~/ledger --machine mac-1 --remote git@host:ledger.git --schedule --as ops
    """
    from ledger.maintenance import create

    folder = directory or client.folder or "."
    is_any, actor = writer == "any" if writer else remote is not None, client.given_actor
    replica = create.make(
        *(folder, client.reporter, _machine_name(machine), actor, remote, ci, is_any),
        is_named=bool(directory or client.folder),
    )
    replica.close()
    made, path = client.using(replica.root), str(replica.root)
    if schedule:
        operations.install_default(made)
    who = "which any machine writes" if is_any else f"with {made.machine} as its writer"
    answer: JsonObject = {"status": "ok", "path": path, "machine": made.machine, "role": made.role}
    words = f"Made a ledger in {path}, {who}."
    return Answer(answer, words) if no_use else _start_using(made, answer, [words])


@operation(
    argument("URL", PATH),
    argument("DIR", PATH, dest="directory"),
    _MACHINE,
    option("--takeover", "Also become the writer, if one is pinned."),
    option("--why TEXT", "For --takeover.", default="restored from the backup"),
    option("--force", "Take over even if the writer was seen just now."),
    _SCHEDULE,
    _NO_USE,
    TIMEOUT,
    writes=True,
    local=True,
)
def restore(
    client: Client,
    url: str,
    directory: str,
    machine: str | None,
    takeover: bool,
    why: str,
    force: bool,
    schedule: bool,
    timeout: float,
    no_use: bool = False,
) -> Answer:
    """Clone a ledger, verify it and install the guard. It is also how a machine joins a fleet.

    If DIR is a clone of a ledger that was purged, it becomes one of the successor at URL.

    $ ledger restore git@host:ledger.git ~/ledger --machine mac-2 --schedule --as ops
    """
    from ledger.maintenance.restore import restore as clone_and_verify

    root, name = Path(directory).expanduser().resolve(), _machine_name(machine)
    if (root / ".git" / "ledger" / "clone.json").exists():
        return _move(client, url, root, timeout)
    replica, found = clone_and_verify(url, root, name, client.reporter, timeout)
    replica.close()
    answer = found.to_json() | {"path": str(root), "machine": name, "role": "follower"}
    if not found.ok:
        return Answer(answer, health.verification_in_words(answer), 3)
    made, there = client.using(root), shlex.quote(str(root))
    lines = [f"Restored and verified {entries(found.entries)} in {root}."]
    if mode.any_writes(made.replica):
        made.join()
        lines.append("Any machine writes to this ledger, and now this one too.")
        lines += ["So there is no writer to take over from."] * takeover
    elif takeover:
        client.notice(lines.pop())
        lines.append(fleet.takeover.run(made, why=why, force=force, timeout=timeout).words)
    else:
        made.join()
        lines.append("This clone follows: it is not the writer. If the writer is gone for good:")
        lines.append(f'  ledger -C {there} takeover --why "…"')
    answer["role"] = made.role
    if schedule:
        operations.install_default(made)
    return Answer(answer, "\n".join(lines)) if no_use else _start_using(made, answer, lines)


def _move(client: Client, url: str, root: Path, timeout: float) -> Answer:
    from ledger.maintenance.restore import move_to_successor
    from ledger.sync import remote, remote_state

    url = remote.address(url)
    with closing(Client(root)) as old, suppress(LedgerError):
        old.sync(timeout)  # Only the old log can say what to wipe from exported memory files.
    found, aside = move_to_successor(url, root, client.reporter, timeout)
    os.chdir(root.parent)  # This process may have stood in the folder that was set aside.
    moved = client.using(root)
    moved.sync(timeout)
    if remote_state.schedule(moved.replica):
        client.notice(f"to restart its jobs: ledger -C {shlex.quote(str(root))} schedule install")
    answer = {"path": str(root), "machine": moved.machine, "role": moved.role, "old": str(aside)}
    return Answer(
        found.to_json() | answer,
        f"{root} is now a clone of the successor, with its settings and queued writes. Add any "
        f"mirrors anew, and `cd` into it again.\nThe old clone, with any files that you had not "
        f"committed, is in {aside}. It holds the withdrawn text, so delete it.",
    )


@operation(_ANY_FOLDER, local=True)
def demo(client: Client, directory: str | None) -> Answer:
    """Show a changed fact stopping an agent, on two real clones left in a scratch folder.

    $ ledger demo
    """
    from tempfile import mkdtemp

    from ledger.maintenance.demo import Stage, play

    folder = Path(directory or mkdtemp(prefix="ledger-demo-")).expanduser().resolve()
    if folder.exists() and (not folder.is_dir() or os.listdir(folder)):
        raise BadInput(f"{folder} is not an empty folder. Name a new one, or none.")
    folder.mkdir(parents=True, exist_ok=True)

    def say(text: str) -> None:
        client.reporter.output(f"{text}\n".encode(errors="replace") if text else b"")

    play(Stage(folder, say))
    (folder / "ledger").symlink_to("mac-2")  # Where scripts look for the demo's ledger.
    return Answer(
        {"status": "ok", "path": str(folder / "ledger")},
        f"\nIt is all still there. Look round:\n  cd {folder / 'mac-2'}\n"
        "  ledger status; ledger why task/migrate --deep; git log; cat state/task-plan.json",
    )


@operation(
    argument("[DIR]", PATH, dest="directory"),
    option("--here", "For this folder and those below it, not for the user."),
    option("--machine NAME", "Name this clone's machine, as after `git clone`."),
    option("--signing-key FILE", "The SSH key that signs for this actor.", PATH),
    local=True,
)
def use(
    client: Client, directory: str | None, here: bool, machine: str | None, signing_key: str | None
) -> Answer:
    """Remember which ledger to use, and as whom. Without DIR, show what is in use.

    $ ledger use ~/ledger --as amai --here
    """
    client = client.using(directory)
    if machine is not None:
        identity.save(
            client.local, client.replica.identity._replace(machine=_machine_name(machine))
        )
        if client.has_newest_log:  # Any other clone tells the fleet with its next write.
            client.join()
    folder = Path.cwd() if here else None
    if signing_key is not None:
        file = Path(os.path.abspath(os.path.expanduser(signing_key)))
        ssh_keys.require_file(file)
        location.remember(client.root, client.actor, folder, str(file))
    elif directory or client.given_actor or here:
        location.remember(client.root, client.given_actor, folder)
    path, actor = str(client.root), client.named_actor
    key = client.key_file(actor) if actor else None
    signing = f" It signs with {key}." if key else ""
    return Answer(
        {"status": "ok", "path": path, "actor": actor, "machine": client.machine}
        | present(signing_key=key and str(key)),
        f"Using {path}{f' as {actor}' if actor else ''}, on {client.machine}.{signing}",
    )
