"""Which claimed paths overlap, and which files they cover."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.features.claims import globs
from ledger.features.claims.rules import MOST_STEPS
from tests.features.claims import released_globs
from tests.features.claims.pairs import overlap

OVERLAPPING = """
src/ src/api/app.py | src src/api | src/api SRC/Api/x.py | ** anything/at.all | conf.d conf.d/x
src/*.py src/app.py | src/*.py src/a* | src/**/*.py src/a/b/c.py | **/*.py src/ | **/*.py app.py
src/* src/a/b.py | */test_*.py src/*_db.py | [ab].py [b-d].py | [!a].py ?.py | v1.2/ **/*.py
app/[id]/ app/[id]/page.tsx | 文档/ 文档/说明.md | cafe\u0301.md caf\u00e9.md | *.d conf.d/x.py
"""
APART = """
src/api src/api2 | src/a.py src/a.pyc | src/*.py src/*.md | src/*.py src/sub/a.py | *.py src/a.py
**/*.py **/*.md | **/*.py docs/guide.md | a* b* | [ab].py [c-e].py | [!a].py a.py | ?.py ab.py
README.md */x.py | src/ tests/ | src/**/test_* docs/ | [a-c]* [!a-z]*
"""


def pairs(table):
    return [pair.split() for pair in table.strip().replace("\n", "|").split("|")]


@pytest.mark.parametrize(("one", "other"), pairs(OVERLAPPING))
def test_paths_that_overlap(one, other):
    assert all(overlap(one, other, v) and overlap(other, one, v) for v in (1, 2))


@pytest.mark.parametrize(("one", "other"), pairs(APART))
def test_paths_that_do_not(one, other):
    assert not any(overlap(one, other, v) or overlap(other, one, v) for v in (1, 2))


def test_a_file_is_taken_letter_for_letter():
    assert globs.covers("src", "src/a/b.py")
    assert not globs.covers("**/*.py", "Makefile")
    assert not globs.covers("src/a.py", "src/*.py")
    assert not globs.covers("src/a/b", "src/a")


def paths(names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)


PATTERNS = paths(["a", "b", "*", "**", "a*", "?", "[ab]", "*.py", "a.*", "b.py"])


@given(st.lists(PATTERNS, min_size=8, max_size=8), paths(["a", "b", "ab"]), st.sampled_from("ab"))
def test_two_claims_on_one_file_always_overlap(patterns, folder, stem):
    for file in (folder, f"{folder}/{stem}.py"):
        covering = [pattern for pattern in patterns if globs.covers(pattern, file)]
        assert all(overlap(one, other) for one in covering for other in covering)


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert not overlap("*a" * 100 + "b", "a*" * 100 + "c")
    assert not overlap("**/a/" * 50 + "b.py", "a/**/" * 50 + "c.py")


def test_revision_1_gives_the_answers_that_it_was_released_with():
    chance, pieces = random.Random(0), [*"aab.//**?[]!^\\", "**/", "[ab]", "[!a]", "[b-a]", ".py"]
    answers = []
    for _ in range(60):
        made = ("".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(20))
        wanted, *held = filter(None, map(globs.tidy, made))
        expected = {path for path in held if released_globs.overlap(path, wanted)}
        assert globs.overlapping(held, [wanted], globs.FnmatchComparison()) == expected
        answers += [path in expected for path in held]
    assert 100 < sum(answers) < len(answers) - 100


@pytest.mark.parametrize(
    ("held", "wanted", "how_many", "steps"),
    [
        ("src/**/mod{}/**/test_*.py", "src/**/pkg{}/**/*.ts", 1000, MOST_STEPS),
        ("src/part{}/a.py", "src/part{}/b.py", 20_000, 1),
        ("*a" * 400 + "*b{}*.x", "*a" * 400 + "*c{}*.y", 200, MOST_STEPS),
    ],
    ids=["globs", "files", "stars"],
)
def test_many_claims_are_compared_in_few_steps(held, wanted, how_many, steps):
    many = map(held.format, range(how_many))
    assert not globs.overlapping(many, map(wanted.format, range(200)), globs.Comparison(steps))
