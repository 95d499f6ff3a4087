import os
from itertools import chain

import click

from ledger import duties
from ledger.cli import importing
from ledger.cli.app import App, Command
from ledger.cli.writing import Write, delivers
from ledger.core.text import counted, one_line, shown
from ledger.core.values import JsonObject
from ledger.importers import sources
from ledger.importers.rows import Row
from ledger.importers.sources import Originals
from ledger.importers.state import copies, cutover, mapping_file, preferences, rendering
from ledger.importers.state.arrival import Arrival, Disagreement
from ledger.importers.state.finding import files_in
from ledger.importers.state.reading import Sheet
from ledger.importers.tally import Tally, bring_in


@click.command("state", cls=Command)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--map", "map_file", metavar="FILE", help="What the keys and words mean.")
@click.option("--history", is_flag=True, help="Replay the files' past from their git repository.")
@click.option(
    "--prefer",
    metavar="[SUBJECT=]PATH",
    multiple=True,
    help="Where copies disagree, this file or folder wins, or `ledger` does.",
)
@click.option("--cutover", "cut", is_flag=True, help="Replace each file with a read-only copy.")
@click.option("--undo-cutover", is_flag=True, help="Stop refreshing these copies.")
@delivers
def command(
    write: Write,
    paths: tuple[str, ...],
    map_file: str | None,
    history: bool,
    prefer: tuple[str, ...],
    cut: bool,
    undo_cutover: bool,
) -> None:
    """Bring in hand-edited Current, Goal, Task Plan and current-task files, or a folder of them.

    \b
    ledger import state ~/fleet --dry-run
    ledger import state ~/fleet --history --cutover
    """
    client, found = write.app.client, files_in(paths)
    if undo_cutover:
        _undo(write, found)
        return
    cut_over = copies.listed(client.replica)
    originals = [path for path in found if os.path.realpath(path) not in cut_over]
    for path in originals if cut else ():
        cutover.require_replaceable(client.replica, path)
    mapping = mapping_file.read(map_file) if map_file else {}
    read = importing.originals()
    arrival = Arrival(client, originals, read, mapping, preferences.among(found, prefer))
    inferred = {sheet.path: sheet.shape.to_mapping() for sheet in arrival.sheets}
    explained = [line for sheet in arrival.sheets for line in _in_words(sheet)]
    reason = "the file is cut over: it is a copy of the ledger's state"
    passed = [Row(path, skipped=reason) for path in found if path not in originals]
    try:
        rows = chain(arrival.rows(history and bool(originals)), passed)
        tally = bring_in(client, rows, write.delivery)
    except Disagreement:
        _ask_to_settle(write.app, arrival.picture.disagreements, inferred)
        return
    kept = sources.keep(client, read, write.delivery)
    replaced = _cut_over(write, arrival.sheets, read, tally, kept) if cut else []
    verb = "would become" if write.delivery.dry_run else "becomes" if tally.queued else "is now"
    after = importing.dangling_in_words(arrival.picture.dangling)
    after += [f"{one_line(path)} {verb} a read-only copy." for path in replaced]
    more = {"mapping": inferred, "dangling": arrival.picture.dangling, "cutover": replaced}
    importing.report(write, tally, explained, after, **more)
    if cut and len(replaced) < len(originals):
        write.app.exit_status = 1


def _in_words(sheet: Sheet) -> list[str]:
    found = sheet.shape
    under = f" under {'.'.join(found.layout.path)}" if found.layout.path else ""
    lines = [
        f"{name}: " + ", ".join(f"{key} → {value}" for key, value in pairs.items())
        for name, pairs in found.to_mapping().items()
        if isinstance(pairs, dict)
    ]
    if sheet.others:
        lines.append(f"not rows, but kept in the file's record: {', '.join(sheet.others)}")
    heading = f"{sheet.path}: {found.holds}, {counted(sheet.length, 'row')}{under}"
    return [one_line(heading), *importing.listed(lines)]


def _ask_to_settle(app: App, disagreements: list[JsonObject], inferred: JsonObject) -> None:
    way_out = (
        "Make them agree, or say which wins: --prefer PATH for all, --prefer SUBJECT=PATH for one."
    )
    message = f"The copies disagree in {counted(len(disagreements), 'place')}. Nothing was written."
    lines = [message]
    for each in disagreements:
        lines.append(f"  {each['subject']} {one_line(each['field'])}")
        lines += [f"    {one_line(p)}: {shown(v, 100)}" for p, v in each["values"].items()]
    answer = {"status": "error", "code": "disagreement", "message": f"{message} {way_out}"}
    more = {"disagreements": disagreements, "mapping": inferred}
    app.answer(answer | more, "\n".join([*lines, way_out]))
    app.exit_status = 1


def _cut_over(
    write: Write, sheets: list[Sheet], read: Originals, tally: Tally, kept: bool
) -> list[str]:
    client = write.app.client
    if tally.rejected or any("rejected" in reason for reason in tally.skipped) or not kept:
        client.voice.notice("no file is cut over, since not all that they hold is in the ledger.")
        return []
    if not write.delivery.dry_run:
        duties.subscribe(client, cutover.DUTY)
        for path, found, *_ in sheets:
            type_ = rendering.TYPES[found.holds]
            cutover.begin(client.replica, path, read.content(path), found.to_mapping(), type_)
        cutover.refresh(client)
    return [sheet.path for sheet in sheets]


def _undo(write: Write, paths: list[str]) -> None:
    for path in () if write.delivery.dry_run else paths:
        cutover.end(write.app.client.replica, path)
    verb = "would be" if write.delivery.dry_run else "is"
    lines = [f"{one_line(path)} {verb} no longer refreshed, and may be edited." for path in paths]
    write.app.answer({"status": "ok", "paths": paths}, "\n".join(lines))
