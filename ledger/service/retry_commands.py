"""An intent as the command that would submit it, for a rejection to suggest.

The grammar is the operation's own: a field of the data is the parameter of the same name.
"""

import re
import shlex

from ledger.kernel.intent import Expect
from ledger.kernel.names import name_of
from ledger.kernel.result import Result
from ledger.kernel.rules.verdict import ASK_AGAIN
from ledger.kernel.values import Json, JsonObject, encode
from ledger.service import table
from ledger.service.parameters import JSON, Parameter

_LONGEST = 300


def command(kind: str, subject: str, data: JsonObject, expect: Expect = None) -> str | None:
    """A shell command that ends with a place for the reason, if one can say exactly this."""
    operation = table.find(kind.replace(".", "_"))
    known = {n: p for p in operation.parameters for n in (*p.names, p.dest)} if operation else {}
    if not ("name" in known and known["name"].positional and isinstance(data, dict)):
        return None
    words = ["ledger", *kind.split("."), name_of(subject)]
    for field in sorted(data, key=lambda field: not (field in known and known[field].positional)):
        if (more := _words(known, field, data[field])) is None:
            return None
        words += more
    spelled = shlex.join(words + ([] if expect is None else ["--expect", str(expect)]))
    return f'{spelled} --why "…"' if spelled.isprintable() else None


def _words(known: dict[str, Parameter], field: str, value: Json) -> list[str] | None:
    if field not in known:
        return None
    if known[field].positional and isinstance(value, str) and not value.startswith("-"):
        return [value]
    if as_json := known.get(f"{field}_json"):
        return [f"{as_json.label}={encode(value)}"]
    if value is None or value == []:
        return ["--clear", field] if "clear" in known else None
    if known[field].positional:
        return None
    flag = known[field].label
    if isinstance(value, bool):
        return [flag] if value else []
    items = value if isinstance(value, list) else [value]
    if known[field].type is not JSON and not all(isinstance(item, str | int) for item in items):
        return None
    return [
        word for item in items for word in (flag, item if isinstance(item, str) else encode(item))
    ]


def with_command(result: Result, request: JsonObject) -> Result:
    """`result`, with its advice to ask again spelled as a command."""
    said, found, advice = (result.message or "").rpartition(f"\n{ASK_AGAIN}")
    version = re.search(r"--expect (\d+)", advice)
    expect = int(version[1]) if version else None
    spelled = found and command(request["kind"], result.subject, request.get("data", {}), expect)
    fits = spelled and len(spelled) <= _LONGEST
    return result._replace(message=f"{said}{found}{spelled}") if fits else result
