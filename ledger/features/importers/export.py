"""`export`: state as JSON, or the log as JSON Lines or CSV. Each is streamed."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line, printable
from ledger.kernel.values import Json, decode, encode
from ledger.service.answers import Answer, Download
from ledger.service.client import Client
from ledger.service.parameters import FRESH, PATH, argument, choice, option, usage
from ledger.service.table import operation
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.index.reader import Reader

COLUMNS = (
    *("seq", "at", "actor", "machine", "kind", "subject", "status", "code", "why"),
    *("data", "changes", "message", "id", "sha256"),
)
_CELL_CHARS = 16_000
"""Excel holds 32,767 UTF-16 units, and spills the rest into cells that nothing has guarded."""
_FORMATS = ["json", "jsonl", "csv"]
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n']|[\d.]+([eE]\d+)?$")


def state_as_json(state: Reader) -> Iterator[str]:
    """Yield every subject as JSON, one a line, including finished ones."""
    head = state.head
    yield encode({"seq": head.seq, "sha256": head.sha256, "at": head.at})[:-1] + ',"subjects":{'
    for number, each in enumerate(state.subjects()):
        value = encode({"version": each.version, "fields": each.fields})
        yield f"{',' if number else ''}\n{encode(each.subject)}:{value}"
    yield "\n}}\n"


def log_as_csv(state: Reader) -> Iterator[str]:
    """Yield the log as CSV, with a byte order mark, without which Excel misreads Chinese."""
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for entry in state.entries("ORDER BY seq"):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
            [entry.seq, *map(_as_text, _cells(entry))]
        )
        yield line.getvalue()


def _cells(entry: Entry) -> tuple[str | None, ...]:
    intent, receipt = entry.intent, entry.receipt
    changes = encode(receipt.to_json().get("changes", []))
    asked = (intent.actor, intent.machine, intent.kind, intent.subject)
    answered = (receipt.status, receipt.code, intent.why, encode(intent.data), changes)
    return (entry.at, *asked, *answered, receipt.message, intent.id, entry.sha256)


def _as_text(value: str | None) -> str:
    """Format a CSV cell.

    An apostrophe keeps a spreadsheet from taking the cell for a formula or a number.
    """
    text = printable(value or "")
    text = text if len(text) <= _CELL_CHARS else text[:_CELL_CHARS] + "…"
    return f"'{text}" if _NOT_TEXT.match(text) else text


def _pieces(client: Client, state: Reader, format_: str) -> Iterator[str]:
    """The log as lines is exactly as git holds it, so that the chain can be checked on it."""
    if format_ != "jsonl":
        return state_as_json(state) if format_ == "json" else log_as_csv(state)
    segments = CommittedLog(client.replica.objects, state.commit).segments()
    return (line.decode() + "\n" for each in segments for line in each.split(b"\n")[:-1])


@operation(
    argument("[WHAT]", choice(["state", "log"])),
    option(
        "--format FORMAT",
        "json for state; jsonl or csv for the log. Default: by the file's name.",
        choice(_FORMATS),
        dest="format_",
    ),
    option("--out -o FILE", "Default: standard output.", PATH, dest="file"),
    FRESH,
    local=True,
)
def export(
    client: Client, what: str | None, format_: str | None, file: str | None
) -> Answer | Download:
    """Write all of the state as JSON, or the log as JSON Lines or as CSV for a spreadsheet.

    $ ledger export state > state.json
    ledger export log -o log.csv
    """
    fitting = {"state": ["json"], "log": ["jsonl", "csv"], None: _FORMATS}[what]
    suffix = (file or "").lower().rpartition(".")[2]
    chosen = format_ or (suffix if suffix in fitting else fitting[0])
    if chosen not in fitting:
        raise usage(f"the {what} is exported as {' or '.join(fitting)}")
    if file and file != "-":
        with client.reading() as state:
            _save(client, file, _pieces(client, state, chosen))
            seq = state.head.seq
        return Answer(
            {"status": "ok", "path": file, "seq": seq},
            f"Wrote {one_line(file)}, as of entry #{seq}.",
        )

    def pieces() -> Iterator[str]:
        with client.reading() as state:
            yield from _pieces(client, state, chosen)

    def value() -> Json:
        if chosen == "csv":
            raise usage("--json prints only JSON. Give the CSV a file: --out FILE")
        return decode("".join(pieces())) if chosen == "json" else list(map(decode, pieces()))

    return Download(map(str.encode, pieces()), value, is_json=chosen != "csv")


def _save(client: Client, file: str, pieces: Iterable[str]) -> None:
    """Write an export through a rename, so that a failure leaves an earlier export whole."""
    path = Path(file).resolve()
    if client.replica.owns(path):
        raise BadInput(f"{one_line(file)} is among the ledger's own files. Name another.")
    special = os.path.exists(file) and not os.path.isfile(file)
    draft = Path(file) if special else path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb") as stream:
            stream.writelines(piece.encode() for piece in pieces)
        if not special:
            os.replace(draft, path)
    except OSError as error:
        raise BadInput(f"cannot write {one_line(file)}: {error.strerror}") from None
    finally:
        if not special:
            draft.unlink(missing_ok=True)
