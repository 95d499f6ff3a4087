import click

from ledger.cli import memory_queries, memory_steps
from ledger.cli.app import Group

SECTION = "Memory"


@click.group("memory", cls=Group, commands=[*memory_queries.ALL, *memory_steps.ALL])
def command() -> None:
    """A seat's memory as a whole: its budget, audits, compaction and export."""
