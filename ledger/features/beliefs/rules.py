"""Rules to add a belief, adopt it, or withdraw it with all that depended only on it.

An adopted belief is a copy, which cites its source and is withdrawn with it.
"""

from collections.abc import Iterable

from ledger.features.beliefs import model
from ledger.features.beliefs.model import HELD, WITHDRAWN, Justification, Support, is_belief
from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites
from ledger.kernel.rules import preconditions
from ledger.kernel.rules.permission import not_owner, others_to_change
from ledger.kernel.rules.verdict import (
    Edit,
    Kind,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
)
from ledger.kernel.state import State, Subject
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject

_Cite = tuple[str, int]
_NO_EVIDENCE = ("memory", "checkpoint", "compaction")


def holding(
    subject: str,
    seat: str,
    meaning: JsonObject,
    because: list[Justification],
    now: str,
    source: str | None = None,
) -> Edit:
    cited = {member: version for each in because for member, version in each.items()}
    return edit(
        subject,
        minor=False,
        **{field: meaning.get(field) for field in ("text", "about", "stance")},
        status=HELD,
        seat=seat,
        because=because,
        cites=cited or None,
        source=source,
        fell_with=None,
        rederive_from=None,
        at=now,
    )


def graft(intent: Intent, state: State, now: str) -> Verdict:
    asked, support = state.get(intent.subject), Support(state)
    if asked is None:
        return missing(intent.subject)
    if (status := support.status(asked)) != HELD:
        return refusal(
            "stale-cite",
            f"{asked.subject} is {status}, and only a sound belief can be adopted",
            last_change(state, asked.subject),
            f"See what it rested on: ledger belief show {asked.name}",
        )
    edits = adoption(state, asked, intent.actor, now)
    for each in edits:
        taken = state.get(each.subject)
        if taken and any(taken.fields.get(f) != each.set[f] for f in ("source", "seat")):
            return refusal(
                "exists",
                f"{each.subject}, the name for your copy, is another belief",
                last_change(state, each.subject),
                f"Hold it under a name of your own: ledger belief add NAME TEXT "
                f"--because {each.set['source']}",
            )
    return edits


def adoption(state: State, source: Subject, seat: str, now: str) -> list[Edit]:
    """The copies that `seat` needs to hold a sound belief."""
    return _Adoption(state, Support(state), seat, now).of(source)


def copy_name(source: Subject, seat: str) -> str:
    name = f"{source.name}.{seat}"
    return "belief/" + (name if names.is_name(name) else names.hashed(name))


class _Adoption:
    def __init__(self, state: State, support: Support, seat: str, now: str) -> None:
        self._state, self._support, self._seat, self._now = state, support, seat, now
        self._own: dict[str, _Cite] = {}
        """What the seat holds, or is about to, in place of each original."""
        self._by_stance: dict[tuple[str, str], Subject | None] = {}

    def of(self, asked: Subject) -> list[Edit]:
        """Return the edits that copy a belief and its ancestors, ancestors first."""
        edits, stack, opened = [], [self._original(asked.subject)], set()
        while stack:
            top = stack[-1]
            if top.subject in self._own:
                stack.pop()
            elif top.subject in opened:
                edits.append(self._copy(top))
            elif had := self._equivalent(top):
                self._own[top.subject] = (had.subject, had.version)
            else:
                opened.add(top.subject)
                sound = self._support.sound_justifications(top)
                parents = [self._original(m) for each in sound for m in each if is_belief(m)]
                stack += (parent for parent in parents if parent.subject not in opened)
        return edits

    def _original(self, name: str) -> Subject:
        found = self._support.get(name)
        original = found and self._support.get(found.fields.get("source", name))
        if original is None:
            raise KeyError(name)
        return original

    def _equivalent(self, original: Subject) -> Subject | None:
        """Find the seat's own: the belief itself, a copy, or one with the same stance."""
        fields = original.fields
        copy = self._support.get(copy_name(original, self._seat))
        candidates = [
            original,
            *([copy] if copy and copy.fields.get("source") == original.subject else []),
        ]
        if own := self._first_sound(candidates):
            return own
        if "about" not in fields:
            return None
        if (side := (fields["about"], fields["stance"])) not in self._by_stance:
            self._by_stance[side] = self._first_sound(model.taking(self._state, *side))
        return self._by_stance[side]

    def _first_sound(self, candidates: Iterable[Subject]) -> Subject | None:
        own = (each for each in candidates if each.fields["seat"] == self._seat)
        return next((each for each in own if self._support.is_sound(each.subject)), None)

    def _copy(self, original: Subject) -> Edit:
        def own(member: str, version: int) -> _Cite:
            source = self._original(member).subject if is_belief(member) else member
            return self._own.get(source, (member, version))

        because = [
            dict(own(*cite) for cite in each.items()) | {original.subject: original.version}
            for each in self._support.sound_justifications(original) or [{}]
        ]
        name = copy_name(original, self._seat)
        before = self._support.get(name)
        self._own[original.subject] = (name, before.version + 1 if before else 1)
        return holding(name, self._seat, original.fields, because, self._now, original.subject)


def add(intent: Intent, state: State, now: str) -> Verdict:
    before = state.get(intent.subject)
    if before and before.fields["seat"] != intent.actor:
        return not_owner(intent, state, before)
    meaning = meaning_of(intent.data, before.fields if before else {})
    if isinstance(meaning, Refusal):
        return meaning
    given = _justifications(intent, state)
    named = [member for each in given for member in each]
    if objection := _cycle(state, intent.subject, named) or unfit_evidence(state, named):
        return objection
    if before is None:
        return [holding(intent.subject, intent.actor, meaning, given, now)]
    if before.fields["status"] == HELD:
        return _revise(intent, state, before, meaning, given, now)
    if before.fields["because"] and not given:
        return refusal(
            "bad-transition",
            f"{before.subject} was withdrawn, and its old justifications went with it",
            last_change(state, before.subject),
            "To hold it again, say on what: --because SUBJECT",
        )
    return [holding(intent.subject, intent.actor, meaning, given, now)]


def _revise(
    intent: Intent,
    state: State,
    before: Subject,
    meaning: JsonObject,
    given: list[Justification],
    now: str,
) -> Verdict:
    """Revise an existing belief.

    The same claim gains justifications. Another claim replaces them, and is an overwrite.
    """
    old = before.fields["because"]
    if any(before.fields.get(field) != value for field, value in meaning.items()):
        return preconditions.deliberate(intent, state, _OVERWRITE, changes=True) or [
            holding(intent.subject, intent.actor, meaning, given or old, now)
        ]
    because = list({frozenset(each): each for each in (*old, *given)}.values())
    if because == old:
        return []
    return [holding(intent.subject, intent.actor, meaning, because, now)._replace(minor=True)]


def meaning_of(data: JsonObject, old: JsonObject) -> JsonObject | Refusal:
    """Return a belief's text, topic and stance.

    A topic or stance that is left out keeps its old value.
    """
    topic = {f: model.folded(data[f]) if f in data else old.get(f) for f in ("about", "stance")}
    meaning = {"text": data["text"].strip(), **topic}
    if blank := [field for field, value in meaning.items() if value == ""]:
        return refusal("invalid", f"data.{blank[0]} is blank", "Say it in words.")
    return meaning


def _justifications(intent: Intent, state: State) -> list[Justification]:
    """Build the justifications, at the versions that the actor saw, or else the current ones."""
    sets = [list(map(names.fold, each)) for each in intent.data.get("because", ())]
    seen, named = intent.cites or {}, {member for each in sets for member in each}
    common = [cited for cited in seen if cited not in named]
    versions = cites.current(state, named) | seen
    whole = (frozenset([*each, *common]) for each in sets or [[]])
    return [{m: versions[m] for m in sorted(each)} for each in dict.fromkeys(whole) if each]


def _cycle(state: State, subject: str, named: list[str]) -> Refusal | None:
    if subject in named:
        return refusal("cycle", f"{subject} cannot support itself", "Name the evidence for it.")
    path = model.path_to(state, named, subject) if state.get(subject) else None
    if path is None:
        return None
    loop = [subject, *(path if len(path) <= 10 else [*path[:4], "…", *path[-4:]])]
    return refusal(
        "cycle",
        f"each would rest on the next: {' → '.join(loop)}",
        "Justify it by evidence that does not itself rest on it.",
    )


def unfit_evidence(state: State, named: list[str]) -> Refusal | None:
    for name in named:
        found = state.get(name)
        if found is None:
            hint = "A justification names subjects that exist: fact/NAME, record/HASH, belief/NAME."
            return missing(shown(name, 200), hint)
        if names.type_of(name) in _NO_EVIDENCE:
            return refusal("invalid", f"{name} is no evidence", "Name what it was learned from.")
        if found.fields.get("retired") or (is_belief(name) and found.fields["status"] != HELD):
            return refusal(
                "stale-cite",
                f"{name} is {WITHDRAWN if is_belief(name) else 'retired'}, and supports nothing",
                last_change(state, name),
                "Leave it out, and name what still stands.",
            )
    return None


def retract(intent: Intent, state: State, now: str) -> Verdict:
    found = state.get(intent.subject)
    objection = others_to_change(intent, state, found) if found else None
    return objection or withdrawal(state, intent.subject, now)


def withdrawal(state: State, root: str, now: str) -> list[Edit]:
    found = state.get(root)
    if found is None or found.fields["status"] != HELD:
        return []
    fell = {"status": WITHDRAWN, "fell_with": root}
    others = (
        Edit(name, fell | {"rederive_from": evidence} if evidence else fell)
        for name, evidence in model.cut(state, root).items()
    )
    return [edit(root, status=WITHDRAWN, at=now), *others]


_OVERWRITE = Kind(add, "belief", "either", overwrites=True)
KINDS = {
    "belief.add": Kind(add, "belief", "either"),
    "belief.retract": Kind(retract, "belief", needs_why=True),
    "belief.graft": Kind(graft, "belief", open_to_all=True),
}
