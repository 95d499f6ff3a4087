"""Twins: two facts that look like one, by their names or their values. No model is involved."""

import re
from collections.abc import Iterator
from contextlib import closing

from ledger.features.facts import doubts, model
from ledger.features.facts.values import Values
from ledger.kernel import names
from ledger.kernel.model import project
from ledger.kernel.result import Result
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, alike_until
from ledger.service.client import Client
from ledger.storage.index.reader import Reader

_NEIGHBOURS = 20
_MOST_ALIKE = 20
_SHORTEST_WITH_A_TYPO = 6


def warn(client: Client, result: Result) -> Result:
    """If `result` made a new fact, show its writer those that may be the same. Returns `result`."""
    if result.accepted and not result.duplicate and result.version == 1:
        for warning in client.read(lambda s: warnings(client, s, [result.subject]), quietly=True):
            client.notice(warning)
    return result


def warnings(client: Client, state: Reader, subjects: list[str]) -> list[str]:
    found = []
    with closing(Values.up_to(state, str(client.local))) as values:
        for fact in filter(None, map(state.get, subjects)):
            others = _of(state, values, fact)
            found += [_warning(fact, state.get(name), how) for name, how in others.items()][:3]
    return found


def _warning(fact: Subject, other: Subject | None, how: str) -> str:
    assert other
    value = doubts.value_in_words(other, other.fields["value"])
    command = f'ledger fact unset {fact.name} --use {other.name} --expect {fact.version} --why "…"'
    return Words(
        "{subject} = {value} {how}. If they are one fact, change that one if need be, and "
        "retire {name}: {command}",
        subject=other.subject,
        value=value,
        how=how,
        name=fact.name,
        command=command,
    )


def _of(state: Reader, values: Values, fact: Subject) -> dict[str, str]:
    """The standing facts that look like this one, each with how."""
    bare = _without_project(state, fact.name)
    spellings = {fact.name, bare, *(f"{name}.{fact.name}" for name in project.known(state))}
    named = [n for each in sorted(spellings) for n in values.named_like(each, _MOST_ALIKE)]
    found = {
        name: "has nearly the same name"
        for name in (*named, *_neighbours(state, fact.name))
        if are_alike(bare, _without_project(state, name))
    }
    for name, stands in values.sharing_a_value(fact.name, _MOST_ALIKE):
        if not model.differ_on_purpose(fact.name, name):
            found.setdefault(name, "has the same value" if stands else "has replaced that value")
    others = ((state.get(f"fact/{name}"), how) for name, how in found.items() if name != fact.name)
    return {o.subject: how for o, how in others if o and _may_be_one(state, fact, o)}


def disagreeing(client: Client, state: Reader) -> Iterator[tuple[Subject, Subject]]:
    """Each pair that the operator has yet to merge or tell apart, the older fact first."""
    with closing(Values.up_to(state, str(client.local))) as values:
        prefixed = (f for name in project.known(state) for f in state.subjects(f"fact/{name}."))
        pairs = set(values.alike_pairs(_MOST_ALIKE))
        for each in prefixed:
            bare = _without_project(state, each.name)
            pairs.update((each.name, other) for other in values.named_like(bare, _MOST_ALIKE))
        pairs = {p for p in pairs if are_alike(*(_without_project(state, name) for name in p))}
        late = (pair for pair in values.revivals() if not model.differ_on_purpose(*pair))
        every = {frozenset(pair) for pair in (*pairs, *late) if pair[0] != pair[1]}
    for pair in sorted(map(sorted, every)):
        old, new = sorted(
            filter(None, (state.get(f"fact/{n}") for n in pair)), key=lambda f: f.created_seq
        )
        if _may_be_one(state, old, new) and not model.agree(
            old.fields["value"], new.fields["value"]
        ):
            yield old, new


def _may_be_one(state: Reader, one: Subject, other: Subject) -> bool:
    """Not if either is retired, they are of two projects, or someone has said how they relate."""
    projects = {_project(state, each) for each in (one, other)} - {None}
    return len(projects) < 2 and not any(
        "value" not in a.fields
        or b.subject in a.fields.get("cites", ())
        or b.name in model.check(state, a.name).get("differs", ())
        for a, b in ((one, other), (other, one))
    )


def _project(state: Reader, fact: Subject) -> str | None:
    prefix = fact.name.removesuffix(_without_project(state, fact.name))[:-1]
    return fact.fields.get("project") or prefix or None


def _without_project(state: Reader, name: str) -> str:
    first, *rest = re.split("[._]", name, maxsplit=1)
    is_project = rest and rest[0] and state.tags(project.tag(first, ""))
    return rest[0] if is_project else name


def _neighbours(state: Reader, name: str) -> Iterator[str]:
    """Those beside it in the alphabet, among which a name with a letter left out would be."""
    for side, order in (("<", "DESC"), (">", "ASC")):
        query = (
            f"SELECT subject FROM subjects WHERE subject {side} ? ORDER BY subject {order} LIMIT ?"
        )
        found = state.db.execute(query, (f"fact/{name}", _NEIGHBOURS))
        yield from (names.name_of(each) for (each,) in found if each.startswith("fact/"))


def are_alike(one: str, other: str) -> bool:
    """The same words in another spelling or order, or with one typo."""
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):  # db1.host and db2.host are two facts.
        return False
    words, others = model.words(one), model.words(other)
    a, b = sorted(("".join(words), "".join(others)), key=len)
    if a == b or sorted(words) == sorted(others):
        return a == b or not {"to", "per", "from"} & set(words)
    if len(a) < _SHORTEST_WITH_A_TYPO or any(len(w) < 4 for w in set(words) ^ set(others)):
        return False
    at = alike_until(a, b)
    is_swap = a[at : at + 2] == b[at : at + 2][::-1] and a[at + 2 :] == b[at + 2 :]
    return is_swap or a[at:] == b[at + 1 :]
