"""Records: added once, and never changed."""

from ledger.kernel import layout
from ledger.kernel.intent import Intent
from ledger.kernel.model import record
from ledger.kernel.rules.verdict import Kind, Refusal, Verdict, edit, missing, refusal
from ledger.kernel.state import State


def add(intent: Intent, state: State, _now: str) -> Verdict:
    sha256 = intent.data["sha256"]
    if intent.subject != record.subject_of(sha256):
        return refusal("invalid", f"the subject of this record is {record.subject_of(sha256)}")
    if state.get(intent.subject):
        return []
    path = layout.record_path(sha256, intent.data["name"])
    return [edit(intent.subject, **intent.data, path=path)]


def evidence(intent: Intent, state: State) -> list[str] | Refusal:
    """The records that `data.evidence` names, each of which must exist."""
    subjects = list(dict.fromkeys(map(record.subject_of, intent.data.get("evidence", ()))))
    for subject in subjects:
        if not state.get(subject):
            return missing(
                subject, "Add it first (ledger record add FILE), or use --evidence FILE."
            )
    return subjects


KINDS = {record.ADD: Kind(add, "record", "either")}
