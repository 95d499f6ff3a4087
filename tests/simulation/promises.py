"""What users were told, held to what is on each disk after every step."""

import json
from typing import NamedTuple

from ledger import Ledger
from ledger.sync import overruled
from tests.simulation.logs import lines_of, promise, replay
from tests.simulation.seats import EXCLUSIVE


class Told(NamedTuple):
    machine: str
    id: str
    status: str
    final: bool
    """The answer claims to be the hub's, which no takeover overrules."""
    followed: str | None
    forgotten: bool = False
    """The hub has since gone back to a history without it."""


class Promises:
    def __init__(self, hub, clones):
        self._hub, self._clones = hub, clones
        self.told = []
        self.typed = []
        """(machine, text) for each hand edit."""
        self.hub_was_cut = False
        self.confirmed = replay(lines_of(hub.path, "refs/heads/main"))
        self._ever_confirmed = set()
        self._forgotten = set()
        """The hashes of the entries that the hub has confirmed, and later gone back on."""

    def log(self, machine):
        return replay(lines_of(self._clones[machine].path, "refs/ledger/verified"))

    def outbox(self, machine):
        parcels = self._clones[machine].path.glob(".git/ledger/outbox/*.jsonl")
        lines = (line for parcel in parcels for line in parcel.read_bytes().splitlines())
        return {json.loads(line)["intent"]["id"] for line in lines}

    def hear(self, machine, answer, *, pushed, was_stopped=False):
        log = self.log(machine)
        entry = log.by_id.get(answer["id"], {})
        grants = answer["status"] == "accepted" and entry.get("intent", {}).get("kind") in EXCLUSIVE
        final = answer["status"] != "queued" and (
            pushed or answer["id"] in log.raced or (grants and len(log.model.machines) > 1)
        )
        followed = log.followed.get(answer["id"])
        told = Told(machine, answer["id"], answer["status"], final, followed)
        if was_stopped or not self._is_forgotten(entry):
            self.told.append(told)
        elif "duplicate_of" not in entry["receipt"]:
            self.told.append(told._replace(final=False, forgotten=True))

    def _is_forgotten(self, entry):
        """A clone that has yet to learn of the hub's loss can only repeat its first answer."""
        was_lost = entry.get("sha256") in self._forgotten
        return was_lost and self.confirmed.by_id.get(entry["intent"]["id"]) != entry

    def was_ever_confirmed(self, intent_id):
        return intent_id in self._ever_confirmed

    def lose_disk(self, machine):
        self.told = [told for told in self.told if told.final or told.machine != machine]
        self.lose_edits(machine)

    def hub_went_back(self):
        """What it forgot may be decided otherwise, but neither lost nor overruled in silence."""
        before, self.hub_was_cut = self.confirmed, False
        self.confirmed = now = replay(lines_of(self._hub.path, "refs/heads/main"))
        gone = {id_ for id_, entry in before.by_id.items() if now.by_id.get(id_) != entry}
        self._forgotten.update(before.by_id[id_]["sha256"] for id_ in gone)
        repeats = {id_ for id_ in gone if "duplicate_of" in before.by_id[id_]["receipt"]}
        self.told = [
            told._replace(final=False, forgotten=True) if told.id in gone else told
            for told in self.told
            if told.id not in repeats
        ]

    def lose_edits(self, machine):
        self.typed = [edit for edit in self.typed if edit[0] != machine]

    def check(self):
        now, before = lines_of(self._hub.path, "refs/heads/main"), self.confirmed.lines
        if now[: len(before)] == before:
            self.hub_was_cut &= now == before
            self.confirmed = replay(now)
        else:
            promise(self.hub_was_cut and before[: len(now)] == now, "the hub has lost an entry")
        logs = {machine: self.log(machine) for machine in self._clones}
        outboxes = {machine: self.outbox(machine) for machine in self._clones}
        self._ever_confirmed.update(self.confirmed.by_id)
        for machine, log in logs.items():
            promise(log.raced <= self._ever_confirmed, machine, "shows what the hub never held")
        for told in self.told:
            kept = told.id in logs[told.machine].by_id or told.id in outboxes[told.machine]
            promise(kept or told.final, "an acknowledged intent is lost:", told)
            if not told.forgotten:
                self._check_verdict(told)

    def _check_verdict(self, told):
        verdict = self.confirmed.status(told.id)
        promise(verdict == told.status or not told.final, "the hub does not hold", told)
        promise((told.status, verdict) != ("rejected", "accepted"), "a no became a yes:", told)
        if told.status == verdict == "accepted":
            entry = self.confirmed.by_id[told.id]
            reports = entry["intent"]["kind"] == "effect.finish"
            same = self.confirmed.followed[told.id] == told.followed
            harmless = reports or not entry["receipt"]["changes"]
            promise(same or harmless, "it was applied again to another fact:", told, entry)

    def check_read(self, machine, subject, fields):
        promise(fields == self.log(machine).fields[subject], "a read is not the log's", subject)

    def check_at_rest(self):
        self.check()
        first, *others = self._clones.values()
        for clone in others:
            same = (clone.main, clone.protected_files()) == (first.main, first.protected_files())
            promise(same and clone.main == self._hub.main, clone.path.name, "differs at rest")
        for machine in self._clones:
            promise(not self.outbox(machine), machine, "still has intents waiting")
        for told in self.told:
            promise(told.id in self.confirmed.by_id, "an acknowledged intent is lost:", told)
        for told in self.told:
            entry = self.confirmed.by_id[told.id]
            if (told.status, entry["receipt"]["status"]) == ("accepted", "rejected"):
                self._check_reported(first, entry)
        for machine, text in self.typed:
            clone = self._clones[machine]
            copies = [*clone.path.glob(".git/ledger/set-aside/**/*"), *clone.path.glob("*.md")]
            kept = any(file.is_file() and text.encode() in file.read_bytes() for file in copies)
            promise(kept or clone.git("log --all -m -S", text).out, "an edit is destroyed:", text)

    def _check_reported(self, clone, entry):
        with Ledger(clone.path, actor="ops") as opened:
            ids = opened._client.read(
                lambda s: {e.intent.id for e in overruled.every(s)}, quietly=True
            )
        own = entry["intent"]["id"]
        promise(ids & {own, overruled.report_id(own)}, "a write was overruled in silence:", entry)
