"""`fork`: a separate ledger with the same history up to a point.

It has its own id and first entry, so it shares no hash and no commit with the original. Every
intent is decided again at its recorded time, and keeps its seq. It has no keys: see `Keyless`.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from ledger.features.audit import purge
from ledger.features.audit.replay import Keyless
from ledger.kernel import limits
from ledger.kernel.entry import REVISION, Entry
from ledger.kernel.errors import BadInput, Damaged, LedgerError
from ledger.kernel.intent import PURGED, Intent, units
from ledger.kernel.model import machine, record
from ledger.kernel.values import JsonObject, present
from ledger.maintenance.create import create
from ledger.service import past
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    AT,
    FRESH,
    PATH,
    argument,
    option,
    usage,
)
from ledger.service.table import operation
from ledger.storage.git import files
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.index.reader import Reader
from ledger.storage.replica import identity
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import drafting, require_decidable
from ledger.storage.writer.draft import Contents, Draft
from ledger.sync.remote import address

_OWN_COMMITS = 1000
"""So many of the last entries get their commits as in the original. Older ones share commits."""


def _make(root: Path, source: Replica, build: Callable[[Reader, Path], JsonObject]) -> JsonObject:
    """It is built beside `root` and then renamed, so that no half fork is ever there."""
    unfinished = root.with_name(f".fork-{os.urandom(4).hex()}")
    try:
        with source.reading() as state:
            if state.head.v > REVISION:
                require_decidable(source)
            made = build(state, unfinished)
        os.replace(unfinished, root)
        files.flush_path(root.parent, drive=True)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    return {"status": "ok", "path": str(root), **made}


def _require_room(source: Replica, root: Path) -> None:
    if root.exists() and (not root.is_dir() or os.listdir(root)):
        raise BadInput(f"{root} is in the way. Name a new or empty folder.", code="exists")
    if root.is_relative_to(source.root):
        raise BadInput(f"{root} lies inside the ledger. Name a folder outside {source.root}.")


def _last_entry(state: Reader, at: past.At) -> Entry:
    seq = state.head.seq if at is None else _prefix(state, past.point(state, at))
    seq = min(seq, purge.last_seq(state))
    last, following = state.entry(seq), state.entry(seq + 1)
    if last is None:
        raise BadInput(
            "the ledger had not begun by then. `ledger log --until 1` shows when it did."
        )
    if following and last.intent.batch and following.intent.batch == last.intent.batch:
        raise BadInput(f"#{seq} and #{seq + 1} are in one atomic batch. Fork before or after it.")
    return last


def _prefix(state: Reader, then: past.Point) -> int:
    """Return the last seq to copy.

    A time includes imported entries whose original times precede it.
    """
    seq = then.seq
    for entry in state.entries("WHERE seq > ?", seq) if then.time else ():
        if then.includes(entry):
            seq = entry.seq
        elif not entry.intent.kind.startswith("ledger."):
            break
    return seq


def _build(source: Replica, state: Reader, last: Entry, root: Path) -> JsonObject:
    first, original = past.entry_named(state, 1), machine.ledger_id(state)
    why = f"forked from the ledger {original} at #{last.seq}, sha256 {last.sha256}"
    began, log = first.intent, CommittedLog(source.objects, state.commit)
    with closing(
        create(
            root,
            began.machine,
            began.actor,
            source.reporter,
            why=why,
            at=first.at,
            revision=first.v,
            more=present(purged=began.data.get(PURGED) and min(began.data[PURGED], last.seq)),
        )
    ) as new:
        clones = defaultdict(lambda: os.urandom(8).hex(), {began.data["clone"]: new.identity.clone})
        keyless = Keyless()
        for run in _runs(state, last.seq):
            with new.locked(), drafting(new) as draft:
                for rewritten, ends_commit in run:
                    unit = [log.entry(each.seq) for each in rewritten]
                    intents = [
                        _with_new_clone(keyless.intent(entry, draft.state), clones)
                        for entry in unit
                    ]
                    _decide_as_recorded(draft, unit, intents, purge.contents(log, unit, {}))
                    if ends_commit:
                        draft.commit()
                    source.reporter.progress("forking", unit[-1].seq, last.seq)
        with new.locked():
            writer = machine.writer(new.index)
            identity.save(new.local, identity.Identity(writer.clone, writer.machine))
            new.refresh()
            return {"seq": last.seq, "id": machine.ledger_id(new.index), "machine": writer.machine}


def _runs(state: Reader, last: int) -> Iterator[list[tuple[list[Entry], bool]]]:
    """Group atomic units into runs that fit one write.

    Each unit says whether a commit ends after it.
    """
    run: list[tuple[list[Entry], bool]] = []
    count = size = 0
    for unit in units(state.entries("WHERE seq BETWEEN 2 AND ?", last), lambda e: e.intent.batch):
        seq = unit[-1].seq
        if run and (count + len(unit) > limits.COMMIT_ENTRIES or size > limits.COMMIT_BYTES):
            yield run
            run, count, size = [], 0, 0
        recent = seq > last - _OWN_COMMITS
        run.append((unit, recent and state.commit_of(seq) != state.commit_of(seq + 1)))
        count, size = count + len(unit), size + sum(map(_bytes, unit))
    yield run


def _bytes(entry: Entry) -> int:
    return len(entry.line) + sum(int(fields["size"]) for fields in record.added_by(entry))


def _with_new_clone(intent: Intent, clones: dict[str, str]) -> Intent:
    """Replace an intent's clone id, so that no original clone is the fork's member or writer."""
    if (
        intent.kind.startswith("ledger.")
        and isinstance(intent.data, dict)
        and "clone" in intent.data
    ):
        return intent._replace(data=intent.data | {"clone": clones[str(intent.data["clone"])]})
    return intent


def _decide_as_recorded(
    draft: Draft, unit: list[Entry], intents: list[Intent], content: Contents
) -> None:
    if unit[0].intent.rewritten == PURGED:
        draft.carry([e._replace(intent=i) for e, i in zip(unit, intents, strict=True)], content)
        return
    results = draft.decide(intents, content, delivered=True, at=unit[0].now)
    for entry, result in zip(unit, results, strict=True):
        if (result.status, result.code) != (entry.receipt.status, entry.receipt.code):
            raise Damaged(f"#{entry.seq} gets another verdict when decided again: ledger verify")


def _purge(client: Client, root: Path, url: str | None) -> Answer:
    """With a hub, the original is closed only once a whole successor has been built."""
    client, source = client.refreshed(), client.replica

    def build(state: Reader, folder: Path) -> JsonObject:
        last = purge.last_seq(state)
        purge.build(source, state, _runs(state, last), folder)
        return {"seq": last, "id": machine.ledger_id(state), "machine": source.identity.machine}

    if url:
        purge.require_empty(url, client)
    made = _make(root, source, build)
    lines = [f"{root} has this ledger's entries up to #{made['seq']}, without the withdrawn text."]
    lines += filter(None, [client.read(lambda s: purge.still_written(source, s), quietly=True)])
    if not url:
        lines.append("The original is as it was. To move the fleet, repeat with --remote NEW_HUB.")
        return Answer(made, "\n".join(lines))
    try:
        purge.close(client, url)
        if client.read(purge.last_seq, quietly=True) != made["seq"]:  # Written to meanwhile.
            shutil.rmtree(root)
            made = _make(root, source, build)
        purge.publish(root, url)
    except LedgerError:
        shutil.rmtree(root, ignore_errors=True)  # So that the same command can be repeated.
        raise
    lines[0] = f"The new hub has all {made['seq']:,} entries, without the withdrawn text."
    lines.append(f"{root} is a copy of it, which you may delete. For each machine, this one too:")
    lines.append(f"  {client.read(machine.ended, quietly=True)}")
    return Answer(made, "\n".join(lines))


@operation(
    argument("DIR", PATH, dest="directory"),
    AT,
    option("--purge", "Make a successor without the withdrawn text.", dest="is_purge"),
    option("--remote URL", "With --purge: push it to this new hub, and close this ledger.", PATH),
    FRESH,
    local=True,
)
def fork(
    client: Client, directory: str, at: str | None, is_purge: bool, remote: str | None
) -> Answer:
    """Make a separate ledger with this one's history. It can never push over the original.

    Entries keep their seqs, times and actors, under a new id. Remotes, schedules and alerts are not
    copied. Without --purge, neither are keys or your own files, and side effects get new
    idempotency keys. In a fork of a fleet, place a seat on the fork's machine before you act as it.

    $ ledger fork --at 1 ~/what-if
    """
    if (at and is_purge) or (remote and not is_purge):
        raise usage("--purge takes every entry, so no --at, and only --purge takes --remote")
    root, source = Path(directory).expanduser().resolve(), client.replica
    _require_room(source, root)
    if is_purge:
        return _purge(client, root, remote and address(remote))
    made = _make(root, source, lambda state, to: _build(source, state, _last_entry(state, at), to))
    return Answer(
        made,
        f"{made['path']} is a ledger of its own, as this one was at #{made['seq']}. "
        "It has no remote.",
    )
