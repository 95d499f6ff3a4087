"""What every importer shares: each row is imported, already there, or skipped for a reason."""

import json
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from tempfile import TemporaryFile
from typing import NamedTuple

from ledger.client.client import Client, Delivery
from ledger.core.errors import BadInput
from ledger.core.result import QUEUED, Result
from ledger.core.state import State
from ledger.core.values import Json, JsonObject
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

    @property
    def took_any(self) -> bool:
        return bool(self.imported or self.queued or self.already_there)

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


def bring_in(client: Client, rows: Iterable[Row], delivery: Delivery) -> Tally:
    """Submit every row. All are read before the first is answered, so their places wait on disk."""
    tally = Tally()
    has_policy = client.replica.read(lambda state: state.get(policy.SUBJECT), quietly=True)
    retries = _Retries(client) if has_policy else None

    def items() -> Iterator[Located]:
        for row in rows:
            tally.rows += row.weight
            if row.items:
                submitted.write(_canonical([row.place, row.weight, len(row.items)]) + "\n")
                for item in row.items:
                    yield Located(row.place, retries.renewed(item) if retries else item)
            elif row.there:
                tally.already_there += row.weight
            else:
                tally.skipped[row.skipped or "it holds nothing to import"] += row.weight
        submitted.seek(0)

    def counting() -> Generator[None, Result, None]:
        while True:
            results = [(yield)]
            place, weight, length = json.loads(submitted.readline())
            while len(results) < length:
                results.append((yield))
            tally.count(place, weight, results)

    with TemporaryFile("w+") as submitted:
        next(counter := counting())
        client.write(items(), counter.send, delivery)
    return tally


@contextmanager
def reading(place: str) -> Iterator[None]:
    """A ValueError within is the fault of the source, at this place."""
    try:
        yield
    except ValueError as error:
        raise BadInput(f"{place}: {error}. Nothing was written.") from None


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
