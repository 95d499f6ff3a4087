"""Run suites, and fill in the tables that docs/performance.md has a place for."""

import argparse
import compileall
import re
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Row, isolate, table_line

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
SUITES = sorted(path.stem for path in HERE.glob("*.py") if "\ndef run(bench" in path.read_text())


def table(rows: list[Row]) -> str:
    return "\n".join(["| Work | Measured | Target |", "|---|---|---|", *map(table_line, rows)])


def publish(suite: str, rows: list[Row]) -> None:
    """Replace a suite's table in the manual. Targets are shown only on the terminal."""
    start, end = f"<!-- {suite} -->", f"<!-- end {suite} -->"
    shown = [f"| {row.work} | {row.measured} |" for row in rows if not row.is_detail]
    block = "\n".join([start, "| Work | Measured |", "|---|---|", *shown, end])
    page = PAGE.read_text()
    PAGE.write_text(re.sub(f"{start}.*?{end}", lambda _: block, page, flags=re.DOTALL))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--long", action="store_true", help="also the runs of 1,000,000 entries")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    parser.add_argument("--seeds", type=Path, help="keep the seeded ledgers here, for later runs")
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}; there are {', '.join(SUITES)}")
    compileall.compile_dir(HERE.parent / "ledger", quiet=1)  # As pip does for a wheel.
    with tempfile.TemporaryDirectory(prefix="ledger-bench-", ignore_cleanup_errors=True) as folder:
        isolate(Path(folder))
        bench = Bench(Path(folder), long=options.long, repeats=options.repeats, seeds=options.seeds)
        for suite in options.suites or SUITES:
            bench.rows = []
            import_module(f"benchmarks.{suite}").run(bench)
            print(f"\n{suite}\n\n{table(bench.rows)}", flush=True)
            if options.write:
                publish(suite, bench.rows)


main()
