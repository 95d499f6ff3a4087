import click

from ledger.cli import listing
from ledger.cli.app import Group
from ledger.cli.writing import Write, json_option, minor_option, subject_of, writes

SECTION = "Write"


@click.group("fact", cls=Group)
def command() -> None:
    """Facts: any value under a name."""


@command.command("set")
@click.argument("name")
@click.argument("value", required=False)
@click.option("--value-json", metavar="JSON", help="The value, where it is not a string.")
@minor_option
@writes
def set_(write: Write, name: str, value: str | None, value_json: str | None, minor: bool) -> None:
    """Set a fact. VALUE is a string.

    \b
    ledger fact set db.host db-2.internal
    ledger fact set db.port --value-json 5432
    """
    if (value is None) == (value_json is None):
        raise click.UsageError("give either VALUE or --value-json")
    data = {"value": json_option(value_json, "--value-json") if value is None else value}
    write.submit("fact.set", subject_of("fact", name), data, minor=minor)


@command.command()
@click.argument("name")
@writes
def unset(write: Write, name: str) -> None:
    """Retire a fact.

    \b
    ledger fact unset db.host --expect 1 --why "the database is gone"
    """
    write.submit("fact.unset", subject_of("fact", name))


command.add_command(listing.command_for("fact", ("value",)))
