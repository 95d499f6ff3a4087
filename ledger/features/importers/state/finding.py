"""Which files of a folder hold state, and why each other one is left out."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ledger.features.importers import sources
from ledger.features.importers.rows import Row
from ledger.features.importers.state import markdown, shape
from ledger.features.importers.state import vocabulary as words
from ledger.inputs.source import binary, encoding_of
from ledger.kernel import limits
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line

_FOLDER_LEVELS = 3
_TRACKERS_FOLDERS = (".taskmaster", ".backlog", "backlog", "specs")
"""These are entered even if hidden, and do not count as a level."""
_FACTS = re.compile(r"(.*[-_. ])?(facts?|事实)\.(json|ya?ml|toml)", re.IGNORECASE)
_PLAN, _LIST, _OTHER_STATE = "plan", "list", "state"
_UNNAMED = "its name does not say that it holds seats, goals, tasks or facts. Name it to import it"


class Found(NamedTuple):
    state: list[str]
    facts: list[str]
    left_out: list[Row]


def files_in(paths: Sequence[str], *, for_copies: bool) -> Found:
    """Expand paths into files. Lists count only in a folder that has no plan of another sort."""
    kept: dict[str, str] = {}
    left_out = []
    for path in paths:
        inside = dict(sources.walk(path, _pass_over)) if os.path.isdir(path) else {}
        sorts = {each: _sort(each, for_copies) for each, reason in inside.items() if not reason}
        wanted = (_PLAN, _OTHER_STATE, *(() if _PLAN in sorts.values() else (_LIST,)))
        chosen = [each for each, sort in sorts.items() if sort in wanted]
        if os.path.isdir(path) and not chosen:
            raise BadInput(
                f"{one_line(path)} holds no JSON or YAML file named like Current, Goal, Task Plan "
                "or current-task, and no list of tasks. Name the files themselves."
            )
        for each in chosen or [path]:
            kept.setdefault(os.path.realpath(each), each)
        beside = "the folder has a plan, beside which a list counts only if you name it"
        for each, reason in inside.items():
            why = reason or (beside if sorts[each] == _LIST else sorts[each])
            left_out.append(Row(one_line(each), skipped=why))
    facts = [each for each in kept.values() if _FACTS.fullmatch(os.path.basename(each))]
    return Found(
        [each for each in kept.values() if each not in facts],
        facts,
        [row for row in left_out if os.path.realpath(row.place) not in kept],
    )


def _pass_over(item: "os.DirEntry[str]", above: Sequence[str]) -> str | None:
    if item.name in _TRACKERS_FOLDERS:
        return None
    if item.name.startswith(".") or item.name == "node_modules":
        return "it is hidden" if item.name[0] == "." else "it holds other projects' files"
    levels = sum(each not in _TRACKERS_FOLDERS for each in above) + 1
    if item.is_dir() and (levels >= _FOLDER_LEVELS or len(above) > 2 * _FOLDER_LEVELS):
        return f"it lies more than {_FOLDER_LEVELS} levels down. Name it to import it"
    return None if item.is_dir() or item.is_file() else "it is a broken link or a special file"


def _sort(path: str, for_copies: bool) -> str:
    """What sort of file it is, or else why it is left out."""
    name, kind = os.path.basename(path).lower(), shape.kind_by_name(path)
    if ".taskmaster" in os.path.abspath(path).split(os.sep) and name != "tasks.json":
        return "Task Master keeps its tasks in tasks.json"
    if _FACTS.fullmatch(name):
        return _OTHER_STATE
    if kind and name.endswith((".json", ".jsonl", ".yaml", ".yml")):
        return _PLAN if kind == words.TASKS else _OTHER_STATE
    is_named = any(part in words.plain(name) for part in words.LIST_NAMES)
    if not (shape.is_list(path) and (is_named or markdown.backlog_of(path))):
        return _UNNAMED
    if for_copies:
        return "only JSON and YAML files are cut over"
    if name.endswith(shape.SPREADSHEETS):
        return _LIST if is_named else _UNNAMED
    with binary(path) as stream:
        content = stream.read(limits.RECORD_BYTES)
    text = content.decode(encoding_of(content), errors="replace").replace("\r", "")
    if markdown.is_backlog_task(text) or markdown.is_spec_kit(text):
        return _PLAN
    return _LIST if is_named and re.search(r"\[[ xX]\]", text) else "it has no box to tick"
