"""The JSON Schemas in `schemas/`, and plain words for a value that fails one.

jsonschema is the authority and explains every failure. It takes as long to import as the rest of
a write, so `compiled` gets to accept first. That knows only the keywords of our own schemas, and
says False whenever it is not sure. By a property test, it accepts nothing that jsonschema refuses.
"""

import json
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from ledger.kernel import shipped
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import did_you_mean
from ledger.kernel.state import State
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import Json, JsonObject

if TYPE_CHECKING:
    from jsonschema import ValidationError

import re

from ledger.kernel.values import same

_SINCE = "x-since-revision"
"""Marks a kind, a property or an alternative that an earlier revision must not accept."""


@cache
def names() -> tuple[str, ...]:
    files = os.listdir(shipped.folder("schemas"))
    return tuple(sorted(file[:-5] for file in files if file.endswith(".json")))


@cache
def kinds(revision: int = REVISION) -> tuple[str, ...]:
    every = (name for name in names() if "." in name and not name.startswith("view."))
    return tuple(name for name in every if revision >= REVISION or since(name) <= revision)


@cache
def since(name: str) -> int:
    """The revision that brought a kind."""
    return int(load(name).get(_SINCE, 1))


def _as_of(part: Json, revision: int) -> Json:
    """A schema without the properties and alternatives that later revisions brought."""

    def is_known(item: Json) -> bool:
        return not isinstance(item, dict) or item.get(_SINCE, 1) <= revision

    if isinstance(part, dict):
        return {key: _as_of(item, revision) for key, item in part.items() if is_known(item)}
    return [_as_of(i, revision) for i in part if is_known(i)] if isinstance(part, list) else part


@cache
def load(name: str) -> JsonObject:
    """A schema by name. That of a kind describes its `data`."""
    with open(os.path.join(shipped.folder("schemas"), f"{name}.json"), "rb") as file:
        return dict(json.load(file))


def whole_intent(kind: str) -> JsonObject:
    """The schema of an intent of `kind`, envelope and all."""
    envelope, data = load("intent"), dict(load(kind))
    heading = {key: data.pop(key) for key in ("$schema", "title", "description")}
    properties = envelope["properties"] | {"kind": {"const": kind}, "data": data}
    required = envelope["required"] + (["data"] if data.get("required") else [])
    return envelope | heading | {"properties": properties, "required": required}


@cache
def quick_check(name: str, revision: int = REVISION) -> Callable[[Json], bool]:
    return compiled(_at(name, revision))


def _at(name: str, revision: int) -> Json:
    return load(name) if revision >= REVISION else _as_of(load(name), revision)


def problem(name: str, value: Json, label: str, revision: int = REVISION) -> str | None:
    """Why `value`, called `label`, fails the shipped schema `name` as `revision` has it."""
    if quick_check(name, revision)(value):
        return None
    return explain(_at(name, revision), value, label)


def checker(schema: JsonObject) -> Callable[[Json, str], str | None]:
    """As `problem`, for a schema of our own code and a value that may be any Python object."""
    is_valid = compiled(schema)
    return lambda value, label: None if is_valid(value) else explain(schema, value, label)


def explain(schema: Json, value: Json, label: str) -> str | None:
    """Why `value` fails any schema. Nothing is fetched: a remote `$ref` is a failure."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        errors = list(validator.iter_errors(value))
    except (Unresolvable, RecursionError):
        return f"{label} cannot be checked: its schema has a $ref that leads nowhere"
    # A misspelt field also shows as a missing one, and only the former has a useful suggestion.
    unknown = [error for error in errors if error.validator == "additionalProperties"]
    error = best_match(unknown or errors)
    return None if error is None else _in_words(error, label)


def _in_words(error: "ValidationError", label: str) -> str:
    place = one_line(".".join([label, *map(str, error.absolute_path)]), 120)
    if error.validator == "additionalProperties" and isinstance(error.schema, dict):
        known = list(error.schema.get("properties", ()))
        extra = [field for field in dict(error.instance) if field not in known]  # type: ignore[arg-type]
        takes = f"it takes {', '.join(known)}" if known else "it takes none"
        return f"{place} has no field {shown(extra[0])}{did_you_mean(extra[0], known)}; {takes}"
    return f"{place}: {one_line(error.message, 300)}"


def flaw_in(schema: Json) -> str | None:
    """Why a user's own schema cannot be used."""
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return one_line(error.message, 300)
    except (TypeError, AttributeError):
        return "its $schema is not a URI"
    return "a $ref may only point within the schema (#/…)" if _refers_out(schema) else None


def _refers_out(part: Json) -> bool:
    if isinstance(part, dict):
        target = part.get("$ref")
        outward = isinstance(target, str) and not target.startswith("#")
        return outward or any(map(_refers_out, part.values()))
    return isinstance(part, list) and any(map(_refers_out, part))


Test = Callable[[Json], bool]
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
_NOTES = ("$schema", "title", "description", "default", "format", "x-since-revision", "type")
_OF_OBJECTS = ("properties", "additionalProperties")


def compiled(schema: Json) -> Test:
    if isinstance(schema, bool):
        return lambda _: schema
    named = schema.get("type", _TYPES)
    tests: dict[type, list[Test]] = {
        each: [] for name in ([named] if isinstance(named, str) else named) for each in _TYPES[name]
    }
    for keyword in schema.keys() - {*_NOTES, *_OF_OBJECTS}:
        applies_to, test = _keyword(keyword, schema[keyword])
        for type_ in _TYPES[applies_to] if applies_to else tests:
            tests.get(type_, []).append(test)
    if dict in tests and not schema.keys().isdisjoint(_OF_OBJECTS):
        tests[dict].append(_properties(schema))

    def accepts(value: Json) -> bool:
        if (wanted := tests.get(type(value))) is None:
            return False
        for test in wanted:  # noqa: SIM110 (a generator would double the time)
            if not test(value):
                return False
        return True

    return accepts


def _properties(schema: JsonObject) -> Test:
    """Each is compiled when it is first met, since a write sets few of them."""
    declared, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    known: dict[str, Test] = {}
    other = compiled(others)

    def accepts(value: JsonObject) -> bool:
        for name, item in value.items():
            if name not in known and name in declared:
                known[name] = compiled(declared[name])
            if not known.get(name, other)(item):
                return False
        return True

    return accepts


def _keyword(keyword: str, given: Json) -> tuple[str | None, Test]:
    """The type of value that a keyword is about, if only one, and its test."""
    if keyword in ("items", "propertyNames"):
        each = compiled(given)
        return "array" if keyword == "items" else "object", lambda value: all(map(each, value))
    if keyword == "anyOf":
        options = list(map(compiled, given))
        return None, lambda value: any(accepts(value) for accepts in options)
    simple: dict[str, tuple[str | None, Test]] = {
        "required": ("object", lambda value: all(map(value.__contains__, given))),
        "dependentRequired": (
            "object",
            lambda value: all(n in value for key in given if key in value for n in given[key]),
        ),
        "maxProperties": ("object", lambda value: len(value) <= given),
        "minItems": ("array", lambda value: len(value) >= given),
        "maxItems": ("array", lambda value: len(value) <= given),
        "minLength": ("string", lambda value: len(value) >= given),
        "maxLength": ("string", lambda value: len(value) <= given),
        "pattern": ("string", lambda value: bool(re.search(given, value))),
        "minimum": ("number", lambda value: value >= given),
        "maximum": ("number", lambda value: value <= given),
        "exclusiveMinimum": ("number", lambda value: value > given),
        "const": (None, lambda value: same(value, given)),
        "enum": (None, lambda value: any(same(value, each) for each in given)),
    }
    return simple.get(keyword, (None, lambda _: False))


def allows(state: State, kind: str, field: str) -> bool:
    """Whether this ledger's revision has `field` in the data of `kind`."""
    return bool(load(kind)["properties"][field].get(_SINCE, 1) <= state.head.v)
