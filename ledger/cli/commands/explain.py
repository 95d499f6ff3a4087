import click

from ledger.audit import gaps
from ledger.audit.explain import explain
from ledger.cli import output
from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import fresh_option
from ledger.core.text import counted, entries, first_lines, one_line, shown, some
from ledger.core.values import JsonObject
from ledger.replica import clock

SECTION = "Audit"
_LISTED = 20


@click.command("explain", cls=Command)
@click.argument("subject", required=False)
@click.option("--gaps", "only_gaps", is_flag=True, help="List where the answers are poor.")
@fresh_option
@pass_app
def command(app: App, subject: str | None, only_gaps: bool) -> None:
    """Answer the five questions: original, writer, recomputation, idempotency key and cites.

    \b
    ledger explain seat/amai
    ledger explain --gaps
    """
    if only_gaps == (subject is not None):
        raise click.UsageError("give either SUBJECT or --gaps")
    if subject is None:
        rows = app.client.read(gaps.gaps)
        app.answer(rows, lambda: _gaps_in_words(rows) or "No gaps.")
        return
    found = app.client.read(lambda state: explain(state, app.client.replica.objects, subject))
    app.answer(found, lambda: _in_words(found))
    app.exit_status = 0 if found["recomputed"]["agrees"] else 3


def _gaps_in_words(rows: list[JsonObject]) -> str:
    parts = []
    for gap, remedy in gaps.REMEDIES.items():
        if found := [(r["subject"], f"#{r['seq']}", r["detail"]) for r in rows if r["gap"] == gap]:
            lines = first_lines(output.table((), found).split("\n"), _LISTED, "--json lists all")
            body = "\n".join([*lines, f"To close it: {remedy}"])
            parts.append(f"{gap}: {len(found):,}\n{output.indented(body)}")
    return "\n\n".join(parts)


def _in_words(found: JsonObject) -> str:
    answers = {
        "Which entry is its original?": _original(found["original"]),
        "Who is its one writer?": _writer(found["writer"]),
        "Can it be recomputed?": _recomputed(found["recomputed"]),
        "Did the side effect carry an idempotency key?": _keys(found["idempotency"]),
        "Does the plan cite the versions it depends on?": _cites(found["cites"]),
    }
    lines = [f"{found['subject']}, version {found['version']}"]
    for number, (question, answer) in enumerate(answers.items(), 1):
        lines += [f"{number}. {question}", *(f"   {one_line(line)}" for line in answer)]
    return "\n".join(lines)


def _original(entry: JsonObject) -> list[str]:
    why = f": {shown(entry['why'], 200)}" if entry["why"] else ""
    older = [f"{name} from #{seq}" for name, seq in entry["fields"].items() if seq != entry["seq"]]
    return [
        f"#{entry['seq']}, by {entry['actor']} at {clock.local(entry['at'])}{why}",
        f"{entry['path']}:{entry['line']}, in commit {(entry['commit'] or '')[:10]}",
        *([f"It keeps {', '.join(older)}."] if older else []),
    ]


def _writer(writer: JsonObject) -> list[str]:
    sole = f"{writer['sole']}, by the policy." if writer["sole"] else "The policy names none."
    held = f" It is held by {writer['owner']}." if writer["owner"] else ""
    actors = ", ".join(f"{actor} ({times})" for actor, times in writer["actors"].items())
    return [sole + held, f"Changed by {actors}. Intents are decided on {writer['decided_on']}."]


def _recomputed(check: JsonObject) -> list[str]:
    if check["agrees"]:
        return [f"Yes. Folding its {entries(check['entries'])} in the committed log gives this."]
    return ["No: this clone's index differs from the log. Run: ledger repair"]


def _keys(keys: JsonObject) -> list[str]:
    lines = [f"{e['subject']} ({e['status']}) has the key {e['key']}" for e in keys["effects"]]
    last = f" The last was {shown(keys['key'])}." if keys["key"] else ""
    intents = f"{keys['keyed']} of its {counted(keys['changes'], 'change')} carried a --key.{last}"
    return [*(lines[-_LISTED:] or ["No side effect is logged for it."]), intents]


def _cites(cites: JsonObject) -> list[str]:
    lines = [
        f"It cites {each['subject']}@{each['version']}, which "
        + ("holds." if each["holds"] else f"has moved on to version {each['now']}.")
        for each in cites["rests_on"]
    ]
    named = some(cites["cited_by"], _LISTED)
    return [*(lines or ["It cites nothing."]), f"It is cited by {named or 'nothing'}."]
