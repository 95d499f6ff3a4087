"""How full a seat's memory is, and what its budget hides."""

from collections.abc import Iterator
from typing import NamedTuple

from ledger.features.memory import model, views
from ledger.features.memory.model import Choice
from ledger.kernel.result import Result
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, term
from ledger.service.client import Client

GREEN, YELLOW, RED = "green", "yellow", "red"
SHOWN, OVER_BUDGET, STALE = "shown", "over-budget", "stale"
ADVICE = Words(
    "Make room with `ledger forget` or `ledger memory compact`. See: ledger memory list SEAT"
)
_YELLOW_PERCENT, _RED_PERCENT = 80, 95


class Usage(NamedTuple):
    seat: str
    level: str
    percent: int
    """Rounded up, so that the figure and the level agree."""
    needed: int
    """The characters that MEMORY.md would take to show all that is not stale."""
    budget: int
    shown: int
    over_budget: int
    stale: int

    def in_words(self) -> str:
        level, left_out = term(self.level), memories(self.over_budget)
        hidden = Words(", and hides {left_out}", left_out=left_out) if self.over_budget else ""
        return Words(
            "{level}: the memory of {seat} needs {percent}% of its budget ({needed:,} of "
            "{budget:,} characters){hidden}",
            level=level,
            seat=self.seat,
            percent=self.percent,
            needed=self.needed,
            budget=self.budget,
            hidden=hidden,
        )


def memories(number: int) -> str:
    return Words("1 memory") if number == 1 else Words("{number:,} memories", number=number)


def visibility(state: State, seat: str) -> Iterator[tuple[Subject, str]]:
    """Every kept memory in the order of MEMORY.md, and whether it is shown there or why not."""
    shown = {each.subject for each in views.chosen(state, seat).shown}
    for each in model.in_order(state, seat):
        if each.subject in shown:
            yield each, SHOWN
        else:
            yield each, STALE if model.stale(state, each) else OVER_BUDGET


def usage(state: State, seat: str) -> Usage:
    """Measure a seat's memory exactly, which reads every memory."""
    counts, size = dict.fromkeys((SHOWN, OVER_BUDGET, STALE), 0), 0
    for each, place in visibility(state, seat):
        counts[place] += 1
        size += 0 if place == STALE else len(views.entry(each))
    return _usage(state, seat, size, *counts.values())


def estimate(state: State, seat: str, choice: Choice | None = None) -> Usage:
    """Estimate usage by reading only what MEMORY.md needs.

    Far over budget, the figures are lower bounds.
    """
    choice = choice or views.chosen(state, seat)
    size = sum(len(views.entry(each)) for each in (*choice.shown, *choice.too_long))
    return _usage(state, seat, size, len(choice.shown), len(choice.too_long), len(choice.stale))


def _usage(state: State, seat: str, size: int, shown: int, hidden: int, stale: int) -> Usage:
    total, budget = model.total(state, seat), model.budget(state, seat)
    needed = size + views.frame(total) if total else 0
    percent = -(-100 * needed // budget)
    red = percent > _RED_PERCENT or hidden
    level = RED if red else YELLOW if percent > _YELLOW_PERCENT else GREEN
    return Usage(seat, level, percent, needed, budget, shown, hidden, stale)


def warning_after(client: Client, result: Result) -> str | None:
    """Return the budget warning for a seat that has just saved a memory, if one is due."""
    if not result.accepted or result.dry_run:
        return None
    seat = client.actor

    def warning(state: State) -> str | None:
        choice = views.chosen(state, seat)
        shown, level = choice.shown, estimate(state, seat, choice).level
        hidden = model.total(state, seat) - len(shown)
        if level == GREEN:
            return None
        own = any(each.subject == result.subject for each in shown)
        left_out = f", and MEMORY.md leaves out {memories(hidden)}" if hidden else ""
        this = "" if own else ", this one included"
        return f"your memory is {level}{left_out}{this}. See: ledger memory status"

    return client.read(warning, quietly=True)
