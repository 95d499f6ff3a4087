"""What the ledger must know of an agent's host. Each host is a module here, with one subclass.

The defaults are Claude Code's protocol, which most hosts follow. The hook loads a host's module
before each action, so that module imports what it needs for wiring only when it wires.
"""

from __future__ import annotations

import json
import os
import sys

from ledger.kernel.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    from ledger.frontends.hosts.settings import Text

NAMES = ("claude", "codex", "gemini", "hermes", "openclaw", "qwen")
START, PROMPT, BEFORE_TOOL, AFTER_TOOL, STOP = "start", "prompt", "before", "after", "stop"
DENY = 2
Event = dict[str, Any]


class Wiring:
    """A seat and its ledger, whose log stands at `seq`."""

    def __init__(self, ledger: Path, seat: str, seq: int = 0) -> None:
        self.ledger, self.seat, self.seq = ledger, seat, seq
        self.local = ledger / ".git" / "ledger"


def named(name: str) -> Host:
    module = __import__(f"{__package__}.{name}", fromlist=["HOST"])
    host: Host = module.HOST(name)
    return host


class Host:
    title = ""
    events = {  # noqa: RUF012
        "SessionStart": START,
        "SubagentStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "Stop": STOP,
        "SubagentStop": STOP,
    }
    """The moment that each of its events stands for."""
    drops_words: tuple[str, ...] = ()
    """The events whose words it does not give the model. They go with the next tool result."""

    harmless: tuple[str, ...] = ()
    """The tools that only read or plan, or whose inner calls reach the hook. All else is gated."""
    shells: tuple[str, ...] = ("Bash", "exec")
    editors: tuple[str, ...] = ("apply_patch", "edit", "write", "write_file")
    code_runners: tuple[str, ...] = ()
    our_tools: tuple[str, ...] = ("mcp__ledger__",)
    """What the names of our MCP server's tools start with."""

    wiring_files: tuple[str, ...] = ()
    """How the paths of the files that wire it end. The first holds the hook's command."""
    home_variable = ""
    memories: tuple[str, ...] = ()
    """The files and folders in its home that it puts into the model's context."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.home = os.path.expanduser(os.environ.get(self.home_variable) or f"~/.{name}")

    # Reading a call

    def project(self) -> str | None:
        """The folder that the session was started in, if the hook may be run in another."""
        return None

    def working_folder(self, event: Event) -> str:
        """What a tool's relative paths start from."""
        return str(event.get("cwd") or os.curdir)

    def subagent(self, event: Event) -> str:
        """A name for the subagent whose event this is. Empty for the session's own."""
        return str(event.get("agent_id") or "")

    def passed(self, event: Event) -> None:
        """Called for each tool call that the gate lets through."""

    def edited_file(self, tool: str, given: Event) -> str | None:
        """The file that a tool writes though its input names no path."""
        return None

    # Starting a session

    def source(self, event: Event) -> str | None:
        """Why a brief is due, in Claude Code's words. None if the model still has its brief."""
        return str(event.get("source"))

    def takes_words(self, event: Event) -> bool:
        """Whether what the hook says to this event reaches the model."""
        return True

    def keeps_brief(self, event: Event) -> bool:
        """Whether the model gets this brief at once and for good, so that its news is read."""
        return event.get("hook_event_name") not in self.drops_words

    plain_brief = False
    """Whether it takes a session's brief as plain text, which a person can read too."""

    def mark(self, event: Event) -> tuple[str, bool] | None:
        """What leads this session's shell to its note, and whether that shell is its alone."""
        marker = event.get("session_id")
        return (str(marker), True) if marker and not event.get("agent_id") else None

    # Ending a turn

    def was_asked(self, event: Event) -> bool:
        """Whether this turn has been kept from ending once already."""
        return bool(event.get("stop_hook_active"))

    def note_asked(self, event: Event) -> None:
        """For a host that does not keep count itself."""

    # Answering

    def deny(self, text: str) -> int:
        print(text, file=sys.stderr)
        return DENY

    def tell(self, event: Event, text: str, warning: str) -> None:
        """`text` is for the model, and `warning` for the person."""
        name = event.get("hook_event_name", "PreToolUse")
        output = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        person = {"systemMessage": f"Ledger: {warning}"} if warning else {}
        print(json.dumps(person if self.events.get(name) == STOP else output | person))

    # Wiring

    def wire(self, folder: Path, wiring: Wiring | None) -> list[Text]:
        """Its files as they should be. Given no `wiring`, with our part taken out."""
        raise NotImplementedError

    def hook_file(self, folder: Path) -> Path:
        return folder / self.wiring_files[0]

    def memory_files(self, folder: Path) -> list[str]:
        return [os.path.join(os.path.realpath(self.home), name) for name in self.memories]

    def steps_left(self, folder: Path, wiring: Wiring) -> list[str]:
        """What only the operator can do."""
        return []


class PluginHost(Host):
    """A host that runs a plugin of ours, which speaks the protocol of Hermes's shell hooks."""

    events = {"pre_llm_call": START, "pre_tool_call": BEFORE_TOOL, "pre_verify": STOP}  # noqa: RUF012

    def source(self, event: Event) -> str | None:
        is_first = self.extra(event).get("is_first_turn") and not event.get("agent_id")
        return "startup" if is_first else "resume"

    def extra(self, event: Event) -> Event:
        return event["extra"] if isinstance(event.get("extra"), dict) else {}

    def deny(self, text: str) -> int:
        print(json.dumps({"action": "block", "message": text}))
        return 0

    def tell(self, event: Event, text: str, warning: str) -> None:
        print(json.dumps({"context": text, "warning": warning}))
