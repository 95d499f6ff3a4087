"""The write path, once the input is checked: queue, decide on the newest log, swap, and answer.

Where the swap is on this clone's own `main`, it follows at once, and nothing need be queued. Where
it is on the hub or on another machine, the intents wait in the outbox until the hub has their
entries. The hub's side is imported on demand, which keeps a local write fast.
"""

from collections.abc import Callable

from ledger.inputs.validate_intent import new_id
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.model.policy import Policy
from ledger.kernel.result import Result
from ledger.kernel.rules.signatures import OWN_ACTOR
from ledger.storage.index.index import Index
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Contents, Draft, no_contents
from ledger.storage.writer.write import commit, dry_run, with_lock
from ledger.sync import mode, overruled, remote_state, unconfirmed

Sign = Callable[[Intent], Intent]
LEFT_IN_OUTBOX = "It is in the outbox, and is being sent in the background."
_SUPPOSED_PARCELS = 50


class Submission:
    """One command's intents. `add` gives the answers that are final, and `wait` all the others."""

    def __init__(self, replica: Replica, *, pushed: bool = False, offline: bool = False) -> None:
        """With `pushed` every answer is the hub's. With `offline`, `queued` will do for one."""
        self._replica, self._pushed, self._offline = replica, pushed, offline
        self.awaited: list[str] = []
        """The ids whose answers must come from the hub."""
        self._duplicates: set[str] = set()
        self._queued: dict[str, Intent] = {}
        self._is_binding = False
        """Whether the last answers would have waited for the hub in a fleet."""
        if pushed:
            mode.require_hub(replica)

    def add(self, run: list[Intent], contents: Contents, *, is_last: bool = True) -> list[Result]:
        results = with_lock(self._replica, lambda: self._add(run, contents, is_last))
        if self._offline and is_last and results and mode.has_hub(self._replica):
            send_in_background(self._replica)
        return self._unless_replaced(results)

    def _unless_replaced(self, results: list[Result]) -> list[Result]:
        """A writer that was alone answers no change once it can learn that it was taken over."""
        is_binding, self._is_binding = self._is_binding, False
        if is_binding and unconfirmed.was_replaced(self._replica):
            self.awaited += [result.id for result in results]
            return []
        return results

    def _add(self, run: list[Intent], contents: Contents, is_last: bool) -> list[Result]:
        replica, run = self._replica, overruled.stamped(self._replica, run)
        if mode.has_newest_log(replica):
            results = commit(replica, lambda draft: draft.decide_all(run, contents), is_last)
            self._duplicates.update(result.id for result in results if result.duplicate)
            is_final = not self._must_wait(results)
            if is_final and mode.is_alone(replica) and not self._offline:
                self._is_binding = unconfirmed.would_bind(replica, results, grants_only=False)
        else:
            is_final = self._offline and not self.awaited and self._looks_acceptable(run)
            self._queue(run, contents)
            results = [Result.queued(intent, LEFT_IN_OUTBOX) for intent in run]
        overruled.warned(replica, run)
        if is_final:
            return results
        self.awaited += [result.id for result in results]
        return []

    def wait(self, seconds: float) -> list[Result]:
        """The awaited answers, each `queued` unless the hub has its entry within `seconds`."""
        from ledger.sync import receipts

        results = receipts.wait(self._replica, self.awaited, seconds, checked=self._queued)
        return [
            r._replace(duplicate=True, stale=()) if r.id in self._duplicates else r for r in results
        ]

    def _must_wait(self, results: list[Result]) -> bool:
        """Whether these answers must wait for the hub, or for earlier ones that do."""
        if self._pushed or self.awaited:
            return True
        return unconfirmed.binds_others(self._replica, results, grants_only=self._offline)

    def _looks_acceptable(self, run: list[Intent]) -> bool:
        """What this clone would reject is not answered from the outbox: the hub must say."""

        def decide(draft: Draft) -> bool:
            outbox = Outbox(self._replica.local)
            draft.suppose(outbox.intents() if len(outbox) <= _SUPPOSED_PARCELS else [])
            return all(result.accepted for result in draft.decide_all(run, no_contents))

        return dry_run(self._replica, decide)

    def _queue(self, run: list[Intent], contents: Contents) -> None:
        replica = self._replica
        if not (mode.any_writes(replica) or mode.has_hub(replica)):
            mode.require_writer(replica)
        known = [entry for each in run if (entry := replica.index.entry_by_id(each.id))]
        self._duplicates.update(entry.intent.id for entry in known)
        confirmed = remote_state.read(replica).confirmed_seq(replica.index)
        # Sent again, a rejection that is heard now would later pass for unheard.
        if sum(entry.seq <= confirmed for entry in known) < len(run):
            _queue_join(replica, run[0].principal)
            Outbox(replica.local).add(run, contents)
            self._queued |= {intent.id: intent for intent in run}

    def add_composed(
        self, compose: Callable[[Index], Intent | None], sign: Sign | None, seconds: float
    ) -> tuple[Intent | None, list[Result]]:
        """As `add`, for an intent that is made from the state, as if the outbox were decided.

        Nothing on this clone comes in between, unless it needs a signature: that may wait for a
        person, and so is made without the lock.
        """
        replica = self._replica

        def composed(draft: Draft) -> Intent | None:
            draft.suppose([] if mode.has_newest_log(replica) else Outbox(replica.local).intents())
            return compose(draft.state)

        def work() -> tuple[Intent | None, list[Result]]:
            intent = dry_run(replica, composed)
            return intent, self._add([intent], no_contents, True) if intent and not sign else []

        intent, results = with_lock(replica, work)
        if intent is None and not mode.has_newest_log(replica):
            from ledger.sync import receipts

            receipts.require_fresh(replica, seconds)  # "Nothing to do" needs the newest log.
            intent, results = with_lock(replica, work)
        if intent and sign:
            return intent, self.add([sign(intent)], no_contents)
        return intent, self._unless_replaced(results)


def send_in_background(replica: Replica) -> None:
    """Start a sync that nobody waits for, unless one is under way and another waits behind it."""
    from ledger.sync import freshness

    if not remote_state.back_off(replica):
        freshness.start_sync(str(replica.git_dir))


def join(replica: Replica, actor: str) -> Result | None:
    """Enter this clone into the fleet under its machine's name. None if it is there already.

    It makes one round with the hub, and does not wait for a pinned writer's answer.
    """

    def work() -> Result | Intent | None:
        if not mode.has_newest_log(replica):
            return _queue_join(replica, actor)
        intent = _join_intent(replica, actor)
        return commit(replica, lambda draft: draft.decide([intent]))[0] if intent else None

    if not isinstance(asked := with_lock(replica, work), Intent):
        return asked
    from ledger.sync import receipts

    return receipts.wait(replica, [asked.id], 0)[0]


def _join_intent(replica: Replica, actor: str) -> Intent | None:
    clone, name = replica.identity
    if clone in machine.clones(replica.index, name):
        return None
    actor = OWN_ACTOR if actor in Policy.read(replica.index).keys else actor  # It is unsigned.
    return Intent(new_id(), "ledger.join", actor, name, f"machine/{name}", {"clone": clone})


def _queue_join(replica: Replica, actor: str) -> Intent | None:
    """Put this clone's join ahead of all in the outbox, unless it waits there. Needs the lock."""
    if (intent := _join_intent(replica, actor)) is None:
        return None
    outbox = Outbox(replica.local)
    every = (each for _, _, intents in outbox.opened() for each in intents)
    waiting = next((each for each in every if each.asks_the_same(intent)), None)
    if waiting is None:
        outbox.add([intent], first=True)
    return waiting or intent
