"""`impact`: what rests on a subject, directly or through others."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property

from ledger.client import queries
from ledger.core.state import Subject
from ledger.core.values import JsonObject
from ledger.index.reader import Reader
from ledger.model import cites


def impact(state: Reader, text: str) -> list[JsonObject]:
    """Nearest first, each once. Those at depth 1 that cite it go stale when it changes."""
    root, links = queries.existing(state, text).subject, _Links(state)
    rows, seen, waiting = [], {root}, deque([(root, 1)])
    while waiting:
        via, depth = waiting.popleft()
        for link, each in links.onto(via):
            if each.subject not in seen:
                seen.add(each.subject)
                waiting.append((each.subject, depth + 1))
                where = {"subject": each.subject, "depth": depth, "link": link, "via": via}
                rows.append(where | _standing(state, each, via))
    return rows


def _standing(state: Reader, dependant: Subject, via: str) -> JsonObject:
    fields = dependant.fields
    cited = fields.get("cites", {})
    return {
        "version": cited.get(via),
        "stale": cites.moved(state, cited),
        "owner": fields.get("owner"),
        "title": fields.get("title") or fields.get("text") or fields.get("chose"),
    }


class _Links:
    def __init__(self, state: Reader) -> None:
        self._state = state

    def onto(self, subject: str) -> Iterator[tuple[str, Subject]]:
        yield from (("cites", each) for each in cites.dependants(self._state, subject))
        if subject.startswith("task/"):
            yield from (("after", each) for each in self._successors[subject])

    @cached_property
    def _successors(self) -> dict[str, list[Subject]]:
        found = defaultdict(list)
        for task in self._state.tagged("task:open"):
            for name in task.fields.get("after", ()):
                found[f"task/{name}"].append(task)
        return found
