"""Compare two seats' memories: what each would really load, and where they differ."""

from ledger.features.beliefs import divergence
from ledger.features.beliefs import model as belief
from ledger.features.memory import budget, model
from ledger.features.memory.budget import OVER_BUDGET, SHOWN, STALE
from ledger.kernel.errors import BadInput, NotFound, did_you_mean
from ledger.kernel.state import State, Subject
from ledger.kernel.text import first_lines, one_line
from ledger.kernel.values import JsonObject

_LISTED = 10
_Visibility = list[tuple[Subject, str]]


def require_known(state: State, seat: str) -> None:
    writers = (model.NOTES_BY, belief.HELD_BY, belief.WITHDRAWN_FROM)
    known = {*model.seats(state), *(name for tag in writers for name in state.tags(tag))}
    subjects = (f"seat/{seat}", model.checkpoint_of(seat))
    if seat not in known and not any(map(state.get, subjects)):
        raise NotFound(
            f"{seat} is not placed, and has remembered nothing{did_you_mean(seat, known)}"
        )


def audit(state: State, one: str, other: str) -> JsonObject:
    if one == other:
        raise BadInput("an audit compares two seats. For one: ledger memory list")
    for seat in (one, other):
        require_known(state, seat)
    visibility = {seat: list(budget.visibility(state, seat)) for seat in (one, other)}
    sees, keeps = (
        [_by_words(found, places) for found in visibility.values()]
        for places in ((SHOWN,), (SHOWN, OVER_BUDGET))
    )
    both_keep = keeps[0].keys() & keeps[1].keys()
    return {
        "seats": {seat: _side(state, seat, found) for seat, found in visibility.items()},
        "overlap": {"shown": _overlap(*sees), "kept": _overlap(*keeps)},
        "blind_spots": [
            {"seat": seat, **_brief(kept[words])}
            for seat, seen, kept in zip(visibility, sees, keeps, strict=True)
            for words in kept
            if words in both_keep and words not in seen
        ],
        "disagreements": _disagreements(visibility),
        "beliefs": divergence.report(state, among=(one, other)),
        "ratings": {
            one: _ratings(one, other, visibility[other]),
            other: _ratings(other, one, visibility[one]),
        },
    }


def _by_words(visibility: _Visibility, places: tuple[str, ...]) -> dict[str, Subject]:
    return {_words(each): each for each, place in visibility if place in places}


def _words(each: Subject) -> str:
    return " ".join(each.fields["text"].casefold().split()).rstrip(".。")


def _brief(each: Subject) -> JsonObject:
    return {"subject": each.subject, "text": each.fields["text"]}


def _side(state: State, seat: str, visibility: _Visibility) -> JsonObject:
    places = {
        place.replace("-", "_"): [_brief(each) for each, found in visibility if found == place]
        for place in (SHOWN, OVER_BUDGET, STALE)
    }
    compacted = [
        {"subject": each.subject, "replaces": list(each.fields["replaces"])}
        for each in state.tagged(model.compactions_of(seat), reverse=True)
        if each.fields["status"] == model.APPLIED
    ]
    return {"budget": model.budget(state, seat), **places, "compactions": compacted}


def _overlap(one: dict[str, Subject], other: dict[str, Subject]) -> JsonObject:
    both, either = len(one.keys() & other.keys()), len(one.keys() | other.keys())
    return {"both": both, "either": either, "percent": 100 * both // either if either else None}


def _disagreements(visibility: dict[str, _Visibility]) -> list[JsonObject]:
    """Find memories with one name and different texts, whether private or shared."""
    named: dict[str, dict[str, Subject]] = {}
    for found in visibility.values():
        for each, _ in found:
            named.setdefault(model.short_name(each), {})[each.fields["scope"]] = each
    return [
        {"name": name, "texts": {scope: each.fields["text"] for scope, each in by_scope.items()}}
        for name, by_scope in sorted(named.items())
        if len(set(map(_words, by_scope.values()))) > 1
    ]


def _ratings(rater: str, author: str, visibility: _Visibility) -> JsonObject:
    written = [each for each, _ in visibility if each.fields["seat"] == author]
    scores = {each.subject: each.fields.get("ratings", {}).get(rater) for each in written}
    given = {subject: score for subject, score in scores.items() if score is not None}
    mean = round(sum(given.values()) / len(given), 1) if given else None
    return {"mean": mean, "scores": given, "unrated": [s for s in scores if s not in given]}


def in_words(found: JsonObject) -> str:
    lines = []
    for seat, side in found["seats"].items():
        lines.append(f"{seat}, with a budget of {side['budget']:,} characters")
        for key, title in (
            (SHOWN, "sees"),
            ("over_budget", "HIDDEN by its budget"),
            (STALE, STALE),
        ):
            lines += _listed(f"  {title}", [_line(each) for each in side[key]])
        compacted = [f"{c['subject']} replaced {len(c['replaces'])}" for c in side["compactions"]]
        lines += _listed("  compactions", compacted)
    for key, verb in (("shown", "see"), ("kept", "keep")):
        overlap = found["overlap"][key]
        share = f" ({overlap['percent']}%)" if overlap["either"] else ""
        lines.append(f"Both {verb} {overlap['both']} of {overlap['either']}{share}.")
    blind = [f"{each['seat']} does not see {_line(each)}" for each in found["blind_spots"]]
    lines += _listed("Kept by both, but not seen", blind)
    disputes = [
        f"{each['name']}: " + "; ".join(f"{s}: {one_line(t, 80)}" for s, t in each["texts"].items())
        for each in found["disagreements"]
    ]
    lines += _listed("They disagree", disputes)
    if found["beliefs"]:
        lines += ["Their beliefs diverge:", divergence.in_words(found["beliefs"])]
    for rater, rated in found["ratings"].items():
        mean = "" if rated["mean"] is None else f", {rated['mean']} on average"
        lines.append(f"{rater} rated {len(rated['scores'])} of the other's{mean}.")
        worst_first = sorted(rated["scores"], key=rated["scores"].get)
        lines += _listed("  scores", [f"{rated['scores'][s]} {s}" for s in worst_first])
        lines += _listed("  to rate (ledger memory rate SUBJECT 0-5)", rated["unrated"])
    return "\n".join(lines)


def _line(each: JsonObject) -> str:
    return f"{each['subject']}: {one_line(each['text'], 80)}"


def _listed(title: str, items: list[str]) -> list[str]:
    lines = [f"    {item}" for item in first_lines(items, _LISTED, "--json lists all")]
    return [f"{title}: {len(items):,}", *lines] if items else []
