"""`ledger task`: the steps in a task's life."""

import click

from ledger.cli.app import Command
from ledger.cli.writing import Write, evidence_option, subject_of, writes
from ledger.core.values import present


def _step(verb: str, summary: str, example: str = "") -> click.Command:
    @click.command(verb, cls=Command, help=f"{summary}\n\n\b\nledger task {verb} deploy{example}")
    @click.argument("name")
    @writes
    def step(write: Write, name: str) -> None:
        write.submit(f"task.{verb}", subject_of("task", name))

    return step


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
@evidence_option
@writes
def done(write: Write, name: str, review: bool, evidence: tuple[str, ...]) -> None:
    """Finish a task that you hold.

    \b
    ledger task done deploy --evidence rollout.log
    """
    data = present(review=review or None)
    write.submit("task.done", subject_of("task", name), data, evidence=evidence)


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
    _step("claim", "Take a ready task, or go on with a blocked one."),
    _step("release", "Give a task back. For another seat's, add --expect and --why."),
    _step("block", "Mark a task as blocked.", ' --why "the certificate has expired"'),
    _step("drop", "Take a task out of the plan.", ' --why "no longer needed"'),
    _step("reopen", "Put a task back to todo.", ' --why "the rollout was reverted"'),
    prove,
    done,
    review,
]
