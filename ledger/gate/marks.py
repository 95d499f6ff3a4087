"""Marking a replaced value with the value now, wherever the ledger shows someone's text."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from ledger.features.facts.matching import Mention, as_bytes
from ledger.features.facts.values import Values, parts_of
from ledger.kernel.text import first_lines
from ledger.kernel.values import Json
from ledger.service.answers import Answer
from ledger.service.client import Client

T = TypeVar("T")


def on_answer(client: Client, answer: Answer) -> Answer:
    """In its words at the end of the line, and in its JSON under `replaced`, in each row."""

    def using(work: Callable[[Values], T]) -> T:
        values = client.read(lambda state: Values.up_to(state, str(client.local)), quietly=True)
        with closing(values):
            return work(values)

    return answer._replace(
        value=None if answer.value is None else lambda: using(lambda v: _in_json(answer.json, v)),
        text=lambda: using(lambda values: _on_lines(answer.words, values)),
    )


def on_item(text: str, values: Values) -> str:
    """At its start, since a brief may cut its end."""
    found = _unmarked(text, values)
    return f"{_mark(found)} {text}" if found else text


def _unmarked(text: str, values: Values) -> list[Mention]:
    return [each for each in values.mentions(as_bytes(text), by_line=True) if not each.with_new]


def _in_words(mention: Mention) -> str:
    from ledger.gate import rows  # Most answers have nothing to mark.

    return f"{rows.old(mention.value)} is replaced: {mention.value.fact} {mention.value.now}"


def _mark(found: list[Mention]) -> str:
    return f"[{'; '.join(first_lines(list(dict.fromkeys(map(_in_words, found))), 3))}]"


def _on_lines(text: str, values: Values) -> str:
    lines, by_line = text.split("\n"), defaultdict(list)
    for each in _unmarked(text, values):
        by_line[each.line - 1].append(each)
    for number, found in by_line.items():
        lines[number] += f"  {_mark(found)}"
    return "\n".join(lines)


def _in_json(value: Json, values: Values) -> Json:
    def texts(part: Json) -> str:
        return " ".join(text for _, text in parts_of(part))

    def marked(row: Json) -> Json:
        found = isinstance(row, dict) and _unmarked(texts(row), values)
        told = {_in_words(each): each.value.fact for each in found or ()}
        replaced = [{"fact": fact, "text": text} for text, fact in told.items()]
        return row | {"replaced": replaced} if replaced else row

    if not (values.last_replaced and values.mentions(as_bytes(texts(value)))):
        return value
    return list(map(marked, value)) if isinstance(value, list) else marked(value)
