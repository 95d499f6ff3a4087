"""Within its session, a wired agent acts as its seat alone, and not as the operator.

This stops mistakes and shortcuts. An agent that sets out to get round it is stopped only by keys.
"""

import os

from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.model import policy
from ledger.kernel.values import JsonObject
from ledger.storage.replica.agent import Agent

_OPERATORS = ("key_add", "key_remove", "policy_apply", "serve", "setup", "guard_uninstall")
_REWIRING = ("directory", "here", "machine", "signing_key")


def require_name(agent: Agent, given: str | None) -> None:
    """Neither `given` nor LEDGER_SEAT may be another's."""
    for name in filter(None, (given, os.environ.get("LEDGER_SEAT"))):
        if (actor := names.name(name, "actor")) != agent.seat:
            raise _refusal(agent, f"act as {actor}")


def require_operation(agent: Agent, name: str, arguments: JsonObject, given: str | None) -> None:
    require_name(agent, given)
    if (
        name in _OPERATORS
        or (name == "fork" and arguments.get("remote"))
        or (name == "use" and (given or any(map(arguments.get, _REWIRING))))
    ):
        raise _refusal(agent, f"run `ledger {name.replace('_', ' ')}`, which is the operator's")


def require_intent(agent: Agent, intent: Intent, actor: str) -> None:
    """An intent in a file may name any actor, and `revert` or `submit` may set the policy."""
    if intent.actor != actor:
        raise _refusal(agent, f"act as {intent.actor}")
    if intent.kind == policy.SET:
        raise _refusal(agent, "change the policy, which is the operator's")


def _refusal(agent: Agent, what: str) -> BadInput:
    return BadInput(
        f"this session is the agent {agent.seat}, and may not {what}. Nothing was changed. Go on "
        f"as {agent.seat}, or ask the operator to run it in a terminal of their own.",
        code="not-your-seat",
    )
