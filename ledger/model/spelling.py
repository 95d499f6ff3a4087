"""An intent spelled as the command that would submit it, for messages that teach."""

from shlex import join

from ledger.core.intent import Expect
from ledger.core.names import name_of
from ledger.core.values import Json, JsonObject, encode

_POSITIONAL = {
    "seat.place": "machine",
    "goal.set": "title",
    "task.add": "title",
    "task.prove": "proven",
    "task.review": "verdict",
    "fact.set": "value",
}
_FLAGS = {"criteria": "--criterion", "meta": "--meta"}
_COMMANDS = ("seat", "goal", "task", "fact")


def command(kind: str, subject: str, data: JsonObject, expect: Expect = None) -> str | None:
    """A shell command that ends with a place for the reason, if `kind` has one."""
    group, _, verb = kind.partition(".")
    if group not in _COMMANDS:
        return None
    words = ["ledger", group, verb, name_of(subject)]
    for field, value in sorted(data.items(), key=lambda item: item[0] != _POSITIONAL.get(kind)):
        if field != _POSITIONAL.get(kind):
            words += _option(field, value)
        elif isinstance(value, str) and not value.startswith("-"):
            words.append(value)
        elif kind == "fact.set":
            words.append(f"--value-json={encode(value)}")
        else:
            return None
    if expect is not None:
        words += ["--expect", str(expect)]
    spelled = join(words)
    return f'{spelled} --why "…"' if spelled.isprintable() else None


def _option(field: str, value: Json) -> list[str]:
    flag = _FLAGS.get(field, "--" + field.replace("_", "-"))
    if value is None or value == []:
        return ["--clear", field]
    if isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, list):
        return [word for item in value for word in (flag, str(item))]
    return [flag, value if isinstance(value, str) else encode(value)]
