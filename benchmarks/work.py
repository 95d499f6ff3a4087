"""`ledger run`, waiting, the claim check, and writes beside many finished effects and messages."""

import resource
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.harness import Bench

_WAIT_SECONDS = 10
_LINES = "yes 'a line of output, about as long as those of a build' | head -c {}"


def run(bench: Bench) -> None:
    small = bench.seeded(1000)
    _overhead(bench, small)
    _memory(bench, small)
    _waiting(bench, small)
    _claims(bench, small)
    _history(bench, small, 100_000)


def _effect(bench: Bench, path: Path, *command: str) -> list[object]:
    return bench.cli(path, "run", bench.unique("e"), "--", *command)


def _overhead(bench: Bench, path: Path) -> None:
    logged, bare, write = bench.medians(
        lambda: harness.run(_effect(bench, path, "echo", bench.unique())),
        ["echo", "hello"],
        bench.write(path),
    )
    bench.ratio("What `ledger run` adds to a command", logged - bare, write, "a write", 2)


def _memory(bench: Bench, path: Path) -> None:
    (_, little), (_, much) = (
        harness.timed_with_memory(_effect(bench, path, "sh", "-c", _LINES.format(size)))
        for size in (10**7, 10**9)
    )
    measured = f"{much:.0f} MB, against {little:.0f} MB on 10 MB"
    bench.row("Memory of `ledger run` on 1 GB of output", measured, "flat", much < little * 1.2)


def _waiting(bench: Bench, path: Path) -> None:
    name = bench.unique("a")
    harness.run(bench.cli(path, "approval", "ask", name, "May I?"))

    def cpu_seconds(timeout: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        waiting = bench.cli(path, "approval", "wait", name, "--timeout", timeout)
        subprocess.run(list(map(str, waiting)), stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    share = (cpu_seconds(_WAIT_SECONDS) - cpu_seconds(0)) / _WAIT_SECONDS
    bench.row("`approval wait`, idle", f"{max(share, 0):.1%} of a core", "≤ 2%", share <= 0.02)
    harness.run(bench.cli(path, "approval", "deny", name))


def _claims(bench: Bench, path: Path) -> None:
    code = bench.folder / bench.unique("code")
    harness.run(["git", "init", "-q", code])

    def claims(kind: str) -> Iterator[dict[str, Any]]:
        for seat in (f"s{n}" for n in range(20)):
            data = {"project": code.name, "paths": [f"{seat}/{n}/*.py" for n in range(10)]}
            yield {"kind": kind, "subject": f"claim/{seat}", "actor": seat, "data": data}

    bench.fill(path, claims("claim.take"))
    check, write = bench.medians(
        lambda: harness.run(bench.cli(path, "claim", "check", "src/app.py"), cwd=code),
        bench.write(path),
    )
    bench.ratio("`claim check` against 200 claims", check, write, "a write", 1)
    bench.fill(path, claims("claim.release"))


def _finished(count: int) -> Iterator[dict[str, Any]]:
    attempt = {"token": "t", "attempt": 1}
    for number in range(count // 2):
        effect, message = f"effect/old{number}", f"message/old{number}"
        yield {"kind": "effect.start", "subject": effect, "data": attempt | {"command": ["true"]}}
        yield {"kind": "effect.finish", "subject": effect, "data": attempt | {"exit": 0}}
        yield {"kind": "message.send", "subject": message, "data": {"to": "ops", "text": "Hello"}}
        yield {"kind": "message.fulfil", "subject": message}


def _history(bench: Bench, small: Path, count: int) -> None:
    large = Path(shutil.copytree(small, bench.folder / bench.unique("ledger")))
    bench.fill(large, _finished(count))
    bench.pack(large)
    works = {
        "A write": bench.write,
        "`ledger run`": lambda path: lambda: harness.run(_effect(bench, path, "true")),
        "`message send`": lambda path: bench.cli(path, "message", "send", "ops", "Hello"),
    }
    for name, work in works.items():
        beside, alone = bench.medians(work(large), work(small))
        label = f"{name} beside {count:,} finished effects and messages"
        bench.ratio(label, beside, alone, "the same without them", 1.2)
