"""`import facts` and `import state`: hand-edited files, and cutting them over to copies."""

import os
from itertools import chain, groupby

from ledger.features.importers import operations, sources
from ledger.features.importers.operations import ENCODING, INTO_PROJECT, check_project, importer
from ledger.features.importers.rows import Row
from ledger.features.importers.sources import Originals
from ledger.features.importers.state import cutover, dates, mappings, merging, rendering, vocabulary
from ledger.features.importers.state.facts import Facts
from ledger.features.importers.state.finding import files_in
from ledger.features.importers.state.import_plan import Disagreement, ImportPlan
from ledger.features.importers.state.reading import Sheet
from ledger.features.importers.state.scope import Scope
from ledger.features.importers.submit import ImportCounts, submit_rows
from ledger.kernel.text import counted, one_line, shown, some
from ledger.kernel.values import Json, JsonObject
from ledger.service import extension_points
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import PATH, argument, choice, option
from ledger.service.projects import PROJECT
from ledger.service.writing import Write
from ledger.storage.replica import cutover_list


@importer(
    argument("FILE", PATH),
    option(
        "--format FORMAT",
        "Default: by its name.",
        choice(["json", "yaml", "toml", "env"]),
        dest="format_",
    ),
    option("--prefix NAME", "Put this and a dot before each name."),
    PROJECT,
    option("--overwrite", "Replace standing facts that differ. It needs --why."),
    option("--why TEXT", "The reason, in your words."),
    ENCODING,
)
def import_facts(write: Write, file: str, **options: Json) -> Answer:
    """Import a JSON, YAML, TOML or .env file as facts. Secrets are left out, and named.

    Exits 1 if a value differs from a standing fact's, which then stays.

    The file may have 50 MiB. Nested keys become dotted names, a list of plain values is one fact,
    and ${NAME} stays as typed.

    $ ledger import facts config.yaml --project shop
    """
    with Originals():
        facts = Facts(write, file, **options)
    totals = submit_rows(write.client, facts.rows(), write.delivery)
    facts.follow_up()
    return operations.report(write, totals)


@importer(
    argument("PATH...", PATH, dest="paths"),
    option("--map FILE", "What the keys and words mean.", PATH, dest="map_file"),
    INTO_PROJECT,
    ENCODING,
    option(
        "--dates ORDER",
        "Of day, month and year, as in 01/02/27.",
        choice(dates.ORDERS),
        dest="order",
    ),
    option("--history", "Replay the files' past from their git repository."),
    option(
        "--prefer [SUBJECT=]PATH...",
        "Where copies disagree, this file or folder wins, or `ledger` does.",
        PATH,
    ),
    option("--cutover", "Replace each file with a read-only copy.", dest="cut"),
    option("--undo-cutover", "Stop refreshing these copies."),
)
def import_state(
    write: Write,
    paths: list[str],
    map_file: str | None,
    project: str | None,
    encoding: str,
    order: str | None,
    history: bool,
    prefer: list[str],
    cut: bool,
    undo_cutover: bool,
) -> Answer:
    """Bring in Current, Goal, Task Plan and current-task files, a task list, or a folder.

    A task list is a CSV, a checklist, or the files of Task Master, Backlog.md or spec-kit. The CSV
    of Jira, Linear, Asana, Trello, GitHub, GitLab and Azure DevOps is read as it comes.

    Rows may be a list, a map by name, bare values or one object, and may be grouped by machine,
    status, goal or phase. A file holds one kind of row, and may have 50 MiB. A row without an id is
    named after its title. Subtask 1 of task 2 is named 2.1. Links that lead nowhere or in a circle
    are reported, and kept in `meta`. A row that has left its file is named, and stays.

    A folder's spreadsheets and checklists are read only if it has no other plan. Its facts.json,
    .yaml or .toml is read as by `import facts`. A due date needs its year, and may be Excel's
    serial number.

    A tracker's task is named by its id there: TAG.2 outside Task Master's main tag, 001-pay.t001 in
    spec-kit, and shop-12 from a GitHub URL. An archived one is dropped, unless it is done. A link
    to a cancelled task holds nothing back, except in Task Master. In spec-kit, phases and their
    tasks follow each other, while user stories and neighbours marked [P] go side by side.

    With --history, each commit's author, message and date become the actor, reason and time. A row
    that left its file is then retired, closed or dropped, and edits of goals count as minor.

    With --cutover, a file is replaced only once its rows are accepted. The copy holds its own
    project's rows, and only the fields that the file had. Where the file has no status, a finished
    row leaves it.

    $ ledger import state ~/fleet --dry-run
    ledger import state ~/fleet --history --cutover
    ledger import state tasks.csv --project shop --encoding gbk
    """
    client = write.client
    found, fact_files, passed = files_in(paths, for_copies=cut or undo_cutover)
    if undo_cutover:
        return _undo(write, found)
    check_project(client, project)
    cut_over = cutover_list.listed(client.replica)
    originals = [path for path in found if os.path.realpath(path) not in cut_over]
    for path in originals if cut else ():
        cutover.require_replaceable(client.replica, path)
    mapping = mappings.read(map_file) if map_file else {}
    mapping |= {"**": {"dates": order}} if order else {}
    with Originals() as read:
        facts = [Facts(write, path, project=project, encoding=encoding) for path in fact_files]
        plan = ImportPlan(
            client,
            originals,
            read,
            mapping,
            merging.among(found, prefer),
            project=project,
            encoding=encoding,
            for_copies=cut,
        )
        for warning in client.read(lambda state: list(plan.warnings(state, history))):
            client.notice(warning)
        if cut:
            _warn_of_other_plans(client, plan, project)
        inferred = {sheet.path: sheet.shape.to_mapping() for sheet in plan.sheets}
        by_home = groupby(plan.sheets, lambda sheet: plan.homes[sheet.path])
        explained = [line for home, sheets in by_home for line in _in_words(home, list(sheets))]
        explained += [f"{one_line(path)}: facts" for path in fact_files]
        reason = "the file is cut over: it is a copy of the ledger's state"
        passed += [Row(path, skipped=reason) for path in found if path not in originals]
        try:
            rows = chain(plan.rows(history and bool(originals)), *map(Facts.rows, facts), passed)
            totals = submit_rows(client, rows, write.delivery)
        except Disagreement:
            return _disagreement_answer(plan.merged_state.disagreements, inferred)
        for each in facts:
            each.follow_up()
        kept = sources.keep(client, read, write.delivery)
        settings = {"project": project, "encoding": encoding}
        replaced = _cut_over(write, plan.sheets, read, totals, kept, settings) if cut else []
    verb = "would become" if write.delivery.dry_run else "becomes" if totals.queued else "is now"
    after = operations.dangling_in_words(plan.merged_state.dangling)
    after += [f"{one_line(path)} {verb} a read-only copy." for path in replaced]
    more = {"mapping": inferred, "dangling": plan.merged_state.dangling, "cutover": replaced}
    answer = operations.report(write, totals, explained, after, **more)
    return answer._replace(exit_status=1) if cut and len(replaced) < len(originals) else answer


def _warn_of_other_plans(client: Client, plan: ImportPlan, project: str | None) -> None:
    """A copy with no project lists every task that has none, whichever file it came from."""
    if project or not any(sheet.shape.holds == vocabulary.TASKS for sheet in plan.sheets):
        return
    there = client.read(lambda state: list(Scope(state, None).listed("task")))
    if others := [each.name for each in there if each.subject not in plan.merged_state.parts]:
        client.notice(
            f"the copy of the plan also lists the ledger's other tasks: {some(others, 5)}. "
            "To keep plans apart, import each with its own --project NAME."
        )


def _in_words(home: str, sheets: list[Sheet]) -> list[str]:
    found = sheets[0].shape
    under = f" under {'.'.join(found.layout.path)}" if found.layout.path else ""
    settings = mappings.merged(sheet.shape.to_mapping() for sheet in sheets)
    lines = [
        f"{name}: " + ", ".join(f"{key} → {value}" for key, value in pairs.items())
        for name, pairs in settings.items()
        if isinstance(pairs, dict)
    ]
    if sheets[0].others:
        lines.append(f"not rows, but kept in the file's record: {', '.join(sheets[0].others)}")
    holds = f"{found.holds} of {found.tracker.name}" if found.tracker else found.holds
    heading = f"{home}: {holds}, {counted(sum(each.length for each in sheets), 'row')}{under}"
    return [one_line(heading), *operations.listed(lines)]


def _disagreement_answer(disagreements: list[JsonObject], inferred: JsonObject) -> Answer:
    advice = (
        "Make them agree, or say which wins: --prefer PATH for all, --prefer SUBJECT=PATH for one."
    )
    message = f"The copies disagree in {counted(len(disagreements), 'place')}. Nothing was written."
    lines = [message]
    for each in disagreements:
        lines.append(f"  {each['subject']} {one_line(each['field'])}")
        lines += [f"    {one_line(p)}: {shown(v, 100)}" for p, v in each["values"].items()]
    answer = {"status": "error", "code": "disagreement", "message": f"{message} {advice}"}
    more = {"disagreements": disagreements, "mapping": inferred}
    return Answer(answer | more, "\n".join([*lines, advice]), 1)


def _cut_over(
    write: Write,
    sheets: list[Sheet],
    read: Originals,
    totals: ImportCounts,
    kept: bool,
    settings: JsonObject,
) -> list[str]:
    client = write.client
    if totals.rejected or any("rejected" in reason for reason in totals.skipped) or not kept:
        client.notice("no file is cut over, since not all that they hold is in the ledger.")
        return []
    if not write.delivery.dry_run:
        extension_points.subscribe(client, cutover.SUBSCRIPTION)
        for path, found, *_ in sheets:
            own = {"mapping": found.to_mapping(), "type": rendering.TYPES[found.holds]}
            cutover.begin(client.replica, path, read.content(path), settings | own)
        cutover.refresh(client)
    return [sheet.path for sheet in sheets]


def _undo(write: Write, paths: list[str]) -> Answer:
    for path in () if write.delivery.dry_run else paths:
        cutover.end(write.client.replica, path)
    verb = "would be" if write.delivery.dry_run else "is"
    lines = [f"{one_line(path)} {verb} no longer refreshed, and may be edited." for path in paths]
    return Answer({"status": "ok", "paths": paths}, "\n".join(lines))
