"""Users' text made safe to show: it can neither drive a terminal nor start a line of its own."""

from collections.abc import Iterable, Sequence

from ledger.kernel.values import Json, encode

_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" for code in _UNSAFE}
_ONE_LINE = _ESCAPES | {0x0A: "\\n", 0x0D: "\\r", 0x09: "\\t"}
_MANY_LINES = {code: escape for code, escape in _ONE_LINE.items() if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """`text` with control characters spelled out. Newlines and tabs stay."""
    return text.replace("\r\n", "\n").translate(_MANY_LINES)


def one_line(text: str, width: int | None = None) -> str:
    """`text` on one line, cut to `width` characters."""
    line = text if text.isprintable() else text.translate(_ONE_LINE)
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def shown(value: Json, width: int | None = 60) -> str:
    """A value as a person reads it: a string bare, anything else as JSON."""
    return one_line(value if isinstance(value, str) and value else encode(value), width)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def entries(number: int) -> str:
    return Words("1 entry") if number == 1 else Words("{number:,} entries", number=number)


def some(items: Sequence[str], most: int = 10) -> str:
    """The first few, on one line, and how many more there are."""
    first, more = joined(", ", items[:most]), len(items) - most
    return Words("{first} and {more:,} more", first=first, more=more) if more > 0 else first


def first_lines(lines: Sequence[str], most: int, rest: str = "") -> list[str]:
    """The first few, and a line that counts the others and says where the `rest` is."""
    count = Words("and {more:,} more", more=len(lines) - most)
    more = f"{count} ({rest})" if rest else count
    return [*lines[:most], more] if len(lines) > most else list(lines)


def command_line(command: list[str] | None, width: int | None = 200) -> str:
    """A command and its arguments, quoted as for a shell."""
    from shlex import join

    return one_line(join(command), width) if command else "none"


def exact_command(command: Sequence[str], width: int | None = None) -> str:
    """As `command_line`, but no two commands look alike: what is invisible is in `$'…'` form."""
    from shlex import quote

    def spelled(word: str) -> str:
        if word.isprintable():
            return quote(word)
        escaped = (c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in word)
        return "$'" + "".join(escaped).replace("'", "\\'") + "'"

    return one_line(" ".join(map(spelled, command)), width)


def indented(lines: str, by: str = "  ") -> str:
    return by + lines.replace("\n", "\n" + by)


def _width(cell: str) -> int:
    """In terminal columns: a Chinese character or an emoji takes two."""
    if cell.isascii():
        return len(cell)
    from wcwidth import wcswidth

    return max(int(wcswidth(cell)), 0)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns aligned for a terminal. None shows as a dash."""
    cells = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    lines = [list(headings), *cells] if headings else cells
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    padded = (
        (cell + " " * (room - _width(cell)) for cell, room in zip(line, widths, strict=True))
        for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def quoted(value: Json, width: int = 300) -> str:
    """Someone's text or value as JSON on one line, so that it cannot pass for words around it."""
    text = value if isinstance(value, str) else encode(value)
    cut = text if len(text) <= width else text[: width - 1] + "…"
    return one_line(encode(cut) if isinstance(value, str) else cut)


def credit(actor: str, seq: int, said: str | None) -> str:
    """Who wrote an entry, and their words, as a sentence after a space."""
    return f" By {actor} (#{seq})" + (f", who wrote {quoted(said, 500)}" if said else ".")


def alike_until(one: str, other: str) -> int:
    """How many characters two texts share at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


class Words(str):
    """Our own words for the operator: English text that `service.catalogue` can translate.

    Whatever `str` makes of it is plain English, so nest it in other `Words`, or use `joined`.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> "Words":
        made = super().__new__(cls, template.format_map(values) if values else template)
        made.template, made.values = template, values
        return made


def joined(separator: str, parts: Iterable[str]) -> Words:
    """As `str.join`, but `Words` among the parts can still be translated."""
    values = {f"p{place}": part for place, part in enumerate(parts)}
    return Words(separator.join(f"{{{name}}}" for name in values), **values)


def term(name: str) -> Words:
    """The name of a field, a status or a type, as a person reads it."""
    return Words(name.replace("_", " "))
