"""The parts that wire a host: hooks, the MCP server, a plugin. With no `Wiring`, each is taken out.

A folder's files name neither a seat nor a ledger, or every checkout would act as that one seat.
The hook and the server find both from what `ledger use` holds for the folder.
"""

import json
import re
import shlex
import sys
from pathlib import Path

from ledger.frontends.hosts import host as hosts
from ledger.frontends.hosts.host import Host, Wiring
from ledger.frontends.hosts.settings import Text, put
from ledger.kernel.values import Json, JsonObject, present
from ledger.storage.replica import hub_access

SERVER = "ledger"
MARKDOWN_MARKS = ("<!-- git-ledger: begin -->", "<!-- git-ledger: end -->")
START = ["-P", "-m", "ledger"]
PASSED_ON = [
    *("LEDGER_SEAT", "LEDGER_DIR", "LEDGER_SIGNING_KEY", "XDG_CACHE_HOME"),
    *hub_access.VARIABLES,
]
"""What the MCP server needs of its host's environment."""
TAKEN = f"it has an MCP server named {SERVER} already. Rename or remove that one"
_OUR_HOOK = re.compile(r" -P -m ledger (.* )?(brief|guard agent)\b")
_HOOK_SECONDS = 30


def with_hooks(file: Text, host: Host, wiring: Wiring | None, per_second: int = 1) -> Text:
    """Ours for each of the host's events. They have no matcher, so every tool reaches the gate."""
    settings = file.as_json()
    hooks = dict(file.part(settings, "hooks", {}))
    for event, moment in host.events.items():
        groups = file.part(hooks, event, [])
        kept = [rest for group in groups if (rest := _without_ours(group)) is not None]
        if wiring:
            word = "brief" if moment == hosts.START else "agent"
            # The full path, since a hook's PATH may not have us.
            command = shlex.join([sys.executable, *START, "guard", word, "--host", host.name])
            command += " 2>&1 || true" * (moment == hosts.START)
            hook = {"type": "command", "command": command, "timeout": _HOOK_SECONDS * per_second}
            ours = {"hooks": [hook]}
            kept.insert(groups.index(ours) if ours in groups else len(kept), ours)
        put(hooks, event, kept)
    put(settings, "hooks", hooks)
    return file.with_json(settings)


def _without_ours(group: Json) -> Json:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    if not hooks or not isinstance(hooks, list):
        return group
    theirs = [each for each in hooks if not is_ours(each)]
    return group | {"hooks": theirs} if theirs else None


def is_ours(hook: Json) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def with_server(file: Text, wiring: Wiring | None, env: JsonObject | None = None) -> Text:
    """Under `mcpServers`. What the user has added to our entry stays."""
    settings = file.as_json()
    servers = dict(file.part(settings, "mcpServers", {}))
    found = file.part(servers, SERVER, {})
    if found and file.part(found, "args", [])[:3] != START:
        if wiring:
            raise file.error(TAKEN)
        return file
    ours = found | {"command": sys.executable, "args": found.get("args", [*START, "mcp"])}
    ours |= present(env=env and env | file.part(found, "env", {}))
    put(servers, SERVER, ours if wiring else None)
    put(settings, "mcpServers", servers)
    return file.with_json(settings)


def put_member(file: Text, holder: JsonObject, key: str, name: str, is_wanted: bool) -> None:
    """Put `name` into the list under `key`, or take it out."""
    listed = file.part(holder, key, [])
    if is_wanted != (name in listed):
        put(holder, key, [each for each in listed if each != name] + [name] * is_wanted)


def importing_instructions(path: Path, line: str, wiring: Wiring | None) -> list[Text]:
    """For a host that reads a file of its own, which can take in AGENTS.md by such a line."""
    if path.resolve() == path.with_name("AGENTS.md").resolve():
        return []
    file = Text.read(path)
    without = file.with_block(MARKDOWN_MARKS, None)
    needed = wiring and not re.search(r"@(\./)?AGENTS\.md", without.text)
    return [file.with_block(MARKDOWN_MARKS, f"{line}\n") if needed else without]


def plugin(host: Host, into: Path, wiring: Wiring | None, options: list[str]) -> list[Text]:
    """A copy of our plugin for the host, and `hook.json`, which tells it how to start the hook."""
    source = Path(__file__).with_name("plugins") / host.name
    texts = {path.name: path.read_text() for path in sorted(source.iterdir()) if path.is_file()}
    texts["hook.json"] = json.dumps({"command": [sys.executable, *START, *options]}) + "\n"
    return [Text.read(into / name).with_text(text * bool(wiring)) for name, text in texts.items()]


def installed_command(host: Host, folder: Path) -> list[str] | None:
    """What the host runs before a tool call, if that is a command of this release's."""
    file, ending = Text.read(host.hook_file(folder)), ["guard", "agent", "--host", host.name]
    settings = file.as_json()
    found = [[*map(str, file.part(settings, "command", [])), *ending]]
    event = next(name for name, moment in host.events.items() if moment == hosts.BEFORE_TOOL)
    for group in file.part(file.part(settings, "hooks", {}), event, []):
        if isinstance(group, dict) and group.get("matcher") in (None, "", "*"):
            hooks = filter(is_ours, file.part(group, "hooks", []))
            found += (shlex.split(each["command"]) for each in hooks)
    return next((words for words in found if words[1:4] == START and words[-4:] == ending), None)
