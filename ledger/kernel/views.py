"""Render the files of `state/` from the state, in the JSON and Markdown shapes that they share.

A feature's `views` has `render(state, changed)`, which returns every file that a change to one of
its subjects can alter. `changed` lists those subjects, or is None for "all of them".
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from itertools import chain, islice

from ledger.kernel import features, limits, names
from ledger.kernel.entry import Change
from ledger.kernel.model import cites
from ledger.kernel.state import State, Subject
from ledger.kernel.text import printable
from ledger.kernel.values import Json, JsonObject, encode

Files = dict[str, bytes | None]
"""Content by path. None stands for a file that should not exist."""


def affected(state: State, changes: Iterable[Change]) -> Files:
    """The views that show what changed, or what went stale by it."""
    changed: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        for name in (change.subject, *cites.made_stale(state, change)):
            for package in features.listing("views", names.type_of(name)):
                changed[package].add(name)
    return _render(state, changed)


def everything(state: State) -> dict[str, bytes]:
    files = _render(state, dict.fromkeys(features.having("views")))
    return {path: content for path, content in files.items() if content is not None}


def _render(state: State, changed: Mapping[str, set[str] | None]) -> Files:
    """`changed` has each feature to ask, with its changed subjects, or None for all."""
    files: Files = {}
    for package, subjects in changed.items():
        if views := features.module(package, "views"):
            files |= views.render(state, subjects)
    return files


def of_type(type_: str, changed: set[str]) -> set[str]:
    return {subject for subject in changed if names.type_of(subject) == type_}


NOTICE = "_generated"


def row(name: str, fields: JsonObject) -> bytes:
    return f"    {encode(name)}: {_indented(fields, '    ')}".encode()


def _indented(value: Json, margin: str) -> str:
    """What `json.dumps(indent=2)` gives. That is pure Python, and takes three times as long."""
    if value is None:
        return "null"
    if type(value) is int:
        return str(value)
    if not (value and isinstance(value, dict | list)):
        return encode(value)
    inner = margin + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{encode(key)}: {_indented(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    return "[\n" + ",\n".join([inner + _indented(item, inner) for item in value]) + f"\n{margin}]"


def json_view(section: str, rows: Iterable[bytes], command: str) -> bytes:
    notice = f"Generated from log/ by git-ledger. Do not edit. To change it: ledger {command}"
    text, separator = BytesIO(), b"\n"
    text.write(f'{{\n  "{NOTICE}": {encode(notice)},\n  "{section}": {{'.encode())
    remaining = iter(rows)
    while some := list(islice(remaining, 1000)):  # A large plan is then in memory only once.
        text.write(separator + b",\n".join(some))
        separator = b",\n"
    text.write(b"}\n}\n" if separator == b"\n" else b"\n  }\n}\n")
    return text.getvalue()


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


def path_of(seat: str, file: str) -> str:
    return f"state/seats/{seat}/{file}"


def notice(command: str) -> str:
    return f"<!-- Generated from log/. Do not edit. To change it: ledger {command} -->\n"


def item(text: str) -> str:
    """Format `text` as one list item, indented so that no line of it can start another."""
    first, *rest = printable(text).split("\n")
    return "".join([f"- {first}\n", *(f"  {line}\n" if line else "\n" for line in rest)])
