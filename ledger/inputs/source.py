"""Opening a user's file as text, however it was saved."""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, BinaryIO, NamedTuple

from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.kernel.values import Json

_CHUNK_BYTES = 64 * 1024
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_FENCE = "it has a Markdown fence (```)"
_SPACE = "it has a no-break or full-width space"
JSON_MISTAKES = {
    r"\A.?```": _FENCE,
    r"\A.?[\u00a0\u3000]": _SPACE,
    r"\A[^\"]?(//|/\*|#)": "JSON has no comments",
    r"\A.?,\s*[}\]]": "a comma comes before a closing bracket",
    r"\A.?[“”：，]": "it has a curly quote or full-width punctuation",
}
"""Mistakes that a parser does not explain, in the text from one character before the fault."""
YAML_MISTAKES = {
    r"^```": _FENCE,
    r"^[ -]*([^\s:]+:)?[\u00a0\u3000]": _SPACE,
    r"^ *\t": "it is indented with a tab",
    r"^[ -]*[^\s:#]+：[^:\n]*$": "it has a full-width colon",
}
"""The same, in the line at fault, and the one above."""
TOML_MISTAKES = {r"^```": _FENCE, r'^[^"\'#]*[\u00a0\u3000]': _SPACE}


class Located(NamedTuple):
    """A value, and its `file:line` for messages."""

    place: str
    value: Json


class Undecodable(BadInput):
    """A file is not text in the encoding that it was read in."""


def encoding_of(content: bytes, named: str = "utf-8") -> str:
    """Which of UTF-8, UTF-16 and UTF-32. Only a byte order mark overrules another `named` one."""
    found = json.detect_encoding(content)
    return found if named == "utf-8" or found in _MARKED else named


class Source:
    """Text read a piece at a time, with every line ending turned into a newline."""

    def __init__(
        self, name: str, stream: BinaryIO, copy: IO[bytes] | None = None, encoding: str = "utf-8"
    ) -> None:
        """The bytes are also written to `copy`, since a pipe can be read only once."""
        self.name, self._encoding = name, encoding
        self._pieces = self._decode(stream, copy)
        self._peeked = ""

    def read(self, _size: int = -1) -> str:
        """Return the next piece, of any size. It is empty only at the end."""
        text, self._peeked = self._peeked, ""
        return text or next(self._pieces, "")

    def _decode(self, stream: BinaryIO, copy: IO[bytes] | None) -> Iterator[str]:
        """io.TextIOWrapper can neither copy the bytes nor tell the line of an undecodable one."""
        chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
        first, line = next(chunks, b""), 1
        encoding = encoding_of(first, self._encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        for chunk in chain([first], chunks, [b""]):
            if copy:
                copy.write(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeDecodeError as error:
                line += error.object[: error.start].count(b"\n")
                problem = f"this is not {encoding.removesuffix('-sig').upper()} text"
                told = self.error(line, f"{problem}. Save the file as UTF-8")
                raise Undecodable(told.message) from None
            line += text.count("\n")
            if text:
                yield text

    def first_character(self) -> str:
        """Return the first character that is not white space, without consuming it."""
        while not self._peeked.strip() and len(self._peeked) < _CHUNK_BYTES * 16:
            if not (more := next(self._pieces, "")):
                break
            self._peeked += more
        return self._peeked.lstrip()[:1]

    def error(self, line: int, problem: str) -> BadInput:
        return BadInput(f"{self.name}:{line}: {problem}. Nothing was written.")


@contextmanager
def binary(path: str) -> Iterator[BinaryIO]:
    """Open a file for reading bytes, or standard input for `-`."""
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise BadInput("nothing was piped in. Name a file, or pipe one to standard input.")
        yield sys.stdin.buffer
        return
    try:
        stream = open(path, "rb")  # noqa: SIM115  (only a failure to open is the user's)
    except OSError as error:
        raise BadInput(f"cannot read {one_line(path)}: {error.strerror}") from None
    with stream:
        yield stream


@contextmanager
def opened(path: str, copy: IO[bytes] | None = None, encoding: str = "utf-8") -> Iterator[Source]:
    with binary(path) as stream:
        yield Source("standard input" if path == "-" else one_line(path), stream, copy, encoding)


def likely_cause(text: str, hints: dict[str, str]) -> str:
    """Return a "likely cause" clause for the text at which a parser stopped, or ""."""
    found = (cause for pattern, cause in hints.items() if re.search(pattern, text, re.M | re.S))
    return next((f"; likely cause: {cause}" for cause in found), "")
