"""Claude Code.

In a work tree it also loads the main checkout's settings, and runs each distinct command once. So
every folder gets the same command, and the hook finds its seat from the session's folder.
"""

from __future__ import annotations

import os
import re

from ledger.frontends.hosts.host import Event, Host, Wiring
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text


class Claude(Host):
    title = "Claude Code"
    harmless = (
        *("Read", "Glob", "Grep", "LS", "LSP", "WebSearch", "ToolSearch", "AskUserQuestion"),
        *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "EnterPlanMode"),
        *("TaskOutput", "TaskStop", "CronList", "CronDelete", "ReadNotifications"),
        *("ListMcpResourcesTool", "ReadMcpResourceTool"),
    )
    shells = (*Host.shells, "Monitor")
    editors = (*Host.editors, "Edit", "MultiEdit", "Write", "NotebookEdit")
    code_runners = ("PowerShell", "REPL")
    plain_brief = True
    wiring_files = (".claude/settings.local.json", ".mcp.json")
    home_variable = "CLAUDE_CONFIG_DIR"
    memories = ("CLAUDE.md",)

    def project(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def mark(self, event: Event) -> tuple[str, bool] | None:
        """Each of the session's shell commands first reads CLAUDE_ENV_FILE."""
        from shlex import quote

        from ledger.storage.replica.agent import MARKER

        if (found := super().mark(event)) and (path := os.environ.get("CLAUDE_ENV_FILE")):
            with open(path, "a") as file:
                file.write(f"export {MARKER}={quote(found[0])}\n")
        return found

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts import wiring as parts
        from ledger.frontends.hosts.settings import Text

        local, servers = (Text.read(folder / name) for name in self.wiring_files)
        settings = (local := parts.with_hooks(local, self, wiring)).as_json()
        parts.put_member(local, settings, "enabledMcpjsonServers", parts.SERVER, bool(wiring))
        return [
            local.with_json(settings),
            parts.with_server(servers, wiring),
            *parts.importing_instructions(folder / "CLAUDE.md", "@AGENTS.md", wiring),
        ]

    def memory_files(self, folder: Path) -> list[str]:
        own = f"projects/{re.sub(r'[^A-Za-z0-9]', '-', str(folder))}/memory"
        return [*super().memory_files(folder), os.path.join(os.path.realpath(self.home), own)]


HOST = Claude
