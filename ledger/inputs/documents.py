"""Reading a file of JSON or YAML values, whichever it holds."""

from collections.abc import Callable, Iterator
from typing import IO

from ledger.inputs import json_text
from ledger.inputs.source import Located, Source, opened
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.values import Json


def read(
    path: str,
    schema_for: Callable[[Json], Json] = lambda _: {},
    copy: IO[bytes] | None = None,
    encoding: str = "utf-8",
) -> Iterator[Located]:
    """Yield each top-level value of a file. `schema_for(value)` says which YAML words stay text."""
    with opened(path, copy, encoding) as source:
        if is_json(path, source):
            found = json_text.values(source)
        else:
            from ledger.inputs import yaml_text

            found = yaml_text.values(source, schema_for)
        for line, value in found:
            yield Located(f"{source.name}:{line}", value)


def is_json(path: str, source: Source) -> bool:
    """Whether a file is JSON, by its extension or else by its first character."""
    if path.lower().endswith((".json", ".jsonl", ".ndjson")):
        return True
    return not path.lower().endswith((".yaml", ".yml")) and source.first_character() in "{["


def read_one(
    path: str, schema: Json, copy: IO[bytes] | None = None, encoding: str = "utf-8"
) -> Json:
    """Read a file that must hold exactly one value."""
    found = read(path, lambda _: schema, copy, encoding)
    first, second = next(found, None), next(found, None)
    if first is None:
        raise BadInput(f"{path} is empty. An empty mapping is written {{}}.")
    if second:
        raise BadInput(f"{second.place}: the file must hold one mapping, not a list or several")
    return first.value


def intents(path: str) -> Iterator[Located]:
    return read(path, _intent_schema)


def _intent_schema(value: Json) -> Json:
    if not isinstance(value, dict):
        return {}
    spelled = {key.casefold(): key for key in value}
    kind = names.fold(str(value.get(spelled.get("kind"), "")).strip())
    schema = schemas.whole_intent(kind) if kind in schemas.kinds() else schemas.load("intent")
    fields = schema["properties"]
    return {"properties": {key: fields.get(folded) for folded, key in spelled.items()}}
