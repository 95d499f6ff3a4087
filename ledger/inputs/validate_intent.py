"""Validate a user's request and build an intent from it. What fails here is never logged."""

import os
import time
from collections.abc import Callable, Sequence

from ledger.inputs import secrets
from ledger.kernel import limits, moments, names
from ledger.kernel.errors import BadInput, did_you_mean
from ledger.kernel.intent import Intent
from ledger.kernel.text import Words, shown
from ledger.kernel.values import Json, JsonObject, encode

FIELDS = Intent._fields[: Intent._fields.index("signature")]
"""What a user may give. The rest is filled in on the way to the writer."""
_NESTING = (dict, list, tuple)
_ONLY_TEXT = frozenset([str])


def new_id() -> str:
    """Make an intent id. It starts with the time, so that the index of ids grows at its end."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


class IntentValidator:
    def __init__(self, actor: Callable[[], str], machine: str, allowed: Sequence[str]) -> None:
        self._actor = actor
        self._machine = machine
        self.allowed = allowed
        """Patterns for what looks like a secret and is none."""
        self.id_ending = ""
        """What the ids that it fills in end with."""
        self.checks: list[Callable[[Intent], None]] = []
        """More checks, which raise."""

    def admit(self, request: Json, *, own: bool = False) -> Intent:
        """Validate `request`. `own` allows the kinds that only the ledger's commands may write."""
        if not isinstance(request, dict):
            raise BadInput("an intent is an object with a kind and a subject")
        check_content(request, self.allowed)
        fields = _known_fields(request)
        kind = names.name(_text(fields, "kind"), "kind")
        if kind.startswith("ledger.") and not own:
            raise BadInput(f"{kind} is written by the ledger's own commands, and by nothing else")
        actor = names.name(_text(fields, "actor"), "actor") if "actor" in fields else self._actor()
        intent = Intent(
            id=checked_id(fields["id"]) if "id" in fields else new_id() + self.id_ending,
            kind=kind,
            actor=actor,
            machine=self._machine,
            subject=names.subject(_text(fields, "subject")),
            data=fields.get("data", {}),
            expect=_expect(fields.get("expect")),
            why=_text(fields, "why") or None if "why" in fields else None,
            key=_key(fields),
            cites=_cites(fields["cites"]) or None if "cites" in fields else None,
            minor=_flag(fields, "minor"),
            origin=_origin(fields["origin"], self._actor()) if "origin" in fields else None,
        )
        secrets.refuse_named(intent, self.allowed)
        for check in self.checks:
            check(intent)
        return intent


def check_ahead(request: JsonObject, allowed: Sequence[str]) -> None:
    """Refuse what `admit` would, for a caller that can go on without this one request."""
    IntentValidator(lambda: "nobody", "", allowed).admit(request)


def check_content(
    request: JsonObject, allowed: Sequence[str], *, slack_bytes: int = 0, delivered: bool = False
) -> None:
    """Refuse an intent that is too large, too deeply nested, or holds a secret.

    `slack_bytes` allows for the fields that were filled in after it was first validated.
    """
    try:
        text = encode(request)
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("the intent holds text that is not valid Unicode; send UTF-8") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"the intent is not JSON: {error}") from None
    if size > limits.INTENT_BYTES + slack_bytes:
        raise BadInput(
            Words(
                "the intent is {size:,} bytes, over the limit of {most} KiB; keep long text as a "
                "record (ledger record add FILE)",
                size=size,
                most=limits.INTENT_BYTES // 1024,
            )
        )
    _check_shape(request, 1)
    if request.get("kind") == "policy.set" and isinstance(data := request.get("data"), dict):
        text = encode(request | {"data": data | {"secrets": None}})  # It may name what it allows.
    secrets.refuse_in_intent(text, allowed, delivered=delivered)


def _check_shape(value: Json, level: int) -> None:
    if level > limits.INTENT_LEVELS:
        raise BadInput(f"the intent is nested deeper than {limits.INTENT_LEVELS} levels")
    if isinstance(value, dict):
        if not _ONLY_TEXT.issuperset(map(type, value)):
            raise BadInput("the intent is not JSON: every key must be a string")
        value = value.values()
    for item in value:
        if type(item) is not str and isinstance(item, _NESTING):
            if isinstance(item, tuple):
                raise BadInput("the intent is not JSON: give a list, not a tuple")
            _check_shape(item, level + 1)


def _known_fields(request: JsonObject) -> JsonObject:
    fields = {key.casefold(): value for key, value in request.items()}
    if len(fields) < len(request):
        raise BadInput("a field of the intent appears twice, in different letter case")
    for field in fields:
        if field not in FIELDS:
            raise BadInput(
                f"an intent has no field {shown(field)}{did_you_mean(field, FIELDS)}; "
                "what a kind takes goes under data"
            )
    return {field: value for field, value in fields.items() if value is not None}


def _text(fields: JsonObject, field: str) -> str:
    if field not in fields:
        raise BadInput(f"the intent has no {field}")
    if not isinstance(value := fields[field], str):
        raise BadInput(f"{field} must be a string, not {shown(value)}")
    return value


def _flag(fields: JsonObject, field: str) -> bool | None:
    if not isinstance(value := fields.get(field, False), bool):
        raise BadInput(f"{field} must be true or false, not {shown(value)}")
    return value or None


def checked_id(value: Json) -> str:
    plain = isinstance(value, str) and value.isascii() and value.isprintable() and " " not in value
    if not (plain and 0 < len(value) <= 128):
        raise BadInput(f"the id {shown(value)} must be 1 to 128 ASCII characters, without spaces")
    return str(value)


def _key(fields: JsonObject) -> str | None:
    key = _text(fields, "key") if "key" in fields else None
    if key is not None and not 0 < len(key) <= 256:
        raise BadInput("key must be 1 to 256 characters")
    return key


def version(value: Json) -> int | None:
    """A version as a number or as typed digits. None for anything else."""
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 16:
        return int(value)
    return value if type(value) is int and 0 <= value < 2**53 else None


def _expect(value: Json) -> Json:
    if isinstance(value, str) and value.strip().casefold() == "any":
        return "any"
    if value is not None and version(value) is None:
        raise BadInput(f'expect must be a version, 0 or "any", not {shown(value)}')
    return version(value)


def _cites(cites: Json) -> dict[str, int]:
    items = cites.items() if isinstance(cites, dict) else [("", None)]
    seen = {subject: number for subject, value in items if (number := version(value)) is not None}
    if len(seen) < len(items):
        raise BadInput(f'cites must look like {{"goal/launch": 3}}, not {shown(cites)}')
    return {names.subject(subject): number for subject, number in seen.items()}


def _origin(origin: Json, importer: str) -> JsonObject:
    if not (isinstance(origin, dict) and isinstance(origin.get("source"), str)):
        raise BadInput("origin must be an object with a source")
    if origin.get("at") is None or moments.is_stamp(origin["at"]):
        return origin | {"by": importer}
    try:
        at = moments.zoned(origin["at"])
    except (ValueError, AttributeError, OverflowError):
        raise BadInput("origin.at must be an ISO 8601 time with a zone") from None
    return origin | {"at": at, "by": importer}
