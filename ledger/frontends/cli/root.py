"""The `ledger` command as click sees it: its help, its usage errors, and its entry points.

An entry point is no operation, since another program calls it: a shell, git or an agent's host.
"""

import os
import sys
from collections.abc import Sequence
from inspect import cleandoc
from pathlib import Path

import click

from ledger.frontends.cli.app import App
from ledger.frontends.cli.commands import Command, Group, OperationCommand, pass_app
from ledger.frontends.global_options import JSON
from ledger.frontends.hosts.host import NAMES as HOSTS
from ledger.kernel.errors import BadInput, did_you_mean
from ledger.service import table
from ledger.service.answers import Answer
from ledger.service.parameters import usage

SECTIONS = ("Start", "Write", "Read", "Work", "Memory", "Audit", "Fleet", "Upkeep")
_ENTRY_POINTS = ("completion", "mcp")


@click.command("completion", cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@pass_app
def completion(app: App, shell: str) -> None:
    """Print the script that makes a shell complete commands, options and subjects.

    \b
    eval "$(ledger completion zsh)"
    """
    from click.shell_completion import get_completion_class

    completer, root = get_completion_class(shell), click.get_current_context().find_root().command
    assert completer
    variables = {"ledger": "_LEDGER_COMPLETE", "git-ledger": "_GIT_LEDGER_COMPLETE"}
    script = "\n".join(completer(root, {}, *each).source() for each in variables.items())
    app.show(Answer({"shell": shell, "script": script}, script))


@click.command("mcp", cls=Command)
@pass_app
def mcp(app: App) -> None:
    """Serve MCP on standard input and output, for one seat. `ledger setup` registers it.

    \b
    ledger mcp --as amai
    """
    from ledger.frontends.hosts.seat import for_server

    folder, seat = for_server(app.folder, app.actor)
    try:
        from ledger.frontends.mcp.server import serve
    except ImportError as error:
        raise BadInput(
            f"the server needs the mcp extra: pip install 'PATH[mcp]' ({error})"
        ) from None
    serve(folder, seat)


_host = click.option("--host", type=click.Choice(HOSTS), help="Whose events these are.")


@click.command(cls=Command)
@_host
@pass_app
def agent(app: App, host: str | None) -> None:
    """An agent's hook before each action: the gate. Exit 2 denies the action, and says why.

    \b
    echo '{"tool_name": "Edit", "tool_input": {"file_path": "app.py"}}' | ledger guard agent
    """
    from ledger.frontends.hosts.hook import run

    app.exit_status = run("agent", app.folder, app.actor, host)


@click.command(cls=Command)
@_host
@pass_app
def brief(app: App, host: str | None) -> None:
    """An agent's hook at the start of a session: the brief, for the event on standard input.

    \b
    echo '{"source": "startup"}' | ledger guard brief
    """
    from ledger.frontends.hosts.hook import run

    app.exit_status = run("brief", app.folder, app.actor, host)


@click.command(cls=Command, hidden=True)
@click.argument("name")
@click.argument("commit", required=False)
@pass_app
def hook(app: App, name: str, commit: str | None) -> None:
    """What the shims call."""
    from contextlib import closing

    from ledger.githooks import handlers, server
    from ledger.storage.replica.replica import Replica

    if name == "pre-receive":
        server.before_receive(Path(os.environ.get("GIT_DIR", ".")).resolve(), sys.stdin)
        return
    with closing(Replica(handlers.repository_of_hook(), app.terminal)) as replica:
        match name:
            case "commit":
                app.exit_status = handlers.around_commit(replica)
            case "pre-commit":
                handlers.before_commit(replica)
            case "reference-transaction":
                handlers.before_main_moves(replica, commit or "")
            case "pre-push":
                handlers.before_push(replica, sys.stdin)
            case "regenerate":
                handlers.regenerate(replica)
            case _:
                raise click.UsageError(f"no hook is called {name}")


def sections() -> dict[str, str]:
    """Where `ledger --help` lists each first word of a command."""
    declared = {word: each["section"] for word, each in table.commands().items()}
    return dict(sorted((declared | dict.fromkeys(_ENTRY_POINTS, "Start")).items()))


def daily() -> dict[str, str]:
    """The commands that `ledger --help` leads with, in order, and its line on each."""
    marked = {word: each["daily"] for word, each in table.commands().items() if "daily" in each}
    return {word: marked[word]["line"] for word in sorted(marked, key=lambda w: marked[w]["place"])}


class Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(sections())

    def _make(self, word: str) -> click.Command | None:
        declared = table.commands().get(word)
        if word in (*_ENTRY_POINTS, "guard"):
            if declared:
                return Group(word, help=declared["help"], commands=[agent, brief, hook])
            return mcp if word == "mcp" else completion
        if declared is None:
            return None
        found = None if "help" in declared else table.find(word)
        return OperationCommand(found) if found else Group(word, help=declared.get("help"))

    def _instead_of(self, ctx: click.Context, word: str) -> str:
        return did_you_mean(word, self.list_commands(ctx))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # A shell is asking for completions.
            from ledger.frontends.cli import completions

            completions.equip_for(self, ctx, args)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands of a day come first, with a line each. The rest are only named."""
        self.format_usage(ctx, formatter)
        formatter.write(cleandoc(self.help or "") + "\n")
        first = daily()
        with formatter.section("Every day"):
            formatter.write_dl(list(first.items()))
        rest = {word: section for word, section in sections().items() if word not in first}
        rows = [(s, "  ".join(word for word in rest if rest[word] == s)) for s in SECTIONS]
        with formatter.section("More commands. Each has --help, with an example"):
            formatter.write_dl([row for row in rows if row[1]])
        shared = (each for each in self.params if each.name != "version")
        with formatter.section("Options, besides --help and --version"):
            formatter.write_dl([row for each in shared if (row := each.get_help_record(ctx))])


@click.group("ledger", cls=Root)
@click.version_option(package_name="git-ledger", message="git-ledger %(version)s")
def root() -> None:
    """One truth for many agents: intents in, a hash-chained log in git out.
    Try: ledger init ~/ledger --machine mac-1 --as ops
    """


def run(app: App, arguments: Sequence[str]) -> None:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    try:
        root.main(list(arguments), obj=app, standalone_mode=False)
    except click.UsageError as error:
        if JSON in options:
            app.as_json = True
            raise usage(error.format_message()) from None
        error.show()
        app.exit_status = 2
    except click.Abort:
        raise KeyboardInterrupt from None
