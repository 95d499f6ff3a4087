"""The parts of a brief that come from beliefs and proposals."""

from itertools import takewhile

from ledger.core import moments
from ledger.core.state import State, Subject
from ledger.core.text import some
from ledger.memory.brief_work import LISTED
from ledger.memory.fitting import Part
from ledger.model import belief

_WITHDRAWN_SECONDS = 7 * 86400


def parts(state: State, seat: str, now: str) -> tuple[list[Part], Part]:
    """What is urgent, and what the seat holds."""
    held_tag, command = belief.HELD_BY + seat, f"ledger belief list --seat {seat}"
    if not (state.count(held_tag) or state.count(belief.WITHDRAWN_FROM + seat)):
        return [], Part("Beliefs", [], command)
    from ledger.memory import beliefs, divergence
    from ledger.model.lineage import Support

    support = Support(state)
    disputed = [
        divergence.headline(topic, sides)
        for topic, sides in divergence.disputes(state).items()
        if any(seat in divergence.seats_of(held) for held in sides.values())
    ]
    newest = list(state.tagged(held_tag, limit=LISTED, reverse=True))
    sound = [_line(each) for each in newest if support.is_sound(each.subject)]
    stale = [f"stale: {_line(each)}" for each in newest if not support.is_sound(each.subject)]
    fallen = [
        f"withdrawn: {_line(each)}"
        + (f". It may be derived again from {some(evidence, 3)}" if evidence else "")
        for each in _lately_withdrawn(state, seat, now)
        for evidence in [beliefs.salvage(support, each)]
    ]
    doubted = fallen[:LISTED] + stale
    urgent = [
        Part("Beliefs diverge", disputed[:LISTED], "ledger belief diverge", len(disputed[LISTED:])),
        Part("Do not act on these beliefs", doubted, f"{command} --all", len(fallen[LISTED:])),
    ]
    return urgent, Part(
        "Beliefs", sound, command, state.count(held_tag) - len(newest), may_cut=False
    )


def _line(each: Subject) -> str:
    return f"{each.name}: {each.fields['text']}"


def _lately_withdrawn(state: State, seat: str, now: str) -> list[Subject]:
    since = moments.after(now, -_WITHDRAWN_SECONDS)

    def is_recent(each: Subject) -> bool:
        root = state.get(each.fields.get("fell_with", each.subject))
        return root is not None and root.fields["at"] >= since

    return list(
        takewhile(is_recent, state.tagged(belief.WITHDRAWN_FROM + seat, limit=500, reverse=True))
    )


def proposals(state: State, seat: str) -> Part:
    """Its own, and the others' that it could confirm."""
    items = []
    for each in state.tagged("proposal:open"):
        from ledger.memory.proposals import describe

        row = describe(state, each)
        awaits = row["stage"] == "committed" and seat not in row["confirmed_by"]
        if row["next"] and (row["seat"] == seat or awaits):
            items.append(f"{each.name}, by {row['seat']}, is {row['stage']}. Next: {row['next']}")
    return Part("Proposals", items[:LISTED], "ledger proposal list", len(items[LISTED:]))
