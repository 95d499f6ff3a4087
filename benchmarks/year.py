"""A year of the fleet, with one commit for each entry: what git and recovery cost at that age.

Each seeded ledger is cloned to a hub and restored from there. The restored clone takes over, and is
the one that is written to, so the seeds stay as they are.
"""

import json
import resource
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path

from benchmarks import year_seed
from benchmarks.harness import LEDGER, Bench, Command, seconds, span, task, timed_with_memory
from benchmarks.harness import run as execute
from benchmarks.year_story import Story
from ledger import Ledger
from ledger.kernel.intent import Intent
from ledger.storage.git import packing
from ledger.storage.replica import identity
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft
from ledger.storage.writer.write import write

SIZES = (10_000, 100_000)
HOUR = 5000 // 24
PLAN, UNPUSHED = 20_000, 700
BARE_LOOP = """
import hashlib, json, pathlib, sys
for segment in sorted(pathlib.Path(sys.argv[1], "log").rglob("*.jsonl")):
    for line in segment.read_bytes().split(b"\\n")[:-1]:
        hashlib.sha256(line[:-77]).hexdigest(), json.loads(line)
"""
PACK = """
import pathlib, sys
from ledger.storage.git import packing, program
root = pathlib.Path(sys.argv[1])
packing.pack(program.Git(root), root / ".git")
"""
OWN_PEAK = """
import atexit, pathlib, resource, sys
from ledger.__main__ import main
note, unit = pathlib.Path(sys.argv.pop(1)), 2**20 if sys.platform == "darwin" else 1024
atexit.register(lambda: note.write_text(str(resource.getrusage(resource.RUSAGE_SELF)[2] / unit)))
main()
"""
FIRST_READ, VERIFY = "The first read of a fresh clone", "`verify`"
RESTORE = "`restore`, beyond its `git clone`"
BACKUP = f"An hour's backup, {HOUR} writes"
AGAINST_THE_LOOP = (FIRST_READ, VERIFY, RESTORE)
COMMANDS = {
    "A write": lambda bench: ["task", "add", bench.unique("w"), "A task", "--goal", "g0"],
    "`brief`": lambda _: ["--as", "seat-7", "brief"],
    "`why`": lambda _: ["why", "fact/service-97.setting"],
    "`recall`": lambda _: ["--as", "seat-7", "recall", "replica latency"],
}


def run(bench: Bench) -> None:
    small, large = years = [Year(bench, commits) for commits in SIZES]
    for year in years:
        year.recover()
        year.keep_up()
    _by_age(bench, small, large)
    growths = [
        large.took[work] / small.took[work] * small.commits / large.commits
        for work in AGAINST_THE_LOOP
    ]
    measured = ", ".join(f"{growth:.2f}×" for growth in growths)
    bench.row("Their time for each entry", f"{measured} that at {small.commits:,}")
    _commands(bench, small, large)
    _large_plan(bench)


class Year:
    def __init__(self, bench: Bench, commits: int) -> None:
        self.bench, self.commits = bench, commits
        seed = bench.kept(f"year-{commits}", lambda path: year_seed.seed(path, commits))
        self.hub, self.path = (bench.folder / bench.unique(name) for name in ("hub", "year"))
        execute(["git", "clone", "--quiet", "--bare", seed, self.hub])
        self.loop = 0.0
        self.took: dict[str, float] = {}
        self.megabytes: dict[str, float] = {}
        self.peaks: dict[str, tuple[float, float]] = {}

    def _detail(self, work: str, measured: str) -> None:
        self.bench.row(f"{work}, at {self.commits:,} commits", measured, detail=True)

    def _measure(self, work: str, command: Command) -> None:
        """Time a `ledger` command, and note its own peak memory and that of its largest process."""
        note = self.bench.folder / "peak"
        self.took[work], peak = timed_with_memory(
            [sys.executable, "-Pc", OWN_PEAK, note, *command[1:]]
        )
        self.peaks[work] = float(note.read_text()), peak

    def recover(self) -> None:
        bench, plain = self.bench, self.bench.folder / self.bench.unique("clone")
        execute(["git", "clone", "--quiet", self.hub, plain])
        loop = [sys.executable, "-c", BARE_LOOP, plain]
        loops = [seconds(loop)]
        self._measure(FIRST_READ, bench.cli(plain, "show", "goal/g0"))
        loops += [seconds(loop)]
        self._restore()
        loops += [seconds(loop), seconds(loop)]
        self._measure(VERIFY, bench.cli(self.path, "verify"))
        self.loop = sorted([*loops, seconds(loop)])[2]
        shutil.rmtree(plain)

        parts = {"pack": ".git/objects", "log": "log", "index": ".git/ledger"}
        self.megabytes = {name: _megabytes(self.path / part) for name, part in parts.items()}

    def _restore(self) -> None:
        """The time of its clone is taken from git's own trace."""
        trace = self.bench.folder / self.bench.unique("trace")
        execute(["git", "config", "--global", "trace2.eventTarget", trace])
        self._measure(RESTORE, [LEDGER, "restore", self.hub, self.path, "--machine", "mac-1"])
        execute(["git", "config", "--global", "--unset", "trace2.eventTarget"])
        events = list(map(json.loads, trace.read_text().splitlines()))
        clone = next(event["sid"] for event in events if event.get("name") == "clone")
        (end,) = (e for e in events if (e["sid"], e["event"]) == (clone, "atexit"))
        self.took["`git clone`"] = end["t_abs"]
        self.took[RESTORE] -= end["t_abs"]

    def keep_up(self) -> None:
        """Go on with the story, by real writes: an hour and its backup, then until a gc is due."""
        bench, path = self.bench, self.path
        execute(bench.cli(path, "takeover", "--force", "--why", "the old writer is a seed"))
        execute(bench.cli(path, "backup"))
        packed, writes = _megabytes(path / ".git/objects/pack", "*.pack"), HOUR
        with closing(Replica(path)) as replica:
            story = Story(lambda name: replica.read(lambda state: state.get(name)), seed=2)
            days = story.days()

            def go_on(entries: int) -> None:
                for intent in islice(days, entries):
                    write(
                        replica, lambda d, i=intent: d.decide([i], story.records.get), refresh=False
                    )
                with replica.locked():
                    replica.refresh()

            go_on(HOUR)
            self.took[BACKUP], peak = timed_with_memory(bench.cli(path, "backup"))
            self._detail(BACKUP, f"{peak:.0f} MB")
            while not packing.is_due(replica.git_dir):
                go_on(20)
                writes += 20
        self.took["Packing"], peak = timed_with_memory([sys.executable, "-c", PACK, path])
        each = (_megabytes(path / ".git/objects/pack", "*.pack") - packed) * 1024 / writes
        self._detail("Packing", f"{peak:.0f} MB, for {writes} writes of {each:.1f} KB")
        work = "`git log -- state/goal.json`"
        self.took[work] = seconds(["git", "-C", path, "log", "--", "state/goal.json"])


def _commands(bench: Bench, small: Year, large: Year) -> None:
    peaks = {}
    for work, words in COMMANDS.items():

        def on(year: Year, words: Callable = words) -> Callable[[], object]:
            return lambda: execute(bench.cli(year.path, *words(bench)))

        young, old = bench.medians(on(small), on(large))
        if work == "`recall`":  # It ranks more hits in an older ledger, and has no target.
            bench.row(work, f"{span(old)}, {old / young:.2f}× that at {small.commits:,}")
        else:
            bench.ratio(work, old, young, f"that at {small.commits:,}", 1.2)
        peaks[work] = timed_with_memory(bench.cli(large.path, *words(bench)))[1]
    most = max(peaks.values())
    bench.row("Their peak memory", f"{most:.0f} MB", "< 50 MB", most < 50)


def _by_age(bench: Bench, small: Year, large: Year) -> None:
    """Both sizes, and the straight line through them at a million commits."""

    def at_each_age(young: float, old: float) -> tuple[float, float, float]:
        slope = max(old - young, 0) / (large.commits - small.commits)
        return young, old, old + slope * (10**6 - large.commits)

    for part, size in large.megabytes.items():
        sizes = at_each_age(small.megabytes[part], size)
        bench.row(f"Size of the {part}", " / ".join(f"{each:,.0f}" for each in sizes) + " MB")
    for work in sorted(large.took, key=lambda work: work in AGAINST_THE_LOOP):
        young, old, predicted = at_each_age(small.took[work], large.took[work])
        measured = f"{young:.1f} / {old:.1f} / {predicted:,.0f} s"
        if work in AGAINST_THE_LOOP:
            measured += f"; {old / large.loop:.1f}× the loop"
        bench.row(work, measured)
    for part, whose in enumerate(("Their peak memory", "The same, git's processes included")):
        most = max(peak[part] for peak in large.peaks.values())
        bench.row(whose, f"{most:.0f} MB")


def _large_plan(bench: Bench) -> None:
    seed, path = bench.kept("large-plan", lambda new: _seed_plan(bench, new)), bench.folder / "plan"
    shutil.copytree(seed, path, symlinks=True)
    identity.save(path / ".git/ledger", identity.recall(seed / ".git/ledger"))  # Still the writer.
    hub = bench.folder / "plan.git"
    execute(["git", "init", "--quiet", "--bare", "-b", "main", hub])
    execute(["git", "-C", path, "remote", "add", "origin", hub])
    execute(
        ["git", "-C", path, "push", "--no-verify", "origin", f"main~{UNPUSHED}:refs/heads/main"]
    )
    before = _cpu_seconds()
    took, peak = timed_with_memory(bench.cli(path, "backup", "--timeout", "10"))
    work = f"`backup --timeout 10` of {UNPUSHED} writes to a plan of {PLAN:,} open tasks"
    cpu = span(_cpu_seconds() - before)
    bench.row(work, f"{span(took)}; with the hub's share, {cpu} of CPU and {peak:.0f} MB")
    while (path / ".git/gc.pid").exists():  # The backup has started a gc in the background.
        time.sleep(0.2)


def _seed_plan(bench: Bench, path: Path) -> None:
    Ledger.init(path, machine="mac-1", actor="ops").close()
    bench.fill(path, [{"kind": "goal.set", "subject": "goal/g", "data": {"title": "G"}}])
    bench.fill(path, (task(f"t{n}") for n in range(PLAN)))
    bench.pack(path)

    def claim_each(draft: Draft) -> None:
        for n in range(UNPUSHED):
            seat, name = f"seat-{n % 20}", f"task/t{n * 97 % PLAN}"
            draft.decide([Intent(f"{n:032x}", "task.claim", seat, "mac-1", name, {})])
            draft.commit()

    with closing(Replica(path)) as replica:
        write(replica, claim_each, refresh=False)
        with replica.locked():
            replica.refresh()


def _megabytes(folder: Path, pattern: str = "*") -> float:
    return sum(file.stat().st_size for file in folder.rglob(pattern) if file.is_file()) / 2**20


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
