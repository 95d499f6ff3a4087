"""Which views to render."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.core import names, shipped
from ledger.core.receipt import Change
from ledger.core.state import State
from ledger.model import cites

Files = dict[str, bytes | None]
"""Content by path. None stands for a file that should not exist."""


def affected(state: State, changes: Iterable[Change]) -> Files:
    """The views that show what changed, or what went stale by it."""
    by_type: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        for name in (change.subject, *cites.made_stale(state, change)):
            by_type[names.type_of(name)].add(name)
    files: Files = {}
    for type_, subjects in by_type.items():
        files |= _render(state, type_, subjects)
    return files


def everything(state: State) -> dict[str, bytes]:
    files: Files = {}
    for type_ in shipped.module_names("views"):
        files |= _render(state, type_, None)
    return {path: content for path, content in files.items() if content is not None}


def _render(state: State, type_: str, changed: set[str] | None) -> Files:
    module = shipped.module("views", type_)
    return module.render(state, changed) if module and hasattr(module, "render") else {}
