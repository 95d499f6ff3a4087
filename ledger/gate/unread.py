"""A session's unread news, and the sessions for which a command reads."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ledger.gate import contexts, sessions
from ledger.gate.contexts import Context
from ledger.gate.seen import Seen
from ledger.kernel.values import JsonObject, decode
from ledger.storage.index.reader import Reader
from ledger.storage.replica.replica import Replica

if TYPE_CHECKING:
    from ledger.service.client import Client

T = TypeVar("T")


class Item(NamedTuple):
    id: int
    row: JsonObject
    old: list[str] | None
    """For a change, the numbers in the value that the session was shown. None for an event."""
    told: bool
    manner: str | None

    @property
    def is_message(self) -> bool:
        """One for this seat, which the brief shows in a part of its own."""
        return self.manner == "rouses" and self.row["subject"].startswith("message/")

    @property
    def key(self) -> int:
        """The same for the same news in every session."""
        row = self.row
        return (
            zlib.crc32(
                ascii((row["subject"], row["seq"], row.get("version"), self.manner)).encode()
            )
            + 1
        )


class Unread:
    def __init__(self, seen: Seen, fault: str | None) -> None:
        self.seen, self.db, self.fault = seen, seen.db, fault

    def items(self) -> list[Item]:
        """The subjects that stop the session come first, and each one's news in its order."""
        found = self.db.execute(
            "SELECT id, row, old, told, manner, stops OR (old IS NOT NULL AND (named OR work))"
            " FROM news LEFT JOIN seen USING (subject) ORDER BY id"
        )
        return in_order(
            Item(n, decode(row) | {"relied": bool(relied)}, old and decode(old), bool(told), manner)
            for n, row, old, told, manner, relied in found
        )

    def mark_told(self, up_to: int) -> None:
        self.db.execute("UPDATE news SET told = 1 WHERE id <= ? AND NOT told", (up_to,))
        self.mark_read([each for each in self.items() if each.told and each.manner == "passing"])

    def mark_read(self, items: Iterable[Item]) -> None:
        for item in items:
            subject, version = item.row["subject"], item.row.get("version", 0)
            self.db.execute("DELETE FROM news WHERE id = ?", (item.id,))
            if version > (self.seen.shown(subject) or 0):
                self.seen.show({subject: version})

    def outage_told(self) -> str | None:
        """The last outage that this very session was told of. Its parent's does not count."""
        told = (self.db.execute("SELECT told FROM outage").fetchone() or [""])[0]
        key, _, outage = told.partition(" ")
        return outage if key == self.seen.context.key else None

    def mark_outage_told(self, outage: str) -> None:
        self.db.execute("DELETE FROM outage")
        self.db.execute("INSERT INTO outage VALUES (?)", (f"{self.seen.context.key} {outage}",))


def in_order(items: Iterable[Item]) -> list[Item]:
    every = list(items)
    stopping = {item.row["subject"] for item in every if item.row["relied"]}
    return sorted(every, key=lambda i: (i.row["subject"] not in stopping, i.row["seq"] or 0))


def subjects_of(items: Iterable[Item]) -> list[str]:
    return [item.row["subject"] for item in items if item.manner != "passing"]


def consult(replica: Replica, state: Reader, context: Context, work: Callable[[Unread], T]) -> T:
    """Run `work` on a session's news, made up to `state`. It may be run again on a mended one."""

    def caught_up(db: sqlite3.Connection, fault: str | None) -> T:
        seen = Seen(db, state, context, replica)
        seen.catch_up()
        return work(Unread(seen, fault))

    return context.using(caught_up)


def session_of(client: "Client") -> str | None:
    """The session that announced this call through its hook, or else the one that it runs in."""
    call = client.call
    if call.word and (seat := client.named_actor):
        within = client.agent.session if client.agent else None
        announced = sessions.take(str(client.local), seat, call.word, within)
        call.session, call.is_announced, call.word = announced or within, bool(announced), None
    return call.session


def readers(client: "Client") -> list[Context]:
    """The session that made this call. If no hook announced it, all of the seat's on this clone."""
    if key := session_of(client):
        return [Context(client.local, client.actor, key)]
    return contexts.live(client.local, client.actor)


def unread_by(client: "Client", state: Reader) -> list[Item]:
    """What any of this call's readers has yet to read, with what stops one of them first."""
    every = [
        item
        for context in readers(client)
        for item in consult(client.replica, state, context, Unread.items)
    ]
    first: dict[int, Item] = {}
    for item in sorted(every, key=lambda item: not item.row["relied"]):
        first.setdefault(item.key, item)
    return in_order(first.values())
