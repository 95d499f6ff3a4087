"""Making click's commands and groups from the operation table."""

import re
from collections.abc import Iterator
from typing import Any

import click

from ledger.frontends.cli.app import App
from ledger.frontends.global_options import ACTOR, FOLDER, JSON
from ledger.kernel.errors import did_you_mean
from ledger.kernel.model import schemas
from ledger.kernel.text import shown
from ledger.kernel.values import Json, JsonObject
from ledger.service import table
from ledger.service.parameters import COMMAND, FLAG, Parameter
from ledger.service.table import Operation


def _keep(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        setattr(context.ensure_object(App), str(option.name), value)


def _setting(*names: str, **attributes: Any) -> click.Option:
    return click.Option(names, expose_value=False, callback=_keep, is_eager=True, **attributes)


_GLOBAL = [
    _setting(
        FOLDER, "folder", metavar="DIR", help="The ledger. Default: LEDGER_DIR, here, or `use`."
    ),
    _setting(ACTOR, "actor", metavar="SEAT", help="Who asks. Default: LEDGER_SEAT, or `use`."),
    _setting(JSON, "as_json", is_flag=True, help="Print JSON, and nothing else."),
]


class Command(click.Command):
    """Takes the global options too, so that they work before or after it."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += _GLOBAL


pass_app = click.make_pass_decorator(App, ensure=True)


class OperationCommand(Command):
    """Parses an operation's parameters, calls it once, and prints its answer."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self._after_dashes = next((p for p in operation.parameters if p.type is COMMAND), None)
        typed = [each for each in operation.parameters if each is not self._after_dashes]
        has_underscore = any("_" in v for p in typed for v in p.type.schema.get("enum", ()))
        super().__init__(
            operation.name.rpartition("_")[2],
            params=[made for each in typed for made in _click_parameters(each)],
            help=re.sub(r"\n\n( *)\$ ", "\n\n\\1\b\n\\1", operation.description, count=1),
            # So that a choice such as `in_progress` may be typed with a dash.
            context_settings={"token_normalize_func": _underscored} if has_underscore else None,
        )

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        last = self._after_dashes
        tail = [last.metavar.replace("COMMAND", "-- COMMAND")] if last else []
        return super().collect_usage_pieces(ctx) + tail

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A user's command is all that follows the first `--`, untouched."""
        if self._after_dashes is None:
            return super().parse_args(ctx, args)
        split = args.index("--") if "--" in args else len(args)
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, args[:split]):
            ctx.fail(f"{shown(extra[0])} is one word too many. A command goes after --.")
        ctx.params[self._after_dashes.dest] = args[split + 1 :]
        return []

    def invoke(self, ctx: click.Context) -> None:
        given = {each.names[0]: _given(each, ctx) for each in self.operation.parameters}
        ctx.ensure_object(App).call(self.operation, given)


def _underscored(word: str) -> str:
    return word.replace("-", "_")


def _click_parameters(each: Parameter) -> Iterator[click.Parameter]:
    schema, type_ = each.type.schema, _click_type(each.type.schema)
    metavar = None if "enum" in schema else each.metavar or None
    if each.positional:
        count = -1 if each.multiple else 1
        yield click.Argument(
            [each.dest], type=type_, nargs=count, required=each.required, metavar=metavar
        )
    if each.flags and each.type is FLAG:
        yield click.Option([*each.flags, each.dest], is_flag=True, default=None, help=each.help)
    elif each.flags:
        yield click.Option(
            [*each.flags, each.dest + "_" * each.positional],
            type=type_,
            nargs=schema.get("maxItems", 1),
            multiple=each.multiple,
            required=each.required,
            metavar=metavar and metavar.strip("[]") if each.positional else metavar,
            help=each.help,
        )


def _click_type(schema: JsonObject) -> Any:
    bounds = schema.get("minimum"), schema.get("maximum")
    if "enum" in schema:
        return click.Choice(schema["enum"], case_sensitive=False)
    if schema.get("type") == "integer":
        return click.INT if bounds == (None, None) else click.IntRange(*bounds)
    return click.FloatRange(*bounds) if schema.get("type") == "number" else click.STRING


def _given(each: Parameter, context: click.Context) -> Json:
    value = context.params[each.dest]
    if flagged := each.positional and context.params.get(f"{each.dest}_"):
        if value:
            context.fail(f"give either {each.metavar.strip('[]')} or {each.flags[0]}")
        return flagged
    return value


class Group(Command, click.Group):
    """The commands that start with one word. Each is made only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        verbs = (each.name.partition("_")[2] for each in table.under(str(self.name)))
        return sorted({*verbs, *self.commands})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and (made := self._make(cmd_name)):
            self.commands[cmd_name] = made
        return self.commands.get(cmd_name)

    def _make(self, word: str) -> click.Command | None:
        found = table.find(f"{self.name}_{word}")
        return OperationCommand(found) if found else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            ctx.fail(f"no command {args[0]!r}{self._instead_of(ctx, args[0])}")
        return super().resolve_command(ctx, args)

    def _instead_of(self, ctx: click.Context, word: str) -> str:
        if word in ("show", "get") and any(k.startswith(f"{self.name}.") for k in schemas.kinds()):
            return f". Any subject is read with: ledger show {self.name}/NAME"
        found = ((name, self.get_command(ctx, name)) for name in self.list_commands(ctx))
        known = [name for name, command in found if command and not command.hidden]
        return f"{did_you_mean(word, known)}. There are: {', '.join(known)}"
