"""The writing subcommands of `ledger belief`."""

import re
from collections.abc import Callable, Sequence

import click

from ledger.cli import output
from ledger.cli.app import Command
from ledger.cli.options import F
from ledger.cli.saving import text_of
from ledger.cli.writing import Write, in_words, writes
from ledger.core.errors import BadInput
from ledger.core.names import subject_of
from ledger.core.result import Result
from ledger.core.text import counted, first_lines, one_line, some
from ledger.core.values import JsonObject, present
from ledger.index.reader import Reader
from ledger.memory import beliefs, divergence
from ledger.model import belief
from ledger.rules import belief as rules
from ledger.rules import grafting

_LISTED = 20


def stance_options(function: F) -> F:
    about = click.option("--about", metavar="TOPIC", help="What seats can be compared on.")
    return about(click.option("--stance", metavar="VALUE", help="What you hold on it.")(function))


def stance_of(about: str | None, stance: str | None) -> JsonObject:
    if (about is None) != (stance is None):
        raise BadInput("--about and --stance go together, as in: --about db-2 --stance healthy")
    return present(about=about, stance=stance)


def subjects_in(write: Write, sets: Sequence[str]) -> list[list[str]]:
    words = [[word for word in re.split("[,，、]", each) if word.strip()] for each in sets]
    if not all(words):
        raise BadInput("--because takes subjects, with commas between: fact/db.host,belief/slow")
    return write.app.client.replica.read(
        lambda state: [[beliefs.evidence_named(state, word) for word in each] for each in words],
        quietly=True,
    )


@click.command(cls=Command)
@click.argument("name")
@click.argument("text")
@click.option("--because", metavar="A,B", multiple=True, help="One sufficient set of subjects.")
@stance_options
@writes
def add(
    write: Write,
    name: str,
    text: str,
    because: tuple[str, ...],
    about: str | None,
    stance: str | None,
) -> None:
    """Hold a belief. The same NAME and TEXT again adds justifications, or renews them.

    \b
    ledger belief add slow "db-2 is overloaded" --because fact/p99 --about db-2 --stance overloaded
    """
    sets = subjects_in(write, because)
    data = present(text=text_of(text), because=sets or None) | stance_of(about, stance)
    named = [member for each in sets for member in each]
    result = write.submit("belief.add", subject_of("belief", name), data, also_cited=named)
    if result.accepted and about and not result.dry_run:
        client, topic = write.app.client, belief.folded(about)
        for sides in client.read(lambda state: divergence.disputes(state, topic)).values():
            client.voice.notice(f"beliefs diverge on {divergence.headline(topic, sides)}")


def _answer_with(
    write: Write,
    result: Result,
    account: Callable[[Reader], JsonObject],
    describe: Callable[[JsonObject], list[str]],
) -> None:
    """One answer that holds the result and, if it was accepted, an account of it."""
    if not result.accepted:
        write.report(result)
        return
    found = write.app.client.read(account)
    write.app.answer(
        result._asdict() | found, lambda: "\n".join([in_words(result), *describe(found)])
    )


def _report_cut(write: Write, result: Result, root: str) -> None:
    def account(state: Reader) -> JsonObject:
        entry = state.entry(result.seq or 0)
        edits = entry.receipt.changes if entry else rules.withdrawal(state, root, "")
        return beliefs.account_of_cut(state, edits)

    def describe(found: JsonObject) -> list[str]:
        fallen, rederive = found["withdrawn"], found["rederive"]
        verb = "would withdraw" if result.dry_run else "withdrew"
        lines = [f"  {verb} {counted(len(fallen), 'belief')}: {some(fallen, _LISTED)}"]
        again = [
            f"{each['seat']} may derive {each['subject']} again from {some(each['evidence'])}"
            for each in rederive
        ]
        lines += map(output.indented, first_lines(again, _LISTED, "ledger belief list --rederive"))
        return lines if fallen else ["  it was withdrawn already"]

    _answer_with(write, result, account, describe)


@click.command(cls=Command)
@click.argument("name")
@writes
def retract(write: Write, name: str) -> None:
    """Withdraw a belief and all that stood only on it. --dry-run shows the cut.

    \b
    ledger belief retract slow --why "the probe was broken" --dry-run
    """
    subject = subject_of("belief", name)
    request = write.request("belief.retract", subject, {})
    _report_cut(write, write.app.client.submit(request, (), write.delivery), subject)


@click.command(cls=Command)
@click.argument("name")
@writes
def graft(write: Write, name: str) -> None:
    """Adopt another seat's belief, with the ancestors that you lack, as NAME.YOU.

    \b
    ledger belief graft slow --as bo
    """
    client, subject = write.app.client, subject_of("belief", name)
    seat, request = client.actor, write.request("belief.graft", subject, {}, subject)
    result = client.submit(request, (), write.delivery)

    def account(state: Reader) -> JsonObject:
        entry, source = state.entry(result.seq or 0), state.get(subject)
        if entry:
            copies = filter(None, (state.get(c.subject) for c in entry.receipt.changes))
            adopted = [each.fields | {"subject": each.subject} for each in copies]
        else:
            edits = grafting.adoption(state, source, seat, "") if source else []
            adopted = [each.set | {"subject": each.subject} for each in edits]
        return {
            "adopted": [each["subject"] for each in adopted],
            "contradictions": beliefs.contradictions(state, seat, adopted),
        }

    def describe(found: JsonObject) -> list[str]:
        verb = "would adopt" if result.dry_run else "adopted"
        adopted = some(found["adopted"], _LISTED) or "nothing: you hold it already"
        return [f"  {verb} {adopted}"] + [
            one_line(
                f"  CONTRADICTION on {c['about']}: {c['adopted']} holds {c['stance']}, "
                f"and your {c['own']} holds {c['own_stance']}. Retract one."
            )
            for c in found["contradictions"]
        ]

    _answer_with(write, result, account, describe)


ALL = [add, retract, graft]
