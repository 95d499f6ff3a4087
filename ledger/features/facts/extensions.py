"""Facts in the brief, the news, the operator's needs, the hourly job and `revert`."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from ledger.features.facts import describing, doubts, model
from ledger.features.facts.model import of_project
from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.model import cites, project, schemas
from ledger.kernel.result import Result
from ledger.kernel.state import Subject, as_of
from ledger.kernel.text import Words, joined, quoted, some
from ledger.kernel.values import JsonObject, present
from ledger.service.client import Client
from ledger.service.extension_types import Changed, Diagnosis, Event, Inverse, Part, Reading, undo
from ledger.service.needs import Need
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

if TYPE_CHECKING:
    from ledger.inputs.upload import Upload
    from ledger.service.writing import Write

_MOST_LISTED = 30


def revert(change: Changed) -> Inverse:
    """Undo a change of a fact, including what it said about the past through `valid_from`."""
    if change.type != "fact":
        return None
    starts = [s.fields.get("valid_from") for s in (change.before, change.after) if s]
    past = (each for each in starts if each and each <= clock.now())
    since = present(valid_from=min(past, default=None))
    revived = {"use": None} if "use" in change.after.fields else {}
    if change.was:
        return undo(
            "fact.set", {"value": change.was["value"]} | since | change.old("project") | revived
        )
    return undo("fact.unset", since)


def brief(reading: Reading) -> list[Part]:
    """Those that the seat's work cites, and then the others of its projects and of none."""
    cited, state = reading.relied_on("fact"), reading.state
    confined_to = project.of_seat(state, reading.seat)
    own = (fact for name in confined_to for fact in state.tagged(of_project(name)))
    rest = (f for f in state.subjects("fact/") if not (confined_to and "project" in f.fields))
    first = islice(chain(own, rest), _MOST_LISTED)
    others = [fact for fact in first if fact not in cited and "value" in fact.fields]
    more = state.db.execute(
        "SELECT count(*) FROM subjects WHERE subject BETWEEN 'fact/' AND 'fact0'"
    ).fetchone()[0]
    hidden = (name for name in project.known(state) if not project.is_within(name, confined_to))
    more -= sum(state.count(of_project(name)) for name in hidden)
    return [
        _part(reading, 12, "Facts that your work cites", cited),
        _part(reading, 78, "Facts", others)._replace(
            more=max(0, more - _MOST_LISTED), may_cut=False
        ),
    ]


def _part(reading: Reading, rank: int, title: str, facts: list[Subject]) -> Part:
    def item(fact: Subject) -> str:
        if "value" not in fact.fields:
            return f"{fact.name} is retired" + f". Use {fact.fields.get('use')}" * (
                "use" in fact.fields
            )
        found = doubts.of(reading.state, fact, reading.now)
        age = describing.age(doubts.last_vouched(reading.state, fact))
        mark = f"[{doubts.in_words(found)}] " if found else ""
        value = quoted(fact.fields["value"], 500)
        return f"{mark}{fact.name} = {value} (version {fact.version}), {age}"

    shows = [each.subject for each in facts]
    return Part(rank, title, list(map(item, facts)), "ledger fact list", shows=shows)


def news(state: Index, entry: Entry, seat: str) -> Event | None:
    """Whoever disputed a fact hears that the operator has kept it."""
    check = f"check/{names.name_of(entry.intent.subject)}"
    then = (as_of(state, check, seq) for seq in (entry.seq - 1, entry.seq))
    before, after = (each.fields.get("disputes", ()) if each else () for each in then)
    is_ended = seat in before and seat not in after
    happened = "keeps its value, and your dispute is closed"
    return Event(entry.intent.subject, happened, entry.intent.why, stops=True) if is_ended else None


def needs(client: Client, state: Index, _person: str) -> Iterator[Need]:
    from ledger.features.facts import twins

    for fact, found in doubts.every(state, clock.now()):
        yield _in_doubt(state, fact, found)
    if schemas.allows(state, "fact.unset", "use"):  # Otherwise the operator could not answer.
        yield from (_twins(*pair) for pair in twins.disagreeing(client, state))


def _in_doubt(state: Index, fact: Subject, found: list[doubts.Doubt]) -> Need:
    """One item, whatever the reasons: both sides, and who relies on the value that stands."""
    setting = state.entry(fact.seq)
    assert setting
    value, by = doubts.value_in_words(fact, fact.fields["value"]), setting.intent.actor
    why = f": {quoted(setting.intent.why, 200)}" if setting.intent.why else ""
    users = some(
        [
            each.subject + (f" ({each.fields['owner']})" if "owner" in each.fields else "")
            for each in cites.dependants(state, fact.subject)
        ],
        5,
    )
    against = joined("; ", (each.words for each in found))
    relied = Words(", relied on by {users}", users=users) if users else ""
    headline = Words(
        "{name} is in doubt. {by} set {value}{why}{relied}, but {against}",
        name=fact.name,
        by=by,
        value=value,
        why=why,
        relied=relied,
        against=against,
    )
    since = model.check(state, fact.name).get("disputed_since")
    change = f'ledger fact set {fact.name} VALUE --expect {fact.version} --why "…"'
    answer = _either(f"ledger fact confirm {fact.name}", change)
    key = f"fact:{fact.name}@{since or found[0].key}"
    return Need("dispute" if since else "recheck", fact.subject, headline, answer, key)


def _twins(old: Subject, new: Subject) -> Need:
    a, b = (
        f"{each.name} = {doubts.value_in_words(each, each.fields['value'])}" for each in (old, new)
    )
    headline = Words("{a} and {b} look like one fact", a=a, b=b)
    merge = f'ledger fact unset {new.name} --use {old.name} --expect {new.version} --why "…"'
    answer = _either(merge, f"ledger fact confirm {new.name} --differs-from {old.name}")
    return Need(
        "twin", new.subject, headline, answer, f"twin:{old.name} {new.name}", other=old.name
    )


def _either(one: str, other: str) -> Words:
    return Words("{one}, or: {other}", one=one, other=other)


def hourly(client: Client) -> None:
    if (client.local / model.PROBES).exists():
        from ledger.features.facts import probes
        from ledger.kernel.rules.signatures import OWN_ACTOR

        probes.check_all(client.using(actor=OWN_ACTOR))


def doctor(client: Client) -> Iterator[Diagnosis]:
    for name, probe in files.read_json(client.local / model.PROBES).items():
        if "failing" in probe:
            problem = f"the probe of {name} is failing: {probe['failing']}"
            yield Diagnosis("probe", problem, f"mend it, and run: ledger fact check {name}")


def send(write: "Write", request: JsonObject, uploads: "Sequence[Upload]") -> Result:
    from ledger.features.facts import twins

    return twins.warn(write.client, write.send(request, uploads))
