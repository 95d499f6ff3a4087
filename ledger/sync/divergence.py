"""Where the hub's log and ours part: compare them by hash, and give one of them up.

In a rescue, our diverged commits go to a `rescue/` branch, then their intents to the outbox, and
only then does `main` move. Every step can be repeated. But if the hub had confirmed our entries, as
before its restore from an older backup, both histories had final answers, and a person must choose.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ledger.kernel import layout, moments
from ledger.kernel.entry import Entry, Head
from ledger.kernel.errors import Fault, LedgerError
from ledger.kernel.intent import Intent
from ledger.kernel.rules import signatures
from ledger.kernel.rules.codes import OVERRULED
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.secrets import hidden_in
from ledger.kernel.text import entries, first_lines, one_line, shown
from ledger.storage.git import commit_message, history
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.refs import MAIN
from ledger.storage.index.index import Index
from ledger.storage.replica import catch_up, clock, user_files
from ledger.storage.replica.breach import Breach, Offence
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.soundness import Fork
from ledger.storage.writer import heal
from ledger.storage.writer.commit import proposing
from ledger.storage.writer.draft import Draft
from ledger.sync import overruled, remote_state
from ledger.sync.failures import HubDiverged

_LISTED = 10


class Comparison(NamedTuple):
    fork: Fork
    commit: str
    """The hub's tip if it is sound, and else its furthest sound commit."""
    head: Head
    has_ours: bool
    """That commit's log holds all of ours."""
    within_ours: bool
    breach: Breach | None


def compare(replica: Replica, tip: str) -> Comparison | None:
    """Verify the hub's `tip` and compare its log with ours. None if the hub holds no ledger.

    It needs the lock, and changes nothing.
    """
    theirs, fork = CommitTree.at(replica.objects, tip), replica.verifier().fork_of(tip)
    if fork is None:
        if theirs.files(layout.LOG):
            raise LedgerError(
                "the remote holds another ledger, or a rewritten history: it shares no entry with "
                "this one. Point this clone at its own remote: git remote set-url origin URL",
                code="other-ledger",
            )
        return None
    if history.merge_base(replica.git, tip, replica.commit) == replica.commit:
        fork = Fork(replica.commit, replica.index.head.seq)
    found = _verify_from(replica, fork, tip)
    last = theirs.last_entry() if found.breach else None
    if last and not replica.index.has(last.seq, last.sha256):
        # Commits of ours may be ancestors of a hub that has voided them. Go by the log instead.
        deeper = replica.verifier().fork_of(tip, within=theirs)
        if deeper and deeper.seq < fork.seq:
            return _verify_from(replica, deeper, tip)
    return found


def _verify_from(replica: Replica, fork: Fork, tip: str) -> Comparison:
    index, ours = replica.index, replica.index.head
    with index.trial():
        replica.verifier().go_back(fork)
        breach = replica.verifier().follow(tip)
        commit, head, has_ours = replica.commit, index.head, index.has(ours.seq, ours.sha256)
    return Comparison(fork, commit, head, has_ours, index.has(head.seq, head.sha256), breach)


def rescue(replica: Replica, hub: Comparison) -> int:
    """Returns how many entries are delivered again. Needs the lock."""
    index, ours = replica.index, replica.commit
    branch = catch_up.RESCUED + ours[:12]
    replica.refs.set(f"refs/heads/{branch}", ours)
    outbox, parcels = Outbox(replica.local), list(_parcels(index, hub.fork.seq))
    for parcel in reversed(parcels):
        outbox.add(parcel, replica.record, first=True)
    overruled.abandon(replica, index.entries("WHERE seq > ?", hub.fork.seq))
    target = _with_our_files(replica, hub.commit)
    for notice in user_files.check_out(replica, ours, target):
        replica.reporter.notice(notice)
    catch_up.leave_for(replica, *hub.fork, target)
    replica.refresh()
    count = sum(map(len, parcels))
    replica.reporter.notice(
        f"this clone's log had diverged from the hub's. Its own entries ({count}) are delivered "
        f"again, and their commits are kept on the branch {branch}."
    )
    return count


def _parcels(index: Index, after_seq: int) -> Iterator[list[Intent]]:
    entries = (e for e in index.entries("WHERE seq > ?", after_seq) if not e.receipt.duplicate_of)
    for _, run in groupby(entries, lambda entry: index.commit_of(entry.seq)):
        yield [_for_redelivery(entry, index) for entry in run]


def _for_redelivery(entry: Entry, index: Index) -> Intent:
    """Prepare an entry's intent for a second delivery.

    A rejection stays a rejection. An accepted intent gets a `basis`, since an equal version on
    another history is not the same fact. The ledger's own entries are never applied again, and
    only those that a person asked for get a `basis`, by which their rejection is reported.
    """
    intent, receipt = entry.intent, entry.receipt
    if not receipt.accepted:
        return entry.carry_rejection(intent)
    if intent.kind.startswith("ledger."):
        said = "this was the ledger's own entry, on a history that was overruled"
        intent = intent._replace(refused={"code": OVERRULED, "message": said})
        if intent.kind not in overruled.COMMANDS:
            return intent
    subjects = [intent.subject, *(c.subject for c in receipt.changes), *(intent.cites or ())]
    basis = {}
    for subject in subjects:
        if not subject.startswith("record/"):  # A record is the same on any history.
            last = index.last_change(subject, entry.seq)
            basis[subject] = last.intent.id if last else None
    return intent._replace(basis=basis)


def _with_our_files(replica: Replica, hub: str) -> str:
    """The hub's commit, or a child of it if the user had committed files of their own here."""
    theirs = CommitTree.at(replica.objects, hub)
    draft = Draft(replica)
    draft.tree = theirs
    heal.join(replica, draft, hub)
    if draft.tree.id == theirs.id:
        return hub
    who = commit_message.committer(replica.identity.machine, clock.now())
    text = "keep the files that were committed on a rescued history\n"
    commit = replica.objects.add_commit(draft.tree.id or "", [hub], text, who, who)
    replica.objects.flush()
    return commit


def require_nothing_lost(replica: Replica, hub: Comparison, tip: str) -> None:
    """Before a rescue: stop if it would give up entries that the hub had confirmed.

    It goes on where a person has already chosen: the hub has voided them, or decided them again.
    But a choice made elsewhere does not undo what was signed.
    """
    index, confirmed = replica.index, remote_state.once_held(replica, replica.index)
    if confirmed <= hub.fork.seq:
        return
    last, may_go_on = index.commit_of(confirmed), not _undoes_signatures(replica, hub, confirmed)
    if may_go_on and last and history.merge_base(replica.git, last, tip) == last:
        return
    ours = list(index.entries("WHERE seq > ? AND seq <= ?", hub.fork.seq, confirmed))
    with index.trial():
        replica.verifier().go_back(hub.fork)
        replica.verifier().follow(hub.commit)
        if may_go_on and all(
            index.entry_by_id(e.intent.id) or e.receipt.duplicate_of for e in ours
        ):
            return
        theirs = list(index.entries("WHERE seq > ?", hub.fork.seq))
    lines = [
        f"the hub has lost {entries(len(ours))} that it had confirmed, and holds others instead. "
        "Was it restored from a backup? This clone changes nothing until a person chooses.",
        f"After #{hub.fork.seq}, this clone has:",
        *_listed(ours),
        "and the hub has:",
        *_listed(theirs),
        "To carry on from the hub's history:    ledger sync --keep hub",
        "To carry on from this clone's history: ledger sync --keep ours",
        "Either way the other side's writes are decided again, and each conflict is reported.",
    ]
    remote_state.update(replica, diverged="\n".join(lines), diverged_after=hub.fork.seq)
    raise HubDiverged("\n".join(lines))


def _listed(side: Sequence[Entry]) -> list[str]:
    lines = [
        f"#{e.seq} {moments.minute(e.happened)}, {e.intent.actor} on {e.intent.machine}: "
        f"{e.receipt.status} {e.intent.kind} {e.intent.subject} "
        + shown(hidden_in(e.intent.subject, e.intent.data), 80)
        for e in side
    ]
    return [f"  {one_line(line, 300)}" for line in first_lines(lines, _LISTED)]


def overrule_hub(replica: Replica, tip: str) -> str:
    """Build a commit with our log that descends from `tip`, and voids the hub's own entries.

    So `main` still only moves forward. The clones that hold those entries deliver them again.
    """
    voids = sorted(c.id for c in history.walk(replica.git, tip, replica.commit))
    fault = Fault(MAIN, "the hub lost entries that it had confirmed, and a person put them back")
    with proposing(replica) as draft:
        heal.join(replica, draft, tip)
        heal.decide(replica, draft, Breach(tip, [Offence(tip, "the hub", fault)], voids))
        draft.commit(tip)
    return draft.tip or ""


def _undoes_signatures(replica: Replica, hub: Comparison, confirmed_seq: int) -> bool:
    """Whether the hub drops a signed change that it had confirmed, or has accepted since the fork
    what our keys would refuse. Needs the lock.

    A heal can void commits, and needs no signature. So a history that goes back to before an
    enrolment, or leaves a signed denial out, is sound by its own rules, and only we can tell.
    """
    index = replica.index
    ours = index.entries("WHERE seq > ? AND seq <= ?", hub.fork.seq, confirmed_seq)
    signed = [e.intent.id for e in ours if e.receipt.changes and signatures.signer(e)]
    if not signed:
        return False
    with index.trial():
        replica.verifier().go_back(hub.fork)
        replica.verifier().follow(hub.commit)
        theirs = {
            entry.intent.id: entry.intent
            for entry in index.entries("WHERE seq > ?", hub.fork.seq)
            if entry.receipt.accepted
        }
    if any(each not in theirs for each in signed):
        return True
    new = (intent for intent in theirs.values() if not _is_accepted(replica, intent.id))
    return any(signatures.check(intent, index, kind_named(intent.kind)) for intent in new)


def _is_accepted(replica: Replica, intent_id: str) -> bool:
    entry = replica.index.entry_by_id(intent_id)
    return entry is not None and entry.receipt.accepted
