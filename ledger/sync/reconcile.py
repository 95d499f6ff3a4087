"""Take in what was fetched: bring this clone and the hub to one log, and clear the outbox.

Sync merges, and never rebases.
"""

import time
from typing import TYPE_CHECKING, NamedTuple

from ledger.kernel.entry import Head
from ledger.kernel.errors import Damaged
from ledger.kernel.intent import Intent
from ledger.kernel.model import violation
from ledger.kernel.result import Result
from ledger.kernel.rules.codes import HUB_REFUSED
from ledger.storage.git import history
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import drafting, require_decidable
from ledger.storage.writer.write import with_lock
from ledger.sync import mode, overruled, pending_replies, remote_state

if TYPE_CHECKING:
    from ledger.sync.divergence import Comparison

_FEW_COMMITS = 20
_MERGE = "merge the hub's commits\n"
Settled = list[tuple[Intent, Result]]


class Outcome(NamedTuple):
    rescued: int = 0
    breach: Breach | None = None
    """The hub is unsound, and this clone may not heal it."""


class HubUnsound(Damaged):
    code = "hub-unsound"

    def __init__(
        self, breach: Breach, *, taking_over: bool = False, any_writes: bool = False
    ) -> None:
        way_out = "The writer heals the hub at its next sync; if the writer is gone, take over."
        if any_writes and breach.lost:
            way_out = (
                f"Entry {breach.lost.seq} has no sound copy here. A clone that has it heals the "
                'hub at its next sync. If none has: ledger takeover --force --why "…", and then '
                "ledger handover --any"
            )
        if taking_over and breach.lost:
            way_out = (
                f"Entry {breach.lost.seq} has no sound copy here. Take over from a clone that has "
                "it or, to go on without it, repeat this with --force."
            )
        super().__init__(f"the hub's main is not sound: {breach}. We keep our own copy. {way_out}")
        self.breach = breach


def reconcile(replica: Replica, tip: str | None, *, keep_hub: bool = False) -> Outcome:
    """Afterwards our `main` descends from `tip`, unless there is a breach. Needs the lock.

    Only with `keep_hub` does it give up entries that the hub had confirmed.
    """
    if tip is None or tip == replica.commit:
        return Outcome()
    is_ahead = _is_just_ahead(replica, tip)
    shared = replica.commit if is_ahead else history.merge_base(replica.git, tip, replica.commit)
    if shared == replica.commit and _fast_forward(replica, tip):
        return Outcome()
    if shared == tip and not violation.is_void(replica.index, tip):  # The hub is simply behind.
        return Outcome()
    from ledger.sync import divergence

    found = divergence.compare(replica, tip)
    if found is None:
        _merge(replica, tip, theirs=False)
        return Outcome()
    rescued = 0
    if not (found.has_ours or found.within_ours):
        if not keep_hub:
            divergence.require_nothing_lost(replica, found, tip)
        rescued = divergence.rescue(replica, found)
    else:
        _take_in(replica, found)
    if breach := found.breach:
        # A later epoch on the hub is its writer's to heal, whatever we have voided here.
        overtaken = breach.lost is not None and breach.lost.epoch > replica.index.head.epoch
        if overtaken or not (shared == tip or _heal_hub(replica, breach)):
            return Outcome(rescued, breach)
    return Outcome(rescued)


def _is_just_ahead(replica: Replica, tip: str) -> bool:
    """Whether a few loose commits lead from ours to `tip`. That is usual, and needs no git."""
    for _ in range(_FEW_COMMITS):
        if not (replica.objects.is_loose(tip) and (parents := replica.objects.commit(tip).parents)):
            break
        if (tip := parents[0]) == replica.commit:
            return True
    return False


def _take_in(replica: Replica, found: "Comparison") -> None:
    shared = history.merge_base(replica.git, found.commit, replica.commit)
    if shared == found.commit:
        return
    if shared != replica.commit or not _fast_forward(replica, found.commit):
        _merge(replica, found.commit, theirs=not found.within_ours)


class _NotSound(Exception):
    pass


def _fast_forward(replica: Replica, tip: str) -> bool:
    """Move to `tip`, which descends from our commit, if it is sound. Needs the lock."""
    try:
        with drafting(replica, user_files=True) as draft:
            if replica.verifier().follow(tip):
                raise _NotSound
            draft.tip = tip
    except _NotSound:
        return False
    replica.refresh()
    return True


def _merge(replica: Replica, other: str, *, theirs: bool) -> None:
    """All protected paths come whole from the side with the longer log: `theirs`, or ours."""
    from ledger.storage.writer import heal

    with drafting(replica, user_files=True) as draft:
        start = draft.tip
        if theirs:
            draft.tree = CommitTree.at(replica.objects, other)
        heal.join(replica, draft, other)
        draft.commit_as_is(_MERGE, [other])
        replica.objects.flush()
        replica.index.move_to(start)
        if breach := replica.verifier().follow(draft.tip or ""):
            raise HubUnsound(breach)
    replica.refresh()


def healed_hub(breach: Breach) -> str:
    return f"healed the hub: {breach}. No fact changed, and no entry was lost."


def _heal_hub(replica: Replica, breach: Breach) -> bool:
    from ledger.storage.writer import heal

    if not mode.is_pinned_here(replica):
        return False
    require_decidable(replica)
    with drafting(replica, user_files=True) as draft:
        heal.by_entry(replica, draft, breach)
    replica.reporter.notice(healed_hub(breach))
    replica.refresh()
    return True


class Fetched(NamedTuple):
    received: int
    rescued: int
    breach: Breach | None
    """The hub is unsound, and no pinned writer here has healed it."""
    missing: int
    """Entries that the hub had confirmed, and lacks now. A push puts them back."""
    settled: Settled


def take_in(replica: Replica, tips: dict[str, str], *, keep_hub: bool = False) -> Fetched:
    """Check what was fetched, and move to it. See `reconcile` for `keep_hub`."""
    from ledger.sync import roster

    def work() -> Fetched:
        tip, before = tips.get("main"), replica.index.head.seq
        rescued, breach = reconcile(replica, tip, keep_hub=keep_hub)
        index = replica.index
        if replica.checked_out() != replica.commit:  # A refresh was left unfinished.
            replica.refresh(leave_edits=True)
        roster.observe(replica, tips, before)
        received = max(0, index.head.seq - before + rescued)
        if breach:
            return Fetched(received, rescued, breach, 0, [])
        held = _sound_head(replica, tip)
        if held is None:
            return Fetched(received, rescued, None, 0, [])
        if missing := max(0, remote_state.once_held(replica, index) - held.seq):
            return Fetched(received, rescued, None, missing, [])
        return Fetched(received, rescued, None, 0, _confirm(replica, held))

    return with_lock(replica, work)


def _sound_head(replica: Replica, tip: str | None) -> Head | None:
    """Where the hub's log ends, if that is within ours."""
    if tip == replica.commit:
        return replica.index.head
    last = CommitTree.at(replica.objects, tip).last_entry()
    if last is None:
        return Head()
    return last.head if replica.index.has(last.seq, last.sha256) else None


def confirm(replica: Replica, commit: str, head: Head, *, is_partial: bool = False) -> Settled:
    """Note that the hub holds `commit`, whose log ends at `head`. `is_partial`: more follows."""
    return _confirm(replica, head, is_partial, commit=commit, confirmed_at=time.time())


def _confirm(
    replica: Replica, head: Head, is_partial: bool = False, **more: str | float
) -> Settled:
    # In this order, or a command could hear its rejection before that is posted as unheard.
    settled = _settle_outbox(replica, head.seq, is_partial)
    known = {"seq": head.seq, "sha256": head.sha256, "diverged": None, **more}
    if not known.items() <= remote_state.read(replica)._asdict().items():
        remote_state.update(replica, **known)
    return settled


def _settle_outbox(replica: Replica, confirmed_seq: int, is_partial: bool) -> Settled:
    """Remove from the outbox the intents whose receipts are on the hub. Returns their results."""
    outbox = Outbox(replica.local)
    if not outbox:
        return []
    results: dict[str, Result] = {}

    def is_settled(intent: Intent) -> bool:
        entry = replica.index.entry_by_id(intent.id)
        if entry is None or entry.seq > confirmed_seq:
            return False
        results[intent.id] = Result.of(entry, replica.index)
        overruled.queue_report(replica, intent, entry)
        is_news = not intent.refused or intent.refused["code"] == HUB_REFUSED
        if is_news and not entry.receipt.accepted:
            pending_replies.post_rejection(replica, intent.principal, entry.seq)
        return True

    with replica.locked():
        return [
            (intent, results[intent.id]) for intent in outbox.remove(is_settled, leading=is_partial)
        ]
