"""What this clone notes of each seat: when it was active, what it has read, and its denials.

Presence is not truth, and never enters the log. It travels in the clone's heartbeat. A note names
causes and subjects, and never an action's text. The agent hook calls this, so it imports little.

    active   the time of its last action or ledger call
    acted    the time of its last action that passed the gate
    unread   the subjects of its unread news
    read     for each subject that has changed, the version that it last read
    denial   `cause`, `subject`, `since`, `last` and `session`, until that session's next pass
    denials  for each hour, as seconds, how many there were of each cause
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ledger.kernel.light_typing import Any

Note = dict[str, Any]
PAUSE_SECONDS = 300
"""Presence alone is pushed at most this often."""
STUCK_SECONDS = 600
"""A denial that has stood for this long is pushed at once."""
_STEP_SECONDS = 5
_MOST_SUBJECTS = 100
_COUNTED_SECONDS = 15 * 86400
_KEPT_SECONDS = 30 * 86400


def note_call(local: str, seat: str) -> None:
    with _changing(local, seat) as note:
        _advance(note, "active")


def note_action(local: str, seat: str, session: str, denials: Sequence[tuple[str, str]]) -> None:
    """`denials` has the cause and subject of each, the weightiest first."""
    now = time.time()
    with _changing(local, seat) as note:
        _advance(note, "active")
        before = note.get("denial", {})
        if not denials:
            _advance(note, "acted")
            if before.get("session") == session:
                del note["denial"]
            return
        cause = (before.get("cause"), before.get("subject"))
        since = before["since"] if before.get("session") == session or cause in denials else now
        note["denial"] = dict(zip(("cause", "subject"), denials[0], strict=True))
        note["denial"] |= {"since": since, "last": now, "session": session}
        hours = note.get("denials", {}).items()
        note["denials"] = {hour: n for hour, n in hours if now - int(hour) < _COUNTED_SECONDS}
        counts = note["denials"].setdefault(str(int(now // 3600 * 3600)), {})
        counts.update({each: counts.get(each, 0) + 1 for each, _ in denials})


def note_news(local: str, seat: str, unread: Sequence[str], read: Mapping[str, int]) -> None:
    with _changing(local, seat) as note:
        note["unread"] = list(dict.fromkeys(unread))[:_MOST_SUBJECTS]
        known = note.get("read", {})
        newer = {subject: v for subject, v in read.items() if v > known.get(subject, 1)}
        latest = [item for item in known.items() if item[0] not in newer] + list(newer.items())
        note["read"] = dict(latest[-_MOST_SUBJECTS:])
        denial = note.get("denial", {})
        if denial.get("cause") == "news" and denial["subject"] not in unread:
            del note["denial"]


def notes(local: str) -> dict[str, Note]:
    """By seat, of those that were active within a month."""
    found, folder = {}, _folder(local)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        with suppress(OSError, ValueError, TypeError, KeyError), open(f"{folder}/{name}") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            if time.time() - (note := json.load(file))["active"] < _KEPT_SECONDS:
                found[name.removesuffix(".json")] = note
    return found


def stuck(every: Mapping[str, Note]) -> list[str]:
    """The seats with a denial that has stood for ten minutes."""
    began = {seat: note["denial"]["since"] for seat, note in every.items() if "denial" in note}
    return [seat for seat, since in began.items() if time.time() - since >= STUCK_SECONDS]


def note_sent(local: str, stuck_seats: Sequence[str]) -> None:
    with suppress(OSError), open(f"{local}/presence-sent", "w") as file:
        file.write(json.dumps([time.time(), stuck_seats]))


def send_if_due(local: str) -> None:
    """Start a sync in the background, which pushes the notes if they have changed."""
    at, were_stuck = 0, []
    with suppress(OSError, ValueError, TypeError), open(f"{local}/presence-sent") as file:
        at, were_stuck = json.load(file)
    are_stuck = stuck(notes(local))
    if 0 <= time.time() - at < PAUSE_SECONDS and are_stuck == were_stuck:
        return
    from ledger.sync import freshness

    note_sent(local, are_stuck)
    if os.access(local, os.W_OK) and freshness.can_be_behind(git_dir := os.path.dirname(local)):
        freshness.start_fetch(git_dir)


def _advance(note: Note, name: str) -> None:
    """In steps, so that most calls write nothing."""
    if not 0 <= time.time() - note.get(name, 0) < _STEP_SECONDS:
        note[name] = int(time.time())


def _folder(local: str) -> str:
    return f"{local}/presence"


@contextmanager
def _changing(local: str, seat: str) -> Iterator[Note]:
    """A note that cannot be kept is no error. One that is damaged starts again."""
    try:
        with suppress(FileExistsError):
            os.mkdir(_folder(local))
        file = os.open(f"{_folder(local)}/{seat}.json", os.O_RDWR | os.O_CREAT, 0o644)
    except OSError:
        yield {}
        return
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        stored, note = os.pread(file, os.fstat(file).st_size, 0), {}
        with suppress(ValueError, TypeError):
            note = dict(json.loads(stored))
        yield note
        with suppress(OSError):
            if (text := json.dumps(note).encode()) != stored:
                os.pwrite(file, text, 0)
                os.ftruncate(file, len(text))
    finally:
        os.close(file)
