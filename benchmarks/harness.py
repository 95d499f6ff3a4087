"""Seeding ledgers, timing things side by side, and collecting the rows of the table.

A figure is a ratio within one run: the things compared take turns, and each gives its median.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ledger import Ledger, Result

Command = Sequence[object]
Work = Callable[[], object]
LEDGER = Path(sys.executable).with_name("ledger")
BASELINE = [sys.executable, "-c", "import click, dulwich.repo"]
LIVE_TASKS = 200

# A child's peak memory includes its parent's at the fork, so a small parent takes the measure.
_MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Row(NamedTuple):
    work: str
    measured: str
    target: str
    met: bool | None
    is_detail: bool
    """The manual leaves a detail out."""


class Bench:
    def __init__(
        self, folder: Path, *, long: bool, repeats: int, seeds: Path | None = None
    ) -> None:
        self._seeds = seeds or folder
        self.folder, self.long, self.repeats = folder, long, repeats
        self.rows: list[Row] = []
        self._numbers = count(int(time.time()) % 10**6 * 10**3)  # Unused in kept seeds too.

    def unique(self, prefix: str = "n") -> str:
        return f"{prefix}{next(self._numbers)}"

    def empty(self) -> Path:
        path = self.folder / self.unique("ledger")
        Ledger.init(path, machine="mac-1", actor="ops").close()
        return path

    def kept(self, name: str, make: Callable[[Path], None]) -> Path:
        """A ledger among the seeds, which `make` makes if no earlier run has."""
        if not (kept := self._seeds / name).exists():
            make(path := self._seeds / self.unique("seeding"))
            path.rename(kept)
        return kept

    def seeded(self, entries: int) -> Path:
        """A packed ledger with 200 live tasks, filled up with facts. Suites share it: only add.

        Up to 10,000 entries it has a commit for each. Beyond, the rest come 1,000 a commit.
        """

        def make(path: Path) -> None:
            Ledger.init(path, machine="mac-1", actor="ops").close()
            self.fill(path, [{"kind": "goal.set", "subject": "goal/g", "data": {"title": "G"}}])
            self.fill(path, [task(f"t{n}") for n in range(LIVE_TASKS)])
            facts = range(entries - LIVE_TASKS - 2)
            singly = len(facts) if entries <= 10_000 else 1000
            self.fill(path, (fact(f"f{n}") for n in facts[singly:]))
            self.fill(path, (fact(f"f{n}") for n in facts[:singly]), commit_each=True)
            self.pack(path)

        return self.kept(f"seeded-{entries}", make)

    def fill(
        self, path: Path, intents: Iterable[dict[str, Any]], *, commit_each: bool = False
    ) -> None:
        def accepted(result: Result) -> None:
            if not result.accepted:
                raise RuntimeError(f"seeding was rejected: {result.message}")

        with Ledger(path, actor="ops") as ledger:
            for batch in ([intent] for intent in intents) if commit_each else [intents]:
                ledger.submit_all(batch, each=accepted)

    def pack(self, path: Path) -> None:
        while (path / ".git" / "gc.pid").exists():
            time.sleep(0.2)
        run(["git", "-C", path, "gc", "--quiet", "--prune=now"])

    def cli(self, path: Path, *words: object) -> list[object]:
        return [LEDGER, "-C", path, "--as", "ops", *words]

    def write(self, path: Path) -> Work:
        """The write that others are compared with: a new task, as a whole process."""
        return lambda: run(self.cli(path, "task", "add", self.unique("w"), "A task", "--goal", "g"))

    def read(self, path: Path) -> Work:
        return lambda: run(self.cli(path, "show", "task/t7"))

    def medians(self, *works: Work | Command, repeats: int | None = None) -> list[float]:
        """Seconds for each, taking turns, after one turn that does not count.

        A shared machine changes speed between turns, so each is set against the first of its turn.
        """
        turns = [[seconds(work) for work in works] for _ in range((repeats or self.repeats) + 1)]
        first = statistics.median(turn[0] for turn in turns[1:])
        ratios = ([took / turn[0] for took in turn] for turn in turns[1:])
        return [first * statistics.median(each) for each in zip(*ratios, strict=True)]

    def ratio(
        self, work: str, ours: float, theirs: float, of: str, at_most: float, detail: bool = False
    ) -> None:
        measured = f"{span(ours)}, {ours / theirs:.2f}× {of}"
        self.row(work, measured, f"≤{at_most:.3g}×", ours / theirs <= at_most, detail)

    def row(
        self,
        work: str,
        measured: str,
        target: str = "",
        met: bool | None = None,
        detail: bool = False,
    ) -> None:
        self.rows.append(Row(work, measured, target, met, detail))
        print(table_line(self.rows[-1]), file=sys.stderr, flush=True)


def task(name: str) -> dict[str, Any]:
    data = {"title": f"Deploy the service {name}", "goal": "g"}
    return {"kind": "task.add", "subject": f"task/{name}", "data": data}


def fact(name: str) -> dict[str, Any]:
    return {"kind": "fact.set", "subject": f"fact/{name}", "data": {"value": f"value of {name}"}}


def run(command: Command, **options: Any) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(
            f"{' '.join(words)} exited {done.returncode}: {done.stderr}{done.stdout}"
        )
    return str(done.stdout)


def seconds(work: Work | Command) -> float:
    began = time.perf_counter()
    work() if callable(work) else run(work)
    return time.perf_counter() - began


def timed_with_memory(command: Command) -> tuple[float, float]:
    """Seconds and peak megabytes of one process."""
    began = time.perf_counter()
    megabytes = float(run([sys.executable, "-S", "-c", _MEASURE, *command]))
    return time.perf_counter() - began, megabytes


def span(duration: float) -> str:
    return f"{duration * 1000:.3g} ms" if duration < 1 else f"{duration:.3g} s"


def table_line(row: Row) -> str:
    target = f"{row.target}: {'met' if row.met else '**missed**'}" if row.target else ""
    return f"| {row.work} | {row.measured} | {target} |"


def isolate(folder: Path) -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "LEDGER_", "XDG_"))]:
        del os.environ[name]
    (folder / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.test\n")
    os.environ.update(GIT_CONFIG_GLOBAL=str(folder / ".gitconfig"), GIT_CONFIG_NOSYSTEM="1")
    os.environ.update(XDG_CACHE_HOME=str(folder / ".cache"))
    os.environ.update(XDG_CONFIG_HOME=str(folder / ".config"), PRE_COMMIT_HOME=str(folder / ".pc"))
