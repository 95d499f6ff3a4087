"""`query`: a user's SQL over views of the index. It cannot write, attach, or run for ever."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ledger.kernel.errors import BadInput, did_you_mean
from ledger.kernel.text import one_line, shown, table
from ledger.kernel.values import Json
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import (
    FRESH,
    SECONDS,
    argument,
    option,
)
from ledger.service.table import operation
from ledger.storage.index.reader import Reader

MOST_ROWS = 200_000
MOST_BYTES = 64 * 2**20
_VALUE_BYTES = 4 * 2**20
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_TYPES = {
    "tasks": ("task", "title status owner goal priority after proven next evidence reviewer meta"),
    "goals": ("goal", "title status criteria outcome meta"),
    "seats": ("seat", "machine retired meta"),
    "facts": ("fact", "value valid_from retired"),
    "decisions": ("decision", "chose rejected reason by retired"),
    "feedback": ("feedback", "about seq seat severity text mode by retired"),
}


class Rows(NamedTuple):
    columns: list[str]
    rows: list[list[Json]]


def _select(state: Reader, sql: str, seconds: float) -> Rows:
    with closing(_connect(state)) as db:
        names = _views(db)
        deadline = time.monotonic() + seconds
        db.set_progress_handler(lambda: time.monotonic() > deadline, 100)
        db.set_authorizer(_authorize)
        try:
            cursor = db.execute(sql.lstrip("\ufeff"))
            if cursor.description is None:
                raise BadInput("there is no SELECT to run. `ledger query` alone lists the views.")
            return Rows(_distinct([each[0] for each in cursor.description]), list(_rows(cursor)))
        except (sqlite3.Error, ValueError, MemoryError) as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                raise
            if str(error) == "interrupted" and time.monotonic() < deadline:
                raise KeyboardInterrupt from None  # SQLite swallows what its handler raises.
            raise BadInput(_explained(error, seconds, names), code="bad-query") from None


def catalogue(state: Reader) -> dict[str, list[str]]:
    with closing(_connect(state)) as db:
        return _views(db)


def _views(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Return each view's columns.

    This also sets `json_each` up, which the authorizer would refuse.
    """
    db.execute("SELECT 1 FROM json_tree('[]')")
    return {
        name: [each[0] for each in db.execute(f"SELECT * FROM {name} LIMIT 0").description]
        for (name,) in db.execute("SELECT name FROM temp.sqlite_master").fetchall()
    }


def _connect(state: Reader) -> sqlite3.Connection:
    """Open a separate, read-only connection to the index."""
    if file := state.db.execute("PRAGMA database_list").fetchone()[2]:
        db = sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True, isolation_level=None)
    else:  # On a read-only disk the index has no file.
        db = sqlite3.connect("", isolation_level=None)
        state.db.backup(db)
    db.text_factory = lambda text: text.decode(errors="replace")
    db.executescript(Path(__file__).with_name("views.sql").read_text())
    for view, (type_, fields) in _TYPES.items():
        columns = ", ".join(f"json_extract(fields, '$.{f}') AS \"{f}\"" for f in fields.split())
        db.execute(
            f"CREATE TEMP VIEW {view} AS SELECT name, version, {columns} FROM temp.subjects"
            f" WHERE subject > '{type_}/' AND subject < '{type_}0'"
        )
    db.execute("PRAGMA query_only = ON")
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_BYTES)
    db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 100)
    return db


def _authorize(action: int, _table: str | None, name: str | None, *_where: str | None) -> int:
    is_function = action == sqlite3.SQLITE_FUNCTION
    harmless = is_function and name not in ("load_extension", "fts3_tokenizer")
    return sqlite3.SQLITE_OK if harmless or action in _READING else sqlite3.SQLITE_DENY


def _rows(cursor: sqlite3.Cursor) -> Iterator[list[Json]]:
    size = 0
    for count, row in enumerate(cursor, 1):
        size += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if count > MOST_ROWS or size > MOST_BYTES:
            raise BadInput(
                f"the answer is over the limit of {MOST_ROWS:,} rows or {MOST_BYTES >> 20} MiB. "
                "Add a LIMIT, or select fewer columns.",
                code="bad-query",
            )
        yield [_as_json(value) for value in row]


def _as_json(value: object) -> Json:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _distinct(columns: list[str]) -> list[str]:
    """Make column names unique, since they become the keys of an object."""
    return [f"{name}:{n}" if name in columns[:n] else name for n, name in enumerate(columns)]


def _explained(error: Exception, seconds: float, names: dict[str, list[str]]) -> str:
    said = one_line(str(error).rstrip("."), 200)
    if said == "interrupted":
        return f"the query was stopped after {seconds:g} s. Narrow it, or raise --timeout."
    if "authoriz" in said or "because it is a view" in said:
        return "a query can only read: give one SELECT. The ledger changes by intents alone."
    missing = said.rpartition(": ")[2]
    if said.startswith("no such table"):
        said += did_you_mean(missing, names)
    elif said.startswith("no such column"):
        said += did_you_mean(missing, {column for each in names.values() for column in each})
    return f"{said}. `ledger query` alone lists the views and their columns."


@operation(
    argument("[SQL]", dest="statement"),
    option("--timeout SECONDS", "Stop after this long. Default: 10.", SECONDS, default=10),
    FRESH,
)
def query(client: Client, statement: str | None, timeout: float) -> Answer:
    """Run one read-only SELECT. Without SQL, list the views and their columns.

    $ ledger query "SELECT actor, count(*) AS entries FROM entries GROUP BY actor"
    """
    if statement is None:
        views = client.read(catalogue)
        return Answer(
            [{"view": name, "columns": columns} for name, columns in views.items()],
            table((), ((name, ", ".join(columns)) for name, columns in views.items())),
        )
    columns, rows = client.read(lambda state: _select(state, statement, timeout))
    cells = ([None if value is None else shown(value, 200) for value in row] for row in rows)
    return Answer(
        (dict(zip(columns, row, strict=True)) for row in rows),
        lambda: table([shown(name) for name in columns], cells),
    )
