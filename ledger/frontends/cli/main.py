"""The entry point, and the one place where failures become exit statuses.

A plain command line is read without click, whose import takes a third of a read. That accepts only
what click would read the same way, and a property test holds it to that. All else, from `--help` to
any mistake, is left to click.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

from ledger.frontends.cli.app import App, NobodyReads
from ledger.frontends.global_options import GlobalOptions
from ledger.kernel.errors import LedgerError, Unsettled
from ledger.kernel.values import Json, JsonObject
from ledger.service import table
from ledger.service.parameters import COMMAND, FLAG, Parameter
from ledger.service.table import Operation


def parse(arguments: Sequence[str], shared: GlobalOptions) -> tuple[Operation, JsonObject] | None:
    """The operation and its arguments, if the line is plain. It fills in `shared`."""
    if "--" in arguments:
        return None
    words = iter(arguments)
    own = shared.other_words(words)
    try:
        name = next(own)
        if "help" in table.commands()[name]:
            name += "_" + next(own)
        operation = table.find(name)
        return (operation, _arguments(operation, own, words)) if operation else None
    except (LookupError, StopIteration, ValueError):
        return None


def _arguments(operation: Operation, own: Iterator[str], words: Iterator[str]) -> JsonObject:
    """`own` is `words` without the global options. An option's value may look like one."""
    options = {flag: p for p in operation.parameters if not p.positional for flag in p.flags}
    waiting = [p for p in operation.parameters if p.positional and p.type is not COMMAND]
    given: JsonObject = {}
    for word in own:
        if not word.startswith("-"):
            each = waiting[0] if waiting[0].multiple else waiting.pop(0)
        elif "/" in word:  # `--pin/--no-pin` is two flags, and this is neither.
            raise KeyError(word)
        else:
            each = options[word]
        value = (
            True if each.type is FLAG else _value(each, word if each.positional else next(words))
        )
        name = each.names[0]
        given[name] = [*given.get(name, ()), value] if each.multiple else value
    if any(each.required and each.names[0] not in given for each in operation.parameters):
        raise KeyError
    return given


def _value(parameter: Parameter, word: str) -> Json:
    schema = parameter.type.schema
    if schema.get("type") == "integer":
        number = int(word)
        if schema.get("minimum", number) <= number <= schema.get("maximum", number):
            return number
    elif schema.get("type") not in ("number", "array") and word in schema.get("enum", [word]):
        return word
    raise ValueError(word)


def run(arguments: Sequence[str]) -> int:
    app = App()
    try:
        if plain := parse(arguments, shared := GlobalOptions()):
            app.folder, app.actor, app.as_json = shared.folder, shared.actor, shared.as_json
            app.call(*plain)
        else:
            from ledger.frontends.cli import root

            root.run(app, arguments)
    except LedgerError as error:
        return app.fail(error)
    except KeyboardInterrupt:
        return 130
    except NobodyReads:
        pass
    except OSError as error:
        return app.fail(Unsettled(f"{error}. Ask again.", code="system"))
    finally:
        app.close()
    return app.final_status()


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))
