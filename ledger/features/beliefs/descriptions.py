"""Describe beliefs: a lineage, a listing, and the result of a retraction or an adoption."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ledger.features.beliefs import model
from ledger.features.beliefs.model import HELD, WITHDRAWN, Support, is_belief
from ledger.kernel import names
from ledger.kernel.entry import Change
from ledger.kernel.errors import BadInput
from ledger.kernel.model import record
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line, shown, some
from ledger.kernel.values import JsonObject
from ledger.storage.index.reader import Reader

if TYPE_CHECKING:
    from ledger.kernel.rules.verdict import Edit

_MOST_LINES = 200
_DEEPEST = 12


def evidence_named(state: Reader, text: str) -> str:
    """Resolve evidence to a subject.

    A bare name must match just one belief, fact or record's file.
    """
    if "/" in text:
        subject = names.subject(text.strip())
        hashes = list(state.subjects(subject, 2)) if subject.startswith("record/") else []
        return hashes[0].subject if len(hashes) == 1 else subject
    bare = names.fold(text.strip())
    meant = [name for name in (f"belief/{bare}", f"fact/{bare}") if state.get(name)]
    meant += (r.subject for r in state.tagged(record.named(text.strip()), limit=1, reverse=True))
    if len(meant) > 1:
        raise BadInput(f"{shown(text)} could be {' or '.join(meant)}. Give its type too.")
    return meant[0] if meant else names.subject(f"belief/{bare}")


def row(support: Support, subject: Subject) -> JsonObject:
    fields = subject.fields
    return {
        "subject": subject.subject,
        "name": subject.name,
        "version": subject.version,
        "status": support.status(subject),
        **{name: fields.get(name) for name in ("seat", "text", "about", "stance", "because")},
        **{name: fields.get(name) for name in ("source", "fell_with")},
    }


def listing(state: State, seat: str | None, *, withdrawn: bool) -> list[JsonObject]:
    support = Support(state)
    found = list(model.held(state, seat))
    for each in ([seat] if seat else state.tags(model.WITHDRAWN_FROM)) if withdrawn else ():
        found += state.tagged(model.WITHDRAWN_FROM + each)
    return [
        row(support, each) | {"rederive_from": remaining_evidence(support, each)} for each in found
    ]


def remaining_evidence(support: Support, fallen: Subject) -> list[str]:
    """List the evidence that still holds for a belief that was withdrawn along with another."""
    return support.standing_under(fallen) if "fell_with" in fallen.fields else []


def retraction_summary(state: State, edits: "Iterable[Change | Edit]") -> JsonObject:
    """Summarize a retraction, from its changes or from the edits that it would make."""
    fallen = {each.subject: each.set.get("rederive_from") for each in edits}
    rederive = [
        {"subject": name, "seat": found.fields["seat"], "evidence": evidence}
        for name, evidence in fallen.items()
        if evidence and (found := state.get(name))
    ]
    return {"withdrawn": list(fallen), "rederive": rederive}


def contradictions(state: State, seat: str, adopted: Sequence[JsonObject]) -> list[JsonObject]:
    """List the seat's beliefs that contradict the ones that it adopts."""
    return [
        {"about": new["about"], "adopted": new["subject"], "stance": new["stance"]}
        | {"own": own.subject, "own_stance": stance}
        for new in adopted
        if "about" in new
        for stance in model.stances(state, new["about"]).get(new["about"], ())
        if stance != new["stance"]
        for own in model.taking(state, new["about"], stance)
        if own.fields["seat"] == seat
    ]


def ancestry(support: Support, root: Subject) -> Iterator[Subject]:
    """`root` and all that it rests on, nearest first."""
    found, seen = [root], {root.subject}
    for each in found:
        yield each
        for member in model.members(each) if is_belief(each.subject) else ():
            if member not in seen and (parent := support.get(member)):
                seen.add(member)
                found.append(parent)


def lineage(state: State, root: Subject) -> JsonObject:
    support = Support(state)
    ancestors = [
        row(support, each)
        if is_belief(each.subject)
        else {"subject": each.subject, "version": each.version, "fields": each.fields}
        for each in ancestry(support, root)
    ]
    dependants = sorted(each.subject for each in model.resting_on(state, root.subject))
    return ancestors[0] | {"ancestors": ancestors[1:], "supports": dependants}


def gist(subject: Subject) -> str:
    fields = subject.fields
    telling = ("text", "value", "title", "name", "status")
    return shown(next((fields[name] for name in telling if name in fields), "retired"), 100)


def drawing(state: State, root: Subject) -> str:
    """Draw a belief's lineage as a tree, in which each `because` is one sufficient set."""
    support, drawn = Support(state), set()
    lines = [_labelled(support, root, root.version)]

    def draw(subject: Subject, indent: str, depth: int) -> None:
        because = subject.fields["because"] if is_belief(subject.subject) else []
        if because and (subject.subject in drawn or depth == _DEEPEST or len(lines) > _MOST_LINES):
            where = "above" if subject.subject in drawn else f"ledger belief show {subject.name}"
            lines.append(f"{indent}└─ … ({where})")
            return
        drawn.add(subject.subject)
        for number, each in enumerate(because, 1):
            fork, bar = ("└─", "   ") if number == len(because) else ("├─", "│  ")
            lines.append(f"{indent}{fork} {'or because' if number > 1 else 'because'}")
            for place, (member, version) in enumerate(each.items(), 1):
                twig, stem = ("└─", "   ") if place == len(each) else ("├─", "│  ")
                if parent := support.get(member):
                    lines.append(f"{indent}{bar}{twig} {_labelled(support, parent, version)}")
                    draw(parent, indent + bar + stem, depth + 1)

    draw(root, "", 0)
    dependants = [each.subject for each in model.resting_on(state, root.subject)]
    return "\n".join([*lines, *([f"It supports {some(dependants)}"] if dependants else [])])


def _labelled(support: Support, subject: Subject, cited: int) -> str:
    fields, marks = subject.fields, []
    if is_belief(subject.subject):
        status = support.status(subject)
        marks = [status if status == HELD else status.upper(), fields["seat"]]
        marks += [one_line(f"{fields['about']} = {fields['stance']}")] if "about" in fields else []
        marks += [] if fields["because"] else ["an assumption"]
    if cited < subject.meaning_version and fields.get("status") != WITHDRAWN:
        marks.append(f"MOVED from version {cited} to {subject.version}")
    return subject.subject + (f" ({', '.join(marks)})" if marks else "") + f": {gist(subject)}"
