"""Cites record the version of a subject that something depends on.

They are the only kind of dependency. Staleness is computed when asked for, and never stored.
"""

from collections.abc import Iterable, Mapping

from ledger.kernel.entry import Change
from ledger.kernel.model.tagging import citing
from ledger.kernel.state import State, Subject


def holds(state: State, subject: str, version: int) -> bool:
    cited = state.get(subject)
    return cited is not None and cited.meaning_version <= version <= cited.version


def moved(state: State, cites: Mapping[str, int] | None) -> list[str]:
    """Return the cited subjects whose meaning has changed since the cited version."""
    if not cites:
        return []
    return sorted(name for name, seen in cites.items() if not holds(state, name, seen))


def current(state: State, subjects: Iterable[str]) -> dict[str, int]:
    """Cites of `subjects` as they are now. One that does not exist is at version 0."""
    return {name: found.version if (found := state.get(name)) else 0 for name in subjects}


def dependants(state: State, subject: str) -> Iterable[Subject]:
    return state.tagged(citing(subject))


def made_stale(state: State, change: Change) -> list[str]:
    """The subjects whose cites `change` has outdated."""
    if change.minor or change.version == 1:
        return []
    return [subject.subject for subject in dependants(state, change.subject)]
