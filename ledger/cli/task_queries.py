"""`ledger task`: the commands that read the plan."""

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import EITHER_DASH, at_option, fresh_option
from ledger.cli.writing import Write, writes
from ledger.client import past, planning
from ledger.core import names
from ledger.core.errors import NotFound
from ledger.core.names import bare_name
from ledger.core.text import one_line
from ledger.core.values import JsonObject
from ledger.model import task

_NOTHING_READY = "no task is ready. `ledger task list` shows what is held, waiting or stale."
_goal_option = click.option("--goal", metavar="NAME", help="Only this goal's tasks.")


@click.command("list", cls=Command, context_settings=EITHER_DASH)
@click.option("--all", "everything", is_flag=True, help="The finished ones too.")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(task.STATUSES, case_sensitive=False),
    multiple=True,
    help="Only with this status.",
)
@click.option("--owner", "--seat", metavar="SEAT", help="Only this seat's.")
@_goal_option
@click.option("--stale", is_flag=True, help="Only those that need a replan.")
@at_option
@fresh_option
@pass_app
def list_(
    app: App,
    everything: bool,
    statuses: tuple[str, ...],
    owner: str | None,
    goal: str | None,
    stale: bool,
    at: str | None,
) -> None:
    """List the open tasks, by status and then most urgent first.

    \b
    ledger task list --owner amai
    """
    wanted = statuses or [s for s in task.STATUSES if everything or s not in task.FINISHED]
    owner, goal = owner and names.name(owner, "seat"), goal and bare_name("goal", goal)
    rows = [
        row
        for row in past.read(
            app.client, at, lambda state: task.listing(state, dict.fromkeys(wanted))
        )
        if owner in (None, row["owner"]) and goal in (None, row["goal"])
        if row["stale"] or not stale
    ]
    if not rows:
        planning.require_goal(app.client, goal)
    app.answer(rows, lambda: _table(rows) if rows else "No such tasks.")


def _table(rows: list[JsonObject]) -> str:
    cells = (
        [
            row["name"],
            row["version"],
            row["status"] + (" (stale)" if row["stale"] else ""),
            *(row[field] for field in ("owner", "priority", "goal")),
            one_line(row["title"], 70),
        ]
        for row in rows
    )
    return output.table(("NAME", "VERSION", "STATUS", "OWNER", "PRIORITY", "GOAL", "TITLE"), cells)


@click.command("next", cls=Command)
@click.option("--claim", is_flag=True, help="Take it, atomically.")
@_goal_option
@fresh_option
@writes
def next_(write: Write, claim: bool, goal: str | None) -> None:
    """Show the most urgent task that is ready. Exits 1 if there is none.

    \b
    ledger task next --claim
    """
    app = write.app
    if claim:
        result = planning.claim_next(app.client, goal, write.envelope(), write.delivery)
        if result is None:
            raise NotFound(_NOTHING_READY)
        write.report(result)
        if result.accepted and not app.as_json:
            fields = app.ledger.show(result.subject)["fields"]
            told = filter(None, map(fields.get, ("title", "notes")))
            output.text(output.indented("\n".join(told)))
    elif row := planning.next_task(app.client, goal):
        app.answer(row, _table([row]))
    else:
        raise NotFound(_NOTHING_READY)


ALL = [list_, next_]
