import click

from ledger.cli import listing, output
from ledger.cli.app import Group
from ledger.cli.options import json_option, meta_option, minor_option
from ledger.cli.writing import Write, by_name, writes
from ledger.core import names
from ledger.core.errors import did_you_mean
from ledger.core.names import subject_of
from ledger.core.state import State
from ledger.core.values import present
from ledger.model.machine import JOINED
from ledger.model.seat import on_machine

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
    machine = names.name(machine, "machine")
    data = present(machine=machine, meta=json_option(meta, "--meta"))
    result = write.submit("seat.place", subject_of("seat", name), data, minor=minor)
    if result.accepted and (doubt := write.app.client.read(lambda s: _doubt(s, machine))):
        output.VOICE.notice(doubt)


def _doubt(state: State, machine: str) -> str | None:
    """A seat on a mistyped machine shows up in Current, and is never woken."""
    joined = [each.name for each in state.tagged(JOINED)]
    if len(joined) < 2 or machine in joined or state.count(on_machine(machine)) > 1:
        return None
    return f"no machine called {machine} has joined the fleet yet{did_you_mean(machine, joined)}"


command.add_command(
    by_name("seat.retire", "Retire a seat.", 'amai --expect 2 --why "its project has ended"')
)


command.add_command(listing.of_fields("seat", ("machine",)))
