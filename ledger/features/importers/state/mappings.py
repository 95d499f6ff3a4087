"""The mapping file, in which a user says what a state file's keys and words mean."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from ledger.features.importers.state import dates
from ledger.features.importers.state import vocabulary as words
from ledger.features.importers.state.vocabulary import META
from ledger.features.plan import model as plan_model
from ledger.inputs import documents
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.model import schemas
from ledger.kernel.text import one_line
from ledger.kernel.values import Json, JsonObject

_TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
_ALL_FIELDS = sorted({META, *(field for fields in words.FIELDS.values() for field in fields)})
_SETTINGS = {
    "holds": {"enum": list(words.KINDS)},
    "rows": {"type": "array", "items": {"type": "string"}},
    "fields": {"type": "object", "additionalProperties": {"enum": _ALL_FIELDS}},
    "statuses": {
        "type": "object",
        "additionalProperties": {
            "enum": [*plan_model.STATUSES, plan_model.GOAL_OPEN, plan_model.GOAL_CLOSED]
        },
    },
    "priorities": {"type": "object", "additionalProperties": {"type": "integer"}},
    "defaults": _TEXTS | {"propertyNames": {"enum": _ALL_FIELDS}},
    "dates": {"enum": list(dates.ORDERS)},
}
_MAPPING = {
    "type": "object",
    "additionalProperties": {
        "type": "object",
        "properties": _SETTINGS,
        "additionalProperties": False,
    },
}
_OURS = {
    words.plain(word): word
    for word in (
        *_SETTINGS,
        *words.KINDS,
        *_ALL_FIELDS,
        *plan_model.STATUSES,
        plan_model.GOAL_OPEN,
        plan_model.GOAL_CLOSED,
    )
}


def read(path: str) -> JsonObject:
    mapping = documents.read_one(path, _MAPPING)
    if isinstance(mapping, dict):
        mapping = {pattern: _normalized(settings) for pattern, settings in mapping.items()}
    if problem := schemas.explain(_MAPPING, mapping, "the mapping"):
        raise BadInput(f"{one_line(path)}: {problem}. Its keys are file names, or patterns.")
    return dict(mapping)


def _normalized(settings: Json) -> Json:
    """Normalize the case and width of our own words in a mapping.

    The state file's words stay as typed.
    """
    if not isinstance(settings, dict):
        return settings
    found = {_ours(name): value for name, value in settings.items()}
    for name, value in found.items():
        if name == "holds":
            found[name] = _ours(value)
        elif name in ("fields", "statuses") and isinstance(value, dict):
            found[name] = {theirs: _ours(word) for theirs, word in value.items()}
        elif name == "defaults" and isinstance(value, dict):
            found[name] = {_ours(field): given for field, given in value.items()}
    return found


def _ours(word: Json) -> Json:
    return _OURS.get(words.plain(word), word) if isinstance(word, str) else word


def settings_for(path: str, mapping: JsonObject) -> JsonObject:
    """Merge the settings of every pattern that matches the end of `path`. Later ones win."""
    whole = names.fold(os.path.abspath(path))
    return merged(
        settings
        for pattern, settings in mapping.items()
        if pattern == path or fnmatchcase(whole, "*/" + names.fold(pattern).lstrip("/"))
    )


def merged(several: Iterable[JsonObject]) -> JsonObject:
    found: JsonObject = {}
    for name, value in (pair for settings in several for pair in settings.items()):
        found[name] = found.get(name, {}) | value if isinstance(value, dict) else value
    return found
