"""Whether a folder's wiring works, found by sending its installed hook a call."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from ledger.frontends.hosts import own_wiring
from ledger.frontends.hosts.host import BEFORE_TOOL, Host, Wiring
from ledger.frontends.hosts.wiring import installed_command
from ledger.gate import contexts
from ledger.gate.sessions import UNNAMED
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.service import installations
from ledger.storage.replica import location
from ledger.sync import presence

_PATIENCE_SECONDS = 30
_SETUP_SECONDS = 60
"""`setup` itself uses the ledger under the seat's name."""


def has_parts(host: Host, folder: Path) -> bool:
    """Whether any release has wired this folder for the host."""
    with suppress(BadInput):
        return any(file.is_changed for file in host.wire(folder, None))
    return False


def problem(host: Host, folder: Path, wiring: Wiring) -> str | None:
    """The call is an edit of the wiring. Its denial names seat and ledger, and changes nothing."""
    try:
        if (command := installed_command(host, folder)) is None:
            is_older = has_parts(host, folder)
            return "it was wired by an older release, or edited" if is_older else "its hook is gone"
        if os.access(command[0], os.X_OK) and installations.is_older(command[0]):
            return f"its hook starts an older release, in {command[0]}"
        if _is_switched_off(host, folder):
            return "its settings have disableAllHooks"
        said = _called(command, host, folder)
    except (BadInput, OSError, ValueError, subprocess.TimeoutExpired) as error:
        return f"its hook cannot be run ({one_line(str(error), 300)})"
    if own_wiring.wires(wiring.seat, str(wiring.ledger)) not in said:
        answer = one_line(said, 300) or "nothing"
        return f"its hook does not guard {wiring.seat} with this ledger. It said: {answer}"
    return None


def is_skipped(host: Host, folder: Path, wiring: Wiring) -> bool:
    """Whether the seat has used the ledger since it was wired, though no host ever called its hook.

    A call leaves a session's context, or a ruling in the seat's presence.
    """
    note = presence.notes(str(wiring.local)).get(wiring.seat, {})
    has_session = any(each.key != UNNAMED for each in contexts.live(wiring.local, wiring.seat))
    is_used = note.get("active", 0) > host.hook_file(folder).stat().st_mtime + _SETUP_SECONDS
    return is_used and not (has_session or "acted" in note or "denials" in note)


def _is_switched_off(host: Host, folder: Path) -> bool:
    files = host.hook_file(folder).parent.glob("settings*.json")
    return any(own_wiring.switches_off(str(f), f.read_text(errors="replace")) for f in files)


def _called(command: list[str], host: Host, folder: Path) -> str:
    name = next(name for name, moment in host.events.items() if moment == BEFORE_TOOL)
    edit = {"file_path": str(location.uses_file()), "content": ""}
    call = {"hook_event_name": name, "tool_name": "write_file", "tool_input": edit}
    steering = ("LEDGER_SEAT", "LEDGER_DIR", "_PROJECT_DIR")
    done = subprocess.run(
        command,
        input=json.dumps(call).encode(),
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.endswith(steering)},
        capture_output=True,
        timeout=_PATIENCE_SECONDS,
    )
    with suppress(ValueError, KeyError, TypeError):
        answer = json.loads(done.stdout)
        return str(answer["reason" if "reason" in answer else "message"])
    return (done.stderr + done.stdout).decode(errors="replace")
