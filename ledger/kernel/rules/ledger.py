"""The ledger's own entries. They come from its commands, never through `submit`."""

from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.model.policy import is_operator
from ledger.kernel.names import name_of
from ledger.kernel.rules import signatures
from ledger.kernel.rules.verdict import Edit, Kind, Verdict, always, edit, from_revision_3, refusal
from ledger.kernel.state import State


def init(intent: Intent, state: State, _now: str) -> Verdict:
    if state.head.seq:
        return refusal("exists", "this ledger has already begun")
    identity = edit(names.IDENTITY, id=intent.data["id"], revision=intent.data.get("revision"))
    name, clone = intent.machine, intent.data["clone"]
    if intent.data.get(machine.ANY):
        return [_let_any_write(state), *_register(state, name, clone), identity]
    return [*_make_writer(state, name, clone), identity]


def join(intent: Intent, state: State, _now: str) -> Verdict:
    name, clone = name_of(intent.subject), intent.data["clone"]
    renames_writer = machine.writer(state).clone == clone
    writer = [edit(names.WRITER, minor=True, machine=name)] if renames_writer else []
    return [*_register(state, name, clone), *writer]


def takeover(intent: Intent, state: State, _now: str) -> Verdict:
    return _make_writer(state, intent.machine, intent.data["clone"])


def handover(intent: Intent, state: State, _now: str) -> Verdict:
    if intent.data.get(machine.ANY):
        name, clone = intent.data["machine"], intent.data["clone"]
        return [_let_any_write(state), *_register(state, name, clone)]
    return _make_writer(state, intent.data["machine"], intent.data["clone"])


def heal(intent: Intent, _state: State, _now: str) -> Verdict:
    return [edit(intent.subject, **intent.data)]


def upgrade(intent: Intent, state: State, _now: str) -> Verdict:
    revision = intent.data["revision"]
    if revision <= state.head.v:
        return refusal("invalid", f"the ledger is at revision {state.head.v} already")
    if intent.signature and state.head.v < signatures.SINCE_REVISION < revision:
        # Nothing checks it here, and its entry would look like one whose signature had held.
        return refusal("invalid", "this ledger has no keys yet, so its upgrade cannot be signed")
    return [edit(names.IDENTITY, revision=revision)]


def close(intent: Intent, state: State, _now: str) -> Verdict:
    if intent.subject != names.SUCCESSOR or not is_operator(state, intent.principal):
        return refusal("not-allowed", f"only the operator closes a ledger, as {names.SUCCESSOR}")
    return [edit(intent.subject, **intent.data)]


def _make_writer(state: State, name: str, clone: str) -> list[Edit]:
    epoch = machine.writer(state).epoch + 1
    writer = edit(names.WRITER, clone=clone, machine=name, epoch=epoch, any=None)
    return [writer, *_register(state, name, clone)]


def _let_any_write(state: State) -> Edit:
    epoch = machine.writer(state).epoch + 1
    return edit(names.WRITER, clone=None, machine=machine.ANY, epoch=epoch, any=True)


def _register(state: State, name: str, clone: str) -> list[Edit]:
    """A clone belongs to one machine, so taking a new name gives up the old."""
    former = [other for other in state.tagged(machine.having_clone(clone)) if other.name != name]
    return [
        edit(f"machine/{name}", clones=sorted({*machine.clones(state, name), clone})),
        *(edit(old.subject, clones=sorted(set(old.fields["clones"]) - {clone})) for old in former),
    ]


KINDS = {
    "ledger.init": Kind(init, "ledger", "new"),
    "ledger.join": Kind(join, "machine", "either"),
    "ledger.takeover": Kind(takeover, "ledger", needs_why=True, needs_key=from_revision_3),
    "ledger.handover": Kind(handover, "ledger", needs_key=from_revision_3),
    "ledger.heal": Kind(heal, "violation", "either"),
    "ledger.upgrade": Kind(upgrade, "ledger", needs_key=always),
    names.CLOSE: Kind(close, "ledger", "new", needs_key=always, stops=True),
}
