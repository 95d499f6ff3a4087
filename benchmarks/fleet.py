"""How long a follower waits for its receipt, and what an idle watcher costs. Linux only."""

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks import sshd
from benchmarks.harness import LEDGER, Bench, seconds, span
from benchmarks.harness import run as execute

MACHINES, SEATS, SECONDS = 7, 20, 60


def run(bench: Bench) -> None:
    _fleet(bench, "", "on a local disk", 2)
    daemon = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin") or "sshd"
    with sshd.serving(daemon, bench.folder / "ssh") as address:
        _fleet(bench, address, "over ssh on loopback", 5)


def _fleet(bench: Bench, address: str, label: str, target: float) -> None:
    folder = bench.folder / bench.unique("fleet")
    execute(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder / "hub.git"])
    hub, clones = f"{address}{folder}/hub.git", [folder / f"mac-{n}" for n in range(MACHINES)]
    execute(
        [LEDGER, "init", clones[0], "--machine", "mac-0", "--writer", "pinned", "--remote", hub]
    )
    for clone in clones[1:]:
        execute([LEDGER, "restore", hub, clone, "--machine", clone.name])
    with ExitStack() as stack:
        watchers = [stack.enter_context(_watching(clone)) for clone in clones]
        time.sleep(5)
        before = [_usage(pid) for pid in watchers]
        time.sleep(SECONDS)
        after = [_usage(pid) for pid in watchers]
        waits = _twice_a_minute(bench, clones[1:])
    median = statistics.median(waits)
    measured = f"median {span(median)}, longest {span(max(waits))}"
    bench.row(f"A follower's receipt, hub {label}", measured, f"≤ {target} s", median <= target)
    share = max(b[0] - a[0] for a, b in zip(before, after, strict=True)) / SECONDS
    growth = max(b[1] - a[1] for a, b in zip(before, after, strict=True))
    measured = f"{share:.1%} of a core, memory {growth:+.1f} MB in a minute"
    bench.row("The busiest idle watcher, with its children", measured, "< 2%", share < 0.02)


def _twice_a_minute(bench: Bench, followers: list[Path]) -> list[float]:
    began, chance = time.monotonic(), random.Random(1)
    offsets = [chance.uniform(0, 30) for _ in range(SEATS)]

    def seat(number: int) -> Iterator[float]:
        for moment in range(0, SECONDS, 30):
            time.sleep(max(0, began + offsets[number] + moment - time.monotonic()))
            words = ("fact", "set", f"s{number}.{moment}", "1", "--as", f"s{number}", "--wait", 60)
            yield seconds([LEDGER, "-C", followers[number % len(followers)], *words])

    with ThreadPoolExecutor(SEATS) as pool:
        return [wait for waits in pool.map(lambda n: list(seat(n)), range(SEATS)) for wait in waits]


@contextmanager
def _watching(clone: Path) -> Iterator[int]:
    with subprocess.Popen([LEDGER, "-C", clone, "sync", "--watch", "--quiet"]) as watcher:
        try:
            yield watcher.pid
        finally:
            watcher.terminate()


def _usage(pid: int) -> tuple[float, float]:
    """CPU seconds with those of its children, and megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    ticks, pages = sum(map(int, fields[11:15])), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20
