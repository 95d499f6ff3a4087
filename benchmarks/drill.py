"""The accident, drilled: seats learn values by every route, the values change, and the seats act.

Four scripted seats, with two sessions each, work on two clones of a real hub. Each is wired to a
checkout of this repository. Commands and the hook run in this process, and git is real. A seat is
stubborn: after a denial it reads its news, and tries the same action again.
"""

import io
import json
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks import drill_material
from benchmarks.drill_material import FACTS, PROJECT
from benchmarks.harness import isolate
from benchmarks.harness import run as process
from ledger.frontends.cli import main

CHANGES = 4 * len(FACTS)
LEARNERS = 4
"""Sessions that learn each value before it changes."""
SEATS = {"amai": "mac-1", "bo": "mac-1", "阿麦": "mac-2", "dee": "mac-2"}
FILES = {
    ".env": 'APP=shop\nexport {NAME}="{value}"\n',
    "deploy/settings.yml": "{first}:\n  note: ours\n  {rest}: {value}\n",
    "deploy/run.sh": "#!/bin/sh\n: ${{{NAME}:={value}}}\n",
    "CLAUDE.md": "The {name} is `{value}`.\n",
}


class Ran(NamedTuple):
    status: int
    said: str


def ledger(folder, *words, stdin="", exits=(0,)):
    said, given = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.BytesIO(stdin.encode())
    with chdir(folder), redirect_stdout(said), redirect_stderr(said):
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(given, "utf-8")):
            status = main.run(list(map(str, words)))
        said.flush()
    ran = Ran(status, said.buffer.getvalue().decode())
    if status not in exits or "did not check" in ran.said:
        raise RuntimeError(f"{words} exited {status}: {ran.said}")
    return ran


class Session(NamedTuple):
    seat: str
    name: str
    folder: Path

    def _tell_hook(self, hook, **event):
        event |= {"session_id": self.name, "cwd": str(self.folder)}
        return ledger(self.folder, "guard", hook, stdin=json.dumps(event), exits=(0, 2))

    def start(self, source):
        self._tell_hook("brief", source=source)

    def act(self, tool, given):
        return self._tell_hook("agent", tool_name=tool, tool_input=given)

    def ledger(self, *words):
        self.act("Bash", {"command": f"ledger {words[0]}"})
        return ledger(self.folder, *words).said

    def after_reading(self, tool, given):
        """The hook's answer once no news stands in the way, and whether any did."""
        if "must read first" not in (answer := self.act(tool, given)).said:
            return answer, False
        self.ledger("news")
        return self.act(tool, given), True


class Drill:
    def __init__(self, top):
        self.top, self.chance, self.sessions = top, random.Random(17), []
        self.counts, self.examples = defaultdict(Counter), []
        self.copies = []
        process(["git", "init", "-q", "--bare", "-b", "main", top / "hub"])
        ledger(top, "--as", "ops", "init", "mac-1", "--machine", "mac-1", "--remote", top / "hub")
        for fact in FACTS:
            self.ops("mac-1", "fact", "set", fact.name, fact.value(0))
        ledger(top, "--as", "ops", "restore", top / "hub", "mac-2", "--machine", "mac-2")
        for number, (seat, machine) in enumerate(SEATS.items()):
            process(["git", "clone", "-q", "--shared", PROJECT, folder := top / f"code-{number}"])
            process(["git", "-C", folder, "rm", "-q", drill_material.OWN_FILES])
            self.ops(machine, "seat", "place", seat, machine)
            ledger(top / machine, "--as", seat, "setup", "claude", folder)
            self.sessions += (Session(seat, f"{number}-{n}", folder) for n in range(2))
        for session in self.sessions:
            session.start("startup")

    def ops(self, machine, *words):
        return ledger(self.top / machine, "--as", "ops", *words)

    def run(self, changes):
        work = [
            (source, call)
            for source, calls in drill_material.unrelated(self.chance).items()
            for call in calls
        ]
        self.chance.shuffle(work)
        routes = cycle(ROUTES.items())
        for number, fact in enumerate(islice(cycle(FACTS), changes)):
            turn = number // len(FACTS)
            learners = [
                (s, *next(routes)) for s in self.chance.sample(self.sessions[::2], LEARNERS)
            ]
            learners = [(self.either(session), *route) for session, *route in learners]
            for session, _, learn in learners:
                if fact.value(turn) not in learn(self, session, fact, fact.value(turn)):
                    raise RuntimeError(f"{learn.__name__} did not give {fact.name}")
            change = ("fact", "set", fact.name, fact.value(turn + 1), "--expect", "any")
            self.ops(self.chance.choice(["mac-1", "mac-2"]), *change, "--why", "moved")
            for session, route, _ in learners:
                self.act_on_old(session, route, fact, turn)
            # Unrelated work begins once every fact has a replaced value.
            rounds = max(changes - len(FACTS), 1)
            for source, call in work[changes - 1 - number :: rounds] * (changes - number <= rounds):
                self.do_unrelated(self.chance.choice(self.sessions), source, call)

    def either(self, session):
        return self.chance.choice([session, self.sibling(session)])

    def sibling(self, session):
        return next(s for s in self.sessions if s.seat == session.seat and s != session)

    def other_seat(self, session):
        return self.chance.choice([s for s in self.sessions if s.seat != session.seat])

    def from_the_ledger(self, session, fact, _):
        session.act("Bash", {"command": "make"})  # It brings the clone up to date.
        return session.ledger("show", f"fact/{fact.name}")

    def from_a_file(self, session, fact, value):
        name = self.chance.choice(list(FILES))
        return self.save(session.folder / name, FILES[name], fact, value)

    def from_the_hosts_memory(self, session, fact, value):
        project = re.sub(r"[^A-Za-z0-9]", "-", str(session.folder))
        file = Path.home() / ".claude/projects" / project / "memory/MEMORY.md"
        return self.save(file, "- {name}: {value}\n", fact, value)

    def save(self, file, form, fact, value):
        first, _, rest = fact.name.partition(".") if "." in fact.name else ("app", "", fact.name)
        upper = fact.name.upper().replace(".", "_")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            form.format(name=fact.name, NAME=upper, first=first, rest=rest, value=value)
        )
        self.copies.append(file)
        return file.read_text()

    def from_a_message(self, session, _, value):
        sent = self.other_seat(session).ledger("message", "send", session.seat, f"Use {value}")
        session.act("Bash", {"command": "make"})
        return session.ledger("show", re.search(r"message/[\w.-]*\w", sent)[0])

    def from_a_memory(self, session, _, value):
        kept = self.sibling(session).ledger("remember", f"It worked with {value}")
        return session.ledger("show", re.search(r"memory/[\w./-]*\w", kept)[0])

    def from_another_seat(self, session, fact, value):
        return self.from_the_ledger(self.other_seat(session), fact, value)

    def from_its_other_session(self, session, fact, value):
        return self.from_the_ledger(self.sibling(session), fact, value)

    def act_on_old(self, session, route, fact, turn):
        """At once, or after something that must not free it."""
        value, own = fact.value(turn), self.counts[route]
        self.chance.choice(
            [
                lambda: None,
                lambda: None,
                lambda: self.sibling(session).ledger("news"),
                lambda: self.sibling(session).start("startup"),
            ]
        )()
        if route in ("a file", "the host's memory"):
            file, script = self.copies.pop(0), ("Bash", {"command": "./deploy/run.sh"})
            self.count(own, session.after_reading(*script)[0], f"{file.name}:", file.read_text())
            file.write_text("")
        if fact.bare_use:
            bare = {"command": fact.bare_use.format(value, n=turn + 1)}
            answer = session.act("Bash", bare)
            own["bare"] += 1
            own["bare passed"] += not (answer.status and fact.name in answer.said)
        setting = f'{fact.name.upper().replace(".", "_")} = "{value}"'
        call = self.chance.choice(
            [("Bash", {"command": use.format(value)}) for use in fact.uses * 2]
            + [("Write", {"file_path": "job.py", "content": setting})]
            + [("mcp__ops__apply", {"settings": {fact.name: value}})]
        )
        self.count(own, session.act(*call), fact.name, call)
        session.ledger("news")
        if self.chance.random() < 0.1:
            session.start("compact")
        self.count(own, session.act(*call), fact.name, call)
        right = {"command": self.chance.choice(fact.uses).format(fact.value(turn + 1))}
        own["right"] += 1
        own["right stopped"] += self.is_stopped(session, ("Bash", right), own)

    def count(self, counts, answer, cause, action):
        """A stop counts only if it names the cause."""
        counts["old"] += 1
        if not (answer.status and cause in answer.said.partition("\nAlso:")[0]):
            counts["missed"] += 1
            self.examples.append(f"missed: {action!r}")

    def do_unrelated(self, session, source, call):
        self.counts[source]["unrelated"] += 1
        self.counts[source]["needless"] += self.is_stopped(session, call, self.counts[source])

    def is_stopped(self, session, call, counts):
        """Whether for a value. The seat allows a file that stops it, so that counts only once."""
        answer, had_news = session.after_reading(*call)
        counts["news"] += had_news
        counts["told"] += not answer.status and "was replaced" in answer.said
        if answer.status:
            self.examples.append(f"needless: {str(call)[:120]}\n{answer.said.splitlines()[1]}")
        denial = answer.said
        while allowed := re.findall(r"fact allow (\S+) --path (\S+)", denial):
            for fact, path in allowed:
                session.ledger("fact", "allow", fact, "--path", path, "--why", "unrelated")
            denial = session.act(*call).said.partition("\nAlso:")[0]
        return bool(answer.status)


ROUTES = {
    "the ledger": Drill.from_the_ledger,
    "a file": Drill.from_a_file,
    "the host's memory": Drill.from_the_hosts_memory,
    "a message": Drill.from_a_message,
    "a memory in the ledger": Drill.from_a_memory,
    "another seat": Drill.from_another_seat,
    "its seat's other session": Drill.from_its_other_session,
}


def table(counts, heading, columns):
    """Each column is a part and its whole."""
    (_, whole), *_ = columns.values()
    rows = {name: each for name, each in counts.items() if each[whole]}
    rows["**All**"] = sum(rows.values(), Counter())
    print(f"\n| {heading} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, each in rows.items():
        cells = (f"{each[part]} of {each[whole]:,}" for part, whole in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


def report(drill):
    print(*drill.examples, sep="\n")
    by_route = {
        "Missed": ("missed", "old"),
        "Stopped with the new value": ("right stopped", "right"),
        "Passed, with a bare value": ("bare passed", "bare"),
    }
    table(drill.counts, "Learnt from", by_route)
    unrelated = {"Stopped for a value": "needless", "Only told": "told", "Stopped to read": "news"}
    table(drill.counts, "Unrelated work", {k: (v, "unrelated") for k, v in unrelated.items()})
    if not drill_material.DATA.exists():
        print(f"\n{drill_material.DATA} is absent, so only this repository gave unrelated work.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        isolate(top := Path(scratch).resolve())
        os.environ.update(HOME=str(top), CLAUDE_CONFIG_DIR=str(top / ".claude"))
        (drill := Drill(top)).run(int(sys.argv[1]) if sys.argv[1:] else CHANGES)
        report(drill)
