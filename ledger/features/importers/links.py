"""The links between a source's tasks: an order to import them in, and those that close a loop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

LOOP = "it would close a loop"


def untangle(
    after: dict[str, list[str]], parents: dict[str, str]
) -> tuple[list[str], list[tuple[str, str, str]]]:
    """Remove the links that close a loop. Returns an order to import in, and what was removed.

    A link to a task's own subtask goes without a word, since a parent waits for those anyway.
    """
    cut = [(n, "parent", p) for n, p in _in_order({n: [p] for n, p in parents.items()})[1]]
    for name, _, _ in cut:
        del parents[name]
    for name, others in after.items() if parents else ():
        cut += [(name, "after", each) for each in others if each in _above(name, parents)]
        line = set(_above(name, parents))
        others[:] = [e for e in others if e not in line and name not in _above(e, parents)]
    loops = _in_order(after)[1]
    while loops or (loops := _loop_through_parents(after, parents)):
        name, other = loops.pop()
        after[name].remove(other)
        cut.append((name, "after", other))
    first = {n: [parents[n], *others] if n in parents else others for n, others in after.items()}
    return _in_order(first)[0], sorted(cut)


def _above(name: str, parents: Mapping[str, str]) -> Iterator[str]:
    while name in parents:
        yield (name := parents[name])


def _loop_through_parents(
    after: Mapping[str, Sequence[str]], parents: Mapping[str, str]
) -> list[tuple[str, str]]:
    """One link of such a loop. A subtask starts after its parent could, and ends before it."""
    moments: TopologicalSorter[tuple[str, str]] = TopologicalSorter()
    for name, others in after.items() if parents else ():
        moments.add(("end", name), ("start", name))
        moments.add(("start", name), *(("end", each) for each in others))
    for name, parent in parents.items():
        moments.add(("start", name), ("start", parent))
        moments.add(("end", parent), ("end", name))
    try:
        moments.prepare()
    except CycleError as error:
        steps = pairwise(error.args[1])
        return [(b[1], a[1]) for a, b in steps if (a[0], b[0]) == ("end", "start")][:1]
    return []


def _in_order(after: Mapping[str, Sequence[str]]) -> tuple[list[str], list[tuple[str, str]]]:
    """The names in an order that can be imported, and the links that would close a loop.

    The source's order is kept as far as the links allow. Links to other names are passed over.
    """
    order: list[str] = []
    loops: list[tuple[str, str]] = []
    placed: dict[str, bool] = {}
    for first in after:
        path = [] if first in placed else [(first, iter(after[first]))]
        while path:
            name, earlier = path[-1]
            placed[name] = False
            for other in earlier:
                if other in after and other not in placed:
                    path.append((other, iter(after[other])))
                    break
                if placed.get(other) is False:
                    loops.append((name, other))
            else:
                placed[name] = True
                order.append(name)
                path.pop()
    return order, loops


class GrowingLinks:
    """The links of a history, in which a task may wait for one that comes later, or never."""

    def __init__(self, exists: Callable[[str], bool]) -> None:
        """`exists` says whether a task was in the ledger before this history."""
        self._exists = exists
        self._asked: dict[str, list[str]] = {}
        self._made: dict[str, list[str]] = {}
        self._awaited: dict[str, list[str]] = {}

    def ask(self, name: str, after: Sequence[str]) -> None:
        """Set a task's links. Those that can be made now are."""
        is_new, kept = name not in self._made, self._made.get(name, [])
        self._asked[name] = list(dict.fromkeys(after))
        self._made[name] = [other for other in kept if other in after]
        for other in self._asked[name]:
            if other not in self._made and self._exists(other):
                self._made[other] = []
            if other not in self._made:
                self._awaited.setdefault(other, []).append(name)
            elif other not in (name, *kept) and (is_new or not self._leads(other, name)):
                self._made[name].append(other)

    def arrived(self, name: str) -> list[str]:
        """Make the links that waited for a new task, and return the tasks that gain one."""
        gained = []
        for other in dict.fromkeys(self._awaited.pop(name, ())):
            if name in self._asked[other] and not self._leads(name, other):
                self._made[other].append(name)
                gained.append(other)
        return gained

    def after(self, name: str) -> list[str]:
        return [other for other in self._asked[name] if other in self._made[name]]

    def is_whole(self, name: str) -> bool:
        return len(self._made[name]) == len(self._asked[name])

    def unmade(self) -> Iterator[tuple[str, str, str]]:
        """Each link that is not made, and why."""
        for name, asked in self._asked.items():
            for other in (each for each in asked if each not in self._made[name]):
                is_there = other in self._made
                yield name, other, LOOP if is_there else "there is no such task"

    def _leads(self, start: str, goal: str) -> bool:
        seen, waiting = {start}, [start]
        while waiting and goal not in seen:
            fresh = [other for other in self._made[waiting.pop()] if other not in seen]
            seen.update(fresh)
            waiting += fresh
        return goal in seen
