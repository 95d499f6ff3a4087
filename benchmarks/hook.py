"""The gate, as a host starts it before each action: 10,000 facts, each with a replaced value.

The rows with a hub need `sshd`.
"""

import json
import os
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import sshd
from benchmarks.harness import LEDGER, Bench, Work, seconds, span
from benchmarks.harness import run as execute
from ledger.sync import connection

PASS = [sys.executable, "-c", "pass"]
FACTS = 10_000
FILES = 20_000
SEATS, CLONES, PAUSE_SECONDS, ROUNDS = 20, 7, 5, 4
COMMAND = {"command": "cd api && DB_PORT=5432 python -m pytest -q tests/test_main.py 2>&1 | tail"}


def run(bench: Bench) -> None:
    ledger, code = bench.empty(), _repository(bench, 20)
    bench.fill(ledger, _hosts(range(FACTS), "old"))
    execute([LEDGER, "-C", ledger, "--as", "amai", "setup", "claude", code])
    bench.fill(ledger, _hosts(range(FACTS), "new"))
    execute([LEDGER, "-C", ledger, "--as", "bo", "claim", "take", "docs"], cwd=code)
    edit = {"file_path": str(code / "app.py"), "old_string": "a", "new_string": "HOST = main()"}
    command = _hook(ledger, code, "Bash", COMMAND)
    bare, runs, edits = bench.medians(PASS, command, _hook(ledger, code, "Edit", edit))
    bench.ratio("A command that passes, with no hub", runs, bare, "`python -c pass`", 2.5)
    bench.ratio("An edit that passes", edits, bare, "`python -c pass`", 2.5)

    def after_a_write() -> float:
        execute(bench.cli(ledger, "note", bench.unique()))
        return seconds(command) / seconds(PASS)

    moved = statistics.median(after_a_write() for _ in range(bench.repeats))
    measured = f"{span(moved * bare)}, {moved:.2f}× `python -c pass`"
    bench.row("The first call after the log has moved", measured)
    _large_input(bench, ledger, code)
    _large_folder(bench, ledger, command)
    if daemon := shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin"):
        with sshd.serving(daemon, bench.folder / bench.unique("ssh")) as address:
            _with_a_hub(bench, ledger, address, command)


def _hosts(numbers: range, word: str) -> list[dict[str, object]]:
    asked = {"kind": "fact.set", "expect": "any", "why": "moved"}
    return [
        asked | {"subject": f"fact/s{n}.host", "data": {"value": f"{word}-{n}.internal"}}
        for n in numbers
    ]


def _repository(bench: Bench, files: int) -> Path:
    """Filled with this project's own source."""
    code = bench.folder / bench.unique("code")
    texts = [path.read_bytes() for path in Path(connection.__file__).parents[1].rglob("*.py")]
    for n in range(files):
        (code / f"d{n % 200}").mkdir(parents=True, exist_ok=True)
        (code / f"d{n % 200}" / f"f{n}.py").write_bytes(texts[n % len(texts)])
    execute(["git", "init", "-q", code])
    execute(["git", "-C", code, "add", "-A"])
    execute(["git", "-C", code, "-c", "gc.auto=0", "commit", "-qm", "first"])
    return code


def _hook(ledger: Path, code: Path, tool: str, given: object, seat: str = "amai") -> Work:
    call = json.dumps({"session_id": "s", "cwd": str(code), "tool_name": tool, "tool_input": given})
    start = [sys.executable, "-P", "-m", "ledger", "-C", ledger, "--as", seat]

    def ask() -> None:
        if said := execute([*start, "guard", "agent"], input=call):
            raise RuntimeError(f"the hook did not pass the call in silence: {said}")

    return ask


def _large_input(bench: Bench, ledger: Path, code: Path) -> None:
    """No word comes twice, which is the worst case."""
    text = os.urandom(22_300_000).hex("\n", 4)
    took = seconds(_hook(ledger, code, "Write", {"file_path": "a.py", "content": text}))
    size = f"{len(text) / 1e6:.0f} MB"
    bench.row(f"An input of {size}", span(took), "well within 30 s", took < 15)


def _large_folder(bench: Bench, ledger: Path, small: Work) -> None:
    code = _repository(bench, FILES)
    execute([LEDGER, "-C", ledger, "--as", "cy", "setup", "claude", code])
    large, grep = _hook(ledger, code, "Bash", COMMAND, "cy"), "git grep -lF new-1.internal || true"

    def after_a_change(number: int) -> tuple[float, float]:
        execute(bench.cli(ledger, "note", bench.unique()))
        call = seconds(large)
        bench.fill(ledger, _hosts(range(number, number + 1), "newer"))
        return seconds(large), 2 * seconds(lambda: execute(["sh", "-c", grep], cwd=code)) + call

    turns = [after_a_change(number) for number in range(8)][1:]
    allowed = statistics.median(each for _, each in turns)
    first = allowed * statistics.median(took / each for took, each in turns)
    work = f"The first call after a change, in a folder of {FILES:,} files"
    bench.ratio(work, first, allowed, "two runs of `git grep` and a call", 1)
    few, many = bench.medians(small, large)
    bench.ratio("Later calls there", many, few, "those in a small folder", 1.1)


def _with_a_hub(bench: Bench, ledger: Path, address: str, command: Work) -> None:
    hub = bench.folder / bench.unique("hub.git")
    execute(["git", "init", "-q", "--bare", "-b", "main", hub])
    execute(["git", "-C", ledger, "remote", "add", "origin", f"{address}{hub}"])
    execute(bench.cli(ledger, "handover", "--any"))
    execute(bench.cli(ledger, "sync"))
    _beside_one_question(bench, ledger, command, "A command that passes, with a hub over sshd")
    with sshd.delaying(address, 0.05) as far:
        execute(["git", "-C", ledger, "remote", "set-url", "origin", f"{far}{hub}"])
        _beside_one_question(bench, ledger, command, "The same with a round trip of 50 ms")
    _load(bench, f"{address}{hub}")


def _beside_one_question(bench: Bench, ledger: Path, command: Work, work: str) -> None:
    git_dir = f"{ledger}/.git"
    shared = os.environ | connection.ssh_environment(
        git_dir, connection.settings(git_dir), "origin"
    )
    question = ["git", "-C", ledger, "ls-remote", "origin", "refs/heads/main"]
    bare, asking, ours = bench.medians(PASS, lambda: execute(question, env=shared), command)
    bench.ratio(work, ours, asking, "one `git ls-remote`", (2.5 * bare + 1.25 * asking) / asking)


def _load(bench: Bench, url: str) -> None:
    asked, clones = bench.folder / bench.unique("asked"), []
    for _ in range(CLONES):
        clones.append(bench.folder / bench.unique("mac"))
        execute([LEDGER, "restore", url, clones[-1], "--machine", clones[-1].name])
    hooks = [
        _hook(clones[n % CLONES], bench.folder, "Bash", COMMAND, f"s{n}") for n in range(SEATS)
    ]
    for each in hooks:
        each()
    for clone in clones:
        counting = f"echo >> {asked}; git-upload-pack"
        execute(["git", "-C", clone, "config", "remote.origin.uploadpack", counting])

    def act(number: int) -> list[float]:
        took = []
        for turn in range(ROUNDS):
            time.sleep(max(0, began + (turn + number / SEATS) * PAUSE_SECONDS - time.monotonic()))
            took.append(seconds(hooks[number]))
        return took

    began = time.monotonic()
    with ThreadPoolExecutor(SEATS) as pool:
        took = [each for own in pool.map(act, range(SEATS)) for each in own]
    rate = len(asked.read_text()) / (time.monotonic() - began)
    measured = f"{rate:.1f} questions a second; median {span(statistics.median(took))}"
    work = f"The hub's load from {SEATS} seats on {CLONES} clones, each acting every 5 s"
    bench.row(work, measured)
