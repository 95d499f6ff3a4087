"""The fleet as the log knows it: its machines, where each seat is placed, and who decides."""

from typing import NamedTuple

from ledger.kernel import moments
from ledger.kernel.model.tagging import Tags
from ledger.kernel.names import IDENTITY, SUCCESSOR, WRITER
from ledger.kernel.state import State, Subject

JOINED = "machine:joined"
ANY = "any"
SKEW_SECONDS = 120
"""How far apart the clocks may be where any machine writes."""


class Writer(NamedTuple):
    clone: str
    machine: str
    epoch: int
    is_any: bool = False
    """No clone is pinned: whichever one wins the hub decides. `clone` is then empty."""


def tags(machine: Subject) -> Tags:
    return {JOINED: ""} | {having_clone(clone): "" for clone in machine.fields["clones"]}


def having_clone(clone: str) -> str:
    return f"machine:clone:{clone}"


def writer(state: State) -> Writer:
    subject = state.get(WRITER)
    fields = subject.fields if subject else {}
    where = (fields.get("clone", ""), fields.get("machine", ""))
    return Writer(*where, fields.get("epoch", 0), fields.get(ANY, False))


def slowest_clock(state: State, now: str) -> str:
    """The earliest time that another deciding clock may show, when this one shows `now`.

    Hold another's deadline to this, since another clock may have set it. A pinned writer, which is
    all that revision 1 has, is the only clock.
    """
    return moments.after(now, -SKEW_SECONDS) if writer(state).is_any else now


def ledger_id(state: State) -> str:
    """Return the ledger's id, which `init` picks at random and every clone shares."""
    subject = state.get(IDENTITY)
    return str(subject.fields["id"]) if subject else ""


def ended(state: State) -> str | None:
    """What to tell whoever still uses a ledger that has a successor."""
    if (closed := state.get(SUCCESSOR)) is None:
        return None
    import shlex

    return (
        "this ledger was purged and is closed, so it takes no writes and is out of date. To move "
        "this clone to its successor, with its settings and queued writes, run in its folder: "
        f"ledger restore {shlex.quote(closed.fields['hub'])} ."
    )


def clones(state: State, machine: str) -> list[str]:
    subject = state.get(f"machine/{machine}")
    return list(subject.fields.get("clones", ())) if subject else []


def is_fleet(state: State) -> bool:
    return len(state.tags(having_clone(""))) > 1


def on_machine(machine: str) -> str:
    return f"seat:on:{machine}"


def machine_of(state: State, name: str) -> str | None:
    """Return the machine that a seat is placed on, or None if it is unknown or retired."""
    seat = state.get(f"seat/{name}")
    return seat.fields.get("machine") if seat and not seat.fields.get("retired") else None
