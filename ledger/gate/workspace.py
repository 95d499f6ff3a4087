"""A seat's folder, and which files in it steer an agent or a program, going by their names."""

import os
from collections.abc import Sequence
from contextlib import suppress

from ledger.kernel.light_typing import NamedTuple

COMMIT_MESSAGE = "COMMIT_EDITMSG"
_INSTRUCTIONS = (
    *("agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"),
    *("memory.md", "user.md", "tools.md", "soul.md", "heartbeat.md", "skill.md", ".hermes.md"),
    "copilot-instructions.md",
)
_INSTRUCTION_FOLDERS = (
    *("/.claude/rules/", "/.claude/agents/", "/.claude/commands/", "/.claude/projects/"),
    *("/.codex/memories/", "/.cursor/rules/"),
)
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".org", ".tex")
_PROSE_NAMES = ("readme", "changelog", "changes", "history", "news", "notes", "commit_editmsg")
_TEXT_FOR_PROGRAMS = ("requirements", "constraints", "cmakelists")
_RECORDS = (
    *(".log", ".out", ".jsonl", ".ndjson", ".csv", ".tsv", ".patch", ".diff", ".snap", ".map"),
    *(".lock", "-lock.json", "-lock.yaml", ".sum", "_history", ".svg"),
    *(".bak", ".backup", ".old", ".orig", ".rej", ".swp", "~"),
    "/.claude/settings.local.json",  # It quotes each command that the user has ever allowed.
)
_RECORD_FOLDERS = {"test", "tests", "spec", "__tests__", "testdata", "fixtures", "log", "logs"}
_CONFIGURATION = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".tfvars", ".sh")


class Folder(NamedTuple):
    """A folder that a seat is wired to."""

    path: str
    wired_at: int
    """The log's seq when it was wired. A value that was replaced before then stops nothing."""
    memories: Sequence[str] = ()
    """The host's own memory files and folders, which lie elsewhere."""

    def holds(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{place}/") for place in (self.path, *self.memories))

    def short(self, path: str) -> str:
        return path.removeprefix(f"{self.path}/")


def signature(path: str) -> str:
    """A text that changes when the file does. Empty if there is none."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
    return ""


def instructs_agents(path: str) -> bool:
    lower = "/" + path.lower()
    in_folder = lower.endswith((".md", ".mdc")) and any(f in lower for f in _INSTRUCTION_FOLDERS)
    is_manual = os.path.dirname(lower).endswith(("/doc", "/docs"))  # As docs/memory.md.
    is_page = is_manual and os.path.basename(path).islower()
    return in_folder or (os.path.basename(lower) in _INSTRUCTIONS and not is_page)


def is_prose(path: str) -> bool:
    name = os.path.basename(path).lower()
    is_text = name.endswith(_PROSE) or name in _PROSE_NAMES
    return is_text and not (name.startswith(_TEXT_FOR_PROGRAMS) or instructs_agents(path))


def is_live(path: str) -> bool:
    """Whether a value in this file is acted on. `path` is relative to the wired folder."""
    lower = "/" + path.lower()
    *folders, name = lower.split("/")
    if lower.endswith(_RECORDS) or ".log." in name:
        return False
    is_test = name.startswith("test_") or any(m in name for m in ("_test.", ".test.", ".spec."))
    is_record = is_test or not _RECORD_FOLDERS.isdisjoint(folders)
    return instructs_agents(path) or not (is_record or is_prose(path))


def is_environment(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name.startswith(".env") or name.endswith(".env")


def counts_if_ignored(path: str) -> bool:
    """What git ignores is mostly built from something else. Local settings are not."""
    return is_environment(path) or instructs_agents(path) or path.lower().endswith(_CONFIGURATION)


def is_comment(path: str, line: bytes, value: str) -> bool:
    """Whether the value is only in a comment on this line. A crontab's `* ` is not indented."""
    text = line.lstrip()
    is_hash = text.startswith(b"#") and not text.startswith((b"#!", b"#define", b"#SBATCH"))
    is_whole = is_hash or text.startswith((b"//", b"-- ", b"/*", b"<!--"))
    is_whole |= text.startswith(b"* ") and text != line
    code = min((text.partition(mark)[0] for mark in (b" # ", b" // ")), key=len)
    is_quoted = code.count(b'"') % 2 or code.count(b"'") % 2
    first_line = value.partition("\n")[0].encode(errors="replace").lower()
    is_after = code != text and not is_quoted and first_line not in code.lower()
    return not instructs_agents(path) and (is_whole or is_after)
