"""Completing subjects. What a parameter takes is told from its name, so no command has to say."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import click
from click.shell_completion import CompletionItem

from ledger.frontends.cli.app import App
from ledger.kernel import names
from ledger.kernel.errors import LedgerError
from ledger.kernel.model import schemas
from ledger.kernel.text import one_line
from ledger.storage.index.reader import Reader
from ledger.storage.replica import location
from ledger.storage.replica.replica import Replica

_MOST = 500
_SUBJECTS = ("subject", "subjects", "cite", "target", "one", "other", "when", "drop")
_TYPES = {"goal": "goal", "task": "task", "approval": "approval", "machine": "machine"}
_TYPES |= dict.fromkeys(("seat", "owner", "actor", "to"), "seat")
_TYPE_OF_COMMAND = {"run": "effect", "decide": "decision"}
_PATHS = ("file", "path", "paths", "folder", "directory", "database", "bare_repo", "prefer")
_Question = Callable[[Reader, str], list[CompletionItem]]


def equip_for(
    command: click.Command, context: click.Context, words: list[str], top: str = ""
) -> None:
    """Give completers to `command`, and to those below it that are among the typed `words`."""
    for parameter in command.params:
        if completer := _completer(parameter, top):
            parameter.shell_complete = completer  # type: ignore[method-assign,assignment]
    if isinstance(command, click.Group):
        for word in words:
            if inner := command.get_command(context, word):
                equip_for(inner, context, words, top or word)


def _completer(
    parameter: click.Parameter, top: str
) -> Callable[[click.Context, str], list[CompletionItem]] | None:
    name, metavar = str(parameter.name).rstrip("_"), (parameter.metavar or "").strip("[].")
    if isinstance(parameter.type, click.Choice):
        return None
    if name in _PATHS or metavar in ("FILE", "DIR", "PATH"):
        return lambda _, typed: [CompletionItem(typed, type="file")]
    if name == "kind":
        return lambda _, typed: [CompletionItem(k) for k in schemas.names() if k.startswith(typed)]
    if name in _SUBJECTS or metavar.startswith("SUBJECT"):
        return partial(_asking, _subjects)
    own = name in ("name", "names") and isinstance(parameter, click.Argument)
    if own or (name, top) == ("after", "task"):
        return partial(_asking, partial(_names, _TYPE_OF_COMMAND.get(top, top)))
    return partial(_asking, partial(_names, _TYPES[name])) if name in _TYPES else None


def _asking(question: _Question, context: click.Context, typed: str) -> list[CompletionItem]:
    """In silence: whatever is printed lands in the middle of the user's line."""
    try:
        with closing(Replica(location.find(context.ensure_object(App).folder))) as replica:
            return replica.read(lambda state: question(state, names.fold(typed)), quietly=True)
    except (LedgerError, OSError):
        return []


def _names(type_: str, state: Reader, typed: str) -> list[CompletionItem]:
    return [
        CompletionItem(each.name, help=one_line(str(each.fields.get("title", "")), 50))
        for each in state.subjects(f"{type_}/{typed}", _MOST)
    ]


def _subjects(state: Reader, typed: str) -> list[CompletionItem]:
    """The types first, until only one is left."""
    types = [] if "/" in typed else _types_in_use(state, typed)
    if len(types) > 1:
        return [CompletionItem(f"{type_}/") for type_ in types]
    return [CompletionItem(each.subject) for each in state.subjects(typed, _MOST)]


def _types_in_use(state: Reader, typed: str) -> list[str]:
    kinds = {kind.partition(".")[0] for kind in schemas.kinds()} | {"machine"}
    wanted = sorted(type_ for type_ in kinds if type_.startswith(typed))
    return [type_ for type_ in wanted if next(state.subjects(f"{type_}/", 1), None)]
