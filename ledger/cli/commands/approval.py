from operator import itemgetter

import click

from ledger.cli import listing
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import duration_option, json_option, meta_option, seconds
from ledger.cli.running import TakesCommand
from ledger.cli.writing import Write, by_name, writes
from ledger.core.names import subject_of
from ledger.core.state import State, Subject
from ledger.core.text import one_line
from ledger.core.values import JsonObject, present
from ledger.model.approval import GRANTED, PENDING, USED, Approval
from ledger.model.effect import command_line
from ledger.replica import clock

SECTION = "Work"


@click.group("approval", cls=Group)
def command() -> None:
    """Ask leave for one command, and use it once: ledger run --approval NAME."""


@command.command(cls=TakesCommand)
@click.argument("name")
@click.argument("text", metavar="TEXT [-- COMMAND...]")
@click.option(
    "--quorum", type=click.IntRange(1, 1000), metavar="N", help="How many must grant. Default: 1."
)
@duration_option("--expires", "How long it may be granted and used. Default: for ever.")
@meta_option
@writes
def ask(
    write: Write,
    name: str,
    text: str,
    argv: list[str],
    quorum: int | None,
    expires: float | None,
    meta: str | None,
) -> None:
    """Ask for an approval, and alert the operator. You may then exit.

    \b
    ledger approval ask wipe "Wipe staging?" --cite fact/staging --expires 2h -- ./wipe.sh
    """
    from ledger.work import announcing

    terms = present(quorum=quorum, expires_seconds=expires, meta=json_option(meta, "--meta"))
    data = present(text=text, command=argv or None) | terms
    result = write.submit("approval.ask", subject_of("approval", name), data)
    if result.accepted and not result.dry_run:
        announcing.approvals(write.app.client)


command.add_command(
    by_name(
        "approval.grant",
        "Grant another actor's request. Read it first: ledger show approval/NAME.",
        'wipe --why "staging holds nothing that we need"',
    )
)


command.add_command(
    by_name(
        "approval.deny",
        "Deny a request that is not yet used, or withdraw your own. One denial is final.",
        'wipe --why "the demo is tomorrow"',
    )
)


@command.command()
@click.argument("name")
@click.option("--timeout", type=seconds, help="Then exit 4. Default: wait for ever.")
@pass_app
def wait(app: App, name: str, timeout: float | None) -> None:
    """Wait for the answer. Exits 0 once granted, and 1 if denied, expired or stale.

    \b
    ledger approval wait wipe --timeout 1h && ledger run --approval wipe -- ./wipe.sh
    """
    from ledger.work import approvals

    subject = subject_of("approval", name)
    row, words = approvals.wait(app.client, subject, timeout)
    app.answer(row, words)
    app.exit_status = {GRANTED: 0, USED: 0, PENDING: 4}.get(row["standing"], 1)


def _row(_app: App, state: State, subject: Subject, then: str | None) -> JsonObject:
    approval = Approval.of(subject)
    return approval.describe(state) | {"standing": approval.standing(state, then or clock.now())}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "STANDING": itemgetter("standing"),
    "GRANTS": lambda row: f"{len(row['granted_by'])} of {row['quorum']}",
    "ASKER": itemgetter("asker"),
    "EXPIRES": lambda row: listing.when(row["expires"]),
    "TEXT": lambda row: one_line(row["text"], 50),
    "COMMAND": lambda row: command_line(row["command"], None),
}
command.add_command(
    listing.of_work("approval", "List those not yet denied or used.", _row, _COLUMNS)
)
