"""Real `kill -9`s, and the order of the flushes as the kernel sees it."""

import os
import random
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

from ledger.storage.replica import saved_edits
from tests.faults.interrupting import LONG
from tests.harness import LEDGER, process, program

KILLS = 1000 if LONG else 30
# It forks a writer for each line that it is sent, so that no kill is spent on Python's start-up.
NURSERY = """
import os, sys
from ledger.frontends.cli.main import run
def write(name):
    assert run(["-C", sys.argv[1], "--as", "ops", "--json", "task", "add", name, "Title"]) == 0
    sys.stdout.flush()
write("first")
for line in sys.stdin:
    if os.fork() == 0:
        os.setsid()
        print(os.getpid(), flush=True)
        for number in range(10**6):
            write(f"t{line.strip()}-{number}")
    print("ended", os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_kill_9_loses_nothing_acknowledged_and_the_next_write_succeeds(ledger):
    chance, said = random.Random(9), b""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", NURSERY, ledger.path], bufsize=0, **pipes) as it:
        said += it.stdout.readline()
        for number in range(KILLS):
            it.stdin.write(b"%d\n" % number)
            writer, began = int(it.stdout.readline()), time.monotonic()
            try:
                if number % 3 == 0:  # The others are killed even while they recover.
                    assert select.select([it.stdout], [], [], 60)[0]
                    one_write = time.monotonic() - began
                time.sleep(chance.uniform(0, min(one_write, 0.1)))
            finally:
                with suppress(ProcessLookupError):  # With its git, or leaving that an orphan.
                    (os.killpg if number % 2 else os.kill)(writer, signal.SIGKILL)
            while b"ended" not in (line := it.stdout.readline()):
                said += line
            assert line.endswith(b"ended -9\n"), it.communicate()[1]
        assert it.communicate()[1] == b""
    ledger("task add last Title")
    acknowledged = set(re.findall(r'"id":"(\w+)"', said.decode()))
    logged = {entry["intent"]["id"] for entry in ledger.entries()}
    print(f"{KILLS} kills, {len(acknowledged)} writes acknowledged, {len(logged)} entries")
    assert len(acknowledged) > KILLS // 3 and acknowledged <= logged
    assert {entry["intent"]["kind"] for entry in ledger.entries()} == {"ledger.init", "task.add"}
    assert not saved_edits.folders(ledger.path / ".git/ledger")
    assert ledger.git("status --porcelain").out == ""
    ledger.git("fsck --strict")


def system_calls(clone, *command, exits=0):
    """(call, path) for each flush and answer, and (call, from, to) for each rename or link."""
    trace = clone.path.parent / "trace"
    calls = "trace=fsync,fdatasync,write,/^rename,/^link"
    strace = [program("strace"), "-y", "-qq", "-e", calls, "-o", trace]
    process([*strace, *LEDGER, "-C", clone.path, "--as", "ops", "--json", *command], exits=exits)
    found = []
    for line in trace.read_text().splitlines():
        if flush := re.match(r"f(?:data)?sync\(\d+<(.*)>\)", line):
            found.append(("flush", flush[1]))
        elif move := re.match(r'(rename|link)\w*\(.*?"(.*?)".*?"(.*?)".* = 0', line):
            found.append(move.groups())
        elif line.startswith("write(1<"):
            found.append(("answer",))
    return found


def test_objects_are_flushed_before_the_ref_and_the_ref_before_the_answer(ledger):
    before, git_dir = ledger.main, ledger.path.resolve() / ".git"
    calls = system_calls(ledger, "task", "add", "a", "Title")
    placed = {call[2]: (at, call[1]) for at, call in enumerate(calls) if len(call) == 3}
    swap, answer = placed[f"{git_dir}/refs/heads/main"][0], calls.index(("answer",))

    new = [row[:40] for row in ledger.git(f"rev-list --objects {before}..main").out.splitlines()]
    assert len(new) >= 6
    for sha in new:
        at, temporary = placed[f"{git_dir}/objects/{sha[:2]}/{sha[2:]}"]
        assert ("flush", temporary) in calls[:at]
        assert ("flush", f"{git_dir}/objects/{sha[:2]}") in calls[at:swap]
        assert ("flush", f"{git_dir}/objects") in calls[at:swap]

    verified = placed[f"{git_dir}/refs/ledger/verified"][0]
    for ref, flushed_by in (("heads/main", verified), ("ledger/verified", answer)):
        at, lock = placed[f"{git_dir}/refs/{ref}"]
        assert ("flush", placed[lock][1]) in calls[:at]
        assert ("flush", str((git_dir / "refs" / ref).parent)) in calls[at:flushed_by]


def test_the_outbox_is_flushed_before_queued_is_said(world):
    _, _, follower = world.fleet(pinned=True)
    calls = system_calls(follower, "fact", "set", "a", "1", "--wait", "0", exits=4)
    parcel = max(follower.path.resolve().glob(".git/ledger/outbox/*.jsonl"))
    at, (_, temporary, _) = next(x for x in enumerate(calls) if x[1][-1] == str(parcel))
    assert ("flush", temporary) in calls[:at]
    assert ("flush", str(parcel.parent)) in calls[at : calls.index(("answer",))]
