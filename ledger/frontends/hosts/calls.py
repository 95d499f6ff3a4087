"""A host's tool call, read into the action that the gate rules on.

A tool that the host's module does not list is gated, and is read by the shape of its input.
"""

import os
import re
from collections.abc import Iterator

from ledger.frontends.hosts.host import Event, Host
from ledger.gate.ruling import Action
from ledger.kernel.light_typing import Any

FAULT = "ledger_fault"
"""The key under which an event says why the rest of it could not be read."""
_NO_CALL = "it reads tool_name and tool_input, as JSON, from standard input"
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "file")
_OUTPUT_KEYS = ("output_path", "outputPath", "output_file", "out_dir", "save_path", "destination")
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd")
_OLD_TEXT_KEYS = ("old_string", "old_text", "oldText", "old_str")
_WRITING_WORDS = ("write", "edit", "create", "move", "rename", "delete", "patch", "replace", "save")
_ONLY_LOOKING = ("list", "poll", "log", "wait", "kill")
"""The `action`s of a tool for background processes that send them nothing."""
_PATCH_HEADER = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
_PATCH_MOVE = r"(?m)^\*\*\* Move File:(.+?)->(.+)$"
_DIFF_HEADER = r"(?m)^(?:\+\+\+ b|--- a)/([^\t\n]+)"
_LONGEST_PATH_BYTES, _LONGEST_NAME_BYTES, _DEEPEST_PATH = 4096, 255, 256


def action(event: Event, host: Host) -> Action:
    tool, given = str(event.get("tool_name") or ""), event.get("tool_input")
    if not tool or (given is None and tool in host.shells):
        return Action(is_unknown=True, faults=[event.get(FAULT, _NO_CALL)])
    given = given if isinstance(given, dict) else {"command": given or ""}
    if word := _our_tool(tool, host, event):
        return Action(is_harmless=True, ledger_words=[word])
    if tool in host.harmless or (tool == "process" and given.get("action") in _ONLY_LOOKING):
        return Action(is_harmless=True)
    here = os.path.join(event["cwd"], *_texts_under(given, _FOLDER_KEYS)[:1])
    try:
        return _with_real_paths(_gated(tool, given, here, host))
    except Exception as error:  # A denial is no trap here, since a plainer call can be read.
        return _by_its_text(tool, given, host)._replace(faults=[f"its input is odd: {error!r}"])


def _gated(tool: str, given: Event, here: str, host: Host) -> Action:
    if tool in host.shells and isinstance(given.get("command"), str):
        found = _command(given["command"], here)
        beside = {key: given[key] for key in ("env", *_FOLDER_KEYS) if key in given}
        more = [("", "\n".join(_leaves(beside, ())))] if beside else []
        return found._replace(texts=[*found.texts, *more])
    if tool in host.editors:
        texts = _edited(given, host.edited_file(tool, given))
        texts = [(path and _from(here, path), text) for path, text in texts]
        return Action(texts, [path for path, _ in texts if path], only_edits=True)
    writes = any(word in tool.lower() for word in _WRITING_WORDS)
    keys = (*_OUTPUT_KEYS, *(*_PATH_KEYS, "source") * writes)
    written = [_from(here, path) for path in _texts_under(given, keys) if "\n" not in path]
    for command in _texts_under(given, ("command", "data") if tool == "process" else ("command",)):
        written += _command(command, here).written
    return _by_its_text(tool, given, host)._replace(written=written)


def _by_its_text(tool: str, given: Event, host: Host) -> Action:
    texts = [("", "\n".join(_leaves(given, _OLD_TEXT_KEYS)))]
    return Action(texts, runs=tool in (*host.shells, *host.code_runners))


def may_touch_wiring(action: Action, host: Host) -> bool:
    """A quick look, which spares most edits the imports of `own_wiring`."""
    parts = {part for name in host.wiring_files for part in name.split("/")} | {"settings.json"}
    lower = map(str.casefold, action.written)
    return any(os.path.basename(path) in parts or "/git-ledger" in path for path in lower)


def _our_tool(tool: str, host: Host, event: Event) -> str | None:
    """Where one `_` joins the names, another server's may start as ours does."""
    context = event.get("mcp_context")
    if isinstance(context, dict) and context.get("server_name") != "ledger":
        return None
    return next((tool[len(start) :] for start in host.our_tools if tool.startswith(start)), None)


def _command(command: str, here: str) -> Action:
    """With the files of a patch that it carries for `apply_patch`, `git apply` or `patch`."""
    from ledger.frontends.hosts import programs

    found, patched = programs.action(command, here), []
    if not found.is_harmless and ("\n*** " in command or "\n+++ " in command):
        if re.search(r"(?m)(?:^|[;&|(] *)(?:apply_?patch|patch|git apply)\b", command):
            patched = re.findall(_PATCH_HEADER, command) + re.findall(_DIFF_HEADER, command)
        if moved := re.match(r"cd +([^\s;&]+) *&&", command):
            here = _from(here, moved[1].strip("'\""))
    return found._replace(written=[*found.written, *(_from(here, p.strip()) for p in patched)])


def _from(here: str, path: str) -> str:
    """OpenClaw's tools take `@src/a.py` for `src/a.py`, unless there is such a folder."""
    if path.startswith("@") and not os.path.lexists(os.path.join(here, path.partition("/")[0])):
        path = path[1:]
    return os.path.join(here, os.path.expanduser(path))


def _texts_under(given: Event, keys: tuple[str, ...]) -> list[str]:
    return [given[key] for key in keys if given.get(key) and isinstance(given[key], str)]


def _edited(given: Event, path: str | None) -> list[tuple[str, str]]:
    """Each file of an edit or a patch, with its new text."""
    text = "\n".join(_leaves(given, (*_OLD_TEXT_KEYS, *_PATH_KEYS, "instruction")))
    path = path or next(iter(_texts_under(given, _PATH_KEYS)), "")
    pieces = [] if path and "patch" not in given else re.split(_PATCH_HEADER, text)[1:]
    moves = re.findall(_PATCH_MOVE, str(given["patch"])) if "patch" in given else []
    return [
        *(
            (file.strip(), "\n".join(re.findall(r"(?m)^\+(.*)", body)))
            for file, body in zip(pieces[::2], pieces[1::2], strict=True)
        ),
        *((file.strip(), "") for pair in moves for file in pair),
    ] or [(path, text)]


def _with_real_paths(action: Action) -> Action:
    """A path that no file can have is left out, and all else of the action is still judged."""
    real = {path: _real(path) for path in action.written}
    odd = [f"no file can be called {path[:80]!a}" for path, found in real.items() if not found]
    return action._replace(
        texts=[(real.get(path, path), text) for path, text in action.texts],
        written=list(filter(None, real.values())),
        faults=odd,
    )


def _real(path: str) -> str:
    try:
        if len(os.fsencode(path)) > _LONGEST_PATH_BYTES:
            return ""
        parts = os.fsencode(real := os.path.realpath(path)).split(b"/")
    except (OSError, ValueError):
        return ""
    return (
        real if len(parts) <= _DEEPEST_PATH and max(map(len, parts)) <= _LONGEST_NAME_BYTES else ""
    )


def _leaves(value: Any, but: tuple[str, ...]) -> Iterator[str]:
    """Each with the keys that it stands under, which may be a fact's name."""
    waiting = [("", value)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            inner = [(f"{key[-80:]}.{k}", item) for k, item in value.items() if k not in but]
            waiting += reversed(inner)
        elif isinstance(value, list):
            waiting += ((key, item) for item in reversed(value))
        else:
            yield f"{key}:\t{value}" if len(text := str(value)) < 200 and "\n" not in text else text
