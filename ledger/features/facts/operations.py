"""Setting, disputing, confirming, retiring and listing facts."""

from ledger.features.facts import describing, doubts, model, twins
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.state import State, required
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import listing, projects
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.parameters import (
    ANY,
    DURATION,
    EVIDENCE,
    MINOR,
    NAME,
    argument,
    choice,
    from_json,
    option,
    usage,
)
from ledger.service.projects import PROJECT
from ledger.service.table import Operation, operation
from ledger.service.writing import Write, write_operation
from ledger.storage.replica import clock

_VALID_FROM = option("--valid-from TIME", "Since when it has been so. Default: from now on.")


def _validity(valid_from: str | None) -> JsonObject:
    if valid_from is None:
        return {}
    from ledger.inputs import times

    return {"valid_from": times.moment(valid_from)}


@write_operation(
    NAME,
    argument("[VALUE]", ANY),
    option("--value-json JSON", "The value, where it is not a string.", ANY),
    _VALID_FROM,
    PROJECT,
    option("--clear FIELD...", "Remove it.", choice(["project", "cites", "recheck", "use"])),
    option(
        "--recheck DURATION",
        "It falls into doubt this long after it was last vouched for.",
        DURATION,
    ),
    EVIDENCE,
    MINOR,
)
def fact_set(
    write: Write,
    name: str,
    value: Json,
    value_json: Json,
    valid_from: str | None,
    project: str | None,
    clear: list[str],
    recheck: float | None,
    evidence: list[str],
    minor: bool,
) -> Result:
    """Set a fact. VALUE is a string. It falls into doubt when something that it cites changes.

    $ ledger fact set db.host db-2.internal
    ledger fact set db.port --value-json 5432
    """
    if (value is None) == (value_json is None):
        raise usage("give either VALUE or --value-json")
    data = {"value": from_json(value_json, "--value-json") if value is None else value}
    data |= _validity(valid_from) | {
        {"recheck": "recheck_seconds"}.get(each, each): None for each in clear
    }
    data |= present(project=project, recheck_seconds=recheck)
    result = projects.submit_with_warnings(
        write, "fact.set", subject_of("fact", name), data, minor=minor, evidence=evidence
    )
    return twins.warn(write.client, result)


@write_operation(
    NAME,
    _VALID_FROM,
    option("--use OTHER", "It was a twin of this fact, to which its name now leads."),
)
def fact_unset(write: Write, name: str, valid_from: str | None, use: str | None) -> Result:
    """Retire a fact.

    $ ledger fact unset db.host --expect 1 --why "the database is gone"
    """
    data = _validity(valid_from) | present(use=use)
    return write.submit("fact.unset", subject_of("fact", name), data)


@write_operation(NAME, argument("VALUE", ANY), EVIDENCE)
def fact_dispute(write: Write, name: str, value: Json, evidence: list[str]) -> Answer:
    """Say that you see another value. The fact keeps its own, and the operator settles it.

    $ ledger fact dispute db.host db-3.internal --why "db-2 refuses connections"
    """
    subject = subject_of("fact", name)
    fact = write.client.read(lambda state: state.get(subject), quietly=True)
    value = model.as_typed(value, fact.fields.get("value", "") if fact else "")
    return _with_doubts(
        write, write.submit(model.DISPUTE, subject, {"value": value}, evidence=evidence)
    )


@write_operation(
    NAME,
    EVIDENCE,
    option("--toggles/--no-toggles", "For the operator: going back and forth is no dispute."),
    option("--differs-from OTHER...", "For the operator: that is no twin of it.", dest="differs"),
)
def fact_confirm(
    write: Write, name: str, evidence: list[str], toggles: bool | None, differs: list[str]
) -> Answer:
    """Say that a fact still holds. That ends its doubt, but only your own dispute of it.

    The operator's word ends every dispute.

    $ ledger fact confirm db.host --why "I connected to it"
    """
    data = present(toggles=toggles, differs=differs or None)
    return _with_doubts(
        write, write.submit(model.CONFIRM, subject_of("fact", name), data, evidence=evidence)
    )


def _with_doubts(write: Write, result: Result) -> Answer:
    def look(state: State) -> list[doubts.Doubt]:
        return doubts.of(state, required(state, result.subject), clock.now())

    found = write.client.read(look, quietly=True) if result.accepted and not result.dry_run else []
    lines = [f"  it is {doubts.in_words(found)}"] if found else []
    if result.accepted and (seq := result.seq) and not result.dry_run:
        ended = write.client.read(lambda s: doubts.ended_by(s, result.subject, seq), quietly=True)
        lines += (f"  that ends the dispute in which {each.words}" for each in ended)
    return of_result(result, {"doubt": [each.to_json() for each in found]}, lines)


def _plain_list() -> Operation:
    return projects.list_operation("fact", ("value",))


@operation(*_plain_list().parameters)
def fact_list(client: Client, project: str | None, everything: bool, at: str | None) -> Answer:
    """List the facts, each with who last set or confirmed it, and when.

    $ ledger fact list --all
    """
    listed: Answer = _plain_list().run(client, project=project, everything=everything, at=at)

    def with_ages(state: State) -> list[JsonObject]:
        facts = ((row, state.get(row["subject"])) for row in listed.value)
        return [
            row | present(last=fact and doubts.last_vouched(state, fact)) for row, fact in facts
        ]

    if not listed.value or at:
        return listed
    rows, columns = client.read(with_ages, quietly=True), listing.field_columns(("value",))
    value = columns.pop("VALUE")
    columns |= {"LAST": lambda row: describing.age(row["last"]), "VALUE": value}
    return listed._replace(value=rows, text=lambda: projects.as_table(rows, columns))
