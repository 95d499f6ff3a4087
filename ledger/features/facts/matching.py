"""Finding a fact's value in a text. Pure, and light enough for every call of the agent hook.

A distinctive value, such as a host, counts wherever it stands as a whole word. A plain one, such as
`main` or `8080`, counts only after its fact's name. Text is bytes, so a file needs no decoding, and
the case of ASCII letters does not count.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from ledger.kernel.light_typing import NamedTuple

_WORD = rb"[a-z0-9]++(?:(?:[-_]|(?<=\d)\.(?=\d))[a-z0-9]++)*+"
_FLAG, _ESCAPE = rb"-(?<!\S-)[a-z]", rb"\\[nrt]|%[2-7][0-9a-f]"
"""What a value may follow with no space between, as in `-hHOST`."""
_PIECE_BYTES = 1_000_000
_PLAIN = r"""(?xi)
    (?:[^\W\d_]|[ ,'’，。])+                                    # words of letters alone
  | [-+$¥€£]?\d+(?:[.,]\d+)?\ ?(?:%|[^\W\d_]{1,3})?             # a number, perhaps with a unit
  | (?:\d{1,4}[-/.]\d\d?[-/]\d{1,4}|\d{4}[-.]\d\d\.?\d*|\d+年[\d月日]*|\d\d?:\d\d)
    [\d:.+TZ -]*                                                # a date or a time
  | (?:\w+://)?(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)(?::\d+)?
  | /(?:tmp|etc|opt|srv|mnt|home|root|users|applications|library|volumes|dev/\w+)
  | /var(?:/(?:log|tmp|lib|run|www))? | /usr(?:/local)?(?:/lib|/share)?
  | (?:/usr(?:/local)?|/opt/homebrew)?/s?bin(?:/[\w.]+)? | ~/(?:desktop|documents|downloads)
  | .{1,2}
"""
_GAP = rb"(?:[ \t]++|\\\n|[^a-z0-9\n/.;&])"
_BETWEEN = (
    rb"""(?:["']?,?\s*["']?(?:value|default)|</key>\s*<[a-z]+>)?%b{0,16}"""
    rb"(?:(?:is|was|to|str|int|string|number)%b{1,8})?\Z" % (_GAP, _GAP)
)
"""What may stand between a name and its value, in code, configuration and prose."""
_BECOMES = rb"""["'`]?(?: ?(?:-+>|=>|\xe2\x86\x92) ?| to |/)["'`]?"""
_NAME_WINDOW_BYTES, _SECTION_BYTES = 240, 8000
_MOST_NAMED_PLACES = 200
_ROUND_VERSION = r"v?\d\.\d\.0"
"""Most folders hold such as `1.0.0` for some package or other."""


class Value(NamedTuple):
    """One string, number or boolean that a fact holds, or once held."""

    fact: str
    label: str
    """The fact's name, with the keys that lead to this part of its value."""
    text: str
    is_plain: bool
    version: int
    """The fact's version that replaced it. 0 while it stands."""
    seq: int
    """The entry that replaced it. While it stands, the one since which it has."""
    is_minor: bool
    project: str | None
    now: str
    """What became of the fact, in words: `is now "db-2"`, or `is retired`."""
    source: str
    """Who made it so, and why."""


class Mention(NamedTuple):
    """A replaced value in a text."""

    value: Value
    line: int
    with_new: bool
    """The value that replaced it is named too."""
    other_fact: str | None
    """A fact that still has this value, and may be the one that is meant."""


def is_plain(text: str) -> bool:
    return bool(re.fullmatch(_PLAIN, text))


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def words(lower: bytes) -> list[bytes]:
    """The whole words of a text in lower case. `db-1` and `10.0.0.1` are one word each."""
    return re.findall(_WORD, lower)


def possible_words(lower: bytes) -> Iterator[list[bytes]]:
    """Its words, and those that are glued to a flag or an escape. A piece at a time."""
    start = 0
    while start < len(lower):
        cuts = (lower.find(mark, start + _PIECE_BYTES) for mark in (b"\n", b" ", b","))
        end = next((each for each in cuts if each >= 0), len(lower))
        piece, start = lower[start:end], end
        yield words(piece)
        yield words(b" ".join(re.findall(_FLAG + rb"(\S++)", piece))) if b"-" in piece else []
        yield words(re.sub(_ESCAPE, b" ", piece)) if b"\\" in piece or b"%" in piece else []


def anchor(text: str) -> bytes:
    """The word of a value that is least likely to be in another. Empty if it has none in ASCII."""
    found = words(as_bytes(text).lower())
    return max(found, key=lambda word: (not word.isalpha(), len(word)), default=b"")


class Text:
    """A text that values are looked for in."""

    def __init__(self, content: bytes) -> None:
        self.content, self.lower = content, content.lower()

    def names(self, value: Value) -> bool:
        return next(self._places(value, alone=False), None) is not None

    def mentions(
        self,
        value: Value,
        standing: Collection[Value],
        *,
        alone: bool = False,
        by_line: bool = False,
    ) -> Iterator[Mention]:
        """Where it names a replaced value. `standing` are those that stand and may be in it.

        With `alone`, a plain value needs no name beside it. `by_line` gives a mention for each
        line, and looks for the new value on that line. Otherwise the first is enough.
        """
        same = [each for each in standing if each.text == value.text]
        if any(each.fact == value.fact for each in same) and not value.is_plain:
            return
        others = [each for each in same if each.fact != value.fact]
        other = others[0].fact if others else None
        needle = as_bytes(value.text).lower()
        around = [
            each.text
            for each in standing
            if each.text != value.text and needle in as_bytes(each.text).lower()
        ]
        own = (each for each in standing if (each.fact, each.label) == (value.fact, value.label))
        new = [each for each in own if each.seq >= value.seq]  # Not the rest of a list.

        def is_part(start: int) -> bool:
            return any(self._is_inside(start, needle, each) for each in around)

        named = self._places_that_are_its_own(value, others) if others else []
        own_places = [start for start in named if not is_part(start)]
        line, counted, end = 1, 0, -1
        for start in chain([] if by_line else own_places, self._places(value, alone)):
            if start <= end or is_part(start):
                continue
            line, counted = line + self.lower.count(b"\n", counted, start), start
            end = self.lower.find(b"\n", start) if by_line else -1
            end = len(self.lower) if end < 0 else end
            scope = self.content[by_line and self.lower.rfind(b"\n", 0, start) + 1 : end]
            if by_line and _is_anothers_version(scope, value):
                continue
            is_own = any(start <= each < end for each in own_places)
            yield Mention(value, line, _names_new(scope, value, new), None if is_own else other)
            if not by_line:
                return

    def _places_that_are_its_own(self, value: Value, others: list[Value]) -> list[int]:
        """Where a value that other facts still have follows its own fact's name, and not theirs.

        For `db.host`, that is so in `DB_HOST=db-1`. It is not so in `REPLICA_DB_HOST=db-1`, if
        `replica.host` has that value.
        """
        ours = set(_name_parts(value))

        def may_be(other: Value, name: bytes) -> bool:
            theirs = set(_name_parts(other))
            found = [part in name for part in theirs - ours]
            return theirs == ours or (any(found) and (all(found) or not value.is_plain))

        def is_own(start: int) -> bool:
            path = self._under_its_headings(start).lower()
            name = re.split(rb"=\S+\s+(?=\S*\w)", path)[-1]  # Less any earlier assignments.
            return not any(may_be(each, name) for each in others)

        named = self._places(value._replace(is_plain=True), alone=False)
        return list(filter(is_own, islice(named, _MOST_NAMED_PLACES)))

    def _places(self, value: Value, alone: bool) -> Iterator[int]:
        needle = as_bytes(value.text).lower()
        if alone or not value.is_plain:
            return self.whole_words(needle)
        parts = _name_parts(value)
        if not all(part in self.lower for part in parts):
            return iter(())
        name, key = (
            re.compile(rb"[\W_]{0,16}".join(map(re.escape, each)) + _BETWEEN)
            for each in (parts, parts[-1:])
        )
        length = len(as_bytes(value.text))

        def is_named(start: int) -> bool:
            if not key.search(self.lower, max(start - _NAME_WINDOW_BYTES, 0), start):
                return False
            if self._follows(name, start, start + length):
                return True
            path = self._under_its_headings(start)
            nested = Text(path + self.content[start : start + length + 2])
            return nested._follows(name, len(path), len(path) + length)

        return filter(is_named, self.whole_words(needle, b"".join(parts[-1:])))

    def _under_its_headings(self, start: int) -> bytes:
        """The line up to `start`, after the keys and the `[section]` that it is nested in."""
        *above, line = self.content[max(start - _SECTION_BYTES, 0) : start].split(b"\n")
        path, depth = line.lstrip(), len(line) - len(line.lstrip())
        for each in reversed(above):
            text, indent = each.strip(), len(each) - len(each.lstrip())
            if each.startswith(b"[") and text.endswith(b"]"):
                return text + path
            if indent < depth and text.endswith((b":", b"{")):
                path, depth = text + path, indent
        return path

    def whole_words(self, needle: bytes, name: bytes = b"") -> Iterator[int]:
        """It leaps over those that `name` does not come shortly before, as `false` may be many."""
        start = -1
        while (start := self.lower.find(needle, start + 1)) >= 0:
            if (named := self.lower.find(name, max(start - _NAME_WINDOW_BYTES, 0))) < 0:
                return
            if named > start:
                start = named
                continue
            end = start + len(needle)
            before, after = self.lower[max(start - 3, 0) : start], self.lower[end : end + 2]
            if not (_joins_on(before, needle) or _goes_on(needle, after)):
                yield start

    def _follows(self, name: "re.Pattern[bytes]", start: int, end: int) -> bool:
        """Whether a plain value is given to its name, and is no start of a file's."""
        found = name.search(self.lower, max(start - _NAME_WINDOW_BYTES, 0), start)
        if found is None or re.match(rb"[./][a-z]", self.lower[end : end + 2]):
            return False
        edge = self.content[max(found.start() - 1, 0) : found.start() + 1]
        is_camel_case = edge[:1].islower() and edge[1:].isupper()
        return not found.start() or is_camel_case or not edge.isalpha()

    def _is_inside(self, start: int, needle: bytes, longer: str) -> bool:
        """Whether the match is a part of `longer`. One that differs only in case must be exact."""
        wanted, text = as_bytes(longer), self.content
        if len(wanted) > len(needle):
            wanted, text = wanted.lower(), self.lower
        first = max(start + len(needle) - len(wanted), 0)
        found = text.find(wanted, first, start + len(wanted))
        after = self.lower[found + len(wanted) : found + len(wanted) + 2]
        return found >= 0 and not _goes_on(wanted.lower(), after)


def _name_parts(value: Value) -> list[bytes]:
    label = value.label.removeprefix(f"{value.project}.") if value.project else value.label
    return [as_bytes(part).lower() for part in re.findall(r"[^\W_]+", label)]


def _is_anothers_version(line: bytes, value: Value) -> bool:
    telling = [part for part in _name_parts(value) if part != b"version"]
    is_round = bool(telling and re.fullmatch(_ROUND_VERSION, value.text))
    return is_round and not any(part in line.lower() for part in telling)


def _names_new(scope: bytes, old: Value, new: Iterable[Value]) -> bool:
    """Outside the old value, which may contain it.

    A plain one must have its name too, or follow the old one: `2` is in every `2>&1`.
    """
    was = as_bytes(old.text)
    rest = Text(scope.replace(was, b" "))
    for each in new:
        within = Text(scope) if old.text in each.text else rest
        needs_name = each.is_plain and (old.is_plain or len(each.text) < 3)
        change = re.escape(was) + _BECOMES + re.escape(as_bytes(each.text)) + rb"(?!\w)"
        if within.names(each._replace(is_plain=needs_name)) or re.search(change, scope):
            return True
    return False


def _joins_on(before: bytes, needle: bytes) -> bool:
    first, last = needle[:1], before[-1:]
    if first == b"/":
        joins = last.isalnum() or last in (b".", b"~")
    else:
        joiners = b"-_." if first.isdigit() and before[-2:-1].isdigit() else b"-_"
        joins = first.isalnum() and (
            last.isalnum() or (last in joiners and before[-2:-1].isalnum())
        )
    return joins and not re.search(rb"(?:%b|%b)\Z" % (_FLAG, _ESCAPE), before)


def _goes_on(needle: bytes, after: bytes) -> bool:
    last, following = needle[-1:], after[:1]
    joiners = b"-_." if last.isdigit() and after[1:].isdigit() else b"-_"
    return last.isalnum() and (
        following.isalnum() or (following in joiners and after[1:].isalnum())
    )
