"""The gate's promise once more, as simply as it can be put. It imports nothing of the product.

It matches no text. Each action is made from a fact's value, so the model knows what it names.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.simulation.logs import promise


class Known(NamedTuple):
    """A value that an agent has learnt."""

    fact: str
    value: str


class Deed(NamedTuple):
    """An action, and what it is to the design."""

    tool: str
    given: dict
    names: Known | None = None
    """Unless the design exempts the action."""
    runs: bool = False
    is_harmless: bool = False
    writes: str | None = None


@dataclass
class Agent:
    """A session of a host, or a subagent in one."""

    seat: str
    machine: str
    folder: Path
    event: dict
    knows: list[Known] = field(default_factory=list)
    relies_on: dict[str, str] = field(default_factory=dict)
    """The value of each fact that it has asked for by name since it last read its news."""
    knows_of_outage: bool = False


class Facts:
    """What one log says of values, allowances and tasks."""

    def __init__(self, log, queued):
        self.model, self.queued = log.model, queued
        self.standing, self.replaced_by, self.allowed = {}, {}, defaultdict(int)
        for entry in log.by_id.values():
            for change in entry["receipt"].get("changes", ()):
                if change["subject"].startswith("fact/"):
                    self._change(change["subject"][5:], change["set"]["value"], change["version"])
        accepted = (e["intent"] for id_, e in log.by_id.items() if log.status(id_) == "accepted")
        for intent in (each for each in (*accepted, *queued) if each["kind"] == "fact.allow"):
            key = intent["actor"], intent["subject"][5:]
            self.allowed[key] = max(self.allowed[key], intent["data"]["version"])

    def _change(self, fact, value, version):
        self.replaced_by[Known(fact, self.standing.get(fact))] = version
        self.replaced_by.pop(Known(fact, value), None)
        self.standing[fact] = value

    def forbids(self, seat, known):
        return known and self.replaced_by.get(known, 0) > self.allowed[seat, known.fact]

    def stale_tasks(self, seat):
        in_hand = {each["subject"] for each in self.queued}
        return [
            subject
            for subject, it in self.model.things.items()
            if subject.startswith("task/") and (it["status"], it["owner"]) == ("in_progress", seat)
            if self.model.moved(it["_cites"]) and subject not in in_hand
        ]


def causes(agent, deed, facts, files):
    """Why the design denies it. `files` has the value in each file of the agent's folder."""
    if deed.is_harmless:
        return []
    if facts.model.has_moved(agent.seat, agent.machine):
        return ["a moved seat"]
    if facts.model.holds_on(agent.seat):
        return ["a hold"]
    copies = {name for name, known in files.items() if facts.forbids(agent.seat, known)}
    if deed.writes in copies:
        return []
    found = {
        "a replaced value": facts.forbids(agent.seat, deed.names),
        "a live copy": deed.runs and copies,
        "a stale task": facts.stale_tasks(agent.seat),
        "unread news": any(facts.standing.get(f, v) != v for f, v in agent.relies_on.items()),
    }
    return [cause for cause, holds in found.items() if holds]


def check(agent, deed, answer, facts, files):
    """Hold the hook's answer to the model. `facts` is the hub's log, unless the hub is away."""
    is_denied, why = answer.status == 2, causes(agent, deed, facts, files)
    promise(answer.status in (0, 2), "the hook failed:", answer.said)
    promise(is_denied or not why, "an action passed in spite of", " and ".join(why), deed)
    promise(not (is_denied and deed.is_harmless), "a harmless action was denied:", answer.said)
    if is_denied and "which was replaced" in answer.err.partition("\nAlso:")[0]:
        is_replaced = deed.names in facts.replaced_by
        promise(is_replaced, "a needless stop for a value:", deed, answer.said)
