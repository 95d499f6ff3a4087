import click

from ledger.cli import output
from ledger.cli.app import Command
from ledger.cli.writing import Write, writes
from ledger.core.errors import BadInput
from ledger.core.values import JsonObject, present
from ledger.upkeep import adoption
from ledger.upkeep.row_edits import Step

SECTION = "Upkeep"


@click.command("adopt", cls=Command)
@writes
def command(write: Write) -> None:
    """Turn hand edits of the views, in the work tree or set aside, into intents.

    Each expects the version that was edited. What no intent can express is listed, stays where it
    was set aside, and makes the exit status 1.

    \b
    ledger adopt --why "amai really has moved"
    """
    app, replica, envelope = write.app, write.app.client.replica, write.envelope()
    dry_run = write.delivery.dry_run
    if not dry_run:
        if not envelope.get("why", "").strip():
            raise BadInput('adopting an edit needs a reason: --why "…". To look first: --dry-run')
        adoption.set_edits_aside(replica)
    sources = adoption.sources(replica)
    plans = [adoption.plan(replica, source) for source in sources]
    steps = adoption.distinct_steps(plans)
    base = {"why": "a dry run"} | envelope
    write.submit_all(_request(step, base) for step in steps)
    if not dry_run and app.exit_status != 4:
        adoption.mark_adopted(replica, sources)
    for source, plan in zip(sources, plans, strict=True):
        for part in plan.left:
            output.text(f"not adopted: {part} (see {source.copy})", to_stderr=True)
            app.exit_status = app.exit_status or 1
    if not sources:
        replica.voice.notice("there is no hand edit to adopt.")


def _request(step: Step, envelope: JsonObject) -> JsonObject:
    own = present(kind=step.kind, subject=step.subject, data=step.data, actor=step.actor)
    return envelope | own | {"expect": envelope.get("expect", step.expect), "key": None}
