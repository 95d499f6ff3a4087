"""Running an importer, and printing its account of every row."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import click

from ledger.cli.writing import Write
from ledger.core.text import counted, first_lines, one_line
from ledger.core.values import Json, JsonObject
from ledger.importers import sources
from ledger.importers.rows import Row
from ledger.importers.sources import Originals
from ledger.importers.tally import Tally, bring_in
from ledger.intake.upload import Upload

_LISTED = 50


def originals() -> Originals:
    """They last as long as the command."""
    return click.get_current_context().with_resource(closing(Originals()))


def run_import(
    write: Write,
    rows: Iterable[Row],
    read: Iterable[Upload] = (),
    kept_first: Iterable[Upload] = (),
) -> Tally:
    """What was `read` is kept, if anything came of it."""
    tally = bring_in(write.app.client, rows, write.delivery, kept_first)
    if tally.took_any:
        sources.keep(write.app.client, read, write.delivery)
    return tally


def report(
    write: Write,
    tally: Tally,
    before: Sequence[str] = (),
    after: Sequence[str] = (),
    **more: Json,
) -> None:
    """`before` and `after` are lines for a person, and `more` the same for --json."""
    write.app.exit_status = 1 if tally.rejected else 4 if tally.queued else 0
    dry_run = write.delivery.dry_run
    write.app.answer(
        tally.to_json() | {"dry_run": dry_run} | more,
        lambda: "\n".join([*before, *_in_words(tally, dry_run), *after]),
    )


def _in_words(tally: Tally, dry_run: bool) -> list[str]:
    counts = {
        "would be imported" if dry_run else "imported": tally.imported,
        "already there": tally.already_there,
        "skipped": sum(tally.skipped.values()),
        "rejected": len(tally.rejected),
        "queued": tally.queued,
    }
    lines = [f"{counted(tally.rows, 'row')}: " + ", ".join(f"{n:,} {k}" for k, n in counts.items())]
    lines += listed([f"skipped {n:,}: {reason}" for reason, n in tally.skipped.most_common()])
    return lines + listed(
        [f"{r['place']}: rejected ({r['code']}): {r['message']}" for r in tally.rejected]
    )


def listed(lines: Sequence[str]) -> list[str]:
    return [f"  {one_line(line)}" for line in first_lines(lines, _LISTED, "--json lists all")]


def dangling_in_words(links: Sequence[JsonObject]) -> list[str]:
    heading = f"{counted(len(links), 'dangling link')}, kept in meta only:"
    lines = [f"{each['from']} {each['link']} {each['to']}: {each['reason']}" for each in links]
    return [heading, *listed(lines)] if links else []
