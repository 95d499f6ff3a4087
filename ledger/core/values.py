"""JSON values: one encoding, and an equality that tells 1 from true."""

import json
from typing import Any, NoReturn

Json = Any
JsonObject = dict[str, Any]


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


encode = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), allow_nan=False, check_circular=False
).encode
decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def same(one: Json, other: Json) -> bool:
    """Whether two values are the same JSON. Python's `==` also equates 1, 1.0 and True."""
    if isinstance(one, dict):
        return (
            isinstance(other, dict)
            and one.keys() == other.keys()
            and all(same(value, other[key]) for key, value in one.items())
        )
    if isinstance(one, list):
        return isinstance(other, list) and len(one) == len(other) and all(map(same, one, other))
    return type(one) is type(other) and bool(one == other)


def present(**fields: Json) -> JsonObject:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}
