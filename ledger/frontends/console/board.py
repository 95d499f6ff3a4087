"""The board: the console's pages, and as many subjects' as fit, in one file."""

from collections.abc import Iterator
from pathlib import Path

from ledger.frontends.console import document, pages
from ledger.kernel.errors import BadInput
from ledger.kernel.text import counted
from ledger.kernel.values import Json, JsonObject, encode
from ledger.service.client import Client
from ledger.service.panels import Page
from ledger.storage.git import files
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

ROWS = 500
ENTRIES = 2000
SUBJECT_ROWS = 50
SUBJECTS_CHARACTERS = 6_000_000
_BY_PROJECT = ("plan", "graph", "facts", "report")


def destination(client: Client, folder: Path) -> Path:
    """The page's path. Raises BadInput if writing it would harm the ledger or a user's file."""
    if client.replica.owns(folder):
        raise BadInput(f"the ledger keeps {folder} for itself. Name another folder.")
    if any(each.exists() and not each.is_dir() for each in (folder, *folder.parents)):
        raise BadInput(f"a file is in the way of {folder}. Name a folder.")
    page = folder / "index.html"
    if page.exists() and not (page.is_file() and _is_board(page)):
        raise BadInput(f"{page} is there, and is not a board. Move it, or name another folder.")
    return page


def _is_board(page: Path) -> bool:
    with page.open("rb") as file:
        return document.MARK.encode() in file.read(1000)


def snapshot(client: Client, state: Index) -> JsonObject:
    page = pages.asked(client, state, {"rows": str(ROWS)})
    about = pages.about(page, "history") | pages.about(page, "needs") | {"built": clock.now()}
    wanted = dict.fromkeys(pages.names_of_pages(), page)
    wanted["history"] = page._replace(rows=ENTRIES)
    wanted["history?rejected=1"] = page._replace(only_rejected=True)
    wanted["graph?around=*"] = page._replace(around="*")
    for project in about["projects"]:
        wanted |= {f"{n}?project={project}": page._replace(project=project) for n in _BY_PROJECT}
    kept = {key: _read_only(each, key.partition("?")[0]) for key, each in wanted.items()}
    left_out = [
        f"{panel['title'][0]} leaves out {panel['left_out']:,} more."
        for name in pages.names_of_pages()
        for panel in kept[name]
        if "left_out" in panel
    ]
    if missing := _add_subjects(page._replace(rows=SUBJECT_ROWS), kept):
        left_out.append(f"It has no page for {counted(missing, 'subject')}: ledger why SUBJECT")
    return {"about": about, "pages": kept, "left_out": left_out}


def _add_subjects(page: Page, kept: JsonObject) -> int:
    """Add each linked subject's page, nearest first. Returns how many did not fit."""
    waiting, room = list(dict.fromkeys(_linked(list(kept.values())))), SUBJECTS_CHARACTERS
    known = set(waiting)
    for done, subject in enumerate(waiting):
        if room < 0:
            return len(waiting) - done
        if next(page.state.history(subject), None):
            kept[subject] = _read_only(page, subject)
            room -= len(encode(kept[subject]))
            new = [each for each in dict.fromkeys(_linked(kept[subject])) if each not in known]
            known.update(new)
            waiting += new
    return 0


def _read_only(page: Page, name: str) -> list[JsonObject]:
    found = pages.panels_of(page, name)
    for holder in (each for panel in found for each in (panel, *panel.get("cards", ()))):
        holder.pop("forms", None)
    return found


def _linked(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        target = value.get("link") or value.get("subject") or ""
        yield from [target] if "/" in target.partition("?")[0] else _linked(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _linked(item)


def write(page: Path, contents: JsonObject) -> None:
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        files.replace(page, document.html(contents).encode(errors="replace"))
    except OSError as error:
        raise BadInput(f"cannot write {page}: {error.strerror}. Name another folder.") from None
