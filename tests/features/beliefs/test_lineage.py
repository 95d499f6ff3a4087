"""The rules for beliefs against a model that shares no code with them, on random graphs."""

from contextlib import closing
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.features.beliefs import model as beliefs_model
from ledger.kernel import chain
from ledger.kernel.entry import ACCEPTED, Change, Receipt
from ledger.kernel.intent import Intent
from ledger.kernel.rules.decide import settle
from ledger.storage.index.index import Index

NOW = "2026-01-01T00:00:00.000Z"
FACTS = [f"fact/f{n}" for n in range(3)]
_ids = count()


def ask(state, kind, subject, actor="a", **data):
    intent = Intent(str(next(_ids)), kind, actor, "m", subject, data, expect="any", why="w")
    return settle([intent], state, NOW)[0].receipt


def start():
    state = Index.scratch()
    for fact in FACTS:
        ask(state, "fact.set", fact, value=0)
    return closing(state)


def sound_by_brute_force(graph, gone):
    """The least set that is closed under "has a justification that is wholly in the set"."""
    standing = set(FACTS) - gone
    for _ in graph:
        standing |= {
            name
            for name, sets in graph.items()
            if name not in gone and (not sets or any(set(each) <= standing for each in sets))
        }
    return standing


def statuses(state):
    support = beliefs_model.Support(state)
    return {each.subject: support.status(each) for each in state.subjects("belief/")}


@st.composite
def graphs(draw):
    graph = {}
    for n in range(draw(st.integers(2, 14))):
        members = st.lists(st.sampled_from([*graph, *FACTS]), min_size=1, max_size=3, unique=True)
        graph[f"belief/b{n}"] = draw(st.lists(members, max_size=3))
    return graph


def grow(state, graph):
    for name, sets in graph.items():
        assert ask(state, "belief.add", name, text=name, because=sets).accepted


@settings(max_examples=150)
@given(graphs(), st.data())
def test_nothing_unsupported_stays_and_nothing_supported_goes(graph, data):
    with start() as state:
        grow(state, graph)
        retracted = set()
        for name in data.draw(st.lists(st.sampled_from(list(graph)), min_size=1, max_size=3)):
            assert ask(state, "belief.retract", name).accepted
            retracted.add(name)
            sound = sound_by_brute_force(graph, retracted)
            assert statuses(state) == {n: "held" if n in sound else "withdrawn" for n in graph}


@settings(max_examples=100)
@given(graphs(), st.data())
def test_the_same_where_evidence_has_moved_on(graph, data):
    with start() as state:
        grow(state, graph)
        moved, root = data.draw(st.sampled_from(FACTS)), data.draw(st.sampled_from(list(graph)))
        ask(state, "fact.set", moved, value=1)
        sound = sound_by_brute_force(graph, {moved})
        assert statuses(state) == {n: "held" if n in sound else "stale" for n in graph}

        ask(state, "belief.retract", root)
        sound, fallen = sound_by_brute_force(graph, {moved, root}), {root}
        for name, sets in graph.items():
            if name not in sound and any(fallen.intersection(each) for each in sets):
                fallen.add(name)
        assert statuses(state) == {
            n: "held" if n in sound else "withdrawn" if n in fallen else "stale" for n in graph
        }


NAMES = [f"belief/{n}" for n in ("x", "y", "z", "x.b", "y.b", "x.a")]
steps = st.tuples(
    st.sampled_from(["add", "add", "add", "graft", "graft", "retract", "move"]),
    st.sampled_from(NAMES),
    st.sampled_from("abc"),
    st.lists(st.lists(st.sampled_from(NAMES + FACTS), min_size=1, max_size=2), max_size=2),
    st.sampled_from([{}, {"about": "t", "stance": "yes"}, {"about": "t", "stance": "no"}]),
)


@settings(max_examples=100)
@given(st.lists(steps, min_size=10, max_size=40))
def test_no_steps_leave_a_belief_on_what_is_withdrawn_and_a_graft_is_sound(script):
    with start() as state:
        for number, (step, name, seat, sets, stance) in enumerate(script):
            if step == "move":
                ask(state, "fact.set", FACTS[number % 3], value=number)
                continue
            data = {"text": "t", "because": sets, **stance} if step == "add" else {}
            receipt = ask(state, f"belief.{step}", name, seat, **data)
            if step == "graft":
                assert all(
                    statuses(state)[c.subject] == beliefs_model.HELD for c in receipt.changes
                )
            assert not list(beliefs_model.unfounded(state))


def test_depth_is_no_limit():
    with start() as state:
        grow(state, {f"belief/b{n}": [[f"belief/b{n - 1}"]] if n else [] for n in range(1200)})
        assert beliefs_model.Support(state).is_sound("belief/b1199")
        assert (
            ask(state, "belief.add", "belief/b0", text="t", because=[["belief/b1199"]]).code
            == "cycle"
        )
        assert len(ask(state, "belief.graft", "belief/b1199", "b").changes) == 1200
        assert len(ask(state, "belief.retract", "belief/b0").changes) == 2400


def test_the_check_for_verify_finds_a_belief_left_on_a_withdrawn_one():
    with start() as state:
        grow(state, {"belief/x": [], "belief/y": [["belief/x"]], "belief/z": [["belief/x"], FACTS]})
        partial = Receipt(ACCEPTED, (Change("belief/x", 2, {"status": "withdrawn"}),))
        intent = Intent("forged", "belief.retract", "a", "m", "belief/x", {})
        state.append(chain.seal(state.head, intent, partial, NOW))
        assert [each.subject for each in beliefs_model.unfounded(state)] == ["belief/y"]
