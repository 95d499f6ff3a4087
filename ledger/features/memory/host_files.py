"""The memory files of other agent hosts: where they lie, and how they divide into entries."""

import io
import os
import re
from datetime import date
from pathlib import Path
from typing import IO, NamedTuple

from ledger.inputs.source import Source, binary, opened
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line, printable
from ledger.kernel.views import item
from ledger.storage.replica import clock

HERMES, OPENCLAW, CLAUDE_CODE, BEADS = "hermes", "openclaw", "claude", "beads"
FORMATS = (HERMES, OPENCLAW)
"""Those that are also written."""
READ_FORMATS = (*FORMATS, CLAUDE_CODE, BEADS)
MEMORY, USER = "MEMORY.md", "USER.md"
LIMITS = {(HERMES, MEMORY): 2200, (HERMES, USER): 1375, (OPENCLAW, MEMORY): 12_000}
"""The characters that each host loads, by default. OpenClaw's is the lower of its versions'."""
JOURNAL_LIMIT = 1200
"""OpenClaw loads only the start of a daily file."""

_LARGEST_BYTES = 20 * 1024 * 1024
_SIGN = re.compile(r"^§[ \t]*$", re.MULTILINE)
_OUR_OWN = re.compile(
    r"<!-- Generated from log/.*-->|\d+ of \d+ not shown(\.|: ledger memory list)"
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n([\w-]+:.*?\n)---[ \t]*$", re.DOTALL | re.MULTILINE)
_CLAUDE_TYPES = {"user": "preference", "feedback": "lesson", "reference": "world"}
_MARKER = re.compile(r"\s*([-+*]|\d+[.)])( {1,4}|\t|$)")


class Piece(NamedTuple):
    line: int
    text: str
    name: str | None = None
    type: str | None = None
    """Its name and its type of memory, where the host keeps them."""


def is_memory(file: Path, is_in_memory_folder: bool) -> bool:
    """Whether a file of a Hermes home, an OpenClaw workspace or Claude Code's folder is memory."""
    return file.suffix.lower() == ".md" and bool(
        role_of(file) in (MEMORY, USER) or day_of(file) or is_in_memory_folder or _is_indexed(file)
    )


def _is_indexed(file: Path) -> bool:
    """Whether it is a topic of Claude Code's: it has front matter, and MEMORY.md links to it."""
    index = file.with_name(MEMORY)
    if not index.is_file() or os.fsencode(f"({file.name})") not in index.read_bytes():
        return False
    with binary(str(file)) as stream:
        return b"---" in stream.read(6)


def role_of(file: Path) -> str:
    return {name.lower(): name for name in (MEMORY, USER)}.get(file.name.lower(), file.name)


def day_of(file: Path) -> str | None:
    """The date of a daily journal, such as `2026-09-11.md` or `2026-9-11-deploy.md`."""
    found = re.match(r"(\d{4})[-_.](\d\d?)[-_.](\d\d?)(?!\d)", file.name)
    try:
        day = date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
    return day.isoformat() if day and day.year >= 1970 else None


def journal_day(at: str) -> str:
    """The daily journal that a note belongs in: that of its local date.

    One that came from a journal has only a date, kept as midnight UTC, and goes back to that.
    """
    return at[:10] if at.endswith("T00:00:00.000Z") else clock.local(at)[:10]


def read(file: Path, copy: IO[bytes] | None = None, encoding: str = "utf-8") -> str:
    text: list[str] = []
    with opened(str(file), copy, encoding) as source:
        size = os.path.getsize(file) if file.is_file() else 0
        while size <= _LARGEST_BYTES and (piece := source.read()):
            text.append(piece)
            size += 0 if file.is_file() else len(piece)
    if size > _LARGEST_BYTES:
        limit = f"{_LARGEST_BYTES // 2**20} MiB"
        raise BadInput(f"{one_line(str(file))} is over the limit of {limit}. Split it.")
    if re.search(r"[\x00-\x06]", whole := "".join(text)):  # Binary data can pass for UTF-16.
        raise BadInput(f"{one_line(str(file))} is not a text file. Nothing was written.")
    return whole


def format_of(file: Path, text: str) -> str:
    """Detect a file's format.

    A Hermes file of one entry has no `§`, and is known only by where it lies.
    """
    if file.suffix.lower() in (".jsonl", ".json"):
        return BEADS
    header = _front_matter(text)[0]
    if {"name", "description"} & header.keys() and role_of(file) != MEMORY and not day_of(file):
        return CLAUDE_CODE
    in_hermes_home = file.absolute().parent.name == "memories" or lock_of(file).exists()
    return HERMES if not day_of(file) and (in_hermes_home or _SIGN.search(text)) else OPENCLAW


def lock_of(file: Path) -> Path:
    """Return the lock file that Hermes holds while it writes `file`."""
    return file.with_name(file.name + ".lock")


def pieces(text: str, format_: str, *, with_issues: bool = False) -> list[Piece]:
    """The entries. `with_issues`, also an empty one for each other row of a beads export."""
    divide = {HERMES: _between_signs, CLAUDE_CODE: _topic, BEADS: _beads_rows}.get(format_, _blocks)
    stripped = (piece._replace(text=piece.text.strip()) for piece in divide(text))
    kept = (piece for piece in stripped if piece.text or (with_issues and format_ == BEADS))
    return [piece for piece in kept if not _OUR_OWN.fullmatch(piece.text)]


def entry(text: str, format_: str) -> str:
    """Format `text` as one entry, with its separator."""
    if format_ == OPENCLAW:
        return item(text)
    return _SIGN.sub(" §", printable(text)) + "\n§\n"


def _between_signs(text: str) -> list[Piece]:
    found, line = [], 1
    for part in _SIGN.split(text):
        found.append(Piece(line + part[: len(part) - len(part.lstrip())].count("\n"), part))
        line += part.count("\n")
    return found


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """A file's name, description and type, and its text with blank lines in their place.

    A model writes it, often with a bare colon in the description, so it is not held to YAML.
    """
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    pairs = re.findall(r"^( *)(name|description|type):(.*(?:\n\1 +.*)*)", found[1], re.MULTILINE)
    header = {
        key: re.sub(r"^[>|][-+]? ", "", " ".join(value.split())) for _, key, value in pairs[::-1]
    }
    header = {key: re.sub(r"^([\"'])(.*)\1$", r"\2", value) for key, value in header.items()}
    return header, "\n" * found[0].count("\n") + text[found.end() :]


def _topic(text: str) -> list[Piece]:
    """Claude Code keeps one memory a file. Without front matter, it is an index or free notes."""
    header, body = _front_matter(text)
    if not header:
        return _blocks(text)
    summary = header.get("description", "")
    whole = body if summary in body else f"{summary}\n\n{body.strip()}"
    return [Piece(1, whole, header.get("name"), _CLAUDE_TYPES.get(header.get("type", "").lower()))]


def _beads_rows(text: str) -> list[Piece]:
    """What `bd remember` kept. The export's other rows are issues."""
    from ledger.inputs import json_text

    source, found = Source("the beads export", io.BytesIO(text.encode())), []
    for line, row in json_text.values(source):
        if isinstance(row, dict) and row.get("_type") == "memory":
            if not isinstance(row.get("value"), str):
                raise source.error(line, "this memory has no text as its value")
            found.append(Piece(line, row["value"], str(row.get("key") or "")))
        else:
            found.append(Piece(line, ""))
    return found


def _blocks(text: str) -> list[Piece]:
    """Each paragraph and each outer list item, after its headings. Code joins what precedes it."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["reference", "lheading", "inline"])
    text = _front_matter(text)[1]
    lines, tokens = text.split("\n"), parser.parse(text)
    titles = sum(token.tag == "h1" and token.nesting == 1 for token in tokens)
    found: list[Piece] = []
    headings: dict[str, str] = {}
    bare: Piece | None = None
    has_body = False
    for token, following in zip(tokens, [*tokens[1:], *tokens[:1]], strict=True):
        is_item = token.type == "list_item_open" and token.level == 1
        is_block = token.level == 0 and not token.type.endswith("_list_open") and token.type != "hr"
        if not (token.map and (is_item or is_block)):
            continue
        start, body = token.map[0] + 1, "\n".join(lines[slice(*token.map)]).rstrip()
        if token.type == "heading_open":
            found += [bare] if bare and token.tag <= max(headings) else []
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            if not (token.tag == "h1" and titles == 1):  # The title of the file says nothing.
                headings[token.tag] = following.content
            bare, has_body = Piece(start, _under(headings, "")) if headings else None, False
        elif token.type in ("fence", "code_block") and has_body:
            found[-1] = Piece(found[-1].line, f"{found[-1].text}\n{body}")
        else:
            body = _unlisted(body) if is_item else body
            own = not body or _OUR_OWN.fullmatch(body)
            found.append(Piece(start, body if own else _under(headings, body)))
            bare, has_body = None, not own
    return found + ([bare] if bare else [])


def _under(headings: dict[str, str], body: str) -> str:
    return ": ".join(filter(None, [" / ".join(filter(None, headings.values())), body]))


def _unlisted(body: str) -> str:
    marker = _MARKER.match(body)
    indent = marker.end() if marker else 0
    return re.sub(rf"\n {{1,{max(indent, 1)}}}", "\n", body[indent:])
