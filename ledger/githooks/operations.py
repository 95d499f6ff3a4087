"""Installing the hooks that refuse direct edits, in a clone or on the hub."""

from pathlib import Path

from ledger.githooks import hooks, scaffold
from ledger.service import extension_types
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import PATH, argument
from ledger.service.table import operation
from ledger.storage.git import files


@operation(local=True)
def guard_install(client: Client) -> Answer:
    """Install the hooks in this clone. Your own hooks keep running, from .git/hooks.user.

    $ ledger guard install
    """
    hooks.install(client.replica)
    config = client.root / scaffold.CONFIG
    existing = config.read_bytes() if config.is_file() else None
    if (guarded := scaffold.guarded_config(existing)) != existing:
        files.replace(config, guarded)
        client.notice(f"added the guard to {scaffold.CONFIG}. Commit that file.")
    found = hooks.conditions(client.replica)
    return Answer({"status": "ok", "hooks": found}, "Installed the guard's hooks.")


@operation(local=True)
def guard_uninstall(client: Client) -> Answer:
    """Remove the hooks and put your own back. A direct edit still changes no fact.

    $ ledger guard uninstall
    """
    hooks.uninstall(client.replica)
    return Answer({"status": "ok"}, "Removed the guard's hooks.")


@operation()
def guard_status(client: Client) -> Answer:
    """Say whether git will run the hooks. Exits 1 if not.

    $ ledger guard status
    """
    found = hooks.conditions(client.replica)
    all_well = f"ok: installed and in use: {', '.join(found)}."
    return extension_types.report(list(hooks.examine(client.replica)), all_well, hooks=found)


@operation(argument("BARE_REPO", PATH), local=True)
def guard_server(_client: Client, bare_repo: str) -> Answer:
    """Install pre-receive in a bare remote. Run it on the machine that holds the remote.

    It also makes the remote flush each push to its drive, and drop replaced inboxes soon.

    $ ledger guard server /srv/git/ledger.git
    """
    from ledger.githooks import server

    bare = Path(bare_repo).expanduser().resolve()
    server.install(bare)
    words = f"Installed pre-receive in {bare}, which now flushes each push."
    return Answer({"status": "ok", "path": str(bare)}, words)
