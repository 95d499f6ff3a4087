"""Work in flight: effects without an outcome, approvals, messages, wakes and claims."""

from typing import TYPE_CHECKING

from ledger.client.client import Client, Delivery
from ledger.core.text import counted, first_lines, one_line
from ledger.duties import Section
from ledger.index.index import Index
from ledger.replica import clock

if TYPE_CHECKING:
    from ledger.audit.panels import Panel

_NAMED = 10
_ROWS = 200
_WAKE_WAIT_SECONDS = 3


def status(client: Client, state: Index) -> list[Section]:
    """A part that has nothing to say imports nothing."""
    parts = {
        "effects": ("effect:open", _effects),
        "approvals": ("approval:open", _approvals),
        "overdue": ("message:owed", _overdue),
        "wakes": ("wake:open", _wakes),
    }
    return [
        part(client, state) if state.count(tag) else Section(key, [], [])
        for key, (tag, part) in parts.items()
    ]


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in first_lines(lines, _NAMED))] if lines else []


def _effects(client: Client, state: Index) -> Section:
    from ledger.model.effect import without_outcome
    from ledger.work import runners

    words = {
        runners.IN_DOUBT: "in doubt",
        runners.RUNNING: "running",
        runners.REPORTED: "ended, with its outcome in the outbox",
        runners.NOT_BEGUN: "not begun, until its command is repeated",
    }
    rows, lines = [], []
    for each in without_outcome(state):
        standing = runners.standing(client.replica, each)
        origin = {"actor": each.actor, "machine": each.machine, "started_at": each.started_at}
        rows.append({"name": each.name, "standing": standing, **origin})
        elsewhere = (
            "" if runners.is_ours(client.replica, each.token) else ", or still running there"
        )
        lines.append(
            f"{each.name} ({each.actor} on {each.machine}, {clock.relative(each.started_at)}): "
            f"{words[standing]}{elsewhere}"
        )
    return Section("effects", rows, _titled("Effects without an outcome", lines))


def _approvals(_client: Client, state: Index) -> Section:
    from ledger.model import approval

    found = approval.pending(state, clock.now())
    lines = [f"{each.name}, from {each.asker}: {one_line(each.text, 60)}" for each in found]
    return Section("approvals", [e.name for e in found], _titled("Approvals that wait", lines))


def _overdue(_client: Client, state: Index) -> Section:
    from ledger.model import message

    found = message.overdue(state, clock.now())
    lines = [
        f"{each.name}: {each.to} owes {each.sender}: {one_line(each.text, 60)}" for each in found
    ]
    return Section("overdue", [each.name for each in found], _titled("Overdue messages", lines))


def _wakes(_client: Client, state: Index) -> Section:
    from ledger.model import wake

    due = [each for each in wake.waiting(state) if each.is_due(state, clock.now())]
    seats = ", ".join(sorted({each.seat for each in due}))
    line = f"{counted(len(due), 'wake')} due and not fired, for {seats} (ledger wake list)"
    return Section("wakes", [each.name for each in due], [line] if due else [])


def often(client: Client) -> None:
    tags = ("wake:open", "approval:open", "message:owed", "effect:open")
    wakes, *others = client.replica.read(lambda s: [s.count(tag) for tag in tags], quietly=True)
    if wakes:
        from ledger.work.wakes import fire_due

        for each in fire_due(client, Delivery(wait=_WAKE_WAIT_SECONDS), scheduled=True):
            if each.status == "failed":
                client.replica.tell_once(f"could not wake {each.seat}: {each.message}")
    if any(others):
        from ledger.work import announcing

        announcing.approvals(client)
        announcing.overdue(client)
        announcing.in_doubt(client)


hourly = often


def board(client: Client, state: Index) -> "list[Panel]":
    from ledger.audit.panels import Cell, Table
    from ledger.model import approval, claim, effect, message
    from ledger.work import runners

    now = clock.now()

    def of_effect(each: effect.Effect) -> list[Cell | str]:
        standing = runners.standing(client.replica, each)
        shown = Cell(standing, "bad" if standing == runners.IN_DOUBT else "active")
        by, command = f"{each.actor} on {each.machine}", effect.command_line(each.command)
        return [Cell(each.name, subject=each.subject), shown, by, command]

    def of_approval(each: approval.Approval) -> list[Cell | str]:
        text, command = one_line(each.text, 200), effect.command_line(each.command)
        return [Cell(each.name, "warning", each.subject), each.asker, text, command]

    def of_message(each: message.Message) -> list[Cell | str]:
        shown = Cell("overdue", "bad") if each.is_overdue(now) else Cell(each.status)
        between, text = f"{each.sender} → {each.to}", one_line(each.text, 200)
        return [Cell(each.name, subject=f"message/{each.name}"), shown, between, text]

    def of_claim(each: claim.Claim) -> list[Cell | str]:
        return [
            Cell(each.seat, subject=f"claim/{each.seat}"),
            each.project,
            each.path,
            each.expires,
        ]

    effects = [of_effect(each) for each in effect.without_outcome(state)]
    approvals = [of_approval(each) for each in approval.pending(state, now)]
    messages = [of_message(message.Message.of(each)) for each in state.tagged("message:open")]
    claims = [of_claim(each) for each in claim.live(state, now)]
    tables = [
        Table("Effects without an outcome", ("Effect", "Standing", "By", "Command"), effects),
        Table("Approvals that wait", ("Approval", "Asker", "Text", "Command"), approvals),
        Table("Messages", ("Message", "Status", "Between", "Text"), messages),
        Table("File claims", ("Seat", "Project", "Path", "Expires"), claims),
    ]
    return [
        each._replace(rows=each.rows[:_ROWS], left_out=max(0, len(each.rows) - _ROWS))
        for each in tables
        if each.rows
    ]
