"""What `schedule install` and the `--schedule` of other commands share."""

from ledger.cli.app import App
from ledger.fleet import notes
from ledger.model import machine


def needs_watcher(app: App) -> bool:
    replica = app.client.replica
    had_one = bool(notes.schedule(replica).get("watch"))
    return had_one or replica.read(lambda state: machine.is_fleet(state) or not replica.is_writer)


def install_default(app: App) -> None:
    from ledger.fleet import schedule

    watch = needs_watcher(app)
    schedule.install(app.client.replica, schedule.default_backend(), watch=watch)
    app.client.voice.notice("scheduled the hourly backup" + (" and the watcher." if watch else "."))
