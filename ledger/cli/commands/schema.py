import json

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.core import names
from ledger.core.errors import NotFound, did_you_mean
from ledger.core.text import shown
from ledger.model import schemas

SECTION = "Read"


@click.command("schema", cls=Command)
@click.argument("kind", required=False)
@pass_app
def command(app: App, kind: str | None) -> None:
    """Print the JSON Schema of an intent of one kind, of the entry, or of a view. Or list them.

    \b
    ledger schema task.add
    """
    if kind is None:
        listed = {name: schemas.load(name)["description"] for name in schemas.names()}
        app.answer(listed, lambda: output.table((), listed.items()))
        return
    name = names.fold(kind)
    if name not in schemas.names():
        raise NotFound(f"there is no kind {shown(kind)}{did_you_mean(name, schemas.names())}")
    schema = schemas.whole_intent(name) if name in schemas.kinds() else schemas.load(name)
    app.answer(schema, lambda: json.dumps(schema, indent=2, ensure_ascii=False))
