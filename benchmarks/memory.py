"""`brief`, `recall` and writes, with 100,000 memories in one seat."""

import random
from collections.abc import Iterator
from typing import Any

from benchmarks import harness
from benchmarks.harness import Bench, seconds, span

MEMORIES = 100_000
TYPES = ("world", "experience", "observation", "opinion", "preference", "lesson")
ENGLISH = ["deploy", "timeout", "cache", "replica", "queue", "backup", "token", "schema"]
CHINESE = ["部署", "超时", "缓存", "备份", "数据库", "迁移", "告警", "回滚"]


def memories() -> Iterator[dict[str, Any]]:
    """Every one holds "service", an eighth each other word, and a tenth cites one of 100 facts."""
    chance = random.Random(1)
    for n in range(MEMORIES):
        words = f"{chance.choice(ENGLISH)} {chance.choice(CHINESE)}{chance.choice(CHINESE)}"
        yield {
            "kind": "memory.set",
            "subject": f"memory/ops.m{n}",
            "data": {"text": f"service s{n % 5000} had a {words}", "type": chance.choice(TYPES)},
            "cites": {f"fact/f{n // 10 % 100}": 1} if n % 10 == 0 else None,
        }


def run(bench: Bench) -> None:
    small, large = bench.empty(), bench.empty()
    for path in (small, large):
        bench.fill(path, [{"kind": "goal.set", "subject": "goal/g", "data": {"title": "G"}}])
        bench.fill(path, (harness.task(f"t{n}") for n in range(harness.LIVE_TASKS)))
        bench.fill(path, (harness.fact(f"f{n}") for n in range(100)))
    bench.fill(large, memories())
    moves = ({"data": {"value": 2}, "expect": 1, "why": "moved"} for _ in range(50))
    bench.fill(large, (harness.fact(f"f{n}") | move for n, move in enumerate(moves)))
    harness.run(bench.cli(large, "task", "claim", "t1"))
    harness.run(bench.cli(large, "checkpoint", "migrating"))
    bench.pack(large)

    first = seconds(bench.cli(large, "recall", "s77"))
    bench.row("The first `recall` on a clone, which indexes 100,000 memories", span(first))
    reads = {
        "`brief`": ["brief"],
        "`recall` of a rare word": ["recall", "s77"],
        "`recall` of a word that all hold": ["recall", "service"],
        "`recall` of a two-character Chinese word": ["recall", "部署"],
        "`recall` of five words that none holds together": ["recall", "service cache queue 回滚 x"],
    }
    show, *times = bench.medians(bench.read(large), *(bench.cli(large, *w) for w in reads.values()))
    for work, taken in zip(reads, times, strict=True):
        bench.ratio(f"{work}, at 100,000 memories", taken, show, "`show`", 2)

    def remember() -> None:
        harness.run(bench.cli(large, "remember", bench.unique("a new memory ")))

    without, beside, own = bench.medians(bench.write(small), bench.write(large), remember)
    bench.ratio("A write, at 100,000 memories", beside, without, "one with none", 1.2)
    bench.ratio("`remember`, at 100,000 memories", own, without, "a write with none", 1.2)
