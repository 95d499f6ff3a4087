"""Facts: any JSON under a name, held to the user's own schemas."""

from ledger.core.intent import Intent
from ledger.core.names import name_of
from ledger.core.state import State
from ledger.core.text import shown
from ledger.model import schemas
from ledger.model.policy import Policy
from ledger.rules.verdict import Edit, Kind, Verdict, edit
from ledger.rules.wording import refusal


def set_(intent: Intent, state: State, _now: str) -> Verdict:
    value = intent.data["value"]
    for pattern, schema in Policy.read(state).matching("facts", name_of(intent.subject)).items():
        if problem := schemas.explain(schema, value, "value"):
            return refusal(
                "invalid",
                problem,
                f"The policy holds facts named {shown(pattern)} to {shown(schema, 200)}",
                "A value that is not a string is given with --value-json.",
            )
    return [Edit(intent.subject, {"value": value}, ("retired",))]


def unset(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, value=None, retired=True)]


KINDS = {
    "fact.set": Kind(set_, "fact", "either", overwrites=True, may_be_minor=True),
    "fact.unset": Kind(unset, "fact", overwrites=True),
}
