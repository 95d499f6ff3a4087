"""Operations that open, approve, execute, commit, confirm or refute a proposal."""

from operator import itemgetter

from ledger.features.beliefs.operations import STANCE, stance_of, subjects_in
from ledger.features.proposals import model, stages
from ledger.kernel.errors import BadInput
from ledger.kernel.names import bare_name, subject_of
from ledger.kernel.result import Result
from ledger.kernel.text import command_line, indented, one_line, table
from ledger.kernel.values import JsonObject, present
from ledger.service import listing, queries
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import (
    AT,
    COMMAND,
    DURATION,
    EVIDENCE,
    FRESH,
    NAME,
    argument,
    integer,
    option,
)
from ledger.service.table import operation
from ledger.service.writing import Write, by_name, write_operation

_WAITING = (model.PROPOSED, model.APPROVED, model.EXECUTING, model.EXECUTED)


@write_operation(
    NAME,
    argument("TEXT"),
    argument("COMMAND...", COMMAND, required=False),
    option("--because A,B", "Its grounds. It lapses if one moves on."),
    *STANCE,
    option("--quorum N", "How many must approve. Default: 1.", integer(1, 1000)),
    option("--confirmations N", "How many peers must confirm. Default: 1.", integer(1, 1000)),
    option(
        "--expires DURATION",
        "How long it may be approved and executed. Default: for ever.",
        DURATION,
    ),
)
def proposal_open(
    write: Write,
    name: str,
    text: str,
    command: list[str],
    because: str | None,
    about: str | None,
    stance: str | None,
    quorum: int | None,
    confirmations: int | None,
    expires: float | None,
) -> Result:
    """Propose a command. TEXT is what you will believe once it has succeeded.

    It is not executed once one of its grounds has changed. Its belief does not rest on the facts
    among them, since changing one is often what the command is for.

    $ ledger proposal open restart "a restart cures db-2" --because belief/slow -- ./restart.sh
    """
    if not command:
        raise BadInput("give the command too: ledger proposal open NAME TEXT -- COMMAND...")
    terms = present(quorum=quorum, confirmations=confirmations, expires_seconds=expires)
    data = {"text": text, "command": command} | terms | stance_of(about, stance)
    grounds = subjects_in(write.client, [because])[0] if because is not None else []
    request = write.request("proposal.open", subject_of("proposal", name), data, *grounds)
    # An unknown ground must be rejected, and not left out.
    request["cites"] = dict.fromkeys(grounds, 0) | request.get("cites", {})
    return write.send(request)


@write_operation(NAME, argument("[COMMAND...]", COMMAND, multiple=True), envelope=False, local=True)
def proposal_resume(write: Write, name: str, command: list[str]) -> Result | Answer:
    """Take it as far as it can go: execute it once approved, and commit its belief.

    Exits 0 once the belief is committed, 4 while it waits, and 1 if there is no way on.

    $ ledger proposal resume restart -- ./restart.sh
    """
    from ledger.features.effects.perform import running

    client, name = write.client, bare_name("proposal", name)
    row, stop = stages.resume(client, name, command, running(client, command), write.delivery)
    believed = row["stage"] in (model.COMMITTED, model.CONFIRMED)
    return stop or Answer(
        row, _in_words(row), 0 if believed else 4 if row["stage"] in _WAITING else 1
    )


@write_operation(NAME, EVIDENCE)
def proposal_confirm(write: Write, name: str, evidence: list[str]) -> Result:
    """Say that you checked another seat's outcome, and that its belief holds.

    $ ledger proposal confirm restart --evidence p99.csv
    """
    return write.submit("proposal.confirm", subject_of("proposal", name), evidence=evidence)


@write_operation(NAME, EVIDENCE)
def proposal_refute(write: Write, name: str, evidence: list[str]) -> Result:
    """Fail its confirmation. The same entry retracts its belief, and all that stood only on it.

    $ ledger proposal refute restart --why "db-2 is as slow as before"
    """
    return write.submit("proposal.refute", subject_of("proposal", name), evidence=evidence)


proposal_drop = by_name(
    "proposal.drop",
    "Give up one that is not committed, and its approval with it.",
    'restart --why "the load went away"',
)


@operation(NAME, AT, FRESH)
def proposal_show(client: Client, name: str, at: str | None) -> Answer:
    """Show its stage, and what comes next.

    $ ledger proposal show restart
    """
    subject = subject_of("proposal", name)
    (row,) = listing.read(
        client, at, lambda s, then: [stages.describe(s, queries.existing(s, subject), then)]
    )
    return Answer(row, lambda: _in_words(row), shown=Shown.rows(row, by_name=True))


_COLUMNS: listing.Columns = {
    **{field.upper(): itemgetter(field) for field in ("name", "seat", "stage")},
    "TEXT": lambda row: one_line(row["text"], 60),
}


proposal_list = listing.of_work(
    "proposal",
    "List those not yet confirmed, refuted or dropped.",
    lambda _, state, proposal, then: stages.describe(state, proposal, then),
    _COLUMNS,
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
    lines = table((), [fact for fact in facts.items() if fact[1]])
    return f"proposal/{row['name']}, by {row['seat']}, is {row['stage']}\n{indented(lines)}"
