"""Whether a fact stands or is in doubt, and who last vouched for it.

Doubt is worked out when asked for. It never changes a value, and never makes a task stale.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ledger.features.facts import model
from ledger.kernel import moments, names
from ledger.kernel.model import cites
from ledger.kernel.secrets import hidden
from ledger.kernel.state import State, Subject, required
from ledger.kernel.text import Words, quoted, some
from ledger.kernel.values import Json, JsonObject

DISPUTE, PROBE, MOVED, RECHECK = "dispute", "probe", "moved", "recheck"


class Doubt(NamedTuple):
    reason: str
    key: str
    """The same for as long as this very doubt lasts."""
    words: Words
    seq: int | None = None
    """The entry that raised a dispute."""

    def to_json(self) -> JsonObject:
        return {"reason": self.reason, "text": self.words}


def value_in_words(fact: Subject, value: Json) -> str:
    return quoted(hidden(value, fact.subject), 120)


def of(state: State, fact: Subject, now: str) -> list[Doubt]:
    if "value" not in fact.fields:
        return []
    check = model.check(state, fact.name)
    found = list(_disputes(fact, check))
    if moved := cites.moved(state, fact.fields.get("cites")):
        key = " ".join(f"{name}@{v}" for name, v in fact.fields["cites"].items() if name in moved)
        words = Words("it rests on {moved}, which changed", moved=some(moved))
        found.append(Doubt(MOVED, key, words))
    if (due := check.get("due")) and due <= now:
        since = moments.minute(due)
        found.append(Doubt(RECHECK, due, Words("its recheck was due {since}", since=since)))
    return found


def _disputes(fact: Subject, check: JsonObject) -> Iterator[Doubt]:
    for who, each in check.get("disputes", {}).items():
        value, why = value_in_words(fact, each["value"]), quoted(each["why"], 200)
        words = Words("{who} says {value}: {why}", who=who, value=value, why=why)
        if machine := model.probe_machine(who):
            words = Words("a probe on {machine} saw {value}", machine=machine, value=value)
        yield Doubt(PROBE if machine else DISPUTE, f"#{each['seq']}", words, each["seq"])


def ended_by(state: State, subject: str, seq: int) -> list[Doubt]:
    """The disputes that an entry closed. Its author may not have seen the last of them yet."""
    fact = required(state, subject)
    check, standing = f"check/{fact.name}", model.check(state, fact.name).get("disputes", {})
    before = state.last_change(check, seq)
    written = [c.set for c in before.receipt.changes if c.subject == check] if before else []
    disputes = written[-1].get("disputes", {}) if written else {}
    closed = {who: each for who, each in disputes.items() if who not in standing}
    return list(_disputes(fact, {"disputes": closed}))


def every(
    state: State, now: str, *, only_due: bool = False
) -> Iterator[tuple[Subject, list[Doubt]]]:
    """The facts in doubt. The cost grows with their number and the cites in use, and no more."""
    due = takewhile(lambda check: check.fields["due"] <= now, state.tagged(model.RECHECKED))
    checks = [*due, *(() if only_due else state.tagged(model.DISPUTED))]
    suspects = {f"fact/{each.name}" for each in checks}
    for cite in () if only_due else state.tags(model.CITING):
        subject, _, version = cite.rpartition("@")
        if not cites.holds(state, subject, int(version)):
            suspects.update(each.subject for each in state.tagged(model.CITING + cite))
    for fact in filter(None, map(state.get, sorted(suspects))):
        if found := of(state, fact, now):
            yield fact, found


def in_words(found: list[Doubt]) -> str:
    return "IN DOUBT: " + "; ".join(each.words for each in found[:4])


def last_vouched(state: State, fact: Subject) -> JsonObject:
    """`how` (set, confirmed or retired), `by` whom and `at` what time, with any `evidence`."""
    check, entry = model.check(state, fact.name), state.entry(fact.seq)
    assert entry
    how = "set" if "value" in fact.fields else "retired"
    last = {"how": how, "by": entry.intent.actor, "at": entry.happened}
    if "confirmed_at" in check:
        last = {"how": "confirmed", "by": check["confirmed_by"], "at": check["confirmed_at"]}
    return last | {key: check[key] for key in ("evidence", "due") if key in check}


def successor(state: State, fact: Subject) -> Subject:
    """The fact that a retired twin's name leads to, or else the fact itself."""
    passed = {fact.subject}
    while (other := state.get(names.subject_of("fact", fact.fields.get("use", fact.name)))) and (
        other.subject not in passed
    ):
        fact = other
        passed.add(other.subject)
    return fact
