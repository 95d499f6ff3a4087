"""Tasks in Markdown: a checklist, spec-kit's tasks.md, and a task of Backlog.md."""

import io
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from markdown_it import MarkdownIt

from ledger.features.importers.state.reading import name_for
from ledger.features.plan import model as task
from ledger.inputs.source import Source
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.kernel.values import Json, JsonObject

_BOX = re.compile(
    r"\s*(?:[-*+•－]|\d+[.)、])\s*[\[［【]\s*([^\d\s\]］】]?)\ufe0f?\s*[\]］】](?![(\[])(.*)"
)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*?)[\s#]*")
_MARKS = {"": task.TODO, "/": task.IN_PROGRESS, "-": task.DROPPED} | dict.fromkeys(
    "xXｘＸ✓✔√✅", task.DONE
)
_ID = re.compile(r"[*\[]*(T\d{3,}(?:[a-z]|\.\d+)?)\b[*\]]*:?\s*((?:`?\[(?:P|US\d+)\]`?\s*)*)(.*)")
"""spec-kit's: `T012 [P] [US1] Add the form`."""
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)---[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass
class _Item:
    line: int
    indent: int
    status: str
    title: str
    section: str | None
    phase: str | None
    parent: "_Item | None"
    notes: list[str] = field(default_factory=list)
    name: str = ""
    is_parallel: bool = False


def checklist_rows(text: str, source: Source, folder: str) -> dict[int, JsonObject | str]:
    """Each item by its line, or why it is left out. What is indented under one is its notes."""
    items, left_out = _items(text)
    if not items:
        raise source.error(1, "it has no checklist. An item is written: - [ ] Deploy")
    more: dict[int, JsonObject] = {}
    if is_spec_kit(text):
        for item in items:
            is_prose = item.status not in task.STATUSES or not item.parent
            if not _ID.match(item.title) and (
                is_prose or (item.parent and item.parent.line in left_out)
            ):
                left_out[item.line] = "it has no id such as T001, and so is no task in spec-kit"
        items = [item for item in items if item.line not in left_out]
        more = _as_spec_kit(items, f"{folder}." if re.match(r"\d+-\w", folder) else "")
    repeats = Counter(_name(item, item.title, source) for item in items)
    for item in (item for item in items if not item.name):
        item.name = _name(item, item.title, source)
        if repeats[item.name] > 1 and (within := item.parent.name if item.parent else item.section):
            item.name = _name(item, f"{within} {item.title}", source)
    rows: dict[int, JsonObject] = {
        item.line: {"id": item.name, "title": item.title, "status": item.status}
        | {"parent": item.parent and item.parent.name, "after": []}
        | {"notes": "\n".join(item.notes)}
        | ({"section": item.section} if item.section else {})
        | more.get(item.line, {})
        for item in items
    }
    return {**rows, **left_out}


def is_spec_kit(text: str) -> bool:
    """Whether at least half of the outer boxes start with an id such as T001."""
    boxes = [box[2] for line in text.split("\n") if (box := _BOX.match(line)) and line[0].strip()]
    numbered = sum(bool(_ID.match(each.strip())) for each in boxes)
    is_titled = re.search(r"^# Tasks:|\[(P|US\d+)\]", text, re.MULTILINE)
    return bool(numbered) and (bool(is_titled) or 2 * numbered >= len(boxes))


def _as_spec_kit(items: list[_Item], prefix: str) -> dict[int, JsonObject]:
    """Name the items by their ids, and give each its title, its labels and its place in the order.

    Phases follow each other, except that user stories go side by side. So do a phase's tasks,
    except for neighbours under one heading that are marked [P].
    """
    more: dict[int, JsonObject] = {}
    for item, found in ((item, found) for item in items if (found := _ID.match(item.title))):
        item.name = name_for(prefix + found[1])
        named = re.findall(
            r"\b(?:depends on|after) ((?:T\d{3,}[a-z]?(?:, | and |, and )?)+)", found[3]
        )
        after = [name_for(prefix + id_) for id_ in re.findall(r"T\w+", " ".join(named))]
        labels = re.findall(r"US\d+", found[2])
        more[item.line] = {"title": found[3] or found[1], "labels": labels, "after": after}
        item.is_parallel = "[P]" in found[2]
    ground: list[_Item] = []
    stories: list[_Item] = []
    for _, each in groupby(
        (i for i in items if i.line in more and not i.parent), attrgetter("phase")
    ):
        phase = list(each)
        is_story = all(more[i.line]["labels"] or "User Story" in str(i.phase) for i in phase)
        last = ground if is_story or not stories else stories
        for _, together in groupby(phase, lambda i: (i.section, i.is_parallel or i.line)):
            step = list(together)
            for item in step:
                more[item.line]["after"] += [earlier.name for earlier in last]
            # A task that was ticked out of turn does not free those after it.
            is_open = any(item.status not in task.FINISHED for item in step)
            unfinished = [] if is_open else [i for i in last if i.status not in task.FINISHED]
            last = [*unfinished, *(item for item in step if item.status != task.DROPPED)]
        ground, stories = (ground, [*stories, *last]) if is_story else (last, [])
    return more


def _name(item: _Item, label: str, source: Source) -> str:
    try:
        return name_for(label)
    except ValueError as error:
        raise source.error(item.line, f"{error}. Give the item some words") from None


def _items(text: str) -> tuple[list[_Item], dict[int, str]]:
    """The items, and why each other line with a box is none."""
    left_out = {}
    found: list[_Item] = []
    around: list[_Item] = []
    section, phase, quoted = None, None, _quoted_lines(text)
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        around = [item for item in around if item.indent < indent]
        parent = around[-1] if around else None
        box = None if number in quoted else _BOX.fullmatch(line)
        if box and box[2].strip():
            item = _Item(
                number, indent, _MARKS.get(box[1], box[1]), box[2].strip(), section, phase, parent
            )
            found.append(item)
            around.append(item)
        elif parent:
            parent.notes.append(line.strip())
        elif number not in quoted and (heading := _HEADING.fullmatch(line)):
            section = heading[1]
            is_phase = re.match(r" *##? |\W*phase\b", line, re.IGNORECASE)
            phase = section if is_phase else phase
        elif re.search(r"(\[[ xX]+\]|[☐☑☒]).*\w", line):
            left_out[number] = "it is quoted, or is not written as: - [ ] Deploy"
    return found, left_out


def _quoted_lines(text: str) -> set[int]:
    """The lines of fenced code and of comments, where a box is only an example."""
    return {
        number + 1
        for token in MarkdownIt("commonmark").disable("inline").parse(text)
        if token.type == "fence"
        or (token.type == "html_block" and token.content.lstrip().startswith("<!--"))
        for number in range(*token.map or (0, 0))
    }


def is_backlog_task(text: str) -> bool:
    """Even if its front matter is not closed, so that its criteria never pass for a checklist."""
    header = re.match(r"\s*---[ \t]*\n(.*?)(?:^---|\Z)", text, re.DOTALL | re.MULTILINE)
    keys = re.findall(r"^(\w+):", header[1].lower(), re.M) if header else []
    return "id" in keys and ("title" in keys or "status" in keys)


def backlog_of(path: str) -> tuple[str, str] | None:
    """The folder of the backlog that a file would belong to, and the part that it lies in."""
    parts = r"(.*?)/(?:(archive)/)?(tasks|completed|drafts)/[^/]+"
    found = re.fullmatch(parts, os.path.abspath(path))
    return found and (found[1], found[2] or found[3])


def backlog_row(text: str, path: str) -> JsonObject:
    """A task of Backlog.md: its front matter, with all the rest, criteria too, as its notes."""
    from ledger.inputs import yaml_text

    if not _FRONT_MATTER.match(text):
        raise BadInput(f"{one_line(path)}: its front matter needs a last line of ---.")
    _, header, body = _FRONT_MATTER.split(text, maxsplit=1)
    # Backlog.md also reads `assignee: @amai`, which YAML does not allow.
    header = re.sub(r"(?m)(^ *- +|^(?:assignee|reporter):.*?[ \[])(@[^\n,\]]+)", r'\1"\2"', header)
    header = re.sub(r'(?m)(?<=", )(@[^\n,\]]+)', r'"\1"', header)
    source = Source(one_line(path), io.BytesIO(f"\n{header}".encode()))
    _, row = next(yaml_text.values(source, lambda _: {}))
    own = re.fullmatch(r"([a-z]+-)(0*\d+)[\d.]*", str(row.get("id")), re.IGNORECASE)

    def renamed(link: Json) -> Json:
        """A link keeps its old spelling when the backlog's prefix or padding is changed."""
        found = re.fullmatch(r"(?:task-)?(\d+)([\d.]*)", str(link), re.IGNORECASE)
        if not (found and own) or own[1].lower() == "draft-":
            return link
        return own[1] + found[1].zfill(len(own[2]) * own[2].startswith("0")) + found[2]

    if isinstance(row.get("dependencies"), list):
        row["dependencies"] = list(map(renamed, row["dependencies"]))
    notes = re.sub(r"(?m)^<!-- [\w:]+:(?:BEGIN|END) -->\n?", "", body)
    parent = renamed(row.get("parent_task_id") or row.get("parent"))
    where = {"folder": (backlog_of(path) or ("", None))[1]}
    return {**row, **where, "parent_task_id": parent, "notes": notes}
