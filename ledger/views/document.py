"""The shape that JSON views share: a notice, then rows by name, one field a line."""

import json
from collections.abc import Callable, Iterable
from itertools import chain

from ledger.core import limits
from ledger.core.state import State, Subject
from ledger.core.values import JsonObject, encode

NOTICE = "_generated"
_indented = json.JSONEncoder(ensure_ascii=False, indent=2).encode


def row(name: str, fields: JsonObject) -> bytes:
    # The indenting encoder is pure Python, so it gets only the values that need it.
    lines = ",\n".join(
        f"{encode(field)}: "
        + (_indented(value) if value and isinstance(value, dict | list) else encode(value))
        for field, value in fields.items()
    )
    body = lines.replace("\n", "\n      ")
    return f"    {encode(name)}: {{\n      {body}\n    }}".encode()


def document(section: str, rows: Iterable[bytes], command: str) -> bytes:
    notice = f"Generated from log/ by git-ledger. Do not edit. To change it: ledger {command}"
    top = f'{{\n  "{NOTICE}": {encode(notice)},\n  "{section}": {{'.encode()
    body = b",\n".join(rows)
    return b"".join((top, b"\n", body, b"\n  }\n}\n")) if body else top + b"}\n}\n"


def listed(state: State, type_: str) -> list[Subject]:
    """Everything open by name, then the most recently finished, oldest first."""
    finished = state.tagged(f"{type_}:finished", limit=limits.FINISHED_ROWS, reverse=True)
    return [*state.tagged(f"{type_}:open"), *reversed(list(finished))]


def kept_rows(state: State, type_: str, fields: Callable[[Subject], JsonObject]) -> Iterable[bytes]:
    """The rows of `listed`, for a `fields` that reads only its subject and what that cites."""

    def render(subject: Subject) -> bytes:
        return row(subject.name, fields(subject))

    finished = state.rows(f"{type_}:finished", render, last=limits.FINISHED_ROWS)
    return chain(state.rows(f"{type_}:open", render), finished)
