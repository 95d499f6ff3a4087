from operator import itemgetter

import click

from ledger.cli import listing
from ledger.cli.app import App, Group
from ledger.cli.options import EITHER_DASH, evidence_option
from ledger.cli.writing import Write, writes
from ledger.client import queries
from ledger.core.errors import LedgerError
from ledger.core.names import subject_of
from ledger.core.state import State, Subject
from ledger.core.values import JsonObject
from ledger.model.effect import FAILED, NOT_RUN, SUCCEEDED, Effect, command_line
from ledger.work import runners

SECTION = "Work"


@click.group("effect", cls=Group)
def command() -> None:
    """Side effects that `ledger run` has logged, and settling those in doubt."""


@command.command(context_settings=EITHER_DASH)
@click.argument("name")
@click.argument("outcome", type=click.Choice([SUCCEEDED, FAILED, NOT_RUN], case_sensitive=False))
@evidence_option
@writes
def resolve(write: Write, name: str, outcome: str, evidence: tuple[str, ...]) -> None:
    """Say what became of an effect that is in doubt. After not_run, the next `run` runs it.

    \b
    ledger effect resolve announce-v2 succeeded --why "the post is on the blog"
    """
    client, subject = write.app.client, subject_of("effect", name)
    effect = Effect.of(client.read(lambda state: queries.existing(state, subject)))
    if runners.standing(client.replica, effect) == runners.RUNNING:
        said = f"{effect.name} is still running on this machine. Wait for it, or stop it."
        raise LedgerError(said, code="running")
    data = {"outcome": outcome, "attempt": effect.attempt}
    write.submit("effect.resolve", subject, data, evidence=evidence)


def _row(app: App, _state: State, subject: Subject, then: str | None) -> JsonObject:
    effect = Effect.of(subject)
    standing = effect.status if then else runners.standing(app.client.replica, effect)
    return effect.describe() | {"standing": standing}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "STANDING": itemgetter("standing"),
    "EXIT": itemgetter("exit"),
    "BY": lambda row: f"{row['actor']} on {row['machine']}",
    "STARTED": lambda row: listing.when(row["started_at"]),
    "COMMAND": lambda row: command_line(row["command"], 60),
}
command.add_command(
    listing.of_work("effect", "List the effects without an outcome.", _row, _COLUMNS)
)
