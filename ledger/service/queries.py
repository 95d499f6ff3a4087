"""Looking one thing up, with a useful word when it is not there."""

from ledger.kernel import features, names
from ledger.kernel.errors import BadInput, NotFound, did_you_mean
from ledger.kernel.model import record
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, shown
from ledger.service.client import Client
from ledger.storage.index.reader import Reader

_SUGGESTED_FROM = 5000


def subject_named(state: Reader, text: str) -> str:
    """`type/name` in its one spelling. A bare name is refused, with the subjects it may mean."""
    if names.is_name(text):
        meant = [s for type_ in features.types() if state.get(s := f"{type_}/{names.fold(text)}")]
        if meant:
            raise BadInput(f"a subject is written type/name: {' or '.join(meant)}")
    return names.subject(text)


def unknown(state: Reader, subject: str) -> NotFound:
    type_, name = names.type_of(subject), names.name_of(subject)
    near = [*state.subjects(f"{type_}/{name[:1]}", _SUGGESTED_FROM)]
    near += state.subjects(f"{type_}/", _SUGGESTED_FROM)
    near += filter(None, (state.get(f"{other}/{name}") for other in features.types()))
    suggestion = did_you_mean(subject, {each.subject for each in near})
    return NotFound(
        Words("{subject} does not exist{suggestion}", subject=subject, suggestion=suggestion)
    )


def existing(state: Reader, text: str) -> Subject:
    subject = subject_named(state, text)
    found = state.get(subject)
    if found is None:
        raise unknown(state, subject)
    return found


def find_record(state: Reader, reference: str) -> Subject:
    """By its subject, the start of its hash, or the file name that it was last added under."""
    prefix = record.subject_of(reference)
    found = list(state.subjects(prefix, 2)) if len(prefix) >= len("record/") + 4 else []
    if len(found) > 1:
        raise BadInput(f"several records start with {shown(reference)}. Give more of the hash.")
    found = found or list(state.tagged(record.named(reference), limit=1, reverse=True))
    if not found:
        raise NotFound(f"no record has the hash or the name {shown(reference)}")
    return found[0]


def record_content(client: Client, reference: str) -> bytes:
    return (
        client.read(lambda state: client.replica.record(find_record(state, reference).name)) or b""
    )
