import click

from ledger.cli import task_plan, task_queries, task_steps
from ledger.cli.app import Group

SECTION = "Write"


@click.group("task", cls=Group, commands=[*task_plan.ALL, *task_steps.ALL, *task_queries.ALL])
def command() -> None:
    """The Task Plan: add, claim, prove, done."""
