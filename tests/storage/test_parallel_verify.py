"""A helper process decides the start of a long log, and no entry may fall between the two."""

import os
import sys

import pytest

from ledger.kernel import guard
from ledger.storage.replica import parallel_verify
from tests import forgery
from tests.harness import cli, program

ENTRIES, HELPED = 10, 7


@pytest.fixture(autouse=True)
def every_log_is_long(monkeypatch):
    monkeypatch.setattr(parallel_verify, "FEWEST_ENTRIES", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.fixture
def decided_here(monkeypatch):
    seqs, decide_again = [], guard._decide_again

    def noting(unit, state):
        seqs.extend(placed.entry.seq for placed in unit)
        decide_again(unit, state)

    monkeypatch.setattr(guard, "_decide_again", noting)
    return seqs


def facts(numbers):
    return [{"kind": "fact.set", "subject": f"fact/f{n}", "data": {"value": n}} for n in numbers]


def restore(world, ledger, exits):
    return cli("restore --machine mac-3", ledger.path, world.folder / "restored", exits=exits)


def forge(ledger, seq, receipt):
    """A log whose entry `seq` claims a task that does not exist. So do the later ones."""
    ledger.submit(*facts(range(2, seq)))
    forgery.append(ledger, {"kind": "task.claim", "subject": "task/t"}, receipt)
    nothing = {"status": "rejected", "code": "not-found", "message": "no such task"}
    for _ in range(seq, ENTRIES):
        forgery.append(ledger, {"kind": "task.claim", "subject": "task/t"}, nothing)
    forgery.commit_past_hooks(ledger)
    ledger.damaged = True


def test_this_process_decides_only_what_the_helper_leaves(ledger, decided_here):
    ledger.submit(*facts(range(2, ENTRIES + 1)))
    ledger("verify")
    assert decided_here == list(range(HELPED + 1, ENTRIES + 1))


def test_a_batch_across_the_border_is_decided_whole(ledger, decided_here):
    ledger.submit(*facts(range(2, HELPED)))
    ledger.submit(*facts(range(HELPED, ENTRIES + 1)), flags="--atomic")
    ledger("verify")
    assert decided_here == list(range(HELPED, ENTRIES + 1))


@pytest.mark.parametrize("seq", [3, HELPED, HELPED + 1])
def test_a_forged_verdict_is_found_on_either_side(world, ledger, seq):
    forge(ledger, seq, {"status": "accepted", "changes": []})
    assert f"entry {seq} is forged" in restore(world, ledger, exits=3).said


def test_a_forged_subject_that_trips_the_later_rules_is_still_told_as_forged(world, ledger):
    junk = {"status": "in_progress", "owner": "bo", "after": 7, "cites": 7, "expires": 7}
    change = {"subject": "task/t", "version": 1, "set": junk}
    forge(ledger, 3, {"status": "accepted", "changes": [change]})
    assert "entry 3 is forged" in restore(world, ledger, exits=3).said


@pytest.mark.parametrize("python", ["true", "false", "echo", None])
def test_without_a_working_helper_it_decides_all_itself(ledger, decided_here, monkeypatch, python):
    ledger.submit(*facts(range(2, ENTRIES + 1)))
    monkeypatch.setattr(sys, "executable", program(python) if python else "/no/such/python")
    ledger("verify")
    assert set(decided_here) == set(range(1, ENTRIES + 1))
