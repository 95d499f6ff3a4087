"""`ledger task`: the steps in a task's life."""

import click

from ledger.cli.app import Command
from ledger.cli.options import duration_option, evidence_option
from ledger.cli.running import passages
from ledger.cli.writing import Write, by_name, with_files, writes
from ledger.core.errors import BadInput
from ledger.core.names import subject_of
from ledger.core.values import JsonObject, present


@click.command(cls=Command)
@click.argument("name")
@duration_option("--ttl", "After this long, another seat may take it. Claim again to renew.")
@writes
def claim(write: Write, name: str, ttl: float | None) -> None:
    """Take a ready task, or go on with a blocked one.

    \b
    ledger task claim deploy --ttl 2h
    """
    write.submit("task.claim", subject_of("task", name), present(ttl_seconds=ttl))


@click.command(cls=Command)
@click.argument("name")
@click.argument("text")
@click.option("--next", "next_step", metavar="TEXT", help="The next step.")
@evidence_option
@writes
def prove(
    write: Write, name: str, text: str, next_step: str | None, evidence: tuple[str, ...]
) -> None:
    """Report what is now proven. It replaces the last proof, its next step and its evidence.

    \b
    ledger task prove deploy "staging is green" --next "roll out" --evidence smoke.log
    """
    data = present(proven=text, next=next_step)
    write.submit("task.prove", subject_of("task", name), data, evidence=evidence)


@click.command(cls=Command)
@click.argument("name")
@click.option("--review", is_flag=True, help="Hand it in for review instead.")
@click.option("--check", metavar="SHELL", help="Run this, keep its output, and need it to pass.")
@evidence_option
@writes
def done(
    write: Write, name: str, review: bool, check: str | None, evidence: tuple[str, ...]
) -> None:
    """Finish a task that you hold.

    \b
    ledger task done deploy --check "make smoke" --evidence rollout.log
    """
    subject, data = subject_of("task", name), present(review=review or None)
    if check is None:
        write.submit("task.done", subject, data, evidence=evidence)
    else:
        _done_if(write, subject, data, check, evidence)


def _done_if(
    write: Write, subject: str, data: JsonObject, check: str, evidence: tuple[str, ...]
) -> None:
    from ledger.work import checks

    if not check.strip():
        raise BadInput("--check is empty, and so would pass. Give the command that proves it.")
    data, uploads = with_files(data, evidence) if evidence else (data, [])
    # It cites the task as it was before the check, which proves nothing about a later wording.
    request = write.request("task.done", subject, data, subject)
    echo = passages(write.app.as_json)[0]
    write.report(checks.finish(write.app.client, request, uploads, check, echo, write.delivery))


@click.command(cls=Command)
@click.argument("name")
@click.argument("verdict", type=click.Choice(["approve", "reject"], case_sensitive=False))
@writes
def review(write: Write, name: str, verdict: str) -> None:
    """Approve a task that was handed in, or give it back to its holder.

    \b
    ledger task review deploy approve --why "I ran the smoke test myself"
    """
    write.submit("task.review", subject_of("task", name), {"verdict": verdict})


ALL = [
    claim,
    by_name(
        "task.release", "Give a task back. For another seat's, add --expect and --why.", "deploy"
    ),
    by_name("task.block", "Mark a task as blocked.", 'deploy --why "the certificate has expired"'),
    by_name("task.drop", "Take a task out of the plan.", 'deploy --why "no longer needed"'),
    by_name("task.reopen", "Put a task back to todo.", 'deploy --why "the rollout was reverted"'),
    prove,
    done,
    review,
]
