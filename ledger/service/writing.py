"""Operations that write: the parameters that they share, and the intents that those go into."""

import os
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from ledger.kernel import features, names
from ledger.kernel.errors import BadInput
from ledger.kernel.model import cites
from ledger.kernel.result import Result
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, present
from ledger.service import extension_points
from ledger.service.answers import of_result
from ledger.service.client import Client
from ledger.service.delivery import WAIT_SECONDS, Delivery
from ledger.service.parameters import ANY, EVIDENCE, MINOR, NAME, SECONDS, Parameter, Type, option
from ledger.service.table import Operation
from ledger.storage.index.index import Index

if TYPE_CHECKING:
    from ledger.inputs.upload import Upload
    from ledger.service.spooling import Item


SEEN = "seen"


def _cite(text: str, flag: str) -> tuple[str, int | str | None]:
    subject, at, version = text.partition("@")
    if version.lower() == SEEN:
        return subject, SEEN
    if at and not (version.isdecimal() and len(version) < 16):
        raise BadInput(f"{flag} takes SUBJECT, SUBJECT@VERSION or SUBJECT@seen, not {shown(text)}")
    return subject, int(version) if at else None


CITE = option(
    "--cite SUBJECT[@VERSION]...",
    "What this rests on. @seen is the version that you were last shown.",
    Type({"type": "string"}, _cite, keyed=True),
)
ENVELOPE = (
    option("--why TEXT", "The reason, in your words."),
    option(
        "--expect VERSION",
        'The version that you saw, "seen" for the one last shown, 0, or "any".',
        Type({"type": ["integer", "string"]}),
    ),
    CITE,
    option("--key KEY", "Makes a repeat return the first answer."),
)
DELIVERY = (
    option("--dry-run", "Say what would happen, and write nothing."),
    option("--pushed", "Answer only once the hub holds the entry."),
    option(
        "--wait SECONDS",
        f"Wait this long for the hub, then exit 4. Default: {WAIT_SECONDS:.0f}.",
        SECONDS,
        default=WAIT_SECONDS,
    ),
)


class Write:
    """One call of a writing operation: its client, its delivery, and what its intents share."""

    def __init__(self, client: Client, delivery: Delivery, shared: JsonObject) -> None:
        """`shared` holds the arguments of ENVELOPE."""
        self.client, self.delivery, self._shared = client, delivery, shared

    def envelope(self, *also_cited: str) -> JsonObject:
        """The reason, expected version, key and cites. A bare cite gets the current version."""
        given = {
            names.subject(str(s)): version for s, version in self._shared.get("cite", {}).items()
        }
        given |= {name: self._seen(name) for name, version in given.items() if version == SEEN}
        bare = [name for name, version in given.items() if version is None]
        seen: JsonObject = {}
        if bare or also_cited:
            seen = self.client.read(
                lambda state: cites.current(
                    state,
                    [*(_led_to(state, name) for name in bare), *filter(state.get, also_cited)],
                ),
                quietly=True,
            )
        fields = {name: self._shared.get(name) for name in ("why", "expect", "key")}
        return present(**fields, cites=seen | present(**given) or None)

    def request(self, kind: str, subject: str, data: JsonObject, *also_cited: str) -> JsonObject:
        request = {"kind": kind, "subject": subject, "data": data} | self.envelope(*also_cited)
        if str(request.get("expect")).strip().lower() == SEEN:
            request["expect"] = self._seen(names.subject(subject))
        return request

    def _seen(self, subject: str) -> int:
        """The version that the actor was last shown. One that does not exist is at 0."""

        def look(state: Index) -> int | None:
            seen: int | None = extension_points.gate().version_shown(self.client, state, subject)
            return seen or (None if state.get(subject) else 0)

        if (version := self.client.read(look, quietly=True)) is None:
            raise BadInput(
                f"{self.client.actor} has not been shown {subject} on this machine. Read it first: "
                f"ledger show {subject}. Nothing was written.",
                code="not-seen",
            )
        return version

    def send(self, request: JsonObject, uploads: "Sequence[Upload]" = ()) -> Result:
        """Submit a whole request. The answers for any new `uploads` are emitted before it."""
        result = self.client.submit(request, uploads, self.delivery, self.emit)
        return with_retry_command(self.client, result, request)

    def submit(
        self,
        kind: str,
        subject: str,
        data: JsonObject | None = None,
        *,
        minor: bool = False,
        evidence: Sequence[str] = (),
        also_cited: Sequence[str] = (),
    ) -> Result:
        data, uploads = with_files(data or {}, evidence)
        return self.send(self.request(kind, subject, data, *also_cited) | {"minor": minor}, uploads)

    def submit_unnamed(self, kind: str, data: JsonObject, asked: object = None) -> Result:
        """For a new subject with a made-up name. A repeat, by --key or after exit 4, is known.

        `asked` stands for the request where `data` may differ from one repeat to the next.
        """
        client, key = self.client, self._shared.get("key")
        seed = f"{client.actor}/{key}".encode(errors="replace") if key else os.urandom(16)
        subject = f"{kind.partition('.')[0]}/{sha256(seed).hexdigest()[:10]}"
        repeat_as = sha256(ascii((kind, asked or data, key)).encode()).hexdigest()
        delivery = self.delivery._replace(repeat_as=repeat_as)
        return client.submit(self.request(kind, subject, data), (), delivery)

    def submit_all(self, items: "Iterable[Item]", *, atomic: bool = False) -> set[str]:
        """Each answer is emitted as it comes. Returns the statuses among them."""
        statuses = set()

        def emit(result: Result) -> None:
            statuses.add(result.status)
            self.emit(with_retry_command(self.client, result))

        self.client.write(items, emit, self.delivery._replace(atomic=atomic))
        return statuses

    def emit(self, result: Result) -> None:
        self.client.emit(of_result(result))


def with_retry_command(client: Client, result: Result, request: JsonObject | None = None) -> Result:
    """A rule can only say "repeat it". The answer spells out the command that would."""
    if not result.code:
        return result
    from ledger.service.retry_commands import with_command

    entry = None if request else client.read(lambda state: state.entry_by_id(result.id))
    asked = entry.intent.to_json() if entry else request
    return with_command(result, asked) if asked else result


def write_operation(
    *parameters: Parameter, envelope: bool = True, **options: Any
) -> Callable[[Callable[..., Any]], Operation]:
    """As `operation`, for a function that takes a `Write` in place of the client.

    Without `envelope`, its intents bring their own reasons, as those of an import do.
    """
    shared = ENVELOPE if envelope else ()

    def declare(function: Callable[..., Any]) -> Operation:
        def run(client: Client, /, dry_run: bool, pushed: bool, wait: float, **given: Any) -> Any:
            chosen = {each.dest: given.pop(each.dest) for each in shared}
            return function(Write(client, Delivery(dry_run, False, pushed, wait), chosen), **given)

        taken = (*parameters, *shared, *DELIVERY)
        return Operation(
            function.__name__, function.__doc__ or "", taken, run, writes=True, **options
        )

    return declare


def by_name(kind: str, summary: str, example: str) -> Operation:
    """The operation for a kind that takes no data. `example` is what follows its command."""
    type_, _, verb = kind.partition(".")

    def submit(write: Write, name: str) -> Result:
        return write.submit(kind, names.subject_of(type_, name))

    submit.__name__ = f"{type_}_{verb}"
    submit.__doc__ = f"{summary}\n\n$ ledger {type_} {verb} {example}"
    return write_operation(NAME)(submit)


def _led_to(state: Index, subject: str) -> str:
    """A subject that was retired in favour of another stands for that one."""
    other = found.fields.get("use") if (found := state.get(subject)) else None
    return f"{names.type_of(subject)}/{other}" if other else subject


def with_files(data: JsonObject, evidence: Sequence[str]) -> "tuple[JsonObject, list[Upload]]":
    """`data` with its evidence named, and those of the evidence that are files to add."""
    if not evidence:
        return data, []
    from ledger.inputs.upload import Upload, with_evidence

    kept = [e for e in evidence if e.startswith("record/") and not os.path.exists(e)]
    uploads = [Upload.read(path) for path in evidence if path not in kept]
    return with_evidence(data | {"evidence": [*data.get("evidence", ()), *kept]}, uploads), uploads


@write_operation(
    option("--kind KIND", "", required=True),
    option("--subject SUBJECT", "", required=True),
    option("--data JSON", "", ANY),
    MINOR,
    EVIDENCE,
)
def intent(
    write: Write, kind: str, subject: str, data: Json, minor: bool, evidence: list[str]
) -> Result:
    """One intent of any kind, for `Ledger.submit` and MCP's `submit`. It has no command."""
    data, uploads = with_files(data or {}, evidence)
    owners = features.listing("types", names.fold(kind).partition(".")[0])
    send: Callable[..., Result] = next(extension_points.defined("send", owners), Write.send)
    return send(write, write.request(kind, subject, data) | {"minor": minor}, uploads)
