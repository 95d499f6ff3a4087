"""`ledger task`: the commands that shape the plan."""

from collections.abc import Callable
from typing import Any

import click

from ledger.cli import output
from ledger.cli.app import Command
from ledger.cli.options import json_option, meta_option, minor_option
from ledger.cli.writing import Write, writes
from ledger.client import planning
from ledger.core import names
from ledger.core.names import bare_name, subject_of
from ledger.core.values import JsonObject, present

_CLEARABLE = click.Choice(["goal", "after", "priority", "notes", "meta"])


def _plan_options(function: Callable[..., Any]) -> Any:
    options = (
        click.option("--goal", metavar="NAME", help="The goal that it serves, and cites."),
        click.option("--after", metavar="NAME", multiple=True, help="A task to be done first."),
        click.option("--priority", type=int, metavar="N", help="Lower goes first. Default: last."),
        click.option("--notes", metavar="TEXT", help="What its holder should know."),
        meta_option,
    )
    for option in reversed(options):
        function = option(function)
    return function


def _data(goal: str | None, after: tuple[str, ...], meta: str | None, **rest: Any) -> JsonObject:
    before = [bare_name("task", n) for text in after for n in text.split(",")]
    goal = goal and bare_name("goal", goal)
    return present(**rest, goal=goal, after=before or None, meta=json_option(meta, "--meta"))


@click.command(cls=Command)
@click.argument("name")
@click.argument("title")
@_plan_options
@writes
def add(write: Write, name: str, **fields: Any) -> None:
    """Add a task. It goes stale when its goal, or anything that it cites, changes.

    \b
    ledger task add deploy "Deploy to production" --goal launch --after build --cite fact/db.host
    """
    data = _data(**fields)
    goal = [f"goal/{data['goal']}"] if data.get("goal") else []
    write.submit("task.add", subject_of("task", name), data, also_cited=goal)


@click.command(cls=Command)
@click.argument("name")
@click.option("--title", metavar="TEXT", help="What is to be done.")
@_plan_options
@click.option("--clear", type=_CLEARABLE, multiple=True, help="Remove a field.")
@minor_option
@writes
def update(write: Write, name: str, clear: tuple[str, ...], minor: bool, **fields: Any) -> None:
    """Change a task. What you leave out is kept.

    \b
    ledger task update deploy --priority 1 --expect 1 --why "it blocks the launch" --minor
    """
    data = dict.fromkeys(clear) | _data(**fields)
    write.submit("task.update", subject_of("task", name), data, minor=minor)


@click.command(cls=Command)
@click.argument("names_", metavar="NAME...", nargs=-1, required=True)
@click.option("--drop", metavar="SUBJECT", multiple=True, help="Stop depending on this.")
@writes
def replan(write: Write, names_: tuple[str, ...], drop: tuple[str, ...]) -> None:
    """Say that stale tasks still stand. It prints what moved, and cites the versions shown.

    \b
    ledger task replan deploy --why "the new date changes nothing here"
    """
    from ledger.rules.wording import what_moved

    data, requests = present(drop=[names.subject(each) for each in drop] or None), []
    for subject in dict.fromkeys(subject_of("task", name) for name in names_):
        request = write.request("task.replan", subject, data)
        with write.app.client.reading() as state:
            moves = planning.moves(state, subject)
            cited = {move.subject: move.cited for move in moves}
            lines = [line for name in cited for line in what_moved(state, cited, [name])]
        if lines:
            moved = f"{subject} was planned before this:\n" + output.indented("\n".join(lines))
            output.text(moved, to_stderr=write.app.as_json)
        request["cites"] = {move.subject: move.version for move in moves} | request.get("cites", {})
        if "key" in request and len(names_) > 1:
            request["key"] += f":{subject}"
        requests.append(request)
    write.submit_all(requests)


ALL = [add, update, replan]
