"""Operations that check and repair a clone. Each imports what it needs when it runs."""

from contextlib import closing

from ledger.kernel import limits, names
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import BadInput, LedgerError, Unsettled
from ledger.kernel.result import QUEUED
from ledger.kernel.text import entries, first_lines, some
from ledger.kernel.values import JsonObject, present
from ledger.service import extension_points
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.extension_types import Diagnosis, Step, report
from ledger.service.parameters import option
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation


def verification_in_words(found: JsonObject) -> str:
    from ledger.maintenance.verify import Finding

    if not found["findings"]:
        partly = "" if found["decided_again"] else " Upgrade to check its verdicts and views too."
        return f"ok: {entries(found['entries'])}, head {found['sha256']}.{partly}"
    lines = [f"{each['where']}: {Finding(**each)}" for each in found["findings"]]
    return "\n".join(
        [
            "damaged",
            *first_lines(lines, 40, "all: --json"),
            "To mend what can be mended: ledger repair",
        ]
    )


@operation()
def verify(client: Client) -> Answer:
    """Check the chain, every verdict, the records, the views and the work tree. Exits 3 on a fault.

    $ ledger verify
    """
    from ledger.maintenance import verify as verifying

    # Before the client opens a fresh clone, which would read the whole log a first time.
    with closing(client.unopened()) as unopened:
        decided = verifying.decide_into_new_index(unopened)
    found = verifying.verify(client.replica, decided)
    for check in extension_points.defined("verify") if found.ok else ():
        found.findings.extend(check(client))
    answer = found.to_json()
    return Answer(answer, lambda: verification_in_words(answer), 3 if found.findings else 0)


@operation(local=True)
def repair(client: Client) -> Answer:
    """Make the views and the index again from the log, and heal main. Edits are set aside.

    $ ledger repair
    """
    from ledger.maintenance import repair as repairing

    done = repairing.repair(client.replica)
    client.changed()
    words = f"ok: the views and the index follow from {entries(done.entries)}."
    return Answer({"status": "ok", **done._asdict()}, words)


@operation()
def doctor(client: Client) -> Answer:
    """Report what is wrong with this clone's set-up, each with its fix. Exits 1 on a problem.

    $ ledger doctor
    """
    return report(diagnoses(client), "ok: nothing is wrong.")


def diagnoses(client: Client) -> list[Diagnosis]:
    from ledger.maintenance.doctor import examine, obstacles_to_writing

    found = list(obstacles_to_writing(client.replica))
    try:
        found += examine(client.replica)
        if not any(each.check == "repository" for each in found):
            found += (
                each for check in extension_points.defined("doctor") for each in check(client)
            )
    except (Unsettled, OSError):
        if not found:  # Otherwise what was found is the cause, and the better answer.
            raise
    return found


@operation(
    option("--force", "Even if a machine was seen on an older release this week."),
    writes=True,
    local=True,
)
def upgrade(client: Client, force: bool) -> Answer:
    """Raise the ledger to this release's revision, by a logged entry. A pinned writer must do it.

    Machines on an older release go on reading and delivering, but can no longer decide.

    $ ledger upgrade
    """
    from ledger.maintenance.doctor import left_behind
    from ledger.schedule import watch
    from ledger.storage.writer.commit import require_decidable
    from ledger.sync import roster, takeover

    replica = client.replica
    is_due = client.read(lambda state: state.head.v) < REVISION
    if is_due and client.has_hub and not (force and client.has_newest_log):
        client.sync()
    with client.reading() as state:
        require_decidable(replica)
        before = state.head.v
    if before < REVISION:
        if behind := [] if force else roster.on_older_release(replica):
            raise LedgerError(
                f"seen on an older release this week: {some(behind)}. Install this release there "
                "and run `ledger sync`, or leave them behind with --force. Nothing was written.",
                code="machines-behind",
            )
        data = {"revision": REVISION}
        intent = client.own_intent({"kind": names.UPGRADE, "subject": names.IDENTITY, "data": data})
        result = takeover.upgrade(replica, intent, limits.REMOTE_SECONDS)
        # If another machine was first, ours is rejected, and all is well.
        if replica.read(lambda state: state.head.v) < REVISION:
            raise LedgerError(str(result.message), code=result.code)
        client.changed()
        if watch.stop_if_outdated(replica):
            client.notice("stopped a watcher of an older release. Run: ledger schedule install")
        if client.has_hub:
            for each in left_behind(replica):
                client.notice(f"{each.problem}. Fix: {each.fix}")
            client.notice("if the hub runs `ledger guard server`, install this release there too.")
    words = "is already at" if before == REVISION else f"went from revision {before} to"
    return Answer(
        {"status": "ok", "revision": REVISION}, f"The ledger {words} revision {REVISION}."
    )


@write_operation(local=True)
def adopt(write: Write) -> Answer:
    """Turn hand edits of the views, in the work tree or set aside, into intents.

    Each expects the version that was edited. What no intent can express is listed, stays where it
    was set aside, and makes the exit status 1.

    $ ledger adopt --why "amai really has moved"
    """
    from ledger.githooks import adoption

    client, replica, envelope = write.client, write.client.replica, write.envelope()
    dry_run = write.delivery.dry_run
    if not dry_run:
        if not envelope.get("why", "").strip():
            raise BadInput('adopting an edit needs a reason: --why "…". To look first: --dry-run')
        adoption.set_edits_aside(replica)
    sources = adoption.sources(replica)
    plans = [adoption.plan(replica, source) for source in sources]
    base = {"why": "a dry run"} | envelope
    statuses = write.submit_all(_request(step, base) for step in adoption.distinct_steps(plans))
    if not dry_run and QUEUED not in statuses:
        adoption.mark_adopted(replica, sources)
    for source, plan in zip(sources, plans, strict=True):
        for part in plan.left:
            client.notice(f"not adopted: {part} (see {source.copy})")
    if not sources:
        client.notice("there is no hand edit to adopt.")
    return Answer(None, "", int(any(plan.left for plan in plans) and QUEUED not in statuses))


def _request(step: Step, envelope: JsonObject) -> JsonObject:
    own = present(kind=step.kind, subject=step.subject, data=step.data, actor=step.actor)
    return envelope | own | {"expect": envelope.get("expect", step.expect), "key": None}
