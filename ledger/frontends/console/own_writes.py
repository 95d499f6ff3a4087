"""The reader's own writes that do not count: those still queued, and those then rejected."""

from collections.abc import Iterator

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.text import Words, term
from ledger.kernel.values import JsonObject, encode
from ledger.service import panels, sentences, table
from ledger.service.panels import REASON, Card, Cell, Field, Form, Page

_QUEUED = Words("Saved here, and not in force until the hub has it")
_AGAIN = Words("Send it again")
_CREATING = ("task_add", "goal_set", "fact_set", "message_send", "hold_set")
_DESPITE_QUEUE = ("approval_deny", "message_send")
"""A no must be possible even after a grant that is on its way."""


def _operation(intent: Intent) -> str:
    return intent.kind.replace(".", "_")


def queued(page: Page, intent: Intent) -> Card:
    given = {"id": intent.id, "wait": 2}
    withdraw = Form(Words("Take it back"), "outbox_withdraw", given)
    title = Cell(sentences.of_intent(page.state, intent), intent.subject)
    return Card(title, [], panels.written(intent), [withdraw], [_QUEUED])


def with_queue(page: Page, card: Card) -> Card:
    """A subject's card shows the answer that is on its way, and does not ask for it again."""
    for intent in (each for each in page.pending if each.subject == card.title.link):
        own = queued(page, intent)
        forms = [
            f
            for f in card.forms
            if f.operation in _DESPITE_QUEUE and f.operation != _operation(intent)
        ]
        details = [
            ("", [Cell(_QUEUED, tone="warning")]),
            ("", [Cell(own.title.text)]),
            *own.details,
        ]
        card = card._replace(details=[*details, *card.details], forms=[*forms, *own.forms])
    return card


def with_rejection(page: Page, card: Card | None, intent_id: str) -> Card:
    """Add what was written, and the forms that send it again or dismiss it."""
    entry = page.state.entry_by_id(intent_id)
    assert entry
    intent = entry.intent
    card = card or Card(Cell(sentences.of_intent(page.state, intent), intent.subject))
    dismiss = Form(Words("Dismiss"), "receipt", {"id": intent.id})
    again = [form._replace(is_main=True) for form in _again(intent, card)][:1]
    details = [("", [Cell(Words("What you wrote"), tone="bad")]), *panels.written(intent)]
    folded = [*card.folded, (Words("As the log has it"), panels.cells(entry.receipt.message))]
    others = [form._replace(is_main=False) for form in card.forms]
    return card._replace(
        details=[*details, *card.details], forms=[*again, dismiss, *others], folded=folded
    )


def _again(intent: Intent, card: Card) -> Iterator[Form]:
    """The form that made it, if the subject still offers that. Otherwise a message will do."""
    operation, said = _operation(intent), _arguments(intent)
    typed = {
        n: "\n".join(map(str, v)) if isinstance(v, list) else v if isinstance(v, str) else encode(v)
        for n, v in said.items()
    }
    typed |= {"value_json": encode(said["value"])} if "value" in said else {}
    typed.pop("due", None)  # A date field takes a day of the reader's zone, and no timestamp.
    for form in card.forms:
        if form.operation == operation and _can_say(form, said):
            yield form._replace(label=_AGAIN, typed=typed)
    if operation in _CREATING and said and not intent.expect:
        named = {} if operation == "message_send" else {"name": names.name_of(intent.subject)}
        texts = {name: value for name, value in (named | said).items() if isinstance(value, str)}
        fields = [
            Field(n, REASON.label if n == "why" else term(n), v, style="text")
            for n, v in texts.items()
        ]
        rest = {name: value for name, value in said.items() if name not in texts}
        yield Form(_AGAIN, operation, rest | ({"expect": 0} if named else {}), fields)
    for form in card.forms:
        if form.operation == "message_send" and (text := said.get("reply") or said.get("why")):
            yield form._replace(label=Words("Send it as a message"), typed={"text": text})


def _can_say(form: Form, said: JsonObject) -> bool:
    """Whether a form can send all that was written, and adds no choice of its own."""
    settled = {n: value for n, value in form.given.items() if n not in ("name", "expect", "cite")}
    asked = {"why", *(field.name.removesuffix("_json") for field in form.fields)}
    return settled.items() <= said.items() and said.keys() <= asked | settled.keys()


def _arguments(intent: Intent) -> JsonObject:
    """Its data and reason, by the names of its operation's parameters."""
    found = table.find(_operation(intent))
    known = {n: p.names[0] for p in found.parameters for n in (*p.names, p.dest)} if found else {}
    data = intent.data if isinstance(intent.data, dict) else {}
    data = data | {"why": intent.why, "clear": [n for n in data if data[n] is None] or None}
    return {known[n]: value for n, value in data.items() if n in known and value is not None}
