"""The public `Ledger` class: `call` for any operation, and typed methods for the everyday ones."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from types import TracebackType
from typing import Any, Literal, Self

from ledger.kernel import limits
from ledger.kernel.errors import BadInput
from ledger.kernel.result import Result
from ledger.kernel.values import JsonObject
from ledger.service import queries, table
from ledger.service.client import Client
from ledger.service.delivery import WAIT_SECONDS, Delivery
from ledger.service.table import Operation
from ledger.service.writing import with_retry_command

StrPath = str | os.PathLike[str]
Cites = Mapping[str, int] | Sequence[str]
"""Versions by subject, or subjects as `--cite` takes them: `fact/x`, `fact/x@3`, `fact/x@seen`."""
_NO_LIMIT = 2**53


class Ledger:
    """One actor's handle on a ledger. A rejection is an answer; a failure is a `LedgerError`.

    It may be shared between threads, but not across a fork.
    """

    def __init__(self, path: StrPath | None = None, *, actor: str | None = None) -> None:
        """Without arguments, the ledger and the actor are found as on the command line."""
        self._client = Client(path, actor)
        self._client.require_own_name()
        self._root = self._client.root

    @classmethod
    def init(
        cls,
        path: StrPath,
        *,
        machine: str | None = None,
        remote: str | None = None,
        actor: str | None = None,
        ci: bool = False,
        writer: str | None = None,
    ) -> Self:
        """Make a guarded ledger. `writer` is "any", the default with a `remote`, or "pinned"."""
        options = {"machine": machine, "remote": remote, "ci": ci, "writer": writer}
        with closing(Client(actor=actor)) as client:
            made = table.call(client, "init", {"dir": path, "no_use": True, **options})
        return cls(made["path"], actor=actor)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    @property
    def path(self) -> str:
        return str(self._root)

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Run any operation, and return what its command prints under `--json`.

        Its name is the command's words joined by `_`, and its arguments are the command's own, in
        lower case: `call("approval_ask", name="wipe", text="Wipe staging?", expires="2h")`. Where
        the command prints several lines, they come as a list, or go one by one to `each=callback`.
        """
        return table.call(self._client, operation, arguments, arguments.pop("each", None))

    def _write(self, operation: str | Operation, /, **arguments: Any) -> Result:
        answer = table.call(self._client, operation, arguments)
        answer |= {field: tuple(answer[field]) for field in ("stale", "news")}
        return Result(*(answer[field] for field in Result._fields))

    def submit(
        self,
        kind: str,
        subject: str,
        data: Mapping[str, Any] | None = None,
        *,
        why: str | None = None,
        expect: int | Literal["any", "seen"] | None = None,
        cites: Cites | None = None,
        key: str | None = None,
        minor: bool = False,
        evidence: Sequence[StrPath] = (),
        dry_run: bool = False,
        pushed: bool = False,
        wait: float = WAIT_SECONDS,
    ) -> Result:
        """Submit one intent. `evidence` names files, which are added atomically with it."""
        from ledger.service.writing import intent

        asked: JsonObject = {
            "kind": kind,
            "subject": subject,
            "data": dict(data or {}),
            "evidence": evidence,
        }
        asked |= {"why": why, "expect": expect, "cite": cites, "key": key, "minor": minor}
        return self._write(intent, **asked, dry_run=dry_run, pushed=pushed, wait=wait)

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
        client, keep = self._client, each or results.append
        client.write(
            requests,
            lambda r: keep(with_retry_command(client, r)),
            Delivery(dry_run, atomic, pushed, wait),
        )
        if results:
            with suppress(BadInput):  # Each intent may name its actor, and the handle none.
                results[-1] = results[-1]._replace(news=tuple(self.call("news", peek=True)))
        return results

    def add_record(self, path: StrPath, *, why: str | None = None) -> Result:
        """Keep a file. Its subject is `record/` and its sha256."""
        return self._write("record_add", file=path, why=why)

    def redact(self, seq: int | str, *, why: str) -> Result:
        """Withdraw the text of an entry, or a `record/SHA256`, from everything but the log."""
        return self._write("redact", seq=seq, why=why)

    def claim_next(self, *, goal: str | None = None, wait: float = WAIT_SECONDS) -> Result | None:
        """Claim the most urgent ready task. None if there is none."""
        from ledger.features.plan.planning import NothingReady

        try:
            return self._write("task_next", claim=True, goal=goal, wait=wait)
        except NothingReady:
            return None

    def receipt(self, id: str, *, wait: float = 0) -> Result:
        """The answer to an intent that was `queued`."""
        return self._write("receipt", id=id, wait=wait)

    def checkpoint(
        self,
        doing: str | None = None,
        *,
        next: str | None = None,
        corrections: Sequence[str] = (),
        drafts: Sequence[str] = (),
        env: Mapping[str, str | None] | None = None,
        clear: Sequence[str] = (),
    ) -> Result:
        """Save the actor's working state. What is left out is kept. `queued` counts as saved."""
        lists = {"correction": corrections, "draft": drafts, "clear": clear}
        return self._write("checkpoint", doing=doing, next=next, env=env, **lists)

    def remember(
        self,
        text: str,
        *,
        name: str | None = None,
        type: str | None = None,
        pin: bool | None = None,
        shared: bool = False,
        cites: Cites | None = None,
        why: str | None = None,
    ) -> Result:
        """Keep a memory. With `cites`, it goes stale when one of them moves on."""
        how = {"name": name, "type": type, "pin": pin, "shared": shared}
        return self._write("remember", text=text, cite=cites, why=why, **how)

    def news(self) -> list[JsonObject]:
        """What has changed since the actor was shown it, and others' answers. It is then read."""
        return list(self.call("news"))

    def brief(self, *, budget: int | None = None) -> JsonObject:
        """All that the actor needs after a lost context, as `text`, and what was `left_out`."""
        return dict(self.call("brief", budget=budget))

    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        everyone: bool = False,
        type: str | Sequence[str] = (),
        since: str | None = None,
        at: int | str | None = None,
    ) -> list[JsonObject]:
        """Memories, facts, tasks, messages and reasons, best first. `type` narrows the search."""
        return list(
            self.call(
                "recall", query=query, limit=limit, everyone=everyone, type=type, since=since, at=at
            )
        )

    def show(
        self, subject: str, *, at: int | str | None = None, valid_at: str | None = None
    ) -> JsonObject:
        """`{"subject", "version", "fields"}`, now or `at` a seq or time. Raises NotFound."""
        return dict(self.call("show", subject=subject, at=at, valid_at=valid_at))

    def why(
        self, subject: str, field: str | None = None, *, deep: bool = False
    ) -> list[JsonObject]:
        """What was asked of a subject and what changed, oldest first."""
        return list(self.call("why", subject=subject, field=field, deep=deep))

    def explain(self, subject: str) -> JsonObject:
        """A subject's original entry, its writer, its recomputation, its keys and its cites."""
        return dict(self.call("explain", subject=subject))

    def impact(
        self, subject: str, *, all: bool = False, at: int | str | None = None
    ) -> list[JsonObject]:
        """What depends on a subject, and would go stale if it changed."""
        return list(self.call("impact", subject=subject, all=all, at=at))

    def query(self, sql: str, *, timeout: float | None = None) -> list[JsonObject]:
        """The rows of one read-only SELECT."""
        return list(self.call("query", sql=sql, timeout=timeout))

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
        by = {
            "actor": actor,
            "machine": machine,
            "kind": kind,
            "subject": subject,
            "status": status,
        }
        within = {"since": since, "until": until, "limit": _NO_LIMIT if limit is None else limit}
        return list(self.call("log", text=text, **within, **{k: v or None for k, v in by.items()}))

    def tasks(self, *, finished: bool = False, at: int | str | None = None) -> list[JsonObject]:
        """The open tasks, or all of them, by status and then most urgent first."""
        return list(self.call("task_list", all=finished, at=at))

    def record(self, reference: str) -> bytes:
        """A record's content, by its subject, the start of its hash, or its file name."""
        return queries.record_content(self._client, reference)

    def status(self) -> JsonObject:
        return dict(self.call("status"))

    def sync(self, *, timeout: float = limits.REMOTE_SECONDS) -> JsonObject:
        """One round with the hub."""
        return dict(self.call("sync", timeout=timeout))

    def backup(self, *, timeout: float = limits.REMOTE_SECONDS) -> JsonObject:
        """Check what is new, sync with the hub, and push to the mirrors."""
        return dict(self.call("backup", timeout=timeout))

    def verify(self) -> JsonObject:
        """`status` is `ok` or `damaged`, and each of the `findings` names its file and line."""
        return dict(self.call("verify"))

    def repair(self) -> JsonObject:
        """Make the index and every view again from the log, and heal `main`."""
        return dict(self.call("repair"))
