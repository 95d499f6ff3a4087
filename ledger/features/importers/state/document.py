"""A state file's value, from JSON, YAML, CSV or a checklist, and how to save a copy like it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from ledger.features.importers.rows import Row
from ledger.features.importers.state import markdown, shape, trackers
from ledger.features.importers.state import vocabulary as words
from ledger.inputs import documents, json_text
from ledger.inputs.source import Source, binary, encoding_of
from ledger.kernel import limits
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.kernel.values import Json, JsonObject

_SEPARATORS = ",\t;|"
_HEADER_WITHIN_ROWS = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How files of Excel, Numbers and WPS start."""


_TOTAL = (
    r"(?:(?:sub-?|grand ?)?totals?|合 ?计|总 ?计|小 ?计|共计?)"
    r"\W*(?:\d+ ?(?:tasks?|items?|[项个条]\w{0,2})?\W*)?"
)
_KEYS = [(f, keys.all) for fields in words.FIELDS.values() for f, keys in fields.items()]
_KNOWN = {word for _, keys in _KEYS for word in keys}
_NAMING = {*words.DESCRIPTIONS, *(w for f, keys in _KEYS if f in ("name", "title") for w in keys)}


def spreadsheet_rows(text: str, source: Source) -> dict[int, JsonObject | str]:
    """Each row that is not empty, or why it is left out, by its number. A blank cell is None."""
    separator, start = _header(text)
    found: dict[int, JsonObject | str] = {}
    header: list[str] = []
    number = 0
    try:
        for number, cells in enumerate(_reader(text, separator, strict=True), 1):
            cells = [cell.strip() for cell in cells]
            if number == start:
                header = cells
            elif not any(cells):
                continue
            elif number < start:
                found[number] = "it lies above the header"
            elif cells == header or _is_padding(cells):
                found[number] = "it is a total, a bare number or the header again"
            elif any(cells[len(header) :]):
                problem = "this row has more cells than the header"
                raise source.error(number, f"{problem}. Quote a cell that holds {separator!r}")
            else:
                found[number] = _row(header, cells)
    except csv.Error as error:
        advice = 'Close each quoted cell, and write a " inside one as ""'
        raise source.error(number + 1, f"this row cannot be read ({error}). {advice}") from None
    if all(isinstance(row, str) for row in found.values()):
        raise source.error(start, "there is no header with rows under it, such as: id,title,status")
    return found


def _reader(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(limits.RECORD_BYTES)
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _header(text: str) -> tuple[str, int]:
    """The separator and the row that give the most known column names, or else the most cells."""
    best, found = (0, 0), (_SEPARATORS[0], 1)
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for number, cells in enumerate(
                islice(_reader(text, separator), _HEADER_WITHIN_ROWS), 1
            ):
                names = {words.plain(cell) for cell in cells if cell.strip()}
                known = len(names & _KNOWN) if names & _NAMING else 0
                known += len(names) if len(names) > 1 and trackers.known_by(names) else 0
                score = (known, 0 if known else len(names))
                if score > best:
                    best, found = score, (separator, number)
    return found


def _is_padding(cells: list[str]) -> bool:
    """Whether a row is only numbered, or a total."""
    texts = [cell for cell in cells if cell and not re.fullmatch(r"[\d.,%]+", cell)]
    if texts:
        return len(texts) == 1 and bool(re.fullmatch(_TOTAL, texts[0], re.IGNORECASE))
    return not any(cells[1:])


def _row(header: list[str], cells: list[str]) -> JsonObject:
    """Columns of one name give a list, where they hold several values."""
    found: dict[str, list[str]] = {}
    for position, (name, cell) in enumerate(zip_longest(header, cells, fillvalue=""), 1):
        if name or cell:
            values = found.setdefault(name or f"column {position}", [])
            values += [cell] if cell and cell not in values else []
    return {name: each if each[1:] else next(iter(each), None) for name, each in found.items()}


_FIRST_YAML = re.compile(
    r"^(?![^\S\n]*(?:#|%|---[^\S\n]*(?:#.*)?$|$))\s*(?:---\s+)?(\[|-(?:\s|$))?", re.M
)


class Style(NamedTuple):
    syntax: str
    """`json`, `jsonl`, `yaml`, or `list` for a spreadsheet or checklist, which has no copy."""
    encoding: str
    newline: str
    indent: str | None
    escapes: bool
    """Whether it spells what is not ASCII as \\uXXXX."""


class Document(NamedTuple):
    value: Json
    style: Style
    numbers: Sequence[int] = ()
    """Of a list's rows, as its editor counts them."""
    left_out: Sequence[Row] = ()
    tracker: str | None = None


def content_of(path: str) -> bytes:
    with binary(path) as stream:
        content = stream.read(limits.RECORD_BYTES + 1)
    if len(content) > limits.RECORD_BYTES:
        raise BadInput(f"{one_line(path)} is over the limit of {limits.RECORD_BYTES // 2**20} MiB.")
    return content


def text_of(path: str, content: bytes, encoding: str) -> str:
    return "".join(iter(Source(one_line(path), io.BytesIO(content), None, encoding).read, ""))


def parse(
    path: str, content: bytes, encoding: str = "utf-8", syntax: str | None = None
) -> Document:
    """`syntax` is `json` or `yaml`. Without it, the file's name and first character decide."""

    def source() -> Source:
        return Source(one_line(path), io.BytesIO(content), None, encoding)

    if content.startswith(_WORKBOOKS):
        raise BadInput(f"{one_line(path)} is a workbook or an archive. Save the sheet as CSV.")
    text = text_of(path, content, encoding)
    style = _style(content, text, encoding_of(content, encoding))
    if shape.is_list(path) and not syntax:
        return _as_list(path, text, source(), style._replace(syntax="list"))
    if syntax == "json" or (not syntax and documents.is_json(path, source())):
        is_list = source().first_character() == "["
        values = _json_values(text, is_list, source())
        lines = not is_list and (len(values) > 1 or path.lower().endswith((".jsonl", ".ndjson")))
        syntax = "jsonl" if lines else "json"
    else:
        values, syntax = _yaml_values(source(), len(content)), "yaml"
        is_list = bool((first := _FIRST_YAML.search(text)) and first[1])
    if not values and not is_list:
        raise BadInput(f"{one_line(path)} is empty. Nothing was written.")
    value = values if is_list or len(values) > 1 or syntax == "jsonl" else values[0]
    return Document(value, style._replace(syntax=syntax))


def _as_list(path: str, text: str, source: Source, style: Style) -> Document:
    if path.lower().endswith(shape.SPREADSHEETS):
        found = spreadsheet_rows(text, source)
    elif markdown.is_backlog_task(text):
        return Document([markdown.backlog_row(text, path)], style, tracker=trackers.BACKLOG)
    else:
        found = markdown.checklist_rows(text, source, Path(path).absolute().parent.name)
    rows = {number: row for number, row in found.items() if isinstance(row, dict)}
    reasons = ((number, why) for number, why in sorted(found.items()) if isinstance(why, str))
    left_out = [Row(f"{source.name}, row {number}", skipped=why) for number, why in reasons]
    return Document(list(rows.values()), style, list(rows), left_out)


def _json_values(text: str, is_list: bool, source: Source) -> list[Json]:
    """The reader of many values limits each to an intent's size, so one map is tried whole."""
    with suppress(BadInput):
        if not is_list:
            return [json_text.parse(text, source.name)]
    return [value for _, value in json_text.values(source)]


def _yaml_values(source: Source, size: int) -> list[Json]:
    """Aliases may add as much again as the file holds."""
    from ledger.inputs import yaml_text

    found = yaml_text.values(source, lambda _: {}, limits.INTENT_BYTES + 2 * size)
    return [value for _, value in found]


def _style(content: bytes, text: str, encoding: str) -> Style:
    indented = re.search(r"^[ \t]+(?=\S)", text, re.M)
    return Style(
        "json",
        encoding,
        "\r\n" if "\r\n" in content.decode(encoding) else "\n",
        indented[0] if indented else None,
        text.isascii() and "\\u" in text,
    )


def saved(value: Json, style: Style) -> bytes:
    if style.syntax == "yaml":
        text = _as_yaml(value)
    elif style.syntax == "jsonl":
        text = "".join(json.dumps(row, ensure_ascii=style.escapes) + "\n" for row in value)
    else:
        text = json.dumps(value, ensure_ascii=style.escapes, indent=style.indent) + "\n"
    return text.replace("\n", style.newline).encode(style.encoding, errors="backslashreplace")


def _as_yaml(value: Json) -> str:
    """As YAML 1.1 needs it, which quotes more: most programs still read `no` as false."""
    from ruamel.yaml import YAML
    from ruamel.yaml.representer import SafeRepresenter

    class Escaping(SafeRepresenter):
        def represent_scalar(
            self, tag: Json, value: Json, style: Json = None, anchor: Json = None
        ) -> Json:
            """Unescaped, these would be folded as line breaks."""
            style = '"' if re.search("[\x85\u2028\u2029]", value) else style
            return super().represent_scalar(tag, value, style, anchor)

    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.Representer = Escaping
    writer.version, writer.default_flow_style, writer.width = (1, 1), False, 4096
    writer.representer.sort_base_mapping_type_on_output = False
    writer.representer.ignore_aliases = lambda _: True
    writer.dump(value, stream)
    body = stream.getvalue().removeprefix("%YAML 1.1\n---").lstrip()
    return f"# Generated by git-ledger. An edit here changes no fact.\n{body}"
