"""Old state files as read-only copies, which this clone refreshes after every write and sync."""

import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.intent import Intent
from ledger.kernel.text import one_line
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import cutover_list
from ledger.storage.replica.replica import Replica

SUBSCRIPTION = "cutover"
_LOOK_BACK_ENTRIES = 200


def require_replaceable(replica: Replica, path: str) -> None:
    from ledger.features.importers.state import shape

    real = Path(path).resolve()
    if shape.is_list(path):
        raise BadInput(
            f"{one_line(path)} cannot be cut over: only JSON and YAML files can. Import it without "
            "--cutover, and read the plan with `ledger task list`. Nothing was written."
        )
    if replica.owns(real):
        raise BadInput(f"{one_line(path)} is one of the ledger's own files. Leave out --cutover.")
    if not real.is_file() or not os.access(real.parent, os.W_OK):
        raise BadInput(
            f"{one_line(path)} cannot be replaced by a copy: it must be a regular file, in a "
            "folder that you may write. Nothing was written."
        )


def begin(replica: Replica, path: str, original: bytes, settings: JsonObject) -> None:
    """Register a file for cutover.

    `settings` are its `mapping`, `project` and `encoding`, and the `type` of subject that it shows.
    The file is replaced by the first refresh that finds the whole import in the ledger.
    """
    since = replica.read(lambda state: state.head.seq, quietly=True)
    digest = sha256(original).hexdigest()
    with cutover_list.changing(replica) as known:
        files.replace(cutover_list.folder(replica) / digest, original, flush=True)
        mode = os.stat(path).st_mode & 0o444
        known[os.path.realpath(path)] = {
            "original": digest,
            "name": os.path.basename(path),
            **settings,
            "mode": mode,
            "ours": [digest],
            "since": since,
        }
        cutover_list.save(replica, known, flush=True)


def end(replica: Replica, path: str) -> None:
    """Stop refreshing a file. It keeps its content, and may be edited again."""
    with cutover_list.changing(replica) as known:
        if known.pop(os.path.realpath(path), None) is None:
            raise BadInput(f"{one_line(path)} is not a copy that this clone keeps.")
        cutover_list.save(replica, known)
    with suppress(FileNotFoundError):
        os.chmod(path, os.stat(path).st_mode | 0o200)


def is_edited(path: str, copy: JsonObject) -> bool:
    try:
        return sha256(Path(path).read_bytes()).hexdigest() not in copy["ours"]
    except FileNotFoundError:
        return False


def refresh(client: Client) -> None:
    replica, failures = client.replica, []
    with cutover_list.changing(replica) as known, replica.reading(quietly=True) as state:
        for path, copy in list(known.items()):
            try:
                if "head" not in copy and not _may_begin(replica, known, path, state):
                    continue
                if _is_behind(path, copy, state):
                    _rewrite(replica, known, path, state)
                copy["head"] = [state.head.seq, state.head.sha256]
            except (OSError, LedgerError) as error:
                failures.append(f"cannot refresh the copy {one_line(path)}: {error}")
        if known != cutover_list.listed(replica):
            cutover_list.save(replica, known)
    if failures:
        raise LedgerError("; ".join(failures))


def _stamp(path: str) -> list[int] | None:
    with suppress(FileNotFoundError):
        stat = os.stat(path)
        return [stat.st_ino, stat.st_size, stat.st_ctime_ns]
    return None


def _is_behind(path: str, copy: JsonObject, state: Index) -> bool:
    seq, digest = copy.get("head", (0, ""))
    if _stamp(path) != copy.get("stamp") or not state.has(seq, digest):
        return True
    if state.head.seq - seq > _LOOK_BACK_ENTRIES:
        return True
    changes = (c for entry in state.entries("WHERE seq > ?", seq) for c in entry.receipt.changes)
    return any(change.subject.startswith(copy["type"] + "/") for change in changes)


def _may_begin(replica: Replica, known: JsonObject, path: str, state: Index) -> bool:
    """Whether a file's import is complete, so that it can be replaced.

    On a follower the rows and the source are decided later. A rejection calls it off.
    """
    from ledger.features.importers import sources
    from ledger.storage.replica.outbox import Outbox

    def is_import(intent: Intent) -> bool:
        return bool(intent.origin) or intent.why == sources.WHY

    if any(map(is_import, Outbox(replica.local).intents())):
        return False
    ours = "WHERE seq > ? AND status = 'rejected' AND machine = ?"
    for entry in state.entries(ours, known[path]["since"], replica.identity.machine):
        if is_import(entry.intent):
            del known[path]
            replica.reporter.notice(
                f"{one_line(path)} is not cut over, since a part of its import was rejected: "
                f"ledger why {entry.intent.subject}"
            )
            return False
    return True


def _rewrite(replica: Replica, known: JsonObject, path: str, state: Index) -> None:
    from ledger.features.importers.state import document, rendering
    from ledger.features.importers.state.scope import Scope

    copy = known[path]
    original = document.parse(
        copy["name"],
        (cutover_list.folder(replica) / copy["original"]).read_bytes(),
        copy.get("encoding", "utf-8"),
    )
    value = rendering.rendered(
        copy["name"], original.value, copy["mapping"], Scope(state, copy.get("project"))
    )
    content = document.saved(value, original.style)
    digest = sha256(content).hexdigest()
    if is_edited(path, copy):
        _set_aside(replica, path)
    if copy["ours"] != [digest] or _stamp(path) != copy.get("stamp"):
        # Noted first, so that after a crash neither the old copy nor the new passes for an edit.
        copy["ours"] = [*copy["ours"], digest]
        cutover_list.save(replica, known)
        files.replace(Path(path), content, copy["mode"])
    copy |= {"ours": [digest], "stamp": _stamp(path)}


def _set_aside(replica: Replica, path: str) -> None:
    content = Path(path).read_bytes()
    moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    name = f"{moment}-{sha256(content).hexdigest()[:8]}-{os.path.basename(path)}"
    kept = cutover_list.folder(replica) / "edits" / name
    kept.parent.mkdir(exist_ok=True)
    files.replace(kept, content, flush=True)
    replica.reporter.notice(
        f"{path} is a copy of the ledger's state, and an edit of it changes no fact. "
        f"The edit is kept as {kept}"
    )
