import click

from ledger.cli.app import Command
from ledger.cli.writing import Write, writes
from ledger.core.errors import BadInput
from ledger.intake import documents
from ledger.intake.source import Located

SECTION = "Write"


@click.command("submit", cls=Command)
@click.argument("file", default="-")
@click.option("--atomic", is_flag=True, help="Accept all or none, up to 1,000.")
@writes
def command(write: Write, file: str, atomic: bool) -> None:
    """Submit intents from JSON, JSON Lines or YAML. The options fill in what one leaves out.

    \b
    echo '{"kind": "fact.set", "subject": "fact/port", "data": {"value": 443}}' | ledger submit
    """
    defaults, count = write.envelope(), 0

    def filled(item: Located) -> Located:
        nonlocal count
        count += 1
        if count > 1 and "key" in defaults:
            raise BadInput("--key is for one intent. Give each its own key. Nothing was written.")
        if not defaults or not isinstance(item.value, dict):
            return item
        given = {field.casefold() for field in item.value}
        missing = {field: value for field, value in defaults.items() if field not in given}
        return item._replace(value=item.value | missing)

    write.submit_all(map(filled, documents.intents(file)), atomic=atomic)
    if count == 0:
        write.app.client.voice.notice("the input holds no intents, so nothing was written.")
