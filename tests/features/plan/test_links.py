"""The check for cycles: right on any plan, and short on a long one."""

import graphlib
import random

import pytest

from ledger.features.plan import conditions


def add(name, after=()):
    return {
        "kind": "task.add",
        "subject": f"task/{name}",
        "data": {"title": "x", "after": [*after]},
    }


def rewire(name, after):
    asked = {"kind": "task.update", "subject": f"task/{name}", "data": {"after": after}}
    return asked | {"expect": "any", "why": "x"}


def test_exactly_the_links_that_close_a_loop_are_refused(ledger):
    chance, plan = random.Random(7), {f"t{n}": [] for n in range(12)}
    intents, codes = [*map(add, plan)], [None] * len(plan)
    for _ in range(300):
        name = chance.choice([*plan])
        after = plan[name][: chance.randrange(3)] + chance.sample([*plan], chance.randrange(3))
        intents.append(rewire(name, after))
        try:
            graphlib.TopologicalSorter(plan | {name: after}).prepare()
            plan[name] = after
            codes.append(None)
        except graphlib.CycleError:
            codes.append("cycle")
    assert [each.get("code") for each in ledger.submit(*intents, exits=1)] == codes


@pytest.mark.parametrize("order", [1, -1])
def test_linking_and_rewiring_a_chain_takes_a_few_steps_a_task(ledger, monkeypatch, order):
    steps, walk, length = [], conditions.walk, 200

    def counted(*arguments):
        for name in walk(*arguments):
            steps.append(name)
            yield name

    monkeypatch.setattr(conditions, "walk", counted)
    monkeypatch.delattr(conditions, "_cycle")
    numbers = range(2, length)[::order]
    ledger.submit(
        *(add(f"t{n}", ["t0"] * (n == 1)) for n in range(length)),
        *(rewire(f"t{n}", [f"t{n - 1}"]) for n in numbers),
        *(rewire(f"t{n}", [f"t{n - 1}", f"t{n - 2}"]) for n in numbers),
    )
    assert length < len(steps) < 15 * length
