import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core.errors import BadInput
from ledger.core.text import one_line, printable

SECTION = "Read"
_FORMATS = ("json", "jsonl", "csv")


@click.command("export", cls=Command)
@click.argument("what", type=click.Choice(["state", "log"], case_sensitive=False), required=False)
@click.option(
    "--format",
    "format_",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="json for state; jsonl or csv for the log. Default: by the file's name.",
)
@click.option("--out", "--output", "-o", "file", metavar="FILE", help="Default: standard output.")
@fresh_option
@pass_app
def command(app: App, what: str | None, format_: str | None, file: str | None) -> None:
    """Write all of the state as JSON, or the log as JSON Lines or as CSV for a spreadsheet.

    \b
    ledger export state > state.json
    ledger export log -o log.csv
    """
    from ledger.importers import export

    fitting = {"state": _FORMATS[:1], "log": _FORMATS[1:], None: _FORMATS}[what]
    suffix = (file or "").lower().rpartition(".")[2]
    format_ = format_ or (suffix if suffix in fitting else fitting[0])
    if format_ not in fitting:
        raise click.UsageError(f"the {what} is exported as {' or '.join(fitting)}")
    if format_ == "csv" and app.as_json and not file:
        raise click.UsageError("--json prints only JSON. Give the CSV a file: --out FILE")
    write = {"json": export.state_as_json, "jsonl": export.log_as_lines, "csv": export.log_as_csv}
    with app.client.reading() as state:
        if file in (None, "-"):
            _print(write[format_](state))
            return
        _save(app, str(file), write[format_](state))
        answer = {"status": "ok", "path": file, "seq": state.head.seq}
        app.answer(answer, f"Wrote {one_line(str(file))}, as of entry #{state.head.seq}.")


def _print(pieces: Iterable[str]) -> None:
    if sys.stdout.isatty():
        sys.stdout.writelines(map(printable, pieces))
    else:
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)


def _save(app: App, file: str, pieces: Iterable[str]) -> None:
    """By rename, so that a failure leaves an earlier export whole."""
    path = Path(file).resolve()
    if app.client.replica.owns(path):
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
