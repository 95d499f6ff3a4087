"""Performing a side effect: log its start, act once, log its outcome.

Only the holder of the start's token acts. So a crash at any point leaves an effect that has not
run, one with its outcome, or one that is in doubt.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ledger.features.effects import model, rules, runners
from ledger.features.effects.model import FAILED, STARTED, SUCCEEDED, Effect
from ledger.inputs.upload import Upload
from ledger.kernel import names
from ledger.kernel.entry import ACCEPTED, REJECTED, Entry
from ledger.kernel.errors import BadInput, LedgerError, NotFound, Unsettled
from ledger.kernel.intent import Intent
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.rules import permission
from ledger.kernel.rules.verdict import Refusal
from ledger.kernel.state import State
from ledger.kernel.values import JsonObject, present
from ledger.service import process, queries, waiting
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.service.process import Outcome
from ledger.storage.replica import clock

_LOST_A_RACE = "taken"
_MOST_TRIES = 5


class Logged(NamedTuple):
    """An outcome as the log has it."""

    exit: int
    stdout: str | None = None
    stderr: str | None = None
    cut: bool = False
    redacted: bool = False

    @classmethod
    def of(cls, effect: Effect) -> "Logged":
        return cls(effect.exit or 0, effect.stdout, effect.stderr, effect.cut, effect.redacted)


def log(
    client: Client, start: Intent, outcome: Outcome, delivery: Delivery
) -> tuple[Result, Logged]:
    """Log an effect's output and outcome.

    They are not an atomic batch, so the outcome is kept if the output is refused, now or on
    delivery.
    """
    allowed, name = client.allowed_secrets, names.name_of(start.subject)
    streams = {"stdout": outcome.stdout.kept(allowed), "stderr": outcome.stderr.kept(allowed)}
    uploads = {
        stream: Upload.of(f"{name}.{stream}.log", kept.content)
        for stream, kept in streams.items()
        if kept.content
    }
    logged = Logged(
        outcome.exit,
        **{stream: upload.subject for stream, upload in uploads.items()},
        cut=any(kept.cut for kept in streams.values()),
        redacted=any(kept.redacted for kept in streams.values()),
    )
    new = client.read(
        lambda state: [each for each in uploads.values() if not state.get(each.subject)],
        quietly=True,
    )
    results: list[Result] = []
    try:
        client.write([*new, _finish(start, logged)], results.append, delivery)
    except BadInput:
        logged = Logged(outcome.exit, cut=True)
        client.write([_finish(start, logged)], results.append, delivery)
    if results[-1].status == REJECTED:
        raise LedgerError(str(results[-1].message), code=results[-1].code)
    if any(result.status == REJECTED for result in results):
        logged = Logged(outcome.exit, cut=True)
    return results[-1], logged


def withdraw(client: Client, start: Intent, why: str, delivery: Delivery) -> Result:
    """Log that a start was not acted on."""
    return client.submit(_finish(start, None) | {"why": why}, (), delivery)


def _finish(start: Intent, logged: Logged | None) -> JsonObject:
    data = {field: value for field, value in logged._asdict().items() if value} if logged else {}
    data |= {"exit": logged.exit if logged else None}
    data |= {field: start.data[field] for field in ("token", "attempt")}
    return {"kind": "effect.finish", "subject": start.subject, "actor": start.actor, "data": data}


def await_queued(client: Client, name: str, seconds: float) -> None:
    if ids := runners.queued_outcomes(client.replica, name):
        from ledger.sync import receipts

        for result in receipts.wait(client.replica, ids, seconds):
            if result.status == QUEUED:
                raise Unsettled(f"the outcome of {name} is in the outbox. {result.message}")


def last_entry(state: State, effect: Effect) -> Entry:
    subject = state.get(effect.subject)
    entry = subject and state.entry(subject.seq)
    if not entry:
        raise NotFound(f"{effect.subject} does not exist")
    return entry


def content(client: Client, record: str | None) -> bytes:
    return queries.record_content(client, record) if record else b""


class Action(NamedTuple):
    name: str
    command: list[str]
    envelope: JsonObject
    """`why`, `cites` and the like, for the start."""
    task: str | None = None
    approval: str | None = None
    wake: str | None = None
    idempotent: bool = False
    retry: bool = False

    @property
    def subject(self) -> str:
        return f"effect/{self.name}"

    def terms(self) -> JsonObject:
        links = present(task=self.task, approval=self.approval, wake=self.wake)
        flags = present(idempotent=self.idempotent or None, retry=self.retry or None)
        return {"command": self.command} | links | flags


class Report(NamedTuple):
    result: Result
    """Of the outcome. If there is none, of the start that was rejected or is queued."""
    outcome: Logged | None = None
    ran: bool = False
    """By this call. Otherwise the outcome is a recorded one."""


Act = Callable[[str], Outcome]
"""Does the deed, given its idempotency key."""


def perform(client: Client, action: Action, act: Act, delivery: Delivery) -> Report:
    """Run an effect unless it has already run.

    Raises Unsettled while the effect is running or in doubt.
    """
    return _Performance(client, action, delivery).carry_out(act)


class _Performance:
    def __init__(self, client: Client, action: Action, delivery: Delivery) -> None:
        self._client, self._replica = client, client.replica
        self._action, self._name, self._delivery = action, action.name, delivery
        # Only what had ended, or was lost, before this call is repeated by it. Callers that
        # arrive together then share one attempt.
        self._at_first = self._read()
        if self._at_first.status != SUCCEEDED if self._at_first else action.retry:
            waiting.catch_up(client)
            if action.retry and not delivery.dry_run:
                await_queued(client, self._name, delivery.wait)
            self._at_first = self._read()

    def _read(self) -> Effect | None:
        return self._replica.read(lambda state: Effect.find(state, self._name), quietly=True)

    def carry_out(self, act: Act) -> Report:
        known = self._at_first
        if known and self._differs(known):
            return Report(self._start(known, runners.new_token(self._replica)))
        if known and self._is_answer(known):
            return self._replay(known)
        if self._delivery.dry_run:
            return Report(self._start(known, "dry-run"))
        with runners.holding(self._replica, self._name, self._delivery.wait):
            for _ in range(_MOST_TRIES):
                report = self._try(act)
                if report.result.code != _LOST_A_RACE:
                    break
            return report

    def _try(self, act: Act) -> Report:
        started = self._unused_start()
        if started is None:
            effect = self._settled()
            if effect and not self._differs(effect) and self._is_answer(effect):
                return self._replay(effect)
            token = runners.new_token(self._replica)
            runners.keep_token(self._replica, self._name, token)
            started = self._start(effect, token)
        if started.status == QUEUED:
            return Report(started)
        runners.spend_token(self._replica, self._name)
        return self._act(started, act) if started.accepted else Report(started)

    def _differs(self, effect: Effect) -> bool:
        return effect.command not in (None, self._action.command)

    def _is_answer(self, effect: Effect) -> bool:
        again = self._action.retry and effect == self._at_first
        return effect.status == SUCCEEDED or (effect.status == FAILED and not again)

    def _replay(self, effect: Effect) -> Report:
        entry = self._replica.read(lambda state: last_entry(state, effect), quietly=True)
        first = (entry.intent.id, entry.seq, effect.subject, effect.version)
        return Report(Result(ACCEPTED, *first, duplicate=True), Logged.of(effect))

    def _start(self, before: Effect | None, token: str) -> Result:
        data = self._action.terms() | {
            "token": token,
            "attempt": before.attempt + 1 if before else 1,
        }
        request = {
            "id": token,
            "kind": "effect.start",
            "subject": self._action.subject,
            "data": data,
        }
        return self._client.submit(self._action.envelope | request, (), self._delivery)

    def _unused_start(self) -> Result | None:
        """Return the result of this start, if an earlier process here logged it but never acted."""
        token = runners.kept_token(self._replica, self._name)
        if token is None:
            return None
        from ledger.sync import receipts

        try:
            result = receipts.look_up(self._replica, token, self._delivery.wait)
        except NotFound:
            return None
        if result.status == QUEUED:
            return result
        start, effect = self._intent(token), self._read()
        if not result.accepted:
            return result if self._asks_the_same(start) else None
        if not (effect and effect.token == token and effect.status == STARTED):
            return None
        if not self._asks_the_same(start):
            withdraw(self._client, start, "asked again on other terms", self._delivery)
            return None
        if not waiting.catch_up(self._client):
            raise Unsettled(f"{self._name} has not run: its plan cannot be checked. Ask again.")
        return result

    def _asks_the_same(self, start: Intent) -> bool:
        terms = {key: value for key, value in start.data.items() if key not in ("token", "attempt")}
        ours = (
            self._client.actor,
            self._action.terms(),
            set(self._action.envelope.get("cites", ())),
        )
        return (start.actor, terms, set(start.cites or ())) == ours

    def _intent(self, token: str) -> Intent:
        entry = self._replica.read(lambda state: state.entry_by_id(token), quietly=True)
        if entry is None:
            raise Unsettled(f"{self._name} has not run: its start was overruled. Ask again.")
        return entry.intent

    def _settled(self) -> Effect | None:
        """Wait until the effect has ended or may be repeated, and return it."""
        await_queued(self._client, self._name, self._delivery.wait)
        effect = self._read()
        if effect is None or effect.status != STARTED or self._differs(effect):
            return effect
        is_dead = runners.is_ours(self._replica, effect.token)
        if not is_dead:
            seconds = self._delivery.wait - clock.age(effect.started_at)
            if ended := waiting.until(self._client, self._ended, min(seconds, self._delivery.wait)):
                return ended
        if (effect.idempotent or self._action.idempotent) and (is_dead or effect == self._at_first):
            return effect
        fate = "its process is gone" if is_dead else "it may still be running there"
        raise Unsettled(
            f"{self._name} is in doubt: {effect.actor} started it on {effect.machine} "
            f"{clock.relative(effect.started_at)}, it has no outcome, and {fate}.\n"
            + rules.way_out(self._name),
            code="in-doubt",
        )

    def _ended(self, state: State) -> Effect | None:
        effect = Effect.find(state, self._name)
        return effect if effect and effect.status != STARTED else None

    def _act(self, started: Result, act: Act) -> Report:
        start = self._intent(started.id)
        objection, key = self._replica.read(
            lambda state: (self._objection(state, start), model.idempotency_key(state, self._name)),
            quietly=True,
        )
        if objection:
            logged = withdraw(self._client, start, objection.message, self._delivery)
            seq, (code, message) = logged.seq or started.seq, objection
            return Report(started._replace(status=REJECTED, seq=seq, code=code, message=message))
        outcome = act(key)
        try:
            return Report(*log(self._client, start, outcome, self._delivery), ran=True)
        except (LedgerError, OSError) as error:
            found = FAILED if outcome.exit else SUCCEEDED
            raise Unsettled(
                f"{self._name} ran and exited with {outcome.exit}, but that could not be logged, "
                f"so it is in doubt. The cause: {error}\n"
                f'Once that is mended: ledger effect resolve {self._name} {found} --why "…"',
                code="in-doubt",
            ) from None

    def _objection(self, state: State, start: Intent) -> Refusal | None:
        """Check the start again before acting.

        On a follower, hours may have passed since it was decided.
        """
        effect = Effect.find(state, self._name)
        if not (effect and effect.token == start.id and effect.status == STARTED):
            return Refusal(_LOST_A_RACE, f"{self._name} was taken over or resolved meanwhile")
        return permission.check(start, state) or rules.reason_not_to_run(
            effect, state, clock.now(), resumes=True
        )


def running(client: Client, command: list[str]) -> Act:
    """Return an action that runs a user's command and streams its output."""
    out, err = client.reporter.output, partial(client.reporter.output, is_error=True)
    return lambda key: process.run(command, {"LEDGER_IDEMPOTENCY_KEY": key}, out, err)
