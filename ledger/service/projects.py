"""Projects in commands: the --project option, lists by project, and warnings on mistyped names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ledger.kernel import names
from ledger.kernel.errors import NotFound
from ledger.kernel.model import project
from ledger.kernel.result import Result
from ledger.kernel.text import Words, one_line, some, table
from ledger.kernel.values import JsonObject, same
from ledger.service import listing, past
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import Type, option
from ledger.service.table import Operation
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

if TYPE_CHECKING:
    from ledger.service.writing import Write


PROJECT_NAME = Type({"type": "string"}, lambda text, _: names.name(text, "project"))


PROJECT = option("--project NAME", "The project that it belongs to.", PROJECT_NAME)


OF_PROJECT = option("--project NAME", "Only this project's.", PROJECT_NAME)


_LEAST_LIKENESS = 0.7


def nearest(name: str, known: Iterable[str]) -> str | None:
    """`agent-2` is no typo of `agent-1`."""
    from difflib import get_close_matches

    numbers = re.findall(r"\d+", name)
    alike = [each for each in known if re.findall(r"\d+", each) == numbers]
    least = _LEAST_LIKENESS if name.isascii() else 0.5  # One of two characters, in Chinese.
    return next(iter(get_close_matches(name, alike, 1, least)), None)


def project_typo(state: Reader, name: str) -> str | None:
    """Say so if nothing has this project, and its name is close to that of another."""
    known = project.known(state)
    meant = None if name in known else nearest(name, known)
    return meant and Words(
        "there is no project {name} so far (did you mean {meant}?)", name=name, meant=meant
    )


def retired(state: Reader, seat: str) -> str | None:
    """A warning for whoever gives something to a retired seat."""
    found = state.get(f"seat/{seat}")
    is_retired = found and found.fields.get("retired")
    return (
        Words("{seat} is retired, so nobody will act on this.", seat=seat) if is_retired else None
    )


def require_project(state: Reader, name: str | None) -> None:
    """Refuse a project that nothing has, which would look like one with no work left."""
    if name and name not in (known := project.known(state)):
        others = f"There are: {some(known)}" if known else "Nothing has been given a --project."
        raise NotFound(project_typo(state, name) or f"there is no project {name}. {others}")


def submit_with_warnings(
    write: "Write",
    kind: str,
    subject: str,
    data: JsonObject,
    *,
    minor: bool = False,
    also_cited: Sequence[str] = (),
    evidence: Sequence[str] = (),
    warnings: Iterable[str] = (),
) -> Result:
    """As `Write.submit`, and then warn of what its author may not have meant.

    It looks first, since the write makes a mistyped project a known one.
    """
    if any(data.get(field) is not None for field in ("project", "projects", "meta")):
        found = write.client.read(lambda s: list(_warnings(s, subject, data)), quietly=True)
        warnings = [*filter(None, found), *warnings]
    result = write.submit(
        kind, subject, data, minor=minor, also_cited=also_cited, evidence=evidence
    )
    for warning in () if result.code or result.duplicate else warnings:
        write.client.notice(warning)
    return result


def _warnings(state: Reader, subject: str, data: JsonObject) -> Iterator[str | None]:
    old = found.fields if (found := state.get(subject)) else {}
    for name in filter(None, [data.get("project"), *(data.get("projects") or ())]):
        yield project_typo(state, name)
    if isinstance(new := data.get("meta"), dict):
        was = old.get("meta", {})
        if lost := [one_line(k, 40) for k in was if k not in new or not same(was[k], new[k])]:
            yield (
                f"--meta replaces the whole object, and with it what was under {some(lost)}. "
                f"The old values: ledger why {subject}"
            )


def _due(row: JsonObject) -> str:
    return clock.local(row["due"], "minutes") + (" (overdue)" if row.get("overdue") else "")


_OPTIONAL: listing.Columns = {
    "parent": lambda row: row["parent"],
    "project": lambda row: row["project"],
    "projects": lambda row: ",".join(row["projects"]),
    "due": _due,
    "not_before": lambda row: clock.local(row["not_before"], "minutes"),
    "labels": lambda row: one_line(",".join(row["labels"]), 40),
}


def as_table(rows: Sequence[JsonObject], columns: listing.Columns) -> str:
    """A table. Before its last column come those for projects, dates and labels, if any has one."""
    used = [field for field in _OPTIONAL if any(row.get(field) for row in rows)]
    *first, last = columns
    cells = (
        [
            *(columns[title](row) for title in first),
            *(_OPTIONAL[field](row) if row.get(field) else None for field in used),
            columns[last](row),
        ]
        for row in rows
    )
    return table([*first, *map(str.upper, used), last], cells)


def list_operation(
    type_: str, fields: Sequence[str], is_overdue: Callable[[JsonObject, str], bool] | None = None
) -> Operation:
    """As `listing.of_fields`, with --project."""
    whole, columns = listing.of_fields(type_, fields), listing.field_columns(fields)

    def run(client: Client, project: str | None, everything: bool, at: str | None) -> Answer:
        rows = whole.run(client, everything=everything, at=at).value
        if project:
            rows = [row for row in rows if project in row.get("projects", [row.get("project")])]
        if not rows:
            client.read(lambda state: require_project(state, project))
            hint = "" if everything else " --all adds any that have ended."
            return Answer(rows, f"No {type_}s.{hint}")
        if is_overdue:
            now = moment_of(client, at)
            rows = [row | {"overdue": is_overdue(row, now)} for row in rows]
        return Answer(rows, lambda: as_table(rows, columns), shown=Shown.rows(*rows))

    return Operation(whole.name, whole.description, (OF_PROJECT, *whole.parameters), run)


def moment_of(client: Client, at: str | None) -> str:
    """The time by which a list at `at` judges what is overdue."""
    if at is None:
        return clock.now()
    then = client.read(lambda state: past.point(state, at)).time
    return then or past.read(client, at, lambda state: state.head.at)
