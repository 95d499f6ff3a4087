"""Reading the news and a fact's bare value, allowing an old value, and listing copies."""

import os

from ledger.features.facts import doubts
from ledger.gate import answers, rows, unread
from ledger.gate.sessions import UNNAMED
from ledger.kernel.errors import BadInput, NotFound
from ledger.kernel.names import name_of, subject_of
from ledger.kernel.result import Result
from ledger.kernel.state import Subject
from ledger.kernel.text import counted, one_line, some
from ledger.kernel.values import JsonObject, encode, present
from ledger.service import queries
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import FRESH, NAME, PATH, SEAT_NAME, argument, integer, option
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

_HOST_BYTES = 9000
"""Of a command's output, every host gives its model this much whole."""


@operation(
    option("-n --limit N", "Only the first so many. The rest stay unread.", integer(1)),
    option("--peek", "Leave it unread."),
    FRESH,
)
def news(client: Client, limit: int | None, peek: bool) -> Answer:
    """Tell what has changed since you were shown it, and what others have answered you.

    With nothing to tell, it prints nothing.

    $ ledger news --as amai
    """
    if not peek:  # A peek goes with every write's answer, and must cost it nothing.
        answers.ask_hub(client)
    every = client.read(lambda state: unread.unread_by(client, state))
    items = every[:limit]
    found = [item.row for item in items]
    if not peek and any(row["subject"].startswith("fact/") for row in found):
        found = client.read(lambda state: _with_copies(client, state, found), quietly=True)
    if client.call.session and not peek:
        found = found[: max(rows.fitting(map(encode, found), _HOST_BYTES), 1)]
    if len(every) > len(found):
        client.notice(f"{len(every) - len(found):,} more are unread. Ask again.")
    shown = None if peek else Shown({}, news=[item.key for item in items[: len(found)]])
    return Answer(found, rows.in_words(found) if found else "", shown=shown)


def _with_copies(client: Client, state: Index, found: list[JsonObject]) -> list[JsonObject]:
    from ledger.gate import folders

    held: dict[str, list[str]] = {}
    for place, copy in folders.live_copies(client, state, client.actor):
        held.setdefault(f"fact/{copy.mention.value.fact}", []).append(place)
    return [
        row | {"copies": places[:100], "text": f"{row['text']} (still in {some(places)})"}
        if (places := held.get(row["subject"]))
        else row
        for row in found
    ]


@operation(NAME)
def fact_get(client: Client, name: str) -> Answer:
    """Print a fact's bare value, as the hub has it now. A script that asks needs no copy.

    $ ledger fact get db.host
    """
    answers.ask_hub(client)

    def look(state: Index) -> tuple[Subject, list[doubts.Doubt]]:
        fact = doubts.successor(state, queries.existing(state, subject_of("fact", name)))
        return fact, doubts.of(state, fact, clock.now())

    fact, found = client.read(look)
    if found:
        client.notice(f"{fact.subject} is {doubts.in_words(found)}")
    if "value" not in fact.fields:
        raise NotFound(f"{fact.subject} is retired. To see why: ledger why {fact.subject}")
    value = fact.fields["value"]
    row = {"subject": fact.subject, "version": fact.version, "value": value}
    if not (is_read := bool(unread.session_of(client)) and client.call.is_announced):
        client.call.session = UNNAMED  # No model sees what a script gets.
    text = value if isinstance(value, str) else encode(value)
    return Answer(row, text, shown=Shown({fact.subject: fact.version}, is_read, is_marked=True))


@write_operation(
    NAME,
    option("--path FILE...", "Only in this file or folder. Default: everywhere.", dest="paths"),
    option("--seat --for SEAT", "For this seat, as its operator.", SEAT_NAME),
)
def fact_allow(write: Write, name: str, paths: list[str], seat: str | None) -> Result | Answer:
    """Let a seat keep using the values of a fact that were replaced so far. It needs --why.

    $ ledger fact allow db.host --why "I am copying the rows off the old host"
    """
    from ledger.features.facts.model import ALLOW
    from ledger.gate import allowances, folders
    from ledger.kernel.rules.decide import is_known

    client, subject = write.client, subject_of("fact", name)
    whose = seat or client.actor

    def data(state: Index) -> JsonObject:
        wired = folders.of(client.replica, state, whose, os.curdir)
        places = [folders.relative(each, wired) for each in paths]
        version = queries.existing(state, subject).version
        return present(version=version, seat=seat, paths=places or None)

    request = write.request(ALLOW, subject, client.read(data))
    if client.read(lambda state: is_known(ALLOW, state), quietly=True):
        return write.send(request)
    allowances.keep_here(client, request, write.delivery.dry_run)
    said = f"{whose} may use the old values of {name_of(subject)} on this clone."
    said += " The log takes allowances after `ledger upgrade`."
    return Answer({"status": "accepted", "subject": subject, "seq": None, "message": said}, said)


@operation(
    argument("[DIR]", PATH, dest="directory", default="."),
    option("--staged", "Only the lines that the next commit adds. For a git hook."),
    local=True,
)
def guard_copies(client: Client, directory: str, staged: bool) -> Answer:
    """List the replaced values that a folder's files still hold. Exits 1 if one is live.

    A live copy is in a file that steers an agent or a program. Any other is only listed.

    $ ledger guard copies .
    """
    from ledger.gate import listing

    top = os.path.realpath(os.path.expanduser(directory))
    if not os.path.isdir(top):
        raise BadInput(f"{one_line(directory)} is not a folder. Name the one to search.")
    found = listing.copies_in(client, top, staged)
    lines = [row["text"] + ("" if row["live"] else f" (no stop: {row['reason']})") for row in found]
    if live := [row for row in found if row["live"]]:
        allow = f'ledger fact allow {live[0]["fact"]} --path FILE --why "…"'
        lines.append(f"{counted(len(live), 'live copy', 'live copies')}. Mend each, or: {allow}")
    nothing = "" if staged else "No file here holds a replaced value."
    return Answer(found, "\n".join(lines) or nothing, int(bool(live)))
