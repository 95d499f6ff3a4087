"""Commit a draft by moving `main` to it: at once, or when the hub has taken it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ledger.kernel import moments, views
from ledger.kernel.entry import REVISION, Entry
from ledger.kernel.errors import Damaged
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.rules.codes import CLOSED
from ledger.kernel.rules.decide import settle
from ledger.storage.git.refs import MAIN
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft


def require_decidable(replica: Replica) -> None:
    """Refuse to decide on a ledger of a later revision, or on one that is closed."""
    if (revision := replica.index.head.v) > REVISION:
        raise Damaged(
            f"this ledger is at revision {revision}, and this release decides only up to "
            f"{REVISION}. Upgrade git-ledger on this machine. Reading still works.",
            code="upgrade",
        )
    if ended := machine.ended(replica.index):
        raise Damaged(ended, code=CLOSED)


@contextmanager
def drafting(replica: Replica, *, user_files: bool = False) -> Iterator[Draft]:
    """Yield a draft, and move `main` to it if the block raises nothing. Needs the lock.

    With `user_files`, the draft may change the user's own files, which are then checked out.
    """
    main = replica.breach.tip if replica.breach else replica.index.commit
    committed = False
    try:
        with replica.index.trial() as trial:
            draft = Draft(replica)
            start = draft.tip
            yield draft
            draft.commit()
            if draft.tip and draft.tip != start:
                _move_main(replica, main, draft.tip, user_files)
                committed = True
                trial.keep()
    except sqlite3.Error:
        # The entries are safe on main, and the next command brings the index up to them.
        if not committed:
            raise
    finally:
        if not committed:  # What was committed is about to be read again, for the work tree.
            replica.objects.discard()


class Proposal(Draft):
    """A draft for the hub. It keeps its entries, so that adopting it decides nothing again."""

    def __init__(self, replica: Replica, ahead_seconds: float = 0) -> None:
        """`ahead_seconds` is how far this clock may be ahead, if it was measured as too fast."""
        super().__init__(replica)
        self._base, self._ahead_seconds = self.tip, ahead_seconds
        self.commits: list[tuple[str, list[Entry]]] = []

    def _clock_for(self, unit: Sequence[Intent]) -> str:
        """The fleet's time where ours would expire something that the fleet's would not."""
        ours = super()._clock_for(unit)
        if not (self._ahead_seconds and unit):
            return ours

        def outcome(now: str) -> list[object]:
            with self.state.trial():
                receipts = (entry.receipt for entry in settle(unit, self.state, now))
                return [(r.code, [(c.subject, c.unset) for c in r.changes]) for r in receipts]

        theirs = moments.after(ours, -self._ahead_seconds)
        return ours if outcome(ours) == outcome(theirs) else theirs

    def commit(self, *other_parents: str, all_views: bool = False) -> None:
        run = self._entries
        super().commit(*other_parents, all_views=all_views)
        if run:
            self.commits.append((self.tip or "", run))

    def adopt(self) -> bool:
        """Move `main` to it, unless that has left the proposal's base. Needs the lock."""
        if self._replica.commit != self._base:
            return False
        with drafting(self._replica) as draft:
            for commit, run in self.commits:
                for entry in run:
                    draft.state.append(entry)
                draft.state.record_commit(run[-1].seq, commit)
            # The index keeps rendered rows, and lost these with the proposal's transaction.
            changes = (c for _, run in self.commits for e in run for c in e.receipt.changes)
            views.affected(draft.state, changes)
            draft.tip = self.tip
            draft.state.move_to(self.tip)
        self._replica.refresh()
        return True


@contextmanager
def proposing(replica: Replica, ahead_seconds: float = 0) -> Iterator[Proposal]:
    """Yield a draft whose commits are stored, and stay off `main` and every read. Needs the lock.

    Push its `tip`. Once the hub has that, adopt it, or fetch it as any other clone's commit.
    """
    require_decidable(replica)
    with replica.index.trial():
        proposal = Proposal(replica, ahead_seconds)
        yield proposal
        proposal.commit()
        replica.objects.flush()


def _move_main(replica: Replica, main: str | None, commit: str, user_files: bool) -> None:
    replica.objects.flush()
    if user_files:
        from ledger.storage.replica.user_files import check_out

        for notice in check_out(replica, main or replica.checked_out(), commit):
            replica.reporter.notice(notice)
    replica.refs.advance(main or replica.refs.read(MAIN), commit, f"#{replica.index.head.seq}")
    replica.breach = None
