"""Many real processes at once."""

import subprocess
import sys

from tests.faults.interrupting import LONG

EACH = 50 if LONG else 10
WRITER = """
import sys
from ledger import Ledger
with Ledger(sys.argv[1], actor=sys.argv[2]) as ledger:
    for number in range(int(sys.argv[3])):
        result = ledger.submit("fact.set", f"fact/{sys.argv[2]}.{number}", {"value": number})
        assert result.accepted and ledger.show(result.subject)["version"] == 1
        print(result.seq)
"""


def test_twenty_processes_write_at_once_and_none_is_lost(ledger):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, ledger.path, f"s{n}", str(EACH)], stdout=subprocess.PIPE
        )
        for n in range(20)
    ]
    seqs = [int(seq) for writer in writers for seq in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0] * 20
    assert sorted(seqs) == list(range(2, 20 * EACH + 2))
    assert len(ledger.entries()) == 20 * EACH + 1
    assert ledger.git("rev-list --count main").out == f"{20 * EACH + 1}\n"
    assert ledger.git("status --porcelain").out == ""


def statuses(processes):
    return sorted((each.communicate(), each.returncode)[1] for each in processes)


def test_twenty_claims_of_one_task_have_one_winner(ledger):
    ledger("task add a A")
    assert (
        statuses([ledger.start("task claim a", actor=f"s{n}") for n in range(20)]) == [0] + [1] * 19
    )
    assert [e["receipt"].get("code") for e in ledger.entries()[2:]] == [None] + ["taken"] * 19


def test_next_claim_hands_each_task_out_once_without_a_rejection(ledger):
    for number in range(4):
        ledger(f"task add t{number} T")
    racing = [ledger.start("task next --claim", actor=f"s{n}") for n in range(6)]
    assert statuses(racing) == [0] * 4 + [1] * 2
    assert len({task["owner"] for task in ledger.json("task list")}) == 4
    assert len(ledger.entries()) == 9
