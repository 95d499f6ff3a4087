"""The variables by which git reaches a hub, for programs that are started without them.

A proxy's address may hold a password, so they go into a private file, and a scheduled job or a
host's settings name only that file.
"""

import os
from pathlib import Path

from ledger.storage.git import files

FILE_VARIABLE = "LEDGER_ENV_FILE"
_SSH_AGENT = "SSH_AUTH_SOCK"
_PROXIES = ("https_proxy", "http_proxy", "all_proxy", "no_proxy")
VARIABLES = (
    *(_SSH_AGENT, *_PROXIES, *map(str.upper, _PROXIES)),
    *("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "XDG_CONFIG_HOME"),
)


def file_in(local: Path) -> Path:
    return local / "environment.json"


def note(local: Path) -> None:
    """Keep those of this process."""
    found = {name: value for name in VARIABLES if (value := os.environ.get(name))}
    files.write_json(file_in(local), found, 0o600)


def renew_ssh_agent(local: Path) -> None:
    """An ssh agent's socket lasts one login."""
    noted, own = files.read_json(file_in(local)), os.environ.get(_SSH_AGENT, "")
    is_gone = not os.path.exists(noted.get(_SSH_AGENT, ""))
    if is_gone and os.path.exists(own) and file_in(local).exists():
        files.write_json(file_in(local), noted | {_SSH_AGENT: own}, 0o600)


def adopt() -> None:
    """Fill in what this process lacks, from the file that it was given."""
    noted = files.read_json(Path(os.environ.get(FILE_VARIABLE, os.devnull)))
    for name in VARIABLES:
        is_usable = name != _SSH_AGENT or os.path.exists(str(noted.get(name)))
        if isinstance(noted.get(name), str) and is_usable and not os.environ.get(name):
            os.environ[name] = noted[name]
