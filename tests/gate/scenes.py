"""A seat at work on a fact, and the hook as a host calls it."""

import json

from tests.harness import process


def at_work(ledger):
    ledger("fact set db.host db-1")
    ledger("task add mig 迁移 --cite fact/db.host")
    ledger("task claim mig", actor="bo")
    return ledger


def move(ledger, value="db-2", name="db.host", *more):
    return ledger("fact set --expect any --why moved", name, value, *more)


def act(ledger, given="./deploy", *, exits, seat="bo", tool="Bash", **event):
    """`given` is a shell command, or else the tool's whole input."""
    given = {"command": given} if isinstance(given, str) else given
    call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    return ledger("guard agent", actor=seat, stdin=json.dumps(call | event), exits=exits)


def write(ledger, path, text, *, exits, **event):
    return act(
        ledger, {"file_path": str(path), "content": text}, tool="Write", exits=exits, **event
    )


def news(ledger, seat="bo", flags=""):
    return [row["subject"] for row in ledger.json(f"news {flags}", actor=seat)]


def wired(ledger, folder, files=(), seat="bo"):
    """A code repository with these files, wired to the seat."""
    process(["git", "init", "-q", folder])
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    ledger("setup claude", folder, actor=seat)
    return folder


class Session:
    """One session of a host. Its ledger commands pass its hook first, as a real one's do."""

    def __init__(self, ledger, name, seat="bo", **event):
        self.ledger, self.seat, self.event = ledger, seat, {"session_id": name} | event

    def start(self, source="startup"):
        event = json.dumps(self.event | {"source": source})
        return self.ledger("guard brief", actor=self.seat, stdin=event).out

    def act(self, command="./deploy", *, exits, **more):
        return act(self.ledger, command, exits=exits, seat=self.seat, **self.event, **more)

    def __call__(self, command, exits=0):
        self.act(f"ledger {command}", exits=0)
        return self.ledger(command, actor=self.seat, exits=exits)
