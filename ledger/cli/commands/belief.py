import click

from ledger.cli import belief_queries, belief_steps
from ledger.cli.app import Group

SECTION = "Memory"


@click.group("belief", cls=Group, commands=[*belief_steps.ALL, *belief_queries.ALL])
def command() -> None:
    """Beliefs with their justifications: see where seats part, and roll a false one back."""
