"""A clone's branch on the hub: its whole outbox, the records that it needs, and a heartbeat.

    inbox/<clone id>:  heartbeat.json  outbox/<number>.jsonl  records/<sha256>

Each push replaces the branch with one commit that has no parent, so it never grows.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from ledger.kernel import moments
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import Fault, LedgerError
from ledger.kernel.values import JsonObject, decode, encode
from ledger.storage.git import commit_message, files
from ledger.storage.git.commit_tree import CommitTree, file_of
from ledger.storage.replica import clock
from ledger.storage.replica.outbox import Outbox, record_hash
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.sync import mode, presence, remote, remote_state
from ledger.sync.failures import PushRefused
from ledger.sync.remote import Remote

PREFIX = "inbox/"
HEARTBEAT_SECONDS = 60
_PEER_HEARTBEAT_SECONDS = 3000
"""Where any machine writes: with each hourly backup."""
_HEARTBEAT = "heartbeat.json"
_ANNOUNCEMENTS = 400


class Inbox(NamedTuple):
    clone: str
    commit: str
    tree: CommitTree

    def heartbeat(self) -> JsonObject:
        """Read the heartbeat, or {} if it is unreadable. Only its types are checked."""
        with suppress(LedgerError, ValueError, RecursionError):
            match beat := decode((self.tree.read(_HEARTBEAT) or b"").decode()):
                case {"machine": str(), "seq": int(), "at": at} if moments.is_stamp(at):
                    return dict(beat)
        return {}

    def parcels(self) -> Iterator[bytes]:
        try:
            found = self.tree.files("outbox")
        except RecursionError:
            raise Fault("outbox", "its folders are nested too deeply") from None
        for path, file in sorted(found.items()):
            yield self.tree.content(file, path)

    def content(self, sha256: str) -> bytes | None:
        return self.tree.read(f"records/{sha256}")


def fetched(replica: Replica, tips: dict[str, str]) -> Iterator[Inbox]:
    for branch, commit in sorted(tips.items()):
        clone = branch.removeprefix(PREFIX)
        if branch.startswith(PREFIX) and clone.isascii():
            with suppress(LedgerError):
                yield Inbox(clone, commit, CommitTree.at(replica.objects, commit))


def others(replica: Replica) -> dict[str, JsonObject]:
    """The other clones' heartbeats as of the last fetch, by clone id."""
    boxes = fetched(replica, remote.last_fetched(replica))
    beats = {box.clone: box.heartbeat() for box in boxes if box.clone != replica.identity.clone}
    return {clone: beat for clone, beat in beats.items() if beat}


def stand_ins(replica: Replica) -> list[JsonObject] | None:
    """The heartbeats of the clones that may alert or wake in this one's place.

    None where machines do not share such duties, as in a pinned fleet.
    """
    return list(others(replica).values()) if mode.any_writes(replica) else None


class Posting:
    """One push of this clone's inbox, alone or beside `main`."""

    def __init__(self, replica: Replica, tips: dict[str, str], watching: bool | None) -> None:
        """A `watching` of None leaves that as it was."""
        self._replica, branch = replica, PREFIX + replica.identity.clone
        self.ref, self._there = f"refs/heads/{branch}", tips.get(branch)
        self._last = last = files.read_json(replica.local / _HEARTBEAT)
        if watching is None:
            silence = time.time() - last.get("watched", 0)
            watching = bool(last.get("watching")) and silence < HEARTBEAT_SECONDS * 2
        else:
            last["watched"] = time.time()
        self._says = {"machine": replica.identity.machine, "watching": watching, "v": REVISION}
        self._says |= set_up(replica)
        self._made: JsonObject = {}
        self._seats = seat_notes(replica)

    def presence_is_due(self, *, with_write: bool = False) -> bool:
        """Whether the seats' notes have changed enough to be pushed.

        A write shows by itself that its seat is active, so it takes them along only for more.
        """
        last, sent = self._last, self._last.get("presence", {})
        if presence.stuck(self._seats) != last.get("stuck", []):
            return True
        if self._seats == sent:
            return False
        if with_write and _without_times(self._seats) != _without_times(sent):
            return True
        since = last.get("sent" if with_write else "sent_alone", 0)
        return not 0 <= time.time() - since < presence.PAUSE_SECONDS

    def heartbeat_is_due(self) -> bool:
        """A follower without a watcher has no next heartbeat, so it says at once how far it is."""
        replica, last = self._replica, self._last
        if any(last.get(k) != v for k, v in (self._says | {"commit": self._there}).items()):
            return True
        age = time.time() - last.get("sent", 0)
        if mode.any_writes(replica):  # Nobody waits for one.
            return not 0 <= age < _PEER_HEARTBEAT_SECONDS
        seq = replica.read(lambda index: index.head.seq, quietly=True)
        lags = (
            not (self._says["watching"] or mode.is_pinned_here(replica)) and last.get("seq") != seq
        )
        return lags or not 0 <= age < HEARTBEAT_SECONDS

    def has_parcels_to_add(self) -> bool:
        there = set(CommitTree.at(self._replica.objects, self._there).files("outbox").values())
        parcels = Outbox(self._replica.local).opened()
        return any(intents and file_of(content) not in there for _, content, intents in parcels)

    def refspec(self, *, parcels: int | None = None, as_child: bool | None = None) -> str:
        """Commit the inbox, with the first so many `parcels` or with all. Needs the lock.

        A hub with denyNonFastForwards takes only a child. None goes by what this hub took last.
        """
        as_child = bool(self._last.get("as_child")) if as_child is None else as_child
        replica, outbox = self._replica, Outbox(self._replica.local)
        (clone, machine), seq = replica.identity, replica.index.head.seq
        beat = self._says | {"clone": clone, "at": clock.now(), "seq": seq, "seats": self._seats}
        is_same = self._last.get("installed") == self._says["installed"]
        beat["release"] = (is_same and self._last.get("release")) or release()
        sent = list(islice((each for each in outbox.opened() if each[2]), parcels))
        wanted: dict[str, bytes | None] = {f"outbox/{path.name}": data for path, data, _ in sent}
        for digest_ in filter(None, (record_hash(i) for _, _, intents in sent for i in intents)):
            wanted[f"records/{digest_}"] = outbox.content(digest_)
        # Only what is new is written, or a long queue would be flushed again with each write.
        tree = CommitTree.at(replica.objects, self._there if wanted else None)
        there = tree.files("outbox") | tree.files("records")
        new = {p: data for p, data in wanted.items() if not data or there.get(p) != file_of(data)}
        gone = dict.fromkeys(there.keys() - wanted.keys())
        tree = tree.with_contents(gone | new | {_HEARTBEAT: encode(beat).encode()})
        parents = [self._there] if self._there and as_child else []
        who, text = commit_message.committer(machine, clock.now()), f"inbox of {machine}\n"
        commit = replica.objects.add_commit(tree.id or "", parents, text, who, who)
        replica.objects.flush()
        self._made = {
            "commit": commit,
            "seq": seq,
            "release": beat["release"],
            "as_child": as_child,
        }
        return f"{'' if parents else '+'}{commit}:{self.ref}"

    def record(self, refusal: PushRefused | None, *, alone: bool = False) -> None:
        """Note how the push went. `alone` says that only the seats' notes made it due."""
        if refusal is None:
            stuck = presence.stuck(self._seats)
            presence.note_sent(str(self._replica.local), stuck)
            self._last |= {"presence": self._seats, "stuck": stuck}
            self._last |= {"sent_alone": time.time()} if alone else {}
            self._last |= self._says | self._made | {"sent": time.time()}
        else:
            self._last["as_child"] = not self._made["as_child"]
        files.write_json(self._replica.local / _HEARTBEAT, self._last)


def publish(replica: Replica, hub: Remote, tips: dict[str, str], *, watching: bool | None) -> None:
    """Push if the hub lacks a parcel, or the heartbeat is due. None leaves `watching` as it was."""
    posting = Posting(replica, tips, watching)
    with replica.locked():
        alone = not (posting.heartbeat_is_due() or posting.has_parcels_to_add())
        if alone and not posting.presence_is_due():
            return
    try:
        _post(replica, hub, posting, None, alone=alone)
    except PushRefused as refusal:
        if not (refusal.may_be_for_content and Outbox(replica.local)):
            raise
        _post_one_by_one(replica, hub)


def post_heartbeat(replica: Replica, hub: Remote) -> None:
    """Push the inbox with no parcel. A hub that takes this does not refuse everything."""
    _post(replica, hub, Posting(replica, hub.fetched(), None), 0)


def _post(
    replica: Replica, hub: Remote, posting: Posting, parcels: int | None, *, alone: bool = False
) -> None:
    # A child sends only what is new, so that no parcel is blamed for the size of those before it.
    for as_child in (True,) if parcels else (False, True):
        with replica.locked():
            refspec = posting.refspec(parcels=parcels, as_child=as_child)
        posting.record(refusal := hub.push_each([refspec]).get(posting.ref), alone=alone)
        if refusal is None:
            return
        if as_child or refusal.may_be_for_content:
            raise refusal


def _post_one_by_one(replica: Replica, hub: Remote) -> None:
    """Find the parcels that the hub refuses, and deliver their rejections in their place."""
    from ledger.sync import withdrawal

    post_heartbeat(replica, hub)
    outbox = Outbox(replica.local)
    for count, (path, _, intents) in enumerate((each for each in outbox.opened() if each[2]), 1):
        try:
            _post(replica, hub, Posting(replica, hub.fetched(), None), count)
        except PushRefused as refusal:
            if not refusal.may_be_for_content or all(each.refused for each in intents):
                raise
            with replica.locked():
                outbox.replace(path, withdrawal.as_refused(replica, intents, refusal))
            _post(replica, hub, Posting(replica, hub.fetched(), None), count)


def seat_notes(replica: Replica) -> dict[str, presence.Note]:
    """The presence of those that are agents: placed, or working under the gate."""
    every = presence.notes(str(replica.local)).items()
    return replica.read(
        lambda state: {
            seat: note
            for seat, note in every
            if "acted" in note or "denials" in note or state.get(f"seat/{seat}")
        },
        quietly=True,
    )


def _without_times(seats: dict[str, presence.Note]) -> JsonObject:
    kept = ("unread", "read", "denial")
    return {f"{seat} {k}": note[k] for seat, note in seats.items() for k in kept if note.get(k)}


def set_up(paths: ClonePaths) -> JsonObject:
    """For a heartbeat: whether this clone can alert, what it has announced, and whom it can wake.

    `installed` changes when the release does, and unlike `release` is cheap enough for each write.
    """
    addresses = files.read_json(paths.local / remote_state.ALERTS)
    announced = list(files.read_json(paths.local / remote_state.ANNOUNCED))[-_ANNOUNCEMENTS:]
    return {
        "installed": int(os.stat(__file__).st_mtime),
        "alerts": bool(addresses.get("urls") or addresses.get("commands")),
        "announced": list(map(digest, announced)),
        "wakes": sorted(files.read_json(paths.local / remote_state.WAKE_ROUTES)),
    }


@cache
def release() -> str | None:
    from importlib import metadata

    try:
        return metadata.version("git-ledger")
    except metadata.PackageNotFoundError:
        return None


def digest(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()[:12]


def lists(beat: JsonObject, field: str, item: str) -> bool:
    """Whether another clone's heartbeat, which may hold anything, lists `item` under `field`."""
    return isinstance(found := beat.get(field), list) and item in found
