"""A fleet of real clones, driven through the command line by a seeded story of accidents."""

import json
import random
import shutil
from collections import Counter

from tests.faults.interrupting import DIED, at_step, forked
from tests.forgery import PAST_HOOKS
from tests.harness import process
from tests.simulation.hub_troubles import TROUBLES, HubTroubles
from tests.simulation.logs import posted_ids, promise
from tests.simulation.model import ANY
from tests.simulation.promises import Promises
from tests.simulation.seats import SEATS, Seats
from tests.simulation.weather import Weather, is_landmark, lose_reply
from tests.sync.peers import back_up

STEPS = {
    "write": 40,
    "write_batch": 4,
    "write_again": 5,
    "sync": 20,
    "read": 4,
    "split": 3,
    "rejoin": 4,
    "jump_clock": 2,
    "take_over": 4,
    "hand_over": 1,
    "deliver_again": 3,
    "edit_by_hand": 4,
    "edit_on_the_web": 2,
    "lose_index": 1,
    "lose_disk": 0.5,
}
STORM = {"take_over": 14, "hand_over": 4, "edit_by_hand": 14, "edit_on_the_web": 7, "sync": 14}

PEERS = {
    "take_over": 0.7,
    "hand_over": 1.5,
    "let_any_write": 5,
    "lose_and_sleep": 5,
    "sync": 10,
    "back_up_hub": 4,
    "restore_hub": 4,
}
"""For a fleet that begins with any machine writing, changes mode, and has its hub restored."""


class Simulator(HubTroubles):
    def __init__(self, world, monkeypatch, seed, machines=7, *, stormy=False, peers=False):
        self.world, self.chance = world, random.Random(seed)
        self.weights = STEPS | TROUBLES | (STORM if stormy else {}) | (PEERS if peers else {})
        self.weather = Weather(monkeypatch, seed)
        self.hub, writer = world.fleet(0, pinned=True)
        self.hub.git("config receive.autogc false")  # A process for each push, to no end.
        self.machines = [f"mac-{number + 1}" for number in range(machines)]
        places = [
            {"kind": "seat.place", "subject": f"seat/{seat}", "expect": 0, "data": {"machine": on}}
            for seat, on in zip(SEATS, self.machines * len(SEATS), strict=False)
        ]
        writer.submit(*places, flags="--pushed")
        if peers:
            writer("handover --any")
        self.backup = back_up(self.hub) if peers else None
        self.clones = {"mac-1": writer} | {m: world.clone(self.hub, m) for m in self.machines[1:]}
        self.promises = Promises(self.hub, self.clones)
        self.seats = Seats(self.chance, self.machines)
        self.sent, self.inboxes, self.story, self.happened = [], [], [], Counter()
        self.queued = []
        """(machine, requests, id) for each lone write with no key that exited 4."""

    def run(self, steps):
        try:
            self._run(steps)
        finally:
            print("\n".join(self.story))
        return self

    def _run(self, steps):
        for number in range(steps):
            self.weather.advance(self.chance.randint(1, 40))
            (step,) = self.chance.choices(list(self.weights), list(self.weights.values()))
            machine = self._somewhere()
            self.story.append(f"{number}: {step} on {machine}")
            self.happened[step] += 1
            getattr(self, step)(machine)
            self.promises.check()
        self._come_to_rest()
        self.promises.check_at_rest()
        self.clone_plainly()

    def _believers(self):
        """The machines that take themselves for the writer."""
        return [m for m in self.machines if self.promises.log(m).model.writer == self._id(m)]

    def _id(self, machine):
        return json.loads((self.clones[machine].path / ".git/ledger/clone.json").read_text())[
            "clone"
        ]

    def _somewhere(self):
        believers = self._believers() if self.chance.random() < 0.5 else None
        return self.chance.choice(believers or self.machines)

    def _command(self, machine, command, stdin="", *, calm=False, at_push=None):
        """Run it, perhaps with a crash or with trouble at its push. Returns its lines of JSON."""
        weather, clone, luck = (
            self.weather,
            self.clones[machine],
            1 if calm or at_push else self.chance.random(),
        )
        before, weather.machine = weather.machine, machine
        if luck < 0.12:
            watch = at_step(self.chance.randrange(14), counts=is_landmark)
            ran = forked(clone, command, stdin=stdin, watch=watch)
        else:
            weather.at_push = at_push or (
                self._lose_reply if luck < 0.2 else self._race if luck < 0.28 else None
            )
            ran = clone("--json " + command, stdin=stdin, exits=None)
        weather.machine, weather.at_push = before, None
        self.happened["crash"] += ran.status == DIED
        self.happened["rescue"] += "had diverged" in ran.err
        outcomes = [line.get("code") or line.get("status") for line in ran.lines]
        self.story.append(
            f"    {machine}: {command} {stdin.strip()} -> exit {ran.status} {outcomes}"
        )
        excused = {
            "hub-unsound",
            "hub-diverged" if self.happened["hub restored"] else "",
            "bad-input" if command.startswith("handover") else "",
        }
        promise(ran.status in (0, 1, 4, DIED) or excused & set(outcomes), "it failed:", ran.said)
        return ran.lines

    def _lose_reply(self, push):
        self.happened["lost reply"] += 1
        self.story.append("    the reply to a push is lost")
        return lose_reply(push)

    def _race(self, push):
        """Another machine gets to the hub between our fetch and our push."""
        self.happened["race"] += 1
        other = self.chance.choice([m for m in self.machines if m != self.weather.machine])
        command = self.chance.choice(["sync", "sync", "takeover --why dead --force"])
        if self.promises.confirmed.model.writer == ANY:
            self.write(other, calm=True)
        else:
            self._command(other, command, calm=True)
        return push()

    def lose_and_sleep(self, machine):
        """It loses twice, and goes offline. Only its inbox can still get it an answer."""

        def lose_again(push):
            try:
                return self._race(push)
            finally:
                self.weather.cut_off.add(machine)

        def lose(push):
            try:
                return self._race(push)
            finally:
                self.weather.at_push = lose_again

        self.write(machine, at_push=lose)

    def _submit(self, machine, requests, **how):
        pushed = self.chance.random() < 0.1
        flags = " --atomic" * (len(requests) > 1) + " --pushed" * pushed
        lines = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in requests)
        self.sent.append((machine, requests))
        posted = self._due_to_decide(machine)
        # After exit 4, a request that asks the same under a new id gets the first one's answer.
        new = set() if "again" in self.story[-1] else {request["id"] for request in requests}
        was_stopped = bool(self._known_of_hub(machine).get("diverged"))
        answers = self._command(machine, "submit --wait 0" + flags, lines, **how)
        for answer in answers:
            if answer.get("status") == "queued" and len(requests) == 1 and "key" not in requests[0]:
                self.queued.append((machine, requests, answer["id"]))
            if "id" in answer:
                self.promises.hear(machine, answer, pushed=pushed, was_stopped=was_stopped)
                log = self.promises.log(machine)
                if answer["id"] in new & log.raced and answer["status"] != "queued":
                    self.happened["inbox decided"] += bool(posted)
                    promise(posted <= log.by_id.keys(), "an inbox starves:", posted)
        return answers

    def _known_of_hub(self, machine):
        known = self.clones[machine].path / ".git/ledger/hub.json"
        return json.loads(known.read_text()) if known.exists() else {}

    def _due_to_decide(self, machine):
        """The undecided ids in the inboxes, unless this machine has fetched within 5 seconds."""
        fetched_at = self._known_of_hub(machine).get("fetched_at")
        if 0 <= self.weather.now + self.weather.skew[machine] - (fetched_at or 0) < 5:
            return set()
        return posted_ids(self.hub.path) - self.promises.confirmed.by_id.keys()

    def write(self, machine, count=1, **how):
        seen = self.promises.log(machine).model
        self._submit(machine, [self.seats.request(seen, machine) for _ in range(count)], **how)

    def write_batch(self, machine):
        self.write(machine, 2)

    def write_again(self, _):
        """Under the same ids or, where there is a key, under new ones."""
        if self.sent:
            machine, requests = self.chance.choice(self.sent[-6:])
            anew = [
                r | {"id": f"{r['id']}-{len(self.sent)}"} if "key" in r else r for r in requests
            ]
            self._submit(machine, anew if len(anew) == 1 else requests)

    def sync(self, machine):
        self._sync(machine)

    def _sync(self, machine, *, calm=False, sides=("hub", "ours")):
        """Where it stops to ask, the operator chooses a side."""
        if any(a.get("code") == "hub-diverged" for a in self._command(machine, "sync", calm=calm)):
            side = self.chance.choice(sides)
            self.happened[f"kept {side}"] += 1
            self.promises.check()
            self._command(machine, f"sync --keep {side}", calm=True)
            if side == "ours":
                self.promises.hub_went_back()

    def let_any_write(self, machine):
        self._command(self.chance.choice(self._believers() or [machine]), "handover --any")

    def back_up_hub(self, _):
        if not (self.backup or self.promises.hub_was_cut):
            self.backup = back_up(self.hub)

    def restore_hub(self, _):
        if self.backup:
            self.happened["hub restored"] += 1
            restore, self.backup, self.inboxes = self.backup, None, []
            restore()
            self.promises.hub_went_back()

    def read(self, machine):
        subject = self.chance.choice(list(self.promises.log(machine).fields)[-8:])
        shown = self._command(machine, f"show {subject}", calm=True)[0]
        if "fields" in shown or subject in self.promises.log(machine).fields:
            self.promises.check_read(machine, subject, shown.get("fields"))

    def split(self, machine):
        self.weather.cut_off.add(machine)

    def rejoin(self, _):
        self.weather.cut_off = set(sorted(self.weather.cut_off)[2:])

    def jump_clock(self, machine):
        self.weather.skew[machine] = self.chance.choice([0, -3600, 400, 86400, 10 * 365 * 86400])

    def take_over(self, _):
        machine = self.chance.choice(self.machines)
        force = " --force" * (self.chance.random() < 0.7)
        for answer in self._command(machine, "takeover --why dead" + force):
            if "id" in answer:
                self.promises.hear(machine, answer, pushed=True)

    def hand_over(self, machine):
        self._command(machine, f"handover {self.chance.choice(self.machines)}")

    def deliver_again(self, _):
        """The hub's inboxes go back to what they held at the last such step."""
        update = "--format=update %(refname) %(objectname)"
        listing = self.hub.git("for-each-ref", update, "refs/heads/inbox")
        earlier, self.inboxes = self.inboxes, listing.out
        process(["git", "update-ref", "--stdin"], cwd=self.hub.path, stdin=earlier or "")

    def edit_by_hand(self, machine):
        clone, text = self.clones[machine], f"typed-{len(self.story)}-"
        how = self.chance.choice(["view", "commit view", "commit notes", "reset"])
        self.story.append(f"    {how}")
        if how == "reset":
            self.promises.lose_edits(machine)  # What a reset destroys is the user's own doing.
            clone.git(f"{PAST_HOOKS} reset -q --hard HEAD~", exits=None)
            return
        path = "notes.md" if how == "commit notes" else "state/current.json"
        _append(clone.path / path, text)
        self.promises.typed.append((machine, text))
        if how != "view":
            clone.git("add", path, exits=None)
            clone.git(f"{PAST_HOOKS} commit -qm", text, exits=None)

    def edit_on_the_web(self, _):
        web = self._web_clone()
        path = self.chance.choice(["README.md", "state/task-plan.json", "log"])
        self.story.append(f"    {path}")
        if path == "log":
            segment = max(web.path.glob("log/*/*.jsonl"))
            segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:-1]))
            self.promises.hub_was_cut = True
        else:
            _append(web.path / path, f"web-{len(self.story)}")
        web.sh("git commit -qam edited && git push -q")

    def lose_index(self, machine):
        for file in self.clones[machine].path.glob(".git/ledger/index.sqlite*"):
            file.unlink()

    def lose_disk(self, machine):
        shutil.rmtree(self.clones[machine].path)
        self.promises.lose_disk(machine)
        self.sent = [each for each in self.sent if each[0] != machine]
        self.clones[machine] = self.world.clone(self.hub, machine)

    def _come_to_rest(self):
        self.weather.cut_off.clear()
        for _ in range(6):
            self.weather.advance(400)
            self.story.append("coming to rest")
            before = self.hub.main
            writer = self.promises.confirmed.model.writer
            if writer not in (ANY, *map(self._id, self.machines)):
                self._command("mac-1", "takeover --why gone --force", calm=True)
            for machine in self.machines:
                self._sync(machine, calm=True, sides=("hub",))
                self.promises.check()
            if self.hub.main == before and not any(map(self.promises.outbox, self.machines)):
                break
        for machine in {machine for machine, _ in self.promises.typed}:
            self.clones[machine]("repair")  # An edit that was never committed is still in place.


def _append(path, text):
    content = path.read_text() if path.exists() else ""
    path.unlink(missing_ok=True)
    path.write_text(f"{content}{text}\n")
