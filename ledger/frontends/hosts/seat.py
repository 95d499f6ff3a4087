"""Which seat an MCP server serves. Desktop hosts start it in `/` or the home folder."""

import os
from pathlib import Path

from ledger.frontends.hosts.wiring import PASSED_ON
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.service import own_name
from ledger.storage.replica import agent, location


def for_server(folder: str | None, actor: str | None) -> tuple[str, str]:
    """The ledger and the seat. The user's own default is the operator's, and is no agent's."""
    for name in PASSED_ON:  # A host leaves the placeholder of a variable that is not set.
        if os.environ.get(name) in ("", f"${{{name}}}"):
            del os.environ[name]
    if actor and (within := agent.current()):
        own_name.require_name(within, actor)
    if (
        os.path.isdir(project := os.environ.get("CLAUDE_PROJECT_DIR", ""))
        and not _is_in_a_project()
    ):
        os.chdir(project)
    seat = actor or os.environ.get("LEDGER_SEAT")
    if not seat and _is_in_a_project():
        seat = location.remembered("actor")
    if not seat:
        raise BadInput(
            f"which seat is this server for? It was started in {one_line(os.getcwd())}, where no "
            "seat is wired. Add --as SEAT to its arguments, or set LEDGER_SEAT.",
            code="no-actor",
        )
    return str(location.find(folder)), seat


def _is_in_a_project() -> bool:
    here = Path.cwd()
    is_nowhere = here in (Path(here.anchor), Path.home().resolve())
    return not is_nowhere or bool(location.remembered_for(here).get("actor"))
