"""The folders that seats are wired to on this machine, and the copies in them."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.features.facts.values import Values
from ledger.gate import allowances, copies, rows, ruling
from ledger.gate.ruling import Found, Standing
from ledger.gate.workspace import Folder
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import project
from ledger.kernel.text import one_line
from ledger.kernel.values import JsonObject
from ledger.storage.index.reader import Reader
from ledger.storage.replica import location
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.paths import ClonePaths

if TYPE_CHECKING:
    from ledger.service.client import Client


def wired(paths: ClonePaths) -> dict[str, JsonObject]:
    """What was set for each folder that uses this ledger."""
    uses = location.folders().items()
    return {folder: use for folder, use in uses if use.get("ledger") == str(paths.root)}


def of(paths: ClonePaths, state: Reader, seat: str | None, cwd: str | None) -> list[Folder]:
    """The wired folder that `cwd` is in, or a work tree of one. Else all of the seat's."""
    uses = wired(paths)
    here = location.standing_for(Path(os.path.realpath(cwd))) if cwd else ()
    nearest = [(str(place), str(key)) for place, key in here if str(key) in uses][:1]
    own = [(key, key) for key, use in uses.items() if seat and use.get("actor") == seat]
    return [_folder(place, key, uses[key], state) for place, key in nearest or own]


def _folder(place: str, key: str, use: JsonObject, state: Reader) -> Folder:
    """One that was wired without a note of when counts from now."""
    if not isinstance(use.get("wired_at"), int):
        use["wired_at"] = state.head.seq
        with suppress(OSError, LedgerError):
            location.amend(Path(key), wired_at=state.head.seq)
    return Folder(place, use["wired_at"], tuple(use.get("memories", ())))


def seat_at(paths: ClonePaths, folder: str) -> str | None:
    uses = wired(paths)
    found = (uses[str(key)] for _, key in location.standing_for(Path(folder)) if str(key) in uses)
    return os.environ.get("LEDGER_SEAT") or next(found, {}).get("actor")


def standing_of(
    paths: ClonePaths, state: Reader, seat: str | None, folders: Sequence[Folder]
) -> Standing:
    """Just what decides whether a replaced value binds the seat."""
    if seat is None:
        return Standing(None)
    queued = [each for each in Outbox(paths.local).intents() if not state.entry_by_id(each.id)]
    allowed = allowances.in_force(paths, state, seat, folders, queued)
    return Standing(seat, projects=project.of_seat(state, seat), allowances=allowed)


def live_copies(
    client: "Client", state: Reader, seat: str, *, anywhere: bool = False
) -> list[tuple[str, Found]]:
    """The copies that stop a seat's commands, each after its `file:line`.

    They are those of the working folder if the seat itself asks from one, and else of all its own.
    """
    paths, is_here = client.replica, not anywhere and seat == client.named_actor
    if not (folders := of(paths, state, seat, os.curdir if is_here else None)):
        return []
    own = standing_of(paths, state, seat, folders)
    with closing(Values.up_to(state, local := str(paths.local))) as values:
        found = [c for f in folders for c in copies.in_folder(f, values, local, client.notice_once)]
    return [(place_of(each, folders), each) for each in found if ruling.is_live(each, own)]


def in_words(place: str, copy: Found) -> str:
    value = copy.mention.value
    return f"{one_line(place)} holds {rows.old(value)}, but {value.fact} {value.now}"


def place_of(copy: Found, folders: Sequence[Folder]) -> str:
    """`file:line`, within the folder if there is just one."""
    return f"{one_line(short(copy.path, folders), 300)}:{copy.mention.line}"


def short(path: str, folders: Sequence[Folder]) -> str:
    return folders[0].short(path) if len(folders) == 1 else path


def relative(typed: str, folders: Sequence[Folder]) -> str:
    """A path as an allowance keeps it, so that it holds on any machine and in any work tree.

    Typed from outside the seat's folder, a relative path may also be one within it.
    """
    path = os.path.realpath(os.path.expanduser(typed))
    for top in (each.path for each in folders):
        if f"{path}/".startswith(f"{top}/"):
            return os.path.relpath(path, top)
    is_inside = any(os.path.lexists(os.path.join(each.path, typed)) for each in folders)
    is_elsewhere = not folders and not os.path.lexists(path)  # The seat is on another machine.
    return os.path.normpath(typed) if is_inside or is_elsewhere else path
