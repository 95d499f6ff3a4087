from hashlib import sha256

import click

from ledger.cli.app import Command
from ledger.cli.writing import Write, writes
from ledger.client import past, queries
from ledger.core import names
from ledger.core.values import JsonObject, encode, present
from ledger.index.reader import Reader
from ledger.model.feedback import GOOD, SEVERITIES

SECTION = "Audit"


@click.command("feedback", cls=Command)
@click.argument("target", metavar="SUBJECT|SEQ")
@click.argument("text")
@click.option(
    "--severity",
    type=click.Choice([str(weight) for weight in SEVERITIES]),
    help="; ".join(f"{weight}: {meaning}" for weight, meaning in SEVERITIES.items()) + ".",
)
@click.option("--good", is_flag=True, help="It was done well.")
@click.option("--seat", metavar="SEAT", help="Whom it is for. Default: whoever did it.")
@click.option("--mode", metavar="NAME", help="The kind of failure, for the digest to group by.")
@writes
def command(
    write: Write,
    target: str,
    text: str,
    severity: str | None,
    good: bool,
    seat: str | None,
    mode: str | None,
) -> None:
    """Grade what a seat did, to a subject or in one entry.

    \b
    ledger feedback task/deploy --severity 5 "the smoke test had not passed"
    """
    if good == (severity is not None):
        raise click.UsageError("give either --severity or --good")
    client = write.app.client
    about, version = client.read(lambda state: _target(state, target))
    data = about | present(
        severity=int(severity or GOOD),
        text=text,
        seat=seat and names.name(seat, "seat"),
        mode=mode and names.fold(mode.strip()),
    )
    # Named after what it says, so that a repeated command is not counted twice.
    identity = [client.actor, write.envelope().get("key") or [data, version]]
    name = sha256(encode(identity).encode(errors="replace")).hexdigest()[:12]
    write.submit("feedback.give", f"feedback/{name}", data)


def _target(state: Reader, target: str) -> tuple[JsonObject, int | None]:
    if past.seq_in(target) is None:
        subject = queries.existing(state, target)
        return {"about": subject.subject}, subject.version
    intent = past.entry_named(state, target).intent
    return {"about": intent.subject, "entry": intent.id}, None
