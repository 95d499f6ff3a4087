import click

from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.changes import field_lines, gist
from ledger.cli.options import fresh_option
from ledger.core.text import one_line, shown
from ledger.core.values import JsonObject
from ledger.model.feedback import grade
from ledger.replica import clock

SECTION = "Read"


@click.command("why", cls=Command)
@click.argument("subject")
@click.argument("field", required=False)
@click.option("--deep", is_flag=True, help="Follow its cites back, to the versions cited.")
@fresh_option
@pass_app
def command(app: App, subject: str, field: str | None, deep: bool) -> None:
    """Tell who changed a subject, when and why, and what was rejected.

    \b
    ledger why seat/amai machine
    """
    events = app.ledger.why(subject, field, deep=deep)
    app.answer(events, lambda: "\n".join(_in_words(event, deep) for event in events))


def _in_words(event: JsonObject, deep: bool) -> str:
    what = f"{event['kind']} {event['subject']}" if deep else event["kind"]
    outcome = f"version {event['version']}" if event["version"] else "no change"
    if event["code"]:
        outcome = f"rejected ({event['code']})"
    lines = [
        f"#{event['seq']}  {clock.local(event['at'])}  {what} by {event['actor']} "
        f"on {event['machine']}: {outcome}  [{(event['commit'] or '')[:10]}]"
    ]
    if event["why"]:
        lines.append(output.indented(event["why"], "  > "))
    told_below = ("cites", "turn", "evidence")
    changes = event["changes"]
    lines += field_lines({k: v for k, v in changes.items() if k not in told_below} or changes)
    return "\n".join([*lines, *(f"  {one_line(line)}" for line in _particulars(event))])


def _particulars(event: JsonObject) -> list[str]:
    lines = []
    if event["code"]:
        lines += [f"asked for {shown(event['data'], 200)}"] if event["data"] else []
        lines.append("but " + gist(event["message"]))
    if event["cites"]:
        lines.append("cites " + ", ".join(f"{s}@{v}" for s, v in event["cites"].items()))
    lines += [f"evidence {each['name']}, at {each['path']}" for each in event["evidence"]]
    if origin := event["origin"]:
        source = " ".join(shown(origin[part]) for part in ("source", "id") if part in origin)
        lines.append(f"imported from {source} by {origin['by']}")
    for each in event["feedback"]:
        lines.append(f"feedback from {each['by']} ({grade(each['severity'])}): {each['text']}")
    if cited := event.get("cited"):
        since = "" if cited["holds"] else ", and it has moved on since"
        lines.append(f"↳ {cited['by']} cites version {cited['version']}{since}")
    return lines
