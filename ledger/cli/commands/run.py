import click

from ledger.cli import output
from ledger.cli.running import Passage, TakesCommand, passages
from ledger.cli.writing import Write, writes
from ledger.core.errors import BadInput
from ledger.core.names import bare_name
from ledger.core.result import QUEUED
from ledger.work import effects, outcomes, process
from ledger.work.effects import Action, Report

SECTION = "Work"


@click.command("run", cls=TakesCommand)
@click.argument("name", required=False, metavar="NAME -- COMMAND...")
@click.option("--task", metavar="NAME", help="Run only while this task's plan is fresh.")
@click.option("--approval", metavar="NAME", help="Use this approval up. NAME defaults to it.")
@click.option("--retry", is_flag=True, help="If it failed, run it again under the same key.")
@click.option("--idempotent", is_flag=True, help="If it is in doubt, it may be run again.")
@writes
def command(
    write: Write,
    name: str | None,
    argv: list[str],
    task: str | None,
    approval: str | None,
    retry: bool,
    idempotent: bool,
) -> None:
    """Run a command under a name, and log it. Asked again, give its recorded output instead.

    The exit status is the command's. If it has none, the last thing printed starts with
    "rejected", "queued" or "error:", and the JSON has no number under "exit".

    \b
    ledger run announce-v2 --task deploy --cite fact/version -- ./announce.sh v2
    """
    app, envelope = write.app, write.envelope()
    task, approval = _bare("task", task), _bare("approval", approval)
    name = _bare("effect", name) or approval
    if not (name and argv):
        raise BadInput("give a name and a command: ledger run NAME -- COMMAND...")
    if "key" in envelope:
        raise BadInput("an effect's name is its idempotency key. Leave out --key.")
    action = Action(name, argv, envelope, task, approval, idempotent=idempotent, retry=retry)
    stdout, stderr = passages(app.as_json)

    def act(key: str) -> process.Outcome:
        return process.run(argv, {"LEDGER_IDEMPOTENCY_KEY": key}, stdout, stderr)

    report = effects.perform(app.client, action, act, write.delivery)
    if report.outcome is None:
        write.report(report.result)
    else:
        _conclude(write, report, report.outcome, stdout, stderr)


def _bare(type_: str, name: str | None) -> str | None:
    return None if name is None else bare_name(type_, name)


def _conclude(
    write: Write, report: Report, outcome: outcomes.Logged, stdout: Passage, stderr: Passage
) -> None:
    app, result = write.app, report.result
    if not report.ran:
        again = " --retry runs it again." if outcome.exit else ""
        flaws = " and ".join(flaw for flaw in ("cut", "redacted") if getattr(outcome, flaw))
        output.VOICE.notice(
            f"{result.subject} has already run (#{result.seq}), and exited with {outcome.exit}."
            + again
            + (f" Its recorded output is {flaws}." if flaws else "")
        )
        stdout.replay(outcomes.content(app.client, outcome.stdout))
        stderr.replay(outcomes.content(app.client, outcome.stderr))
    elif result.status == QUEUED:
        output.VOICE.notice("the outcome is kept here, and reaches the hub with a later sync.")
    if app.as_json:
        output.json_line(result._asdict() | outcome._asdict())
    app.exit_status = outcome.exit
