"""Where the semantic extra helps and where it fails, on model-labelled pairs."""

import statistics
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path

from benchmarks.harness import Bench, seconds, span
from ledger import Ledger
from ledger.features.memory.recall import search
from ledger.service import embeddings

ENGLISH, CHINESE = 0, 4
REWORDED, NEGATED, OTHER_THING = 1, 2, 3
LANGUAGES = {
    "English": (ENGLISH, ENGLISH),
    "Chinese": (CHINESE, CHINESE),
    "English against Chinese": (ENGLISH, CHINESE),
}


def run(bench: Bench) -> None:
    if find_spec("sentence_transformers") is None:
        bench.row("The semantic extra", "not installed, so not measured")
        return
    lines = Path(__file__).with_name("semantic_pairs.tsv").read_text().splitlines()[1:]
    rows = [line.split("\t") for line in lines]
    for language, (one, other) in LANGUAGES.items():
        path = bench.empty()
        kept = ({"kind": "memory.set", "subject": f"memory/ops.m{n}"} for n in range(len(rows)))
        bench.fill(path, (i | {"data": {"text": r[one]}} for i, r in zip(kept, rows, strict=True)))
        with Ledger(path, actor="ops") as ledger:
            _topics(bench, ledger, language, rows, one, other)
            _recall(bench, ledger, language, rows, one, other)
    taken = seconds(bench.cli(path, "recall", "--meaning", "a query that is new"))
    bench.row("`recall --meaning`, as a whole process", span(taken))


def _topics(
    bench: Bench, ledger: Ledger, language: str, rows: list[list[str]], one: int, other: int
) -> None:
    def cosine(first: str, second: str) -> float:
        return embeddings.likeness(ledger._client, first, [second])[0]

    kinds = {"reworded": REWORDED, "negated": NEGATED, "of another thing": OTHER_THING}
    scores = {k: [cosine(r[one], r[other + column]) for r in rows] for k, column in kinds.items()}
    scores["unrelated"] = [cosine(a[one], b[other]) for a, b in permutations(rows, 2)]
    suggested = (
        f"{kind} {sum(s >= embeddings.SAME_TOPIC for s in found)}/{len(found)} "
        f"(mean {statistics.mean(found):.2f})"
        for kind, found in scores.items()
    )
    bench.row(f"Pairs suggested as one topic, {language}", ", ".join(suggested))
    closer = sum(n > r for n, r in zip(scores["negated"], scores["reworded"], strict=True))
    bench.row(f"The negation is nearer than the rewording, {language}", f"{closer}/{len(rows)}")


def _recall(
    bench: Bench, ledger: Ledger, language: str, rows: list[list[str]], one: int, other: int
) -> None:
    def first(query: str, by_meaning: bool) -> str | None:
        found = search(ledger._client, query, limit=1, by_meaning=by_meaning)
        return found[0]["text"] if found else None

    by_words, by_meaning = (
        sum(first(row[other + REWORDED], flag) == row[one] for row in rows)
        for flag in (False, True)
    )
    measured = f"{by_meaning}/{len(rows)} by meaning, {by_words}/{len(rows)} by words"
    bench.row(f"A reworded query finds its memory first, {language}", measured)
