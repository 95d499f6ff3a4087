"""Firing wakes. How a seat is woken is this clone's own setting, and never comes from the log."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ledger.alerts import alerts
from ledger.features.effects import model, perform
from ledger.features.effects.model import FAILED, Effect, Wake
from ledger.kernel import moments, names
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import machine
from ledger.kernel.state import State
from ledger.kernel.text import Words, one_line
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.service.process import Capture, Outcome
from ledger.storage.git import files
from ledger.storage.replica import agent, clock
from ledger.storage.replica.replica import Replica
from ledger.sync import inbox, remote_state

_WAKE_SECONDS = 30
_FIRST_RETRY_SECONDS = 60
_SCHEDULED_ATTEMPTS = 8
_STAND_IN_SECONDS = 300
"""How long a seat's own machine has to fire a wake, before another that has a command for it."""
_STAND_IN = "ledger"
"""The actor of such a firing. The seat itself cannot act from another machine."""
_BEFORE_ENTER_SECONDS = 0.2
"""An agent's prompt takes an Enter that comes with the text for part of a paste."""


class Firing(NamedTuple):
    name: str
    seat: str
    status: str
    """`fired`, `failed`, or `queued` while the writer has not answered."""
    message: str | None = None


def routes(replica: Replica) -> JsonObject:
    """Return how each seat is woken: `{"command"}`, or `{"tmux", "socket", "program"}`."""
    return files.read_json(replica.local / remote_state.WAKE_ROUTES)


def set_route(replica: Replica, name: str, route: JsonObject | None) -> None:
    replica.change_setting(remote_state.WAKE_ROUTES, name, route)
    alerts.tell_others(replica)


def due_here(client: Client, state: State) -> list[Wake]:
    here, now = client.machine, clock.now()
    due = [each for each in model.waiting_wakes(state) if each.is_due(state, now)]
    if not due:
        return []

    beats, own = inbox.stand_ins(client.replica), routes(client.replica)
    if beats is None:
        return [each for each in due if machine.machine_of(state, each.seat) == here]

    def is_ours(each: Wake) -> bool:
        home = machine.machine_of(state, each.seat)
        able = {beat["machine"] for beat in beats if inbox.lists(beat, "wakes", each.seat)}
        if each.seat not in own:  # With no route anywhere, its own machine says so.
            return home == here and not able
        if home == here:
            return True
        # A pane here is what the seat left behind when it moved.
        is_late = clock.age(_due_since(state, each)) > _STAND_IN_SECONDS
        return "command" in own[each.seat] and (home not in able or is_late)

    return list(filter(is_ours, due))


def _due_since(state: State, each: Wake) -> str:
    watched = state.get(each.when or "")
    change = state.entry(watched.seq) if watched else None
    return each.at or (change.now if change else clock.now())


def fire_due(client: Client, delivery: Delivery, *, scheduled: bool = False) -> Iterator[Firing]:
    """Fire the wakes that are due here.

    A `scheduled` pass tries a failed wake again after ever longer pauses, and then gives up.
    """
    if not scheduled:
        client.keep_fresh()
    for each in client.read(lambda state: due_here(client, state), quietly=True):
        last = client.read(partial(Effect.find, name=_effect_name(each)), quietly=True)
        if scheduled and last and not _may_try_again(last):
            continue
        try:
            home = client.read(partial(_home, each), quietly=True)
            actor = each.seat if home == client.machine else _STAND_IN
            firing = _fire(client.using(actor=actor), each, delivery)
        except LedgerError as error:
            status = "queued" if error.exit_status == 4 else "failed"
            firing = Firing(each.name, each.seat, status, error.message)
        if firing.status == "failed":
            said = Words(
                "could not wake {seat} for wake/{name}: {message}",
                seat=each.seat,
                name=each.name,
                message=firing.message,
            )
            alerts.once(client.replica, f"wake/{each.name}", said)
        yield firing


def _home(each: Wake, state: State) -> str | None:
    return machine.machine_of(state, each.seat)


def _effect_name(each: Wake) -> str:
    return names.nearest_name(f"wake.{each.name}")


def _may_try_again(last: Effect) -> bool:
    if last.status != FAILED:
        return True
    if last.attempt >= _SCHEDULED_ATTEMPTS:
        return False
    pause = _FIRST_RETRY_SECONDS * 2 ** (last.attempt - 1)
    return moments.after(last.ended_at or last.started_at, pause) <= clock.now()


def _fire(client: Client, each: Wake, delivery: Delivery) -> Firing:
    firing, route = Firing(each.name, each.seat, "failed"), routes(client.replica).get(each.seat)
    if not route:
        way = f"ledger wake via {each.seat} --tmux PANE"
        return firing._replace(message=f"this machine has no way to wake it. Set one: {way}")
    action = perform.Action(
        _effect_name(each), ["wake", each.seat], {}, wake=each.name, idempotent=True, retry=True
    )
    wake = partial(_wake_seat, route, each)
    # A start that the policy forbids would otherwise be logged every few seconds.
    report = perform.perform(client, action, wake, delivery._replace(dry_run=True))
    if report.result.accepted:
        report = perform.perform(client, action, wake, delivery)
    if report.outcome is None:
        status = "queued" if report.result.status == "queued" else "failed"
        return firing._replace(status=status, message=report.result.message)
    if report.outcome.exit == 0:
        return firing._replace(status="fired")
    said = perform.content(client, report.outcome.stderr) if report.result.accepted else b""
    cause = one_line(said.decode(errors="replace").strip(), 200)
    return firing._replace(message=f"exit {report.outcome.exit}" + (f": {cause}" if cause else ""))


def rouse(route: JsonObject, seat: str, note: str, key: str) -> str | None:
    """Wake a seat for its news, with no entry. Returns what went wrong, if anything did."""
    outcome = _wake_seat(route, Wake("news", 0, "", seat, "", note=note), key, "ledger news")
    return f"exit {outcome.exit}" if outcome.exit else None


def _wake_seat(route: JsonObject, each: Wake, key: str, line: str | None = None) -> Outcome:
    if "command" in route:
        variables = {
            "LEDGER_IDEMPOTENCY_KEY": key,
            "LEDGER_WAKE": each.name,
            "LEDGER_WAKE_SEAT": each.seat,
            "LEDGER_WAKE_NOTE": (each.note or "").replace("\0", "")[:10_000],
        }
        return _call(["/bin/sh", "-c", route["command"]], variables | agent.UNMARKED)
    socket = ["-S", route["socket"]] if route.get("socket") else []
    keys = [route["program"], "-u", *socket, "send-keys", "-t", route["tmux"]]
    # The pane may hold a shell, so the note is never typed. A name has nothing that one acts on.
    typed = _call([*keys, "-l", line or f"ledger show wake/{names.nearest_name(each.name)}"], {})
    if typed.exit:
        return typed
    time.sleep(_BEFORE_ENTER_SECONDS)
    return _call([*keys, "Enter"], {})


def _call(command: list[str], variables: dict[str, str]) -> Outcome:
    """Run a wake command.

    Its output goes to a file, not a pipe, since it may leave the seat running behind it.
    """
    from tempfile import TemporaryFile

    with TemporaryFile() as said:
        try:
            status = subprocess.run(
                command,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=said,
                timeout=_WAKE_SECONDS,
                start_new_session=True,
            ).returncode
        except subprocess.TimeoutExpired:
            return Outcome(124, Capture(), Capture(f"no end after {_WAKE_SECONDS} s".encode()))
        except OSError as error:
            return Outcome(127, Capture(), Capture(str(error).encode(errors="replace")))
        errors = Capture(os.pread(said.fileno(), 65536, 0))
    return Outcome(status if status >= 0 else 128 - status, Capture(), errors)
