"""What the warning about twin facts catches by name, and what it costs."""

import re
import subprocess
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench


def run(bench: Bench) -> None:
    lines = Path(__file__).with_name("twin_names.txt").read_text().splitlines()[1:]
    meanings = {name: line for line in lines for name in line.split()}
    path, known, missed, false = bench.empty(), dict[str, str](), list[str](), list[str]()
    for number, (name, meaning) in enumerate(meanings.items()):
        command = list(map(str, bench.cli(path, "fact", "set", name, f"value {number}")))
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        shown = {known[each] for each in re.findall(r"--use (\S+)", said)}
        missed += [name] * (meaning in known.values() and meaning not in shown)
        false += [name] * bool(shown - {meaning})
        known[name.lower()] = meaning
    bench.row("Twins missed, by name alone", f"{len(missed)} of {len(meanings) - len(lines)}")
    bench.row("Names that drew a false alarm", f"{len(false)} of {len(meanings)}")
    bench.row("Which were missed", " ".join(missed), detail=True)
    bench.row("Which drew one", " ".join(false), detail=True)
    large = bench.seeded(10_000)
    ours, other = bench.medians(
        lambda: harness.run(bench.cli(large, "fact", "set", bench.unique(), bench.unique("v"))),
        bench.write(large),
    )
    bench.row("A new fact, among 10,000", f"{ours / other:.2f}× a new task ({harness.span(ours)})")
