"""The entry point, and the one place where failures become exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from inspect import cleandoc
from typing import NoReturn

import click

from ledger.cli import output
from ledger.cli.app import App, Discovered
from ledger.core.errors import LedgerError

SECTIONS = ("Start", "Write", "Read", "Work", "Memory", "Audit", "Fleet", "Upkeep")


class Root(Discovered):
    package = "cli.commands"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # A shell is asking for completions.
            from ledger.cli import completing

            completing.equip_for(self, ctx, args)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """With fewer blank lines than click's own, to fit 24."""
        self.format_usage(ctx, formatter)
        formatter.write(cleandoc(self.help or "") + "\n")
        self.format_options(ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """There are too many for a line each on one screen."""
        sections = {
            name: getattr(self.module(name), "SECTION", "") for name in self.list_commands(ctx)
        }
        rows = [(s, "  ".join(n for n in sections if sections[n] == s)) for s in SECTIONS]
        with formatter.section("Commands, each with --help and an example"):
            formatter.write_dl([row for row in rows if row[1]])


@click.group("ledger", cls=Root)
@click.version_option(package_name="git-ledger", message="git-ledger %(version)s")
def root() -> None:
    """One truth for many agents: intents in, a hash-chained log in git out.
    Try: ledger init ~/ledger --machine mac-1 && ledger use ~/ledger --as ops
    """


def run(arguments: Sequence[str]) -> int:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    app = App()
    try:
        root.main(list(arguments), obj=app, standalone_mode=False)
    except click.UsageError as error:
        if "--json" not in options:
            error.show()
        else:
            output.failure(LedgerError(error.format_message(), code="usage"), as_json=True)
        return 2
    except LedgerError as error:
        output.failure(error, as_json=app.as_json)
        return error.exit_status
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        raise
    except OSError as error:
        output.failure(LedgerError(f"{error}. Ask again.", code="system"), as_json=app.as_json)
        return 4
    finally:
        app.close()
    return app.exit_status


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError:  # Nobody reads our output any more, or it has no room.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 4
    sys.exit(status)
