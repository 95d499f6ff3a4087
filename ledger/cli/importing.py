"""Running an importer, and printing its account of every row."""

from collections.abc import Iterable

from ledger.cli.writing import Write
from ledger.core.text import counted
from ledger.importers.tally import Row, Tally, bring_in


def run_import(write: Write, source: str, rows: Iterable[Row]) -> None:
    tally = bring_in(write.app.client, source, rows, write.delivery)
    write.app.exit_status = 1 if tally.rejected else 4 if tally.queued else 0
    write.app.answer(tally.to_json(), lambda: _in_words(tally, write.delivery.dry_run))


def _in_words(tally: Tally, dry_run: bool) -> str:
    counts = {
        "would be imported" if dry_run else "imported": tally.imported,
        "already there": tally.already_there,
        "skipped": sum(tally.skipped.values()),
        "rejected": len(tally.rejected),
        "queued": tally.queued,
    }
    lines = [f"{counted(tally.rows, 'row')}: " + ", ".join(f"{n:,} {k}" for k, n in counts.items())]
    lines += [f"  skipped {number:,}: {reason}" for reason, number in tally.skipped.most_common()]
    lines += [
        f"  {each['place']}: rejected ({each['code']}): {each['message']}"
        for each in tally.rejected[:20]
    ]
    return "\n".join(lines)
