import click

from ledger.audit import sql
from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option, seconds
from ledger.core.text import shown

SECTION = "Audit"


@click.command("query", cls=Command)
@click.argument("statement", metavar="[SQL]", required=False)
@click.option("--timeout", type=seconds, default=10, help="Stop after this long. Default: 10.")
@fresh_option
@pass_app
def command(app: App, statement: str | None, timeout: float) -> None:
    """Run one read-only SELECT. Without SQL, list the views and their columns.

    \b
    ledger query "SELECT actor, count(*) AS entries FROM entries GROUP BY actor"
    """
    if statement is None:
        views = app.client.read(sql.catalogue)
        app.answer(
            [{"view": name, "columns": columns} for name, columns in views.items()],
            output.table((), ((name, ", ".join(columns)) for name, columns in views.items())),
        )
        return
    columns, rows = app.client.read(lambda state: sql.query(state, statement, timeout))
    cells = ([None if value is None else shown(value, 200) for value in row] for row in rows)
    app.answer(
        [dict(zip(columns, row, strict=True)) for row in rows] if app.as_json else None,
        lambda: output.table([shown(name) for name in columns], cells),
    )
