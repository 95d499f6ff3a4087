"""Split text into the terms that SQLite's full-text search indexes and matches."""

import re
import unicodedata

_UNSPACED = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_MOST_TERMS = 32


def _pieces(text: str) -> list[str]:
    """Split into spaced text at even indexes, and unspaced runs or emoji at odd ones."""
    if text.isascii():
        return [text]
    return re.split(f"([{_UNSPACED}]+|[{_EMOJI}])", unicodedata.normalize("NFKC", text))


def _token(piece: str) -> str:
    """Spell out an emoji, which the tokenizer would drop."""
    return piece if piece[0].isalnum() else f"emoji{ord(piece[0])}"


def indexed(text: str) -> str:
    """Convert text for the index.

    Each character starts one pair, so that it can be found alone as a prefix.
    """
    return " ".join(
        " ".join(_token(piece[n : n + 2]) for n in range(len(piece))) if place % 2 else piece
        for place, piece in enumerate(_pieces(text))
    )


def _joins(character: str) -> bool:
    """Whether a character continues a phrase: `db-2.internal` is one, `redis,cache` is two."""
    return character in "._-'" or unicodedata.category(character)[0] in "LNM"


def terms(query: str) -> list[str]:
    """Split a query into terms, each quoted so that nothing is read as FTS5 syntax."""
    found = []
    for place, piece in enumerate(_pieces(query)):
        if place % 2 == 0:
            plain = "".join(c if _joins(c) else " " for c in piece)
            found += [f'"{word}"' for word in plain.split() if any(map(str.isalnum, word))]
        elif len(piece) == 1:
            found.append(f'"{_token(piece)}"*')
        else:
            found += [f'"{_token(piece[n : n + 2])}"' for n in range(len(piece) - 1)]
    return list(dict.fromkeys(found))[:_MOST_TERMS]
