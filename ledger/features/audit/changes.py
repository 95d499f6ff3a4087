"""`diff`: how two versions of a subject differ, as rows and as text."""

from ledger.features.audit.search import subject_pattern
from ledger.kernel.entry import Entry
from ledger.kernel.model.policy import matches
from ledger.kernel.state import Subject
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import JsonObject, same
from ledger.service import past
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    POSITION,
    argument,
    option,
)
from ledger.service.past import At
from ledger.service.table import operation
from ledger.storage.index.reader import Reader


def field_changes(before: Subject | None, after: Subject | None) -> JsonObject:
    old, new = (subject.fields if subject else {} for subject in (before, after))
    return {
        name: {"from": old.get(name), "to": new.get(name)}
        for name in new | old
        if not (name in old and name in new and same(old[name], new[name]))
    }


def cited_by(entry: Entry) -> dict[str, int]:
    """Return the cites of an entry's intent, and those its rule added, such as a task's goal."""
    own = (c for c in entry.receipt.changes if c.subject == entry.intent.subject)
    return next((rests_on(change.set) for change in own), {}) | (entry.intent.cites or {})


def rests_on(fields: JsonObject) -> dict[str, int]:
    """Return the cites in a subject's fields.

    A belief has one set of them for each justification.
    """
    because = fields.get("because")
    sets = [fields.get("cites"), *(because if isinstance(because, list) else ())]
    return {name: seen for each in sets if isinstance(each, dict) for name, seen in each.items()}


def difference(name: str, before: Subject | None, after: Subject | None) -> JsonObject:
    """A row of `diff` or `replay`. A version is null where the subject does not exist."""
    versions = {"from": before and before.version, "to": after and after.version}
    return {"subject": name, "version": versions, "changes": field_changes(before, after)}


def _differences(state: Reader, one: At, other: At, subjects: list[str]) -> list[JsonObject]:
    """The subjects whose fields differ, by name."""
    patterns = [subject_pattern(state, each) for each in subjects]
    points = past.point_or_now(state, one), past.point_or_now(state, other)
    between = state.entries(
        f"WHERE seq > ? AND (seq <= ? OR {past.HAPPENED} <= ?)",
        min(point.seq for point in points),
        max(point.seq for point in points),
        max(point.time or "" for point in points),
    )
    changed = {change.subject for entry in between for change in entry.receipt.changes}
    rows = (
        difference(name, *(past.subject_at(state, name, point) for point in points))
        for name in sorted(changed)
        if not patterns or matches(name, patterns)
    )
    return [row for row in rows if row["changes"]]


def field_lines(changes: JsonObject) -> list[str]:
    lines = []
    for name, change in changes.items():
        before = "" if change["from"] is None else f"{shown(change['from'])} → "
        after = "(none)" if change["to"] is None else shown(change["to"], 200)
        lines.append(f"  {shown(name)}: {before}{after}")
    return lines


def gist(message: str) -> str:
    """A refusal's first sentence, which may run on to its second line."""
    lines = message.split("\n")
    return " ".join(lines[: 2 if lines[0].endswith(":") else 1])


def difference_lines(row: JsonObject) -> list[str]:
    before, after = row["version"]["from"], row["version"]["to"]
    if after is None:
        return [f"- {one_line(row['subject'])}, version {before}", *field_lines(row["changes"])]
    heading = (
        f"~ {row['subject']}, version {before} →" if before else f"+ {row['subject']}, version"
    )
    return [f"{heading} {after}", *field_lines(row["changes"])]


@operation(
    argument("A", POSITION, dest="one"),
    argument("[B]", POSITION, dest="other"),
    option("--subject SUBJECT...", "Only this subject, type or pattern.", dest="subjects"),
    FRESH,
)
def diff(client: Client, one: str, other: str | None, subjects: list[str]) -> Answer:
    """Show how the state differs between two seqs or times. B is now, unless given.

    $ ledger diff 1 now --subject seat
    """
    rows = client.read(lambda state: _differences(state, one, other, subjects))
    lines = (line for row in rows for line in difference_lines(row))
    return Answer(rows, lambda: "\n".join(lines) or "No difference.")
