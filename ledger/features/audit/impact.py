"""`impact`: what depends on a subject, directly or through others."""

from collections import deque
from collections.abc import Iterator

from ledger.features.audit.changes import rests_on
from ledger.features.beliefs import model as belief
from ledger.features.beliefs.model import Support
from ledger.features.plan import model as task
from ledger.features.seats import activity
from ledger.kernel import moments, names
from ledger.kernel.model import cites, machine
from ledger.kernel.state import Subject, steps
from ledger.kernel.text import one_line, shown, table
from ledger.kernel.values import JsonObject
from ledger.service import extension_points, past, queries
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    AT,
    FRESH,
    argument,
    option,
)
from ledger.service.table import operation
from ledger.storage.index.index import Index
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

_KNOWS = {
    "read": "has read the change",
    "unread": "has YET TO READ the change",
    "allowed": "was allowed the old value",
}


def dependants(state: Reader, text: str) -> list[JsonObject]:
    """List the subjects that depend on one, nearest first and each once."""
    root = queries.existing(state, text)
    dependencies = _Dependencies(state, root)
    rows, seen, waiting = [], {root.subject}, deque([(root.subject, 1)])
    while waiting:
        via, depth = waiting.popleft()
        for link, each in dependencies.onto(via):
            if each.subject not in seen:
                seen.add(each.subject)
                waiting.append((each.subject, depth + 1))
                where = {"subject": each.subject, "depth": depth, "link": link, "via": via}
                rows.append(where | dependencies.standing(each, via))
    return rows


def finished(state: Reader, text: str) -> list[JsonObject]:
    """List the done tasks that cited a subject, and the tasks whose proof does. Newest first."""
    root = queries.existing(state, text).subject
    return [
        _row(state, each.subject, "rested", root, cited[root], each.fields.get("owner"))
        | {"title": each.fields["title"], "status": each.fields["status"]}
        for each in state.tagged(task.rested_on(root), reverse=True)
        for cited in [each.fields.get("cites", {}) | each.fields.get("proof_cites", {})]
    ]


def holders(client: Client, state: Reader, text: str) -> list[JsonObject]:
    """List the seats that this clone has shown a subject, and who still has its old values."""
    root = queries.existing(state, text).subject
    gate = extension_points.gate()
    held = gate.holders(client, state, root).items()
    return [_row(state, f"seat/{seat}", "holds", root, seen, seat) for seat, seen in held] + [
        _row(state, f"seat/{row['owner']}", row["link"], root, row["version"], None) | row
        for row in gate.old_values_in_use(client, state, root)
    ]


def who_knows(client: Client, state: Index, text: str) -> list[JsonObject]:
    """After a change: whether each seat of the fleet has read it, and how old that knowledge is."""
    root = queries.existing(state, text)
    change = next(
        s.entry
        for s in steps(state, root.subject)
        if s.after and s.after.version == root.meaning_version
    )
    uses = extension_points.gate().allowances_of(client, state, root.subject)
    allowed = {each["seat"] for each in uses if each.get("version", 0) >= root.meaning_version}
    rows = []
    for seat, found in activity.everyone(client, state).items() if root.meaning_version > 1 else ():
        latest = next(iter(found.reports), None)
        as_of = latest and moments.from_seconds(latest.as_of)
        is_read = found.knows(root.subject, root.meaning_version) or change.intent.actor == seat
        knows = "allowed" if seat in allowed else "read" if is_read else "unread"
        where = latest.machine if latest else machine.machine_of(state, seat)
        age = f"as of {clock.relative(as_of)}" if as_of else "nothing has been heard of it"
        text = f"{seat}{f' on {where}' if where else ''} {_KNOWS[knows]} ({age})"
        row = _row(state, f"seat/{seat}", "knows", root.subject, root.version, seat)
        rows.append(row | {"knows": knows, "machine": where, "as_of": as_of, "text": text})
    return rows


def _row(
    state: Reader, subject: str, link: str, via: str, version: int, owner: str | None
) -> JsonObject:
    where = {"subject": subject, "depth": 1, "link": link, "via": via, "version": version}
    stale = cites.moved(state, {via: version})
    return where | {"stale": stale, "would_go_stale": False, "owner": owner, "title": None}


class _Dependencies:
    """The links between subjects, and what a change of `root` would do to each."""

    def __init__(self, state: Reader, root: Subject) -> None:
        self._state, self._root = state, root.subject
        self._now, self._supposed = Support(state), Support(state)
        self._supposed.know(
            root._replace(version=root.version + 1, meaning_version=root.version + 1)
        )

    def onto(self, subject: str) -> Iterator[tuple[str, Subject]]:
        yield from (("cites", each) for each in cites.dependants(self._state, subject))
        yield from (("cites", each) for each in belief.resting_on(self._state, subject))
        if subject.startswith("task/"):
            later = self._state.tagged(task.following(names.name_of(subject)))
            yield from (("after", each) for each in later)

    def standing(self, dependant: Subject, via: str) -> JsonObject:
        """Say whether a dependant is stale, and whether a change of the root would make it so.

        A belief holds while any one justification does, and is lost with the beliefs that it needs.
        """
        name, fields = dependant.subject, dependant.fields
        cited = rests_on(fields)
        stale, would_go = cites.moved(self._state, cited), self._root in cited
        if belief.is_belief(name):
            fallen = [each for each in cited if not self._now.stands(each, cited[each])]
            stale = [] if self._now.is_sound(name) else fallen
            would_go = not self._supposed.is_sound(name)
        return {
            "version": cited.get(via),
            "stale": stale,
            "would_go_stale": would_go,
            "owner": fields.get("owner") or fields.get("seat"),
            "title": fields.get("title") or fields.get("text") or fields.get("chose"),
        }


@operation(
    argument("SUBJECT"),
    option(
        "--all",
        "In --json too: finished work, and the seats here that hold a value of it.",
        dest="everything",
    ),
    AT,
    FRESH,
)
def impact(client: Client, subject: str, everything: bool, at: str | None) -> Answer:
    """Show what depends on a subject, what rested on it, and who has read its last change.

    $ ledger impact goal/launch
    """
    rows = past.read(client, at, lambda state: dependants(state, subject))

    def with_the_rest() -> list[JsonObject]:
        done = past.read(client, at, lambda state: finished(state, subject))
        listed = {row["subject"] for row in rows}
        held = [] if at else client.read(lambda state: holders(client, state, subject))
        held += [] if at else client.read(lambda state: who_knows(client, state, subject))
        return [*rows, *(row for row in done if row["subject"] not in listed), *held]

    def in_words() -> str:
        headings = ("SUBJECT", "DEPENDS ON", "IF IT CHANGES", "OWNER", "TITLE")
        every = with_the_rest()
        depends = [_cells(row) for row in every if row["link"] != "holds" and "text" not in row]
        nothing = "No work cites it." if any("text" in r for r in every) else "Nothing rests on it."
        lines = [table(headings, depends) if depends else nothing]
        lines += [
            f"{row['owner']}, on this machine, holds version {row['version']}"
            + (", which is OUT OF DATE." if row["stale"] else ".")
            for row in every
            if row["link"] == "holds"
        ]
        return "\n".join([*lines, *(one_line(row["text"]) for row in every if "text" in row)])

    return Answer(with_the_rest if everything else rows, in_words)


def _cells(row: JsonObject) -> list[object]:
    cited = row["link"] != "after"
    if row["link"] == "rested":
        moved = "on an old value" if row["stale"] else "on this value"
        said = f"was {'done' if row['status'] == 'done' else 'proved'} {moved}"
        return [
            row["subject"],
            f"{row['via']}@{row['version']}",
            said,
            row["owner"],
            shown(row["title"]),
        ]
    effect = "goes stale" if row["would_go_stale"] else "is worth a look"
    return [
        row["subject"],
        f"{row['via']}@{row['version']}" if cited else f"after {row['via']}",
        "is stale already" if row["stale"] else effect,
        row["owner"],
        row["title"] and shown(row["title"]),
    ]
