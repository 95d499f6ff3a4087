"""What the commands that save a seat's own words share."""

from ledger.cli.writing import Write, in_words
from ledger.core import limits
from ledger.core.errors import BadInput
from ledger.core.result import QUEUED, Result


def report_saved(write: Write, result: Result) -> None:
    """The outbox is as durable as the log, so `queued` is a success unless --pushed was asked."""
    if result.status == QUEUED and not write.delivery.pushed:
        write.app.answer(result._asdict(), in_words(result))
    else:
        write.report(result)


def text_of(argument: str) -> str:
    """The argument, or standard input for `-`."""
    if argument != "-":
        return argument
    from ledger.intake.source import opened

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
