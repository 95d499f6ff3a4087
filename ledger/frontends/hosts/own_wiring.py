"""An agent may not edit what wires it, since that would switch its own gate off."""

import os
import re
from contextlib import closing, suppress
from pathlib import Path

from ledger.frontends.hosts.host import Host
from ledger.gate import folders, standing
from ledger.gate.ruling import Action
from ledger.gate.snapshots import Caller
from ledger.service.client import Client
from ledger.storage.replica import location

_OURS = rb'-m ledger |"-m",\s*"ledger"|git-ledger|LEDGER_FOLDER'
_SWITCHING_OFF = r"disableAllHooks\W+true"


def objection(action: Action, host: Host, caller: Caller) -> str | None:
    """Mending a copy of a replaced value is allowed, as in any file."""
    found = [path for path in action.written if _is_wiring(path, host)]
    found += (path for path, text in action.texts if switches_off(path, text))
    if not found:
        return None
    seat, ledger = standing.seat_of(caller), "its ledger"
    with suppress(Exception), closing(Client(caller.ledger, seat)) as client:
        client.agent = None
        ledger = str(client.root)
        held = client.read(lambda s: folders.live_copies(client, s, seat or ""), quietly=True)
        if action.only_edits and {copy.path for _, copy in held}.issuperset(found):
            return None
    return (
        f"The ledger stopped this action.\n- {found[0]} {wires(seat, ledger)}, and an agent may "
        "not change its own wiring. Ask the operator to make that change."
    )


def wires(seat: str | None, ledger: str) -> str:
    return f"wires {seat} to {ledger}"


def switches_off(path: str, text: str) -> bool:
    is_settings = os.path.basename(path).startswith("settings.")
    return is_settings and bool(re.search(_SWITCHING_OFF, text))


def _is_wiring(path: str, host: Host) -> bool:
    """One of our own settings, a file of the host's that holds our part, or a folder with one."""
    if Path(path).is_relative_to(location.settings_folder().resolve()):
        return True
    for name in map(Path, host.wiring_files):
        for part in (name, *name.parents[:-1]):
            if path.casefold().endswith(f"/{part}"):
                with suppress(OSError):
                    if re.search(_OURS, Path(path, name.relative_to(part)).read_bytes()):
                        return True
    return False
