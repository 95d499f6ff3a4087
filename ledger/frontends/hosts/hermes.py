"""Hermes. It has one configuration for each profile, which is therefore one seat.

Its shell hooks cannot say where a tool works, nor add words to a result, so it gets a plugin.
"""

from __future__ import annotations

import os
import sys

from ledger.frontends.hosts.host import Event, PluginHost, Wiring
from ledger.kernel.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text

_PLUGIN = "git-ledger"
_BRIEF_HEADING = "# You are "


class Hermes(PluginHost):
    title = "Hermes"
    harmless = (
        *("read_file", "search_files", "web_search", "todo", "clarify", "session_search"),
        *("skill_view", "skills_list", "tool_search", "tool_describe", "read_terminal"),
        *("close_terminal", "kanban_show", "kanban_list", "project_list"),
    )
    shells = (*PluginHost.shells, "terminal")
    editors = (*PluginHost.editors, "patch", "memory", "skill_manage")
    code_runners = ("execute_code", "process")
    our_tools = ("mcp__ledger__", "mcp_ledger_")
    wiring_files = (
        *(f"plugins/{_PLUGIN}/{name}" for name in ("hook.json", "__init__.py", "plugin.yaml")),
        "config.yaml",
    )
    home_variable = "HERMES_HOME"
    memories = ("SOUL.md", "memories")

    def working_folder(self, event: Event) -> str:
        """The event's own `cwd` is the process's."""
        found = self.extra(event).get("tool_cwd") or os.environ.get("TERMINAL_CWD")
        return os.path.join(super().working_folder(event), os.path.expanduser(str(found or "")))

    def edited_file(self, tool: str, given: Event) -> str | None:
        if tool == "memory":
            name = "USER.md" if given.get("target") == "user" else "MEMORY.md"
            return os.path.join(self.home, "memories", name)
        if tool != "skill_manage":
            return None
        from glob import escape, iglob

        skills, name = os.path.join(self.home, "skills"), str(given.get("name"))
        existing = iglob(f"{escape(skills)}/**/{escape(name)}/", recursive=True)
        new = os.path.join(skills, str(given.get("category") or ""), name)
        return os.path.join(next(existing, new), str(given.get("file_path") or "SKILL.md"))

    def source(self, event: Event) -> str | None:
        """It resends each turn's context in all later turns, until a compaction drops it."""
        history = self.extra(event).get("conversation_history") or ()
        sent = (str(each.get("api_content")) for each in history if isinstance(each, dict))
        return None if any(_BRIEF_HEADING in each for each in sent) else super().source(event)

    def takes_words(self, event: Event) -> bool:
        """It adds nothing to a message that has a picture."""
        return not isinstance(self.extra(event).get("user_message"), list)

    def mark(self, event: Event) -> tuple[str, bool] | None:
        """A gateway's sessions and their subagents share their shell's variables."""
        marker = self.extra(event).get("marker")
        return (str(marker), False) if marker else None

    def hook_file(self, folder: Path) -> Path:
        return folder / self.home / self.wiring_files[0]

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        from ledger.frontends.hosts import wiring as parts
        from ledger.frontends.hosts.settings import Text, put

        file = Text.read(folder / self.home / "config.yaml")
        settings = file.as_yaml()
        servers, hooks, plugins = (
            file.part(settings, key, {}).copy() for key in ("mcp_servers", "hooks", "plugins")
        )
        found = file.part(servers, parts.SERVER, {})
        if found and list(found.get("args") or ())[:3] != parts.START:
            raise file.error(parts.TAKEN)
        env = dict(file.part(found, "env", {}))
        if not wiring and env.get("LEDGER_FOLDER", str(folder)) != str(folder):
            return []  # The profile is wired to another folder.
        seat = ["-C", str(wiring.ledger), "--as", wiring.seat] if wiring else []
        passed = {name: f"${{{name}}}" for name in parts.PASSED_ON if name != "LEDGER_SEAT"}
        ours = {"command": sys.executable, "args": [*parts.START, *seat, "mcp"]}
        ours["env"] = passed | env | {"LEDGER_FOLDER": str(folder)}  # type: ignore[assignment]
        put(servers, parts.SERVER, {**found, **ours} if wiring else None)
        for event in self.events:
            put(hooks, event, [h for h in file.part(hooks, event, []) if not parts.is_ours(h)])
        parts.put_member(file, plugins, "enabled", _PLUGIN, bool(wiring))
        for key, value in (("mcp_servers", servers), ("hooks", hooks), ("plugins", plugins)):
            put(settings, key, value)
        plugin = parts.plugin(self, self.hook_file(folder).parent, wiring, seat)
        return [file.with_yaml(settings), *plugin]

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        return [f"Restart Hermes. Its profile {self.home} is now this one seat."]


HOST = Hermes
