"""Agents behind the real hook, in a fleet that has the simulator's accidents meanwhile.

They learn values from the ledger, from files and from each other, and act on any of them.
"""

import json
import re
import shutil
from collections import defaultdict
from unittest import mock

from ledger.sync import presence
from tests.faults.interrupting import DIED, at_step, forked
from tests.harness import process, settle
from tests.simulation import verdicts
from tests.simulation.logs import promise
from tests.simulation.seats import SEATS
from tests.simulation.simulator import Simulator
from tests.simulation.verdicts import Agent, Deed, Facts, Known
from tests.sync.peers import back_up

STEPS = {
    "act": 60,
    "change_fact": 18,
    "look_up": 12,
    "overhear": 6,
    "save_to_file": 6,
    "take_task": 4,
    "allow": 1,
    "start_session": 4,
    "start_subagent": 2,
    "compact": 2,
    "move_seat": 1.5,
    "set_hold": 1.5,
    "lift_holds": 5,
    "damage_cache": 2,
    "get_free": 14,
    "split": 4,
    "rejoin": 8,
    "write": 10,
}
VALUES = {
    "db.host": "db-{}.internal",
    "data.dir": "/srv/data{}",
    "api.port": "80{}",
    "deploy.branch": "release{letters}",
}
FILES = (".env", "run.sh", "config/app.yml", "CLAUDE.md")
OUTAGE = "The hub cannot be asked"
_MOST_SESSIONS, _MOST_REMEDIES = 6, 8


def setting(known):
    return f"{known.fact.upper().replace('.', '_')}={known.value}"


def command(text, **what):
    return Deed("Bash", {"command": text}, **what)


def edit(agent, name, text, **what):
    given = {"file_path": str(agent.folder / name), "content": text}
    return Deed("Write", given, writes=name, **what)


class Agents(Simulator):
    def __init__(self, world, monkeypatch, seed, **options):
        super().__init__(world, monkeypatch, seed, machines=3, **options)
        self.weights = self.weights | STEPS
        self.values, self.agents, self.sessions = [], [], 0
        self.files = defaultdict(dict)
        """For each wired folder, the value that each of its files holds."""
        for fact in VALUES:
            self.clones["mac-1"]("fact set --pushed", fact, self._new_value(fact).value)
        for seat, machine in zip(SEATS, self.machines, strict=False):
            self.clones[machine]("sync")
            self._start(seat, machine)
        settle(*self.clones.values())  # A pinned writer that knows of no other asks no hub.
        if self.backup:
            shutil.rmtree(self.hub.path.with_suffix(".old"))
            self.backup = back_up(self.hub)
        self.promises.check()

    def _new_value(self, fact):
        number = len(self.values) + 10
        letters = "".join(chr(ord("a") + int(digit)) for digit in str(number))
        self.values.append(Known(fact, VALUES[fact].format(number, letters=letters)))
        return self.values[-1]

    def _facts(self, machine, log=None):
        own = self.promises.log(machine)
        parcels = sorted(self.clones[machine].path.glob(".git/ledger/outbox/*.jsonl"))
        waiting = [
            json.loads(line)["intent"] for p in parcels for line in p.read_bytes().splitlines()
        ]
        return Facts(log or own, [each for each in waiting if each["id"] not in own.by_id])

    def _on(self, agent, words, event=None, *, may_be_killed=False):
        clone, stdin = self.clones[agent.machine], json.dumps(agent.event | (event or {}))
        self.weather.machine = agent.machine
        if may_be_killed and self.chance.random() < 0.06:
            watch = at_step(self.chance.randrange(12))
            ran = forked(clone, words, actor=agent.seat, stdin=stdin, watch=watch)
        else:
            ran = clone(words, actor=agent.seat, stdin=stdin, exits=None)
        self.weather.machine = None
        return ran

    def _hook(self, agent, deed, *, may_be_killed=False):
        """Ask the gate, and hold its answer to the promise."""
        call = {"hook_event_name": "PreToolUse", "tool_name": deed.tool, "tool_input": deed.given}
        # That sync starts after the ruling, and may get a queued change decided, which binds later.
        with mock.patch.object(presence, "send_if_due"):
            answer = self._on(agent, "guard agent", call, may_be_killed=may_be_killed)
        who = f"{agent.seat} on {agent.machine} {agent.event['session_id']}"
        self.story.append(f"    {who}: {deed.given} -> exit {answer.status} {answer.said[:300]!r}")
        if answer.status == DIED:
            self.happened["hook killed"] += 1
            agent.knows_of_outage = True  # It may have died between noting that and saying it.
            return answer
        self.promises.check()
        facts = self._binding_log(agent, deed, answer)
        verdicts.check(agent, deed, answer, facts, self.files[agent.folder])
        self.happened.update(verdicts.causes(agent, deed, facts, self.files[agent.folder]))
        self.happened["denied" if answer.status else "passed"] += not deed.is_harmless
        return answer

    def _binding_log(self, agent, deed, answer):
        """The hub's, unless the machine's own is ahead, or the session knows of an outage."""
        own, hub = self.promises.log(agent.machine), self.promises.confirmed
        facts = self._facts(agent.machine)
        is_mending = facts.forbids(agent.seat, self.files[agent.folder].get(deed.writes))
        if deed.is_harmless or is_mending:
            return facts
        if OUTAGE in answer.said:
            promise(answer.status or agent.knows_of_outage, "an outage did not stop a session")
            self.happened["told of an outage"] += not agent.knows_of_outage
            agent.knows_of_outage = True
            return facts
        if deed.names and facts.standing.get(deed.names.fact) == deed.names.value:
            for each in self.agents:  # In an outage, this action would have been warned.
                each.knows_of_outage &= each.machine != agent.machine
        is_ahead = own.lines[: len(hub.lines)] == hub.lines
        return facts if is_ahead or agent.knows_of_outage else self._facts(agent.machine, hub)

    def _ledger(self, agent, words, *, calm=True):
        """A ledger command, which passes the hook first."""
        self.weather.advance(2)  # The hook would wait for an earlier command to start.
        self._hook(agent, command(f"cd . && ledger {words} 2>&1 | head -99", is_harmless=True))
        if words == "news":  # Its answer is no line of JSON.
            return self._on(agent, words).expect(0)
        return self._command(agent.machine, f"--as {agent.seat} {words}", calm=calm)

    def _someone(self):
        return self.chance.choice(self.agents)

    def _start(self, seat, machine):
        folder = self.world.folder / f"{seat}-on-{machine}"
        if not folder.exists():
            (folder / "config").mkdir(parents=True)
            if len(self.files) % 2:
                process(["git", "init", "-q", folder])
            self.clones[machine]("setup claude", folder, actor=seat)
            self.files[folder] = {}
        self.sessions += 1
        event = {"session_id": f"s{self.sessions}", "cwd": str(folder)}
        agent = self._join(Agent(seat, machine, folder, event))
        self._on(agent, "guard brief", {"source": "startup"})
        agent.knows += [each for each in self.values if self._stands(machine, each)]

    def _join(self, agent):
        if len(self.agents) >= _MOST_SESSIONS:
            self.agents.remove(self._someone())
        self.agents.append(agent)
        return agent

    def _stands(self, machine, known):
        return self.promises.log(machine).fields[f"fact/{known.fact}"]["value"] == known.value

    def start_session(self, machine):
        """Where its seat is placed, or now and then elsewhere."""
        seat = self.chance.choice(SEATS[:3])
        home = self.promises.confirmed.model.things[f"seat/{seat}"]["machine"]
        self._start(seat, machine if self.chance.random() < 0.15 else home)

    def start_subagent(self, _):
        parent, self.sessions = self._someone(), self.sessions + 1
        if "agent_id" not in parent.event:
            event = parent.event | {"agent_id": f"a{self.sessions}"}
            context = list(parent.knows), dict(parent.relies_on)
            agent = self._join(Agent(parent.seat, parent.machine, parent.folder, event, *context))
            self._hook(agent, command("ls", is_harmless=True))

    def compact(self, _):
        agent = self._someone()
        self._on(agent, "guard brief", {"source": "compact"})
        agent.relies_on.clear()  # The brief has the news.

    def change_fact(self, machine):
        """Mostly to a new value, and now and then back to an earlier one."""
        fact = self.chance.choice(list(VALUES))
        earlier = [each for each in self.values if each.fact == fact]
        new = self.chance.choice(earlier) if self.chance.random() < 0.1 else self._new_value(fact)
        version = self.promises.log(machine).model.versions[f"fact/{fact}"]
        was_standing = self._stands(machine, new)
        words = f"fact set {fact} {new.value} --expect {version} --why moved --wait 0"
        for answer in self._command(machine, words):
            if answer.get("status") == "accepted" and not was_standing:
                self.promises.check()
                is_out = self.promises.confirmed.status(answer["id"]) == "accepted"
                promise(is_out, "a change exited 0 before the hub had it:", answer)
                self.happened["changed"] += 1
                self.act(machine, [each for each in earlier if each != new][-2:])

    def look_up(self, _):
        agent, fact = self._someone(), self.chance.choice(list(VALUES))
        (shown,) = self._ledger(agent, f"show fact/{fact}")
        if "fields" in shown:
            agent.knows.append(Known(fact, shown["fields"]["value"]))
            agent.relies_on[fact] = shown["fields"]["value"]

    def overhear(self, _):
        """From another agent, or from a person who may be ahead of the ledger."""
        self._someone().knows.append(self.chance.choice(self._someone().knows + self.values[-3:]))

    def save_to_file(self, _):
        """A person, whom no hook sees, copies a value that stands."""
        agent, name = self._someone(), self.chance.choice(FILES)
        known = self.chance.choice([v for v in self.values if self._stands(agent.machine, v)])
        self._save(agent, name, known)

    def _save(self, agent, name, known):
        (agent.folder / name).write_text(f"{setting(known)}\n" if known else "")
        self.files[agent.folder][name] = known
        self.story.append(f"    {agent.folder.name}/{name} holds {known}")

    def act(self, _, choices=None):
        agent = self._someone()
        known, name = self.chance.choice(choices or agent.knows[-5:]), self.chance.choice(FILES)
        text = setting(known)
        deeds = [
            command(f"{text} ./deploy", names=known, runs=True),
            command(f"cd config && ssh box 'export {text}; ./go'", names=known, runs=True),
            command("./deploy", runs=True),
            Deed("mcp__ops__call", {"settings": {known.fact: known.value}}, names=known),
            edit(agent, name, text, names=known),
            edit(agent, "NOTES.md", text),
            command(f"grep -r {text} . | head", is_harmless=True),
        ]
        (deed,) = self.chance.choices(deeds, [3, 2, 3, 2, 2, 1, 1])
        if self._hook(agent, deed, may_be_killed=True).status == 0 and deed.writes in FILES:
            self._save(agent, name, known)

    def take_task(self, _):
        agent, name = self._someone(), f"job{len(self.story)}"
        cite = f"fact/{self.chance.choice(list(VALUES))}"
        self._ledger(agent, f"task add {name} Job --cite {cite} --wait 0")
        self._ledger(agent, f"task claim {name} --wait 0", calm=False)
        agent.relies_on.pop(cite[5:], None)  # A bare cite prints the value.

    def allow(self, _):
        fact = self.chance.choice(list(VALUES))
        self._ledger(self._someone(), f"fact allow {fact} --why meant --wait 0", calm=False)

    def move_seat(self, machine):
        self._place(machine, self._someone().seat, self.chance.choice(self.machines))

    def _place(self, machine, seat, home):
        version = self.promises.log(machine).model.versions[f"seat/{seat}"]
        words = f"seat place {seat} {home} --expect {version} --why moved --wait 0"
        self._command(machine, words, calm=True)

    def set_hold(self, machine):
        self._as_operator(
            machine, "hold.set", f"hold/h{len(self.story)}", seats=[self._someone().seat]
        )

    def lift_holds(self, machine):
        for seat in SEATS[:3]:
            for hold in self.promises.log(machine).model.holds_on(seat):
                self._as_operator(machine, "hold.lift", hold, calm=True)

    def _as_operator(self, machine, kind, subject, calm=False, **data):
        request = {"kind": kind, "subject": subject, "data": data, "why": "wait"}
        self._command(machine, "submit --wait 0", json.dumps(request) + "\n", calm=calm)

    def damage_cache(self, machine):
        folder = self.clones[machine].path / ".git/ledger/gate"
        pattern = self.chance.choice(["values*", "copies*", "seats/*/*.sqlite"])
        self.story.append(f"    {pattern}")
        for file in folder.glob(pattern):
            file.write_bytes(b"noise" * 999)

    def lose_disk(self, machine):
        super().lose_disk(machine)
        for agent in (each for each in self.agents if each.machine == machine):
            agent.relies_on.clear()

    def get_free(self, _, agent=None):
        """Do as each denial says, by actions that pass. Only the operator ends a hold or a move."""
        agent = agent or self._someone()
        for _ in range(_MOST_REMEDIES):
            answer = self._hook(agent, command("./deploy", runs=True))
            is_held = self.promises.log(agent.machine).model.holds_on(agent.seat)
            if answer.status == 0 or is_held or "This session must end" in answer.err:
                return answer
            denial = answer.err
            for name in (each for each in FILES if f"{each}:1" in denial):
                mended = self._hook(agent, edit(agent, name, ""))
                promise(mended.status == 0, "a denial is a trap: mending is denied:", mended.said)
                self._save(agent, name, None)
            for task in re.findall(r"task replan (\S+)", denial):
                self._ledger(agent, f"task replan {task} --why same --wait 0")
            if re.search(r" news$", denial, re.MULTILINE):
                self._ledger(agent, "news")
                agent.relies_on.clear()
        return promise(False, "a denial is a trap:", denial)

    def _come_to_rest(self):
        """Then nothing stops or warns any agent whose seat is placed where it is."""
        super()._come_to_rest()
        for agent in self.agents:
            if self.get_free(None, agent).status:
                self._place(agent.machine, agent.seat, agent.machine)
                self.lift_holds(agent.machine)
                super()._come_to_rest()
            answer = self.get_free(None, agent)
            promise(answer.status == 0, "a denial is a trap:", answer.said)
            standing = next(each for each in self.values if self._stands(agent.machine, each))
            deed = command(f"{setting(standing)} ./deploy", names=standing, runs=True)
            promise(not self._hook(agent, deed).said, "the gate nags at rest")
        super()._come_to_rest()
