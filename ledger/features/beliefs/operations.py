"""Holding, retracting and adopting beliefs, and reading them."""

import re
from collections.abc import Sequence

from ledger.features.beliefs import descriptions, divergence, model, rules
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.text import counted, first_lines, indented, one_line, some, table
from ledger.kernel.values import JsonObject, present
from ledger.service import past, queries
from ledger.service.answers import Answer, Shown, of_result
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, LONG_TEXT, NAME, Type, argument, integer, option
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation
from ledger.storage.index.reader import Reader

STANCE = (
    option("--about TOPIC", "What seats can be compared on."),
    option("--stance VALUE", "What you hold on it."),
)
_LISTED = 20


def stance_of(about: str | None, stance: str | None) -> JsonObject:
    if (about is None) != (stance is None):
        raise BadInput("--about and --stance go together, as in: --about db-2 --stance healthy")
    return present(about=about, stance=stance)


def subjects_in(client: Client, sets: Sequence[str]) -> list[list[str]]:
    words = [[word for word in re.split("[,，、]", each) if word.strip()] for each in sets]
    if not all(words):
        raise BadInput("--because takes subjects, with commas between: fact/db.host,belief/slow")
    return client.read(
        lambda state: [
            [descriptions.evidence_named(state, word) for word in each] for each in words
        ],
        quietly=True,
    )


@write_operation(
    NAME,
    argument("TEXT", LONG_TEXT),
    option("--because A,B...", "One sufficient set of subjects."),
    *STANCE,
)
def belief_add(
    write: Write, name: str, text: str, because: list[str], about: str | None, stance: str | None
) -> Result:
    """Hold a belief. The same NAME and TEXT again adds justifications, or renews them.

    Without --because it is an assumption. A memory cannot justify it. Another TEXT or stance needs
    --expect and --why, and makes stale whatever rested on it.

    $ ledger belief add slow "db-2 is overloaded" --because fact/p99 --about db-2 --stance busy
    """
    sets = subjects_in(write.client, because)
    data = present(text=text, because=sets or None) | stance_of(about, stance)
    named = [member for each in sets for member in each]
    result = write.submit("belief.add", subject_of("belief", name), data, also_cited=named)
    if result.accepted and about and not result.dry_run:
        client, topic = write.client, model.folded(about)
        for sides in client.read(lambda state: divergence.disputes(state, topic)).values():
            client.notice(f"beliefs diverge on {divergence.headline(topic, sides)}")
    return result


@write_operation(NAME)
def belief_retract(write: Write, name: str) -> Result | Answer:
    """Withdraw a belief and all that stood only on it. --dry-run shows the cut.

    $ ledger belief retract slow --why "the probe was broken" --dry-run
    """
    subject = subject_of("belief", name)
    result = write.submit("belief.retract", subject)
    if not result.accepted:
        return result

    def account(state: Reader) -> JsonObject:
        entry = state.entry(result.seq or 0)
        edits = entry.receipt.changes if entry else rules.withdrawal(state, subject, "")
        return descriptions.retraction_summary(state, edits)

    found = write.client.read(account)
    fallen, verb = found["withdrawn"], "would withdraw" if result.dry_run else "withdrew"
    lines = [f"  {verb} {counted(len(fallen), 'belief')}: {some(fallen, _LISTED)}"]
    again = [
        f"{each['seat']} may derive {each['subject']} again from {some(each['evidence'])}"
        for each in found["rederive"]
    ]
    lines += map(indented, first_lines(again, _LISTED, "ledger belief list --rederive"))
    return of_result(result, found, lines if fallen else ["  it was withdrawn already"])


@write_operation(NAME)
def belief_graft(write: Write, name: str) -> Result | Answer:
    """Adopt another seat's belief, with the ancestors that you lack, as NAME.YOU.

    A copy falls when its source is retracted. A belief of yours that it contradicts is named, and
    stays until you retract one of the two.

    $ ledger belief graft slow --as bo
    """
    seat, subject = write.client.actor, subject_of("belief", name)
    result = write.submit("belief.graft", subject, also_cited=[subject])
    if not result.accepted:
        return result

    def account(state: Reader) -> JsonObject:
        entry, source = state.entry(result.seq or 0), state.get(subject)
        if entry:
            copies = filter(None, (state.get(c.subject) for c in entry.receipt.changes))
            adopted = [each.fields | {"subject": each.subject} for each in copies]
        else:
            edits = rules.adoption(state, source, seat, "") if source else []
            adopted = [each.set | {"subject": each.subject} for each in edits]
        return {
            "adopted": [each["subject"] for each in adopted],
            "contradictions": descriptions.contradictions(state, seat, adopted),
        }

    found, verb = write.client.read(account), "would adopt" if result.dry_run else "adopted"
    lines = [f"  {verb} {some(found['adopted'], _LISTED) or 'nothing: you hold it already'}"]
    lines += [
        one_line(
            f"  CONTRADICTION on {c['about']}: {c['adopted']} holds {c['stance']}, "
            f"and your {c['own']} holds {c['own_stance']}. Retract one."
        )
        for c in found["contradictions"]
    ]
    return of_result(result, found, lines)


@operation(NAME, AT, FRESH)
def belief_show(client: Client, name: str, at: str | None) -> Answer:
    """Draw a belief's lineage.

    $ ledger belief show slow
    """

    def look(state: Reader) -> Answer:
        found = queries.existing(state, subject_of("belief", name))
        row = descriptions.lineage(state, found)
        return Answer(row, descriptions.drawing(state, found), shown=Shown.rows(row, by_name=True))

    return past.read(client, at, look)


@operation(
    option("--seat SEAT", "Only this seat's."),
    option("--all", "The withdrawn ones too.", dest="everything"),
    option("--stale", "Only those whose evidence has moved on."),
    option("--rederive", "Only those that fell, and had sound evidence too."),
    AT,
    FRESH,
)
def belief_list(
    client: Client, seat: str | None, everything: bool, stale: bool, rederive: bool, at: str | None
) -> Answer:
    """List the beliefs that are held.

    $ ledger belief list --seat amai --stale
    """
    whose, withdrawn = seat and names.name(seat, "seat"), everything or rederive
    rows = [
        row
        for row in past.read(
            client, at, lambda s: descriptions.listing(s, whose, withdrawn=withdrawn)
        )
        if (row["status"] == model.STALE or not stale) and (row["rederive_from"] or not rederive)
    ]
    cells = (
        [r["name"], r["seat"], r["status"], r["about"], r["stance"]]
        + [one_line(r["text"], 60)]
        + ([some(r["rederive_from"], 3)] if rederive else [])
        for r in rows
    )
    headings = ["NAME", "SEAT", "STATUS", "ABOUT", "STANCE", "TEXT", *["FROM"] * rederive]
    return Answer(
        rows,
        lambda: table(headings, cells) if rows else "No such beliefs.",
        shown=Shown.rows(*rows),
    )


@operation(argument("[TOPIC]"), AT, FRESH)
def belief_diverge(client: Client, topic: str | None, at: str | None) -> Answer:
    """Find different stances on one topic, and the evidence where they part.

    $ ledger belief diverge
    """
    about = topic and model.folded(topic)
    rows = past.read(client, at, lambda state: divergence.report(state, about))
    return Answer(rows, lambda: divergence.in_words(rows) or "No stances differ.")


@operation(
    option(
        "--least COSINE",
        "How alike. Default: 0.45.",
        Type({"type": "number", "minimum": 0, "maximum": 1}),
    ),
    option("-n --limit N", "Default: 20.", integer(1), default=20),
    FRESH,
)
def belief_similar(client: Client, least: float | None, limit: int) -> Answer:
    """Suggest beliefs of two seats that may concern one topic. Needs the semantic extra.

    $ ledger belief similar
    """
    from ledger.features.beliefs.divergence import resembling

    rows = resembling(client, least, limit)
    lines = [
        f"{row['likeness'] if b is row['beliefs'][0] else '':<5} {b['subject']} ({b['seat']}): "
        + one_line(b["text"], 100)
        for row in rows
        for b in row["beliefs"]
    ]
    caveat = "Alike does not mean agreeing. To compare a pair, give both the same --about."
    return Answer(rows, "\n".join([*lines, caveat]) if rows else "No two seats' beliefs are alike.")
