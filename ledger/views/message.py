"""Messages: those unseen or owed, and the latest that are settled."""

from ledger.core.state import State
from ledger.model.message import Message
from ledger.views.document import document, kept_rows
from ledger.views.render import Files


def render(state: State, _changed: set[str] | None) -> Files:
    rows = list(kept_rows(state, "message", lambda subject: Message.of(subject).describe()))
    return {"state/messages.json": document("messages", rows, "message --help") if rows else None}
