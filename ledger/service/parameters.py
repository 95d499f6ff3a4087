"""What an operation takes. One declaration gives its JSON Schema and its command-line flags."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ledger.kernel import limits, names
from ledger.kernel.errors import BadInput
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject, present

_YEAR_SECONDS = 365 * 86400


class Type(NamedTuple):
    """The values that a parameter takes."""

    schema: JsonObject
    read: Callable[[Any, str], Json] | None = None
    """Turns a valid value into what `run` gets. It is also given the flag, for its errors."""
    keyed: bool = False
    """Each repeat reads as a key and a value, and `run` gets them as one object."""


def from_json(value: Json, flag: str) -> Json:
    from ledger.inputs import json_text

    return json_text.parse(value, flag) if isinstance(value, str) else value


def _seconds(value: str | float, flag: str) -> float:
    try:
        number = float(value)
    except ValueError:
        from ledger.inputs import times

        try:
            number = times.duration(str(value), f"{flag} value")
        except BadInput as error:
            raise usage(error.message) from None
    if not 0 <= number <= _YEAR_SECONDS:
        raise usage(f"{flag} takes a number of seconds between 0 and a year, not {value}")
    return number


def _duration(value: str | float, flag: str) -> float:
    from ledger.inputs import times

    seconds = times.duration(value, f"{flag} value") if isinstance(value, str) else value
    if not 0 <= seconds <= 10 * _YEAR_SECONDS:
        raise BadInput(f"{flag} takes up to ten years, not {shown(str(value))}")
    return int(seconds) if seconds == int(seconds) else seconds


def _variable(text: str, flag: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadInput(
            f"{shown(name)} is not set in the environment. Give it as {flag} NAME=VALUE."
        )
    return name, value or None


def _web_address(text: str, flag: str) -> str:
    import re

    found = re.fullmatch(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?", text.strip().lower())
    if not found:
        raise usage(f"{flag} takes an address with no path, such as https://mac-1.example.net:8443")
    scheme, host, port = found.groups("")
    return (
        f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"
    )


TEXT = Type({"type": "string"})
FLAG = Type({"type": "boolean"})
ANY = Type({})
LONG_TEXT = Type({"type": "string", "format": "long-text"})
"""On the command line, `-` stands for standard input."""
SEAT_NAME = Type({"type": "string"}, lambda text, _: names.name(names.bare("seat", text), "seat"))
PATH = Type({"type": "string", "format": "path"})
COMMAND = Type({"type": "string", "format": "command"})
"""On the command line, all that follows `--`."""
VARIABLE = Type({"type": "string", "format": "variable"}, _variable, keyed=True)
"""`NAME=VALUE`. The command line completes a bare NAME from its environment."""
JSON = Type({}, from_json)
"""A value, or its JSON text."""
SECONDS = Type({"type": ["number", "string"]}, _seconds)
"""A number of seconds, or a duration such as `2m`."""
DURATION = Type({"type": ["number", "string"]}, _duration)
"""As SECONDS, but text must name its unit."""
WEB_ADDRESS = Type({"type": "string"}, _web_address)
"""As a browser writes an origin."""
POSITION = Type({"type": ["integer", "string"]}, lambda value, _: str(value))
"""A seq or a time."""


def integer(least: int | None = None, most: int | None = None) -> Type:
    return Type(present(type="integer", minimum=least, maximum=most), lambda value, _: int(value))


def choice(values: Iterable[str]) -> Type:
    """Letter case does not count, and a dash may stand for an underscore."""
    return Type({"type": "string", "enum": list(values)})


class Parameter(NamedTuple):
    names: tuple[str, ...]
    """What a caller may call it. The first is the one that is documented."""
    dest: str
    """What `run` calls it."""
    flags: tuple[str, ...]
    metavar: str
    help: str
    type: Type
    positional: bool = False
    required: bool = False
    multiple: bool = False
    default: Json = None
    local: bool = False
    """With it, the operation runs a user's command or changes this machine. MCP leaves it out."""

    @property
    def label(self) -> str:
        return self.flags[0] if self.flags else self.metavar

    @property
    def schema(self) -> JsonObject:
        one = self.type.schema
        many: JsonObject = {
            "type": ["array", "object"] if self.type.keyed else "array",
            "items": one,
        }
        many |= {"minItems": 1} if self.required else {}
        return (many if self.multiple else one) | present(description=self.help or None)

    def plain(self, value: object) -> Json:
        """A Python value as JSON has it. Where a list is taken, one item will do."""
        if self.type.keyed and isinstance(value, Mapping):
            return dict(value)
        if not self.multiple:
            return self._plain_item(value)
        items = value if isinstance(value, list | tuple) else [value]
        return [self._plain_item(item) for item in items]

    def _plain_item(self, value: object) -> Json:
        if isinstance(value, tuple | list) and self.type.schema.get("type") == "array":
            return [self._plain_item(item) for item in value]
        if "enum" in self.type.schema and isinstance(value, str | int):
            return str(value).lower().replace("-", "_")
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def value(self, given: Json) -> Json:
        """What `run` gets for a valid argument, or for None."""
        read = self.type.read or (lambda value, _: value)
        if not self.multiple:
            return self.default if given is None else read(given, self.label)
        if isinstance(given, dict):
            return given
        items = [read(item, self.label) for item in given or ()]
        return dict(items) if self.type.keyed else items


def argument(metavar: str, type_: Type = TEXT, **more: Any) -> Parameter:
    """A positional one, written as in a usage line: `NAME`, `[NAME]`, `NAME...` or `HASH|NAME`."""
    names = tuple(metavar.strip("[].").lower().split("|"))
    shape: JsonObject = {"required": metavar[0] != "[", "multiple": metavar.endswith("...")}
    return Parameter(names, names[0], (), metavar, "", type_, True)._replace(**shape | more)


def option(spelling: str, help_: str, type_: Type | None = None, **more: Any) -> Parameter:
    """Written as in a usage line: `--all`, `--goal NAME`, `-n --limit N` or `--after NAME...`."""
    flags = tuple(word for word in spelling.split() if word[0] == "-")
    metavar = " ".join(spelling.split()[len(flags) :])
    names = tuple(f.partition("/")[0][2:].replace("-", "_") for f in flags if f[1] == "-")
    off_unless_given = not metavar and "/" not in spelling
    shape: JsonObject = {
        "multiple": metavar.endswith("..."),
        "default": False if off_unless_given else None,
    }
    type_ = type_ or (TEXT if metavar else FLAG)
    return Parameter(names, names[0], flags, metavar.rstrip("."), help_, type_)._replace(
        **shape | more
    )


def usage(message: str) -> BadInput:
    """For arguments that do not go together, or that are not of their parameter's type."""
    return BadInput(message, code="usage")


NAME = argument("NAME")
AT = option("--at SEQ|TIME", "As it was then: 42, '2026/9/11 14:00', '2h ago'.", POSITION)
FRESH = option("--fresh", "Sync with the hub first.")
"""The table acts on this one itself, and does not pass it to `run`."""
MINOR = option("--minor", "Its meaning stays: nothing goes stale.")
META = option("--meta JSON", "An object of your own fields.", JSON)
EVIDENCE = option("--evidence FILE...", "A file to keep with it, or record/SHA256.", PATH)
TIMEOUT = option(
    "--timeout SECONDS",
    f"Give up on a remote that is silent this long. Default: {limits.REMOTE_SECONDS:.0f}.",
    SECONDS,
    default=limits.REMOTE_SECONDS,
)
