import io

import click

from ledger.cli import output
from ledger.cli.app import App, Group, pass_app
from ledger.cli.options import at_option, fresh_option
from ledger.cli.writing import Write, writes
from ledger.client import past
from ledger.model import policy, schemas

SECTION = "Write"


@click.group("policy", cls=Group)
def command() -> None:
    """Who may write what, and what "done" takes. The default is open."""


@command.command()
@click.argument("file")
@writes
def apply(write: Write, file: str) -> None:
    """Replace the policy with a YAML or JSON file. `ledger schema policy.set` shows its form.

    \b
    ledger policy apply policy.yaml --expect 1 --why "done now needs evidence"
    """
    from ledger.intake import documents

    data = documents.read_one(file, schemas.load("policy.set"))
    write.submit_all([write.request("policy.set", policy.SUBJECT, data)])


@command.command()
@at_option
@fresh_option
@pass_app
def show(app: App, at: str | None) -> None:
    """Print the policy in force, as YAML that `apply` takes.

    \b
    ledger policy show > policy.yaml
    """
    found = past.read(app.client, at, lambda state: state.get(policy.SUBJECT))
    version, fields = (found.version, found.fields) if found else (0, {})
    if app.as_json:
        output.json_line({"subject": policy.SUBJECT, "version": version, "fields": fields})
        return
    from ruamel.yaml import YAML

    written = io.StringIO()
    YAML().dump(fields, written)
    output.text(f"# {policy.SUBJECT}, version {version}\n{written.getvalue().rstrip()}")
