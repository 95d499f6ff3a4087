r"""Claimed paths as globs: their spelling, the files that each covers, and which overlap.

`*`, `?` and `[…]` stay within one name, and `**` spans folders. A folder covers what is below it.
Letter case does not count, as on a Mac's disk. From revision 2, `\` makes the next character plain.

Overlap is found in a counted number of steps. The count decides a verdict, so it depends on no
clock and no cache that outlives one comparison. Counting in another way needs a new revision.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Generic, NamedTuple, TypeVar

from ledger.kernel import names

STAR = "**"
"""Any run of characters in a name, or of names in a path. No single token looks like it."""
_LAST_CODE = 0x10FFFF
_SET = r"\[[!^]?+[^/][^\]/]*+\]"
_TOKEN = re.compile(rf"\\.|\*+|{_SET}|.", re.S)
_BARE_TOKEN = re.compile(r"\\.|.", re.S)


class OneOf(NamedTuple):
    """A set of characters, as ranges of their codes. They are in order, and apart."""

    ranges: tuple[tuple[int, int], ...]


Token = str | OneOf
_ANY = OneOf(((0, _LAST_CODE),))


def escaped(text: str) -> str:
    """The glob that means this very text."""
    return re.sub(r"[\\*?\[]|\{(?=.*(,|\.\.))|^[!:]|(?<=[@+!])\(", r"\\\g<0>", text)


@lru_cache(maxsize=4096)
def parses(name: str) -> tuple[tuple[Token, ...], ...]:
    """Parse one path segment into tokens. Brackets are a set, or themselves as in `[id].tsx`."""
    patterns = (_TOKEN,) if "*" in name or "?" in name else (_TOKEN, _BARE_TOKEN)
    splits = (pattern.findall(name) for pattern in patterns)
    return tuple(dict.fromkeys(tuple(map(_token, split)) for split in splits))


def is_plain(name: str) -> bool:
    return all(isinstance(each, str) and each != STAR for each in parses(name)[0])


def meet(one: Token, other: Token) -> bool:
    """Whether some character fits both."""
    if isinstance(one, str) and isinstance(other, str):
        return one == other
    ranges = sorted([*_ranges(one), *_ranges(other)])
    return any(ranges[at][0] <= ranges[at - 1][1] for at in range(1, len(ranges)))


def size(token: Token) -> int:
    return 1 if isinstance(token, str) else 1 + len(token.ranges)


def _ranges(token: Token) -> tuple[tuple[int, int], ...]:
    return ((ord(token),) * 2,) if isinstance(token, str) else token.ranges


def _token(text: str) -> Token:
    if text[0] == "*":
        return STAR
    if text == "?":
        return _ANY
    return _one_of(text[1:-1]) if text[0] == "[" and text[1:] else text[-1]


def _one_of(listed: str) -> OneOf:
    is_negated = listed[0] in "!^"
    ends = re.findall(r"(.)(?:-(.))?", listed[is_negated:], re.S)
    ranges: list[tuple[int, int]] = []
    for low, high in sorted((ord(first), ord(last or first)) for first, last in ends):
        if ranges and low <= ranges[-1][1] + 1:
            ranges[-1] = (ranges[-1][0], max(ranges[-1][1], high))
        elif low <= high:
            ranges.append((low, high))
    if is_negated:
        lows, highs = [0, *(r[1] + 1 for r in ranges)], [*(r[0] - 1 for r in ranges), _LAST_CODE]
        ranges = [(low, high) for low, high in zip(lows, highs, strict=True) if low <= high]
    return OneOf(tuple(ranges))


T = TypeVar("T")


class TooIntricate(Exception):
    """The comparison has used up its steps."""


class _Runs(NamedTuple, Generic[T]):
    """A pattern, cut at its stars. With no star, it is all `first`, and `last` is None."""

    first: Sequence[T]
    between: Sequence[Sequence[T]]
    last: Sequence[T] | None


def _runs(items: Iterable[T]) -> _Runs[T]:
    runs: list[list[T]] = [[]]
    for item in items:
        if item == STAR:
            runs.append([])
        else:
            runs[-1].append(item)
    return _Runs(runs[0], [run for run in runs[1:-1] if run], runs[-1] if runs[1:] else None)


def _intersect(one: _Runs[T], other: _Runs[T], meet: Callable[[T, T], bool]) -> bool:
    """Whether some sequence fits both patterns."""
    if one.last is None:
        one, other = other, one
    if one.last is None:
        return len(one.first) == len(other.first) and all(map(meet, one.first, other.first))
    if other.last is not None:  # The stars of each take in all that lies between the other's ends.
        ends = map(meet, reversed(one.last), reversed(other.last))
        return all(ends) and all(map(meet, one.first, other.first))
    text, at = other.first, len(one.first)
    end = len(text) - len(one.last)
    if at > end or not all(map(meet, reversed(one.last), reversed(text))):
        return False
    if not all(map(meet, one.first, text)):
        return False
    for run in one.between:  # The first place where a run fits leaves most room for the rest.
        while at + len(run) <= end and not all(meet(r, text[at + n]) for n, r in enumerate(run)):
            at += 1
        at += len(run)
        if at > end:
            return False
    return True


class _Path(NamedTuple):
    as_named: _Runs[str]
    as_folder: _Runs[str]
    last_name: str
    is_folder: bool
    plain_folders: list[str]


class Comparison:
    """Compares globs in counted steps. A step compares two paths, two names or two tokens."""

    def __init__(self, most_steps: int | None = None) -> None:
        self._steps_left = float("inf") if most_steps is None else most_steps
        self._known: dict[tuple[str, str], bool] = {}
        self._paths: dict[str, _Path] = {}
        self._stays_a_file: dict[str, dict[str, bool]] = {}
        """By a wanted path's last name: whether it means a file beside each held file."""
        self._names: dict[str, list[_Runs[Token]]] = {}

    def covers(self, pattern: Sequence[str], file: Sequence[str]) -> bool:
        return _intersect(_runs([*pattern, STAR]), _runs(file), self._names_meet)

    def overlapping(self, held: Sequence[str], path: str, but: Container[str]) -> Iterator[str]:
        one = self._path(path)
        self._count(len(held))
        # Most pairs mean files whose names end differently, so that much is asked once.
        stays_a_file = self._stays_a_file.setdefault("" if one.is_folder else one.last_name, {})
        ends_apart: dict[str, bool] = {}
        for each in held:
            other = self._paths.get(each) or self._path(each)
            if each not in stays_a_file:
                stays_a_file[each] = not other.is_folder and self._reach(one, other) is one.as_named
            if stays_a_file[each]:
                if (name := other.last_name) not in ends_apart:
                    is_file = self._reach(other, one) is other.as_named
                    ends_apart[name] = is_file and not self._names_meet(one.last_name, name)
                if ends_apart[name]:
                    continue
            reaches = (self._reach(one, other), self._reach(other, one))
            if each not in but and _intersect(*reaches, self._names_meet):
                yield each

    def _reach(self, path: _Path, other: _Path) -> _Runs[str]:
        """What a path covers.

        A name with an extension is a file, or `**/*.py` would overlap `README.md`. It is a folder
        after all if it ends in a slash, or if `other` names a folder that it matches.
        """
        if path.is_folder:
            return path.as_folder
        for name in other.plain_folders:
            if self._names_meet(path.last_name, name):
                return path.as_folder
        return path.as_named

    def _path(self, text: str) -> _Path:
        if text not in self._paths:
            *folders, last = parts = names.fold(text).rstrip("/").split("/")
            self._count(len(parts) + len(text) // 4)
            is_folder = text.endswith("/") or "." not in last[1:]
            plain = [name for name in folders if self._is_plain(name)]
            self._paths[text] = _Path(_runs(parts), _runs([*parts, STAR]), last, is_folder, plain)
        return self._paths[text]

    def _count(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooIntricate

    def _names_meet(self, one: str, other: str) -> bool:
        self._count(1)
        if (known := self._known.get((one, other))) is None:
            known = self._known[one, other] = one == other or self._compare_names(one, other)
        return known

    def _is_plain(self, name: str) -> bool:
        return not _is_wild(name) or is_plain(name)

    def _compare_names(self, one: str, other: str) -> bool:
        self._count(4)
        for name in (one, other):
            if name not in self._names:
                self._count(len(name))
                self._names[name] = [_runs(parse) for parse in parses(name)]
        pairs = ((a, b) for a in self._names[one] for b in self._names[other])
        return any(_intersect(a, b, self._tokens_meet) for a, b in pairs)

    def _tokens_meet(self, one: Token, other: Token) -> bool:
        self._count(size(one) * 2 + size(other) * 2 - 3)
        return meet(one, other)


class FnmatchComparison(Comparison):
    """Globs as revision 1 reads them: as `fnmatch` does, with no escapes and no bound."""

    def __init__(self) -> None:
        super().__init__()
        self._split = cache(lambda name: _runs(_split(name)))
        self._sets_meet = cache(_sets_meet)

    def _is_plain(self, name: str) -> bool:
        return not _is_wild(name)

    def _compare_names(self, one: str, other: str) -> bool:
        if _is_wild(one) and _is_wild(other):
            return _intersect(self._split(one), self._split(other), self._sets_meet)
        pattern, name = (one, other) if _is_wild(one) else (other, one)
        return _is_wild(pattern) and fnmatchcase(name, pattern)


def _is_wild(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name


def _split(name: str) -> Iterator[str]:
    """Split a name into characters and `[…]` sets."""
    start = 0
    while start < len(name):
        first = start + 1 + name.startswith("[!", start)
        end = max(name.find("]", first + 1), start) if name[start] == "[" else start
        yield STAR if name[start] == "*" else name[start : end + 1]
        start = end + 1


def _sets_meet(one: str, other: str) -> bool:
    if len(one) == len(other) == 1:
        return one == other or "?" in (one, other)
    # Where two sets meet, they do so at the end of a range or next to one.
    codes = {ord(end) + step for end in one + other for step in (-1, 0, 1)}
    candidates = (chr(code) for code in codes if 0 < code < 0x110000)
    return any(fnmatchcase(each, one) and fnmatchcase(each, other) for each in candidates)


_WILD = re.compile(r"[*?\[\\]")
_ESCAPE = re.compile(r"\\([\\*?\[\]{}()!:, ])")
_NOT_HONOURED = {
    r"\\": "has a backslash that escapes nothing. Put / between folders",
    r"[\x00-\x1f\x7f]": "has a control character. Give each path by itself, or write ? for it",
    r"^!": "is an exception, and a claim has none. Name what you do want",
    r"^:[(!^/]": "is a pathspec of git's. Write a plain glob",
    r"\{[^{}]*(,|\.\.)[^{}]*\}": "has a choice in braces. Give each path by itself",
    r"[@+!?*]\([^()]*\||[@+!]\(": "is an extended glob. Give each path by itself",
    r"\[:[a-z]+:\]": "has a named class. Write a range, such as [a-z]",
    r"[^/]\*\*|\*\*[^/]": "has ** within a name. For any depth, write it as in src/**/*.py",
    r"(^|/)\.git(/|$)": "is git's own, and no file of the project",
}


def tidy(path: str) -> str | None:
    """Normalize a path from the project's root, which itself is `**`.

    None if it leaves the project.
    """
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts or "\0" in path:
        return None
    return "/".join(parts) + "/" * path.endswith("/") if parts else "**"


def identity(path: str) -> str:
    """Return a key that is equal for two spellings of one claimed path."""
    return names.fold(path).rstrip("/")


def unescaped(path: str) -> str:
    return _ESCAPE.sub(r"\1", path)


def problem(path: str) -> str | None:
    """Why a claim on `path` would not cover what its writer means, and what to write instead."""
    bare = _ESCAPE.sub("_", identity(path))
    if found := next((why for sign, why in _NOT_HONOURED.items() if re.search(sign, bare)), None):
        return found
    if any(OneOf(()) in parses(name)[0] for name in identity(path).split("/")):
        return "has a set that no character fits. Write a range from low to high, as in [a-z]"
    return None


def covers(pattern: str, file: str) -> bool:
    """Whether `pattern` covers `file`, whose name is taken literally."""
    pattern, file = identity(pattern), identity(file)
    if not f"{file}/".startswith(plain_start(pattern)):
        return False
    return Comparison().covers(pattern.split("/"), escaped(file).split("/"))


def overlapping(held: Iterable[str], wanted: Iterable[str], comparison: Comparison) -> set[str]:
    """Those of `held` that share a file with any of `wanted`. It may raise TooIntricate."""
    by_start: dict[str, list[str]] = {}
    for path in sorted(set(held)):
        by_start.setdefault(plain_start(identity(path)), []).append(path)
    starts, found = sorted(by_start), set[str]()
    for path in wanted:
        for start in filter(by_start.__contains__, _along(plain_start(identity(path)), starts)):
            found.update(comparison.overlapping(by_start[start], path, found))
    return found


def plain_start(path: str) -> str:
    """Two paths can overlap only if this much of one begins this much of the other."""
    return _WILD.split(path, 1)[0]


def _along(start: str, starts: list[str]) -> Iterator[str]:
    """What `start` begins with, and those of the sorted `starts` that begin with it."""
    yield from (start[:length] for length in range(len(start)))
    for at in range(bisect_left(starts, start), len(starts)):
        if not starts[at].startswith(start):
            return
        yield starts[at]
