"""Writing a checkpoint, a note or a memory. On a follower none of them waits for the network.

`envelope` holds any more fields of the intent: `why`, `cites`, `key`, `expect`.
"""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ledger.client.client import PLAINLY, Client, Delivery
from ledger.core import names
from ledger.core.errors import BadInput
from ledger.core.result import Result
from ledger.core.state import State
from ledger.core.values import JsonObject, decode, encode, present
from ledger.model import checkpoint as checkpoints
from ledger.model import memory, schemas

if TYPE_CHECKING:
    from ledger.intake.upload import Upload


def checkpoint(
    client: Client,
    doing: str | None = None,
    *,
    next_step: str | None = None,
    corrections: Sequence[str] = (),
    drafts: Sequence[str] = (),
    env: Mapping[str, str | None] | None = None,
    clear: Sequence[str] = (),
    envelope: JsonObject | None = None,
    delivery: Delivery = PLAINLY,
) -> Result:
    """What is left out is kept. Corrections add up, `env` merges, and drafts are replaced."""
    data = present(
        doing=doing,
        next=next_step,
        corrections=list(corrections) or None,
        drafts=list(drafts) or None,
        env=dict(env or {}) or None,
        clear=list(clear) or None,
    )
    if not data:
        raise BadInput('there is nothing to save. Say what you are doing: ledger checkpoint "…"')
    subject = checkpoints.subject_of(client.actor)
    return _at_once(client, "checkpoint.save", subject, data, envelope, delivery)


def note(
    client: Client, text: str, *, envelope: JsonObject | None = None, delivery: Delivery = PLAINLY
) -> Result:
    key = (envelope or {}).get("key")
    name = memory.name_for(f"{client.actor} {key}") if key else os.urandom(6).hex()
    data = {"text": _said(text, "note")}
    return _at_once(client, "note.add", f"note/{name}", data, envelope, delivery)


def remember(
    client: Client,
    text: str | None,
    *,
    name: str | None = None,
    type_: str | None = None,
    pin: bool | None = None,
    shared: bool = False,
    from_note: str | None = None,
    skill: "Upload | None" = None,
    envelope: JsonObject | None = None,
    delivery: Delivery = PLAINLY,
) -> Result:
    """Without `text`, that of the note is taken. `type_` and `pin` stay as they were if None."""
    source = names.subject_of("note", from_note) if from_note else None
    said = None if text is None and source else _said(text or "", "memory")
    if name is None:
        name = memory.name_for(said) if said else names.name_of(source or "")
    data = present(text=said, type=type_, pin=pin, note=source, skill=skill and skill.subject)
    subject = subject_for(memory.SHARED if shared else client.actor, name)
    return _at_once(client, "memory.set", subject, data, envelope, delivery, skill)


def forget(
    client: Client, which: str, *, envelope: JsonObject | None = None, delivery: Delivery = PLAINLY
) -> Result:
    """`which` is a name, a subject, or the text of a memory that has no name."""
    actor = client.actor
    subject = client.replica.read(lambda state: find(state, actor, which), quietly=True)
    request = {"kind": "memory.forget", "subject": subject} | (envelope or {})
    return client.submit(request, delivery=delivery)


def subject_for(scope: str, name: str) -> str:
    """A name may come as its whole subject."""
    bare = names.name(names.fold(name).removeprefix(f"memory/{scope}."), "memory name")
    return names.subject(memory.subject_of(scope, bare))


def find(state: State, seat: str, which: str) -> str:
    """The subject that `which` means to `seat`: a kept one first, and its own before a shared."""
    folded, hashed = names.fold(which.strip()), memory.name_for(which)
    if folded.startswith("memory/"):
        return names.subject(folded)
    meant = [
        memory.subject_of(scope, name)
        for name in ([folded, hashed] if names.is_name(folded) else [hashed])
        for scope in (seat, memory.SHARED)
    ]
    found = [each for each in map(state.get, meant) if each]
    found.sort(key=lambda each: each.fields["status"] != memory.KEPT)
    return found[0].subject if found else meant[0]


def _said(text: str, what: str) -> str:
    if not text.strip():
        raise BadInput(f"the {what} is blank. Give it a text.")
    return text.replace("\r\n", "\n").strip()


def _at_once(
    client: Client,
    kind: str,
    subject: str,
    data: JsonObject,
    envelope: JsonObject | None,
    delivery: Delivery,
    upload: "Upload | None" = None,
) -> Result:
    # Nobody waits for this verdict, so what is sure to be rejected is refused here.
    # Text that is not Unicode is left to the door, which has the words for it.
    readable = decode(encode(data).encode(errors="replace").decode())
    if problem := schemas.problem(kind, readable, "data"):
        raise BadInput(problem)
    request = {"kind": kind, "subject": subject, "data": data} | (envelope or {})
    uploads = [upload] if upload else []
    return client.submit(request, uploads, delivery._replace(offline=not delivery.pushed))
