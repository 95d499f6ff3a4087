"""The entries that change the ledger itself: a takeover, a handover and an upgrade.

Each is decided while its command runs, or not at all. None ever waits in an outbox.
"""

from collections.abc import Callable
from itertools import count

from ledger.kernel import moments, names
from ledger.kernel.errors import BadInput, LedgerError, NotFound, Unsettled, did_you_mean
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.result import Result
from ledger.kernel.rules.decide import too_new
from ledger.storage.git.refs import MAIN
from ledger.storage.replica import clock
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.replica import Replica
from ledger.storage.writer import heal
from ledger.storage.writer.commit import proposing
from ledger.storage.writer.draft import Draft
from ledger.storage.writer.write import commit, with_lock, write
from ledger.sync import freshness, inbox, mode, race, remote, remote_state, roster, rounds
from ledger.sync.failures import PushRefused, Unreachable
from ledger.sync.reconcile import HubUnsound
from ledger.sync.remote import Remote

_ATTEMPTS = 5


def take_over(replica: Replica, intent: Intent, *, force: bool, timeout: float) -> Result | None:
    """Make this clone the writer, once the entry is on the hub. None if it already was."""
    if not (intent.why or "").strip():
        raise BadInput('a takeover needs a reason: --why "…"')
    known_epoch, tip = replica.read(lambda index: (index.head.epoch, replica.commit))
    race.require_sound_history(replica, tip)
    if not mode.has_hub(replica):
        return with_lock(replica, lambda: _take_over_locally(replica, intent))
    hub = _patient_hub(replica, timeout)
    with rounds.exclusively(replica, hub):
        for attempts in count():
            breach = _catch_up(replica, hub, force)
            with replica.locked():
                if mode.is_pinned_here(replica):
                    break
                if attempts == _ATTEMPTS:
                    raise Unsettled("the hub kept moving: its writer is at work. Nothing changed.")
                _refuse_if_contested(replica, known_epoch, force)
                known_epoch = replica.index.head.epoch
                remote_state.update(replica, checked_epoch=known_epoch + 1)
                proposal = _propose(replica, intent, breach)
            _push_or_lose(hub, proposal)
    with replica.reading() as index:
        entry = index.entry_by_id(intent.id)
        return Result.of(entry, index) if entry else None


def _take_over_locally(replica: Replica, intent: Intent) -> Result | None:
    """Take over locally. With no remote, no other clone can contest it."""
    if mode.is_pinned_here(replica):
        return None
    (result,) = commit(replica, lambda draft: draft.decide([intent]))
    if not result.accepted:
        raise LedgerError(str(result.message), code=result.code)
    return result


def _catch_up(replica: Replica, hub: Remote, force: bool) -> Breach | None:
    """Push what the hub lacks. If the hub is unsound, the takeover will also heal it."""
    try:
        rounds.one_round(replica, hub)
    except HubUnsound as unsound:
        if unsound.breach.lost and not force:
            raise HubUnsound(unsound.breach, taking_over=True) from None
        return unsound.breach
    return None


def _refuse_if_contested(replica: Replica, known_epoch: int, force: bool) -> None:
    index = replica.index
    writer, subject = machine.writer(index), index.get(names.WRITER)
    change = index.entry(subject.seq) if subject else None
    age = clock.age(change.now) if change else remote_state.SILENCE_SECONDS
    if not writer.is_any and writer.epoch > known_epoch and age < remote_state.SILENCE_SECONDS:
        raise LedgerError(
            f"{writer.machine} has just become the writer, in epoch {writer.epoch}. "
            "This clone follows it. See `ledger fleet`.",
            code="taken",
        )
    seen = roster.sightings(replica).get(writer.clone)
    if seen and seen.silence < remote_state.SILENCE_SECONDS and not force:
        raise LedgerError(
            f"the writer, {writer.machine}, was seen {moments.span(seen.silence)} ago. If it is "
            f"alive, run there: ledger handover {replica.identity.machine}\n"
            "If you know that it is gone, repeat this with --force.",
            code="writer-alive",
        )


def _propose(replica: Replica, intent: Intent, breach: Breach | None) -> str:
    """Build the takeover commit without moving `main`. If its push succeeds, we fetch it as any
    other.
    """
    with proposing(replica) as draft:
        (result,) = draft.decide([intent])
        if not result.accepted:
            raise LedgerError(str(result.message), code=result.code)
        draft.commit()
        if breach:
            heal.by_entry(replica, draft, breach)
    return draft.tip or ""


def hand_over(
    replica: Replica, intent: Intent, sign: Callable[[Intent], Intent], timeout: float
) -> Result | None:
    """`intent.data` names the machine, or one of its clones by id, or says `any`.

    It is signed here, once the hub has told which clone that is. None if any machine is to write,
    and does already.
    """
    hub, to_any = _patient_hub(replica, timeout), bool(intent.data.get(machine.ANY))
    with rounds.exclusively(replica, hub):
        rounds.one_round(replica, hub)
    if mode.any_writes(replica) and to_any:
        return None
    if not mode.any_writes(replica):
        mode.require_writer(replica)
    if not to_any:
        data = with_lock(replica, lambda: _successor(replica, intent.data["machine"]))
        intent = intent._replace(data=data)
    if objection := replica.read(lambda state: too_new(intent, state.head.v)):
        raise LedgerError(objection.message, code=objection.code)
    intent = sign(intent)  # It may wait for a person, so no lock is held.
    with rounds.exclusively(replica, _patient_hub(replica, timeout)):
        freshness.forget_role(str(replica.git_dir))
        return _decide_now(replica, hub, intent)


def upgrade(replica: Replica, intent: Intent, timeout: float) -> Result:
    """Raise the revision: on any machine where any writes, and else on the pinned writer."""
    if not mode.any_writes(replica):
        return _decide_as_writer(replica, intent)
    hub = _patient_hub(replica, timeout)
    with rounds.exclusively(replica, hub):
        return _decide_now(replica, hub, intent)


def _patient_hub(replica: Replica, timeout: float) -> Remote:
    return remote.hub(replica).allow_silence(timeout, replica.reporter.progress)


def _decide_as_writer(replica: Replica, intent: Intent) -> Result:
    def decide(draft: Draft) -> Result:
        mode.require_writer(replica)
        return draft.decide([intent])[0]

    mode.require_writer(replica)
    return write(replica, decide)


def _decide_now(replica: Replica, hub: Remote, intent: Intent) -> Result:
    """Where any machine writes, by winning the hub, as any write does. Needs the sync lock."""

    def propose() -> tuple[Result, str]:
        if not mode.any_writes(replica):
            pinned = machine.writer(replica.index).machine
            raise LedgerError(f"{pinned} has just become the writer.", code="taken")
        with proposing(replica) as draft:
            (result,) = draft.decide([intent])
        return result, draft.tip or ""

    if not mode.any_writes(replica):
        result = _decide_as_writer(replica, intent)
        rounds.one_round(replica, hub)
        return result
    for _ in range(_ATTEMPTS):
        result, proposal = with_lock(replica, propose)
        _push_or_lose(hub, proposal)
        rounds.one_round(replica, hub)
        if replica.read(lambda index: index.entry_by_id(intent.id), quietly=True):
            return result
    raise Unsettled("the hub kept moving. Nothing changed; run it again.")


def _push_or_lose(hub: Remote, proposal: str) -> None:
    try:
        hub.push(proposal)
    except (PushRefused, Unreachable):  # We lost a race, or only the reply was lost.
        if hub.tips().get(MAIN) == hub.fetched().get("main"):
            raise


def _successor(replica: Replica, target: str) -> dict[str, str]:
    own, own_name = replica.identity
    known = roster.machines(replica) | {own: own_name}
    clones = [clone for clone, name in known.items() if target in (clone, name)]
    if mode.any_writes(replica) and own in clones:
        return {"machine": own_name, "clone": own}
    if not clones:
        raise NotFound(
            f"the hub knows no machine {target}{did_you_mean(target, known.values())}. "
            "Run `ledger sync` there first."
        )
    if clones == [machine.writer(replica.index).clone]:
        raise LedgerError(f"{target} is the writer already.", code="exists")
    # A machine that was restored leaves a dead clone of its name behind.
    seen = roster.sightings(replica)
    alive = [c for c in clones if c in seen and seen[c].silence < remote_state.SILENCE_SECONDS]
    if len(clones) > 1 and (len(alive) != 1 or replica.identity.clone in clones):
        raise BadInput(f"{target} has several clones. Name one by its id, from `ledger fleet`.")
    (chosen,) = alive if len(clones) > 1 else clones
    decides_up_to = inbox.others(replica).get(chosen, {}).get("v")
    if isinstance(decides_up_to, int) and decides_up_to < replica.index.head.v:
        raise LedgerError(
            f"{known[chosen]} runs an older release, which could decide nothing on this ledger. "
            "Install this release there, and run `ledger sync`. Nothing was written.",
            code="machines-behind",
        )
    return {"machine": known[chosen], "clone": chosen}
