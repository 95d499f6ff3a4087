"""For each actor: its commands that exited 4, and the rejections that it has not seen."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ledger.storage.git import files
from ledger.storage.replica.paths import ClonePaths

_KEPT_SECONDS = 30 * 86400


def _commands(paths: ClonePaths, actor: str) -> Path:
    """A folder with a file for each command, so that a long queue costs a write nothing."""
    return paths.local / "unanswered" / "by" / actor


def _file(paths: ClonePaths, actor: str, command: str) -> Path:
    from hashlib import sha256  # It would be a twentieth of every read.

    return _commands(paths, actor) / sha256(ascii(command).encode()).hexdigest()[:32]


def leave_unanswered(paths: ClonePaths, actor: str, command: str, ids: list[str]) -> None:
    files.write_json(_file(paths, actor, command), {"ids": ids}, flush=True)


def has_unanswered(paths: ClonePaths, actor: str) -> bool:
    single = paths.local / "unanswered" / f"{actor}.json"  # As earlier releases stored it.
    if {"command", "ids"} <= (stored := files.read_json(single)).keys():
        leave_unanswered(paths, actor, stored["command"], stored["ids"])
        single.unlink(missing_ok=True)
    return _commands(paths, actor).exists()


def unanswered(paths: ClonePaths, actor: str, command: str) -> list[str]:
    """The ids that `command` was given when it last went unanswered."""
    return list(files.read_json(_file(paths, actor, command)).get("ids", ()))


def answered(paths: ClonePaths, actor: str, command: str) -> None:
    _file(paths, actor, command).unlink(missing_ok=True)


def answered_by_id(paths: ClonePaths, actor: str, intent_id: str) -> None:
    """Once its receipt has been read, the same command is a new one."""
    for path in _commands(paths, actor).glob("*"):
        if files.read_json(path).get("ids", [])[-1:] == [intent_id]:
            path.unlink(missing_ok=True)


def forget_old(paths: ClonePaths) -> None:
    """Call this with the outbox empty."""
    for path in paths.local.glob("unanswered/by/*/*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def rejections_folder(paths: ClonePaths, actor: str) -> Path:
    return paths.local / "rejected" / actor


def post_rejection(paths: ClonePaths, actor: str, seq: int) -> None:
    folder = rejections_folder(paths, actor)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(seq)).touch()


def rejections(paths: ClonePaths, actor: str) -> list[int]:
    folder = rejections_folder(paths, actor)
    return sorted(map(int, filter(str.isdecimal, os.listdir(folder)))) if folder.exists() else []


def mark_seen(paths: ClonePaths, actor: str, seqs: Iterable[int]) -> None:
    for seq in seqs:
        (rejections_folder(paths, actor) / str(seq)).unlink(missing_ok=True)
