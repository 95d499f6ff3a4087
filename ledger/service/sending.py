"""From requests to answers: check the input, submit it, and know a repeat after exit 4."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache, cached_property
from hashlib import sha256

from ledger.inputs.spool import Spool
from ledger.inputs.validate_intent import IntentValidator, new_id
from ledger.kernel import lookalikes
from ledger.kernel.errors import BadInput, Damaged
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine, record
from ledger.kernel.model.policy import Policy
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.rules.codes import CLOSED
from ledger.kernel.values import JsonObject, encode
from ledger.service.delivery import Delivery
from ledger.service.signer import KeyFile, Signer
from ledger.service.spooling import Item, spooled
from ledger.storage.index.index import Index
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.draft import Draft
from ledger.storage.writer.write import dry_run
from ledger.sync import pending_replies
from ledger.sync.submit import Submission


class Sending:
    """One command's worth of writing."""

    def __init__(
        self, replica: Replica, actor: Callable[[], str], delivery: Delivery, key_file: KeyFile
    ) -> None:
        """`actor` is asked only if a request names none."""
        self._replica, self._actor, self._delivery = replica, cache(actor), delivery
        self._signer = Signer(replica, key_file)
        self.has_asked_hub = False
        self._deadline = 0.0

    @cached_property
    def validator(self) -> IntentValidator:
        if ended := self._replica.read(machine.ended, quietly=True):
            raise Damaged(ended, code=CLOSED)
        allowed = self._replica.read(Policy.read, quietly=True).allowed_secrets
        validator = IntentValidator(self._actor, self._replica.identity.machine, allowed)
        validator.checks.append(self._refuse_lookalikes)
        return validator

    def _refuse_lookalikes(self, intent: Intent) -> None:
        """At once and at any revision, and for an actor that the log knows only by its entries."""
        actor, seen = intent.actor, lookalikes.skeleton(intent.actor)

        def problem(state: Index) -> str | None:
            wrote = (next(state.entries("WHERE actor = ?", each), None) for each in (seen, actor))
            if seen != actor and next(wrote) and not next(wrote):
                return lookalikes.in_words(actor, seen)
            return lookalikes.problem(intent, state)

        is_odd = seen != actor or lookalikes.skeleton(intent.subject) != intent.subject
        if is_odd and (found := self._replica.read(problem, quietly=True)):
            raise BadInput(f"{found}. Nothing was written.", code="lookalike")

    def submit(self, items: Iterable[Item], on_result: Callable[[Result], None]) -> None:
        """Check all of the input, submit it run by run, and pass on each answer in order."""
        replica, delivery = self._replica, self._delivery
        with closing(spooled(items, self.validator, self._signer, replica)) as spool:
            if (first := next(iter(spool), None)) is None:
                return
            submission = Submission(replica, pushed=delivery.pushed, offline=delivery.offline)
            if delivery.dry_run:
                dry_run(replica, lambda draft: self._dry_run(draft, spool, on_result))
                return
            command, done = cache(lambda: delivery.repeat_as or _fingerprint(spool)), 0
            if (results := self._repeated(first.principal, command)) is None:
                for run in self._runs(spool):
                    done += len(run)
                    for result in submission.add(run, spool.content, is_last=done == spool.count):
                        on_result(result)
                    replica.reporter.progress("submitting", done, spool.count)
                results = self._awaited(submission, first.principal, command)
            for result in results:
                on_result(result)

    def submit_composed(self, compose: Callable[[Index], JsonObject | None]) -> Result | None:
        """As `submit`, for the one request that `compose` makes of the state, if it makes any."""
        replica, delivery, actor = self._replica, self._delivery, self._actor()
        repeat_as, validator, results = delivery.repeat_as, self.validator, list[Result]()
        if delivery.dry_run:
            self.submit(filter(None, [replica.read(compose)]), results.append)
        elif repeat_as and (repeated := self._repeated(actor, lambda: repeat_as)):
            results = repeated
        else:
            submission = Submission(replica, pushed=delivery.pushed, offline=delivery.offline)
            intent, results = submission.add_composed(
                lambda state: validator.admit(request) if (request := compose(state)) else None,
                self._signer.signed if self._signer.signs_for(actor) else None,
                self._seconds_left(),
            )
            command = repeat_as or _fingerprint([intent] if intent else [])
            results += self._awaited(submission, actor, lambda: command)
        return results[0] if results else None

    def _seconds_left(self) -> float:
        """`--wait` is for all of a command's waits together, from the first on."""
        self._deadline = self._deadline or time.monotonic() + self._delivery.wait
        return max(0, self._deadline - time.monotonic())

    def _awaited(
        self, submission: Submission, actor: str, command: Callable[[], str]
    ) -> list[Result]:
        if not submission.awaited:
            return []
        self.has_asked_hub, results = True, []
        try:
            results = submission.wait(self._seconds_left())
        finally:  # After Ctrl-C, the intents are queued just as after exit 4.
            if not results or any(result.status == QUEUED for result in results):
                ids = submission.awaited
                pending_replies.leave_unanswered(self._replica, actor, command(), ids)
        return results

    def _repeated(self, actor: str, command: Callable[[], str]) -> list[Result] | None:
        """The answers, if this repeats a command that exited 4 and its intents still answer it."""
        replica = self._replica
        if not pending_replies.has_unanswered(replica, actor):
            return None
        if not (ids := pending_replies.unanswered(replica, actor, command())):
            return None
        from ledger.sync import receipts

        self.has_asked_hub = True
        results = receipts.resume(replica, ids, self._seconds_left())
        if not any(result.status == QUEUED for result in results or ()):
            pending_replies.answered(replica, actor, command())
        return results

    def _runs(self, spool: Spool) -> Iterable[list[Intent]]:
        """The intents, cut into what one commit takes. An atomic batch is one run."""
        if not self._delivery.atomic:
            return spool.runs()
        spool.require_atomic_size()
        batch = new_id() if spool.count > 1 else None
        return [[intent._replace(batch=batch) for intent in spool]]

    def _dry_run(self, draft: Draft, spool: Spool, on_result: Callable[[Result], None]) -> None:
        for run in self._runs(spool):
            for result in draft.decide_all(run, spool.content):
                seq = result.seq if result.duplicate else None
                on_result(result._replace(seq=seq, dry_run=True))
            draft.forget()


def _fingerprint(intents: Iterable[Intent]) -> str:
    """Leaves out what a repeat fills in anew: ids, cited versions, and evidence already there."""
    digest = sha256()
    for intent in _without_leading_records(intents):
        asked = [intent.kind, intent.subject, intent.data, intent.expect, intent.why, intent.key]
        digest.update(encode([*asked, sorted(intent.cites or ())]).encode())
    return digest.hexdigest()


def _without_leading_records(intents: Iterable[Intent]) -> Iterable[Intent]:
    others = False
    for intent in intents:
        others = others or intent.kind != record.ADD
        if others:
            yield intent
    if not others:
        yield from intents
