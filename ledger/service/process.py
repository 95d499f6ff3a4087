"""Running a user's command: its output is passed on as it comes, and kept."""

import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ledger.inputs.secrets import find_in_bytes
from ledger.kernel import secrets

KEPT_BYTES = 4 * 1024 * 1024
_LINE_BYTES = 4096
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]*-----|\Z)", re.S
)
_CHUNK_BYTES = 256 * 1024
_LINGER_SECONDS = 0.5


class Kept(NamedTuple):
    content: bytes
    cut: bool
    redacted: bool


class Capture:
    """Holds the start and the end of a stream."""

    def __init__(self, content: bytes = b"", limit_bytes: int = KEPT_BYTES) -> None:
        self._half = limit_bytes // 2
        self._head, self._tail, self._size = bytearray(), bytearray(), 0
        self.add(content)

    @classmethod
    def lost(cls) -> "Capture":
        """Stands for output that there was, and that cannot be kept."""
        capture = cls()
        capture._size = 1
        return capture

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._size += len(chunk)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -self._half]

    def kept(self, allowed: Sequence[str]) -> Kept:
        head, tail, gap = bytes(self._head), bytes(self._tail), b""
        if not head:
            return Kept(b"", self._size > 0, False)
        if self._size > len(head) + len(tail):
            # Whole lines, where there are any, so that half a secret cannot slip through.
            head = head[: head.rfind(b"\n", -_LINE_BYTES) + 1 or None]
            tail = tail[tail.find(b"\n", 0, _LINE_BYTES) + 1 :]
            left_out = self._size - len(head) - len(tail)
            gap = f"\n[git-ledger: cut {left_out:,} of {self._size:,} bytes here]\n".encode()
        whole = head + gap + tail
        content = _redacted(whole, allowed)
        return Kept(content, bool(gap), content != whole)


def _redacted(content: bytes, allowed: Sequence[str]) -> bytes:
    if not find_in_bytes(content, allowed):
        return content
    text = _KEY_BLOCK.sub(_mark("a private key"), content.decode(errors="surrogateescape"))
    for shape in secrets.EVERY_SHAPE:

        def hide(match: re.Match[str], name: str = shape.name) -> str:
            return match[0] if any(re.search(each, match[0]) for each in allowed) else _mark(name)

        if any(cue in text for cue in shape.cues):
            text = re.sub(shape.pattern, hide, text)
    for secret in set(secrets.labelled(text)):
        if not secrets.is_allowed(secret, allowed):
            text = text.replace(secret, _mark("a secret"))
    content = text.encode(errors="surrogateescape")
    is_clean = not find_in_bytes(content, allowed)
    return content if is_clean else _mark("output that holds a secret").encode()


def _mark(what: str) -> str:
    return f"[git-ledger: redacted {what}]"


Echo = Callable[[bytes], None]
_STOPS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


class Outcome(NamedTuple):
    exit: int
    stdout: Capture
    stderr: Capture


def run(
    command: Sequence[str], variables: Mapping[str, str], stdout: Echo, stderr: Echo | None
) -> Outcome:
    """Exit statuses are a shell's. Without `stderr`, both streams go to `stdout`."""
    out, err = Capture(), Capture()
    sinks = [(out, stdout), (err, stderr) if stderr else (out, stdout)]
    try:
        child = subprocess.Popen(
            command,
            env=os.environ | dict(variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
        )
    except OSError as error:
        capture, echo = sinks[1]
        said = f"cannot run {command[0]!r}: {error.strerror}\n".encode(errors="replace")
        capture.add(said)
        echo(said)
        return Outcome(127 if isinstance(error, FileNotFoundError) else 126, out, err)
    with _passing_on_signals(child), child, selectors.DefaultSelector() as pipes:
        for pipe, sink in zip((child.stdout, child.stderr), sinks, strict=True):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, sink)
        _pump(child, pipes)
    status = child.returncode
    return Outcome(status if status >= 0 else 128 - status, out, err)


def _pump(child: "subprocess.Popen[bytes]", pipes: selectors.BaseSelector) -> None:
    """What the command left running may hold its pipes open, and is not waited for."""
    deadline = None
    while pipes.get_map():
        is_last = deadline is not None and time.monotonic() > deadline
        for key, _ in pipes.select(0 if is_last else _LINGER_SECONDS):
            if chunk := os.read(key.fd, _CHUNK_BYTES):
                capture, echo = key.data
                capture.add(chunk)
                echo(chunk)
            else:
                pipes.unregister(key.fileobj)
        if is_last:
            return
        if deadline is None and child.poll() is not None:
            deadline = time.monotonic() + _LINGER_SECONDS


@contextmanager
def _passing_on_signals(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """A request to stop is for the command. We stay, to log how it ended."""

    def pass_on(number: int, _frame: object) -> None:
        if not (number in (signal.SIGINT, signal.SIGQUIT) and _has_the_keyboard()):
            child.send_signal(number)

    may_handle = threading.current_thread() is threading.main_thread()
    heeded = [n for n in _STOPS if may_handle and signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, pass_on) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_keyboard() -> bool:
    """Then the command got the same Ctrl-C, and many take a second one as "abort at once"."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
