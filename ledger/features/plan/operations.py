"""Shaping the plan of goals and tasks, and reading it."""

import re
from operator import itemgetter

from ledger.features.plan import model, planning
from ledger.features.plan.model import Task
from ledger.features.plan.planning import Filter, split_labels
from ledger.kernel import names
from ledger.kernel.names import bare_name, subject_of
from ledger.kernel.result import Result
from ledger.kernel.text import indented, one_line, shown
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import past, projects, queries
from ledger.service.answers import Answer, Shown, of_result
from ledger.service.client import Client
from ledger.service.listing import Columns
from ledger.service.parameters import (
    AT,
    FRESH,
    META,
    MINOR,
    NAME,
    SEAT_NAME,
    Type,
    argument,
    choice,
    option,
    usage,
)
from ledger.service.projects import OF_PROJECT, PROJECT
from ledger.service.table import operation
from ledger.service.writing import Write, with_retry_command, write_operation
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock


def _deadline(text: str, flag: str) -> str:
    from ledger.inputs import times

    return times.end(text, f"{flag} time", future=True)


DUE = option(
    "--due TIME",
    "Its deadline: 2026-09-11, 'friday 18:00', 3d. A date lasts to its end.",
    Type({"type": "string"}, _deadline),
)
LABELS = option("--label TEXT...", "A word to find it by. Replaces those it had.", dest="labels")


@write_operation(
    NAME,
    argument("[TITLE]"),
    option("--criterion TEXT...", "A test of success.", dest="criteria"),
    PROJECT,
    DUE,
    LABELS,
    option("--clear FIELD...", "Remove it.", choice(["criteria", "meta", *model.GOAL_ORGANISING])),
    META,
    MINOR,
)
def goal_set(
    write: Write,
    name: str,
    criteria: list[str],
    labels: list[str],
    clear: list[str],
    minor: bool,
    **fields: Json,
) -> Result:
    """Set a goal, or change it. A change makes its open tasks stale, unless it is --minor.

    $ ledger goal set launch "Launch on Friday" --criterion "the smoke test passes"
    """
    given = present(**fields, criteria=criteria or None, labels=split_labels(labels))
    data = dict.fromkeys(clear) | given
    return projects.submit_with_warnings(
        write, "goal.set", subject_of("goal", name), data, minor=minor
    )


@write_operation(NAME, option("--outcome TEXT", "How it ended."))
def goal_close(write: Write, name: str, outcome: str | None) -> Result:
    """Close a goal.

    $ ledger goal close launch --outcome "shipped" --expect 1 --why "all criteria hold"
    """
    return write.submit("goal.close", subject_of("goal", name), present(outcome=outcome))


goal_list = projects.list_operation("goal", ("status", "title"), model.is_goal_overdue)


def _priority(value: int | str, flag: str) -> int:
    if not (found := re.fullmatch(r"[pP]?(-?\d{1,9})(\.0)?", str(value).strip())):
        raise usage(f"{flag} takes a whole number, as in 1 or P1, not {shown(value)}")
    return int(found[1])


def _start(text: str, flag: str) -> str:
    from ledger.inputs import times

    return times.moment(text, f"{flag} time", future=True)


_PLAN = (
    option("--goal NAME", "The goal that it serves, and cites."),
    option("--after NAME...", "A task to be done first."),
    option("--parent NAME", "Make it a subtask of this task, which then waits for it."),
    option(
        "--priority N",
        "Lower goes first; P0 is 0. Default: last.",
        Type({"type": ["integer", "string"]}, _priority),
    ),
    option("--notes TEXT", "What its holder should know."),
    PROJECT._replace(help="The project that it belongs to. Default: its goal's."),
    DUE,
    option(
        "--not-before TIME",
        "Until then, `task next` passes it over.",
        Type({"type": "string"}, _start),
    ),
    LABELS,
    META,
)
_FILTERS = (
    option("--goal NAME", "Only this goal's tasks."),
    OF_PROJECT,
    option("--label TEXT...", "Only those with this label.", dest="labels"),
)


def _data(goal: str | None, after: list[str], labels: list[str], **rest: Json) -> JsonObject:
    before = [bare_name("task", name) for text in after for name in text.split(",")]
    rest["labels"] = split_labels(labels)
    rest["parent"] = rest["parent"] and bare_name("task", rest["parent"])
    return present(**rest, goal=goal and bare_name("goal", goal), after=before or None)


@write_operation(
    NAME,
    argument("TITLE"),
    option("--for SEAT", "Assign it to this seat.", SEAT_NAME, dest="owner"),
    *_PLAN,
)
def task_add(write: Write, name: str, **fields: Json) -> Result:
    """Add a task. It goes stale when its goal, or anything that it cites, changes.

    $ ledger task add deploy "Deploy to production" --goal launch --after build --cite fact/db.host
    """
    data = _data(**fields)
    goal = [f"goal/{data['goal']}"] if data.get("goal") else []
    return planning.submit(write, "task.add", subject_of("task", name), data, also_cited=goal)


@write_operation(
    NAME,
    option("--title TEXT", "What is to be done."),
    *_PLAN,
    option("--clear FIELD...", "Remove a field.", choice(each.dest for each in _PLAN)),
    MINOR,
)
def task_update(write: Write, name: str, clear: list[str], minor: bool, **fields: Json) -> Result:
    """Change a task. What you leave out is kept.

    $ ledger task update deploy --priority 1 --expect 1 --why "it blocks the launch"
    """
    data = dict.fromkeys(clear) | _data(**fields)
    return planning.submit(write, "task.update", subject_of("task", name), data, minor=minor)


@write_operation(NAME, argument("SEAT", SEAT_NAME, dest="owner"))
def task_assign(write: Write, name: str, owner: str) -> Result:
    """Give a task to a seat. To take it from one that has started, add --why.

    $ ledger task assign deploy amai
    """
    return planning.submit(write, "task.assign", subject_of("task", name), {"owner": owner})


@write_operation(
    argument("NAME...", dest="names_"), option("--drop SUBJECT...", "Stop depending on this.")
)
def task_replan(write: Write, names_: list[str], drop: list[str]) -> None:
    """Say that stale tasks still stand. It prints what moved, and cites the versions shown.

    $ ledger task replan deploy --why "the new date changes nothing here"
    """
    data, requests = present(drop=[names.subject(each) for each in drop] or None), []
    moved: dict[str, list[str]] = {}
    for subject in dict.fromkeys(subject_of("task", name) for name in names_):
        request, moved[subject] = planning.replanned(
            write.client, write.request("task.replan", subject, data)
        )
        if "key" in request and len(names_) > 1:
            request["key"] += f":{subject}"
        requests.append(request)

    def emit(result: Result) -> None:
        lines = moved[result.subject]
        write.client.emit(
            of_result(with_retry_command(write.client, result), {"moved": lines}, lines)
        )

    write.client.write(requests, emit, write.delivery)


def _standing(row: JsonObject) -> str:
    progress = row["subtasks"] and "{done} of {total} done".format_map(row["subtasks"])
    return str(row["status"]) + "".join(
        f" ({e})" for e in (row["stale"] and "stale", progress) if e
    )


_COLUMNS: Columns = {
    "NAME": itemgetter("name"),
    "VERSION": itemgetter("version"),
    "STATUS": _standing,
    **{field.upper(): itemgetter(field) for field in ("owner", "priority", "goal")},
    "TITLE": lambda row: one_line(row["title"], 70),
}


@operation(
    option("--all", "The finished ones too.", dest="everything"),
    option("--status STATUS...", "Only with this status.", choice(model.STATUSES), dest="statuses"),
    option("--owner SEAT", "Only this seat's.", SEAT_NAME),
    *_FILTERS,
    option("--parent NAME", "Only this task's subtasks."),
    option("--stale", "Only those that need a replan."),
    option("--overdue", "Only those past their due date."),
    AT,
    FRESH,
)
def task_list(
    client: Client,
    everything: bool,
    statuses: list[str],
    owner: str | None,
    parent: str | None,
    stale: bool,
    overdue: bool,
    at: str | None,
    **filters: Json,
) -> Answer:
    """List the open tasks, by status and then most urgent first.

    $ ledger task list --owner amai
    ledger task list --project shop --overdue
    """
    listed = statuses or [s for s in model.STATUSES if everything or s not in model.FINISHED]
    wanted, now = Filter.of(**filters), projects.moment_of(client, at)

    parent = parent and bare_name("task", parent)

    def find(state: Reader) -> list[JsonObject]:
        return [
            each.listed(state, now)
            for each in model.listing(state, dict.fromkeys(listed), wanted.project)
            if wanted.takes(each) and owner in (None, each.owner) and parent in (None, each.parent)
            if (not overdue or each.is_overdue(now)) and (not stale or each.stale(state))
        ]

    if not (rows := past.read(client, at, find)):
        client.read(wanted.require_known)
        client.read(lambda state: planning.require_seat(state, owner))
        client.read(lambda state: parent and queries.existing(state, f"task/{parent}"))
        return Answer(rows, "No such tasks.")
    return Answer(rows, lambda: projects.as_table(rows, _COLUMNS), shown=Shown.rows(*rows))


@write_operation(option("--claim", "Take it, atomically."), *_FILTERS, FRESH)
def task_next(write: Write, claim: bool, **filters: Json) -> Answer:
    """Show the most urgent task that is ready, your own first. Exits 1 if there is none.

    $ ledger task next --claim
    """
    client, wanted = write.client, Filter.of(**filters)
    if not claim:
        row = planning.next_task(client, wanted)
        return Answer(row, projects.as_table([row], _COLUMNS), shown=Shown.rows(row))
    result = planning.claim_next(client, wanted, write.envelope(), write.delivery)
    if not result.accepted:
        return of_result(result)
    row = client.read(lambda state: Task.read(state, result.subject).listed(state, clock.now()))
    told = "\n".join(filter(None, (row["title"], row["notes"])))
    return of_result(result, {"task": row}, [indented(told)])._replace(shown=Shown.rows(row))
