"""What every importer shares: each row is imported, already there, or skipped for a reason."""

import json
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from ledger.client.client import Client, Delivery
from ledger.core.errors import BadInput
from ledger.core.result import QUEUED, Result
from ledger.core.values import Json, JsonObject
from ledger.intake.source import Located
from ledger.intake.upload import Upload


class Row(NamedTuple):
    """One row of a source, and the intents that it stands for, each with a `stable_id`."""

    place: str
    items: Sequence[JsonObject | Upload] = ()
    skipped: str | None = None


def stable_id(*parts: Json) -> str:
    """The same row gives the same id, and an id is decided only once."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@dataclass
class Tally:
    rows: int = 0
    imported: int = 0
    already_there: int = 0
    queued: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: list[JsonObject] = field(default_factory=list)

    def to_json(self) -> JsonObject:
        status = "rejected" if self.rejected else QUEUED if self.queued else "ok"
        return {"status": status, **vars(self)}

    def count(self, place: str, results: list[Result]) -> None:
        if refusal := next((r for r in results if r.code and not r.duplicate), None):
            message = (refusal.message or "").partition("\n")[0]
            self.rejected.append({"place": place, "code": refusal.code, "message": message})
        elif any(result.status == QUEUED for result in results):
            self.queued += 1
        elif any(result.code for result in results):
            self.skipped["an earlier import of it was rejected"] += 1
        elif all(result.duplicate for result in results):
            self.already_there += 1
        else:
            self.imported += 1


def bring_in(client: Client, source: str, rows: Iterable[Row], delivery: Delivery) -> Tally:
    """Submit every row, and keep the source as a record if anything came of it."""
    tally = Tally()
    open_rows: deque[tuple[str, int]] = deque()
    answers: list[Result] = []

    def items() -> Iterator[Located]:
        for row in rows:
            tally.rows += 1
            if row.items:
                open_rows.append((row.place, len(row.items)))
                yield from (Located(row.place, item) for item in row.items)
            else:
                tally.skipped[row.skipped or "it holds nothing to import"] += 1

    def on_result(result: Result) -> None:
        answers.append(result)
        if len(answers) == open_rows[0][1]:
            tally.count(open_rows.popleft()[0], answers)
            answers.clear()

    client.write(items(), on_result, delivery)
    if (tally.imported or tally.queued) and not delivery.dry_run:
        _keep(client, source, delivery)
    return tally


def _keep(client: Client, source: str, delivery: Delivery) -> None:
    if not os.path.isfile(source):
        return
    try:
        upload = Upload.read(source)._replace(envelope={"why": "the source of an import"})
        client.write([upload], lambda _: None, delivery._replace(offline=True))
    except BadInput as error:
        client.voice.notice(f"the source is imported, but not kept as a record: {error}")
