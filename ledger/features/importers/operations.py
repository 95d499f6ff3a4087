"""One operation for each other tool, and the options and the report that all imports share."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from ledger.features.importers import sources
from ledger.features.importers.rows import Row
from ledger.features.importers.sources import Originals
from ledger.features.importers.submit import ImportCounts, submit_rows
from ledger.features.memory import host_files
from ledger.features.plan.conditions import accepts_history
from ledger.inputs import documents
from ledger.inputs.upload import Upload
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.text import counted, first_lines, one_line, shown, some
from ledger.kernel.values import Json, JsonObject
from ledger.service import projects
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import PATH, Type, argument, choice, option, usage
from ledger.service.projects import PROJECT
from ledger.service.writing import Write, write_operation

if TYPE_CHECKING:
    from ledger.features.importers.beads import Issues
    from ledger.features.importers.esaa import Events

_LISTED = 50


def _encoding(name: str, flag: str) -> str:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise usage(f"{flag} takes a name such as gbk, big5 or cp1252, not {shown(name)}") from None
    return name


ENCODING = option(
    "--encoding NAME",
    "How its text was saved, such as gbk. Default: UTF-8.",
    Type({"type": "string"}, _encoding),
    default="utf-8",
)
INTO_PROJECT = PROJECT._replace(help="Put it in this project, with names such as NAME.t1.")


def check_project(client: Client, project: str | None) -> None:
    """Refuse before anything is written, rather than have every row rejected."""
    if project is None:
        return
    if not client.read(lambda state: schemas.allows(state, "snapshot.task", "project")):
        raise BadInput("this ledger has no projects yet. Run `ledger upgrade`, and import again.")
    if doubt := client.read(lambda state: projects.project_typo(state, project)):
        client.notice(doubt)


def run_import(
    write: Write,
    rows: Iterable[Row],
    read: Iterable[Upload] = (),
    kept_first: Iterable[Upload] = (),
) -> ImportCounts:
    """Import rows. If any is taken, keep the source files in `read` as records."""
    totals = submit_rows(write.client, rows, write.delivery, kept_first)
    if totals.took_any:
        sources.keep(write.client, read, write.delivery)
    return totals


def report(
    write: Write,
    totals: ImportCounts,
    before: Sequence[str] = (),
    after: Sequence[str] = (),
    **more: Json,
) -> Answer:
    """Build an import's answer.

    `before` and `after` are lines for a person, and `more` the same for the JSON.
    """
    dry_run = write.delivery.dry_run
    return Answer(
        totals.to_json() | {"dry_run": dry_run} | more,
        lambda: "\n".join([*before, *_in_words(totals, dry_run), *after]),
        1 if totals.rejected else 4 if totals.queued else 0,
    )


def _in_words(totals: ImportCounts, dry_run: bool) -> list[str]:
    counts = {
        "would be imported" if dry_run else "imported": totals.imported,
        "already there": totals.already_there,
        "skipped": sum(map(len, totals.skipped.values())),
        "rejected": len(totals.rejected),
        "queued": totals.queued,
    }
    lines = [
        f"{counted(totals.rows, 'row')}: " + ", ".join(f"{n:,} {k}" for k, n in counts.items())
    ]
    for reason, places in islice(totals.skipped.items(), _LISTED):
        lines += listed([f"skipped {len(places):,}: {reason}"])
        lines += [f"  {each}" for each in listed(_by_file(places))]
    lines += ["  and more: --json lists all"] * (len(totals.skipped) > _LISTED)
    return lines + listed(
        [f"{r['place']}: rejected ({r['code']}): {r['message']}" for r in totals.rejected]
    )


def _by_file(places: list[str]) -> list[str]:
    """One line for the rows of one file, as in `plan.csv, row 3, 7, 9`."""
    numbers: dict[str, list[str]] = {}
    for place in dict.fromkeys(places):
        found = re.fullmatch(r"(.*(?::| row ))(\d+)", place)
        numbers.setdefault(found[1] if found else place, []).extend([found[2]] if found else [])
    return [start + some(each) for start, each in numbers.items()]


def listed(lines: Sequence[str]) -> list[str]:
    return [f"  {one_line(line)}" for line in first_lines(lines, _LISTED, "--json lists all")]


def dangling_in_words(links: Sequence[JsonObject]) -> list[str]:
    heading = f"{counted(len(links), 'dangling link')}, kept in meta only:"
    lines = [f"{each['from']} {each['link']} {each['to']}: {each['reason']}" for each in links]
    return [heading, *listed(lines)] if links else []


importer = partial(write_operation, envelope=False, local=True)


@importer(argument("FILE", PATH), INTO_PROJECT, ENCODING)
def import_beads(write: Write, file: str, project: str | None, encoding: str) -> Answer:
    """Bring in a beads export: each issue becomes a task, as it stands.

    open becomes todo, in_progress and hooked become in_progress, and closed becomes done. An issue
    deferred until a date is offered from then on. Tombstones are skipped, and any other status but
    review arrives as blocked, with the word in `meta.beads_status`.

    `blocks` links become --after, and `waits-for` waits for the target's children.
    `conditional-blocks` blocks a task unless its target failed. A held parent holds its
    descendants. The first parent is kept, and other links go to `meta.dependencies`.

    A later export updates the tasks that nobody has touched in the ledger.

    $ ledger import beads .beads/issues.jsonl
    """
    from ledger.features.importers.beads import Issues

    return _import_values(write, Issues(write.client, project), file, project, encoding)


@importer(argument("FILE", PATH), INTO_PROJECT, ENCODING)
def import_esaa(write: Write, file: str, project: str | None, encoding: str) -> Answer:
    """Replay an ESAA activity log, with its actors and times.

    A `complete` hands the task in for review, with its notes as the proof and its checks as
    evidence. Events that are not part of a task's life are skipped and counted. What ESAA accepted
    is not held to this ledger's order of work, until the task is worked on here.

    $ ledger import esaa .roadmap/activity.jsonl
    """
    from ledger.features.importers.esaa import Events

    answer = _import_values(write, Events(write.client, project), file, project, encoding)
    if answer.exit_status == 1 and not write.client.read(accepts_history):
        write.client.notice(
            "this ledger judges a history by our own order of work. "
            "Run `ledger upgrade`, and import it again."
        )
    return answer


def _import_values(
    write: Write, source: "Issues | Events", file: str, project: str | None, encoding: str
) -> Answer:
    check_project(write.client, project)
    with Originals() as read:
        values = documents.read(file, copy=read.copy_of(file), encoding=encoding)
        totals = run_import(write, source.rows(values), read)
    return report(write, totals, after=dangling_in_words(source.dangling), dangling=source.dangling)


@importer(
    argument("PATH", PATH),
    option(
        "--format HOST",
        "Default: told from each file's name, folder and content.",
        choice(host_files.READ_FORMATS),
        dest="format_",
    ),
    ENCODING,
)
def import_memory(write: Write, path: str, format_: str | None, encoding: str) -> Answer:
    """Bring in what Hermes, OpenClaw, Claude Code or beads remembered: a folder, or one file.

    Hermes: each entry between lines of § in MEMORY.md is a memory, and in USER.md a preference.

    OpenClaw: each paragraph or outer list item is a memory, or in memory/YYYY-MM-DD.md a note of
    that day. Other files in memory/ rank below the curated memories.

    Claude Code: each file with front matter is a memory under its name, and so is each line of
    MEMORY.md that points to none. Its types user, feedback and reference become preference, lesson
    and world.

    beads: each memory in `bd export --all` is kept under its key.

    It warns if a file is over its host's limit, or has lost entries since it was last imported.

    $ ledger import memory ~/.hermes --as amai
    """
    from ledger.features.importers.memory_files import Import
    from ledger.features.memory import budget

    client = write.client
    with Originals() as read:
        found = Import(client, path, format_, read, encoding)
        totals = run_import(write, found.rows(), read)
        for warning in found.warnings():
            client.notice(warning)
        if not (write.delivery.dry_run or totals.rejected):
            found.mark_seen()
            used = client.read(partial(budget.usage, seat=client.actor))
            if used.level != budget.GREEN:
                client.notice(f"{used.in_words()}. See: ledger memory list")
    return report(write, totals)


@importer(argument("DIR", PATH, dest="directory"))
def import_records(write: Write, directory: str) -> Answer:
    """Keep every file in a folder, and below it, as a record.

    Each file's path is kept in `meta.path`. It skips, and names, hidden files, links, files over 50
    MiB, files that hold a secret, and second files with the same bytes.

    $ ledger import records ~/fleet/reports
    """
    return report(write, run_import(write, sources.rows(write.client, directory)))


@importer(
    argument("DB", PATH, dest="database"),
    option("--map FILE", "What a row stands for.", PATH, dest="map_file", required=True),
    ENCODING,
)
def import_sqlite(write: Write, database: str, map_file: str, encoding: str) -> Answer:
    """Bring in the new rows of a table, such as an inbox. The database is only read.

    In the map, `id` is the column that identifies a row (default: rowid), and `name` names the
    subject. `kind`, `data`, `actor` and `why` make the intent, and fact.set without `data` takes
    the whole row. `expect: any` lets a row overwrite its subject, and needs `why`.

    `at` is text, Unix time or a Julian day. Text without a zone needs `zone`: UTC, local or an
    offset. `when` picks rows by their values: a list is a choice, and true is anything but null, 0
    and empty. `then` lists more intents, each imported once its own `when` holds.

    SQLite reuses ids, so a row is known by its id together with the columns that its first intent
    uses. A row whose text is rewritten therefore arrives again.

    $ ledger import sqlite agent.db --map inbox.yaml

    \b
    table: inbox
    kind: message.send
    actor: "{sender}"
    at: "{created_at}"
    zone: UTC
    data: {to: "{recipient}", text: "{body}"}
    then:
      - {kind: message.ack, actor: "{recipient}", when: {read: true}}
    """
    from ledger.features.importers.table import Table, TableMap

    with Originals() as map_read, Originals() as rows_read:
        mapped = TableMap.read(map_file, map_read.copy_of(map_file))
        copy = rows_read.copy_of(f"{database}.{mapped.table}.jsonl")
        rows = Table(write.client, database, mapped, copy, encoding).rows()
        return report(write, run_import(write, rows, map_read, kept_first=rows_read))
