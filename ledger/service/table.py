"""The operation table: everything that a user can ask for, each declared once.

The command line, `Ledger` and MCP are all made from it. An operation is named after its command,
as in `task_add`, and its feature's `feature.json` says which modules declare that command.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from ledger.kernel import features
from ledger.kernel.errors import BadInput, NotFound, Unsettled, did_you_mean
from ledger.kernel.model import schemas
from ledger.kernel.result import Result
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, decode, encode, present
from ledger.service import extension_points
from ledger.service.answers import Answer, Download, of_result
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, Parameter, usage

A = TypeVar("A")


class Operation:
    """One thing that a user can ask for.

    `run(client, **arguments)` holds all of its behaviour, prints nothing and knows no front end.
    It returns an `Answer`, a write's `Result`, or a `Download`. With several answers, it hands each
    to `client.emit` and returns None.

    `description` ends with examples, the first of which starts with `$ `. An operation `writes` if
    it can add to the log. It is `local` if it runs a user's command or changes this machine.
    """

    def __init__(
        self,
        name: str,
        description: str,
        parameters: tuple[Parameter, ...],
        run: Callable[..., Any],
        *,
        writes: bool = False,
        local: bool = False,
    ) -> None:
        self.name, self.description, self.parameters = name, description, parameters
        self.run, self.writes, self.local = run, writes, local

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def input(self) -> JsonObject:
        """The JSON Schema of its arguments."""
        return {
            "type": "object",
            "properties": {each.names[0]: each.schema for each in self.parameters},
            "required": [each.names[0] for each in self.parameters if each.required],
            "additionalProperties": False,
        }

    def checked(self, given: Mapping[str, object]) -> JsonObject:
        """A program's arguments as valid JSON, by their documented names. None leaves one out."""
        known = {name: each for each in self.parameters for name in each.names}
        arguments = {}
        for name, value in present(**given).items():
            each = known.get(name)
            if (key := each.names[0] if each else name) in arguments:
                raise usage(f"{self.name} got {key} twice, under two of its names")
            arguments[key] = each.plain(value) if each else value
        if problem := self._problem(arguments, self.name):
            raise BadInput(f"{problem}. Nothing was written.")
        return arguments

    @cached_property
    def _problem(self) -> Callable[[Json, str], str | None]:
        return schemas.checker(self.input)

    def call(self, client: Client, arguments: JsonObject) -> Answer | Download | None:
        """Run it with valid arguments: from `checked`, or from a parser of the same parameters."""
        values = {each.dest: each.value(arguments.get(each.names[0])) for each in self.parameters}
        client.require_own_name(self.name, values)
        if not self.local:  # Those are the operator's, or a scheduled job's.
            client.note_presence()
        if values.pop(FRESH.dest, False):
            client = client.refreshed()
        if not self.writes:
            client.caveats.clear()  # A server or a program is told again with each read.
            return _with_outage(client, self._gated(client, values, self._run(client, values)))
        # Each emitted answer is held until the next comes, so that the last one can carry the news.
        emit, client, held = client.emit, client.using(), list[Answer]()

        def hold(answer: Answer) -> None:
            while held:
                emit(held.pop())
            (emit if answer.flush else held.append)(answer)

        client.emit = hold
        try:
            last = self._run(client, values)
            if held and (last is None or (isinstance(last, Answer) and last.value is None)):
                held[0] = self._gated(client, values, held[0])
                return last
        finally:
            while held:
                emit(held.pop())
        return self._gated(client, values, last)

    def _run(self, client: Client, values: JsonObject) -> Answer | Download | None:
        try:
            outcome: Result | Answer | Download | None = self.run(client, **values)
        except NotFound as error:
            if not (client.is_open and client.outage()):
                raise
            doubt = "The hub may hold more than this copy, and cannot be asked."
            raise Unsettled(f"{error.message}\n{doubt}", code="unconfirmed") from None
        return of_result(outcome) if isinstance(outcome, Result) else outcome

    def _gated(self, client: Client, values: JsonObject, answer: A) -> A:
        """Tell the gate what the answer shows, and let it add the news to that of a write."""
        if not isinstance(answer, Answer):
            return answer
        gate = extension_points.gate
        # A look at the past binds nobody.
        is_shown = answer.shown and not (AT in self.parameters and values["at"])
        if is_shown:
            gate().record_shown(client, answer.shown)
        if self.writes and isinstance(answer.value, dict) and "news" in answer.value:
            answer = gate().with_news(client, values, answer)
        return cast(A, gate().with_marks(client, answer) if is_shown else answer)


def _with_outage(client: Client, answer: A) -> A:
    """During an outage, JSON that shows a subject says so: in the object, or in each row."""
    if not (isinstance(answer, Answer) and answer.shown and (outage := client.outage())):
        return answer
    value, note = answer.json, {"unconfirmed": outage}
    marked = [row | note for row in value] if isinstance(value, list) else value | note
    return cast(A, answer._replace(value=marked))


def operation(*parameters: Parameter, **options: Any) -> Callable[[Callable[..., Any]], Operation]:
    """Declare a function as the operation of its name, with its docstring as the description."""
    return lambda run: Operation(run.__name__, run.__doc__ or "", parameters, run, **options)


@cache
def commands() -> dict[str, JsonObject]:
    """What the manifests say of each first word of a command. It imports no feature."""
    found: dict[str, JsonObject] = {}
    for manifest in features.manifests().values():
        for word, declared in manifest.get("commands", {}).items():
            found[word] = declared | found.get(word, {})
    return found


def under(word: str) -> Iterator[Operation]:
    """The operations whose command starts with `word`. Modules are imported as they are reached."""
    for package in features.listing("commands", word):
        for name in features.manifests()[package]["commands"][word]["modules"]:
            for each in list(vars(features.module(package, name)).values()):
                if isinstance(each, Operation) and each.name.partition("_")[0] == word:
                    yield each


def everything() -> dict[str, Operation]:
    return {each.name: each for word in sorted(commands()) for each in under(word)}


def find(name: str) -> Operation | None:
    return next((each for each in under(name.partition("_")[0]) if each.name == name), None)


def named(name: str) -> Operation:
    if found := find(name):
        return found
    nearest = did_you_mean(name, everything())
    raise usage(f"there is no operation {shown(name)}{nearest}. Each is a command, joined by _")


def call(
    client: Client,
    name: str | Operation,
    given: Mapping[str, object],
    each: Callable[[Json], None] | None = None,
) -> Json:
    """Run an operation for a program, and return what `--json` would print.

    Several lines come as a list, or go to `each`. The answers for evidence, which the command line
    prints ahead of a write's own, are left out. The caller may change what it gets.
    """
    chosen, client = named(name) if isinstance(name, str) else name, client.using()
    lines: list[Json] = []
    client.emit = lambda answer: (each or lines.append)(_copy(answer.json))
    answer = chosen.call(client, chosen.checked(given))
    if answer and (value := answer.json) is not None:
        return _copy(value)
    return lines[0] if len(lines) == 1 else lines


def _copy(value: Json) -> Json:
    """Fields belong to the index's cache, and tuples are no JSON."""
    return decode(encode(value))
