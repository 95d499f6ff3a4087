"""`import facts`: a JSON, YAML, TOML or .env file as facts, with nested keys as dotted names."""

import io
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import partial

from ledger.features.facts import model, twins
from ledger.features.importers.rows import Row
from ledger.features.importers.state import document
from ledger.features.plan import citing
from ledger.inputs.source import TOML_MISTAKES, likely_cause
from ledger.inputs.validate_intent import check_ahead
from ledger.kernel import names, secrets
from ledger.kernel.errors import BadInput
from ledger.kernel.state import State
from ledger.kernel.text import first_lines, one_line, quoted
from ledger.kernel.values import Json, JsonObject, present
from ledger.service.writing import Write

_WARNINGS = 30


class Facts:
    """The facts of one file. The file is not kept as a record, since it may hold secrets."""

    def __init__(
        self,
        write: Write,
        file: str,
        *,
        project: str | None,
        encoding: str,
        format_: str | None = None,
        prefix: str | None = None,
        overwrite: bool = False,
        why: str | None = None,
    ) -> None:
        if overwrite and not (why or "").strip():
            raise BadInput('--overwrite needs a reason. Add --why "…". Nothing was written.')
        self._write, self._file, self._project, self._overwrite = write, file, project, overwrite
        self._why = why or f"imported from {os.path.basename(file)}"
        self._allowed = write.client.allowed_secrets
        self._new: list[str] = []
        self._values: dict[str, list[Json]] = {}
        for top, whole in _read(file, format_, encoding):
            for key, value in _leaves(whole, f"{prefix}.{top}" if prefix else top):
                self._values.setdefault(names.nearest_name(key) or key, []).append(value)

    def rows(self) -> Iterator[Row]:
        if not self._values:
            yield Row(one_line(self._file), skipped="it is empty")
        for name, values in self._values.items():
            row = self._write.client.replica.read(partial(self._row, name, values))
            yield row._replace(weight=len(values))

    def _row(self, name: str, values: list[Json], state: State) -> Row:
        value, place = values[0], f"{one_line(self._file)}: {one_line(name, 80)}"
        data = present(project=self._project) | {"value": value}
        request = {"kind": "fact.set", "subject": f"fact/{name}", "why": self._why, "data": data}
        if not names.is_name(name):
            return Row(place, skipped=f"it is no name: {names.RULE}")
        if not all(model.agree(each, value) for each in values[1:]):
            return Row(place, skipped="the file gives it twice, with two values", is_conflict=True)
        if value in (None, "", {}, []):
            return Row(place, skipped="it has no value")
        if objection := _secret(name, request, self._allowed):
            return Row(place, skipped=objection)
        if (fact := state.get(f"fact/{name}")) is None:
            self._new.append(f"fact/{name}")
        elif "value" in fact.fields and model.agree(fact.fields["value"], value):
            return Row(place, there=True)
        if fact is None or self._overwrite:
            return Row(place, [request | {"expect": fact.version if fact else 0}])
        now = quoted(secrets.hidden(fact.fields.get("value"), fact.subject), 80)
        now = f"has {now}" if "value" in fact.fields else "has retired it"
        reason = f"the file has {quoted(value, 80)}, and the ledger {now}"
        way_out = "To replace it: ledger import facts FILE --overwrite"
        return Row(place, skipped=f"{reason}. {way_out}", is_conflict=True)

    def follow_up(self) -> None:
        """Warn of the new facts' twins, and cite them in the tasks that hold their values."""
        client = self._write.client
        if new := client.read(lambda state: list(filter(state.get, self._new)), quietly=True):
            warnings = client.read(lambda state: twins.warnings(client, state, new), quietly=True)
            for line in first_lines(warnings, _WARNINGS, "ledger status"):
                client.notice(line)
            citing.cite_in_open_tasks(self._write, new)


def _secret(name: str, request: JsonObject, allowed: list[str]) -> str | None:
    """Stricter than for a typed fact: nobody has read each line of a file."""
    value = request["data"]["value"]
    last = model.words(name)[-1:]
    is_named = secrets.names_one(name) or last in (["token"], ["key"], ["pass"], ["credential"])
    if is_named and not isinstance(value, bool) and not secrets.is_allowed(str(value), allowed):
        return "its name says that it is a secret. Store where it is kept instead"
    try:
        check_ahead(request, allowed)
    except BadInput as error:
        return error.message.partition("\n")[0]
    return None


def _leaves(value: Json, name: str) -> Iterator[tuple[str, Json]]:
    """A list of plain values is one fact. One of mappings is numbered."""
    has_parts = isinstance(value, list) and any(isinstance(each, dict | list) for each in value)
    if has_parts or (isinstance(value, dict) and value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{name}.{key}")
    else:
        yield name, _plain(value)


def _plain(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.isoformat() if hasattr(value, "isoformat") else value  # TOML has dates.


def _read(file: str, format_: str | None, encoding: str) -> Iterable[tuple[str, Json]]:
    base, content = os.path.basename(file).lower(), document.content_of(file)
    is_env = base.startswith(".env") or base.endswith(".env")
    format_ = format_ or ("toml" if base.endswith(".toml") else "env" if is_env else None)
    if format_ in ("toml", "env"):
        text = document.text_of(file, content, encoding)
        return _toml(file, text).items() if format_ == "toml" else _environment(file, text)
    if not isinstance(found := document.parse(file, content, encoding, format_).value, dict):
        raise BadInput(
            f"{one_line(file)} must hold one mapping of names to values. If it is NAME=VALUE "
            "lines, add --format env. Nothing was written."
        )
    return found.items()


def _toml(file: str, text: str) -> JsonObject:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1] if found else ""
        problem = f"{error}{likely_cause(line, TOML_MISTAKES)}"
        raise BadInput(f"{one_line(file)} is not TOML: {problem}. Nothing was written.") from None


def _environment(file: str, text: str) -> Iterator[tuple[str, Json]]:
    """`${NAME}` stays as it is typed, so that nothing of this machine's environment gets in."""
    from dotenv.parser import parse_stream

    for line in parse_stream(io.StringIO(text)):
        if line.error:
            blank = line.original.string[: -len(line.original.string.lstrip()) or None].count("\n")
            place = f"{one_line(file)}:{line.original.line + blank}"
            raise BadInput(f"{place} is not NAME=VALUE. Nothing was written.")
        if line.key:
            yield line.key, line.value
