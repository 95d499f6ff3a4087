import sys

import click

from ledger.cli import listing, output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import fresh_option, json_option, meta_option
from ledger.cli.writing import Write, writes
from ledger.client import queries

SECTION = "Write"


@click.group("record", cls=Group)
def command() -> None:
    """Records: files kept for good, named by their sha256."""


@command.command()
@click.argument("file")
@click.option("--name", metavar="NAME", help="Its name, where that is not the file's.")
@meta_option
@writes
def add(write: Write, file: str, name: str | None, meta: str | None) -> None:
    """Keep a file, or standard input for `-`.

    \b
    ledger record add report.md --why "the load test of the release"
    """
    from ledger.intake.upload import Upload

    upload = Upload.read(file, name)
    write.submit_all([upload._replace(meta=json_option(meta, "--meta"), envelope=write.envelope())])


@command.command()
@click.argument("reference", metavar="HASH|NAME")
@fresh_option
@pass_app
def get(app: App, reference: str) -> None:
    """Print a record's bytes. With --json, print its fields and its content in base64.

    \b
    ledger record get report.md > report.md
    """
    content = app.ledger.record(reference)
    if app.as_json:
        from base64 import b64encode

        found = app.client.read(lambda state: queries.find_record(state, reference))
        output.json_line(app.ledger.show(found.subject) | {"base64": b64encode(content).decode()})
    elif sys.stdout.isatty():
        output.text(content.decode(errors="replace").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(content)


command.add_command(listing.of_fields("record", ("size", "name"), known_by="sha256"))
