"""How far the other machines' clocks are from ours, as far as the hub shows it.

What we fetch now was made after our last fetch, and before this one. A date outside that span is
wrong by at least its distance from it. Which of the two clocks is wrong cannot be told from here.
"""

import time
from collections.abc import Iterable

from ledger.kernel import moments
from ledger.kernel.model import machine
from ledger.kernel.text import Words
from ledger.storage.git import files
from ledger.storage.replica.paths import ClonePaths

_FILE = "clocks.json"
_IN_FLIGHT_SECONDS = 60
"""A push may have been on its way for this long."""
_REMEMBERED_SECONDS = 86400


def observe(paths: ClonePaths, dates: Iterable[tuple[str, float]], since: float | None) -> None:
    """Take in machines' dates, oldest first, on what is known to be new `since` then."""
    now, stored = time.time(), files.read_json(paths.local / _FILE)
    earliest = since - _IN_FLIGHT_SECONDS if since and since <= now else None
    known, seen = skews(paths), {}
    for name, date in dates:
        least, most = date - now, date - earliest if earliest else float("inf")
        # After a long gap a date says little, and must not undo what a closer look has shown.
        skew = known[name] if least <= known.get(name, 0) < 0 and known[name] <= most else None
        seen[name] = [skew or int(max(least, 0) + min(most, 0)), now, least]
    if seen:
        files.write_json(paths.local / _FILE, stored | seen)


def skews(paths: ClonePaths, within: float | None = None) -> dict[str, int]:
    """The seconds by which each machine was at least ahead, or behind, when last seen."""
    found = {}
    for name, row in files.read_json(paths.local / _FILE).items():
        match row:
            case [int(skew), float(at), *_] if within is None or abs(time.time() - at) < within:
                found[name] = skew
    return found


def ahead_of_fleet(paths: ClonePaths) -> float:
    """How far this clock may be ahead, if most others were lately too far behind it. Else 0."""
    lately, stored = skews(paths, _REMEMBERED_SECONDS), files.read_json(paths.local / _FILE)
    behind = [name for name, skew in lately.items() if skew < -machine.SKEW_SECONDS]
    if 2 * len(behind) <= len(lately):
        return 0
    # Each of those clocks has at least reached the date that it last showed, and gone on since.
    return -float(max(stored[name][2] if stored[name][2:] else lately[name] for name in behind))


def warnings(paths: ClonePaths, here: str) -> dict[str, str]:
    """What to say of each machine whose clock was lately further off than is allowed for."""
    return {
        name: Words(
            "the clock of {name} is at least {apart} that of {here}. Only {allowed} s is allowed "
            "for, so claims and approvals may expire early.",
            name=name,
            apart=in_words(skew),
            here=here,
            allowed=machine.SKEW_SECONDS,
        )
        for name, skew in skews(paths, _REMEMBERED_SECONDS).items()
        if abs(skew) > machine.SKEW_SECONDS
    }


def in_words(skew: int) -> str:
    span = moments.span(abs(skew))
    return Words("{span} ahead of", span=span) if skew > 0 else Words("{span} behind", span=span)
