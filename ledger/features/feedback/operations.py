"""Giving feedback."""

from hashlib import sha256

from ledger.features.feedback.model import GOOD, SEVERITIES
from ledger.kernel import names
from ledger.kernel.result import Result
from ledger.kernel.values import JsonObject, encode, present
from ledger.service import past, queries
from ledger.service.parameters import POSITION, argument, choice, option, usage
from ledger.service.writing import Write, write_operation
from ledger.storage.index.reader import Reader


@write_operation(
    argument("SUBJECT|SEQ", POSITION, dest="target"),
    argument("TEXT"),
    option(
        "--severity N",
        "; ".join(f"{weight}: {meaning}" for weight, meaning in SEVERITIES.items()) + ".",
        choice(map(str, SEVERITIES)),
    ),
    option("--good", "It was done well."),
    option("--seat SEAT", "Whom it is for. Default: whoever did it."),
    option("--mode NAME", "The kind of failure, for the digest to group by."),
)
def feedback(
    write: Write,
    target: str,
    text: str,
    severity: str | None,
    good: bool,
    seat: str | None,
    mode: str | None,
) -> Result:
    """Grade what a seat did, to a subject or in one entry.

    Feedback on a subject goes to that seat, the task's owner, or whoever changed it last. The same
    feedback twice counts once, and `ledger revert` withdraws it.

    $ ledger feedback task/deploy --severity 5 "the smoke test had not passed"
    """
    if good == (severity is not None):
        raise usage("give either --severity or --good")
    client = write.client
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
    return write.submit("feedback.give", f"feedback/{name}", data)


def _target(state: Reader, target: str) -> tuple[JsonObject, int | None]:
    if past.seq_in(target) is None:
        subject = queries.existing(state, target)
        return {"about": subject.subject}, subject.version
    intent = past.entry_named(state, target).intent
    return {"about": intent.subject, "entry": intent.id}, None
