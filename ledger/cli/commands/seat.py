import click

from ledger.cli import listing
from ledger.cli.app import Group
from ledger.cli.writing import Write, json_option, meta_option, minor_option, subject_of, writes
from ledger.core import names
from ledger.core.values import present

SECTION = "Write"


@click.group("seat", cls=Group)
def command() -> None:
    """Current: which seat is on which machine."""


@command.command()
@click.argument("name")
@click.argument("machine")
@meta_option
@minor_option
@writes
def place(write: Write, name: str, machine: str, meta: str | None, minor: bool) -> None:
    """Put a seat on a machine.

    \b
    ledger seat place amai mac-3 --expect 1 --why "mac-1 is being re-imaged"
    """
    data = present(machine=names.name(machine, "machine"), meta=json_option(meta, "--meta"))
    write.submit("seat.place", subject_of("seat", name), data, minor=minor)


@command.command()
@click.argument("name")
@writes
def retire(write: Write, name: str) -> None:
    """Retire a seat.

    \b
    ledger seat retire amai --expect 2 --why "its project has ended"
    """
    write.submit("seat.retire", subject_of("seat", name))


command.add_command(listing.command_for("seat", ("machine",)))
