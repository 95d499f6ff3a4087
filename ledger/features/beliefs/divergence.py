"""Find topics on which seats hold different stances, and where their evidence differs."""

from collections.abc import Collection
from itertools import islice

from ledger.features.beliefs import model
from ledger.features.beliefs.model import HELD, Support, is_belief
from ledger.kernel.state import State, Subject
from ledger.kernel.text import one_line, some
from ledger.kernel.values import JsonObject
from ledger.service.client import Client

Sides = dict[str, list[Subject]]
"""The held beliefs on one topic, by stance."""
_TOLD = ("seat", "text", "about", "stance")


def disputes(
    state: State, topic: str | None = None, among: Collection[str] | None = None
) -> dict[str, Sides]:
    """Return the sides of each disputed topic.

    By topic. A stale belief counts, since its seat still acts on it.
    """
    found = {}
    for about, stances in model.stances(state, topic).items():
        sides = {
            stance: held
            for stance in (stances if len(stances) > 1 else ())
            if (held := [b for b in model.taking(state, about, stance) if _is_among(b, among)])
        }
        if len(sides) > 1:
            found[about] = sides
    return found


def _is_among(each: Subject, seats: Collection[str] | None) -> bool:
    return seats is None or each.fields["seat"] in seats


def seats_of(held: list[Subject]) -> list[str]:
    return sorted({each.fields["seat"] for each in held})


def headline(topic: str, sides: Sides) -> str:
    said = (f"{', '.join(seats_of(held))}: {stance}" for stance, held in sides.items())
    return one_line(f"{topic} ({'; '.join(said)})")


def report(
    state: State, topic: str | None = None, among: Collection[str] | None = None
) -> list[JsonObject]:
    support, rows = Support(state), []
    for about, sides in disputes(state, topic, among).items():
        evidence = {stance: _evidence(support, held) for stance, held in sides.items()}
        common = set.intersection(*evidence.values())
        described = [
            {
                "stance": stance,
                "seats": seats_of(held),
                "beliefs": [
                    {"subject": b.subject, "text": b.fields["text"], "status": support.status(b)}
                    for b in held
                ],
                "evidence": _cited(support, evidence[stance] - common),
            }
            for stance, held in sides.items()
        ]
        rows.append({"about": about, "sides": described, "common": _cited(support, common)})
    return rows


def _evidence(support: Support, held: list[Subject]) -> set[tuple[str, int]]:
    """Collect all the evidence of one side, at the meaning that it cited.

    A copy counts as its source.
    """
    found: set[tuple[str, int]] = set()
    waiting, seen = list(held), {each.subject for each in held}
    for each in waiting:
        for member, version in (c for j in each.fields["because"] for c in j.items()):
            parent = support.get(member)
            if parent and not (is_belief(member) and "source" in parent.fields):
                found.add((member, min(version, parent.meaning_version)))
            if parent and is_belief(member) and member not in seen:
                seen.add(member)
                waiting += [parent] if parent.fields["status"] == HELD else []
    own = {each.subject for each in held}
    return {cite for cite in found if cite[0] not in own}


def _cited(support: Support, cites: set[tuple[str, int]]) -> list[JsonObject]:
    return [
        {"subject": name, "version": version, "stands": support.stands(name, version)}
        for name, version in sorted(cites, key=lambda cite: (is_belief(cite[0]), cite))
    ]


def in_words(rows: list[JsonObject]) -> str:
    lines = []
    for row in rows:
        lines.append(one_line(row["about"]))
        for side in row["sides"]:
            lines.append(f"  {one_line(side['stance'])}: {', '.join(side['seats'])}")
            lines += [
                f"    {b['subject']}{'' if b['status'] == HELD else ' (STALE)'}: "
                + one_line(b["text"], 100)
                for b in side["beliefs"][:5]
            ]
            lines.append(f"    only this side rests on: {_listed(side['evidence'])}")
        lines.append(f"  all rest on: {_listed(row['common'])}")
    return "\n".join(lines)


def _listed(cites: list[JsonObject]) -> str:
    marked = [
        f"{c['subject']}@{c['version']}" + ("" if c["stands"] else " (moved on)") for c in cites
    ]
    return some(marked) or "nothing"


def resembling(client: Client, least: float | None, limit: int) -> list[JsonObject]:
    """List pairs of similar beliefs, most alike first. Adopted copies are left out."""
    from ledger.service import embeddings

    held = client.read(lambda state: [b for b in model.held(state) if "source" not in b.fields])
    texts = [each.fields["text"] for each in held]
    pairs = embeddings.alike(client, texts, embeddings.SAME_TOPIC if least is None else least)
    rows = (
        {"likeness": round(score, 2), "beliefs": [_told(held[one]), _told(held[other])]}
        for score, one, other in pairs
        if _are_apart(held[one], held[other])
    )
    return list(islice(rows, limit))


def _are_apart(one: Subject, other: Subject) -> bool:
    same_topic = "about" in one.fields and one.fields["about"] == other.fields.get("about")
    return one.fields["seat"] != other.fields["seat"] and not same_topic


def _told(each: Subject) -> JsonObject:
    return {"subject": each.subject} | {field: each.fields.get(field) for field in _TOLD}
