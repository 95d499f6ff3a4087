import click

from ledger.cli.app import App, Group, pass_app
from ledger.cli.scheduling import needs_watcher
from ledger.fleet import notes, schedule

SECTION = "Fleet"

_backend_option = click.option(
    "--backend", type=click.Choice(schedule.BACKENDS), help="Default: launchd on a Mac, else cron."
)


def _backend(app: App, chosen: str | None) -> str:
    return chosen or notes.schedule(app.client.replica).get("backend") or schedule.default_backend()


@click.group("schedule", cls=Group)
def command() -> None:
    """The hourly backup, and `sync --watch` as a service."""


@command.command()
@_backend_option
@click.option(
    "--watch/--no-watch", default=None, help="Keep a watcher running. Default: in a fleet."
)
@click.option("--print", "only_print", is_flag=True, help="Show the jobs, and install nothing.")
@pass_app
def install(app: App, backend: str | None, watch: bool | None, only_print: bool) -> None:
    """Install the jobs. It is safe to repeat, and leaves your other jobs alone.

    \b
    ledger schedule install --watch --print
    """
    replica, backend = app.client.replica, _backend(app, backend)
    watch = needs_watcher(app) if watch is None else watch
    answer = {"status": "ok", "backend": backend, "watch": watch}
    if only_print:
        text = schedule.printed(replica, backend, watch=watch)
        app.answer(answer | {"text": text}, text)
        return
    schedule.install(replica, backend, watch=watch)
    also = ", and keeps a watcher running" if watch else ""
    app.answer(answer, f"{backend} now runs the backup every hour{also}.")


@command.command()
@_backend_option
@pass_app
def remove(app: App, backend: str | None) -> None:
    """Remove this ledger's jobs.

    \b
    ledger schedule remove
    """
    schedule.remove(app.client.replica, _backend(app, backend))
    app.answer({"status": "ok"}, "Nothing is scheduled now.")


@command.command()
@_backend_option
@pass_app
def status(app: App, backend: str | None) -> None:
    """Ask the scheduler which jobs it has. Exits 1 if the backup is not among them.

    \b
    ledger schedule status
    """
    backend = _backend(app, backend)
    jobs = schedule.installed(app.client.replica, backend)
    app.exit_status = int("backup" not in jobs)
    app.answer(
        {"scheduled": "backup" in jobs, "backend": backend, "jobs": jobs},
        f"{backend} runs: {', '.join(jobs)}" if jobs else "Not scheduled: ledger schedule install",
    )
