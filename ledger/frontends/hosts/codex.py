"""Codex. It runs a hook in the session's folder, and gives an MCP server few variables."""

from __future__ import annotations

import json
import sys

from ledger.frontends.hosts.host import Event, Host, Wiring
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text

_MARKS = ("# git-ledger: begin", "# git-ledger: end")


class Codex(Host):
    title = "Codex"
    harmless = (
        *("update_plan", "view_image", "web_search", "tool_search", "request_user_input"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
        *("wait", "wait_agent", "list_agents", "close_agent", "get_goal"),
        *("multi_agent_v1wait_agent", "multi_agent_v1close_agent"),
    )
    code_runners = ("write_stdin", "js_repl")
    plain_brief = True
    wiring_files = (".codex/hooks.json", ".codex/config.toml")
    home_variable = "CODEX_HOME"
    memories = ("AGENTS.md", "memories")

    def mark(self, event: Event) -> tuple[str, bool] | None:
        """A subagent's shell has a CODEX_THREAD_ID of its own."""
        return (str(event["agent_id"]), True) if event.get("agent_id") else super().mark(event)

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts.settings import Text
        from ledger.frontends.hosts.wiring import with_hooks

        hooks, config = (Text.read(folder / name) for name in self.wiring_files)
        return [_with_server(config, wiring), with_hooks(hooks, self, wiring)]

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        hides = "Remove AGENTS.override.md, or copy our section to it: it hides AGENTS.md."
        return [
            "In Codex, trust this folder, and then the hooks, with /hooks. Until then it skips "
            "them in silence.",
            *[hides] * (folder / "AGENTS.override.md").exists(),
        ]


def _with_server(file: Text, wiring: Wiring | None) -> Text:
    from ledger.frontends.hosts.wiring import PASSED_ON, SERVER, START, TAKEN

    without = file.with_block(_MARKS, None)
    if not wiring:
        return without
    theirs = file.part(without.as_toml("it is not TOML"), "mcp_servers", {})
    if "command" in file.part(theirs, SERVER, {}) or "url" in theirs.get(SERVER, ()):
        raise file.error(TAKEN)
    server = {"command": sys.executable, "args": [*START, "mcp"], "env_vars": PASSED_ON}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    wired = file.with_block(_MARKS, f"[mcp_servers.{SERVER}]\n{''.join(lines)}")
    wired.as_toml("write its mcp_servers as [mcp_servers.NAME] tables, so that one can be added")
    return wired


HOST = Codex
