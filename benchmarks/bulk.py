"""Work that is meant to be linear: batches, reading a log of batches, and the disk."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import year
from benchmarks.harness import LEDGER, Bench, fact, span, task, timed_with_memory
from benchmarks.harness import run as execute

BATCH = 100_000


def run(bench: Bench) -> None:
    _batch(bench, "facts", fact, 5000)
    _batch(bench, "tasks", task, 2000)
    _whole_log(bench)
    _disk(bench)


def _batch(bench: Bench, noun: str, make: Callable[[str], dict[str, Any]], target: int) -> None:
    path, file = bench.empty(), bench.folder / "batch.jsonl"
    execute(bench.cli(path, "goal", "set", "g", "G"))
    with file.open("w") as lines:
        lines.writelines(json.dumps(make(f"b{n}")) + "\n" for n in range(BATCH))
    took, peak = timed_with_memory(bench.cli(path, "submit", file, "--json"))
    measured, met = f"{BATCH / took:,.0f} a second, {peak:.0f} MB", BATCH / took >= target
    wanted = f"≥ {target:,} a second, < 200 MB"
    bench.row(f"A batch of {BATCH:,} {noun}", measured, wanted, met and peak < 200)


def _whole_log(bench: Bench) -> None:
    """The simplest log: facts, 1,000 a commit. `year` has the realistic one."""
    path, clone = bench.seeded(BATCH), bench.folder / bench.unique("clone")

    def cloned() -> None:
        shutil.rmtree(clone, ignore_errors=True)
        execute(["git", "clone", "--quiet", "--no-local", path, clone])

    bare, cloning, first, verify, restore = bench.medians(
        [sys.executable, "-c", year.BARE_LOOP, path],
        cloned,
        bench.cli(clone, "show", "task/t7"),
        bench.cli(path, "verify"),
        lambda: execute([LEDGER, "restore", path, bench.folder / bench.unique("restored")]),
        repeats=3,
    )
    took = {year.FIRST_READ: first, year.VERIFY: verify, year.RESTORE: restore - cloning}
    for work, seconds in took.items():
        bench.row(work, f"{seconds / bare:.2f}× the loop ({span(seconds)})")


def _disk(bench: Bench) -> None:
    """Each write is a new owner or a new proof for one of 200 tasks, so each changes two views."""
    path, writes = bench.empty(), 2000
    bench.fill(path, [{"kind": "goal.set", "subject": "goal/g", "data": {"title": "G"}}])
    bench.fill(path, [task(f"t{n}") for n in range(200)])
    bench.pack(path)
    before, most_loose = _kilobytes(path, "size-pack"), 0
    for start in range(0, writes, 200):
        kind = "task.prove" if start else "task.claim"
        data = {"proven": f"step {start} holds"} if start else {}
        steps = [{"kind": kind, "subject": f"task/t{n}", "data": data} for n in range(200)]
        bench.fill(path, steps, commit_each=True)
        most_loose = max(most_loose, _kilobytes(path, "size"))
    bench.pack(path)
    each = (_kilobytes(path, "size-pack") - before) / writes
    bench.row("Disk after packing", f"{each:.2f} KB a write", "≤ 1.5 KB", each <= 1.5)
    bench.row(
        f"Most loose objects in {writes:,} writes, no backup",
        f"{most_loose // 1024} MB",
        detail=True,
    )


def _kilobytes(path: Path, field: str) -> int:
    counts = execute(["git", "-C", path, "count-objects", "-v"]).splitlines()
    return int(dict(line.split(": ") for line in counts)[field])
