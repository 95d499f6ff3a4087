"""JSON as users send it: one value, an array, or JSON Lines, read in constant memory."""

import json
import math
import re
from collections.abc import Iterator
from typing import NoReturn

from ledger.inputs.source import JSON_MISTAKES, Source, likely_cause
from ledger.kernel import limits
from ledger.kernel.errors import BadInput
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject

# Escapes and indentation make a value's text longer than its stored form.
_VALUE_CHARS = 8 * limits.INTENT_BYTES
_SPACE = re.compile(r"[ \t\n\r\ufeff]*")


def _unique_keys(pairs: list[tuple[str, Json]]) -> JsonObject:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {shown(key)} appears twice")
            seen.add(key)
    return found


def _not_a_number(word: str) -> NoReturn:
    raise ValueError(f"{shown(word)} is not a JSON number; put it in quotes")


def _finite(word: str) -> float:
    number = float(word)
    return number if math.isfinite(number) else _not_a_number(word)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_keys, parse_constant=_not_a_number, parse_float=_finite
)
_TOO_DEEP = f"it is nested deeper than {limits.INTENT_LEVELS} levels"


def parse(text: str, label: str) -> Json:
    """Parse one JSON value, such as a command-line argument. Errors call it `label`."""
    try:
        return _DECODER.decode(text)
    except ValueError as error:
        hint = _hint(error) if isinstance(error, json.JSONDecodeError) else ""
        raise BadInput(f"{label} is not usable JSON: {error}{hint}") from None
    except RecursionError:
        raise BadInput(f"{label}: {_TOO_DEEP}") from None


def _hint(error: json.JSONDecodeError) -> str:
    if not error.msg.startswith("Expecting"):  # Within a string, any character may be meant.
        return ""
    before, after = error.doc[: error.pos], error.doc[error.pos : error.pos + 80]
    is_trailing = after[:1] in ("}", "]")
    return likely_cause((before.rstrip() if is_trailing else before)[-1:] + after, JSON_MISTAKES)


def values(source: Source) -> Iterator[tuple[int, Json]]:
    """Each value with the line it starts on. An array at the top gives its items."""
    scanner = _Scanner(source)
    while scanner.peek():
        if not scanner.take("["):
            yield scanner.value()
        elif not scanner.take("]"):
            yield scanner.value()
            while scanner.take(","):
                yield scanner.value()
            if not scanner.take("]"):
                raise source.error(scanner.line, "broken JSON: expected ',' or ']'")


class _Scanner:
    """A sliding window over a Source, which decodes values and counts lines."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = ""
        self._at = 0
        self._ended = False
        self.line = 1

    def _read_ahead(self) -> None:
        """Keep at least one whole value of the greatest allowed length in view."""
        if self._ended or len(self._text) - self._at > _VALUE_CHARS:
            return
        pieces, length = [self._text[self._at :]], 0
        while length < 2 * _VALUE_CHARS and not self._ended:
            pieces.append(self._source.read())
            length += len(pieces[-1])
            self._ended = not pieces[-1]
        self._text, self._at = "".join(pieces), 0

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def peek(self) -> str:
        while True:
            self._read_ahead()
            space = _SPACE.match(self._text, self._at)
            if not space or space.end() == self._at:
                return self._text[self._at : self._at + 1]
            self._advance(space.end())

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> tuple[int, Json]:
        self.peek()
        line = self.line
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise self._broken(error) from None
        except ValueError as error:
            raise self._source.error(line, str(error).partition(": value has")[0]) from None
        except RecursionError:
            raise self._source.error(line, _TOO_DEEP) from None
        self._advance(end)
        return line, value

    def _broken(self, error: json.JSONDecodeError) -> BadInput:
        ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
        if ran_out and len(self._text) - self._at > _VALUE_CHARS:
            limit = f"it is over the limit of {limits.INTENT_BYTES // 1024} KiB"
            return self._source.error(self.line, f"{limit}; keep long text as a record")
        last_read = len(self._text[self._at : error.pos].rstrip())
        cut_short = self._text[error.pos : error.pos + 1] in ("", "{")
        end = self._at + last_read if cut_short else error.pos
        line = self.line + self._text.count("\n", self._at, end)
        started = f" (in the value that starts on line {self.line})" if line != self.line else ""
        problem = f"broken JSON: {error.msg.removesuffix(' at')}{started}"
        return self._source.error(line, problem + _hint(error))
