"""The simulator's steps in which the hub stalls or refuses, or a write is repeated much later."""

import json
import shutil

from tests.harness import Clone, cli, process
from tests.simulation.logs import lines_of, posted_ids, promise
from tests.sync.peers import holding_main, refusing_word

TROUBLES = {"stall_push": 1.5, "refuse_content": 1.5, "write_again_later": 5, "clone_plainly": 1}


class HubTroubles:
    """Part of the `Simulator`."""

    def stall_push(self, machine):
        """Another push holds the hub's `main` throughout a write, and is then killed or goes on."""
        lock = self.hub.path / "refs/heads/main.lock"
        with holding_main(self.hub) as stalled:
            self.write(machine, calm=True)
            promise(lock.exists(), "a live lock was removed")
            if is_killed := self.chance.random() < 0.5:
                stalled.kill()
        if is_killed:
            self.story.append("    the stalled push is killed")
            web = self._web_clone()
            web.sh(f"git commit -q --allow-empty -m after-{len(self.story)}")
            clone = cli("backup -C", web.path, exits=None)
            promise("File exists" not in clone.said, "a dead lock wedges the hub:", clone.said)
            for left in (lock, self.hub.path / "HEAD.lock"):  # If that clone could push nothing.
                left.unlink(missing_ok=True)

    def refuse_content(self, machine):
        """The hub will not take one intent. The next write of that machine must get through."""
        synced = self._command(machine, "sync", calm=True)
        if synced[-1].get("role") not in ("peer", "follower"):
            return
        word = f"refused-{len(self.story)}-"
        fact = {"kind": "fact.set", "actor": "ops"}
        with refusing_word(self.hub, word):
            for name, value in ((f"bad{len(self.story)}", word), (f"ok{len(self.story)}", "fine")):
                request = fact | {"id": name, "subject": f"fact/{name}", "data": {"value": value}}
                self._submit(machine, [request], calm=True)
        self.promises.check()
        arrived = posted_ids(self.hub.path) | self.promises.confirmed.by_id.keys()
        promise(name in arrived, "a refused intent holds up", machine)

    def write_again_later(self, _):
        """Repeat a command that had exited 4, with no key and under a new id."""
        if not (earlier := [each for each in self.queued if each[:2] in self.sent]):
            return
        machine, (request,), first = earlier[self.chance.randrange(len(earlier))]
        self.queued.remove((machine, [request], first))
        waiting = self._waiting(machine)
        is_last = waiting.get((request["actor"], request["subject"])) == first
        is_unanswered = is_last and not self.promises.was_ever_confirmed(first)
        again = request | {"id": f"{request['id']}-{len(self.story)}"}
        for answer in self._submit(machine, [again], calm=True):
            is_old = answer.get("id", again["id"]) != again["id"]
            promise(is_old or not is_unanswered, "a repeat was queued a second time:", answer)
            if is_old and answer["status"] == "accepted":
                self._check_it_holds(machine, answer["id"])

    def _waiting(self, machine):
        """The last id in the outbox for each actor and subject."""
        parcels = sorted(self.clones[machine].path.glob(".git/ledger/outbox/*.jsonl"))
        lines = (line for parcel in parcels for line in parcel.read_bytes().splitlines())
        intents = (json.loads(line)["intent"] for line in lines)
        return {(each["actor"], each["subject"]): each["id"] for each in intents}

    def _check_it_holds(self, machine, intent_id):
        """An answer that was decided before the command began is true of the hub's newest log."""
        before = self.promises.confirmed
        entry = before.by_id.get(intent_id)
        if entry and intent_id in before.raced and not self.promises.hub_was_cut:
            for change in entry["receipt"]["changes"]:
                now = before.fields[change["subject"]]
                holds = change["version"] == 1 or change["set"].items() <= now.items()
                promise(holds, "an old receipt answered a new command on", machine, entry)

    def clone_plainly(self, _=None):
        """Whatever hub `restore` verifies, a plain `git clone` of it reads too."""
        read = cli("status --json -C", self._web_clone().path, exits=None)
        if read.status or read.json["seq"] != len(lines_of(self.hub.path, "refs/heads/main")):
            verified = cli("verify -C", self._web_clone().path, exits=None)
            promise(verified.status, "a plain clone does not restore:", read.said)

    def _web_clone(self):
        web = Clone(self.world.folder / "web")
        shutil.rmtree(web.path, ignore_errors=True)
        process(["git", "clone", "-q", self.hub.path, web.path])
        return web
