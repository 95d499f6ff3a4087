"""Whether an agent may write a file: one that is the ledger's own, or another seat's claim."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path

from ledger.kernel import layout, names
from ledger.kernel.state import State
from ledger.storage.replica import clock, cutover_list, location
from ledger.storage.replica.replica import Replica

_INSTEAD = {
    "state/current.json": 'ledger seat place NAME MACHINE --expect VERSION --why "…"',
    "state/goal.json": 'ledger goal set NAME TITLE --expect VERSION --why "…"',
    "state/task-plan.json": "ledger task add|update|claim|done NAME",
    "state/current-task.json": 'ledger task prove NAME "what is proven" --next "the next step"',
    "memory.md": 'ledger remember "…"',
    "session-state.md": 'ledger checkpoint "…"',
    "state/approvals.json": "ledger approval --help",
    "state/claims.json": "ledger claim take|release PATH",
    "state/effects.json": "ledger effect --help",
    "state/messages.json": "ledger message --help",
    "state/wakes.json": "ledger wake --help",
    layout.RECORDS: "ledger record add FILE",
}
_VIEW_OF = {
    "seats": "state/current.json",
    "goals": "state/goal.json",
    "tasks": "state/task-plan.json",
    "current-tasks": "state/current-task.json",
}


def protected(paths: list[str]) -> str | None:
    """In any ledger, and without opening it."""
    return next(filter(None, (_protected(Path(path)) for path in paths)), None)


def _protected(path: Path) -> str | None:
    for root in path.parents:
        inside = path.relative_to(root).as_posix().casefold()
        own = layout.is_protected(inside) or f"{inside}/".startswith(".git/ledger/")
        if own and "/cutover/edits/" not in inside and location.is_ledger(root):
            keys = (inside, inside.partition("/")[0], path.name.casefold())
            instead = next((_INSTEAD[k] for k in keys if k in _INSTEAD), "ledger submit --help")
            return (
                f"{path} is written by the ledger alone, and an edit of it changes no fact.\n"
                f"Use instead: {instead}"
            )
    return None


def objection(root: str, written: list[str], seat: str | None) -> str | None:
    """Why these files may not be written, where that takes the ledger to know."""
    paths = list(map(Path, written))
    with closing(Replica(Path(root))) as replica:
        claimed = partial(_claimed, paths=paths, seat=seat)
        return _copy(replica, paths) or replica.read(claimed, quietly=True)


def guarded(replica: Replica, state: State, seat: str | None) -> list[str]:
    """Pieces of text, one of which is in every path that this module could object to."""
    parts = [*(f"/{name}" for name in (*layout.PROTECTED, ".git/")), *cutover_list.listed(replica)]
    if state.count("claim:holding"):
        from ledger.features.claims import globs
        from ledger.features.claims import model as claims_model

        others = (each.path for each in claims_model.live(state, clock.now()) if each.seat != seat)
        parts += (f"/{globs.plain_start(globs.identity(path))}" for path in others)
    return parts


def _copy(replica: Replica, paths: list[Path]) -> str | None:
    known = {names.fold(path): copy for path, copy in cutover_list.listed(replica).items()}
    for path in paths:
        if copy := known.get(names.fold(str(path))):
            return (
                f"{path} is a copy of the ledger's state, and an edit of it changes no fact.\n"
                f"Use instead: {_INSTEAD[_VIEW_OF[copy['mapping']['holds']]]}"
            )
    return None


def _claimed(state: State, paths: list[Path], seat: str | None) -> str | None:
    if not state.count("claim:holding"):
        return None
    from ledger.features.claims import model as claims_model

    others = {each.path for each in claims_model.live(state, clock.now()) if each.seat != seat}
    for path in paths:
        if not any(_may_cover(pattern, path) for pattern in others):
            continue
        from ledger.features.claims import paths as holders
        from ledger.features.claims.rules import in_words, way_out

        if held := holders.claims_on_file(state, path, seat):
            return f"{path} is claimed: {in_words(held[0])}\n{way_out(held[0])}"
    return None


def _may_cover(pattern: str, path: Path) -> bool:
    """From any folder that has a `.git`. It spares most calls asking git for the project."""
    from ledger.features.claims import globs

    roots = (root for root in path.parents if os.path.lexists(root / ".git"))
    return any(globs.covers(pattern, path.relative_to(root).as_posix()) for root in roots)
