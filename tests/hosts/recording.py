"""The calls that the real hosts made of the hook, kept in `recorded/` for CI to send again.

`LEDGER_TESTS_RECORD=1 make test-hosts` records them anew.
"""

import json
import re
from pathlib import Path

from ledger.frontends.hosts import host as hosts

FOLDER = Path(__file__).with_name("recorded")
_COPYING_INPUT = """\
import io, sys
if "guard" in sys.orig_argv:
    given = sys.stdin.buffer.read()
    with open({calls!r}, "ab") as calls:
        calls.write(given.strip() + b"\\n")
    sys.stdin = io.TextIOWrapper(io.BytesIO(given))
"""


def hook_file(name, folder):
    return hosts.named(name).hook_file(folder)


def start(folder, monkeypatch):
    (site := folder / "site").mkdir()
    (site / "sitecustomize.py").write_text(_COPYING_INPUT.format(calls=str(site / "calls")))
    monkeypatch.setenv("PYTHONPATH", str(site))
    return site / "calls"


def keep(name, calls, root):
    """The first call of each event, source and tool. The test's folder becomes `@ROOT@`."""
    first = {}
    text = calls.read_text().replace(str(root), "@ROOT@").replace(str(FOLDER.parents[2]), "/code")
    for line in text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(root)), "-root").splitlines():
        event = json.loads(line)
        kind = [event.get(key) for key in ("hook_event_name", "source", "tool_name")]
        if "tool_response" in event or "error" in event:
            kind.pop()
        command = str(event.get("tool_input", {}).get("command", "")).startswith("ledger")
        first.setdefault((*kind, command, bool(event.get("agent_id"))), event)
    FOLDER.mkdir(exist_ok=True)
    lines = (json.dumps(event, ensure_ascii=False) + "\n" for event in first.values())
    (FOLDER / f"{name}.jsonl").write_text("".join(lines))
