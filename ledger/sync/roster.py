"""The fleet's machines as this clone last saw them, by its own clock, since theirs may be wrong."""

import shlex
import time
from contextlib import suppress
from typing import NamedTuple

from ledger.kernel import moments, names
from ledger.kernel.entry import REVISION, Entry
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import machine
from ledger.kernel.text import Words, one_line
from ledger.kernel.values import JsonObject
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import clock
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.sync import clocks, deliveries, inbox, mode, presence, remote, remote_state

_FILE = "sightings.json"
_COMMITS_LOOKED_AT = 50


class Sighting(NamedTuple):
    """The last heartbeat seen from a clone."""

    commit: str
    at: float
    machine: str
    seq: int
    watching: bool

    @property
    def silence(self) -> float:
        return max(0.0, time.time() - self.at)


class Report(NamedTuple):
    """One clone's note of one seat, as `presence` describes it, with its times by our clock."""

    seat: str
    machine: str
    as_of: float
    skew: float
    """What was added to its times."""
    active: float
    is_gated: bool
    unread: list[str]
    read: dict[str, int]
    denial: JsonObject | None
    denials: dict[int, dict[str, int]]


def reports(replica: Replica) -> list[Report]:
    """This clone's own, and the others' as of the last fetch. A heartbeat may hold anything."""
    now, seen = time.time(), sightings(replica)
    clones = [(replica.identity.machine, now, 0.0, presence.notes(str(replica.local)))]
    for clone, beat in inbox.others(replica).items() if mode.has_hub(replica) else ():
        sent = moments.to_seconds(beat["at"])
        at = seen[clone].at if clone in seen else min(sent, now)
        skew = at - sent if abs(at - sent) > machine.SKEW_SECONDS else 0
        if isinstance(beat.get("seats"), dict):
            clones.append((names.nearest_name(beat["machine"]), at, skew, beat["seats"]))
    found = []
    for name, at, skew, notes in clones:
        for seat, note in notes.items():
            with suppress(
                KeyError, TypeError, ValueError, AttributeError, OverflowError, LedgerError
            ):
                found.append(_report(names.name(seat), name, at, skew, note))
    return found


def _report(seat: str, name: str, at: float, skew: float, note: JsonObject) -> Report:
    def ours(seconds: float) -> float:
        return min(max(0.0, int(seconds) + skew), at)

    denial = note.get("denial") and {
        "cause": names.name(note["denial"]["cause"]),
        "subject": names.subject(note["denial"]["subject"]),
        **{key: ours(note["denial"][key]) for key in ("since", "last")},
    }
    hours = note.get("denials", {}).items()
    return Report(
        *(seat, name, at, skew, ours(note["active"]), "acted" in note or "denials" in note),
        [str(each) for each in note.get("unread", ())],
        {subject: int(version) for subject, version in note.get("read", {}).items()},
        denial or None,
        {int(hour): {names.name(c): int(n) for c, n in each.items()} for hour, each in hours},
    )


def heard_until(replica: Replica) -> float:
    """The time up to which this clone knows what the others have done."""
    fetched = remote_state.read(replica).fetched_at
    return (
        min(fetched or 0, time.time())
        if mode.has_hub(replica) and mode.may_lag(replica)
        else time.time()
    )


def sightings(paths: ClonePaths) -> dict[str, Sighting]:
    """Return the last sighting of each clone, by clone id."""
    return {clone: Sighting(*row) for clone, row in files.read_json(paths.local / _FILE).items()}


def machines(replica: Replica) -> dict[str, str]:
    """The machine of each clone that has joined or has a heartbeat. For use within a read."""
    seen = {clone: sighting.machine for clone, sighting in sightings(replica).items()}
    joined = replica.index.tagged(machine.JOINED)
    return seen | {clone: each.name for each in joined for clone in each.fields["clones"]}


def observe(replica: Replica, tips: dict[str, str], seq_before: int) -> None:
    """Record new heartbeats, dated between our last fetch and now whatever date they give.

    Their dates, and those of the commits after `seq_before`, show the others' clocks.
    """
    known, looked, now = (
        sightings(replica),
        remote_state.read(replica).fetched_at or 0.0,
        time.time(),
    )
    same = {inbox.PREFIX + clone: seen.commit for clone, seen in known.items()}
    changed = {branch: tip for branch, tip in tips.items() if same.get(branch) != tip}
    sighted: JsonObject = {}
    dates = []
    for box in inbox.fetched(replica, changed):
        if beat := box.heartbeat():
            at = min(max(moments.to_seconds(beat["at"]), looked), now)
            name, watching = names.nearest_name(beat["machine"]), beat.get("watching") is True
            sighted[box.clone] = Sighting(box.commit, at, name or "unknown", beat["seq"], watching)
            if box.clone != replica.identity.clone:
                dates.append((name or "unknown", moments.to_seconds(beat["at"])))
    decided = commit_dates(replica, seq_before)
    if not mode.any_writes(replica):  # A pinned writer may push long after it has decided.
        decided = [(name, date) for name, date in decided if date > now]
    clocks.observe(replica, [*dates, *decided], looked)
    if sighted:
        files.write_json(replica.local / _FILE, known | sighted)
    remote_state.update(replica, fetched_at=now)


def commit_dates(replica: Replica, after_seq: int) -> list[tuple[str, float]]:
    """Which other machine made each of the newest commits, and when by its clock. Oldest first."""
    commits = reversed(replica.index.newest_commits(after_seq, _COMMITS_LOOKED_AT))
    made = (replica.objects.commit(commit).committer for commit in commits)
    named = ((names.nearest_name(address.rpartition("@")[2][:-1]), date) for address, date in made)
    return [(name, date) for name, date in named if name and name != replica.identity.machine]


def on_older_release(replica: Replica) -> list[str]:
    """The other machines whose heartbeat of the last week came from an older release."""
    lately = moments.after(clock.now(), -7 * 86400)
    beating = sightings(replica)
    rows = (row for row in roster(replica) if row["clone"] in beating and row["seen"] > lately)
    return sorted({row["machine"] for row in rows if (row["revision"] or 0) < REVISION})


def silent_writer(replica: Replica) -> str | None:
    """What to say of a pinned writer whose watcher had fallen silent at the last fetch."""
    writer = replica.read(machine.writer, quietly=True)
    seen = sightings(replica).get(writer.clone)
    if writer.clone == replica.identity.clone or not (seen and seen.watching):
        return None
    if (remote_state.read(replica).fetched_at or 0) - seen.at < remote_state.SILENCE_SECONDS:
        return None
    since = moments.from_seconds(seen.at)
    command = f'ledger -C {shlex.quote(str(replica.root))} takeover --why "…"'
    return Words(
        "The writer, {machine}, has been silent since {since}. If it is gone: {command}",
        machine=writer.machine,
        since=since,
        command=command,
    )


def roster(replica: Replica) -> list[JsonObject]:
    """As of the last fetch. A clone that has a heartbeat is listed even before it has joined."""
    tips = remote.last_fetched(replica)
    seen, (own, own_name) = sightings(replica), replica.identity
    with replica.reading() as index:
        names = machines(replica) | {own: own_name}
        joined = index.tags(machine.having_clone(""))
        waiting = {box.clone: _waiting(box, index) for box in inbox.fetched(replica, tips)}
        waiting[own] = len(Outbox(replica.local).intents())
        (writer, _, _, is_any), head = machine.writer(index), index.head.seq
        beats = {box.clone: box.heartbeat() for box in inbox.fetched(replica, tips)}
        beats[own] = inbox.set_up(replica) | {"release": inbox.release(), "v": REVISION}
        writes = {name: _last_write(index, name) for name in names.values()}
        future = {n: int(d - time.time()) for n, d in commit_dates(replica, 0)}
    skews = {n: ahead for n, ahead in future.items() if ahead > 0} | clocks.skews(replica)
    rows, active = [], reports(replica)
    # A lost machine's name passes to its replacement, whose writes say nothing of the old clone.
    by_sighting = sorted(names, key=lambda c: (c == own, seen[c].at if c in seen else 0))
    present = {names[clone]: clone for clone in by_sighting}
    for clone, name in sorted(names.items(), key=lambda item: (item[0] != writer, item[1])):
        sighting, beat = seen.get(clone), beats.get(clone, {})
        last, its = (writes[name], active) if present[name] == clone else (None, [])
        times = [moments.from_seconds(each.active) for each in its if each.machine == name]
        times += [min(last.now, clock.now())] if last else []
        release, revision = beat.get("release"), beat.get("v")
        row = {
            "machine": name,
            "clone": clone,
            "role": "peer" if is_any else "writer" if clone == writer else "follower",
            "here": clone == own,
            "joined": clone in joined,
            "seen": moments.from_seconds(sighting.at) if sighting else None,
            "watching": bool(sighting and sighting.watching),
            "lag": max(0, head - sighting.seq) if sighting else None,
            "waiting": waiting.get(clone, 0),
            "last_write": last.now if last else None,
            "last_active": max(times, default=None),
            "release": one_line(release, 40) if isinstance(release, str) else None,
            "revision": revision if isinstance(revision, int) else None,
            "skew": 0 if name == own_name else skews.get(name),
            "alerts": beat.get("alerts") is True,
        }
        if clone in (own, writer):
            row["lag"] = 0
        elif is_any and last and last.seq > (sighting.seq if sighting else 0):
            # A peer's heartbeat is hourly, so its last write is often the later sign of life.
            row |= {"lag": head - last.seq, "seen": min(last.now, clock.now())}
        rows.append(row | {"seen": clock.now()} if clone == own else row)
    return rows


def _last_write(index: Index, name: str) -> Entry | None:
    return next(index.entries("WHERE machine = ? ORDER BY seq DESC LIMIT 1", name), None)


def _waiting(box: inbox.Inbox, index: Index) -> int:
    count = 0
    with suppress(LedgerError):
        for parcel in box.parcels():
            try:
                delivered = list(filter(None, deliveries.delivered(parcel)))
                count += sum(not index.entry_by_id(raw["id"]) for raw in delivered)
            except deliveries.NewerRevision:
                count += parcel.count(b"\n")
    return count
