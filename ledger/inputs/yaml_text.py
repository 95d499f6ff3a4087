"""YAML, typed so that nothing changes silently.

A bare word becomes a number, a boolean or null only if it is spelled as JSON would spell that value
and the schema does not ask for a string there. So `1.10`, `010`, `1234e56`, `no` and dates stay the
text that was typed. Values are built from the parser's events, which bounds what aliases can cost.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from ledger.inputs.source import YAML_MISTAKES, Source, likely_cause
from ledger.kernel import limits
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject

_RECENT_CHARACTERS = 64 * 1024
Event = Any
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_STANDARD = "tag:yaml.org,2002:"
_TAGS = {None, "!", *(_STANDARD + t for t in ("str", "int", "float", "bool", "null", "seq", "map"))}
# YAML 1.1 counts these as line breaks, and the parser would fold them. So it is given
# private-use characters in their place.
_TO_PLACEHOLDER = {0x85: 0x10FFF0, 0x2028: 0x10FFF1, 0x2029: 0x10FFF2}
_FROM_PLACEHOLDER = {placeholder: code for code, placeholder in _TO_PLACEHOLDER.items()}


class Bare(str):
    """A scalar without quotes, whose type is not settled yet."""

    __slots__ = ()


_bare, _plain = lru_cache(4096)(Bare), lru_cache(4096)(str)
"""Keys and status words come again in every row, and are then in memory once."""


def _typed(value: Json, schema: Json) -> Json:
    """Settle the type of every bare word. Raises ValueError."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties")
        return {key: _typed(item, known.get(key, other)) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item, schema.get("items")) for item in value]
    return _typed_word(_plain(value), schema) if isinstance(value, Bare) else value


def _typed_word(word: str, schema: JsonObject) -> Json:
    types = schema.get("type", ())
    is_null = _WORDS.get(word.lower(), word) is None
    if "string" in types and not (is_null and ("null" in types or not word)):
        return word
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    if _NOT_FINITE.fullmatch(word):
        raise ValueError(f"{word} is not a JSON number; put it in quotes")
    if _NUMBER.fullmatch(word) and (json.dumps(json.loads(word)) == word or "number" in types):
        return json.loads(word)
    return word


def values(
    source: Source,
    schema_for: Callable[[Json], Json],
    limit_bytes: int = limits.INTENT_BYTES,
) -> Iterator[tuple[int, Json]]:
    """Each document with its first line. A list at the top gives its items."""
    for line, untyped in _untyped(source, limit_bytes):
        try:
            value = _typed(untyped, schema_for(untyped))
        except (ValueError, RecursionError) as error:
            raise source.error(line, str(error)) from None
        yield line, value


def _untyped(source: Source, limit_bytes: int) -> Iterator[tuple[int, Json]]:
    builder = _Builder(source, limit_bytes)
    try:
        yield from builder.top_values()
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
        line = mark.line + 1 if mark else builder.line
        hint = likely_cause(builder.text_near(line), YAML_MISTAKES)
        raise source.error(line, f"broken YAML: {one_line(str(problem), 200)}{hint}") from None
    except (ValueError, AssertionError, OverflowError) as error:
        raise source.error(builder.line, one_line(str(error), 200)) from None


class _Builder:
    """Builds values from the parser's events. It is also the stream that the parser reads."""

    def __init__(self, source: Source, limit_bytes: int) -> None:
        self._source, self._limit = source, limit_bytes
        # The C extension is libyaml, which refuses some valid YAML 1.2.
        self._events = YAML(typ="safe", pure=True).parse(self)
        self._anchors: dict[str, tuple[Json, int]] = {}
        self._size = self._read = 0
        self.line = 1
        self._recent, self._lines_before = "", 0

    def read(self, _size: int = -1) -> str:
        text = self._source.read()
        self._read += len(text)
        if self._read > 16 * self._limit:
            raise ValueError(f"it is over the limit of {self._limit // 1024} KiB")
        self._lines_before += self._recent[:-_RECENT_CHARACTERS].count("\n")
        self._recent = self._recent[-_RECENT_CHARACTERS:] + text
        return text.translate(_TO_PLACEHOLDER)

    def text_near(self, line: int) -> str:
        """Return that line and the one above it, which is often the one at fault."""
        end = max(line - self._lines_before, 0)
        return "\n".join(self._recent.split("\n")[max(end - 2, 0) : end])

    def _next(self) -> Event:
        event: Event = next(self._events)
        self.line = event.start_mark.line + 1
        return event

    def top_values(self) -> Iterator[tuple[int, Json]]:
        while not isinstance(event := self._next(), events.StreamEndEvent):
            if isinstance(event, events.SequenceStartEvent):
                while not isinstance(event := self._next(), events.SequenceEndEvent):
                    yield self._top_value(event)
            elif isinstance(event, events.NodeEvent) and getattr(event, "value", None) != "":
                yield self._top_value(event)

    def _top_value(self, event: Event) -> tuple[int, Json]:
        self._size = self._read = 0
        return self.line, self._value(event, 1)

    def _count_size(self, size: int) -> None:
        self._size += size
        if self._size > self._limit:
            limit = self._limit // 1024
            raise ValueError(f"with its aliases expanded, it is over the limit of {limit} KiB")

    def _value(self, event: Event, level: int) -> Json:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError(f"the alias *{event.anchor} names no finished anchor")
            value, size = self._anchors[event.anchor]
            self._count_size(size)
            return value
        if event.tag not in _TAGS:
            raise ValueError(f"the tag {event.tag} has no meaning in JSON")
        size_before = self._size
        self._count_size(1 + len(getattr(event, "value", "")))
        value = self._node(event, level)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before)
        return value

    def _node(self, event: Event, level: int) -> Json:
        if isinstance(event, events.ScalarEvent):
            text = event.value
            if not text.isascii():
                pairs = text.translate(_FROM_PLACEHOLDER).encode("utf-16", "surrogatepass")
                text = pairs.decode("utf-16", "surrogatepass")
            return _bare(text) if not event.style and event.tag != _STANDARD + "str" else text
        if level > limits.INTENT_LEVELS:
            raise ValueError(f"it is nested deeper than {limits.INTENT_LEVELS} levels")
        if isinstance(event, events.MappingStartEvent):
            return self._mapping(level)
        items = []
        while not isinstance(event := self._next(), events.SequenceEndEvent):
            items.append(self._value(event, level + 1))
        return items

    def _mapping(self, level: int) -> JsonObject:
        own: JsonObject = {}
        merged: JsonObject = {}
        while not isinstance(event := self._next(), events.MappingEndEvent):
            key = self._value(event, level + 1)
            if not isinstance(key, str):
                raise ValueError("a key must be text")
            if key in own:
                raise ValueError(f"the key {shown(key)} appears twice")
            value = self._value(self._next(), level + 1)
            if isinstance(key, Bare) and key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise ValueError("<< merges mappings only")
                    merged = base | merged
            else:
                own[_plain(key)] = value
        return merged | own if merged else own
