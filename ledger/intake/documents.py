"""Reading a file of JSON or YAML values, whichever it holds."""

from collections.abc import Callable, Iterator

from ledger.core import names
from ledger.core.errors import BadInput
from ledger.core.values import Json
from ledger.intake import json_text
from ledger.intake.source import Located, opened
from ledger.model import schemas


def read(path: str, schema_for: Callable[[Json], Json] = lambda _: {}) -> Iterator[Located]:
    """Each value at the top of a file. `schema_for` a YAML value says where it must stay text."""
    with opened(path) as source:
        yaml_by_name = path.lower().endswith((".yaml", ".yml"))
        json_by_name = path.lower().endswith((".json", ".jsonl", ".ndjson"))
        if json_by_name or (not yaml_by_name and source.first_character() in "{["):
            for line, value in json_text.values(source):
                yield Located(f"{source.name}:{line}", value)
            return
        from ledger.intake import yaml_text

        for line, untyped in yaml_text.values(source):
            try:
                value = yaml_text.typed(untyped, schema_for(untyped))
            except (ValueError, RecursionError) as error:
                raise source.error(line, str(error)) from None
            yield Located(f"{source.name}:{line}", value)


def read_one(path: str, schema: Json) -> Json:
    found = read(path, lambda _: schema)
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
