"""Taking, renewing, releasing and checking claims. Paths are relative to the working folder."""

import os
from operator import itemgetter

from ledger.features.claims import globs, model, rules
from ledger.features.claims.model import Claim
from ledger.features.claims.paths import from_typed, staged_files
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.names import bare_name
from ledger.kernel.result import Result
from ledger.kernel.state import State
from ledger.kernel.text import first_lines, one_line
from ledger.kernel.values import JsonObject, present
from ledger.service import extension_points, listing
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import AT, DURATION, FRESH, argument, option
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation
from ledger.storage.replica import clock

_PATHS = argument("[PATH]...", dest="paths")
_PROJECT = option(
    "--project NAME",
    "Default: `git config ledger.project`, or the name of this repository's origin or folder.",
    dest="name",
)
_TTL = option("--ttl DURATION", "How long it holds. Default: 30m, or as long as before.", DURATION)


def _data(write: Write, name: str | None, paths: list[str], ttl: float | None = None) -> JsonObject:
    here, typed = from_typed(paths, name, write.client.read(rules.has_escapes, quietly=True))
    return present(project=here.name, paths=[each.path for each in typed] or None, ttl_seconds=ttl)


def _require_honoured(paths: list[str]) -> None:
    for path in paths:
        if problem := globs.problem(path):
            raise BadInput(f"{one_line(path, 200)} {problem}.")


@write_operation(argument("PATH...", dest="paths"), _TTL, _PROJECT)
def claim_take(write: Write, paths: list[str], ttl: float | None, name: str | None) -> Result:
    """Claim files, folders or quoted globs: all of them, or none.

    Paths are relative to the working folder, in any letter case. A folder covers all that is below
    it, and a link also covers what it leads to. A glob may use *, ?, [ab], {ts,css} and **/.
    Brackets are taken literally if the name exists or is a route such as [slug]; otherwise escape
    them with a backslash.

    Two claims overlap if some file could fit both. A name without an extension might be a folder,
    so Makefile overlaps **/*.py. End a new folder such as conf.d/ with a slash.

    The project is --project, or `git config ledger.project`, or the last part of the remote's URL,
    or the name of the main work tree. A submodule belongs to the project above it. A seat holds up
    to 1,000 claims, and takes up to 200 at once.

    $ ledger claim take src/api 'tests/**/test_api*.py' --ttl 1h --why "renaming the routes"
    """
    escapes = write.client.read(rules.has_escapes, quietly=True)
    here, typed = from_typed(paths, name, escapes)
    data = present(project=here.name, paths=[each.path for each in typed], ttl_seconds=ttl)
    _require_honoured([path for path in paths if not os.path.lexists(path) and path[0] in "!:"])
    _require_honoured([each.path for each in typed if escapes or not each.exists])
    return write.submit("claim.take", f"claim/{write.client.actor}", data)


@write_operation(_PATHS, _TTL, _PROJECT)
def claim_renew(write: Write, paths: list[str], ttl: float | None, name: str | None) -> Result:
    """Make your claims hold longer: these, or all in this project.

    $ ledger claim renew --ttl 1h
    """
    return write.submit(
        "claim.renew", f"claim/{write.client.actor}", _data(write, name, paths, ttl)
    )


@write_operation(
    _PATHS, option("--seat SEAT", "Release this seat's instead. Needs --why."), _PROJECT
)
def claim_release(write: Write, paths: list[str], seat: str | None, name: str | None) -> Result:
    """Give claims up: these, or all in this project.

    $ ledger claim release src/api
    """
    holder = write.client.actor if seat is None else bare_name("seat", seat)
    return write.submit("claim.release", f"claim/{holder}", _data(write, name, paths))


@operation(
    _PATHS, option("--staged", "What is about to be committed. For a git hook."), _PROJECT, FRESH
)
def claim_check(client: Client, paths: list[str], staged: bool, name: str | None) -> Answer:
    """Exit 1 if another seat holds any of these paths.

    $ ledger claim check src/api/routes.py
    """
    if not (paths or staged):
        raise BadInput("give paths, or --staged")
    extension_points.gate().ask_hub(client)
    escapes, actor = client.read(rules.has_escapes, quietly=True), _actor(client)
    here, typed = from_typed(paths, name, escapes)
    live = client.read(lambda state: model.live(state, clock.now(), here.name))
    others = [each for each in live if each.seat != actor]
    files = staged_files(here) if staged else []
    files += [each.file for each in typed if each.file]
    wider = [each.path for each in typed if not each.file]
    _require_honoured([each.path for each in typed if not each.exists])
    clashes = [(file, each) for file in files for each in model.covering(others, file)]
    for path in wider:
        held = globs.overlapping(
            (each.path for each in others), [path], client.read(rules.comparison)
        )
        clashes += [(path, each) for each in others if each.path in held]
    rows = [{"checked": path, **each._asdict()} for path, each in clashes]
    if clashes:
        return Answer(rows, _refusal(clashes, actor), 1, is_refusal=True)
    return Answer(rows, "" if staged else "No other seat holds any of it.")


def _actor(client: Client) -> str | None:
    """Return the actor, or None: someone unnamed can still commit files that nobody has claimed."""
    try:
        return client.actor
    except BadInput:
        return None


def _refusal(clashes: list[tuple[str, Claim]], actor: str | None) -> str:
    lines = first_lines([f"{one_line(path)}: {rules.in_words(each)}" for path, each in clashes], 20)
    unnamed = "If the claim is yours, say who you are: set LEDGER_SEAT, or `ledger use --as`."
    return "\n".join([*lines, rules.way_out(clashes[0][1]), *([] if actor else [unnamed])])


@operation(
    option("--project NAME", "Only this project's.", dest="name"),
    option("--seat SEAT", "Only this seat's."),
    AT,
    FRESH,
)
def claim_list(client: Client, name: str | None, seat: str | None, at: str | None) -> Answer:
    """List the claims that hold, in every project.

    $ ledger claim list --project shop
    """
    wanted = None if name is None else names.name(name, "project")
    whose = seat and names.name(seat, "seat")

    def rows(state: State, then: str | None) -> list[JsonObject]:
        live = model.live(state, then or clock.now(), wanted)
        return [each._asdict() for each in live if whose in (None, each.seat)]

    columns: listing.Columns = {f.upper(): itemgetter(f) for f in ("project", "path", "seat")}
    columns["EXPIRES"] = lambda row: listing.when(row["expires"])
    columns["WHY"] = lambda row: row["why"] and one_line(row["why"], 50)
    return listing.answer(listing.read(client, at, rows), columns, "No claims.")
