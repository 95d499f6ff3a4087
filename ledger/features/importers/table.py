"""One table of a SQLite database, such as an inbox, and the map from its rows to intents.

The database is only ever read.
"""

import math
import os
import re
import sqlite3
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from ledger.features.importers import rows
from ledger.features.importers.rows import Row, reading, stable_id
from ledger.inputs import documents, json_text, secrets
from ledger.kernel import limits
from ledger.kernel.errors import BadInput, did_you_mean
from ledger.kernel.model import schemas
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject, encode, present
from ledger.service.client import Client

_TEXT = {"type": "string", "minLength": 1}
_STEP = {"kind": _TEXT, "actor": _TEXT, "why": _TEXT, "at": _TEXT, "data": {"type": "object"}}
_STEP |= {"when": {"type": "object", "minProperties": 1}, "expect": {"const": "any"}}
_CLOSED = {"type": "object", "additionalProperties": False}
_LATER = _CLOSED | {"properties": _STEP, "required": ["kind"]}
_TABLE = dict.fromkeys(("table", "id", "name", "zone"), _TEXT)
_MAP = _CLOSED | {
    "properties": _TABLE | _STEP | {"then": {"type": "array", "items": _LATER}},
    "required": ["table", "kind"],
}
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class TableMap(NamedTuple):
    path: str
    table: str
    id_column: str | None
    name: str | None
    zone: str | None
    subject_type: str
    steps: list[JsonObject]

    @classmethod
    def read(cls, path: str, copy: IO[bytes]) -> "TableMap":
        given = _normalized(documents.read_one(path, _MAP, copy))
        if problem := schemas.explain(_MAP, given, "the map"):
            hint = '`ledger import sqlite --help` shows one. In YAML, quote a "{column}".'
            raise BadInput(f"{one_line(path)}: {problem}. {hint}")
        steps = [{k: v for k, v in given.items() if k in _STEP}, *given.get("then", ())]
        if bare := next(_unquoted([step.get("data") for step in steps]), None):
            raise BadInput(f'{one_line(path)}: in YAML, quote a column: "{{{shown(bare)}}}"')
        types = {_subject_type(path, step) for step in steps}
        if len(types) > 1:
            raise BadInput(f"{one_line(path)}: its kinds must all act on one type of subject.")
        zone = given.get("zone")
        if zone and not re.fullmatch(rf"{rows.LOCAL}|UTC|Z|[+-][01]\d:?[0-5]\d", zone, re.I):
            raise BadInput(f"{one_line(path)}: zone is UTC, {rows.LOCAL} or such as '+08:00'.")
        about = (given["table"], given.get("id"), given.get("name"), zone and zone.lower())
        return cls(path, *about, types.pop(), steps)

    def columns_used(self, columns: Sequence[str]) -> set[str]:
        """Return the columns that the map uses. Raises BadInput if the table lacks one."""
        named = {*_placeholders([self.name, self.steps]), self.id_column or "rowid"}
        named |= {column for step in self.steps for column in step.get("when", ())}
        for column in sorted(named - {"rowid"}):
            if column.lower() not in columns:
                raise BadInput(
                    f"{one_line(self.path)}: {shown(self.table)} has no column {shown(column)}"
                    f"{did_you_mean(column, columns)}. It has: {one_line(', '.join(columns))}"
                )
        return {column.lower() for column in named}


def _normalized(step: Json) -> Json:
    """Lower the case of a map's keys and kinds.

    Of two keys that differ only in case, the last wins.
    """
    if not isinstance(step, dict):
        return step
    found = {key.strip().lower(): value for key, value in step.items()}
    if isinstance(found.get("kind"), str):
        found["kind"] = found["kind"].strip().lower()
    if isinstance(found.get("then"), list):
        found["then"] = list(map(_normalized, found["then"]))
    return found


def _subject_type(path: str, step: JsonObject) -> str:
    """Check a step and return its subject type.

    A step that fits no row is reported once, for the map.
    """
    kind, found = step["kind"], kind_named(step["kind"])
    if found is None:
        known = did_you_mean(kind, schemas.kinds())
        raise BadInput(f"{one_line(path)}: there is no kind {shown(kind)}{known}.")
    schema = schemas.load(kind)
    fields = dict.fromkeys(schema["properties"], True)
    outline = _CLOSED | {"properties": fields, "required": schema.get("required", [])}
    whole_row = kind == "fact.set" and "data" not in step
    if not whole_row and (problem := schemas.explain(outline, step.get("data", {}), "data")):
        raise BadInput(f"{one_line(path)}: for {kind}, {problem}.")
    return found.subject_type


def _unquoted(template: Json) -> Iterator[str]:
    """Find placeholders that lack their quotes.

    YAML reads a bare {column} as a mapping with one key and no value.
    """
    if isinstance(template, dict) and list(template.values()) == [None]:
        yield from template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _unquoted(item)


def _placeholders(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield from _PLACEHOLDER.findall(template)
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _placeholders(item)


def applies(step: JsonObject, row: JsonObject) -> bool:
    """Whether a row meets a step's `when`.

    `true` stands for any value but null, 0 and empty text, and `false` for those.
    """
    return all(
        any(_matches(row[column.lower()], each) for each in _listed(wanted))
        for column, wanted in step.get("when", {}).items()
    )


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _matches(value: Json, wanted: Json) -> bool:
    if isinstance(wanted, bool):
        return (str(value or 0).strip().lower() not in ("0", "", "false")) == wanted
    return str(value).strip().casefold() == str(wanted).casefold()


def filled(template: Json, row: JsonObject) -> Json:
    """Fill a template from a row. A placeholder that stands alone keeps its column's type."""
    if isinstance(template, str):
        if column := _alone(template):
            return row[column]
        return _PLACEHOLDER.sub(lambda found: _as_text(row[found[1].lower()]), template)
    if isinstance(template, dict):
        return present(**{key: filled(item, row) for key, item in template.items()})
    return [filled(item, row) for item in template] if isinstance(template, list) else template


@cache
def _alone(template: str) -> str | None:
    found = _PLACEHOLDER.fullmatch(template)
    return found[1].lower() if found else None


def _as_text(value: Json) -> str:
    return "" if value is None else value if isinstance(value, str) else encode(value)


def data_of(step: JsonObject, row: JsonObject) -> JsonObject:
    """Build a step's data from a row.

    SQLite's types are loose, so each value is given the one that its kind asks for.
    """
    known = schemas.load(step["kind"])["properties"]
    data: JsonObject = filled(step.get("data", {}), row)
    for field, value in data.items():
        types = known.get(field, {}).get("type", ())
        if "string" in types:
            data[field] = _as_text(value)
        elif types and isinstance(value, str):
            try:
                data[field] = json_text.parse(value, field)
            except BadInput:
                raise ValueError(f"its {field} is {shown(value)}, which is not JSON") from None
    return data


_ROW_BYTES = limits.INTENT_BYTES - 4096


class Table:
    def __init__(
        self, client: Client, path: str, mapped: TableMap, rows_read: IO[bytes], encoding: str
    ) -> None:
        """Each row that is imported is written to `rows_read`, to be kept as the source."""
        self._client, self._path, self._map, self._rows_read = client, path, mapped, rows_read
        self._allowed = client.allowed_secrets
        self._encoding = encoding
        self._used: set[str] = set()

    def rows(self) -> Iterator[Row]:
        label = f"{one_line(self._path)}: {one_line(self._map.table)}"
        for key, row in self._read():
            place = f"{label} row {shown(key)}"
            with reading(place):
                yield self._row(place, key, row)

    def _read(self) -> Iterator[tuple[Json, JsonObject]]:
        if not os.path.isfile(self._path):
            raise BadInput(f"cannot read {one_line(self._path)}: there is no such file")
        address = Path(self._path).resolve().as_uri() + "?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=10)) as database:
                database.text_factory = self._text
                yield from self._select(database)
        except (sqlite3.Error, UnicodeDecodeError) as error:  # The latter: a damaged schema.
            hint = " Name its id column in the map: id: COLUMN" if "rowid" in str(error) else ""
            raise BadInput(
                f"cannot read {one_line(self._path)}: {error}. Nothing was written.{hint}"
            ) from None

    def _text(self, stored: bytes) -> str | bytes:
        try:
            return stored.decode(self._encoding)
        except UnicodeError:
            self._client.notice_once(
                f"some text is not {self._encoding.upper()}, and is kept as base64. "
                "To say how it was saved, add an option such as --encoding gbk"
            )
            return stored

    def _select(self, database: sqlite3.Connection) -> Iterator[tuple[Json, JsonObject]]:
        listing = "SELECT lower(name) FROM sqlite_master WHERE type IN ('table', 'view')"
        tables = [name for (name,) in database.execute(listing)]
        if self._map.table.lower() not in map(str.lower, tables):
            raise BadInput(
                f"{one_line(self._path)} has no table {shown(self._map.table)}"
                f"{did_you_mean(self._map.table, tables)}. It has: {one_line(', '.join(tables))}"
            )
        table = _quoted(self._map.table)
        described = database.execute(f"SELECT * FROM {table} LIMIT 0").description
        columns = [column[0].lower() for column in described]
        self._used = self._map.columns_used(columns)
        key = _quoted(self._map.id_column) if self._map.id_column else "rowid"
        # A copy, so that the database's owner is locked out for moments and not for the import.
        database.execute(f"CREATE TEMP TABLE taken AS SELECT {key}, * FROM main.{table} ORDER BY 1")
        for key_value, *values in database.execute("SELECT * FROM temp.taken"):
            if key_value is None:
                raise BadInput(f"a row of {shown(self._map.table)} has no id. Set id: in the map.")
            yield _json(key_value), dict(zip(columns, map(_json, values), strict=True))

    def _row(self, place: str, key: Json, row: JsonObject) -> Row:
        steps, cells_ = self._map.steps, {"rowid": key} | row
        if not applies(steps[0], cells_):
            return Row(place, skipped="the map's `when` leaves it out")
        first = self._request(steps[0], cells_, row)
        # Content counts too: seven machines' inboxes all have a row 1, and SQLite reuses ids.
        identity = stable_id(self._map.table.lower(), key, first)
        later = [(n, s) for n, s in enumerate(steps[1:], 1) if applies(s, cells_)]
        ids = [identity, *(stable_id(identity, step["kind"], n) for n, step in later)]
        new = [self._is_new(intent_id) for intent_id in ids]
        if not any(new):
            return Row(place, there=True)
        line = encode(row)
        requests = [first, *(self._request(step, cells_, row) for _, step in later)]
        if problem := self._skip_reason(line, requests):
            return Row(place, skipped=problem)
        self._rows_read.write(line.encode() + b"\n")
        name = filled(self._map.name, cells_) or (
            f"{rows.nearest_name(f'{self._map.table}-{key}')[:30]}-{identity[:8]}"
        )
        subject = f"{self._map.subject_type}/{rows.name(name)}"
        origin = {"source": "sqlite", "id": f"{self._map.table}/{key}"}
        for request, intent_id in zip(requests, ids, strict=True):
            request |= {"id": intent_id, "subject": subject, "origin": origin | request["origin"]}
        if "data" in steps[0] or first["kind"] != "fact.set":
            _keep_the_rest(first, {c: v for c, v in row.items() if c not in self._used})
        return Row(place, [request for request, fresh in zip(requests, new, strict=True) if fresh])

    def _is_new(self, intent_id: str) -> bool:
        entry = self._client.replica.read(lambda state: state.entry_by_id(intent_id))
        return entry is None or not entry.receipt.accepted

    def _request(self, step: JsonObject, cells_: JsonObject, row: JsonObject) -> JsonObject:
        actor, why, at = (filled(step.get(f), cells_) for f in ("actor", "why", "at"))
        whole = step["kind"] == "fact.set" and "data" not in step
        return present(
            kind=step["kind"],
            data={"value": row} if whole else data_of(step, cells_),
            actor=rows.name(actor) if actor else None,
            why=str(why) if why else None,
            expect=step.get("expect"),
            origin={"at": rows.moment(at, "its time", self._map.zone)} if at else {},
        )

    def _skip_reason(self, line: str, requests: list[JsonObject]) -> str | None:
        """Return why a row must be skipped, if so.

        One bad row must not block a table that keeps growing.
        """
        if len(line.encode()) > _ROW_BYTES:
            return f"it is over the limit of {limits.INTENT_BYTES // 1024} KiB"
        if found := secrets.find(line, self._allowed):
            return f"it holds what looks like {found[0].name}"
        problems = (schemas.problem(each["kind"], each["data"], "data") for each in requests)
        return next(filter(None, problems), None)


def _keep_the_rest(request: JsonObject, rest: JsonObject) -> None:
    """Keep unmapped columns in `meta`, or in that of the origin for a kind that has none."""
    if rest:
        has_meta = "meta" in schemas.load(request["kind"])["properties"]
        holder = request["data" if has_meta else "origin"]
        holder["meta"] = rest | (holder.get("meta") or {})


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def _json(value: Json) -> Json:
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
        return {"base64": b64encode(value).decode()}
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
