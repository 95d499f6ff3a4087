"""Approvals: those that can be granted or used, and the latest that cannot."""

from ledger.core.state import State
from ledger.model.approval import Approval
from ledger.views.document import document, kept_rows
from ledger.views.render import Files


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(kept_rows(state, "approval", lambda subject: Approval.of(subject).describe(state)))
    return {
        "state/approvals.json": document("approvals", rows, "approval --help") if rows else None
    }
