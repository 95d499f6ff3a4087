"""What every importer shares: each row is imported, already there, or skipped for a reason."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from ledger.client.client import Client, Delivery
from ledger.core.result import QUEUED, Result
from ledger.core.state import State
from ledger.core.values import Json, JsonObject
from ledger.importers import sources
from ledger.intake.source import Located
from ledger.intake.upload import Upload
from ledger.model import policy

Item = JsonObject | Upload
_FORBIDDEN = ("not-allowed", "moved", "evidence-required", "review-required")
_canonical = json.JSONEncoder(sort_keys=True).encode


class Row(NamedTuple):
    """One row of a source, and the intents that it stands for, each with a `stable_id`."""

    place: str
    items: Sequence[Item] = ()
    skipped: str | None = None
    there: bool = False
    """The importer saw that the ledger holds it already."""
    weight: int = 1
    """How many rows of the source were joined into this one."""


def stable_id(*parts: Json) -> str:
    """The same row gives the same id, and an id is decided only once."""
    return sha256(_canonical(parts).encode()).hexdigest()[:32]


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

    def count(self, place: str, weight: int, results: list[Result]) -> None:
        if refusal := next((r for r in results if r.code and not r.duplicate), None):
            lines = (refusal.message or "").split("\n")
            message = f"{lines[0]}. {lines[-1]}" if refusal.code in _FORBIDDEN else lines[0]
            self.rejected += [{"place": place, "code": refusal.code, "message": message}] * weight
        elif any(result.status == QUEUED for result in results):
            self.queued += weight
        elif code := next((result.code for result in results if result.code), None):
            self.skipped[f"an earlier import of it was rejected ({code})"] += weight
        elif all(result.duplicate for result in results):
            self.already_there += weight
        else:
            self.imported += weight


def bring_in(client: Client, source: str | None, rows: Iterable[Row], delivery: Delivery) -> Tally:
    """Submit every row, and keep the file `source` as a record if anything came of it."""
    tally = Tally()
    open_rows: deque[tuple[str, int, int]] = deque()
    answers: list[Result] = []
    has_policy = client.replica.read(lambda state: state.get(policy.SUBJECT), quietly=True)
    retries = _Retries(client) if has_policy else None

    def items() -> Iterator[Located]:
        for row in rows:
            tally.rows += row.weight
            if row.items:
                open_rows.append((row.place, row.weight, len(row.items)))
                for item in row.items:
                    yield Located(row.place, retries.renewed(item) if retries else item)
            elif row.there:
                tally.already_there += row.weight
            else:
                tally.skipped[row.skipped or "it holds nothing to import"] += row.weight

    def on_result(result: Result) -> None:
        answers.append(result)
        if len(answers) == open_rows[0][2]:
            place, weight, _ = open_rows.popleft()
            tally.count(place, weight, answers)
            answers.clear()

    client.write(items(), on_result, delivery)
    if source and (tally.imported or tally.queued or tally.already_there):
        sources.keep_file(client, source, delivery)
    return tally


class _Retries:
    """A row that the policy refused is asked anew once the policy or the importer is another.

    So are the rejected rows after it, which may have failed only for the lack of it.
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
            "id": self._client.replica.peek(lambda state: self._id(state, envelope["id"]))
        }
        return item._replace(envelope=envelope) if isinstance(item, Upload) else envelope

    def _id(self, state: State, intent_id: str) -> str:
        while (tried := state.entry_by_id(intent_id)) and not tried.receipt.accepted:
            in_force = state.get(policy.SUBJECT)
            newer = in_force is not None and in_force.seq > tried.seq
            has_chance = newer or tried.intent.principal != self._actor
            again = stable_id(intent_id, "again")
            self._begun |= has_chance and tried.receipt.code in _FORBIDDEN
            if not (has_chance and self._begun) and not state.entry_by_id(again):
                break
            intent_id = again
        return intent_id
