"""Where any machine writes, with no watcher: a write's time, and its exchanges with the hub."""

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks import sshd
from benchmarks.harness import LEDGER, Bench, seconds, span
from benchmarks.harness import run as execute
from ledger import Ledger

MACHINES, SEATS, SECONDS = 7, 20, 60
DELAY = 0.1
WAIT = 5
# Half of the delay comes before git talks to the hub, and half after.
_SLOW_GIT = """#!/bin/sh
case " $* " in
*" push "*) echo push >> {log} ;;
*" fetch "*|*" ls-remote "*) echo fetch >> {log} ;;
*) echo other >> {log}; exec {git} "$@" ;;
esac
sleep {half}; {git} "$@"; status=$?; sleep {half}; exit $status
"""


def run(bench: Bench) -> None:
    clones = _fleet(bench)
    _uncontended(bench, clones)
    _over_ssh(bench)
    _long_queue(bench)
    with _network(bench, DELAY) as log:
        _together(bench, clones, log, "all at once", [[0.0]] * SEATS)
        chance = random.Random(1)
        offsets = (chance.uniform(0, 30) for _ in range(SEATS))
        moments = [[offset + n for n in range(0, SECONDS, 30)] for offset in offsets]
        _together(bench, clones, log, "twice a minute each", moments)


def _fleet(bench: Bench) -> list[Path]:
    folder = bench.folder / bench.unique("fleet")
    hub, clones = folder / "hub.git", [folder / f"mac-{n}" for n in range(MACHINES)]
    execute(["git", "init", "--quiet", "--bare", "--initial-branch=main", hub])
    execute([LEDGER, "init", clones[0], "--machine", "mac-0", "--remote", hub])
    for clone in clones[1:]:
        execute([LEDGER, "restore", hub, clone, "--machine", clone.name])
        execute(_write(bench, clone))
    return clones


def _write(bench: Bench, clone: Path) -> list[object]:
    return bench.cli(clone, "fact", "set", bench.unique(), 1)


@contextmanager
def _network(bench: Bench, delay: float) -> Iterator[Path]:
    """Meanwhile each exchange with the hub takes `delay` longer, and is noted in the file."""
    folder = bench.folder / bench.unique("bin")
    folder.mkdir()
    script = _SLOW_GIT.format(git=shutil.which("git"), half=delay / 2, log=folder / "log")
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    with mock.patch.dict(os.environ, PATH=f"{folder}{os.pathsep}{os.environ['PATH']}"):
        yield folder / "log"


def _uncontended(bench: Bench, clones: list[Path]) -> None:
    local, (one, other, *_) = bench.empty(), clones
    pinned, peer = bench.medians(
        lambda: execute(_write(bench, local)), lambda: execute(_write(bench, one))
    )
    bench.ratio("A write, hub on a local disk", peer, pinned, "a local write", 1.5)
    for label, pause, rival, most in (
        ("just after a fetch", 0, False, 1),
        ("6 s after a fetch", 6, False, 3),
        ("after a fetch and another machine's write", 0, True, 3),
    ):
        execute([LEDGER, "-C", one, "sync"])
        time.sleep(pause)
        if rival:
            execute(_write(bench, other))
        with _network(bench, 0) as log:
            execute(_write(bench, one))
        made = [verb for verb in log.read_text().split() if verb != "other"]
        bench.row(f"Exchanges {label}", ", ".join(made), f"≤ {most}", len(made) <= most, True)
        if not rival:
            gits = len(log.read_text().split())
            bench.row(f"Git processes started {label}", str(gits), "≤ 3", gits <= 3, True)


def _over_ssh(bench: Bench) -> None:
    daemon = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin") or "sshd"
    folder, local = bench.folder / bench.unique("ssh"), bench.empty()
    with sshd.serving(daemon, folder) as address:
        hub, clone = folder / "hub.git", folder / "mac"
        execute(["git", "init", "--quiet", "--bare", "--initial-branch=main", hub])
        execute([LEDGER, "init", clone, "--remote", f"{address}{hub}"])
        alone, peer = bench.medians(
            lambda: execute(_write(bench, local)), lambda: execute(_write(bench, clone))
        )
    bench.ratio("A write over an open ssh connection", peer, alone, "a local write", 2)


def _long_queue(bench: Bench) -> None:
    """Queue writes with the hub away. Then bring it back, and write once more behind them."""
    spent = []
    for count in (200, 2000):
        folder = bench.folder / bench.unique("queue")
        hub, clone = folder / "hub.git", folder / "mac"
        execute(["git", "init", "--quiet", "--bare", "--initial-branch=main", hub])
        with Ledger.init(clone, remote=str(hub), actor="ops") as ledger:
            hub.rename(folder / "away")
            began = sum(os.times()[:4])
            for number in range(count):
                ledger.submit("fact.set", f"fact/f{number}", {"value": 1}, wait=0)
            spent.append(sum(os.times()[:4]) - began)
        (folder / "away").rename(hub)
    bench.ratio("CPU to queue 2,000 writes", spent[1], spent[0], "that for 200", 12)
    words = list(map(str, [*_write(bench, clone), "--wait", WAIT]))
    took = seconds(lambda: subprocess.run(words, capture_output=True))
    bench.row(f"`--wait {WAIT}` behind them", span(took), f"≤ {WAIT + 2} s", took <= WAIT + 2)


def _together(
    bench: Bench, clones: list[Path], log: Path, label: str, moments: list[list[float]]
) -> None:
    """Each seat writes at its own moments, as a whole process with the default wait."""
    log.write_text("")
    began, statuses = time.monotonic(), []

    def write(clone: Path) -> None:
        words = list(map(str, _write(bench, clone)))
        statuses.append(subprocess.run(words, capture_output=True).returncode)

    def seat(number: int) -> Iterator[float]:
        for moment in moments[number]:
            time.sleep(max(0, began + moment - time.monotonic()))
            yield seconds(lambda: write(clones[number % MACHINES]))

    with ThreadPoolExecutor(SEATS) as pool:
        waits = [wait for each in pool.map(lambda n: list(seat(n)), range(SEATS)) for wait in each]
    median, made = statistics.median(waits), log.read_text().split()
    work = f"{SEATS} seats on {MACHINES} clones, {label}"
    measured = (
        f"{statuses.count(0)} of {len(waits)} accepted; median {span(median)}, longest "
        f"{span(max(waits))}; {made.count('push') / len(waits):.2f} pushes a write"
    )
    if len(waits) == SEATS:
        bench.row(work, measured, "all within the default wait", not any(statuses))
    else:
        bench.row(work, measured, "median < 1.5 s", median < 1.5 and not any(statuses))
