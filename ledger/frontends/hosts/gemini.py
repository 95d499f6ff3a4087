"""Gemini CLI. Its events have names of their own, and its time-outs are in milliseconds."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ledger.frontends.hosts.host import (
    AFTER_TOOL,
    BEFORE_TOOL,
    PROMPT,
    START,
    STOP,
    Event,
    Host,
    Wiring,
)
from ledger.gate import sessions, snapshots
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text

_INVOKE = "invoke_agent"


class Gemini(Host):
    title = "Gemini CLI"
    events = {  # noqa: RUF012
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE_TOOL,
        "AfterTool": AFTER_TOOL,
        "AfterAgent": STOP,
    }
    drops_words = ("BeforeTool",)
    harmless = (
        *("read_file", "read_many_files", "glob", "grep_search", "list_directory", "ask_user"),
        *("google_web_search", "get_internal_docs", "activate_skill", "write_todos"),
        *("update_topic", "enter_plan_mode", "complete_task", "tracker_get_task"),
        *("tracker_list_tasks", "list_background_processes", "read_background_output"),
        *("list_mcp_resources", "read_mcp_resource"),
    )
    shells = ("run_shell_command",)
    editors = ("write_file", "replace")
    our_tools = ("mcp_ledger_",)
    wiring_files = (".gemini/settings.json",)
    memories = ("GEMINI.md",)

    def project(self) -> str | None:
        return os.environ.get("GEMINI_PROJECT_DIR")

    def subagent(self, event: Event) -> str:
        """Its events name none, so those between the start and end of `invoke_agent` count."""
        name, note = event.get("hook_event_name"), _note(event, "subagent")
        has_ended = name == "AfterTool" and event.get("tool_name") == _INVOKE
        with suppress(OSError):
            if has_ended or name not in ("BeforeTool", "AfterTool"):
                os.unlink(note)
            return str(os.stat(note).st_mtime_ns)
        return ""

    def passed(self, event: Event) -> None:
        if event.get("tool_name") == _INVOKE:
            with suppress(OSError):  # Subagents that run at once count as one.
                open(_note(event, "subagent"), "x").close()

    def mark(self, event: Event) -> tuple[str, bool] | None:
        from ledger.storage.replica.agent import ancestors

        return next(((process, True) for process in ancestors()), None)

    def was_asked(self, event: Event) -> bool:
        """It forgets `stop_hook_active` at the next tool call, and would be asked for ever."""
        with suppress(FileNotFoundError):
            os.unlink(_note(event, "asked"))
            return True
        return super().was_asked(event)

    def note_asked(self, event: Event) -> None:
        open(_note(event, "asked"), "w").close()

    def deny(self, text: str) -> int:
        """It would show exit 2 to the person as a hook that failed."""
        print(json.dumps({"decision": "deny", "reason": text}))
        return 0

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts import wiring as parts
        from ledger.frontends.hosts.settings import Text

        file = parts.with_hooks(Text.read(self.hook_file(folder)), self, wiring, per_second=1000)
        # It withholds from a server each variable with AUTH or KEY in its name.
        withheld = {name: f"${{{name}}}" for name in ("SSH_AUTH_SOCK", "LEDGER_SIGNING_KEY")}
        return [
            parts.with_server(file, wiring, withheld),
            *parts.importing_instructions(folder / "GEMINI.md", "@./AGENTS.md", wiring),
        ]

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        return ["In Gemini CLI, trust this folder. Until then it skips the hooks and the server."]


def _note(event: Event, what: str) -> str:
    key = sessions.key_of(str(event.get("session_id") or ""))
    return os.path.join(snapshots.folder(), f"{key}.{what}")


HOST = Gemini
