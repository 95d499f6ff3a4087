import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.commands.sync import in_words
from ledger.cli.options import timeout_option
from ledger.core.text import entries

SECTION = "Fleet"


@click.command("backup", cls=Command)
@click.option("--drill", is_flag=True, help="Instead, clone each remote afresh and compare.")
@timeout_option
@click.option("--quiet", is_flag=True, help="Print only what is wrong.")
@pass_app
def command(app: App, drill: bool, timeout: float, quiet: bool) -> None:
    """Check what is new, sync with the hub, push to the mirrors, and confirm each.

    \b
    ledger backup
    """
    if drill:
        _drill(app, timeout)
        return
    done = app.ledger.backup(timeout=timeout)
    held = f"Backed up: {entries(done['seq'])} on {', '.join(done['remotes'])}."
    app.answer(done, "\n".join(filter(None, ["" if quiet else held, in_words(done, True)])))


def _drill(app: App, timeout: float) -> None:
    from ledger.fleet import remote, restore

    replica = app.client.replica
    remotes = remote.configured(replica) or [remote.hub(replica)]
    restored = {each.name: restore.drill(replica, each, timeout) for each in remotes}
    here = replica.read(lambda state: state.head.seq)
    unpushed = max(0, here - max(restored.values()))
    lines = [f"ok: a plain clone of {name} restores {entries(n)}." for name, n in restored.items()]
    if unpushed:
        lines.append(f"Only on this machine: {entries(unpushed)}. Run `ledger backup`.")
    app.answer({"status": "ok", "restored": restored, "unpushed": unpushed}, "\n".join(lines))
