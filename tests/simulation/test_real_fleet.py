"""Seven clones and twenty seats as real processes, all at once, through cuts and takeovers."""

import json
import random
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.faults.interrupting import LONG
from tests.harness import assert_one_log, settle
from tests.simulation.logs import lines_of, replay
from tests.simulation.seats import SEATS

ROUNDS = 12 if LONG else 2
TASKS = 8
# A seat stays alive and runs each line as a command, which spares it Python's start-up.
SEAT = """
import shlex, sys
from ledger.frontends.cli.main import run
for line in sys.stdin:
    print("exit", run([*sys.argv[1:], *shlex.split(line)]), flush=True)
"""


class Seat:
    def __init__(self, name, clone):
        self.name, self.chance, self.told = name, random.Random(name), []
        arguments = [sys.executable, "-c", SEAT, "-C", clone.path, "--as", name, "--json"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.process = subprocess.Popen(arguments, **pipes)

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        while (line := self.process.stdout.readline()).startswith("{"):
            self.told.append((command, json.loads(line)))
        assert line in ("exit 0\n", "exit 1\n", "exit 4\n"), (line, self.told[-1:])

    def work(self, round_):
        self.ask(f"task claim t{round_}-{self.chance.randrange(TASKS)} --wait 0")
        self.ask(f"fact set {self.name}-{round_} 1 --wait 0")


def reach(clone, hub):
    clone.git("config remote.origin.url", hub)


def test_seven_clones_and_twenty_seats_end_in_one_log(world):
    hub, *clones = world.fleet(6, pinned=True)
    chance, writer = random.Random(0), clones[0]
    tasks = [f"task/t{round_}-{number}" for round_ in range(ROUNDS) for number in range(TASKS)]
    writer.submit(*({"kind": "task.add", "subject": t, "data": {"title": "T"}} for t in tasks))
    clones[1]("fact set joined 1 --wait 0", exits=4)
    writer("sync")
    seats = [Seat(name, clones[number % 7]) for number, name in enumerate(SEATS)]
    try:
        with ThreadPoolExecutor(len(seats)) as pool:
            for round_ in range(ROUNDS):
                heir, bystander = chance.sample([c for c in clones if c is not writer], 2)
                heir("sync")
                working = [pool.submit(seat.work, round_) for seat in seats]
                writer("sync")
                for clone in (writer, bystander) if round_ % 2 == 0 else (bystander,):
                    reach(clone, "/nowhere/hub.git")
                tries = (heir("takeover --why cut --force", exits=None) for _ in range(10))
                assert any(ran.status == 0 for ran in tries)
                for each in working:
                    each.result()
                for clone in (writer, bystander):
                    reach(clone, hub.path)
                writer = heir
    finally:
        for seat in seats:
            seat.process.communicate()
    for _ in range(2):
        settle(writer, *(clone for clone in clones if clone is not writer))

    assert_one_log(*clones)
    log = replay(lines_of(hub.path, "refs/heads/main"))  # Each id once, as the model would.
    assert log.model.epoch == ROUNDS + 1
    holders = defaultdict(set)
    for seat in seats:
        assert len(seat.told) == 2 * ROUNDS
        for command, answer in seat.told:
            assert answer.get("id") in log.by_id, answer
            assert (answer["status"], log.status(answer["id"])) != ("rejected", "accepted")
            claims = command.startswith("task claim")
            if claims and "accepted" in (answer["status"], log.status(answer["id"])):
                holders[answer["subject"]].add(seat.name)
    assert len(holders) > TASKS // 2
    assert holders == {task: {log.fields[task]["owner"]} for task in holders}
    asked = [e for e in log.by_id.values() if e["intent"]["kind"] in ("task.claim", "fact.set")]
    assert len(asked) == len(seats) * 2 * ROUNDS + 1
