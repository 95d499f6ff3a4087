"""What a new memory comes close to: a standing fact, or another seat's shared memory."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ledger.features.memory import model, tokenizer
from ledger.kernel import names
from ledger.kernel.state import Subject
from ledger.kernel.text import quoted
from ledger.storage.index.reader import Reader

_FACTS_PER_WORD = 50
_MOST_WORDS = 60
_NEWEST_SHARED = 100
_SHARE_OF_WORDS = 0.6
_MOST_WARNINGS = 3
_COMMON = frozenset(
    ("the", "a", "an", "is", "are", "was", "to", "of", "in", "on", "at", "it", "and", "for")
)


def warnings(state: Reader, seat: str, subject: str, text: str, cited: Iterable[str]) -> list[str]:
    """A fact that the memory cites needs none: the memory goes stale when that moves."""
    name = names.name_of(subject).partition(".")[2]
    about = names.fold(text if model.is_made_up(name) else f"{name} {text}")
    facts = [each for each in _facts(state, about) if each.subject not in cited]
    shared = (each for each in _shared(state, _words(text)) if each.fields["seat"] != seat)
    return [
        *map(_of_fact, facts[:_MOST_WARNINGS]),
        *map(_of_memory, islice(shared, _MOST_WARNINGS)),
    ]


def _of_fact(fact: Subject) -> str:
    return (
        f"{fact.subject} = {quoted(fact.fields['value'])} stands, and outranks any memory. "
        "If it is wrong, change it: ledger fact set. If the memory rests on it, add "
        f"--cite {fact.subject}"
    )


def _of_memory(other: Subject) -> str:
    return (
        f"{other.fields['seat']} shares a close memory, {other.subject}: "
        f"{quoted(other.fields['text'])}. If the two disagree, settle it as a fact: ledger fact set"
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", tokenizer.indexed(names.fold(text)))) - _COMMON


def _facts(state: Reader, text: str) -> list[Subject]:
    """Those with every word of their name in `text`. Each is found by its first word."""
    words = _words(text)
    starts = sorted(words, key=text.find)[:_MOST_WORDS]
    found = {
        f.subject: f for word in starts for f in state.subjects(f"fact/{word}", _FACTS_PER_WORD)
    }

    def is_named(fact: Subject) -> bool:
        parts = re.split("[._-]+", fact.name)
        return all(part in (words if part.isascii() else text) for part in parts if part)

    return [each for each in found.values() if "value" in each.fields and is_named(each)]


def _shared(state: Reader, words: set[str]) -> Iterator[Subject]:
    for queue in model.queues(state, model.SHARED):
        for each in state.tagged(queue, limit=_NEWEST_SHARED, reverse=True):
            theirs = _words(each.fields["text"])
            if len(words & theirs) >= max(2, _SHARE_OF_WORDS * max(len(words), len(theirs))):
                yield each
