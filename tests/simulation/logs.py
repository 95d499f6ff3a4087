"""Reading a repository's log from outside, and holding each verdict in it to the model's."""

import hashlib
import json
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from dulwich.object_store import iter_tree_contents
from dulwich.refs import DiskRefsContainer
from dulwich.repo import Repo

from tests.simulation.model import ANY, Model


class Broken(AssertionError):
    """A promise does not hold."""


def promise(holds, words, *details):
    if not holds:
        raise Broken(" ".join(map(str, (words, *details))))


class Log(NamedTuple):
    lines: tuple[bytes, ...]
    by_id: dict[str, dict]
    model: Model
    fields: dict[str, dict]
    """The fold of the receipts' changes."""
    followed: dict[str, str | None]
    """For each accepted id, the id that had last changed its subject."""
    raced: set[str]
    """The ids that were decided while any machine wrote."""

    def status(self, intent_id):
        return self.by_id.get(intent_id, {}).get("receipt", {}).get("status")


def lines_of(path, ref):
    git_dir = path / ".git" if (path / ".git").is_dir() else path
    return _lines_at(path, DiskRefsContainer(str(git_dir))[ref.encode()])


@lru_cache(32)
def _lines_at(path, commit):
    with Repo(str(path)) as repo:
        folder = repo[repo[commit].tree][b"log"][1]
        segments = iter_tree_contents(repo.object_store, folder)
        return tuple(b"".join(repo[each.sha].data for each in segments).split(b"\n")[:-1])


_parsed = lru_cache(2000)(json.loads)


@lru_cache(32)
def replay(lines):
    log, entries = Log(lines, {}, Model(), {}, {}, set()), list(map(_parsed, lines))
    last = {"seq": 0, "sha256": "0" * 64, "at": ""}
    for line, entry in zip(lines, entries, strict=True):
        sealed = hashlib.sha256(line[:-77]).hexdigest() == entry["sha256"]
        follows = (entry["seq"] - 1, entry["prev"]) == (last["seq"], last["sha256"])
        promise(sealed and follows and entry["at"] >= last["at"], "the chain breaks at", entry)
        promise(entry["intent"]["id"] not in log.by_id, "an id is decided twice:", entry)
        log.by_id[entry["intent"]["id"]] = last = entry
    for _, run in groupby(entries, lambda entry: entry["intent"].get("batch") or entry["seq"]):
        _check_unit(log, list(run))
    for subject, due in log.model.things.items():
        for field in (field for field in due if "_" not in (subject[0], field[0])):
            found = log.fields.get(subject, {}).get(field)
            promise(found == due[field], "the model has another", field, "for", subject, due)
    return log


def _check_unit(log, unit):
    subjects = (entry["intent"]["subject"] for entry in unit)
    changed_by = {subject: log.model.last_changed_by.get(subject) for subject in subjects}
    if log.model.writer == ANY:
        log.raced.update(entry["intent"]["id"] for entry in unit)
    due = "accepted" if log.model.decide(unit) else "rejected"
    for entry in unit:
        intent, receipt = entry["intent"], entry["receipt"]
        promise(receipt["status"] == due, "the model would have", due, entry)
        log.followed[intent["id"]] = changed_by[intent["subject"]]
        for change in receipt.get("changes", ()):
            fields = log.fields.get(change["subject"], {}) | change["set"]
            gone = change.get("unset", ())
            log.fields[change["subject"]] = {k: v for k, v in fields.items() if k not in gone}
    promise(unit[-1]["epoch"] == log.model.epoch, "the model has another epoch at", unit[-1])


def posted_ids(path):
    """The ids in a hub's inboxes."""
    with Repo(str(path)) as repo:
        trees = (repo[tip].tree for tip in repo.refs.as_dict(b"refs/heads/inbox").values())
        found = (each for tree in trees for each in iter_tree_contents(repo.object_store, tree))
        parcels = [repo[each.sha].data for each in found if each.path.startswith(b"outbox/")]
    return {json.loads(line)["intent"]["id"] for each in parcels for line in each.splitlines()}
