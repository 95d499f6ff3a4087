import click

from ledger.cli import output
from ledger.cli.app import App, Command, fresh_option, pass_app
from ledger.core.text import shown
from ledger.core.values import JsonObject

SECTION = "Read"


@click.command("why", cls=Command)
@click.argument("subject")
@click.argument("field", required=False)
@fresh_option
@pass_app
def command(app: App, subject: str, field: str | None) -> None:
    """Tell who changed a subject, when and why, and what was rejected.

    \b
    ledger why seat/amai machine
    """
    events = app.ledger.why(subject, field)
    app.answer(events, lambda: "\n".join(map(_in_words, events)))


def _in_words(event: JsonObject) -> str:
    verdict = f", rejected ({event['code']})" if event["code"] else ""
    lines = [
        f"#{event['seq']}  {output.local_time(event['at'])}  {event['kind']} by {event['actor']} "
        f"on {event['machine']}{verdict}  [{(event['commit'] or '')[:10]}]"
    ]
    for name, change in event["changes"].items():
        before = "" if change["from"] is None else f"{shown(change['from'])} → "
        lines.append(f"  {shown(name)}: {before}{shown(change['to'], 200)}")
    if event["why"]:
        lines.append(output.indented(event["why"], "  > "))
    return "\n".join(lines)
