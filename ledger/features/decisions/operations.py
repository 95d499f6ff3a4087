"""Recording decisions, and listing them."""

import re

from ledger.features.decisions.model import MADE, in_words
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.text import one_line, shown, table
from ledger.kernel.values import JsonObject, present
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import MINOR, NAME, option
from ledger.service.writing import Write, write_operation


@write_operation(
    NAME,
    option("--chose OPTION", "Leave it out if you chose nothing."),
    option("--rejected 'OPTION: REASON'...", "A path that was not taken."),
    MINOR,
)
def decide(
    write: Write, name: str, chose: str | None, rejected: list[str], minor: bool
) -> Result | Answer:
    """Record a decision, and the paths not taken. Choosing nothing is a decision too.

    `ledger decide list`, with nothing more, lists the decisions.

    $ ledger decide database --chose postgres --rejected "sqlite: it needs two writers"
    """
    if names.fold(name) == "list" and not (chose or rejected or write.envelope()):
        return _listed(write.client)
    data = present(
        chose=(chose or "").strip() or None, rejected=list(map(_rejected_option, rejected)) or None
    )
    return write.submit("decision.make", subject_of("decision", name), data, minor=minor)


def _rejected_option(text: str) -> JsonObject:
    """Parse `OPTION: REASON`.

    A colon and a space is tried first, as an option may be a URL or host:port.
    """
    colon = re.search(r":\s|：", text) or re.search(r":(?!//)", text)
    parts = (text[: colon.start()].strip(), text[colon.end() :].strip()) if colon else ("", "")
    if not all(parts):
        raise BadInput(f'--rejected takes "OPTION: the condition that failed", not {shown(text)}')
    return dict(zip(("option", "because"), parts, strict=True))


def _listed(client: Client) -> Answer:
    found = client.read(lambda state: list(state.tagged(MADE)))
    rows = [{"subject": s.subject, "name": s.name, "version": s.version, **s.fields} for s in found]
    cells = ((s.name, s.version, s.fields["by"], one_line(in_words(s), 100)) for s in found)
    headings = ("NAME", "VERSION", "BY", "DECISION")
    words = table(headings, cells) if rows else "No decisions."
    return Answer(rows, words, shown=Shown.rows(*rows))
