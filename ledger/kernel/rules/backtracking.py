"""Finds the regular expressions that a short text can keep busy for hours.

A policy's expressions run under the writer's lock, on every machine. The usual mistake is a
repeated group that can divide one text in many ways, as `(\\w+\\s?)*` does. A group that repeats
and has a choice inside is therefore allowed only if a separator says where each round ends.

The answer is part of a verdict, so it must be the same on every Python. The parser of `re` is
private and may change, and this module has its own, for expressions that `re` has compiled.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ledger.kernel.values import Json

_FEW_ROUNDS = 8
_ESCAPE = r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|0[0-7]{0,2}|[0-7]{3}|[1-9][0-9]?|.)"
_TOKEN = re.compile(
    r"(?P<ignored>\(\?\#(?:\\.|[^)])*\)|\(\?[a-zL]+\))"
    r"|(?P<anchor>[$^]|\\[AbBzZ]|\(\?P=.*?\))"
    r"|(?P<open>\((?:\?(?:P<.*?>|<?[=!]|>|\(.*?\)|(?P<flags>[a-zL-]*):))?)"
    r"|(?P<repeat>[*+?]|\{(?!\})[0-9]*(?:,[0-9]*)?\})(?P<manner>[?+]?)"
    rf"|\[\^?\]?(?:\\.|[^\]])*\]|{_ESCAPE}|.",
    re.DOTALL,
)
_SPACE_OR_COMMENT = re.compile(r"(?:[ \t\n\r\v\f]|#(?:\\.|[^\n])*)*", re.DOTALL)


class _Node(NamedTuple):
    kind: Literal["literal", "class", "anchor", "repeat", "branch", "group", "other"]
    text: str = ""
    """A literal's character, a class's expression, or an anchor or backreference as written."""
    parts: "tuple[list[_Node], ...]" = ()
    rounds: tuple[float, float] = (1, 1)


def can_run_away(pattern: str) -> bool:
    flags = re.compile(pattern).flags
    tree = _joined(_Parser(pattern).alternatives(bool(flags & re.VERBOSE)))
    return any(
        _is_ambiguous(node.parts[0], flags & (re.ASCII | re.DOTALL) | re.IGNORECASE)
        for node in _walk(tree)
        if node.rounds[1] > _FEW_ROUNDS
    )


def patterns_in(schema: Json) -> Iterator[str]:
    """The expressions of a JSON Schema."""
    if isinstance(schema, dict):
        if isinstance(pattern := schema.get("pattern"), str):
            yield pattern
        if isinstance(by_pattern := schema.get("patternProperties"), dict):
            yield from by_pattern
        schema = [v for k, v in schema.items() if k not in ("const", "enum", "default", "examples")]
    for part in schema if isinstance(schema, list) else ():
        yield from patterns_in(part)


def _is_ambiguous(body: list[_Node], flags: int) -> bool:
    if not any(map(_is_a_choice, inside := list(_walk(body)))):
        return False
    singles = [_expression(node) for node in inside if node.kind in ("literal", "class")]
    while len(body) == 1 and body[0].kind == "group":
        body = body[0].parts[0]
    required = (node.text for node in body if node.kind == "literal")
    return not any(sum(bool(re.match(s, one, flags)) for s in singles) == 1 for one in required)


def _is_a_choice(node: _Node) -> bool:
    if node.kind == "branch":  # Words with different first letters leave no choice.
        firsts = {each[0].text for each in node.parts if each and each[0].kind == "literal"}
        return len(firsts) < len(node.parts)
    return node.rounds[0] != node.rounds[1]


def _walk(nodes: list[_Node]) -> Iterator[_Node]:
    for node in nodes:
        yield node
        for part in node.parts:
            yield from _walk(part)


def _expression(single: _Node) -> str:
    return re.escape(single.text) if single.kind == "literal" else single.text


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, 0

    def alternatives(self, verbose: bool) -> list[list[_Node]]:
        """Read up to the closing bracket, or the end."""
        found: list[list[list[_Node]]] = [[]]  # A repeat applies to the last of the inner lists.
        while (token := self._next(verbose)) and token[0] != ")":
            if token[0] == "|":
                found.append([])
            elif token["repeat"]:
                found[-1].append([_repeated(found[-1].pop(), token)])
            elif token["open"]:
                found[-1].append(self._group(token, verbose))
            elif not token["ignored"]:
                found[-1].append([_Node("anchor", token[0]) if token["anchor"] else _one(token[0])])
        return [[node for item in items for node in item] for items in found]

    def _next(self, verbose: bool) -> re.Match[str] | None:
        skipped = _SPACE_OR_COMMENT.match(self._pattern, self._at) if verbose else None
        token = _TOKEN.match(self._pattern, skipped.end() if skipped else self._at)
        self._at = token.end() if token else len(self._pattern)
        return token

    def _group(self, opening: re.Match[str], verbose: bool) -> list[_Node]:
        on, _, off = (opening["flags"] or "").partition("-")
        inside = self.alternatives((verbose or "x" in on) and "x" not in off)
        if opening[0] == "(?:":
            return _joined(inside)
        if opening[0].startswith("(?("):  # A condition picks one side, so it is no choice.
            return [_Node("other", parts=tuple(inside))]
        is_plain = opening[0] == "(" or opening[0].startswith("(?P") or opening["flags"]
        return [_Node("group" if is_plain else "other", parts=(_joined(inside),))]


def _repeated(body: list[_Node], token: re.Match[str]) -> _Node:
    if token["manner"] == "+":  # A possessive repeat gives nothing back.
        return _Node("other", parts=(body,))
    bounds = {"*": "0,", "+": "1,", "?": "0,1"}.get(token["repeat"], token["repeat"][1:-1])
    least, most = bounds.split(",")[0], bounds.split(",")[-1]
    return _Node("repeat", parts=(body,), rounds=(float(least or 0), float(most or "inf")))


def _one(text: str) -> _Node:
    """A character, a class of characters or a backreference, from how it is written."""
    if re.fullmatch(r"\\[1-9][0-9]?", text):
        return _Node("anchor", text)
    if alone := re.fullmatch(rf"\[({_ESCAPE}|[^\\])\]", text, re.DOTALL):
        text = alone[1]
    elif text == "." or text.startswith("["):
        return _Node("class", text)
    if re.fullmatch(r"\\[dDsSwW]", text):
        return _Node("class", text)
    is_coded = re.match(r"\\[0-9a-zA-Z]", text)
    return _Node("literal", text.encode().decode("unicode_escape") if is_coded else text[-1])


def _joined(options: list[list[_Node]]) -> list[_Node]:
    """Alternatives as `re` runs them: a shared start comes first, and `a|b` is the class `[ab]`."""
    if len(options) == 1:
        return options[0]
    shared: list[_Node] = []
    while all(each and not each[0].parts and each[0] == options[0][0] for each in options):
        shared.append(options[0][0])
        options = [each[1:] for each in options]
    if all(len(each) == 1 and _fits_in_a_class(each[0]) for each in options):
        return [*shared, _Node("class", "|".join(_expression(each[0]) for each in options))]
    return [*shared, _Node("branch", parts=tuple(options))]


def _fits_in_a_class(node: _Node) -> bool:
    is_listed = node.kind == "class" and node.text != "." and not node.text.startswith("[^")
    return is_listed or node.kind == "literal"
