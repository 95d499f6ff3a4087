"""How a session stands with the ledger: everything for the ruling that only the log can say."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from ledger.features.facts.values import Values
from ledger.features.plan import model as task
from ledger.gate import allowances, edit_guard, folders, rows, snapshots
from ledger.gate.contexts import Context
from ledger.gate.ruling import HOLD, MOVED, STALE, Cause, Standing
from ledger.gate.snapshots import Caller, Snapshot
from ledger.gate.unread import Item, Unread, consult, subjects_of
from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, machine, project
from ledger.kernel.model.policy import Policy
from ledger.storage.git.refs import MAIN
from ledger.storage.index.index import Index
from ledger.storage.replica import cutover_list, location
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.sync import pending_replies, presence

T = TypeVar("T")
_LIFETIME_SECONDS = 300
_MOST_ROWS = 100
_ENDS_WORK = ("task.release", "task.block", "task.drop")


def seat_of(caller: Caller) -> str | None:
    named = caller.actor or os.environ.get("LEDGER_SEAT") or location.remembered("actor")
    return names.name(named, "actor") if named else None


def has_own_name(caller: Caller) -> bool:
    return bool(caller.actor or os.environ.get("LEDGER_SEAT") or location.is_in_a_set_folder())


def unwired(replica: Replica, caller: Caller) -> str | None:
    """What to tell an agent that would pass for the operator, as after its folder was renamed."""
    if has_own_name(caller) or not (default := seat_of(caller)):
        return None
    here = machine.on_machine(replica.identity.machine)
    if not replica.read(lambda s: s.count(here) and not s.get(f"seat/{default}"), quietly=True):
        return None
    return (
        f"No seat is wired to {os.getcwd()}, so you would act as {default}, which you are not. "
        "Write nothing to the ledger. Ask the operator to run `ledger setup HOST DIR --as SEAT`, "
        "and to restart you."
    )


def snapshot(caller: Caller, faults: list[str]) -> Snapshot:
    """Work it out and save it. What goes wrong without ending the work is added to `faults`."""
    with closing(Replica(location.find(caller.ledger))) as replica:
        stray, known = unwired(replica, caller), len(faults)
        seat = None if stray else seat_of(caller)
        context = seat and Context(replica.local, seat, caller.session, caller.parent)
        wired = replica.read(lambda s: folders.of(replica, s, seat, caller.cwd), quietly=True)
        # The sources first, and the outbox before the log, so that no change falls between.
        sources = snapshots.look_at(map(str, _sources(replica, seat)))
        main, queued = replica.refs.read(MAIN), Outbox(replica.local).intents()

        def work_out(state: Index) -> Snapshot:
            with closing(Values.up_to(state, str(replica.local))) as values:
                faults.extend(filter(None, [values.fault]))
            waiting = [each for each in queued if not state.entry_by_id(each.id)]
            stops = [Cause(HOLD, "ledger/wiring", stray)] if stray else list(_holds(state, None))
            standing, items = Standing(None, stops), list[Item]()
            if context:
                standing, items = _of_session(replica, state, context, faults)
                standing = standing._replace(
                    stops=[
                        *_holds(state, seat),
                        *_stops(state, context.seat, replica.identity.machine),
                    ],
                    stale=list(stale_tasks(state, context.seat, waiting)),
                    projects=project.of_seat(state, context.seat),
                    allowances=allowances.in_force(replica, state, context.seat, wired, waiting),
                )
            guarded = sorted(set(map(snapshots.folded, edit_guard.guarded(replica, state, seat))))
            is_lasting = state.commit == main and len(faults) == known
            is_lasting &= not any(row["relied"] for row in standing.news)
            return Snapshot(
                *(str(replica.root), standing, max((item.id for item in items), default=0)),
                *(len(items) - len(standing.news), wired, guarded),
                *(Policy.read(state).lease_seconds, values.fault is None, sources),
                (time.time(), time.time() + _LIFETIME_SECONDS * is_lasting),
            )

        made = replica.read(work_out, quietly=True)
    if context:
        with suppress(OSError):
            os.utime(context.newest() or context.file)  # It is in use.
        made.sources.update(snapshots.look_at(map(str, (context.file, context.spare))))
    snapshots.save(caller, made)
    return made


def _sources(replica: Replica, seat: str | None) -> Iterator[Path]:
    yield from (replica.git_dir / name for name in (MAIN, "packed-refs"))
    yield from (location.uses_file(), cutover_list.list_file(replica), allowances.file(replica))
    yield from (replica.local / name for name in ("outbox", "clone.json"))
    if seat:
        yield pending_replies.rejections_folder(replica, seat)


def _of_session(
    replica: Replica, state: Index, context: Context, faults: list[str]
) -> tuple[Standing, list[Item]]:
    """Its news, and all the items that this stands for."""

    def look(unread: Unread) -> tuple[list[Item], str | None, str | None]:
        return unread.items(), unread.outage_told(), unread.fault

    try:
        items, outage, fault = consult(replica, state, context, look)
    except sqlite3.Error:  # That is the ledger's index, which its own reader mends.
        raise
    except Exception as error:
        faults.append(f"its news cannot be worked out: {error}")
        return Standing(context.seat), []
    faults.extend(filter(None, [fault]))
    presence.note_news(str(replica.local), context.seat, subjects_of(items), {})
    numbers = [
        f"{names.name_of(item.row['subject'])}={old}"
        for item in items
        if names.type_of(item.row["subject"]) == "fact"
        for old in item.old or ()
        if old.replace(".", "", 1).isdecimal() and len(old.replace(".", "")) >= 3
    ]
    due = [item for item in items if item.row["relied"] or not item.told]
    if len(due) > _MOST_ROWS:  # Whatever is left out, what stops it is not.
        due.sort(key=lambda item: not item.row["relied"])
    news = [{k: item.row[k] for k in ("subject", "text", "relied")} for item in due[:_MOST_ROWS]]
    return Standing(context.seat, news=news, unread_numbers=numbers, outage_told=outage), due


def _holds(state: Index, seat: str | None) -> Iterator[Cause]:
    if ended := machine.ended(state):
        yield Cause(HOLD, names.SUCCESSOR, f"Wait for the operator: {ended}")
    if state.count("hold:open"):
        from ledger.features.holds import extensions, model

        for each in model.on_seat(state, seat):
            yield Cause(HOLD, each.subject, f"{extensions.in_words(each)}\n{extensions.ADVICE}")


def _stops(state: Index, seat: str, here: str) -> Iterator[Cause]:
    if (placed := state.get(f"seat/{seat}")) is None:
        return
    home = placed.fields.get("machine")
    if placed.fields.get("retired"):
        how = "is retired"
    elif home != here and machine.clones(state, str(home)) and machine.is_fleet(state):
        how = f"now works on {home}, and this is {here}"
    else:
        return
    by = rows.source(state.entry(placed.seq))
    again = f'ledger seat place {seat} {here} --expect {placed.version} --why "…"'
    yield Cause(MOVED, placed.subject, (f"{seat} {how}.{by}", again))


def stale_tasks(state: Index, seat: str, waiting: Sequence[Intent]) -> Iterator[Cause]:
    """Those that it has in progress, as they will be once this clone's outbox is decided."""
    for held in state.tagged(task.held_by(seat)):
        own = [each for each in waiting if each.subject == held.subject]
        is_put_down = any(each.kind in _ENDS_WORK and _may_hold(each, seat) for each in own)
        if held.fields["status"] == task.IN_PROGRESS and not is_put_down:
            cited = _replanned(held.fields.get("cites", {}), own)
            # A queued replan may cite a version that is itself still queued.
            cited = {k: min(v, it.version) for k, v in cited.items() if (it := state.get(k))}
            if moved := cites.moved(state, cited):
                told = {each: rows.of_move(state, each, cited[each]) for each in moved[:10]}
                yield Cause(STALE, held.subject, told)


def _may_hold(intent: Intent, seat: str) -> bool:
    has_reason = intent.kind == "task.release" or bool((intent.why or "").strip())
    return has_reason and (intent.principal == seat or intent.expect is not None)


def _replanned(cited: dict[str, int], intents: Iterable[Intent]) -> dict[str, int]:
    for each in intents:
        if each.kind == "task.replan" and (each.why or "").strip():
            dropped = set(map(names.fold, each.data.get("drop", ())))
            cited = {k: v for k, v in (cited | (each.cites or {})).items() if k not in dropped}
    return cited


def values_anew(root: str) -> Values:
    with closing(Replica(Path(root))) as replica:
        return replica.read(lambda s: Values.up_to(s, str(replica.local), anew=True), quietly=True)


def note_told(caller: Caller, last_news: int) -> None:
    _in_context(caller, lambda unread: unread.mark_told(last_news))


def note_outage(caller: Caller, outage: str) -> bool:
    """Returns whether it will be remembered."""

    def note(unread: Unread) -> bool:
        unread.mark_outage_told(outage)
        return unread.fault is None

    return bool(_in_context(caller, note))


def _in_context(caller: Caller, work: Callable[[Unread], T]) -> T | None:
    if (seat := seat_of(caller)) is None:
        return None
    with closing(Replica(location.find(caller.ledger))) as replica:
        context = Context(replica.local, seat, caller.session, caller.parent)
        return replica.read(lambda state: consult(replica, state, context, work), quietly=True)
