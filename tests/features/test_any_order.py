"""Whatever valid data they get, in whatever order, the rules answer and the views stay true."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate

from ledger.features.claims import model as claim
from ledger.kernel import views
from ledger.kernel.intent import Intent
from ledger.kernel.model import schemas
from ledger.kernel.rules.decide import settle
from ledger.storage.index.index import Index
from tests.features.claims.pairs import overlap

VALUES = {
    "command": [["a"], [""]],
    "token": ["t", "u"],
    "attempt": [1, 1.0, 2],
    "exit": [0, 1.0, None],
    "outcome": ["succeeded", "failed", "not_run"],
    "quorum": [1, 2.0],
    "since": [0, 9.0],
    "at": ["2026-01-01T00:00Z", "0001-01-01T00:00+08:00", "soon"],
    "when": ["task/a", "nothing", "a/ "],
    "project": ["p", "P", "a:b"],
    "paths": [["src"], ["src/*.py", "SRC/"], ["."], ["../x"], ["[", "[z-a]*", "a:b"]],
    "meta": [{}],
    "terms": [{}, {"text": "a"}],
    "evidence": [[], ["0" * 64]],
    "stdout": ["0" * 64],
    "stderr": ["0" * 64],
    "check": [{"command": "true", "exit": 0, "output": "0" * 64}],
}
BY_TYPE = {
    "string": ["a", "A", "b", " "],
    "boolean": [True, False],
    "number": [0.001, 90, 315360000],
}
TYPES = ("effect", "approval", "message", "wake", "claim", "task.claim", "task.done")


def data_of(kind):
    schema = schemas.load(kind)
    fields = {
        name: st.sampled_from(VALUES.get(name) or BY_TYPE[field["type"]])
        for name, field in schema["properties"].items()
    }
    required = {name: fields.pop(name) for name in schema.get("required", ())}
    return st.tuples(st.just(kind), st.fixed_dictionaries(required, optional=fields))


NAMES = st.sampled_from("ab")
ASKED = st.one_of([data_of(kind) for kind in schemas.kinds() if kind.startswith(TYPES)])
BEGINNING = [(("seat.place", {"machine": "m"}), "a", "a"), (("task.add", {"title": "A"}), "a", "a")]


@settings(max_examples=25)
@given(st.lists(st.tuples(ASKED, NAMES, NAMES), min_size=60, max_size=60))
def test_any_sequence_of_valid_intents(steps):
    state, rendered = Index.scratch(), {}
    with state.trial():
        for number, ((kind, data), name, actor) in enumerate(BEGINNING + steps):
            subject, now = (
                f"{kind.partition('.')[0]}/{name}",
                f"2026-01-01T00:{number // 2:02d}:00.000Z",
            )
            [entry] = settle(
                [Intent(str(number), kind, actor, "m", subject, data, why="w")], state, now
            )
            assert not schemas.problem(kind, data, "data")
            rendered |= views.affected(state, entry.receipt.changes)
        claims = claim.logged(state)
        rivals = [(a, b) for a in claims for b in claims if a.seat != b.seat]
        assert not any(overlap(a.path, b.path) for a, b in rivals)
        fresh = views.everything(state)
        for name in ("effects", "approvals", "messages", "wakes", "claims"):
            assert rendered.get(f"state/{name}.json") == fresh.get(f"state/{name}.json")
            if content := fresh.get(f"state/{name}.json"):
                validate(json.loads(content), schemas.load(f"view.{name}"))
    state.close()
