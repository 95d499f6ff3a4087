"""OpenClaw. It gets a plugin, which the operator installs with OpenClaw's own commands."""

from __future__ import annotations

import json
import sys

from ledger.frontends.hosts.host import Event, PluginHost, Wiring
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text

_PLUGIN = ".openclaw/ledger"


class OpenClaw(PluginHost):
    title = "OpenClaw"
    harmless = (
        *("read", "ls", "find", "grep", "web_search", "memory_search", "memory_get", "ask_user"),
        *("session_status", "sessions_list", "sessions_history", "sessions_yield", "agents_list"),
        *("update_plan", "tool_search", "tool_describe"),
        *("wait", "tool_call"),  # These carry other calls.
    )
    code_runners = ("process", "terminal")
    our_tools = ("ledger__",)
    wiring_files = (
        *(f"{_PLUGIN}/{name}" for name in ("hook.json", "index.js", "openclaw.plugin.json")),
        *(f"{_PLUGIN}/package.json", "openclaw.json"),
    )

    def keeps_brief(self, event: Event) -> bool:
        """It lasts one turn."""
        return False

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts.wiring import plugin

        return plugin(self, folder / _PLUGIN, wiring, [])

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        from shlex import join

        from ledger.frontends.hosts.wiring import START
        from ledger.storage.replica import hub_access

        server = {
            "command": sys.executable,
            "args": [*START, "-C", str(wiring.ledger), "--as", wiring.seat, "mcp"],
            "env": {hub_access.FILE_VARIABLE: str(hub_access.file_in(wiring.local))},
        }
        steps = (
            ["plugins", "install", "--link", str(folder / _PLUGIN), "--force"],
            ["config", "set", "plugins.entries.git-ledger.hooks.allowConversationAccess", "true"],
            ["mcp", "set", "ledger", json.dumps(server, ensure_ascii=False)],
        )
        commands = "".join(f"\n  {join(['openclaw', *step])}" for step in steps)
        return [
            "Run these, and restart OpenClaw. A gateway's agents share its MCP servers, so with "
            f"several seats on one, leave out the last: they then use the shell.{commands}"
        ]


HOST = OpenClaw
