"""The entry point, and the one place where failures become exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from ledger.cli import output
from ledger.cli.app import App, Discovered
from ledger.core.errors import LedgerError

SECTIONS = ("Start", "Write", "Read", "Work", "Memory", "Audit", "Fleet", "Upkeep")


class Root(Discovered):
    package = "cli.commands"

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """There are too many for a line each on one screen."""
        sections = {
            name: getattr(self.module(name), "SECTION", "") for name in self.list_commands(ctx)
        }
        rows = [(s, "  ".join(n for n in sections if sections[n] == s)) for s in SECTIONS]
        with formatter.section("Commands"):
            formatter.write_dl([row for row in rows if row[1]])


@click.group("ledger", cls=Root, epilog="Each command has --help, with an example.")
@click.version_option(package_name="git-ledger", message="git-ledger %(version)s")
def root() -> None:
    """One truth for many agents: intents in, a hash-chained log in git out.

    \b
    ledger init ~/ledger --machine mac-1 && ledger use ~/ledger --as ops
    ledger task add deploy "Ship the release"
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
