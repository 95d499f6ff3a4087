"""The backup and the machines, in the console."""

from collections.abc import Iterator

from ledger.kernel.model import machine, violation
from ledger.kernel.text import Words, term
from ledger.kernel.values import JsonObject
from ledger.service import panels
from ledger.service.panels import Card, Cards, Cell, Form, Page, Panel, cells
from ledger.storage.replica import clock
from ledger.sync import remote_state
from ledger.sync.roster import roster

OPERATIONS = ("backup", "outbox_withdraw", "receipt")
BACK_UP = Form(Words("Back up now"), "backup", {}, is_main=True)
_NEVER = [Cell(Words("never"))]


def _fleet(page: Page) -> Iterator[Panel]:
    yield Cards(Words("Backup"), [_backup(page)], rank=10)
    machines = roster(page.client.replica)
    yield page.cards(
        Words("Machines"), machines, lambda row: _machine(page, row), layout="grid", rank=20
    )


def _backup(page: Page) -> Card:
    replica, state = page.client.replica, page.state
    hourly = Cell(Words("not scheduled"), tone="bad")
    if remote_state.schedule(replica):
        hourly = Cell(Words("hourly"), tone="good")
    healed = state.tagged(violation.HEALED, reverse=True)
    details = [
        (Words("Last good push"), cells(remote_state.pushed_at(replica)) or _NEVER),
        (
            Words("Entries only here"),
            cells(remote_state.only_here(replica, state)),
        ),
        (
            Words("Direct edits healed"),
            panels.first([Cell(e.name, e.subject) for e in healed], "history?kind=ledger"),
        ),
        (Words("main is unsound"), cells(replica.breach and str(replica.breach))),
    ]
    return Card(Cell(page.client.machine), [hourly], details, [BACK_UP])


def _machine(page: Page, row: JsonObject) -> Card:
    marks = [Cell(term(row["role"]), tone="plain")]
    if row["here"]:
        marks.append(Cell(Words("here"), tone="good"))
    elif row["watching"] and clock.age(row["seen"]) > remote_state.SILENCE_SECONDS:
        marks.append(Cell(Words("silent"), tone="bad"))
    seats = page.state.tagged(machine.on_machine(row["machine"]))
    details = [
        (Words("Last seen"), [] if row["here"] else cells(row["seen"]) or _NEVER),
        (Words("Seats"), [Cell(each.name, each.subject) for each in seats]),
        (Words("Last write"), cells(row["last_write"])),
        (Words("Entries behind"), cells(row["lag"] or None)),
        (Words("Waiting"), cells(row["waiting"] or None)),
        (Words("Release"), cells(row["release"])),
        *panels.lately(page, "machine", row["machine"], 2),
    ]
    return Card(Cell(row["machine"]), marks, details)


PAGES = {"fleet": _fleet}
