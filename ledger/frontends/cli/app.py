"""One run of the program: its client, and printing what it answers.

Users' text reaches a terminal only through here, with control codes spelled out.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ledger.frontends import streams
from ledger.frontends.global_options import GlobalOptions
from ledger.kernel import limits
from ledger.kernel.errors import BadInput, LedgerError, Unsettled
from ledger.kernel.text import Words, one_line, printable
from ledger.kernel.values import Json, JsonObject, encode
from ledger.service.answers import Answer, Download, of_error
from ledger.service.client import Call, Client
from ledger.service.parameters import Parameter
from ledger.service.table import Operation
from ledger.storage.replica.reporter import Reporter

# JSON allows these bare, but they split lines for some readers, and drive some terminals.
_ALSO_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_QUIET_SECONDS = 2


class Terminal(Reporter):
    """Notices go to standard error. So does progress, on a terminal, after two seconds."""

    def __init__(self) -> None:
        self._next_at = time.monotonic() + _QUIET_SECONDS
        self._showing = False
        self.as_json = False

    @property
    def may_prompt(self) -> bool:
        return not self.as_json and os.isatty(0) and sys.stderr.isatty()

    def notice(self, text: str) -> None:
        self.clear()
        print(f"ledger: {printable(text)}", file=sys.stderr, flush=True)

    def progress(self, activity: str, done: int, total: int | None = None) -> None:
        if time.monotonic() < self._next_at:
            return
        self._next_at = time.monotonic() + 0.2
        if sys.stderr.isatty():
            of = f" of {total:,}" if total else ""
            print(
                f"\r\x1b[K{one_line(activity)}: {done:,}{of}", end="", file=sys.stderr, flush=True
            )
            self._showing = True

    def output(self, chunk: bytes, *, is_error: bool = False, replayed: bool = False) -> None:
        """Under --json, standard output is for the answer. A reader that leaves stops nothing."""
        stream = sys.stderr if is_error or self.as_json else sys.stdout
        if (
            replayed and stream.isatty()
        ):  # What comes from the log does not get to drive a terminal.
            chunk = printable(chunk.decode(errors="replace")).encode()
        stream.buffer.write(chunk)
        stream.buffer.flush()

    def clear(self) -> None:
        if self._showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._showing = False


def _in_locale(text: str) -> str:
    if not isinstance(text, Words):
        return text
    from ledger.service import catalogue

    return catalogue.translated(text, catalogue.of_locale())


def _print_text(lines: str, *, to_stderr: bool = False) -> None:
    if lines:
        print(printable(lines), file=sys.stderr if to_stderr else sys.stdout)


def _print_json_line(value: Json) -> None:
    line = encode(value)
    print(line if line.isascii() else line.translate(_ALSO_ESCAPED))


def _print_json_array(values: Iterable[Json]) -> None:
    """As `_print_json_line` of a list, without holding it."""
    print("[", end="")
    for number, value in enumerate(values):
        print("," * bool(number) + encode(value).translate(_ALSO_ESCAPED), end="")
    print("]")


def _print_download(pieces: Iterable[bytes]) -> None:
    """The very bytes, except on a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    last = ""
    for piece in pieces:
        sys.stdout.write(last := printable(piece.decode(errors="replace")))
    sys.stdout.write("" if last.endswith("\n") else "\n")


class NobodyReads(Exception):
    """Ends an operation that does nothing but print, such as `log --follow`."""


class App(GlobalOptions):
    def __init__(self) -> None:
        self.exit_status = 0
        self._only_prints = True
        self.terminal = Terminal()

    @cached_property
    def client(self) -> Client:
        self.terminal.as_json = self.as_json
        client = Client(self.folder, self.actor, self.terminal)
        client.emit = self.show
        return client

    def call(self, operation: Operation, typed: JsonObject) -> None:
        """Run an operation with its arguments as they were typed, and print its answer."""
        given = {p.names[0]: _completed(p, typed.get(p.names[0])) for p in operation.parameters}
        self._only_prints = not (operation.writes or operation.local)
        self.client.call = Call(operation.name.partition("_")[0])
        if answer := operation.call(self.client, given):
            self.show(answer)

    def show(self, answer: Answer | Download) -> None:
        """Print one answer. Of several, a rejection decides the exit status."""
        self.terminal.clear()
        if isinstance(answer, Download):
            self._only_prints = True
            if self.as_json and not answer.is_json:
                _print_json_line(answer.json)
            else:
                _print_download(answer.pieces)
            return
        if answer.exit_status == 1 or not self.exit_status:
            self.exit_status = answer.exit_status
        if not self.as_json:
            _print_text(_in_locale(answer.words), to_stderr=answer.is_refusal)
        elif isinstance(answer.value, Iterator):
            _print_json_array(answer.value)
        elif answer.value is not None:
            _print_json_line(answer.json)
        if answer.flush:
            sys.stdout.flush()
            if self._only_prints and streams.output_failure():
                raise NobodyReads

    def final_status(self) -> int:
        """The status of the work. Lost output changes it only where the output was the work."""
        sys.stdout.flush()
        failure = streams.output_failure()
        if failure is None or streams.reader_left(failure):
            return self.exit_status
        rest = "" if self._only_prints else " The work itself was finished."
        self.terminal.notice(f"the output is cut short: {failure.strerror}.{rest}")
        return self.exit_status or (Unsettled.exit_status if self._only_prints else 0)

    def fail(self, error: LedgerError) -> int:
        self.show(Answer(of_error(error), f"error: {error.message}", is_refusal=True))
        return error.exit_status

    def close(self) -> None:
        self.terminal.clear()
        if "client" in vars(self):
            self.client.close()


def _completed(parameter: Parameter, value: Json) -> Json:
    """With standard input or the environment filled in, where the parameter's type allows."""
    complete = _COMPLETED.get(parameter.type.schema.get("format", ""))
    if complete is None or value is None:
        return value
    return list(map(complete, value)) if parameter.multiple else complete(value)


def _from_environment(text: str) -> str:
    return f"{text}={os.environ[text]}" if "=" not in text and text in os.environ else text


def _from_standard_input(argument: str) -> str:
    """The argument, or standard input for `-`."""
    if argument != "-":
        return argument
    from ledger.inputs.source import opened

    text = ""
    with opened("-") as source:
        while piece := source.read():
            text += piece
            if len(text) > limits.INTENT_BYTES:
                raise BadInput(
                    f"the text is over the limit of {limits.INTENT_BYTES // 1024} KiB; "
                    "keep long text as a record (ledger record add FILE)"
                )
    return text


_COMPLETED: dict[str, Callable[[str], str]] = {
    "long-text": _from_standard_input,
    "variable": _from_environment,
}
