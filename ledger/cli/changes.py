"""Changes and refusals in words, for `why`, `diff` and `replay`."""

from ledger.core.text import one_line, shown
from ledger.core.values import JsonObject


def field_lines(changes: JsonObject) -> list[str]:
    lines = []
    for name, change in changes.items():
        before = "" if change["from"] is None else f"{shown(change['from'])} → "
        after = "(none)" if change["to"] is None else shown(change["to"], 200)
        lines.append(f"  {shown(name)}: {before}{after}")
    return lines


def gist(message: str) -> str:
    """A refusal's first sentence, which may run on to its second line."""
    lines = message.split("\n")
    return " ".join(lines[: 2 if lines[0].endswith(":") else 1])


def difference_lines(row: JsonObject) -> list[str]:
    before, after = row["version"]["from"], row["version"]["to"]
    if after is None:
        return [f"- {one_line(row['subject'])}, version {before}", *field_lines(row["changes"])]
    heading = (
        f"~ {row['subject']}, version {before} →" if before else f"+ {row['subject']}, version"
    )
    return [f"{heading} {after}", *field_lines(row["changes"])]
