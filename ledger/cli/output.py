"""Printing. Users' text reaches a terminal only through here, with control codes spelled out."""

import sys
import time
from collections.abc import Iterable, Sequence

from ledger.core.errors import LedgerError
from ledger.core.text import one_line, printable
from ledger.core.values import Json, encode
from ledger.replica.voice import Voice

# JSON allows these bare, but they split lines for some readers, and drive some terminals.
_ALSO_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_QUIET_SECONDS = 2


class Terminal(Voice):
    """Notices go to standard error. So does progress, on a terminal, after two seconds."""

    def __init__(self) -> None:
        self._next_at = time.monotonic() + _QUIET_SECONDS
        self._showing = False

    def notice(self, text: str) -> None:
        self.clear()
        print(f"ledger: {printable(text)}", file=sys.stderr, flush=True)

    def progress(self, activity: str, done: int, total: int | None = None) -> None:
        if time.monotonic() < self._next_at:
            return
        self._next_at = time.monotonic() + 0.2
        if sys.stderr.isatty():
            of = f" of {total:,}" if total else ""
            print(
                f"\r\x1b[K{one_line(activity)}: {done:,}{of}", end="", file=sys.stderr, flush=True
            )
            self._showing = True

    def clear(self) -> None:
        if self._showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._showing = False


VOICE = Terminal()


def text(lines: str, *, to_stderr: bool = False) -> None:
    VOICE.clear()
    if lines:
        print(printable(lines), file=sys.stderr if to_stderr else sys.stdout)


def json_line(value: Json) -> None:
    VOICE.clear()
    line = encode(value)
    print(line if line.isascii() else line.translate(_ALSO_ESCAPED))


def json_array(values: Iterable[Json]) -> None:
    """As `json_line` of a list, without holding it."""
    VOICE.clear()
    print("[", end="")
    for number, value in enumerate(values):
        print("," * bool(number) + encode(value).translate(_ALSO_ESCAPED), end="")
    print("]")


def failure(error: LedgerError, *, as_json: bool) -> None:
    if as_json:
        json_line({"status": "error", "code": error.code, "message": error.message})
    else:
        text(f"error: {error.message}", to_stderr=True)


def width(cell: str) -> int:
    """In terminal columns: a Chinese character or an emoji takes two."""
    if cell.isascii():
        return len(cell)
    from wcwidth import wcswidth

    return max(int(wcswidth(cell)), 0)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns aligned for a terminal. None shows as a dash."""
    cells = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    lines = [list(headings), *cells] if headings else cells
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    padded = (
        (cell + " " * (room - width(cell)) for cell, room in zip(line, widths, strict=True))
        for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def indented(lines: str, by: str = "  ") -> str:
    return by + lines.replace("\n", "\n" + by)
