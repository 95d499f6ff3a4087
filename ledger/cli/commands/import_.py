import click

from ledger.cli.app import Discovered

SECTION = "Start"


class Importers(Discovered):
    package = "cli.imports"


@click.group("import", cls=Importers)
def command() -> None:
    """Bring in what another tool kept. Importing again adds only what is new."""
