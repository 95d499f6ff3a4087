import os
from operator import itemgetter

import click

from ledger.cli import listing, output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import duration_option, fresh_option, seconds
from ledger.cli.writing import Write, by_name, writes
from ledger.client import queries
from ledger.client.client import WAIT_SECONDS, Delivery
from ledger.core.errors import BadInput
from ledger.core.names import bare_name
from ledger.core.state import State, Subject
from ledger.core.text import one_line
from ledger.core.values import JsonObject, present
from ledger.model.wake import Wake
from ledger.replica import clock

SECTION = "Work"


@click.group("wake", cls=Group)
def command() -> None:
    """Have a seat woken later, on whichever machine it is by then."""


@command.command("set")
@click.argument("seat")
@click.option("--at", metavar="TIME", help="Such as 14:00, 'tomorrow 9am' or an ISO time.")
@duration_option("--after", "Such as 30m or 2h.")
@click.option("--when", metavar="SUBJECT", help="Once this changes, or appears.")
@click.option("--note", metavar="TEXT", help="For the seat, once awake.")
@writes
def set_(
    write: Write, seat: str, at: str | None, after: float | None, when: str | None, note: str | None
) -> None:
    """Set a wake. It fires once.

    \b
    ledger wake set amai --when task/migrate --note "Deploy once the migration is done"
    """
    from ledger.intake import times

    if [at, after, when].count(None) != 2:
        raise BadInput("give exactly one of --at, --after and --when")
    data = present(seat=bare_name("seat", seat), after_seconds=after, note=note or None)
    asked = (dict(data), at, when)
    if at is not None:
        data["at"] = times.moment(at, "--at value", future=True)
        if data["at"] < clock.now():
            output.VOICE.notice(f"{clock.local(data['at'])} has passed, so it is due now.")
    if when is not None:
        data |= write.app.client.read(lambda s: _watching(s, queries.subject_named(s, when)))
        if "key" in write.envelope():  # A repeat must ask the very same.
            del data["since"]
    write.submit_unnamed("wake.set", data, asked)


def _watching(state: State, subject: str) -> JsonObject:
    found = state.get(subject)
    if found is None:
        output.VOICE.notice(f"{subject} does not exist yet. The wake is due once it does.")
    return {"when": subject, "since": found.version if found else 0}


command.add_command(by_name("wake.cancel", "Call off a wake that has not fired.", "3f9a2c71d0"))


@command.command()
@click.argument("seat", required=False)
@click.option("--tmux", "pane", metavar="PANE", help="Type `ledger show wake/NAME` into this pane.")
@click.option("--socket", metavar="PATH", help="The tmux server's. Default: the one you are in.")
@click.option("--command", "shell", metavar="SHELL", help="Run this, with LEDGER_WAKE set.")
@click.option("--off", is_flag=True, help="Forget how.")
@pass_app
def via(
    app: App, seat: str | None, pane: str | None, socket: str | None, shell: str | None, off: bool
) -> None:
    """Set how this machine wakes a seat, or show it. This stays out of the repository.

    \b
    ledger wake via amai --tmux agents:amai
    """
    from ledger.work import wakes

    ways = [way for way in (pane, shell, off) if way]
    if len(ways) > 1 or (ways and not seat) or (socket and not pane):
        raise BadInput("give a seat and one of --tmux PANE [--socket PATH], --command and --off")
    replica = app.client.replica
    if seat and ways:
        route = _tmux(pane, socket) if pane else present(command=shell)
        wakes.set_route(replica, bare_name("seat", seat), route)
    routes = wakes.routes(replica).items()
    rows = [{"seat": name, "tmux": route.get("tmux")} for name, route in routes]
    columns: listing.Columns = {
        "SEAT": itemgetter("seat"),
        "WOKEN THROUGH": lambda row: f"tmux {row['tmux']}" if row["tmux"] else "a command",
    }
    listing.answer(app, rows, columns, "This machine has no way to wake any seat.")


def _tmux(pane: str, socket: str | None) -> JsonObject:
    """A scheduled job has neither your PATH nor your TMUX, so both are settled now."""
    from shutil import which

    program = which("tmux")
    if program is None:
        raise BadInput("tmux is not on the PATH. Install it, or use --command.")
    socket = socket or os.environ.get("TMUX", "").rsplit(",", 2)[0]
    where = os.path.abspath(os.path.expanduser(socket)) if socket else None
    return present(tmux=pane, socket=where, program=os.path.abspath(program))


@command.command()
@click.option("--wait", type=seconds, default=WAIT_SECONDS, help="For the writer. Default: 15.")
@fresh_option
@pass_app
def run(app: App, wait: float) -> None:
    """Fire the due wakes of this machine's seats. The watcher and the hourly backup do it too.

    \b
    ledger wake run
    """
    from ledger.work import wakes

    firings = list(wakes.fire_due(app.client, Delivery(wait=wait)))
    lines = [
        f"wake/{f.name} of {f.seat}: {f.status}" + f": {f.message}" * bool(f.message)
        for f in firings
    ]
    app.answer([each._asdict() for each in firings], "\n".join(lines) or "No wake is due here.")
    statuses = {each.status for each in firings}
    app.exit_status = 1 if "failed" in statuses else 4 if "queued" in statuses else 0


def _row(_app: App, state: State, subject: Subject, then: str | None) -> JsonObject:
    wake = Wake.of(subject)
    return wake.describe() | {"due": wake.is_due(state, then or clock.now())}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "SEAT": itemgetter("seat"),
    "STATUS": lambda row: row["status"] + " (due)" * row["due"],
    "WHEN": lambda row: clock.local(row["at"]) if row["at"] else f"{row['when']} changes",
    "NOTE": lambda row: row["note"] and one_line(row["note"], 60),
}
command.add_command(listing.of_work("wake", "List the wakes that wait.", _row, _COLUMNS))
