"""What every writing command shares. Each is only a short way to write an intent."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import F, seconds
from ledger.client.client import WAIT_SECONDS, Delivery
from ledger.core import names
from ledger.core.errors import BadInput
from ledger.core.result import QUEUED, Result
from ledger.core.text import shown
from ledger.core.values import JsonObject, present
from ledger.model import cites

if TYPE_CHECKING:
    from ledger.client.spooling import Item
    from ledger.intake.upload import Upload

_DELIVERY = (
    click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing."),
    click.option("--pushed", is_flag=True, help="Answer only once the hub holds the entry."),
    click.option(
        "--wait",
        type=seconds,
        default=WAIT_SECONDS,
        help=f"Wait this long for the hub, then exit 4. Default: {WAIT_SECONDS:.0f}.",
    ),
)
_ENVELOPE = (
    click.option("--why", metavar="TEXT", help="The reason, in your words."),
    click.option("--expect", metavar="VERSION", help='The version that you saw, 0, or "any".'),
    click.option(
        "--cite", "cited", metavar="SUBJECT[@VERSION]", multiple=True, help="What this rests on."
    ),
    click.option("--key", metavar="KEY", help="Makes a repeat return the first answer."),
)


class Write:
    """The common options of one writing command, and the printing of its answers."""

    def __init__(self, app: App, options: JsonObject) -> None:
        self.app = app
        self.delivery = Delivery(options["dry_run"], False, options["pushed"], options["wait"])
        self._options = options

    def envelope(self, *also_cited: str) -> JsonObject:
        """A cite without a version is of the version that this clone has now."""
        given = dict(_cite(text) for text in self._options["cited"])
        bare = [name for name, version in given.items() if version is None]
        seen: JsonObject = {}
        if bare or also_cited:
            seen = self.app.client.replica.read(
                lambda state: cites.current(state, [*bare, *filter(state.get, also_cited)]),
                quietly=True,
            )
        seen |= {name: version for name, version in given.items() if version is not None}
        fields = {name: self._options[name] for name in ("why", "expect", "key")}
        return present(**fields, cites=seen or None)

    def request(self, kind: str, subject: str, data: JsonObject, *also_cited: str) -> JsonObject:
        return {"kind": kind, "subject": subject, "data": data} | self.envelope(*also_cited)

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
        data, uploads = with_files(data or {}, evidence) if evidence else (data or {}, [])
        request = self.request(kind, subject, data, *also_cited) | {"minor": minor}
        return self.app.client.submit(request, uploads, self.delivery, self.report)

    def submit_unnamed(self, kind: str, data: JsonObject, asked: object = None) -> Result:
        """For a new subject with a made-up name. A repeat, by --key or after exit 4, is known.

        `asked` stands for the request where `data` may differ from one repeat to the next.
        """
        client, key = self.app.client, self._options["key"]
        seed = f"{client.actor}/{key}".encode(errors="replace") if key else os.urandom(16)
        subject = f"{kind.partition('.')[0]}/{sha256(seed).hexdigest()[:10]}"
        repeat_as = sha256(ascii((kind, asked or data, key)).encode()).hexdigest()
        delivery = self.delivery._replace(repeat_as=repeat_as)
        return client.submit(self.request(kind, subject, data), (), delivery, self.report)

    def submit_all(self, items: "Iterable[Item]", *, atomic: bool = False) -> None:
        self.app.client.write(items, self.report, self.delivery._replace(atomic=atomic))

    def report(self, result: Result) -> None:
        report(self.app, result)


def _writing(options: Sequence[Callable[[F], F]]) -> Callable[[Callable[..., None]], Any]:
    def decorate(function: Callable[..., None]) -> Any:
        @wraps(function)
        def command(app: App, /, **given: Any) -> None:
            shared = ("dry_run", "pushed", "wait", "why", "expect", "key")
            chosen = {name: given.pop(name, None) for name in shared}
            function(Write(app, chosen | {"cited": given.pop("cited", ())}), **given)

        decorated: Any = pass_app(command)
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


writes = _writing((*_ENVELOPE, *_DELIVERY))
"""Adds the options of a writing command, and passes a `Write` as the first argument."""
delivers = _writing(_DELIVERY)
"""The same for a command whose intents bring their own reasons, such as an import."""


def by_name(kind: str, summary: str, example: str) -> click.Command:
    """The subcommand for a kind that takes no data. `example` is what follows its name."""
    type_, _, verb = kind.partition(".")

    @click.command(verb, cls=Command, help=f"{summary}\n\n\b\nledger {type_} {verb} {example}")
    @click.argument("name")
    @writes
    def command(write: Write, name: str) -> None:
        write.submit(kind, names.subject_of(type_, name))

    return command


def report(app: App, result: Result) -> None:
    """Print one answer. The exit status is 1 after any rejection, else 4 if one is queued."""
    if result.status == QUEUED:
        app.exit_status = app.exit_status or 4
    elif not result.accepted:
        app.exit_status = 1
    if app.as_json:
        output.json_line(result._asdict())
    else:
        output.text(in_words(result), to_stderr=not result.accepted)


def in_words(result: Result) -> str:
    logged = "not logged: a dry run" if result.dry_run else f"logged as #{result.seq}"
    if result.status == QUEUED:
        return f"queued as {result.id}: {result.subject}\n{output.indented(result.message or '')}"
    if not result.accepted:
        return f"rejected ({result.code}), {logged}\n{output.indented(result.message or '')}"
    if result.duplicate:
        return f"already accepted as #{result.seq}: {result.subject}, version {result.version}"
    line = f"accepted, {logged}: {result.subject} is at version {result.version}"
    if result.dry_run:
        line = f"would be accepted: {result.subject} at version {result.version}"
    if result.stale:
        line += f"\n  {'would go' if result.dry_run else 'now'} stale: {', '.join(result.stale)}"
    return line


def _cite(text: str) -> tuple[str, int | None]:
    subject, at, version = text.partition("@")
    if at and not (version.isdecimal() and len(version) < 16):
        raise BadInput(f"--cite takes SUBJECT or SUBJECT@VERSION, not {shown(text)}")
    return names.subject(subject), int(version) if at else None


def with_files(data: JsonObject, evidence: Sequence[str]) -> "tuple[JsonObject, list[Upload]]":

    from ledger.intake.upload import Upload, with_evidence

    kept = [e for e in evidence if e.startswith("record/") and not os.path.exists(e)]
    uploads = [Upload.read(path) for path in evidence if path not in kept]
    return with_evidence(data | {"evidence": kept}, uploads), uploads
