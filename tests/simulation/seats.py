"""What a seat asks next, from what its own machine has seen, which may be long out of date."""

SEATS = [f"seat-{number}" for number in range(20)]
COMMAND = ["deploy"]
EXCLUSIVE = ("task.claim", "approval.grant", "effect.start", "claim.take")


class Seats:
    def __init__(self, chance, machines):
        self.chance, self.machines = chance, machines
        self.count = 0

    def request(self, seen, machine):
        self.seen, self.count = seen, self.count + 1
        here = [s for s in SEATS if seen.things.get(f"seat/{s}", {}).get("machine") == machine]
        self.here = here if here and self.chance.random() < 0.9 else SEATS
        habits = [self.fact] * 4 + [self.task] * 4 + [self.effect, self.approval] * 2
        habits += [self.message, self.wake, self.files, self.move]
        request = {"id": f"i{self.count}", "actor": self.chance.choice(self.here), "data": {}}
        if self.chance.random() < 0.2:
            request["key"] = f"k{self.count}"
        return request | self.chance.choice(habits)()

    def _some(self, type_, *statuses):
        """One of the oldest in that status, so that seats often want the same."""
        things = self.seen.things.items()
        found = [s for s, it in things if s.startswith(type_) and it["status"] in statuses]
        return self.chance.choice(found[:2]) if found and self.chance.random() < 0.8 else None

    def _new(self, kind, **data):
        return {"kind": kind, "subject": f"{kind.split('.')[0]}/n{self.count}", "data": data}

    def _by(self, subject, field):
        """Whoever should, unless that seat is elsewhere."""
        actor = self.seen.things[subject][field]
        return {"subject": subject} | ({"actor": actor} if actor in self.here else {})

    def _overwrite(self, kind, subject, **data):
        version = self.seen.versions[subject]
        expect = version - 1 if version > 1 and self.chance.random() < 0.2 else version
        return {"kind": kind, "subject": subject, "data": data, "expect": expect, "why": "因为"}

    def fact(self):
        return self._overwrite("fact.set", f"fact/f{self.chance.randrange(3)}", value=self.count)

    def move(self):
        subject, machine = f"seat/{self.chance.choice(SEATS)}", self.chance.choice(self.machines)
        return self._overwrite("seat.place", subject, machine=machine)

    def task(self):
        if not (task := self._some("task/", "todo", "in_progress")):
            return self._new("task.add", title="任务")
        if self.seen.things[task]["owner"] in self.here:
            kind = self.chance.choice(["task.release", "task.done"])
            return {"kind": kind} | self._by(task, "owner")
        data = self.chance.choice([{}, {"ttl_seconds": 200.5}])
        return {"kind": "task.claim", "subject": task, "data": data}

    def approval(self):
        if approval := self._some("approval/", "pending"):
            kind = "approval.deny" if self.chance.random() < 0.2 else "approval.grant"
            return {"kind": kind, "subject": approval}
        return self._new("approval.ask", text="May I?", command=COMMAND)

    def effect(self):
        if (effect := self._some("effect/", "started")) and self.chance.random() < 0.7:
            token, exit_status = self.seen.things[effect]["token"], self.chance.randrange(2)
            data = {"token": token, "attempt": 1, "exit": exit_status}
            return {"kind": "effect.finish", "data": data} | self._by(effect, "actor")
        links = {
            "approval": self._some("approval/", "granted", "used"),
            "wake": self._some("wake/", "set"),
        }
        data = {link: subject.split("/")[1] for link, subject in links.items() if subject}
        data |= {"command": COMMAND, "token": f"t{self.count}", "attempt": 1}
        done = sum(subject.startswith("effect/") for subject in self.seen.things)
        return {"kind": "effect.start", "subject": f"effect/e{done}", "data": data}

    def message(self):
        if message := self._some("message/", "sent", "seen"):
            kind = self.chance.choice(["message.ack", "message.fulfil"])
            return {"kind": kind} | self._by(message, "to")
        return self._new("message.send", to=self.chance.choice(self.here), text="Hi", due_seconds=9)

    def wake(self):
        if (wake := self._some("wake/", "set")) and self.chance.random() < 0.4:
            return {"kind": "wake.cancel", "subject": wake}
        return self._new("wake.set", seat=self.chance.choice(SEATS), after_seconds=60)

    def files(self):
        actor = self.chance.choice(self.here)
        own = {"actor": actor, "subject": f"claim/{actor}"}
        if self.chance.random() < 0.3:
            return own | {"kind": "claim.release", "data": {"project": "app"}}
        paths = [self.chance.choice(["a.py", "b.py"])]
        data = {"project": "app", "paths": paths, "ttl_seconds": 300.5}
        return own | {"kind": "claim.take", "data": data}
