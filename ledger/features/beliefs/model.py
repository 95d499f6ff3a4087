"""A belief: a memory with justifications. Each is one sufficient set of cites.

Nothing here recurses, since a lineage may be of any depth.
"""

import unicodedata
from collections.abc import Iterable, Iterator

from ledger.kernel.model.tagging import Tags, by_recency, citing
from ledger.kernel.state import State, Subject

HELD = "held"
WITHDRAWN = "withdrawn"
STALE = "stale"
"""Never stored: see `lineage.Support`."""

HELD_BY = "belief:held:"
WITHDRAWN_FROM = "belief:withdrawn:"
_STANCE = "belief:stance:"

Justification = dict[str, int]


def tags(belief: Subject) -> Tags:
    fields = belief.fields
    if fields["status"] != HELD:
        return {WITHDRAWN_FROM + fields["seat"]: by_recency(belief)}
    found = {HELD_BY + fields["seat"]: by_recency(belief)}
    if "about" in fields:
        found[_with_stance(fields["about"], fields["stance"])] = ""
    because = fields["because"]
    for member in members(belief):
        # Only what every justification needs can make it stale by moving.
        found[citing(member) if all(member in each for each in because) else _partly(member)] = ""
    return found


def _partly(subject: str) -> str:
    return f"belief:partly:{subject}"


def _with_stance(topic: str, stance: str) -> str:
    return f"{_STANCE}{topic}\n{stance}"


def is_belief(subject: str) -> bool:
    return subject.startswith("belief/")


def members(belief: Subject) -> list[str]:
    """Every subject that one of its justifications names."""
    return list({member: None for each in belief.fields["because"] for member in each})


def resting_on(state: State, subject: str) -> Iterator[Subject]:
    """The held beliefs that name `subject` in a justification."""
    yield from (each for each in state.tagged(citing(subject)) if is_belief(each.subject))
    yield from state.tagged(_partly(subject))


def held(state: State, seat: str | None = None) -> Iterator[Subject]:
    for each in [seat] if seat else state.tags(HELD_BY):
        yield from state.tagged(HELD_BY + each)


def folded(words: str) -> str:
    """Normalize the case, width and spacing of a topic or a stance."""
    return " ".join(unicodedata.normalize("NFKC", words).casefold().replace("\0", " ").split())


def stances(state: State, topic: str | None = None) -> dict[str, list[str]]:
    """Return the held stances by topic.

    The cost grows with the topics, and not with the beliefs.
    """
    start = "" if topic is None else f"{topic}\n"
    found: dict[str, list[str]] = {}
    for rest in state.tags(_STANCE + start):
        about, _, stance = (start + rest).partition("\n")
        found.setdefault(about, []).append(stance)
    return found


def taking(state: State, topic: str, stance: str, limit: int | None = None) -> Iterator[Subject]:
    return state.tagged(_with_stance(topic, stance), limit=limit)


class Support:
    """Which beliefs are sound: held, with a justification whose every member holds and is sound.

    One with no justification is an assumption, and is sound. `without` counts as withdrawn.
    """

    def __init__(self, state: State, without: Iterable[str] = ()) -> None:
        self._state = state
        self._subjects: dict[str, Subject | None] = {}
        self._sound = dict.fromkeys(without, False)

    def get(self, name: str) -> Subject | None:
        if name not in self._subjects:
            self._subjects[name] = self._state.get(name)
        return self._subjects[name]

    def know(self, subject: Subject) -> None:
        self._subjects[subject.subject] = subject

    def status(self, subject: Subject) -> str:
        if subject.fields["status"] != HELD:
            return WITHDRAWN
        return HELD if self.is_sound(subject.subject) else STALE

    def stands(self, member: str, version: int) -> bool:
        return self._holds(member, version) and (not is_belief(member) or self.is_sound(member))

    def sound_justifications(self, subject: Subject) -> list[Justification]:
        because = subject.fields["because"]
        return [each for each in because if all(self.stands(*cite) for cite in each.items())]

    def standing_under(self, subject: Subject) -> list[str]:
        cited = (cite for each in subject.fields["because"] for cite in each.items())
        return sorted({member for member, version in cited if self.stands(member, version)})

    def _holds(self, member: str, version: int) -> bool:
        found = self.get(member)
        return found is not None and found.meaning_version <= version <= found.version

    def is_sound(self, name: str) -> bool:
        if name in self._sound:
            return self._sound[name]
        sound, stack = self._sound, [name]
        opened: dict[str, list[list[str]]] = {}
        while stack:
            top = stack[-1]
            if top in sound:
                stack.pop()
            elif top in opened:
                sound[top] = any(all(map(sound.get, needs)) for needs in opened[top])
            else:
                opened[top] = self._needs(top)
                stack += (m for needs in opened[top] for m in needs if m not in opened)
        return sound[name]

    def _needs(self, name: str) -> list[list[str]]:
        """For each justification that may still hold, list the beliefs on which that depends."""
        found = self.get(name)
        if found is None or found.fields["status"] != HELD:
            return []
        return [
            list(filter(is_belief, each))
            for each in found.fields["because"] or [{}]
            if all(self._holds(*cite) for cite in each.items())
        ]


def cut(state: State, root: str) -> dict[str, list[str]]:
    """Map each belief that withdrawing `root` would leave unsound to its remaining evidence."""
    support, fallen, seen = Support(state, [root]), [root], {root}
    left: dict[str, list[str]] = {}
    for name in fallen:
        for each in resting_on(state, name):
            if each.subject not in seen:
                seen.add(each.subject)
                support.know(each)
                if not support.is_sound(each.subject):
                    fallen.append(each.subject)
                    left[each.subject] = support.standing_under(each)
    return left


def path_to(state: State, starts: Iterable[str], target: str) -> list[str] | None:
    """Return a chain of held beliefs from one of `starts` to `target`, if there is one."""
    reached_from: dict[str, str | None] = dict.fromkeys(filter(is_belief, starts))
    waiting = list(reached_from)
    while waiting and target not in reached_from:
        found = state.get(waiting.pop())
        for member in members(found) if found and found.fields["status"] == HELD else ():
            if found and is_belief(member) and member not in reached_from:
                reached_from[member] = found.subject
                waiting.append(member)
    path = [target]
    while (step := reached_from.get(path[-1])) is not None:
        path.append(step)
    return path[::-1] if target in reached_from else None


def unfounded(state: State) -> Iterator[Subject]:
    """Held beliefs whose every justification names something withdrawn. There should be none."""

    def is_gone(member: str) -> bool:
        found = state.get(member)
        return found is None or (is_belief(member) and found.fields["status"] != HELD)

    for each in held(state):
        if (because := each.fields["because"]) and all(any(map(is_gone, j)) for j in because):
            yield each
