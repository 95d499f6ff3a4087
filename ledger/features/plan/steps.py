"""The steps in a task's life."""

from hashlib import sha256

from ledger.inputs import validate_intent
from ledger.inputs.upload import Upload
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.values import JsonObject, present
from ledger.service import process, queries
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.service.parameters import DURATION, EVIDENCE, NAME, argument, choice, option
from ledger.service.writing import Write, by_name, with_files, write_operation


@write_operation(
    NAME,
    option(
        "--ttl DURATION",
        "After this long, another seat may take it. A proof renews it.",
        DURATION,
    ),
)
def task_claim(write: Write, name: str, ttl: float | None) -> Result:
    """Take a ready task, or go on with a blocked one.

    $ ledger task claim deploy --ttl 2h
    """
    return write.submit("task.claim", subject_of("task", name), present(ttl_seconds=ttl))


@write_operation(
    NAME,
    argument("TEXT", dest="proven"),
    option("--next TEXT", "The next step.", dest="next_step"),
    EVIDENCE,
)
def task_prove(
    write: Write, name: str, proven: str, next_step: str | None, evidence: list[str]
) -> Result:
    """Report what is now proven. It replaces the last proof, its next step and its evidence.

    $ ledger task prove deploy "staging is green" --next "roll out" --evidence smoke.log
    """
    data = present(proven=proven, next=next_step)
    return write.submit("task.prove", subject_of("task", name), data, evidence=evidence)


@write_operation(
    NAME,
    option("--review", "Hand it in for review instead."),
    option("--check SHELL", "Run this, keep its output, and need it to pass.", local=True),
    EVIDENCE,
)
def task_done(
    write: Write, name: str, review: bool, check: str | None, evidence: list[str]
) -> Result:
    """Finish a task that you hold.

    $ ledger task done deploy --check "make smoke" --evidence rollout.log
    """
    subject, data = subject_of("task", name), present(review=review or None)
    if check is None:
        return write.submit("task.done", subject, data, evidence=evidence)
    if not check.strip():
        raise BadInput("--check is empty, and so would pass. Give the command that proves it.")
    data, uploads = with_files(data, evidence)
    # It cites the task as it was before the check, which proves nothing about a later wording.
    request = write.request("task.done", subject, data, subject)
    return _finish_by_check(write.client, request, uploads, check, write.delivery)


@write_operation(NAME, argument("VERDICT", choice(["approve", "reject"])))
def task_review(write: Write, name: str, verdict: str) -> Result:
    """Approve a task that was handed in, or give it back to its holder.

    $ ledger task review deploy approve --why "I ran the smoke test myself"
    """
    return write.submit("task.review", subject_of("task", name), {"verdict": verdict})


task_release = by_name(
    "task.release", "Give a task back. For another seat's, add --expect and --why.", "deploy"
)
task_block = by_name(
    "task.block", "Mark a task as blocked.", 'deploy --why "the certificate has expired"'
)
task_drop = by_name("task.drop", "Take a task out of the plan.", 'deploy --why "no longer needed"')
task_reopen = by_name(
    "task.reopen", "Put a task back to todo.", 'deploy --why "the rollout was reverted"'
)


def _finish_by_check(
    client: Client,
    request: JsonObject,
    evidence: list[Upload],
    command: str,
    delivery: Delivery,
) -> Result:
    """Run the check, and submit the `task.done` with its verdict. A dry run takes it as passed."""
    subject, data, allowed = request["subject"], request["data"], client.allowed_secrets
    validate_intent.check_content(
        request | {"check": command}, allowed
    )  # Before a long check, not after.
    actor, key = client.actor, request.get("key")
    if client.has_newest_log:
        client.read(lambda state: queries.existing(state, subject))
    first = client.read(lambda state: state.entry_by_key(actor, key)) if key else None
    earlier = first.intent.data.get("check") if first and first.intent.kind == "task.done" else None
    if earlier and earlier["command"] == command:
        return client.submit(request | {"data": data | {"check": earlier}}, evidence, delivery)
    status, said = (0, b"") if delivery.dry_run else _run(command, client.reporter.output, allowed)
    transcript = f"$ {command}\n".encode() + said + f"[exit {status}]\n".encode()
    output = Upload.of(f"{names.name_of(subject)}.check.log", transcript)
    if status:  # A rejection would take the record with it.
        client.write([output], lambda _: None, delivery._replace(offline=True))
    # After exit 4, a repeat with the same verdict is the same request, whatever it printed.
    asked = sha256(ascii((subject, data, command, key, status)).encode()).hexdigest()
    delivery = delivery._replace(repeat_as=asked)
    check = {"command": command, "exit": status, "output": output.subject}
    uploads = evidence if status else [*evidence, output]
    return client.submit(request | {"data": data | {"check": check}}, uploads, delivery)


def _run(command: str, echo: process.Echo, allowed: list[str]) -> tuple[int, bytes]:
    outcome = process.run(["/bin/sh", "-c", command], {}, echo, None)
    said = outcome.stdout.kept(allowed).content
    return outcome.exit, said + b"\n" * (said[-1:] not in (b"", b"\n"))
