"""Running a command once under a name, settling one in doubt, and setting and firing wakes."""

import os
from operator import itemgetter

from ledger.features.effects import perform, runners
from ledger.features.effects.model import FAILED, NOT_RUN, SUCCEEDED, Effect, Wake
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.names import bare_name, subject_of
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.state import State, Subject
from ledger.kernel.text import command_line, one_line
from ledger.kernel.values import JsonObject, present
from ledger.service import extension_points, listing, queries
from ledger.service.answers import Answer, of_result
from ledger.service.client import Client
from ledger.service.delivery import WAIT_SECONDS, Delivery
from ledger.service.parameters import (
    COMMAND,
    DURATION,
    EVIDENCE,
    FRESH,
    NAME,
    PATH,
    SECONDS,
    argument,
    choice,
    option,
)
from ledger.service.table import operation
from ledger.service.writing import Write, by_name, write_operation
from ledger.storage.replica import clock


@write_operation(
    argument("[NAME]"),
    argument("COMMAND...", COMMAND, required=False),
    option("--task NAME", "Run only while this task's plan is fresh."),
    option("--approval NAME", "Use this approval up. NAME defaults to it."),
    option("--retry", "If it failed, run it again under the same key."),
    option("--idempotent", "If it is in doubt, it may be run again."),
    local=True,
)
def run(
    write: Write,
    name: str | None,
    command: list[str],
    task: str | None,
    approval: str | None,
    retry: bool,
    idempotent: bool,
) -> Result | Answer:
    """Run a command under a name, and log it. Asked again, give its recorded output instead.

    The exit status is the command's. If it has none, the last thing printed starts with
    "rejected", "queued" or "error:", and the JSON has no number under "exit".

    It exits with the command's status: 128 plus the signal if one ended it, and 126 or 127 if it
    could not start. The ledger's own 1 to 4 end with a message that starts "rejected (", "queued
    as", "error:" or "Usage:". They mean that the command did not run, unless it says "ran and
    exited".

    Of several callers at once, one runs the command and the others print its output. The command
    writes to pipes, and each stream is kept as one record. The effect is marked `cut` if output was
    left out, and `redacted` if a secret was replaced. Ctrl-C, SIGTERM and SIGHUP go to the command.

    $ ledger run announce-v2 --task deploy --cite fact/version -- ./announce.sh v2
    """
    client, envelope = write.client, write.envelope()
    task, approval = _bare("task", task), _bare("approval", approval)
    name = _bare("effect", name) or approval
    if not (name and command):
        raise BadInput("give a name and a command: ledger run NAME -- COMMAND...")
    if "key" in envelope:
        raise BadInput("an effect's name is its idempotency key. Leave out --key.")
    action = perform.Action(
        name, command, envelope, task, approval, idempotent=idempotent, retry=retry
    )
    report = perform.perform(client, action, perform.running(client, command), write.delivery)
    result, outcome = report.result, report.outcome
    if outcome is None:
        return result
    if not report.ran:
        _replay(client, result, outcome)
    elif result.status == QUEUED:
        client.notice("the outcome is kept here, and reaches the hub with a later sync.")
    return Answer(of_result(result).value | outcome._asdict(), "", outcome.exit)


def _bare(type_: str, name: str | None) -> str | None:
    return None if name is None else bare_name(type_, name)


def _replay(client: Client, result: Result, outcome: perform.Logged) -> None:
    again = " --retry runs it again." if outcome.exit else ""
    flaws = " and ".join(flaw for flaw in ("cut", "redacted") if getattr(outcome, flaw))
    client.notice(
        f"{result.subject} has already run (#{result.seq}), and exited with {outcome.exit}."
        + again
        + (f" Its recorded output is {flaws}." if flaws else "")
    )
    client.reporter.output(perform.content(client, outcome.stdout), replayed=True)
    client.reporter.output(perform.content(client, outcome.stderr), is_error=True, replayed=True)


@write_operation(NAME, argument("OUTCOME", choice([SUCCEEDED, FAILED, NOT_RUN])), EVIDENCE)
def effect_resolve(write: Write, name: str, outcome: str, evidence: list[str]) -> Result:
    """Say what became of an effect that is in doubt, or ran twice. After not_run, it may run.

    $ ledger effect resolve announce-v2 succeeded --why "the post is on the blog"
    """
    client, subject = write.client, subject_of("effect", name)
    effect = Effect.of(client.read(lambda state: queries.existing(state, subject)))
    if runners.standing(client.replica, effect) == runners.RUNNING:
        said = f"{effect.name} is still running on this machine. Wait for it, or stop it."
        raise LedgerError(said, code="running")
    data = {"outcome": outcome, "attempt": effect.attempt}
    return write.submit("effect.resolve", subject, data, evidence=evidence)


def _row(client: Client, _state: State, subject: Subject, then: str | None) -> JsonObject:
    effect = Effect.of(subject)
    standing = effect.status if then else runners.standing(client.replica, effect)
    return effect.describe() | {"standing": standing}


_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "STANDING": itemgetter("standing"),
    "EXIT": itemgetter("exit"),
    "BY": lambda row: f"{row['actor']} on {row['machine']}",
    "STARTED": lambda row: listing.when(row["started_at"]),
    "COMMAND": lambda row: command_line(row["command"], 60),
}


effect_list = listing.of_work("effect", "List the effects without an outcome.", _row, _COLUMNS)


@write_operation(
    argument("SEAT"),
    option("--at TIME", "Such as 14:00, 'tomorrow 9am' or an ISO time."),
    option("--after DURATION", "Such as 30m or 2h.", DURATION),
    option("--when SUBJECT", "Once this changes, or appears."),
    option("--note TEXT", "For the seat, once awake."),
)
def wake_set(
    write: Write, seat: str, at: str | None, after: float | None, when: str | None, note: str | None
) -> Result:
    """Set a wake. It fires once.

    $ ledger wake set amai --when task/migrate --note "Deploy once the migration is done"
    """
    from ledger.inputs import times

    if [at, after, when].count(None) != 2:
        raise BadInput("give exactly one of --at, --after and --when")
    data = present(seat=bare_name("seat", seat), after_seconds=after, note=note or None)
    asked = (dict(data), at, when)
    if at is not None:
        data["at"] = times.moment(at, "--at value", future=True)
        if data["at"] < clock.now():
            write.client.notice(f"{clock.local(data['at'])} has passed, so it is due now.")
    if when is not None:
        data |= write.client.read(
            lambda s: _watching(write.client, s, queries.subject_named(s, when))
        )
        if "key" in write.envelope():  # A repeat must ask the very same.
            del data["since"]
    return write.submit_unnamed("wake.set", data, asked)


def _watching(client: Client, state: State, subject: str) -> JsonObject:
    found = state.get(subject)
    if found is None:
        client.notice(f"{subject} does not exist yet. The wake is due once it does.")
    return {"when": subject, "since": found.version if found else 0}


wake_cancel = by_name("wake.cancel", "Call off a wake that has not fired.", "3f9a2c71d0")


@operation(
    argument("[SEAT]"),
    option("--tmux PANE", "Type `ledger show wake/NAME` into this pane.", dest="pane"),
    option("--socket PATH", "The tmux server's. Default: the one you are in.", PATH),
    option("--command SHELL", "Run this, with LEDGER_WAKE set.", dest="shell"),
    option("--off", "Forget how."),
    local=True,
)
def wake_via(
    client: Client,
    seat: str | None,
    pane: str | None,
    socket: str | None,
    shell: str | None,
    off: bool,
) -> Answer:
    """Set how this machine wakes a seat, or show it. This stays out of the repository.

    A pane is sent `ledger show wake/NAME` or `ledger news`, and never the note. A failure is tried
    eight times, with pauses that double from a minute. Another machine with a --command for the
    seat stands in: at once if the seat's own machine has no route, and otherwise after five
    minutes.

    $ ledger wake via amai --tmux agents:amai
    """
    from ledger.features.effects import wakes

    ways = [way for way in (pane, shell, off) if way]
    if len(ways) > 1 or (ways and not seat) or (socket and not pane):
        raise BadInput("give a seat and one of --tmux PANE [--socket PATH], --command and --off")
    replica = client.replica
    if seat and ways:
        route = _tmux(pane, socket) if pane else present(command=shell)
        wakes.set_route(replica, bare_name("seat", seat), route)
        if route:
            from ledger.schedule.operations import add_watcher

            add_watcher(client)
    routes = wakes.routes(replica).items()
    rows = [{"seat": name, "tmux": route.get("tmux")} for name, route in routes]
    columns: listing.Columns = {
        "SEAT": itemgetter("seat"),
        "WOKEN THROUGH": lambda row: f"tmux {row['tmux']}" if row["tmux"] else "a command",
    }
    return listing.answer(rows, columns, "This machine has no way to wake any seat.")


def _tmux(pane: str, socket: str | None) -> JsonObject:
    """Build a tmux route.

    The program and socket are resolved now, as a scheduled job lacks PATH and TMUX.
    """
    from shutil import which

    program = which("tmux")
    if program is None:
        raise BadInput("tmux is not on the PATH. Install it, or use --command.")
    socket = socket or os.environ.get("TMUX", "").rsplit(",", 2)[0]
    where = os.path.abspath(os.path.expanduser(socket)) if socket else None
    return present(tmux=pane, socket=where, program=os.path.abspath(program))


@operation(
    option("--wait SECONDS", "For the writer. Default: 15.", SECONDS, default=WAIT_SECONDS),
    FRESH,
    writes=True,
    local=True,
)
def wake_run(client: Client, wait: float) -> Answer:
    """Fire the due wakes of this machine's seats, and rouse the idle ones that have news.

    $ ledger wake run
    """
    from ledger.features.effects import wakes

    firings = list(wakes.fire_due(client, Delivery(wait=wait)))
    firings += extension_points.gate().rouse(client, scheduled=False)
    lines = [
        f"wake/{f.name} of {f.seat}: {f.status}" + f": {f.message}" * bool(f.message)
        for f in firings
    ]
    statuses = {each.status for each in firings}
    return Answer(
        [each._asdict() for each in firings],
        "\n".join(lines) or "No wake is due here.",
        1 if "failed" in statuses else 4 if "queued" in statuses else 0,
    )


def _wake_row(_client: Client, state: State, subject: Subject, then: str | None) -> JsonObject:
    wake = Wake.of(subject)
    return wake.describe() | {"due": wake.is_due(state, then or clock.now())}


_WAKE_COLUMNS: listing.Columns = {
    "NAME": itemgetter("name"),
    "SEAT": itemgetter("seat"),
    "STATUS": lambda row: row["status"] + " (due)" * row["due"],
    "WHEN": lambda row: clock.local(row["at"]) if row["at"] else f"{row['when']} changes",
    "NOTE": lambda row: row["note"] and one_line(row["note"], 60),
}


wake_list = listing.of_work("wake", "List the wakes that wait.", _wake_row, _WAKE_COLUMNS)
