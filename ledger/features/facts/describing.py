"""What is said beside a fact wherever it is shown: its age, its evidence, and any doubt."""

from collections.abc import Iterable

from ledger.features.facts import doubts
from ledger.kernel.state import State, Subject
from ledger.kernel.values import Json, JsonObject, present
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.storage.replica import clock


def age(last: JsonObject) -> str:
    return f"{last['how']} by {last['by']} {clock.relative(last['at'])}"


def on_answer(client: Client, answer: Answer, subjects: Iterable[str], by_name: bool) -> Answer:
    """Add lines to its words, and `doubt` to the rows of its JSON. Read by name, also `last`."""
    wanted = {each for each in subjects if each.startswith("fact/")}

    def look(state: State) -> dict[str, tuple[JsonObject, list[str]]]:
        if by_name:
            return {
                each.subject: _in_full(state, each) for each in filter(None, map(state.get, wanted))
            }
        return {
            fact.subject: (
                {"doubt": [d.to_json() for d in found]},
                [f"{fact.subject} is {doubts.in_words(found)}"],
            )
            for fact, found in doubts.every(state, clock.now())
            if fact.subject in wanted
        }

    if not (said := client.read(look, quietly=True) if wanted else {}):
        return answer

    def described(row: Json) -> Json:
        is_about = isinstance(row, dict) and row.get("subject") in said
        return row | said[row["subject"]][0] if is_about else row

    def value() -> Json:
        whole = answer.json
        if not isinstance(whole, list):
            return described(whole)
        return whole if by_name else list(map(described, whole))  # A history is of the past.

    lines = [line for _, own in said.values() for line in own]
    return answer._replace(value=value, text=lambda: "\n".join([answer.words, *lines]))


def _in_full(state: State, fact: Subject) -> tuple[JsonObject, list[str]]:
    last, found = doubts.last_vouched(state, fact), doubts.of(state, fact, clock.now())
    lines = [age(last) + (f"; recheck {clock.relative(last['due'])}" if "due" in last else "")]
    lines += [f"evidence: ledger record get {each[7:19]}" for each in last.get("evidence", ())]
    lines += [doubts.in_words(found)] if found else []
    use = None
    if (other := doubts.successor(state, fact)) is not fact:
        use = {"subject": other.subject, "version": other.version, "fields": other.fields}
        value = doubts.value_in_words(other, other.fields.get("value"))
        lines.append(f"Use {other.subject} = {value} (version {other.version})")
    more = present(last=last, doubt=[each.to_json() for each in found] or None, use=use)
    return more, [f"  {line}" for line in lines]
