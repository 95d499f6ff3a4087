"""Installing, removing and checking this machine's scheduled jobs."""

from ledger.schedule import schedule
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import choice, option
from ledger.service.table import operation
from ledger.storage.git import files
from ledger.storage.replica import location
from ledger.sync import mode, remote_state

_BACKEND = option(
    "--backend NAME",
    "Default: launchd on a Mac with a desktop login, else cron.",
    choice(schedule.BACKENDS),
)


def _backend(client: Client, chosen: str | None) -> str:
    installed = remote_state.schedule(client.replica).get("backend")
    return chosen or installed or schedule.default_backend()


def _needs_watcher(client: Client) -> bool:
    had_one = bool(remote_state.schedule(client.replica).get("watch"))
    wakes_seats = bool(files.read_json(client.local / remote_state.WAKE_ROUTES))
    return wakes_seats or mode.needs_watcher(client.replica) or (had_one and client.has_newest_log)


def add_watcher(client: Client) -> None:
    """A seat is woken in time only where a watcher runs. Add one to any jobs that are installed."""
    noted = remote_state.schedule(client.replica)
    if not noted:
        client.notice("only `ledger wake run` and `sync` wake it until: ledger schedule install")
    elif not noted.get("watch"):
        client.notice(schedule_install.run(client, None, True, None, False).words)


def install_default(client: Client) -> None:
    """Install the default scheduled jobs, for the `--schedule` option of other operations."""
    watch = _needs_watcher(client)
    schedule.install(client.replica, schedule.default_backend(), schedule.Wanted(watch))
    client.notice("scheduled the hourly backup" + (" and the watcher." if watch else "."))


@operation(
    _BACKEND,
    option(
        "--watch/--no-watch",
        "Keep a watcher running. Default: in a pinned fleet, or to wake seats.",
    ),
    option("--console/--no-console", "Keep `ledger serve` running. Default: as before."),
    option("--print", "Show the jobs, and install nothing.", dest="only_print"),
    local=True,
)
def schedule_install(
    client: Client, backend: str | None, watch: bool | None, console: bool | None, only_print: bool
) -> Answer:
    """Install the jobs. It is safe to repeat, and leaves your other jobs alone.

    $ ledger schedule install --watch --print
    """
    backend, noted = _backend(client, backend), remote_state.schedule(client.replica)
    wanted = schedule.Wanted(
        _needs_watcher(client) if watch is None else watch,
        bool(noted.get("console")) if console is None else console,
        client.named_actor if console else noted.get("actor"),
    )
    if wanted.console and wanted.actor and not location.remembered_key(wanted.actor):
        cause = "a job does not get LEDGER_SIGNING_KEY"
        if warning := client.signer.warning_for(wanted.actor, cause):
            client.notice(warning)
    answer = {"status": "ok", "backend": backend, "watch": wanted.watch, "console": wanted.console}
    if only_print:
        text = schedule.printed(client.replica, backend, wanted)
        return Answer(answer | {"text": text}, text)
    from ledger.schedule.watch import stop_if_outdated

    stop_if_outdated(client.replica)
    schedule.install(client.replica, backend, wanted)
    kept = " and ".join(["a watcher"] * wanted.watch + ["the console"] * wanted.console)
    also = f", and keeps {kept} running" if kept else ""
    return Answer(answer, f"{backend} now runs the backup every hour{also}.")


@operation(_BACKEND, local=True)
def schedule_remove(client: Client, backend: str | None) -> Answer:
    """Remove this ledger's jobs.

    $ ledger schedule remove
    """
    schedule.remove(client.replica, _backend(client, backend))
    return Answer({"status": "ok"}, "Nothing is scheduled now.")


@operation(_BACKEND)
def schedule_status(client: Client, backend: str | None) -> Answer:
    """Ask the scheduler which jobs it has. Exits 1 if one is missing, or has failed.

    $ ledger schedule status
    """
    backend = _backend(client, backend)
    jobs = schedule.installed(client.replica, backend)
    is_noted = remote_state.schedule(client.replica).get("backend") == backend
    troubles = (
        [f"{what}: {fix}" for what, fix in schedule.troubles(client.replica)] if is_noted else []
    )
    held = (
        f"{backend} runs: {', '.join(jobs)}" if jobs else "Not scheduled: ledger schedule install"
    )
    return Answer(
        {"scheduled": "backup" in jobs, "backend": backend, "jobs": [*jobs], "problems": troubles},
        "\n".join([held, *troubles]),
        int("backup" not in jobs or bool(troubles)),
    )
