"""The version of each subject that a session last knew, and the news where the log has moved on."""

import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from ledger.gate import sessions
from ledger.gate.contexts import Context
from ledger.kernel import features, moments, names
from ledger.kernel.entry import Entry
from ledger.kernel.state import Subject, at_version
from ledger.kernel.values import JsonObject, decode, encode, same
from ledger.storage.index.reader import Reader, is_ahead
from ledger.storage.replica import clock
from ledger.storage.replica.replica import Replica
from ledger.sync import pending_replies

_FOLLOWED_ENTRIES = 1000
"""Further behind than this, looking at each subject that was seen is the cheaper way."""
_TOLD_BY_EVENTS = ("message", "hold")
_DOUBTS = "FROM news WHERE manner = 'doubt'"
_EVENT_ENTRIES = 20_000
_EVENT_SECONDS = 3 * 86400
"""An empty cache gets the events of this long ago, within so many entries."""


class Seen:
    """One session's context, set against one position of the log."""

    def __init__(
        self, db: sqlite3.Connection, state: Reader, context: Context, replica: Replica
    ) -> None:
        self.db, self.state, self.context, self._replica = db, state, context, replica
        self.seat = context.seat

    @cached_property
    def _machine(self) -> str:
        return self._replica.identity.machine

    def _is_own(self, entry: Entry) -> bool:
        """Whether this session wrote it. A write here that no hook announced counts for all."""
        intent = entry.intent
        is_seats = intent.actor == self.seat and intent.machine == self._machine
        return is_seats and sessions.of_id(intent.id) in (None, self.context.key)

    def catch_up(self) -> None:
        """Make news of the entries since the last look. With none, it costs one query."""
        state, db = self.state, self.db
        seq, sha256, heard = db.execute("SELECT * FROM position").fetchone() or (0, "", "[]")
        rejections = pending_replies.rejections(self._replica, self.seat)
        if (seq, sha256, heard) == (*state.head[:2], encode(rejections)):
            self._follow_doubts(only_due=True)
            return
        if is_ahead(str(self._replica.local), state, seq, sha256):
            return
        was_redacted = seq and self._forget_withdrawn(seq)
        was_rewritten = bool(seq) and not state.has(seq, sha256)
        if was_rewritten:
            self._start_over()
        is_near = seq and not was_rewritten and state.head.seq - seq <= _FOLLOWED_ENTRIES
        is_near = is_near and not was_redacted
        touched = self._touched_since(seq) if is_near else self._column("SELECT subject FROM seen")
        if not was_rewritten:
            self._drop_overtaken(set(touched) if is_near else None)
        lost = set(rejections) - set(decode(heard))
        told = self._add_events(0 if was_rewritten else seq, lost, is_new=not seq)
        types = set(map(names.type_of, touched)) if is_near else set(features.types())
        if seq and not was_rewritten and types & {"fact", "decision"}:
            self._add_new_subjects(seq)
        if "task" in types:
            touched += self._follow_work()
        for subject in dict.fromkeys(touched):
            self._check(subject, told)
        self._follow_doubts()
        db.execute("DELETE FROM position")
        db.execute("INSERT INTO position VALUES (?, ?, ?)", (*state.head[:2], encode(rejections)))

    def _forget_withdrawn(self, seq: int) -> bool:
        """Drop what was kept of text that is redacted since `seq`. Its news is then made anew."""
        from ledger.kernel.model import redaction

        state, db = self.state, self.db
        rewritten = redaction.listed(redaction.since(state, seq))
        for entry in filter(None, map(state.entry, rewritten)):
            from ledger.gate import events, rows

            for event in events.of(state, entry, self.seat):
                db.execute(
                    "UPDATE news SET row = ? WHERE subject = ? AND old IS NULL"
                    " AND json_extract(row, '$.seq') = ?",
                    (encode(rows.of_event(event, entry)), event.subject, entry.seq),
                )
            for subject in {entry.intent.subject, *(c.subject for c in entry.receipt.changes)}:
                for version in self._column("SELECT version FROM seen WHERE subject = ?", subject):
                    then = at_version(self.state, subject, int(version))
                    known = (encode(then.fields if then else {}), subject)
                    db.execute("UPDATE seen SET fields = ?, checked = 0 WHERE subject = ?", known)
                unread = f"SELECT subject {_DOUBTS} AND subject = ?1"
                db.execute(
                    f"DELETE FROM events WHERE status = 'doubt' AND subject IN ({unread})",
                    (subject,),
                )
                db.execute(
                    "DELETE FROM news WHERE subject = ? AND (old NOTNULL OR manner = 'doubt')",
                    (subject,),
                )
        return bool(rewritten)

    def _follow_doubts(self, *, only_due: bool = False, known: Container[str] = ()) -> None:
        """Make news of each new doubt of a fact that the session has seen, unless it is `known`.

        A recheck falls due by the clock, with no entry. It is told, and stops nothing.
        """
        state, current = self.state, set()
        if state.tags("check:") or (not only_due and state.tags("fact:cites:")):
            from ledger.features.facts import doubts
            from ledger.gate import rows

            for fact, found in doubts.every(state, clock.now(), only_due=only_due):
                current.add(fact.subject)
                query = "SELECT named OR work FROM seen WHERE subject = ?"
                for (relies,) in self.db.execute(query, (fact.subject,)).fetchall():
                    new = [
                        each
                        for each in found
                        if self._is_first_word(each.key, "doubt", fact.subject)
                    ]
                    raised = [state.entry(each.seq or 0) for each in new]
                    if fact.subject not in known and not all(e and self._is_own(e) for e in raised):
                        stops = relies and any(each.reason != doubts.RECHECK for each in new)
                        self.db.execute(f"DELETE {_DOUBTS} AND subject = ?", (fact.subject,))
                        self._insert(rows.of_doubt(fact, found), None, stops, "doubt")
        if not only_due:
            ended = set(self._column(f"SELECT subject {_DOUBTS}")) - current
            self.db.executemany(f"DELETE {_DOUBTS} AND subject = ?", [(each,) for each in ended])

    def _is_first_word(self, *event: str) -> bool:
        return bool(
            self.db.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", event).rowcount
        )

    def _column(self, query: str, *parameters: object) -> list[str]:
        return [value for (value,) in self.db.execute(query, parameters)]

    def _touched_since(self, seq: int) -> list[str]:
        entries = self.state.entries("WHERE seq > ?", seq)
        return [change.subject for entry in entries for change in entry.receipt.changes]

    def _follow_work(self) -> list[str]:
        """Record what the seat's open work rests on now, and return those subjects."""
        from ledger.features.plan import model as reliance

        relied = reliance.relied(self.state, self.seat)
        self.db.execute("UPDATE seen SET work = 0 WHERE work")
        for subject, version in relied.items():
            known = self.db.execute("UPDATE seen SET work = 1 WHERE subject = ?", (subject,))
            if not known.rowcount and (then := at_version(self.state, subject, version)):
                self._put(then)
                self.db.execute("UPDATE seen SET work = 1 WHERE subject = ?", (subject,))
        return list(relied)

    def _put(self, subject: Subject, *, shown: bool = False) -> None:
        self.db.execute(
            "INSERT INTO seen (subject, version, seq, fields, shown) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (subject) DO UPDATE SET (version, seq, fields, shown) ="
            " (excluded.version, excluded.seq, excluded.fields, coalesce(excluded.shown, shown))",
            (
                subject.subject,
                subject.version,
                subject.seq,
                encode(subject.fields),
                subject.version if shown else None,
            ),
        )

    def _check(self, subject: str, told: Iterable[tuple[str, int]] = ()) -> None:
        """Make news if anyone else has changed its meaning, unless an event has `told` it."""
        query = "SELECT version, seq, fields, shown, checked FROM seen WHERE subject = ?"
        row = self.db.execute(query, (subject,)).fetchone()
        now = row and names.type_of(subject) not in _TOLD_BY_EVENTS and self.state.get(subject)
        if not now or now.version <= max(row[0], row[4]):
            return
        version, seq, fields, shown, checked = row
        since = list(self._changes_since(subject, seq))
        by_others = [(e, v) for e, v, minor in since if not minor and not self._is_own(e)]
        if not by_others:
            if since and self._is_own(since[-1][0]):  # It had seen the one before.
                self._put(now, shown=shown is not None)
            return
        entry, last = next((e, v) for e, v, minor in reversed(since) if not minor)
        if last > checked and (subject, entry.seq) not in told:
            self._add_change(
                subject, version, decode(fields), now, [e for e, _ in by_others], entry
            )
        self.db.execute("UPDATE seen SET checked = ? WHERE subject = ?", (now.version, subject))

    def _changes_since(self, subject: str, seq: int) -> Iterator[tuple[Entry, int, bool]]:
        clause = "WHERE seq IN (SELECT seq FROM touches WHERE subject = ? AND seq > ?) ORDER BY seq"
        for entry in self.state.entries(clause, subject, seq):
            own = (change for change in entry.receipt.changes if change.subject == subject)
            yield from ((entry, change.version, change.minor) for change in own)

    def _add_change(
        self,
        subject: str,
        seen: int,
        was: JsonObject,
        now: Subject | None,
        by: Sequence[Entry] = (),
        last: Entry | None = None,
    ) -> None:
        """It replaces the unread news of the same subject, and counts the same old values."""
        from ledger.features.facts.values import parts_of
        from ledger.gate import rows

        earlier = "FROM news WHERE subject = ? AND old IS NOT NULL"
        replaced = self.db.execute(f"SELECT old, stops {earlier}", (subject,)).fetchall()
        self.db.execute(f"DELETE {earlier}", (subject,))
        old = {text for _, text in parts_of(was.get("value")) if text[0].isdigit()}
        old.update(number for each, _ in replaced for number in decode(each))
        row = rows.of_change(subject, seen, was, now, by, last)
        self._insert(row, encode(sorted(old)), any(stops for _, stops in replaced))

    def _insert(
        self, row: JsonObject, old: str | None, stops: bool, manner: str | None = None
    ) -> None:
        self.db.execute(
            "INSERT INTO news (subject, row, old, stops, manner) VALUES (?, ?, ?, ?, ?)",
            (row["subject"], encode(row), old, stops, manner),
        )

    def _start_over(self) -> None:
        """After a rescue, a version may stand for another value than the one that was shown."""
        for subject, version, fields, shown in self.db.execute(
            "SELECT subject, version, fields, shown FROM seen"
        ).fetchall():
            now = self.state.get(subject)
            if not (now and same(now.fields, decode(fields))):
                self._add_change(subject, version, decode(fields), now)
                shown = None
            self.db.execute(
                "UPDATE seen SET checked = 0, shown = NULL WHERE subject = ?", (subject,)
            )
            if now:
                self._put(now, shown=shown is not None)
            else:
                self.db.execute(
                    "UPDATE seen SET version = 0, seq = 0, fields = '{}' WHERE subject = ?",
                    (subject,),
                )

    def _add_events(self, seq: int, rejections: set[int], is_new: bool) -> set[tuple[str, int]]:
        """Add what others did to the seat's work, and its own writes that were lost."""
        kinds = [kind for each in features.manifests().values() for kind in each.get("news", ())]
        found = self.state.entries(
            "WHERE seq > ? AND at >= ? AND (status = 'accepted'"
            f" AND kind IN ({','.join('?' * len(kinds))})"
            " OR actor = ? AND status = 'rejected') ORDER BY seq",
            *(
                seq or self.state.head.seq - _EVENT_ENTRIES,
                "" if seq else moments.after(clock.now(), -_EVENT_SECONDS),
            ),
            *(*kinds, self.seat),
        )
        told = set()
        for entry in chain(filter(None, map(self.state.entry, sorted(rejections))), found):
            is_seats = entry.receipt.accepted and entry.intent.actor == self.seat
            if is_seats and (is_new or self._is_own(entry)):
                continue
            if entry.receipt.accepted or entry.seq in rejections or entry.intent.was_accepted:
                from ledger.gate import events, rows

                for event in events.of(self.state, entry, self.seat):
                    known = (entry.intent.id, entry.receipt.status, event.subject)
                    is_routine = is_seats and not event.stops  # Of another session of the seat.
                    if is_routine or not self._is_first_word(*known):
                        continue
                    # What is dug up for an empty cache is no reason to stop a seat that knows it.
                    stops = event.stops and (event.rouses or not is_new)
                    self._insert(
                        rows.of_event(event, entry), None, stops, "rouses" if event.rouses else None
                    )
                    told.add((event.subject, entry.seq))
        return told

    def _add_new_subjects(self, seq: int) -> None:
        """Tell a placed seat of the new facts and decisions in its projects, or in none."""
        if self.state.get(f"seat/{self.seat}"):
            from ledger.gate import events

            for row in events.new_subjects(self.state, self.seat, seq, self._is_own):
                self._insert(row, None, False, "passing")
            older = (
                "SELECT id FROM news WHERE manner = 'passing' ORDER BY id DESC LIMIT -1 OFFSET ?"
            )
            self.db.execute(f"DELETE FROM news WHERE id IN ({older})", (2 * events.MOST_NEW,))

    def _drop_overtaken(self, touched: set[str] | None) -> None:
        """Drop the unread events that would no longer arise, as a review that has been given."""
        unread = "SELECT id, subject, row, manner FROM news "
        unread += "WHERE old IS NULL AND (manner NOTNULL OR NOT stops)"
        for number, subject, row, manner in self.db.execute(unread).fetchall():
            if manner == "doubt" or (touched is not None and subject not in touched):
                continue
            from ledger.gate import events, rows

            entry, now = self.state.entry(decode(row)["seq"]), self.state.get(subject)
            if manner == "passing" and now:
                self.db.execute(
                    "UPDATE news SET row = ? WHERE id = ?",
                    (encode(rows.of_new(self.state, now)), number),
                )
            elif entry and not events.of(self.state, entry, self.seat):
                self.db.execute("DELETE FROM news WHERE id = ?", (number,))
                # The event stood in for the news of that change, which may still be due.
                self.db.execute("UPDATE seen SET checked = 0 WHERE subject = ?", (subject,))

    def show(self, versions: Mapping[str, int], *, named: bool = False) -> None:
        """Record that the seat was shown these. One that has moved since is news at once."""
        for subject, version in versions.items():
            known = self.db.execute(
                "SELECT shown FROM seen WHERE subject = ?", (subject,)
            ).fetchone()
            if (known is None or known[0] != version) and (
                then := at_version(self.state, subject, version)
            ):
                self._put(then, shown=True)
                self._check(subject)
            if named:
                self.db.execute("UPDATE seen SET named = 1 WHERE subject = ?", (subject,))
        if any(each.startswith("fact/") for each in versions):
            self._follow_doubts(known=versions)  # A fact is shown with its doubts.

    def shown(self, subject: str) -> int | None:
        found = self.db.execute("SELECT shown FROM seen WHERE subject = ?", (subject,)).fetchone()
        return found[0] if found else None
