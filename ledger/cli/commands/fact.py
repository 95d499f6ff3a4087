import click

from ledger.cli import listing
from ledger.cli.app import Group
from ledger.cli.options import json_option, minor_option
from ledger.cli.writing import Write, writes
from ledger.core.names import subject_of
from ledger.core.values import JsonObject

SECTION = "Write"

_valid_from_option = click.option(
    "--valid-from", metavar="TIME", help="Since when it has been so. Default: from now on."
)


def _validity(valid_from: str | None) -> JsonObject:
    if valid_from is None:
        return {}
    from ledger.intake import times

    return {"valid_from": times.moment(valid_from)}


@click.group("fact", cls=Group)
def command() -> None:
    """Facts: any value under a name."""


@command.command("set")
@click.argument("name")
@click.argument("value", required=False)
@click.option("--value-json", metavar="JSON", help="The value, where it is not a string.")
@_valid_from_option
@minor_option
@writes
def set_(
    write: Write,
    name: str,
    value: str | None,
    value_json: str | None,
    valid_from: str | None,
    minor: bool,
) -> None:
    """Set a fact. VALUE is a string.

    \b
    ledger fact set db.host db-2.internal
    ledger fact set db.port --value-json 5432
    """
    if (value is None) == (value_json is None):
        raise click.UsageError("give either VALUE or --value-json")
    data = {"value": json_option(value_json, "--value-json") if value is None else value}
    write.submit("fact.set", subject_of("fact", name), data | _validity(valid_from), minor=minor)


@command.command()
@click.argument("name")
@_valid_from_option
@writes
def unset(write: Write, name: str, valid_from: str | None) -> None:
    """Retire a fact.

    \b
    ledger fact unset db.host --expect 1 --why "the database is gone"
    """
    write.submit("fact.unset", subject_of("fact", name), _validity(valid_from))


command.add_command(listing.of_fields("fact", ("value",)))
