"""What every command shares: the three global options, and the ledger that they lead to."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import click

from ledger.api import Ledger
from ledger.cli import output
from ledger.client.client import Client
from ledger.core import shipped
from ledger.core.errors import did_you_mean
from ledger.core.values import Json


class TerminalLedger(Ledger):
    _voice = output.VOICE


class App:
    def __init__(self) -> None:
        self.folder: str | None = None
        self.actor: str | None = None
        self.as_json = False
        self.fresh = False
        self.exit_status = 0

    @cached_property
    def ledger(self) -> Ledger:
        ledger = TerminalLedger(self.folder, actor=self.actor)
        if self.fresh:
            from ledger.fleet import remote

            if remote.configured(ledger._client.replica):
                ledger.sync()
        return ledger

    @property
    def client(self) -> Client:
        """For what the public class does not offer."""
        return self.ledger._client

    def answer(self, value: Json, for_people: str | Callable[[], str]) -> None:
        """Print `value` under --json, and else the text, with control characters spelled out."""
        if self.as_json:
            output.json_line(value)
        else:
            output.text(for_people if isinstance(for_people, str) else for_people())

    def close(self) -> None:
        output.VOICE.clear()
        if "ledger" in vars(self):
            self.ledger.close()


def keep_on_app(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        setattr(context.ensure_object(App), str(option.name), value)


def _setting(*names: str, **attributes: Any) -> click.Option:
    return click.Option(
        names, expose_value=False, callback=keep_on_app, is_eager=True, **attributes
    )


_GLOBAL = [
    _setting(
        "-C", "folder", metavar="DIR", help="The ledger. Default: LEDGER_DIR, here, or `use`."
    ),
    _setting("--as", "actor", metavar="SEAT", help="Who asks. Default: LEDGER_SEAT, or `use`."),
    _setting("--json", "as_json", is_flag=True, help="Print JSON, and nothing else."),
]


class Command(click.Command):
    """Takes the global options too, so that they work before or after it."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += _GLOBAL


class Group(Command, click.Group):
    command_class = Command
    group_class = type

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            ctx.fail(f"no command {args[0]!r}{self._instead_of(ctx, args[0])}")
        return super().resolve_command(ctx, args)

    def _instead_of(self, ctx: click.Context, word: str) -> str:
        from ledger.model import schemas

        if word in ("show", "get") and any(k.startswith(f"{self.name}.") for k in schemas.kinds()):
            return f". Any subject is read with: ledger show {self.name}/NAME"
        found = ((name, self.get_command(ctx, name)) for name in self.list_commands(ctx))
        known = [name for name, command in found if command and not command.hidden]
        return f"{did_you_mean(word, known)}. There are: {', '.join(known)}"


class Discovered(Group):
    """Its commands are the modules of `package`, each imported only when it is needed."""

    package: str

    def module(self, name: str) -> object:
        """A command that is a Python keyword has its module named with a trailing underscore."""
        return shipped.module(self.package, name) or shipped.module(self.package, f"{name}_")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name.rstrip("_") for name in shipped.module_names(self.package)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(self.module(cmd_name), "command", None)

    def _instead_of(self, ctx: click.Context, word: str) -> str:
        return did_you_mean(word, self.list_commands(ctx))


pass_app = click.make_pass_decorator(App, ensure=True)
