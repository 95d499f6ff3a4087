from operator import itemgetter

import click

from ledger.cli import listing, output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.belief_steps import stance_of, stance_options, subjects_in
from ledger.cli.options import at_option, duration_option, evidence_option, fresh_option
from ledger.cli.running import TakesCommand, passages
from ledger.cli.writing import Write, by_name, delivers, writes
from ledger.client import queries
from ledger.core.errors import BadInput
from ledger.core.names import bare_name, subject_of
from ledger.core.text import one_line
from ledger.core.values import JsonObject, present
from ledger.memory import proposals
from ledger.model import proposal as model
from ledger.model.effect import command_line

SECTION = "Memory"
_COUNT = click.IntRange(1, 1000)
_WAITING = (model.PROPOSED, model.APPROVED, model.EXECUTING, model.EXECUTED)


@click.group("proposal", cls=Group)
def command() -> None:
    """Proposed, approved by a quorum, executed, believed, and confirmed by peers."""


@command.command("open", cls=TakesCommand)
@click.argument("name")
@click.argument("text", metavar="TEXT -- COMMAND...")
@click.option("--because", metavar="A,B", help="Its grounds. It lapses if one moves on.")
@stance_options
@click.option("--quorum", type=_COUNT, metavar="N", help="How many must approve. Default: 1.")
@click.option(
    "--confirmations", type=_COUNT, metavar="N", help="How many peers must confirm. Default: 1."
)
@duration_option("--expires", "How long it may be approved and executed. Default: for ever.")
@writes
def open_(
    write: Write,
    name: str,
    text: str,
    argv: list[str],
    because: str | None,
    about: str | None,
    stance: str | None,
    quorum: int | None,
    confirmations: int | None,
    expires: float | None,
) -> None:
    """Propose a command. TEXT is what you will believe once it has succeeded.

    \b
    ledger proposal open restart "a restart cures db-2" --because belief/slow -- ./restart.sh
    """
    from ledger.work import announcing

    if not argv:
        raise BadInput("give the command too: ledger proposal open NAME TEXT -- COMMAND...")
    terms = present(quorum=quorum, confirmations=confirmations, expires_seconds=expires)
    data = {"text": text, "command": argv} | terms | stance_of(about, stance)
    grounds = subjects_in(write, [because])[0] if because is not None else []
    request = write.request("proposal.open", subject_of("proposal", name), data, *grounds)
    # An unknown ground must be rejected, and not left out.
    request["cites"] = dict.fromkeys(grounds, 0) | request.get("cites", {})
    result = write.app.client.submit(request, (), write.delivery, write.report)
    if result.accepted and not result.dry_run:
        announcing.approvals(write.app.client)


@command.command(cls=TakesCommand)
@click.argument("name", metavar="NAME [-- COMMAND...]")
@delivers
def resume(write: Write, name: str, argv: list[str]) -> None:
    """Take it as far as it can go: execute it once approved, and commit its belief.

    Exits 0 once the belief is committed, 4 while it waits, and 1 if there is no way on.

    \b
    ledger proposal resume restart -- ./restart.sh
    """
    from ledger.work import process

    app, (stdout, stderr) = write.app, passages(write.app.as_json)

    def act(key: str) -> process.Outcome:
        return process.run(argv, {"LEDGER_IDEMPOTENCY_KEY": key}, stdout, stderr)

    row, stop = proposals.resume(app.client, bare_name("proposal", name), argv, act, write.delivery)
    if stop:
        write.report(stop)
        return
    believed = row["stage"] in (model.COMMITTED, model.CONFIRMED)
    app.exit_status = 0 if believed else 4 if row["stage"] in _WAITING else 1
    app.answer(row, lambda: _in_words(row))


@command.command()
@click.argument("name")
@evidence_option
@writes
def confirm(write: Write, name: str, evidence: tuple[str, ...]) -> None:
    """Say that you checked another seat's outcome, and that its belief holds.

    \b
    ledger proposal confirm restart --evidence p99.csv
    """
    write.submit("proposal.confirm", subject_of("proposal", name), evidence=evidence)


@command.command()
@click.argument("name")
@evidence_option
@writes
def refute(write: Write, name: str, evidence: tuple[str, ...]) -> None:
    """Fail its confirmation. The same entry retracts its belief, and all that stood only on it.

    \b
    ledger proposal refute restart --why "db-2 is as slow as before"
    """
    write.submit("proposal.refute", subject_of("proposal", name), evidence=evidence)


command.add_command(
    by_name(
        "proposal.drop",
        "Give up one that is not committed, and its approval with it.",
        'restart --why "the load went away"',
    )
)


@command.command()
@click.argument("name")
@at_option
@fresh_option
@pass_app
def show(app: App, name: str, at: str | None) -> None:
    """Show its stage, and what comes next.

    \b
    ledger proposal show restart
    """
    subject = subject_of("proposal", name)
    (row,) = listing.read(
        app, at, lambda s, then: [proposals.describe(s, queries.existing(s, subject), then)]
    )
    app.answer(row, lambda: _in_words(row))


_COLUMNS: listing.Columns = {
    **{field.upper(): itemgetter(field) for field in ("name", "seat", "stage")},
    "TEXT": lambda row: one_line(row["text"], 60),
}
command.add_command(
    listing.of_work(
        "proposal",
        "List those not yet confirmed, refuted or dropped.",
        lambda _, state, proposal, then: proposals.describe(state, proposal, then),
        _COLUMNS,
    )
)


def _in_words(row: JsonObject) -> str:
    def tally(actors: list[str], needed: int) -> str:
        return f"{len(actors)} of {needed}" + (f" ({', '.join(actors)})" if actors else "")

    facts = {
        "Claim": row["text"],
        "Command": command_line(row["command"], None),
        "Approvals": tally(row["granted_by"], row["quorum"]),
        "Confirmations": tally(row["confirmed_by"], row["confirmations"]),
        "Next": row["next"],
    }
    table = output.table((), [fact for fact in facts.items() if fact[1]])
    return f"proposal/{row['name']}, by {row['seat']}, is {row['stage']}\n{output.indented(table)}"
