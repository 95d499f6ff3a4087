"""Changing one part of a file that is the user's, and leaving the rest as it was saved."""

import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ledger.inputs import json_text
from ledger.inputs.source import encoding_of
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.kernel.values import Json, JsonObject, same
from ledger.storage.git import files


class Text(NamedTuple):
    """A file's text. One that is absent is empty, and one that becomes empty is removed."""

    path: Path
    text: str
    stored: bytes
    """What the file held when it was read."""

    @classmethod
    def read(cls, path: Path) -> "Text":
        try:
            stored = path.read_bytes() if path.exists() else b""
            return cls(path, _decoded(stored), stored)
        except (OSError, UnicodeError) as error:
            raise BadInput(f"cannot read {path}: {error}. Nothing was changed.") from None

    @property
    def is_changed(self) -> bool:
        return self.text != _decoded(self.stored)

    def save(self) -> None:
        real = self.path.resolve()
        if not self.text.strip() and not self.path.is_symlink():
            real.unlink(missing_ok=True)
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        mode = real.stat().st_mode & 0o777 if real.exists() else 0o644
        files.replace(real, self.text.encode(encoding_of(self.stored), "surrogateescape"), mode)

    def error(self, problem: str) -> BadInput:
        return BadInput(f"{self.path}: {problem}. Nothing was changed.")

    def _with_its_line_ends(self, text: str) -> str:
        return text.replace("\n", "\r\n") if "\r\n" in self.text else text

    def with_block(
        self, marks: tuple[str, str], body: str | None, *, first: bool = False
    ) -> "Text":
        """With `body` between the marks, at the end unless `first`. None takes the block out."""
        begin, end = marks
        found = re.search(f"{re.escape(begin)}.*?{re.escape(end)}(\r?\n)?", self.text, re.S)
        if not self.text.count(begin) == self.text.count(end) == bool(found):
            raise self.error(f"it must have the lines {begin} and {end} once each, or not at all")
        block = self._with_its_line_ends(f"{begin}\n{body}{end}\n") if body else ""
        gap = self._with_its_line_ends("\n") if self.text else ""
        if found is None:
            ended = self.text + (gap if self.text[-1:] != "\n" else "")
            added = block + gap + self.text if first else ended + gap + block
            return self._replace(text=added) if body else self
        before, after = self.text[: found.start()], self.text[found.end() :]
        if not body and before.endswith(gap * 2):
            before = before.removesuffix(gap)
        elif not body and not before:
            after = after.removeprefix(gap)
        return self._replace(text=before + block + after)

    def with_text(self, text: str) -> "Text":
        return self._replace(text=self._with_its_line_ends(text))

    def as_json(self) -> JsonObject:
        try:
            value = json_text.parse(self.text.strip() or "{}", str(self.path))
        except BadInput as error:
            raise BadInput(f"{error.message}. Mend it first. Nothing was changed.") from None
        if not isinstance(value, dict):
            raise self.error("it must hold a JSON object")
        return value

    def with_json(self, value: JsonObject) -> "Text":
        if same(value, self.as_json()):
            return self
        indented = re.search(r"^[ \t]+(?=\S)", self.text, re.M)
        text = json.dumps(value, ensure_ascii=False, indent=indented[0] if indented else 2) + "\n"
        return self._replace(text=self._with_its_line_ends(text) if value else "")

    def as_toml(self, problem: str) -> JsonObject:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise self.error(f"{problem} ({error})") from None

    def as_yaml(self) -> JsonObject:
        """It carries the file's comments, which `with_yaml` writes back."""
        from ruamel.yaml.error import YAMLError

        try:
            value = _yaml().load(self.text) or {}
            json.dumps(value, default=str)
        except (YAMLError, TypeError, ValueError, RecursionError) as error:
            raise self.error(f"it is not usable YAML ({one_line(str(error), 200)})") from None
        if not isinstance(value, dict):
            raise self.error("it must hold a mapping")
        return value

    def with_yaml(self, value: JsonObject) -> "Text":
        if json.dumps(value, default=str) == json.dumps(self.as_yaml(), default=str):
            return self
        _yaml().dump(value, written := io.StringIO())
        return self.with_text(written.getvalue().rstrip("\n") + "\n" if value else "")

    def part(self, holder: JsonObject, key: str, empty: Json) -> Json:
        """What `holder` has under `key`, which must be of the same type as `empty`."""
        found = holder.get(key)
        if found is not None and not isinstance(found, type(empty)):
            raise self.error(f"{key} must be {'a list' if empty == [] else 'an object'}")
        return empty if found is None else found


def put(holder: JsonObject, key: str, value: Json) -> None:
    """An empty value takes the key out, unless it was empty already."""
    if value:
        holder[key] = value
    elif holder.get(key):
        del holder[key]


def _yaml() -> Any:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    return yaml


def _decoded(stored: bytes) -> str:
    """Bytes of another encoding, such as GBK, pass through untouched."""
    return stored.decode(encoding_of(stored), "surrogateescape")
