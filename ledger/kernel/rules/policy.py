"""The rule that sets the policy. It replaces all of it: a section left out is removed.

The keys and their administrator are the exception.
"""

import re
from contextlib import suppress

from ledger.kernel.entry import REVISION
from ledger.kernel.errors import did_you_mean
from ledger.kernel.intent import Intent
from ledger.kernel.model import policy, schemas
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules import signatures
from ledger.kernel.rules.verdict import Edit, Kind, Refusal, Verdict, always, refusal
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject


def set_(intent: Intent, state: State, _now: str) -> Verdict:
    if intent.subject != policy.SUBJECT:
        return refusal("invalid", f"the policy's subject is {policy.SUBJECT}")
    proposed, revision = Policy(intent.data), state.head.v or REVISION
    if flaw := _flaw(proposed, schemas.kinds(revision)) or (revision > 1 and _too_slow(proposed)):
        return refusal("invalid", flaw, "The policy in force is unchanged.")
    in_force = Policy.read(state)
    kept = _key_sections(intent, in_force)
    if isinstance(kept, Refusal):
        return kept
    sections = proposed.without_keys() | kept
    dropped = tuple(name for name in in_force.sections if name not in sections)
    return [Edit(intent.subject, sections, dropped)]


def _flaw(proposed: Policy, kinds: tuple[str, ...]) -> str | None:
    for name, role in proposed.section("roles").items():
        for pattern in role.get("kinds", ()):
            if not any(policy.matches(kind, [pattern]) for kind in kinds):
                nearest = did_you_mean(pattern, kinds)
                return f"roles.{shown(name)}.kinds: no kind matches {shown(pattern)}{nearest}"
    for pattern, schema in proposed.section("facts").items():
        if flaw := schemas.flaw_in(schema):
            return f"facts.{shown(pattern)} is not a usable JSON Schema: {flaw}"
    for pattern in proposed.allowed_secrets:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            return f"secrets.allow: {shown(pattern)} is not a regular expression: {error}"
    return None


def _too_slow(proposed: Policy) -> str | None:
    from ledger.kernel.rules.backtracking import can_run_away, patterns_in

    of_facts = patterns_in(list(proposed.section("facts").values()))
    for pattern in (*of_facts, *proposed.allowed_secrets):
        with suppress(re.error, OverflowError, RecursionError):  # Then it is no expression.
            if can_run_away(pattern):
                return (
                    f"the expression {shown(pattern)} could run for hours on a short text: it "
                    "repeats a group that can match in many ways. Repeat one class, as in "
                    r"[\w ]+, or give the group a separator, as in (\w+\.)+"
                )
    return None


def _key_sections(intent: Intent, in_force: Policy) -> JsonObject | Refusal:
    """`keys` and `administrator` as `intent` leaves them. They stay when it omits them."""
    if problem := signatures.flaw_in_keys(intent.data.get("keys", {})):
        return refusal("invalid", problem, "The policy in force is unchanged.")
    asked, actor = Policy(intent.data), intent.principal
    keys = asked.keys if "keys" in intent.data else in_force.keys
    holder = in_force.administrator if in_force.keys else actor
    administrator = asked.administrator or holder
    if actor != holder:
        others = (keys.keys() | in_force.keys.keys()) - {actor}
        changed = sorted(name for name in others if keys.get(name) != in_force.keys.get(name))
        if changed or administrator != holder:
            what = f"the keys of {shown(', '.join(changed))}" if changed else "the administrator"
            return refusal(
                "not-allowed",
                f"only the administrator, {holder}, may change {what}",
                "Leave `keys` and `administrator` out of the file, and they stay as they are.",
            )
    if not keys:
        return {"administrator": asked.administrator} if asked.administrator else {}
    if not in_force.keys and actor not in keys:
        return refusal(
            "invalid",
            f"whoever enrols the first key is the administrator, so {actor} needs one too",
            "Start with your own: ledger key add FILE",
        )
    if administrator not in keys:
        return refusal(
            "invalid",
            f"the administrator, {shown(administrator)}, needs a key while anyone has one",
            "Add another key first, or name another `administrator` in the policy.",
        )
    return {"keys": keys, "administrator": administrator}


KINDS = {"policy.set": Kind(set_, "policy", "either", overwrites=True, needs_key=always)}
