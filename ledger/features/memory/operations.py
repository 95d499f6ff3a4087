"""Writing a checkpoint, a note or a memory. On a follower none of them waits for the network."""

import os
from collections.abc import Sequence

from ledger.features.memory import model
from ledger.inputs.upload import Upload
from ledger.kernel import names
from ledger.kernel.entry import REJECTED
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.result import Result
from ledger.kernel.state import State
from ledger.kernel.values import JsonObject, decode, encode, present
from ledger.service.answers import Answer, of_result
from ledger.service.parameters import LONG_TEXT, PATH, VARIABLE, argument, choice, option
from ledger.service.writing import Write, write_operation


@write_operation(
    argument("[DOING]", LONG_TEXT),
    option("--next TEXT", "What you will do next.", dest="next_step"),
    option("--correction TEXT...", "Adds to the earlier ones."),
    option("--draft TEXT...", "Unsent text, or - for stdin.", LONG_TEXT),
    option(
        "--env NAME[=VALUE]...",
        "A named value. NAME takes it from the environment, and NAME= removes it.",
        VARIABLE,
    ),
    option("--clear FIELD...", "Empty it.", choice(model.CHECKPOINT_FIELDS)),
)
def checkpoint(
    write: Write,
    doing: str | None,
    next_step: str | None,
    correction: list[str],
    draft: list[str],
    env: dict[str, str | None],
    clear: list[str],
) -> Answer:
    """Save your working state before you answer. What you leave out is kept.

    $ ledger checkpoint "migrating table 3 of 7" --correction "use db-2" --env BRANCH=fix/login
    """
    lists = {"corrections": correction, "drafts": draft, "env": env, "clear": clear}
    data = present(doing=doing, next=next_step) | {k: v for k, v in lists.items() if v}
    if not data:
        raise BadInput('there is nothing to save. Say what you are doing: ledger checkpoint "…"')
    subject = model.checkpoint_of(write.client.actor)
    return _answer(_save(write, "checkpoint.save", subject, data))


@write_operation(argument("TEXT", LONG_TEXT))
def note(write: Write, text: str) -> Answer:
    """Append to your daily journal. TEXT is - for standard input.

    $ ledger note "the import fails on rows without a date"
    """
    key = write.envelope().get("key")
    name = names.hashed(f"{write.client.actor} {key}") if key else os.urandom(6).hex()
    return _answer(_save(write, "note.add", f"note/{name}", {"text": _said(text, "note")}))


@write_operation(
    argument("[TEXT]", LONG_TEXT),
    option("--name NAME", "Writing a name again supersedes it."),
    option(
        "--type TYPE",
        "Sets how fast it fades. Default: observation.",
        choice(model.TYPES),
        dest="type_",
    ),
    option("--pin/--no-pin", "Show it first, and never let it fade."),
    option("--shared", "Put it in every seat's memory."),
    option("--from-note NOTE", "Promote a note. TEXT may reword it."),
    option("--skill FILE", "Keep FILE as a record, with TEXT as its pointer.", PATH),
)
def remember(
    write: Write,
    text: str | None,
    name: str | None,
    type_: str | None,
    pin: bool | None,
    shared: bool,
    from_note: str | None,
    skill: str | None,
) -> Answer:
    """Keep something in mind. With --cite it goes stale when the cited subject moves on.

    $ ledger remember "db-2 is slow after midnight" --name slow-db --cite fact/db.host
    """
    from ledger.features.memory import budget, resemblance

    client, uploads = write.client, [Upload.read(skill)] if skill else []
    source = names.subject_of("note", from_note) if from_note else None
    said = None if text is None and source else _said(text or "", "memory")
    if name is None:
        name = names.hashed(said) if said else names.name_of(source or "")
    pointer = uploads[0].subject if uploads else None
    data = present(text=said, type=type_, pin=pin, note=source, skill=pointer)
    subject = subject_for(model.SHARED if shared else client.actor, name)
    result = _save(write, "memory.set", subject, data, uploads)
    warnings = list(filter(None, [budget.warning_after(client, result)]))
    if said and result.status != REJECTED:
        about = (client.actor, subject, said, write.envelope().get("cites", ()))
        warnings += client.read(lambda state: resemblance.warnings(state, *about), quietly=True)
    for warning in warnings:
        client.notice(warning)
    return _answer(result, present(warning="\n".join(warnings) or None))


@write_operation(argument("NAME|TEXT", dest="which"))
def forget(write: Write, which: str) -> Result:
    """Take a memory out of use. `recall --all` still finds it.

    $ ledger forget slow-db --why "the disk was replaced"
    """
    actor = write.client.actor
    subject = write.client.read(lambda state: find(state, actor, which), quietly=True)
    return write.submit("memory.forget", subject)


def _said(text: str, what: str) -> str:
    if not text.strip():
        raise BadInput(f"the {what} is blank. Give it a text.")
    return text.replace("\r\n", "\n").strip()


def _save(
    write: Write, kind: str, subject: str, data: JsonObject, uploads: Sequence[Upload] = ()
) -> Result:
    # Nobody waits for this verdict, so what is sure to be rejected is refused here.
    # Text that is not Unicode is left to the validator of intents, which has the words for it.
    readable = decode(encode(data).encode(errors="replace").decode())
    if problem := schemas.problem(kind, readable, "data"):
        raise BadInput(problem)
    delivery = write.delivery._replace(offline=not write.delivery.pushed)
    return write.client.submit(write.request(kind, subject, data), uploads, delivery)


def _answer(result: Result, more: JsonObject | None = None) -> Answer:
    """Build the answer to a save.

    The outbox is as durable as the log, so `queued` is a success unless the hub had to be asked.
    """
    from ledger.sync.submit import LEFT_IN_OUTBOX

    answer, is_saved = of_result(result, more), result.message == LEFT_IN_OUTBOX
    return answer._replace(exit_status=0, is_refusal=False) if is_saved else answer


def subject_for(scope: str, name: str) -> str:
    """Return the subject for a memory's name, which may already be a whole subject."""
    bare = names.name(names.fold(name).removeprefix(f"memory/{scope}."), "memory name")
    return names.subject(model.subject_of(scope, bare))


def find(state: State, seat: str, which: str) -> str:
    """The subject that `which` means to `seat`: a kept one first, and its own before a shared."""
    folded, hashed = names.fold(which.strip()), names.hashed(which)
    if folded.startswith("memory/"):
        return names.subject(folded)
    meant = [
        model.subject_of(scope, name)
        for name in ([folded, hashed] if names.is_name(folded) else [hashed])
        for scope in (seat, model.SHARED)
    ]
    found = [each for each in map(state.get, meant) if each]
    found.sort(key=lambda each: each.fields["status"] != model.KEPT)
    return found[0].subject if found else meant[0]
