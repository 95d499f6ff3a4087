"""A redaction: the user's text of one entry is withdrawn, wherever the ledger has repeated it.

The log keeps its bytes. From the redaction on, the state holds the entries that it lists with that
text replaced, and is the fold of those. So no reader needs to know of redactions.

A feature's manifest lists under `text` the fields that hold users' text, at any depth of an
intent's data or of a subject. Names, such as a subject's or an actor's, are no text.
"""

import json
import re
from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from itertools import takewhile

from ledger.kernel import features, names
from ledger.kernel.entry import Entry
from ledger.kernel.intent import REDACTED, Intent
from ledger.kernel.model import record
from ledger.kernel.model.tagging import Tags, by_recency
from ledger.kernel.state import State, Subject
from ledger.kernel.values import Json, encode

WITHDRAWN = "[withdrawn]"
MADE = "redaction:made"
_FREE_FORM = ("value", "meta", "env")
"""Within these fields, keys and numbers are the user's too."""
_TERMS = "terms"
"""The ledger's quotation within an intent: what a signer agrees to."""
_DISTINCTIVE = 8
"""A shorter text could be anyone's, so it is followed only on the subjects that it was put in."""
_QUOTED_CHARACTERS = 1000


def tags(redaction: Subject) -> Tags:
    return {MADE: by_recency(redaction)}


def subject_of(seq: int) -> str:
    return f"redaction/{seq}"


def since(state: State, seq: int) -> list[Subject]:
    """The redactions made after entry `seq`, oldest first."""
    newest_first = state.tagged(MADE, reverse=True)
    return list(takewhile(lambda each: each.seq > seq, newest_first))[::-1]


def listed(made: list[Subject]) -> list[int]:
    """The entries that these redactions have rewritten."""
    return sorted({seq for each in made for seq in each.fields["entries"]})


def stub(seq: int) -> bytes:
    """What stands for the content of a record whose entry was redacted."""
    return f"This record, added by entry #{seq}, was withdrawn.\n".encode()


@lru_cache(64)
def text_fields(type_: str) -> frozenset[str]:
    if type_ == "policy":  # Its keys are any names, such as `name`, and rules read all of it.
        return frozenset()
    owners = (features.manifests()[package] for package in features.listing("types", type_))
    return frozenset(field for each in owners for field in each.get("text", ()))


def _plain(text: object) -> str:
    """Rules trim and fold some of what they keep."""
    return " ".join(names.fold(str(text)).split())


def texts(entry: Entry) -> list[str]:
    """What the user wrote in it. Nothing was made of a rejected intent, so all its data counts."""
    intent, found = entry.intent, [entry.intent.why or ""]

    class Collecting(_Rewriting):
        def leaf(self, value: Json) -> Json:
            found.append(str(value))
            return value

    data = intent.data
    if entry.receipt.accepted:
        own = {field: value for field, value in data.items() if field != _TERMS}
        Collecting().fields(own, text_fields(names.type_of(intent.subject)))
    else:
        Collecting().text(list(data.values()) if isinstance(data, dict) else data, False)
    return [each for each in dict.fromkeys(found) if each.strip() and each != WITHDRAWN]


class _Rewriting:
    """Walks a value, and puts `leaf` of each of the user's texts in its place."""

    def leaf(self, value: Json) -> Json:
        raise NotImplementedError

    def fields(self, value: Json, wanted: Set[str]) -> Json:
        if isinstance(value, list):
            return [self.fields(each, wanted) for each in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self.text(item, key in _FREE_FORM) if key in wanted else self.fields(item, wanted)
            for key, item in value.items()
        }

    def text(self, value: Json, is_free: bool) -> Json:
        if isinstance(value, list):
            return [self.text(each, is_free) for each in value]
        if isinstance(value, dict):
            return {
                self.leaf(key) if is_free else key: self.text(item, is_free or key in _FREE_FORM)
                for key, item in value.items()
            }
        is_text = isinstance(value, str) or (is_free and type(value) in (int, float))
        return self.leaf(value) if is_text else value


class _Withdrawing(_Rewriting):
    def __init__(self, withdrawn: Set[str], spared: Set[str], whole_only: bool) -> None:
        self._withdrawn, self._spared = withdrawn, spared
        self._long = [] if whole_only else [each for each in withdrawn if len(each) >= _DISTINCTIVE]

    def leaf(self, value: Json) -> Json:
        text = _plain(value)
        holds_one = text in self._withdrawn or any(each in text for each in self._long)
        return WITHDRAWN if holds_one and text not in self._spared else value


def without(entry: Entry, redacted: Entry, *, whole_only: bool = False) -> Entry:
    """`entry`, which is `redacted` or quotes it, without that one's text.

    What another entry's author typed is that entry's own text, and stays. With `whole_only`, so
    does a text that merely contains a withdrawn one.
    """
    intent, receipt, is_own = entry.intent, entry.receipt, entry.seq == redacted.seq
    spared = set() if is_own else set(map(_plain, texts(entry)))
    rewriting = _Withdrawing(set(map(_plain, texts(redacted))), spared, whole_only)
    if is_own:
        intent = intent._replace(why=intent.why and WITHDRAWN)
    if is_own and not receipt.accepted:
        intent = intent._replace(data={})
    else:
        wanted = text_fields(names.type_of(intent.subject))
        intent = intent._replace(data=rewriting.fields(intent.data, wanted))
    if not receipt.accepted:
        receipt = receipt._replace(message=WITHDRAWN)
        intent = intent._replace(refused=intent.refused and intent.refused | {"message": WITHDRAWN})
    changes = (
        each._replace(set=rewriting.fields(each.set, text_fields(names.type_of(each.subject))))
        for each in receipt.changes
    )
    entry = entry._replace(
        intent=_marked(intent, entry.intent), receipt=receipt._replace(changes=tuple(changes))
    )
    return entry._replace(line=encode(entry.to_json()).encode())


def _marked(intent: Intent, before: Intent) -> Intent:
    return intent if intent == before else intent._replace(rewritten=before.rewritten or REDACTED)


def quoting(state: State, redacted: Entry) -> Iterator[int]:
    """The later entries in which the ledger has repeated its text."""
    written = texts(redacted)
    subjects = {redacted.intent.subject, *(each.subject for each in redacted.receipt.changes)}
    signs = {b'"status":"rejected"', *_starts(written)}
    for entry in state.entries_holding(signs, redacted.seq) if written else ():
        if not entry.receipt.accepted:
            message = entry.receipt.message or ""
            about = (*subjects, f"(#{redacted.seq})")
            is_related = entry.intent.subject in subjects or any(each in message for each in about)
            if any(_is_quoted(each, message, is_related) for each in written):
                yield entry.seq
            continue
        changed = {each.subject for each in entry.receipt.changes}
        is_related = bool(changed & subjects)
        may_quote = is_related or distinctive(written)
        # Elsewhere, only a whole copy is a quotation: someone else's sentence may share a word.
        if may_quote and without(entry, redacted, whole_only=not is_related)[:-1] != entry[:-1]:
            subjects |= changed
            yield entry.seq


def distinctive(written: list[str]) -> list[str]:
    return [each for each in written if len(_plain(each)) >= _DISTINCTIVE]


def repeating(
    state: State, redacted: list[Entry], read: Callable[[str], bytes | None]
) -> list[int]:
    """The entries that may still give away what these say, and need a redaction of their own.

    Their authors wrote the same words, their record holds them, or it is the output of a command
    among these. `read` gives the file at a path.
    """
    written = distinctive([text for entry in redacted for text in texts(entry)])
    found = {seq for entry in redacted for seq in _outputs(state, entry)}
    if plain := set(map(_plain, written)):
        found.update(_recording(state, written, read))
        found.update(
            entry.seq
            for entry in state.entries_holding(_starts(written), 0)
            if any(each in own for own in map(_plain, texts(entry)) for each in plain)
        )
    return sorted(found)


def _outputs(state: State, entry: Entry) -> Iterator[int]:
    """The records of what its command printed, which may be any part of that command."""
    data, named = entry.intent.data, list[Json]()
    if isinstance(data, dict) and "command" in data:
        ends = (each.intent.data for each in state.history(entry.intent.subject))
        named = [end.get(s) for end in ends if isinstance(end, dict) for s in ("stdout", "stderr")]
    elif isinstance(data, dict) and isinstance(data.get("check"), dict):
        named = [data["check"].get("output")]
    for each in filter(None, named):
        output = state.get(record.subject_of(str(each)))
        if output and not state.get(subject_of(output.created_seq)):
            yield output.created_seq


def _recording(
    state: State, written: list[str], read: Callable[[str], bytes | None]
) -> Iterator[int]:
    spellings = {
        spelling.encode()
        for each in map(str.strip, written)
        for spelling in (each, encode(each)[1:-1], json.dumps(each)[1:-1])
    }
    for entry in state.entries_holding({b'"path":"records/'}, 0):
        for fields in () if state.get(subject_of(entry.seq)) else record.added_by(entry):
            content = read(str(fields["path"])) or b""
            if any(each in content for each in spellings):
                yield entry.seq


def _starts(written: list[str]) -> set[bytes]:
    """How each text begins in a stored line."""
    spellings = (spelling for each in written for spelling in (each.strip(), _plain(each)))
    return {encode(each[:40])[1:-1].encode() for each in spellings}


def _is_quoted(text: str, message: str, is_related: bool) -> bool:
    """A message escapes and shortens what it quotes, so only letters and digits are compared."""
    own, said = (
        re.sub(r"\\+(?:u[0-9a-f]{4}|[nrt])|[\W_]", "", each)
        for each in (text[:_QUOTED_CHARACTERS], message)
    )
    if not is_related:
        return len(own) >= _DISTINCTIVE and own[: 2 * _DISTINCTIVE] in said
    pieces = (own[at : at + _DISTINCTIVE] for at in range(max(len(own) - _DISTINCTIVE, 0) + 1))
    return any(each in said for each in pieces)
