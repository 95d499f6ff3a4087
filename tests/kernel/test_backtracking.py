"""A policy cannot hold a regular expression that would keep the lock for hours."""

import pytest

from ledger.kernel.rules.backtracking import can_run_away

RUNAWAY = [r"(a+)+$", r"^(\w+\s?)*$", r"(a|aa)*b", r"(.*,)*x", r"(?:[a-z]+A){20}$", r"x(?=(\d*)*y)"]
ORDINARY = [
    "EXAMPLE$",
    r"^([a-z0-9-]+\.)+[a-z]{2,}$",
    r"^(\d{1,3}\.){3}\d{1,3}$",
    r"^(/[^/]+)+$",
    r"^\w+(,\s*\w+)*$",
    r"^(dev|prod|test)+$",
    r"^([0-9a-f]{2})+$",
    r"^(https?://)?.*$",
]
# As `re` reads them, and so as the first ledgers with this rule had them judged.
RUNAWAY += [
    r"(a|[a]a)+",
    r"([^/]|x)+",
    r"(?x) ( \w+ )+ # )",
    r"(?>(a*){9})",
    r"(a{,2})+",
]
ORDINARY += [r"(ab|ac)+", r"(\w|-)+", r"(\w+\x2c)+", r"(a++)+", r"(a*){8}", r"[(a+)+]", r"(a{})+"]
ORDINARY += [r"(?#(a+)b+", r"\(a+\)+", r"(\w+ )+", r"(a)?(?:(?(1)b|b))+", r"(?:[]a]+(?:\n))+"]


@pytest.mark.parametrize("pattern", RUNAWAY + ORDINARY)
def test_only_an_ambiguous_group_is_found(pattern):
    assert can_run_away(pattern) == (pattern in RUNAWAY)


@pytest.mark.parametrize(
    "policy",
    [
        {"facts": {"*": {"items": {"pattern": "(a+)+$"}}}},
        {"facts": {"*": {"patternProperties": {"(a+)+$": {}}}}},
        {"secrets": {"allow": ["(a+)+$"]}},
    ],
)
def test_it_is_refused_from_revision_2(world, policy):
    intent = {"kind": "policy.set", "subject": "policy/main", "data": policy}
    world.ledger("first", revision=1).submit(intent)
    (answer,) = world.ledger().submit(intent, exits=1)
    assert "could run for hours" in answer["message"]
