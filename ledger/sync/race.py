"""The race for the hub, in any role: fetch, reconcile, decide what waits, and push until taken.

Where any machine writes, the hub's `main` is the compare-and-swap. A proposal that loses is dropped
whole, and its intents are decided again on the winner's log. No lock that a read or a checkpoint
needs is held on the network.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ledger.kernel.entry import Head
from ledger.kernel.errors import Damaged, LedgerError, Unsettled
from ledger.kernel.intent import Intent
from ledger.kernel.text import entries
from ledger.storage.git.refs import MAIN
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.outbox import parcel
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import Proposal, proposing
from ledger.storage.writer.write import with_lock
from ledger.sync import clocks, deliveries, freshness, inbox, mode, reconcile, remote_state
from ledger.sync.failures import Denied, PushRefused, RateLimited, Unreachable
from ledger.sync.reconcile import HubUnsound
from ledger.sync.remote import Remote

_ATTEMPTS = 8
_FETCH_SECONDS = 5
"""A push to an inbox does not move `main`, so a clone that keeps winning fetches this often."""


class _Offer(NamedTuple):
    """What one push brings the hub, where any machine writes."""

    proposal: Proposal
    decided: int
    is_partial: bool
    """More is waiting than one proposal takes."""
    posting: inbox.Posting | None
    refspecs: list[str]


def push_offer(hub: Remote, offer: _Offer) -> None:
    """Raises PushRefused if the hub's `main` did not move to it."""
    refusals = hub.push_each(offer.refspecs)
    if offer.posting:
        offer.posting.record(refusals.get(offer.posting.ref))
    if MAIN in refusals:
        raise refusals[MAIN]


class Race:
    """One round. Its public attributes say what it did, as `rounds.Round` describes them."""

    def __init__(
        self,
        replica: Replica,
        hub: Remote,
        watching: bool | None,
        for_write: Collection[str] | None,
        keep_hub: bool,
    ) -> None:
        self._replica, self._hub = replica, hub
        self._watching, self._for_write, self._keep_hub = watching, for_write, keep_hub
        self._tips: dict[str, str] = {}
        self._breach: Breach | None = None
        self.received = self.decided = self.rescued = self._missing = 0
        self.pushed = self._refuses_all = False
        self.settled: reconcile.Settled = []

    def _is_minimal(self) -> bool:
        return self._for_write is not None and mode.decides_on_hub(self._replica)

    def run(self) -> Head:
        """Returns the end of the log that the hub then holds."""
        replica = self._replica
        since_fetch = time.time() - (remote_state.read(replica).fetched_at or 0)
        is_recent = 0 <= since_fetch < _FETCH_SECONDS and not freshness.unconfirmed(replica.git_dir)
        if is_recent and self._is_minimal():
            self._tips = self._hub.fetched()
        else:
            self._fetch()
        head = self._push_until_taken()
        if self._missing:
            said = f"the hub had lost {entries(self._missing)} that it had confirmed"
            said += f". This clone has put them back, up to #{head.seq}."
            remote_state.update(replica, put_back=said)
            replica.reporter.notice(said)
        if not self._is_minimal():
            self._publish()
        return head

    def _fetch(self) -> None:
        replica = self._replica
        self._tips, fetched = fetch(replica, self._hub, self._keep_hub)
        self.received += fetched.received
        self.rescued += fetched.rescued
        self.settled += fetched.settled
        self._breach, self._missing = fetched.breach, max(self._missing, fetched.missing)
        if fetched.breach and (fetched.breach.lost or not mode.decides_on_hub(replica)):
            self._publish()
            raise HubUnsound(fetched.breach, any_writes=mode.any_writes(replica))

    def _publish(self) -> None:
        has_posted = self.pushed and mode.any_writes(self._replica)
        tips = self._hub.fetched() if has_posted else self._tips
        inbox.publish(self._replica, self._hub, tips, watching=self._watching)

    def _push_until_taken(self) -> Head:
        for losses in range(_ATTEMPTS):
            races, main = mode.decides_on_hub(self._replica), self._tips.get("main")
            try:
                return self._race(has_lost=losses > 0) if races else self._push_main()
            except (PushRefused, Unreachable) as failure:
                is_refusal = isinstance(failure, PushRefused)
                if isinstance(failure, Denied | RateLimited) or not (races or is_refusal):
                    raise
                # We lost a race, or only the answer to our push. The hub's log says which.
                self._fetch()
                is_race = isinstance(failure, PushRefused) and failure.lost_race
                is_race &= losses < _ATTEMPTS - 1  # A lock that outlives every try is no lost race.
                if not is_race and self._tips.get("main") == main:
                    # A clone that may move `main` can decide for us.
                    if races and is_refusal and not self._refuses_all:
                        with suppress(LedgerError):
                            self._publish()
                    raise
        raise Unsettled("the hub kept moving during this sync. Run it again.")

    def _position(self) -> tuple[str, Head]:
        return self._replica.read(lambda index: (index.commit or "", index.head), quietly=True)

    def _confirm(self, commit: str, head: Head, *, is_partial: bool = False) -> Head:
        self._tips["main"] = commit
        self.settled += reconcile.confirm(self._replica, commit, head, is_partial=is_partial)
        return head

    def _note_pushed(self, asked: freshness.Moment, commit: str) -> None:
        self.pushed = True
        freshness.note_success(str(self._replica.git_dir), asked, commit)

    def _push_main(self) -> Head:
        """With a pinned writer: decide here if this is it, and push what the hub lacks."""
        self.decided += _decide_as_writer(self._replica, self._tips)
        commit, head = self._position()
        if commit != self._tips.get("main"):
            asked = freshness.now()
            self._hub.push(commit)
            self._note_pushed(asked, commit)
        return self._confirm(commit, head)

    def _race(self, *, has_lost: bool) -> Head:
        """Where any machine writes: decide on the newest tip known, and try to move the hub on."""
        replica, (commit, head) = self._replica, self._position()
        if (
            self._is_minimal()
            and commit == self._tips.get("main")
            and not deliveries.first_undecided(replica)
        ):
            return self._confirm(commit, head)  # The winner has decided ours.
        try:
            while True:
                offer = with_lock(replica, lambda: self._prepare(has_lost))
                head = self._land(offer)
                if not offer.is_partial or self._hub.is_out_of_time:
                    return head
        except PushRefused as refusal:
            if not refusal.may_be_for_content:
                raise
            return self._land_one_by_one(refusal)

    def _land(self, offer: _Offer) -> Head:
        if (tip := offer.proposal.tip or "") == self._tips.get("main"):
            return self._confirm(tip, self._position()[1])
        asked = freshness.now()
        push_offer(self._hub, offer)
        self.decided += offer.decided
        head = with_lock(self._replica, lambda: self._adopt(offer))
        self._note_pushed(asked, tip)
        return head

    def _land_one_by_one(self, first: PushRefused) -> Head:
        """Let through all that the hub does not refuse, and log a rejection for what it does.

        An intent is given up only if the hub refuses it alone, and takes its rejection.
        """
        from ledger.sync import withdrawal

        replica = self._replica

        def land(intents: list[Intent]) -> Head:
            return self._land(with_lock(replica, lambda: self._prepare(False, only=intents)))

        try:
            inbox.post_heartbeat(replica, self._hub)
        except PushRefused:
            self._refuses_all = True
            raise first from None
        self._tips |= {b: tip for b, tip in self._hub.fetched().items() if b != "main"}
        while True:
            intents = deliveries.first_undecided(replica)
            try:
                head = land(intents)
            except PushRefused as refusal:
                if not (intents and refusal.may_be_for_content):
                    raise
                head = land(withdrawal.as_refused(replica, intents, refusal))
            if not intents or self._hub.is_out_of_time:
                return head

    def _prepare(self, has_lost: bool, only: list[Intent] | None = None) -> _Offer:
        """Heal the hub if need be, and decide our outbox and every inbox, all off `main`.

        After a loss our inbox goes in the same push, so that whoever wins next decides it too.
        """
        replica, tips = self._replica, self._tips
        with proposing(replica, clocks.ahead_of_fleet(replica)) as proposal:
            if self._breach:
                from ledger.storage.writer import heal

                heal.by_entry(replica, proposal, self._breach)
            start = proposal.state.head.seq
            if only is None:
                is_partial = deliveries.propose(replica, proposal, tips, self._for_write or ())
            elif is_partial := bool(only):
                deliveries.propose_one(replica, proposal, parcel(only))
            decided = proposal.state.head.seq - start
        posting, refspecs = inbox.Posting(replica, tips, None), [f"{proposal.tip}:{MAIN}"]
        is_posted = (has_lost and posting.has_parcels_to_add()) or posting.heartbeat_is_due()
        is_posted = is_posted or posting.presence_is_due(with_write=True)
        if proposal.tip == tips.get("main") or not is_posted:
            return _Offer(proposal, decided, is_partial, None, refspecs)
        refspecs.append(posting.refspec(parcels=None if has_lost else 0))
        return _Offer(proposal, decided, is_partial, posting, refspecs)

    def _adopt(self, offer: _Offer) -> Head:
        """Move to a proposal that the hub has taken. Needs the lock."""
        replica, tip = self._replica, offer.proposal.tip or ""
        # A heal is a merge, and a user's own commit that came in between needs one.
        if self._breach or not offer.proposal.adopt():
            reconcile.reconcile(replica, tip)
        if self._breach:
            replica.reporter.notice(reconcile.healed_hub(self._breach))
            self._breach = None
        return self._confirm(tip, replica.index.head, is_partial=offer.is_partial)


def fetch(
    replica: Replica, hub: Remote, keep_hub: bool = False
) -> tuple[dict[str, str], reconcile.Fetched]:
    """Fetch, take it in, and note whether this clone is then confirmed to hold all of the hub's."""
    git_dir, asked = str(replica.git_dir), freshness.now()
    try:
        tips = hub.fetch()
        fetched = reconcile.take_in(replica, tips, keep_hub=keep_hub)
    except LedgerError as error:
        # A write that was nearly out of time must not make the gate stop asking.
        freshness.note_failure(git_dir, asked, error, ask_again=True)
        raise
    if fetched.breach:
        freshness.note_failure(git_dir, asked, HubUnsound(fetched.breach))
    else:
        freshness.note_success(git_dir, asked, tips.get("main", ""))
    return tips, fetched


def _decide_as_writer(replica: Replica, tips: dict[str, str]) -> int:
    with replica.reading(quietly=True) as index:
        is_writer, epoch, commit = mode.is_pinned_here(replica), index.head.epoch, replica.commit
    if not is_writer:
        return 0
    if epoch > max(1, remote_state.read(replica).checked_epoch):
        require_sound_history(replica, commit)
        remote_state.update(replica, checked_epoch=epoch)
    return deliveries.commit_all(replica, tips)


def require_sound_history(replica: Replica, commit: str) -> None:
    """Verify the whole log, as a clone must before it becomes the writer."""
    if breach := replica.history_breach(commit):
        raise Damaged(f"{breach}\nThis clone cannot become the writer. Run `ledger verify`.")
