import click

from ledger import duties
from ledger.cli.app import App, Command, pass_app
from ledger.upkeep.doctor import Ailment, examine

SECTION = "Upkeep"


@click.command("doctor", cls=Command)
@pass_app
def command(app: App) -> None:
    """Report what is wrong with this clone's set-up, each with its fix. Exits 1 on a problem.

    \b
    ledger doctor
    """
    ailments = list(examine(app.client.replica))
    if not any(ailment.check == "repository" for ailment in ailments):
        ailments += [ailment for check in duties.defined("doctor") for ailment in check(app.client)]
    report(app, ailments, "ok: nothing is wrong.")


def report(app: App, ailments: list[Ailment], all_well: str, **more: object) -> None:
    unwell = any(not ailment.advisory for ailment in ailments)
    app.exit_status = int(unwell)
    lines = [
        f"{'note' if a.advisory else 'problem'}: {a.problem}\n  fix: {a.fix}" for a in ailments
    ]
    findings = [ailment._asdict() for ailment in ailments]
    app.answer(
        {"status": "problems" if unwell else "ok", "findings": findings, **more},
        "\n".join(lines if unwell else [all_well, *lines]),
    )
