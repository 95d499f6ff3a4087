import click

from ledger import duties
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option

SECTION = "Read"


@click.command("status", cls=Command)
@fresh_option
@pass_app
def command(app: App) -> None:
    """Show where things stand: this clone, the seats, the plan and the backup.

    \b
    ledger status --as amai
    """
    sections = duties.status(app.client)
    app.answer(
        {section.key: section.value for section in sections},
        "\n".join(line for section in sections for line in section.lines),
    )
