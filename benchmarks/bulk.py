"""Work that is meant to be linear: batches, `verify`, a fresh clone, and the disk."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness import LEDGER, Bench, fact, seconds, span, task, timed_with_memory
from benchmarks.harness import run as execute

BATCH = 100_000
BARE_LOOP = """
import hashlib, json, pathlib, sys
for segment in sorted(pathlib.Path(sys.argv[1], "log").rglob("*.jsonl")):
    for line in segment.read_bytes().split(b"\\n")[:-1]:
        hashlib.sha256(line[:-77]).hexdigest(), json.loads(line)
"""


def run(bench: Bench) -> None:
    _batch(bench, "facts", fact, 5000)
    _batch(bench, "tasks", task, 2000)
    small = _whole_log(bench, 100_000)
    for work, took in _whole_log(bench, 1_000_000).items() if bench.long else ():
        label = f"{work}, for each entry, at 1,000,000 against 100,000"
        bench.row(
            label, f"{took / small[work] / 10:.2f}×", "linear: ≤ 1.3×", took <= 13 * small[work]
        )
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


def _whole_log(bench: Bench, entries: int) -> dict[str, float]:
    path, clone = bench.seeded(entries), bench.folder / bench.unique("clone")
    execute(["git", "clone", "--quiet", path, clone])
    (bare,) = bench.medians([sys.executable, "-c", BARE_LOOP, path], repeats=3)
    verify, verify_peak = timed_with_memory(bench.cli(path, "verify"))
    first, first_peak = timed_with_memory(bench.cli(clone, "show", "task/t7"))
    restore = seconds([LEDGER, "restore", path, bench.folder / bench.unique("restored")])
    of = "a bare loop that hashes and parses each line"
    bench.ratio(f"`verify` of {entries:,} entries", verify, bare, of, 6)
    bench.ratio("The first read in a fresh clone of it", first, bare, "that loop", 8)
    peak = max(verify_peak, first_peak)
    bench.row("Peak memory of those", f"{peak:.0f} MB", "< 300 MB", peak < 300)
    bench.row("`restore` of it", span(restore))
    return {"`verify`": verify, "The first read": first, "`restore`": restore}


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
    bench.row(f"Most loose objects in {writes:,} writes, no backup", f"{most_loose // 1024} MB")


def _kilobytes(path: Path, field: str) -> int:
    counts = execute(["git", "-C", path, "count-objects", "-v"]).splitlines()
    return int(dict(line.split(": ") for line in counts)[field])
