"""Qwen Code. It follows Claude Code, but drops some of what a hook says to the model."""

from __future__ import annotations

import os

from ledger.frontends.hosts.host import AFTER_TOOL, Event, Host, Wiring
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text


class Qwen(Host):
    title = "Qwen Code"
    events = Host.events | dict.fromkeys(("PostToolUse", "PostToolUseFailure"), AFTER_TOOL)
    drops_words = ("PreToolUse", "SubagentStart")
    harmless = (
        *("read_file", "glob", "grep_search", "list_directory", "lsp", "zoom_image", "web_search"),
        *("todo_write", "ask_user_question", "enter_plan_mode", "tool_search", "list_agents"),
        *("task_list", "task_stop", "cron_list", "cron_delete", "get_goal", "read_mcp_resource"),
        "exec",  # Code Mode's wrapper.
    )
    shells = ("run_shell_command", "monitor")
    editors = ("write_file", "edit", "notebook_edit")
    wiring_files = (".qwen/settings.json",)
    home_variable = "QWEN_HOME"
    memories = ("QWEN.md", "memories")

    def project(self) -> str | None:
        return os.environ.get("QWEN_PROJECT_DIR")

    def keeps_brief(self, event: Event) -> bool:
        """After a compaction it goes on without waiting for the hook."""
        return event.get("source") != "compact" and super().keeps_brief(event)

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts.settings import Text
        from ledger.frontends.hosts.wiring import with_hooks, with_server

        # Every version reads a time-out of 1,000 or more as milliseconds.
        file = with_hooks(Text.read(self.hook_file(folder)), self, wiring, per_second=1000)
        return [with_server(file, wiring)]

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        return ["In Qwen Code, trust this folder and approve the server `ledger`, if it asks."]


HOST = Qwen
