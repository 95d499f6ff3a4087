import os
from operator import itemgetter
from pathlib import Path

import click

from ledger.cli import listing, output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import at_option, duration_option, fresh_option
from ledger.cli.writing import Write, writes
from ledger.core import names
from ledger.core.errors import BadInput
from ledger.core.names import bare_name
from ledger.core.state import State
from ledger.core.text import first_lines, one_line
from ledger.core.values import JsonObject, present
from ledger.model import claim, globs
from ledger.model.claim import Claim
from ledger.replica import clock
from ledger.rules.claim import in_words, way_out
from ledger.work import project
from ledger.work.project import Project

SECTION = "Work"
_MOST_PATHS = 200

_project_option = click.option(
    "--project",
    "name",
    metavar="NAME",
    help="Default: `git config ledger.project`, or the name of this repository's origin or folder.",
)
_ttl_option = duration_option("--ttl", "How long it holds. Default: 30m, or as long as before.")


@click.group("claim", cls=Group)
def command() -> None:
    """Claims on the files of a code repository, so that two seats do not edit the same ones."""


def _here(name: str | None) -> Project:
    if found := project.around(".", name):
        return found
    if name is None:
        raise BadInput("this is not a git repository. Go to one, or name it with --project NAME.")
    return Project(names.name(name, "project"), Path.cwd())


def _spelled(here: Project, path: str) -> str:
    if not path.strip():
        raise BadInput("a path is empty. To claim the whole project, give its root folder.")
    inside = here.relative(path)
    return inside + "/" * (path.endswith("/") or os.path.isdir(path)) if inside else "**"


def _data(name: str | None, paths: tuple[str, ...], ttl: float | None = None) -> JsonObject:
    if len(paths) > _MOST_PATHS:
        raise BadInput(
            f"that is {len(paths):,} paths, over the limit of {_MOST_PATHS}. Name their folder, "
            "or quote the glob so that the shell leaves it alone."
        )
    here = _here(name)
    spelled = [_spelled(here, path) for path in paths]
    return present(project=here.name, paths=spelled or None, ttl_seconds=ttl)


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@_ttl_option
@_project_option
@writes
def take(write: Write, paths: tuple[str, ...], ttl: float | None, name: str | None) -> None:
    """Claim files, folders or quoted globs: all of them, or none.

    \b
    ledger claim take src/api 'tests/**/test_api*.py' --ttl 1h --why "renaming the routes"
    """
    write.submit("claim.take", f"claim/{write.app.client.actor}", _data(name, paths, ttl))


@command.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@_ttl_option
@_project_option
@writes
def renew(write: Write, paths: tuple[str, ...], ttl: float | None, name: str | None) -> None:
    """Make your claims hold longer: these, or all in this project.

    \b
    ledger claim renew --ttl 1h
    """
    write.submit("claim.renew", f"claim/{write.app.client.actor}", _data(name, paths, ttl))


@command.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--seat", metavar="SEAT", help="Release this seat's instead. Needs --why.")
@_project_option
@writes
def release(write: Write, paths: tuple[str, ...], seat: str | None, name: str | None) -> None:
    """Give claims up: these, or all in this project.

    \b
    ledger claim release src/api
    """
    holder = write.app.client.actor if seat is None else bare_name("seat", seat)
    write.submit("claim.release", f"claim/{holder}", _data(name, paths))


@command.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--staged", is_flag=True, help="What is about to be committed. For a git hook.")
@_project_option
@fresh_option
@pass_app
def check(app: App, paths: tuple[str, ...], staged: bool, name: str | None) -> None:
    """Exit 1 if another seat holds any of these paths.

    \b
    ledger claim check src/api/routes.py
    """
    if not (paths or staged):
        raise BadInput("give paths, or --staged")
    here, actor = _here(name), _actor(app)
    live = app.client.read(lambda state: claim.live(state, clock.now(), here.name))
    others = [each for each in live if each.seat != actor]
    files = project.staged(here) if staged else []
    files += [here.relative(path) for path in paths if os.path.isfile(path)]
    wider = [_spelled(here, path) for path in paths if not os.path.isfile(path)]
    clashes = [(file, each) for file in files for each in claim.covering(others, file)]
    clashes += [(path, each) for path in wider for each in others if globs.overlap(each.path, path)]
    if app.as_json:
        output.json_line([{"checked": path, **each._asdict()} for path, each in clashes])
    elif clashes:
        output.text(_refusal(clashes, actor), to_stderr=True)
    elif not staged:
        output.text("No other seat holds any of it.")
    app.exit_status = int(bool(clashes))


def _actor(app: App) -> str | None:
    """Someone who has not said who they are can still commit what nobody holds."""
    try:
        return app.client.actor
    except BadInput:
        return None


def _refusal(clashes: list[tuple[str, Claim]], actor: str | None) -> str:
    lines = first_lines([f"{one_line(path)}: {in_words(each)}" for path, each in clashes], 20)
    unnamed = "If the claim is yours, say who you are: set LEDGER_SEAT, or `ledger use --as`."
    return "\n".join([*lines, way_out(clashes[0][1]), *([] if actor else [unnamed])])


@command.command("list")
@click.option("--project", "name", metavar="NAME", help="Only this project's.")
@click.option("--seat", metavar="SEAT", help="Only this seat's.")
@at_option
@fresh_option
@pass_app
def list_(app: App, name: str | None, seat: str | None, at: str | None) -> None:
    """List the claims that hold, in every project.

    \b
    ledger claim list --project shop
    """
    wanted = None if name is None else names.name(name, "project")
    whose = seat and names.name(seat, "seat")

    def rows(state: State, then: str | None) -> list[JsonObject]:
        live = claim.live(state, then or clock.now(), wanted)
        return [each._asdict() for each in live if whose in (None, each.seat)]

    columns: listing.Columns = {f.upper(): itemgetter(f) for f in ("project", "path", "seat")}
    columns["EXPIRES"] = lambda row: listing.when(row["expires"])
    columns["WHY"] = lambda row: row["why"] and one_line(row["why"], 50)
    listing.answer(app, listing.read(app, at, rows), columns, "No claims.")
