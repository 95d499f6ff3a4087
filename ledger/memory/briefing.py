"""The brief: all that a seat with an empty context needs, most urgent first, within a budget."""

from typing import NamedTuple

from ledger.client.client import Client
from ledger.core.errors import BadInput
from ledger.core.values import JsonObject
from ledger.index.index import Index
from ledger.memory import brief_beliefs, brief_owed, brief_own, brief_work
from ledger.memory.fitting import fit
from ledger.model import seat as seats
from ledger.replica import clock
from ledger.replica.outbox import Outbox

BUDGET_CHARACTERS = 8000
"""Under the 10,000 that Claude Code takes from a hook."""
LEAST_CHARACTERS = 200


class Brief(NamedTuple):
    seat: str
    seq: int
    budget: int
    text: str
    """With the newline that printing adds, it is at most `budget` characters."""
    left_out: list[JsonObject]


def brief(client: Client, budget: int = BUDGET_CHARACTERS) -> Brief:
    if budget < LEAST_CHARACTERS:
        raise BadInput(f"a brief needs a budget of at least {LEAST_CHARACTERS} characters")
    seat = client.actor
    # Read first: an intent that is settled meanwhile is then found in the log.
    outbox = [each for each in Outbox(client.replica.local).intents() if each.actor == seat]

    def compose(state: Index) -> Brief:
        now = clock.now()
        pending = [
            intent
            for intent in outbox
            if not intent.kind.startswith("ledger.") and not state.entry_by_id(intent.id)
        ]
        doubts, beliefs = brief_beliefs.parts(state, seat, now)
        parts = [
            brief_work.displaced(state, seat, client.replica.identity.machine),
            brief_owed.effects(client.replica, state, seat),
            brief_work.current_task(state, seat),
            brief_own.working_state(state, seat, pending),
            brief_own.corrections(state, seat, pending),
            brief_work.stale(state, seat),
            *doubts,
            *brief_owed.messages(state, seat, now),
            brief_owed.severe_feedback(state, seat),
            brief_own.rejected(client, state, seat),
            brief_own.waiting(pending),
            brief_work.other_tasks(state, seat),
            brief_owed.approvals(state, seat, now),
            brief_beliefs.proposals(state, seat),
            brief_owed.claims(state, seat, now),
            brief_own.stale_memories(state, seat),
            brief_own.compactions(state, seat, now),
            brief_own.last_day(state, seat, now),
            brief_own.memories(state, seat),
            beliefs,
        ]
        return Brief(seat, state.head.seq, budget, *fit(_heading(client, state), parts, budget))

    return client.read(compose)


def _heading(client: Client, state: Index) -> str:
    placed = seats.machine_of(state, client.actor)
    where = f"on {placed}" if placed else f"not placed, at {client.replica.identity.machine}"
    role = "writer" if client.replica.is_writer else "follower"
    return f"# You are {client.actor}, {where} ({role}, log at #{state.head.seq})"
