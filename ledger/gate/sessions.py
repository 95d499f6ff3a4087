"""Which session runs a ledger command.

A command cannot tell by itself, so the hook announces it just before: an empty file, named after
the command's first word and the session. The command then takes the newest that has its word.
A shell that knows its session takes only those of that session and of its subagents.
"""

import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress

UNNAMED = "unnamed"
"""The key of the seat's own context on this clone: for whatever no host's session is named."""
_ANNOUNCED_SECONDS = 600
"""A host may first ask its user for permission."""
_START_SECONDS = 2
_ID_MARK = "-session-"


def key_of(*names: str) -> str:
    """A short key for a session, or for a subagent in it, from the names that the host gives."""
    text = ascii([name for name in names if name]).encode()
    return f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}"[:12] if any(names) else UNNAMED


def id_ending(key: str) -> str:
    """What the ids of a session's intents end in, so that its seat's others know them for news."""
    return f"{_ID_MARK}{key}"


def of_id(intent_id: str) -> str | None:
    _, mark, key = intent_id.rpartition(_ID_MARK)
    return key if mark else None


def folder_of(local: str, seat: str) -> str:
    return os.path.join(local, "gate", "seats", seat)


def announce(local: str, seat: str, key: str, parent: str, words: Sequence[str]) -> None:
    """It first lets another session's command with the same word start, so that none are mixed."""
    folder = os.path.join(folder_of(local, seat), "announced")
    os.makedirs(folder, exist_ok=True)
    for word in filter(str.isidentifier, words):
        while any(age < _START_SECONDS and k != key for age, k, *_ in _announced(folder, word)):
            time.sleep(0.02)
        with open(os.path.join(folder, f"{word[:40]}.{key}.{parent}.{time.time():.6f}"), "w"):
            pass


def take(local: str, seat: str, word: str, within: str | None) -> str | None:
    """The session that announced the command which now runs, if any did."""
    folder = os.path.join(folder_of(local, seat), "announced")
    for _, key, parent, path in _announced(folder, word):
        if within not in (None, key, parent):
            continue
        try:
            os.unlink(path)
        except FileNotFoundError:  # Another command took it.
            continue
        except OSError:  # A host's sandbox may not write here.
            pass
        return key
    return None


def _announced(folder: str, word: str) -> list[tuple[float, str, str, str]]:
    """The age, session, parent and file of each, newest first. The too old are removed."""
    found = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(ValueError, OSError):
            said, key, parent, at = name.split(".", 3)
            if not 0 <= (age := time.time() - float(at)) < _ANNOUNCED_SECONDS:
                os.unlink(os.path.join(folder, name))
            elif said == word:
                found.append((age, key, parent, os.path.join(folder, name)))
    return sorted(found)
