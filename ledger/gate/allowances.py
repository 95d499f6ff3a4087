"""A seat's leave to keep using a fact's replaced values: logged, queued, or kept on this clone.

A ledger whose revision has no `fact.allow` keeps them in a file of the clone's own.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.features.facts import model
from ledger.gate.workspace import Folder
from ledger.kernel.errors import LedgerError
from ledger.kernel.intent import Intent
from ledger.kernel.state import State
from ledger.kernel.values import JsonObject
from ledger.storage.git import files
from ledger.storage.replica.paths import ClonePaths

if TYPE_CHECKING:
    from ledger.service.client import Client


def file(paths: ClonePaths) -> Path:
    return paths.local / "allowances.json"


def keep_here(client: "Client", request: JsonObject, dry_run: bool) -> None:
    """Decide a request for one by the same rule as the log would, and keep the outcome."""
    from ledger.features.facts.rules import allow
    from ledger.storage.replica import lock

    intent, path = client.own_intent(request, signed=False), file(client.replica)
    if not (intent.why or "").strip():
        raise LedgerError('an allowance needs a reason. Add --why "…"', code="why-required")
    verdict = client.read(lambda state: allow(intent, state, ""), quietly=True)
    if not isinstance(verdict, list):
        raise LedgerError(verdict.message, code=verdict.code)
    with lock.holding(path.with_suffix(".lock"), lock.patience()):
        kept = [*_kept(client.replica), verdict[0].set | {"why": intent.why, "by": intent.actor}]
        if not dry_run:
            files.write_json(path, {"allowances": kept}, flush=True)


def _kept(paths: ClonePaths) -> list[JsonObject]:
    return list(files.read_json(file(paths)).get("allowances", ()))


def of_fact(paths: ClonePaths, state: State, fact: str) -> list[JsonObject]:
    logged = [each.fields for each in state.tagged(model.allowances_of_fact(fact))]
    return logged + [each for each in _kept(paths) if each["fact"] == fact]


def in_force(
    paths: ClonePaths, state: State, seat: str, folders: Sequence[Folder], queued: Iterable[Intent]
) -> list[tuple[str, str, int]]:
    """As the ruling takes them: a fact, a real path or "" for everywhere, and a version."""
    logged = (each.fields for each in state.tagged(model.allowances_of_seat(seat)))
    found = []
    for each in (*logged, *_kept(paths), *_to_be(state, queued)):
        if each["seat"] == seat:
            found += [(each["fact"], "", each["version"])] if each.get("version") else []
            found += [
                (each["fact"], os.path.realpath(os.path.join(top, path)), version)
                for path, version in each.get("paths", {}).items()
                for top in [folder.path for folder in folders] or ["/"]
            ]
    return found


def _to_be(state: State, queued: Iterable[Intent]) -> Iterator[JsonObject]:
    for intent in (each for each in queued if each.kind == model.ALLOW and each.why):
        from ledger.features.facts.rules import allow
        from ledger.kernel.model import schemas

        if state.get(intent.subject) and not schemas.problem(intent.kind, intent.data, "data"):
            verdict = allow(intent, state, "")
            yield from (edit.set for edit in verdict) if isinstance(verdict, list) else ()
