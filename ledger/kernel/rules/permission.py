"""Check that an actor may write: by the policy, by its seat's machine, and by whose it is."""

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine, policy
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.verdict import Refusal, last_change, refusal
from ledger.kernel.state import State, Subject


def check(intent: Intent, state: State) -> Refusal | None:
    return by_policy(intent, state) or by_machine(intent, state)


def by_policy(intent: Intent, state: State) -> Refusal | None:
    if intent.kind.startswith("ledger."):
        return None
    if state.get(policy.SUBJECT) and not _repairs_own_policy(intent, state):
        in_force = Policy.read(state)
        for objection in (_unregistered, _outside_roles, _not_sole_writer):
            if reason := objection(intent, state, in_force):
                return refusal(
                    "not-allowed",
                    reason,
                    f"{policy.SUBJECT} was {last_change(state, policy.SUBJECT)}",
                    "Ask an actor who may, or have the policy changed: ledger policy show",
                )
    return None


def _repairs_own_policy(intent: Intent, state: State) -> bool:
    """Its applier and its administrator may always replace a policy, so none can lock them out."""
    if intent.kind != policy.SET:
        return False
    return intent.principal in (policy.applier(state), Policy.read(state).administrator)


def _unregistered(intent: Intent, state: State, in_force: Policy) -> str | None:
    actor = intent.principal
    if not in_force.sections.get("registered_only"):
        return None
    if machine.machine_of(state, actor) or in_force.names_actor(actor):
        return None
    return f"{actor} is neither a placed seat nor named in a role"


def _outside_roles(intent: Intent, _state: State, in_force: Policy) -> str | None:
    if not in_force.section("roles"):
        return None
    roles = in_force.roles_of(intent.principal)
    for role in roles.values():
        kinds, subjects = role.get("kinds", ["*"]), role.get("subjects", ["*"])
        if policy.matches(intent.kind, kinds) and policy.matches(intent.subject, subjects):
            return None
    held = ", ".join(roles) or "none"
    return f"no role of {intent.principal} ({held}) allows {intent.kind} on {intent.subject}"


def _not_sole_writer(intent: Intent, _state: State, in_force: Policy) -> str | None:
    writer = sole_writer(in_force, intent.subject)
    if writer in (None, intent.principal):
        return None
    return f"only {writer} may write {intent.subject}"


def sole_writer(in_force: Policy, subject: str) -> str | None:
    """The one actor who may write `subject`."""
    writer = policy.closest(in_force.matching("writers", subject), subject)
    return None if writer is None else names.fold(writer)


def by_machine(intent: Intent, state: State) -> Refusal | None:
    actor = intent.principal
    home = machine.machine_of(state, actor)
    if home is None or home == intent.machine or not machine.clones(state, home):
        return None
    if intent.kind.startswith("ledger.") or not machine.is_fleet(state):
        return None
    if (
        state.head.v >= 3
        and intent.kind == policy.SET
        and actor == Policy.read(state).administrator
    ):
        return None
    return refusal(
        "moved",
        f"you have moved; stop. {actor} is on {home}, and this came from {intent.machine}",
        last_change(state, f"seat/{actor}"),
        f"This copy of {actor} must end here. The one on {home} carries on.",
    )


SHARED = "shared"
"""The scope that every seat sees. Any other scope is a seat's name."""


def others_to_change(intent: Intent, state: State, found: Subject) -> Refusal | None:
    """Refuse a placed seat that changes what is neither its own nor shared.

    An actor who is not a seat counts as an operator, and may change anything.
    """
    own = found.fields.get("scope", found.fields["seat"]) in (intent.actor, SHARED)
    if own or machine.machine_of(state, intent.actor) is None:
        return None
    return not_owner(intent, state, found)


def not_owner(intent: Intent, state: State, found: Subject) -> Refusal:
    holder = found.fields["seat"]
    return refusal(
        "not-owner",
        f"{found.subject} is {holder}'s, not {intent.actor}'s",
        last_change(state, found.subject),
        f"Ask {holder} to change it, or write your own under another name.",
    )
