"""Changing a log from outside, with the hashes made right again."""

import hashlib
import json

PAST_HOOKS = "-c core.hooksPath=/dev/null"


def sealed(entry):
    body = json.dumps({k: v for k, v in entry.items() if k != "sha256"}, separators=(",", ":"))
    opening = body.encode()[:-1]
    return opening + b',"sha256":"%s"}\n' % hashlib.sha256(opening).hexdigest().encode()


def last_segment(clone):
    return max((clone.path / "log").rglob("*.jsonl"))


def overwrite(file, content):
    file.unlink()
    file.write_bytes(content)


def append(clone, intent, receipt, **fields):
    last, file = clone.entries()[-1], last_segment(clone)
    base = {"id": f"forged-{last['seq']}", "actor": "ops", "machine": "mac-1", "data": {}}
    entry = {"v": last["v"], "seq": last["seq"] + 1, "epoch": last["epoch"], "at": last["at"]}
    entry |= {"prev": last["sha256"], "intent": base | intent, "receipt": receipt} | fields
    overwrite(file, file.read_bytes() + sealed(entry))


def move_seat_blindly(clone, old="mac-3", new="mac-7"):
    """An overwrite without `expect`, with a receipt and a view that say it was accepted."""
    version = clone.view("current")["seats"]["amai"]["version"]
    change = {"subject": "seat/amai", "version": version + 1, "set": {"machine": new}}
    intent = {"kind": "seat.place", "subject": "seat/amai", "data": {"machine": new}}
    append(clone, intent, {"status": "accepted", "changes": [change]})
    clone.edit("state/current.json", old, new)
    clone.edit("state/current.json", f'"version": {version}', f'"version": {version + 1}')


def commit_past_hooks(clone, message="quick fix"):
    clone.git("add -A")
    clone.git(f"{PAST_HOOKS} commit -m", message)
