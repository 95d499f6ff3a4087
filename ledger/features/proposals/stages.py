"""A proposal's stage, what comes next, and taking it as far as it can go."""

from shlex import join
from typing import TYPE_CHECKING

from ledger.features.approvals.model import Approval
from ledger.features.proposals import model
from ledger.features.proposals.model import APPROVED, COMMITTED, EXECUTED, EXECUTING, PROPOSED
from ledger.kernel.result import Result
from ledger.kernel.state import State, Subject
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.storage.replica import clock

if TYPE_CHECKING:
    from ledger.features.effects.perform import Act


def describe(state: State, proposal: Subject, then: str | None = None) -> JsonObject:
    name, fields = proposal.name, proposal.fields
    asked, stage = (
        Approval.read(state, f"approval/{name}"),
        model.stage(state, proposal, then or clock.now()),
    )
    return {
        "subject": proposal.subject,
        "name": name,
        "version": proposal.version,
        "stage": stage,
        **{field: fields[field] for field in ("seat", "text", "confirmations", "confirmed_by")},
        "command": asked.command,
        "quorum": asked.quorum,
        "granted_by": asked.granted_by,
        "next": _next(name, stage, asked, fields["status"]),
    }


def _next(name: str, stage: str, asked: Approval, status: str) -> str | None:
    resume = f"ledger proposal resume {name}"
    given_up = f'ledger proposal drop {name} --why "…"' if status == model.OPEN else None
    return {
        PROPOSED: f"ledger approval grant {name}",
        APPROVED: f"{resume} -- {join(asked.command or ())}",
        EXECUTING: f'{resume}, or if it died: ledger effect resolve {name} OUTCOME --why "…"',
        EXECUTED: resume,
        COMMITTED: f"ledger proposal confirm|refute {name}",
    }.get(stage, given_up)


def resume(
    client: Client, name: str, command: list[str], act: "Act", delivery: Delivery
) -> tuple[JsonObject, Result | None]:
    """Advance a proposal as far as possible. Return its row, and any result that stopped it.

    The command is the caller's, and must equal the approved one: nothing in the log is executed.
    """
    from ledger.features.effects import perform
    from ledger.service import queries, waiting

    def look() -> JsonObject:
        return client.read(lambda s: describe(s, queries.existing(s, f"proposal/{name}")))

    waiting.catch_up(client)
    answer = None
    if command and look()["stage"] in (APPROVED, EXECUTING):
        action = perform.Action(name, command, {}, approval=name)
        answer = perform.perform(client, action, act, delivery).result
    if look()["stage"] == EXECUTED:
        answer = client.submit(
            {"kind": "proposal.commit", "subject": f"proposal/{name}"}, (), delivery
        )
    return look(), answer if answer and not answer.accepted else None
