"""Asking about one subject costs what its history costs, and the board stays small."""

import shutil
import statistics
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, seconds, span, timed_with_memory
from ledger import Ledger

ENTRIES = 100_000
VERSIONS = 50


def run(bench: Bench) -> None:
    path, subject = bench.seeded(ENTRIES), f"fact/{bench.unique('audited')}"
    change = {"kind": "fact.set", "subject": subject, "expect": "any", "why": "measured again"}
    bench.fill(path, (change | {"data": {"value": n}} for n in range(VERSIONS)))
    with Ledger(path) as ledger:
        middle = ledger.why(subject)[VERSIONS // 2]
    questions = {
        f"`why`, {VERSIONS} changes": ["why", subject],
        "`show --at SEQ`": ["show", subject, "--at", middle["seq"]],
        "`show --at TIME`": ["show", subject, "--at", middle["at"]],
    }
    asked = (bench.cli(path, *words) for words in questions.values())
    show, *times = bench.medians(bench.read(path), *asked)
    for work, took in zip(questions, times, strict=True):
        bench.ratio(f"{work}, at {ENTRIES:,} entries", took, show, "`show`", 1.5)
    _board(bench, path)
    for words in (
        ["task", "list", "--at", ENTRIES // 2],
        ["log", "--text", "部署"],
        ["explain", "--gaps"],
        ["digest"],
        ["replay"],
    ):
        took, megabytes = timed_with_memory(bench.cli(path, *words))
        work = f"`{' '.join(map(str, words))}`, at {ENTRIES:,} entries"
        bench.row(work, f"{span(took)}, {megabytes:.0f} MB")


def _board(bench: Bench, path: Path) -> None:
    page = bench.folder / bench.unique("board") / "index.html"
    [built] = bench.medians(bench.cli(path, "board", "--out", page.parent), repeats=3)
    measured = f"{span(built)}, {page.stat().st_size / 1e6:.1f} MB of HTML"
    bench.row(f"Building the board, at {ENTRIES:,} entries", measured, "< 10 s", built < 10)
    if not (chromium := shutil.which("chromium")):
        bench.row("Opening it", "not measured: needs chromium", "< 2 s")
        return
    opened = _opening(chromium, page)
    bench.row("Opening it in Chromium, until painted", span(opened), "< 2 s", opened < 2)


def _opening(chromium: str, file: Path) -> float:
    from playwright.sync_api import Page, sync_playwright

    def open_in(page: Page) -> None:
        page.goto(file.as_uri())
        page.wait_for_selector("#events .event")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        pages = (browser.new_page() for _ in range(3))
        return statistics.median(seconds(partial(open_in, page)) for page in pages)
