import click

from ledger.cli.app import App, Command, pass_app
from ledger.core.text import entries
from ledger.core.values import JsonObject
from ledger.upkeep.verify import Finding

SECTION = "Upkeep"


@click.command("verify", cls=Command)
@pass_app
def command(app: App) -> None:
    """Check the chain, every verdict, the records, the views and the work tree. Exits 3 on a fault.

    \b
    ledger verify
    """
    found = app.ledger.verify()
    app.exit_status = 3 if found["findings"] else 0
    app.answer(found, lambda: in_words(found))


def in_words(found: JsonObject) -> str:
    if not found["findings"]:
        partly = "" if found["decided_again"] else " Upgrade to check its verdicts and views too."
        return f"ok: {entries(found['entries'])}, head {found['sha256']}.{partly}"
    lines = [f"{each['where']}: {Finding(**each)}" for each in found["findings"]]
    return "\n".join(["damaged", *lines, "To mend what can be mended: ledger repair"])
