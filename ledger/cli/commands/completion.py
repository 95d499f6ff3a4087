import click

from ledger.cli.app import App, Command, pass_app

SECTION = "Start"


@click.command("completion", cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@pass_app
def command(app: App, shell: str) -> None:
    """Print the script that makes a shell complete commands, options and subjects.

    \b
    eval "$(ledger completion zsh)"
    """
    from click.shell_completion import get_completion_class

    completer, root = get_completion_class(shell), click.get_current_context().find_root().command
    assert completer
    variables = {"ledger": "_LEDGER_COMPLETE", "git-ledger": "_GIT_LEDGER_COMPLETE"}
    script = "\n".join(completer(root, {}, *each).source() for each in variables.items())
    app.answer({"shell": shell, "script": script}, script)
