"""The rules once more, as simply as they can be put. It imports nothing of the product.

It covers the kinds and the data that the simulated seats use, and says yes or no without a reason.
"""

import pickle
from collections import defaultdict
from datetime import datetime

ANY, SKEW_SECONDS = "any", 120


class No(Exception):
    pass


def require(condition):
    if not condition:
        raise No


class Model:
    def __init__(self):
        self.things = {}
        """Fields by subject. One named with `_` first is the model's own."""
        self.versions = defaultdict(int)
        self.last_changed_by = {}
        self.keys = {}
        self.machines = {}
        self.writer, self.epoch = None, 0
        self.now = 0.0

    def decide(self, entries):
        """Whether one intent, or an atomic batch, is accepted. A refusal changes nothing."""
        saved = pickle.loads(pickle.dumps(vars(self))) if len(entries) > 1 else None
        try:
            for entry in entries:
                self._apply(entry)
        except No:
            vars(self).update(saved or {})
            return False
        return True

    def _apply(self, entry):
        intent = entry["intent"]
        kind, actor, subject = intent["kind"], intent["actor"], intent["subject"]
        self.now = datetime.fromisoformat(entry.get("clock", entry["at"])).timestamp()
        require("refused" not in intent)
        key, request = (actor, intent.get("key")), (kind, subject, intent["data"])
        if key in self.keys:
            return require(self.keys[key] == (request, intent.get("expect")))
        if kind.startswith("ledger."):
            self._own(intent, kind, **intent["data"])
        else:
            if kind != "effect.finish":
                require(not self.has_moved(actor, intent["machine"]))
                basis = intent.get("basis", {})
                require(all(self.last_changed_by.get(s) == id_ for s, id_ in basis.items()))
            require(not self.moved(intent.get("cites", {})))
            rule = getattr(self, kind.replace(".", "_"))
            rule(intent, actor, self.things.get(subject), **intent["data"])
        if "key" in intent:
            self.keys[key] = (request, intent.get("expect"))
        for change in entry["receipt"].get("changes", ()):
            self.last_changed_by[change["subject"]] = intent["id"]
        return None

    def _own(self, intent, kind, clone=None, machine=None, **more):
        if kind != "ledger.heal":
            self.machines[clone] = machine or intent["machine"]
        if kind in ("ledger.init", "ledger.takeover", "ledger.handover"):
            self.writer, self.epoch = ANY if more.get("any") else clone, self.epoch + 1

    def _has_lapsed(self, until):
        """Whether another's time is up."""
        return until <= self.now - (SKEW_SECONDS if self.writer == ANY else 0)

    def has_moved(self, actor, machine):
        home = self.things.get(f"seat/{actor}", {}).get("machine", machine)
        return home != machine and home in self.machines.values() and len(self.machines) > 1

    def moved(self, cites):
        return any(self.versions[subject] != version for subject, version in cites.items())

    def _overwrite(self, intent, it, **fields):
        subject = intent["subject"]
        is_repeat = "expect" not in intent and it == fields  # That overwrites nothing.
        require(is_repeat or intent.get("expect", 0) == self.versions[subject])
        if it != fields:
            self.things[subject] = fields
            self.versions[subject] += 1

    def _create(self, intent, it, **fields):
        require(it is None)
        self.things[intent["subject"]] = fields

    def fact_set(self, intent, actor, it, value):
        self._overwrite(intent, it, value=value)

    def fact_allow(self, intent, actor, it, version):
        require(it and version <= self.versions[intent["subject"]])

    def hold_set(self, intent, actor, it, seats):
        self.things[intent["subject"]] = {"_stopped": seats}

    def hold_lift(self, intent, actor, it):
        require(it)
        it.update(_stopped=[])

    def holds_on(self, seat):
        return [subject for subject, it in self.things.items() if seat in it.get("_stopped", ())]

    def seat_place(self, intent, actor, it, machine):
        self._overwrite(intent, it, machine=machine)

    def task_add(self, intent, actor, it, title):
        self._create(intent, it, status="todo", owner=None, _until=None)
        self.things[intent["subject"]]["_cites"] = intent.get("cites", {})

    def task_replan(self, intent, actor, it):
        require(it and it["status"] != "done")
        require(not self.moved(cites := it["_cites"] | intent.get("cites", {})))
        it.update(_cites=cites)

    def task_claim(self, intent, actor, it, ttl_seconds=None):
        require(it and it["status"] != "done" and not self.moved(it["_cites"]))
        require(it["owner"] in (None, actor) or (it["_until"] and self._has_lapsed(it["_until"])))
        it.update(status="in_progress", owner=actor, _until=ttl_seconds and self.now + ttl_seconds)

    def task_release(self, intent, actor, it):
        require(it and (it["status"], it["owner"]) == ("in_progress", actor))
        it.update(status="todo", owner=None, _until=None)

    def task_done(self, intent, actor, it):
        require(it and (it["status"], it["owner"]) == ("in_progress", actor))
        require(not self.moved(it["_cites"]))
        it.update(status="done")

    def approval_ask(self, intent, actor, it, text, command):
        if not it or (it["asker"], it["text"]) != (actor, text):
            self._create(intent, it, status="pending", asker=actor, text=text, command=command)

    def approval_grant(self, intent, actor, it):
        require(it and it["asker"] != actor and it["status"] in ("pending", "granted"))
        it.update(status="granted")

    def approval_deny(self, intent, actor, it):
        require(it and it["status"] != "used")
        it.update(status="denied")

    def effect_start(self, intent, actor, it, command, token, attempt, approval=None, wake=None):
        require(it is None)
        permit, alarm = self.things.get(f"approval/{approval}"), self.things.get(f"wake/{wake}")
        require(not approval or (permit and permit["status"] == "granted"))
        require(not wake or (alarm and alarm["status"] == "set"))
        self._create(intent, it, status="started", token=token, actor=actor, wake=wake)
        if approval:
            permit.update(status="used")

    def effect_finish(self, intent, actor, it, token, attempt, exit):
        status = "failed" if exit else "succeeded"
        if it is None:
            require("basis" in intent)  # It happened, though a rescue has lost its start.
            self._create(intent, it, status=status, token=token, actor=actor, wake=None)
        elif (it["status"], it["token"]) == ("started", token):
            require(it["actor"] == actor)
            it.update(status=status)
            if it["wake"] and not exit:
                self.things[f"wake/{it['wake']}"].update(status="fired")

    def message_send(self, intent, actor, it, to, text, due_seconds):
        self._create(intent, it, status="sent", to=to)

    def message_ack(self, intent, actor, it):
        require(it and it["to"] == actor)
        it.update(status="seen" if it["status"] == "sent" else it["status"])

    def message_fulfil(self, intent, actor, it):
        require(it and it["to"] == actor and it["status"] != "fulfilled")
        it.update(status="fulfilled")

    def wake_set(self, intent, actor, it, seat, after_seconds):
        require(f"seat/{seat}" in self.things)
        self._create(intent, it, status="set", seat=seat)

    def wake_cancel(self, intent, actor, it):
        require(it and it["status"] == "set")
        it.update(status="cancelled")

    def claim_take(self, intent, actor, it, project, paths, ttl_seconds):
        held = self.things.setdefault("_files", {})
        for seat, until in filter(None, map(held.get, paths)):
            require(seat == actor or self._has_lapsed(until))
        lapsed = [p for p, (seat, until) in held.items() if seat == actor and until <= self.now]
        for path in lapsed:
            del held[path]
        held.update(dict.fromkeys(paths, (actor, self.now + ttl_seconds)))

    def claim_release(self, intent, actor, it, project):
        held = self.things.get("_files", {})
        self.things["_files"] = {path: claim for path, claim in held.items() if claim[0] != actor}
