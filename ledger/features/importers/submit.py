"""Submit an importer's rows, and account for each. Every importer goes through here.

A row is imported, already there or queued, or else is named with its reason: skipped or rejected.
"""

import json
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from ledger.features.importers import sources
from ledger.features.importers.rows import Item, Row, stable_id
from ledger.features.plan import planning, snapshots
from ledger.inputs.source import Located
from ledger.inputs.upload import Upload
from ledger.kernel.model import policy
from ledger.kernel.result import QUEUED, Result
from ledger.kernel.state import State
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.storage.index.reader import Reader

FORBIDDEN = ("not-allowed", "moved", "evidence-required", "review-required")
_OWNERS = 100
"""How many of a source's owners are checked for a mistyped name."""


def _has_rejected_a_row(state: Reader) -> bool:
    return any(each.intent.origin for each in state.entries("WHERE status = 'rejected'"))


class Retries:
    """Gives new ids to the rows that should be retried.

    The rejected rows after it are asked again too: they may have failed for the lack of it.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._actor = client.actor
        self._begun = False

    def renewed(self, item: Item) -> Item:
        envelope = (item.envelope or {}) if isinstance(item, Upload) else item
        if "id" not in envelope:
            return item
        envelope = envelope | {
            "id": self._client.replica.read(lambda state: self._id(state, envelope["id"]))
        }
        return item._replace(envelope=envelope) if isinstance(item, Upload) else envelope

    def _id(self, state: State, intent_id: str) -> str:
        while (tried := state.entry_by_id(intent_id)) and not tried.receipt.accepted:
            rights = filter(None, map(state.get, (policy.SUBJECT, f"seat/{self._actor}")))
            is_new_case = tried.v < state.head.v or tried.intent.principal != self._actor
            is_elsewhere = tried.intent.machine != self._client.machine
            has_chance = is_new_case or is_elsewhere or any(r.seq > tried.seq for r in rights)
            again = stable_id(intent_id, "again")
            self._begun |= is_new_case or (has_chance and tried.receipt.code in FORBIDDEN)
            if not (has_chance and self._begun) and not state.entry_by_id(again):
                break
            intent_id = again
        return intent_id


@dataclass
class ImportCounts:
    rows: int = 0
    imported: int = 0
    already_there: int = 0
    queued: int = 0
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """The places of the rows that are left out, by the reason."""
    rejected: list[JsonObject] = field(default_factory=list)

    @property
    def took_any(self) -> bool:
        return bool(self.imported or self.queued or self.already_there)

    def to_json(self) -> JsonObject:
        status = "rejected" if self.rejected else QUEUED if self.queued else "ok"
        counts = {reason: len(places) for reason, places in self.skipped.items()}
        named = [{"place": p, "reason": r} for r, places in self.skipped.items() for p in places]
        return {"status": status, **vars(self), "skipped": counts, "left_out": named}

    def count_unsent(self, row: Row) -> None:
        if row.there:
            self.already_there += row.weight
        elif row.is_conflict:
            refusal = {"place": row.place, "code": "differs", "message": row.skipped}
            self.rejected += [refusal] * row.weight
        else:
            reason = row.skipped or "it holds nothing to import"
            self.skipped.setdefault(reason, []).extend([row.place] * row.weight)

    def count(self, place: str, weight: int, results: list[Result]) -> None:
        if refusal := next((r for r in results if r.code and not r.duplicate), None):
            lines = (refusal.message or "").split("\n")
            message = f"{lines[0]}. {lines[-1]}" if refusal.code in FORBIDDEN else lines[0]
            self.rejected += [{"place": place, "code": refusal.code, "message": message}] * weight
        elif any(result.status == QUEUED for result in results):
            self.queued += weight
        elif code := next((result.code for result in results if result.code), None):
            reason = f"an earlier import of it was rejected ({code})"
            self.count_unsent(Row(place, skipped=reason, weight=weight))
        elif all(result.duplicate for result in results):
            self.already_there += weight
        else:
            self.imported += weight


class _RowResults:
    """Groups the results of a write, which come in order, by the row that each belongs to.

    The submitted rows wait in a file, so that memory does not grow with the import.
    """

    def __init__(self, totals: ImportCounts, file: IO[str]) -> None:
        self._tally, self._file = totals, file
        self._results: list[Result] = []
        self._place, self._weight, self._length = "", 0, 0

    def expect(self, row: Row) -> None:
        self._file.write(json.dumps([row.place, row.weight, len(row.items)]) + "\n")

    def rewind(self) -> None:
        self._file.seek(0)

    def receive(self, result: Result) -> None:
        if not self._results:
            self._place, self._weight, self._length = json.loads(self._file.readline())
        self._results.append(result)
        if len(self._results) == self._length:
            self._tally.count(self._place, self._weight, self._results)
            self._results = []


def submit_rows(
    client: Client, rows: Iterable[Row], delivery: Delivery, kept_first: Iterable[Upload] = ()
) -> ImportCounts:
    """Submit every row. All are read, against one position of the log, before any is decided.

    `kept_first` are sources to store before the rows, since a rerun would not read them again.
    """
    totals = ImportCounts()
    retries = Retries(client) if client.read(_has_rejected_a_row, quietly=True) else None

    def items(results: _RowResults) -> Generator[Located, None, None]:
        owners: set[str] = set()
        with client.replica.reading(quietly=True) as state:
            for row in rows:
                totals.rows += row.weight
                if row.items:
                    results.expect(row)
                    owners.update(map(_owner, row.items))
                    for item in row.items:
                        yield Located(row.place, retries.renewed(item) if retries else item)
                else:
                    totals.count_unsent(row)
            doubts = [
                planning.seat_typo(state, each) for each in islice(filter(None, owners), _OWNERS)
            ]
        for doubt in sorted(filter(None, doubts)):
            client.notice(doubt)
        results.rewind()
        sources.keep(client, kept_first, delivery)

    with TemporaryFile("w+") as file:
        results = _RowResults(totals, file)
        with closing(items(results)) as requests:
            client.write(requests, results.receive, delivery)
    return totals


def _owner(item: JsonObject | Upload) -> str:
    if isinstance(item, dict) and item.get("kind") == snapshots.SNAPSHOT:
        return str(item["data"].get("owner") or "")
    return ""
