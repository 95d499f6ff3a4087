"""Validate and normalise names, since a Mac's disk ignores letter case and Unicode form."""

import unicodedata
from functools import lru_cache

from ledger.kernel import limits
from ledger.kernel.errors import BadInput
from ledger.kernel.text import Words, one_line

HASHED_DIGITS = 12
RULE = "a name starts with a letter or digit, and goes on with those, '.', '_' and '-'"

INIT = "ledger.init"
UPGRADE = "ledger.upgrade"
REDACT = "redaction.add"
CLOSE = "ledger.close"
SUCCESSOR = "ledger/successor"
WRITER = "ledger/writer"
IDENTITY = "ledger/identity"
"""The kinds and subjects that the chain itself knows."""


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def is_name(text: str) -> bool:
    """Whether `text` has the shape of a name. Its letter case does not count."""
    if not text or len(text.encode(errors="replace")) > limits.NAME_BYTES:
        return False
    rest = text.replace(".", "").replace("_", "").replace("-", "")
    return text[0].isalnum() and (rest.isalnum() or all(map(_continues_name, rest)))


def _continues_name(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character).startswith("M")


@lru_cache(256)
def name(text: str, role: str = "name") -> str:
    """Return `text` normalised. An error calls it by its `role`, such as "actor"."""
    folded = fold(text.strip())
    if not is_name(folded):
        raise BadInput(
            Words(
                "the {role} '{text}' is not usable: {rule}, up to {most} bytes",
                role=role,
                text=one_line(text, 60),
                rule=RULE,
                most=limits.NAME_BYTES,
            )
        )
    return folded


def nearest_name(text: str) -> str:
    """A name made from any text, such as a host name or another tool's id. May be empty."""
    kept = "".join(c if c in "._-" or _continues_name(c) else "-" for c in fold(text.strip()))
    while kept and not kept[0].isalnum():
        kept = kept[1:]
    return kept.encode()[: limits.NAME_BYTES].decode(errors="ignore").rstrip("-")


def subject(text: str) -> str:
    """Validate and normalise a `type/name`."""
    type_, slash, rest = text.partition("/")
    if not slash:
        raise BadInput(
            f"the subject '{one_line(text, 60)}' needs a type: write type/name, as in task/deploy"
        )
    return f"{name(type_, 'subject type')}/{name(rest, 'subject name')}"


def bare(type_: str, text: str) -> str:
    """Strip the known type from a name that was given as `type/name`. It is not validated."""
    return fold(text).removeprefix(f"{type_}/")


def bare_name(type_: str, text: str) -> str:
    return name(bare(type_, text), f"{type_} name")


def subject_of(type_: str, text: str) -> str:
    return f"{type_}/{bare_name(type_, text)}"


def type_of(subject: str) -> str:
    return subject.partition("/")[0]


def name_of(subject: str) -> str:
    return subject.partition("/")[2]


def hashed(text: str) -> str:
    """Derive a name from a hash, for something that has none. The same words give the same name."""
    from hashlib import sha256

    return sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:HASHED_DIGITS]
