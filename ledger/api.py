"""The public `Ledger` class. Reads return the same JSON as the command line prints."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, ClassVar, Literal, Self

from ledger import duties
from ledger.client import opening, queries
from ledger.client.client import WAIT_SECONDS, Client, Delivery
from ledger.core import limits
from ledger.core.result import Result
from ledger.core.values import JsonObject, present
from ledger.replica.voice import Voice

StrPath = str | os.PathLike[str]


class Ledger:
    """One actor's handle on a ledger. A rejection is a `Result`; a failure is a `LedgerError`.

    It may be shared between threads, but not across a fork.
    """

    _voice: ClassVar[Voice] = Voice()

    def __init__(self, path: StrPath | None = None, *, actor: str | None = None) -> None:
        """Without arguments, the ledger and the actor are found as on the command line."""
        self._client = Client(opening.find(path, self._voice), actor, duties.after_change)

    @classmethod
    def init(
        cls,
        path: StrPath,
        *,
        machine: str | None = None,
        remote: str | None = None,
        actor: str | None = None,
        ci: bool = False,
    ) -> Self:
        """Make a guarded ledger, with this clone as its writer."""
        replica = opening.make(path, cls._voice, machine, actor, remote, ci)
        replica.close()
        return cls(replica.root, actor=actor)

    def close(self) -> None:
        self._client.replica.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    @property
    def path(self) -> str:
        return str(self._client.replica.root)

    def submit(
        self,
        kind: str,
        subject: str,
        data: Mapping[str, Any] | None = None,
        *,
        why: str | None = None,
        expect: int | Literal["any"] | None = None,
        cites: Mapping[str, int] | None = None,
        key: str | None = None,
        minor: bool = False,
        evidence: Sequence[StrPath] = (),
        dry_run: bool = False,
        pushed: bool = False,
        wait: float = WAIT_SECONDS,
    ) -> Result:
        """Submit one intent. `evidence` names files, which are added atomically with it."""
        from ledger.intake.upload import Upload, with_evidence

        uploads = [Upload.read(path) for path in evidence]
        request = present(kind=kind, subject=subject, why=why, expect=expect, key=key, minor=minor)
        request |= {"data": with_evidence(dict(data or {}), uploads), "cites": dict(cites or {})}
        return self._client.submit(request, uploads, Delivery(dry_run, False, pushed, wait))

    def submit_all(
        self,
        intents: Iterable[Mapping[str, Any]],
        *,
        atomic: bool = False,
        dry_run: bool = False,
        pushed: bool = False,
        wait: float = WAIT_SECONDS,
        each: Callable[[Result], None] | None = None,
    ) -> list[Result]:
        """Submit intents in order. With `each`, results go there instead, and memory stays flat."""
        results: list[Result] = []
        requests = (dict(i) if isinstance(i, Mapping) else i for i in intents)
        self._client.write(
            requests, each or results.append, Delivery(dry_run, atomic, pushed, wait)
        )
        return results

    def add_record(self, path: StrPath, *, why: str | None = None) -> Result:
        """Keep a file. Its subject is `record/` and its sha256."""
        from ledger.intake.upload import Upload

        results: list[Result] = []
        self._client.write([Upload.read(path)._replace(envelope={"why": why})], results.append)
        return results[0]

    def claim_next(self, *, goal: str | None = None, wait: float = WAIT_SECONDS) -> Result | None:
        """Claim the most urgent ready task. None if there is none."""
        from ledger.client import planning

        return planning.claim_next(self._client, goal, {}, Delivery(wait=wait))

    def receipt(self, id: str, *, wait: float = 0) -> Result:
        """The answer to an intent that was `queued`."""
        from ledger.fleet import receipts

        return receipts.look_up(self._client.replica, id, wait)

    def show(
        self, subject: str, *, at: int | str | None = None, valid_at: str | None = None
    ) -> JsonObject:
        """`{"subject", "version", "fields"}`, now or `at` a seq or time. Raises NotFound."""
        from copy import deepcopy

        if at is None and valid_at is None:
            found = self._client.read(lambda state: queries.existing(state, subject))
        else:
            from ledger.audit.travel import subject_then

            found = self._client.read(lambda state: subject_then(state, subject, at, valid_at))
        return {
            "subject": found.subject,
            "version": found.version,
            "fields": deepcopy(found.fields),
        }

    def why(
        self, subject: str, field: str | None = None, *, deep: bool = False
    ) -> list[JsonObject]:
        """What was asked of a subject and what changed, oldest first."""
        from ledger.audit.story import story

        return self._client.read(lambda state: story(state, subject, field, deep=deep))

    def log(
        self,
        *,
        limit: int | None = 20,
        actor: str | None = None,
        machine: str | None = None,
        kind: str | None = None,
        subject: str | None = None,
        status: str | None = None,
        since: int | str | None = None,
        until: int | str | None = None,
        text: str | None = None,
    ) -> list[JsonObject]:
        """The last entries that pass the filters of `ledger log`, oldest first."""
        from ledger.audit.search import Filter, Search

        parts = [[part] if part else [] for part in (actor, machine, kind, subject, status)]
        wanted = Filter._make([*parts, since, until, text])
        return self._client.read(
            lambda state: [entry.to_json() for entry in Search(state, wanted).last(state, limit)]
        )

    def tasks(self, *, finished: bool = False, at: int | str | None = None) -> list[JsonObject]:
        """The open tasks, or all of them, by status and then most urgent first."""
        from ledger.client import past
        from ledger.model import task

        statuses = [s for s in task.STATUSES if finished or s not in task.FINISHED]
        return past.read(self._client, at, lambda state: task.listing(state, statuses))

    def record(self, reference: str) -> bytes:
        """A record's content, by its subject, the start of its hash, or its file name."""
        return queries.record_content(self._client, reference)

    def status(self) -> JsonObject:
        return {section.key: section.value for section in duties.status(self._client)}

    def sync(self, *, timeout: float = limits.REMOTE_SECONDS) -> JsonObject:
        """One round with the hub."""
        return self._client.sync(timeout).to_json()

    def backup(self, *, timeout: float = limits.REMOTE_SECONDS) -> JsonObject:
        """Check what is new, sync with the hub, and push to the mirrors."""
        from ledger.fleet.backup import backup

        try:
            done = backup(self._client.replica, timeout)
        finally:
            self._client.changed()
            duties.perform("hourly", self._client)
        return done.round.to_json() | {"remotes": done.remotes}

    def verify(self) -> JsonObject:
        """`status` is `ok` or `damaged`, and each of the `findings` names its file and line."""
        from ledger.upkeep.verify import verify

        found = verify(self._client.replica)
        for check in duties.defined("verify") if found.ok else ():
            found.findings.extend(check(self._client))
        return found.to_json()

    def repair(self) -> JsonObject:
        """Make the index and every view again from the log, and heal `main`."""
        from ledger.upkeep.repair import repair

        done = repair(self._client.replica)
        self._client.changed()
        return {"status": "ok", **done._asdict()}
