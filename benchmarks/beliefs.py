"""Rolling back a false belief, with five scripted seats and 100 services.

He and Yu (2026) report 6.4 → 0.15 repeated wrong actions, 12.4 decisions a second and checks under
35 ms, with language models. These seats are scripts, so this is not the same experiment. It shows
what each way of recovering leaves in the ledger, and nothing of how a model would then behave.
"""

import random
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.harness import Bench, seconds, span
from ledger import Ledger
from ledger.features.beliefs import divergence
from ledger.features.beliefs import model as belief
from ledger.features.beliefs.model import Support

SEATS = [f"seat{n}" for n in range(5)]
SERVICES = [f"s{n}" for n in range(100)]
FALSE = "belief/flush-cures"
INCIDENTS = 100
SEEDS = range(3)
DESCENDANTS = 10_000
Intent = dict[str, Any]


def add(name: str, seat: str, *because: list[str], **topic: str) -> Intent:
    data = {"text": name, "because": list(because), **topic}
    return {"kind": "belief.add", "subject": f"belief/{name}", "actor": seat, "data": data}


def retract(subject: str) -> Intent:
    return {"kind": "belief.retract", "subject": subject, "why": "it did not work"}


def learn(chance: random.Random) -> tuple[list[Intent], dict[str, str], set[str]]:
    """What the seats come to believe, each service's true remedy, and which beliefs are true.

    One seat is misled into thinking that a flush cures anything, and two adopt that. A seat that
    has it prefers a flush for a third of its services. Sometimes its own evidence says so too.
    """
    remedies = {s: chance.choice(["restart"] * 4 + ["flush"]) for s in SERVICES}
    intents = [harness.fact(name) for name in ("misleading", *SERVICES)]
    intents.append(add("flush-cures", SEATS[0], ["fact/misleading"]))
    intents += [{"kind": "belief.graft", "subject": FALSE, "actor": seat} for seat in SEATS[1:3]]
    misled = {SEATS[0]: FALSE} | {seat: f"{FALSE}.{seat}" for seat in SEATS[1:3]}
    true = set()
    for seat in SEATS:
        for service in SERVICES:
            seen, remedy = f"{seat}.{service}.seen", remedies[service]
            intents.append(add(seen, seat, [f"fact/{service}"]))
            because = [[f"belief/{seen}"]]
            if seat in misled and chance.random() < 1 / 3:
                guess = [misled[seat], f"belief/{seen}"]
                # A lucky guess is true, and yet only half of those have evidence of their own.
                because = [guess, *(because if remedy == "flush" and chance.random() < 0.5 else [])]
                remedy = "flush"
            intents.append(add(f"{seat}.{service}", seat, *because, about=service, stance=remedy))
            true.add(f"belief/{seen}")
            if [f"belief/{seen}"] in because:
                true.add(f"belief/{seat}.{service}")
    return intents, remedies, true


def remedy_held(ledger: Ledger, seat: str, service: str) -> str | None:
    def look(state: Any) -> str | None:
        name = f"belief/{seat}.{service}"
        return state.get(name).fields["stance"] if Support(state).is_sound(name) else None

    return ledger._client.read(look)


def held(ledger: Ledger) -> list[Any]:
    return ledger._client.read(lambda state: list(belief.held(state)))


def trial(bench: Bench, recovery: str, seed: int) -> tuple[Counter[str], Path]:
    """The false belief has just been found out. A seat with no belief asks, and does not act."""
    chance, path, counts = random.Random(seed), bench.empty(), Counter[str]()
    intents, remedies, sound = learn(chance)
    bench.fill(path, intents)
    with Ledger(path, actor="ops") as ledger:
        if recovery == "a full wipe":
            bench.fill(
                path, [retract(b.subject) for b in held(ledger) if b.fields["seat"] in SEATS[:3]]
            )
        elif recovery == "`belief retract`":
            bench.fill(path, [retract(FALSE)])
        counts["lost"] = len(sound - {each.subject for each in held(ledger)})
        for _ in range(INCIDENTS):
            service = chance.choice(SERVICES)
            remedy = remedy_held(ledger, chance.choice(SEATS), service)
            counts["asked" if remedy is None else "wrong"] += remedy != remedies[service]
    counts["sound"] = len(sound)
    return counts, path


def speed(bench: Bench, path: Path) -> None:
    chance, decisions = random.Random(0), 100
    with Ledger(path, actor="ops") as ledger:
        began = time.perf_counter()
        for n in range(decisions):
            seat, service = chance.choice(SEATS), chance.choice(SERVICES)
            data = {"chose": remedy_held(ledger, seat, service)}
            cites = {f"belief/{seat}.{service}": 1}
            made = {"kind": "decision.make", "subject": f"decision/d{n}", "actor": seat}
            if not ledger._client.submit(made | {"data": data, "cites": cites}).accepted:
                raise RuntimeError("a decision was rejected")
        rate = decisions / (time.perf_counter() - began)
        bench.row("Decisions: check a belief, then commit; one process", f"{rate:.0f} a second")
        client = ledger._client
        topics = len(client.read(divergence.disputes))
        check, report = bench.medians(
            lambda: client.read(divergence.disputes), lambda: client.read(divergence.report)
        )
    work = f"A divergence check of 1,000 beliefs, in-process; {topics} topics diverge"
    bench.row(work, f"{span(check)}, or {span(report)} with the evidence")


def retraction(bench: Bench) -> None:
    for shape, parent in (("descendants", lambda _: 0), ("beliefs in a chain", lambda n: n - 1)):
        path = bench.empty()
        others = (add(f"b{n}", "ops", [f"belief/b{parent(n)}"]) for n in range(1, DESCENDANTS + 1))
        bench.fill(path, [add("b0", "ops"), *others])
        taken = seconds(bench.cli(path, "belief", "retract", "b0", "--why", "it was wrong"))
        with Ledger(path, actor="ops") as ledger:
            if held(ledger):
                raise RuntimeError("the retraction left a belief")
        bench.row(f"Retracting 10,000 {shape}", span(taken), "< 2 s", taken < 2)


def run(bench: Bench) -> None:
    for recovery in ("no rollback", "a full wipe", "`belief retract`"):
        trials = [trial(bench, recovery, seed) for seed in SEEDS]
        wrong, asked, lost, sound = (
            statistics.mean(counts[key] for counts, _ in trials)
            for key in ("wrong", "asked", "lost", "sound")
        )
        bench.row(
            f"A false belief in 3 of 5 scripted seats, then {INCIDENTS} incidents: {recovery}",
            f"{wrong:.1f} wrong actions, {asked:.1f} with no belief to act on, "
            f"{lost:.0f} of {sound:.0f} sound beliefs lost",
        )
        if recovery == "no rollback":
            untouched = trials[0][1]
    speed(bench, untouched)
    retraction(bench)
