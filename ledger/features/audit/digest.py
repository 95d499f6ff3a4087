"""`digest`: a period's near misses, weighted, and compared with the period before."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ledger.alerts import alerts
from ledger.features.feedback import model as feedback
from ledger.features.feedback.model import grade
from ledger.features.seats import activity
from ledger.inputs import times
from ledger.kernel import moments, names
from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.rules import codes
from ledger.kernel.text import Words, joined, one_line, term
from ledger.kernel.values import JsonObject
from ledger.service import past
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.overview import for_reader
from ledger.service.parameters import (
    FRESH,
    option,
)
from ledger.service.table import operation
from ledger.storage.git import files
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock
from ledger.sync import remote_state

TOP = 3
_REJECTION, _LOST_IN_RESCUE, _VIOLATION = 1, 5, 10
"""On the scale of feedback: a slip, a wrong fact, harm."""
_EARLIEST = "0001-01-02T00:00:00.000Z"
_LISTED = 10
_SEATS = 40
_NOTE = "digest.json"
_WEEK_SECONDS = 7 * 86400


class Failure(NamedTuple):
    seat: str
    mode: str
    weight: int
    seq: int
    example: str


class Period:
    """The failures from just after `since`, up to and including `until`."""

    def __init__(self, state: Reader, since: str, until: str) -> None:
        self.since, self.until = since, until
        kinds = ("rejections", "retries", "violations", "rescues", "feedback")
        self.lists: dict[str, list[JsonObject]] = {name: [] for name in kinds}
        self.failures: list[Failure] = []
        self._state = state
        self._waiting: dict[tuple[str, str, str], list[int]] = {}
        rejected = f"SELECT subject FROM entries WHERE status = 'rejected' AND {_WITHIN}"
        notable = (
            f"WHERE (kind IN ('ledger.heal', 'feedback.give') OR subject IN ({rejected})"
            f" OR instr(line, ?3)) AND {_WITHIN} ORDER BY seq"
        )
        for entry in state.entries(notable, since, until, b'"basis":'):
            self._take(entry)

    def _take(self, entry: Entry) -> None:
        intent, receipt = entry.intent, entry.receipt
        carried_over = intent.refused and receipt.code != codes.INADMISSIBLE
        if intent.was_accepted or carried_over:
            self._list("rescues", entry, status=receipt.status, code=receipt.code)
        attempt = (intent.actor, intent.kind, intent.subject)
        if not receipt.accepted:
            # The rest of a rejected batch, and a ledger's overruled entries, are nobody's mistake.
            if receipt.code not in (codes.BATCH_REJECTED, codes.OVERRULED):
                self._rejection(entry)
                self._waiting.setdefault(attempt, []).append(entry.seq)
            return
        if tries := self._waiting.pop(attempt, None):
            self._list("retries", entry, after=tries)
        if intent.kind == "ledger.heal":
            self._violations(entry)
        elif intent.kind == "feedback.give":
            self._feedback(entry)

    def _list(self, name: str, entry: Entry, /, **more: object) -> None:
        intent = entry.intent
        row = {"seq": entry.seq, "at": entry.happened, "seat": intent.actor, "kind": intent.kind}
        self.lists[name].append(row | {"subject": intent.subject} | more)

    def _rejection(self, entry: Entry) -> None:
        intent, code = entry.intent, str(entry.receipt.code)
        self._list("rejections", entry, code=code)
        weight = _LOST_IN_RESCUE if code == "diverged" else _REJECTION
        example = f"{intent.kind} {intent.subject}"
        self.failures.append(Failure(intent.actor, code, weight, entry.seq, example))

    def _violations(self, entry: Entry) -> None:
        """Count a heal entry's violations, once for each git author that it names."""
        offences = entry.intent.data["offences"] or [{"author": "", "problem": entry.intent.why}]
        by_author = {names.nearest_name(each["author"].split("<")[0]): each for each in offences}
        for author, offence in by_author.items():
            seat, problem = author or "unknown", offence["problem"] or ""
            self._list("violations", entry, seat=seat, problem=problem)
            self.failures.append(Failure(seat, "guard-violation", _VIOLATION, entry.seq, problem))

    def _feedback(self, entry: Entry) -> None:
        given = self._state.get(entry.intent.subject)
        if given is None or given.created_seq != entry.seq or given.fields.get("retired"):
            return
        seat, severity, text = (given.fields[name] for name in ("seat", "severity", "text"))
        about = given.fields["about"]
        self._list("feedback", entry, seat=seat, subject=about, severity=severity, text=text)
        if severity != feedback.GOOD:
            mode = given.fields.get("mode") or feedback.grade(severity)
            self.failures.append(Failure(seat, mode, severity, entry.seq, text))

    def seats(self) -> set[str]:
        return {row["seat"] for rows in self.lists.values() for row in rows}

    def failures_of(self, seat: str | None) -> list[Failure]:
        return [each for each in self.failures if seat in (None, each.seat)]

    def counts(self, seat: str | None = None) -> dict[str, int]:
        lists = {
            k: [r for r in rows if seat in (None, r["seat"])] for k, rows in self.lists.items()
        }
        good = sum(row["severity"] == feedback.GOOD for row in lists["feedback"])
        counts = {name: len(rows) for name, rows in lists.items()}
        weight = sum(each.weight for each in self.failures_of(seat))
        return counts | {"feedback": counts["feedback"] - good, "good": good, "weight": weight}


_WITHIN = f"{past.HAPPENED} > ?1 AND {past.HAPPENED} <= ?2"


def weighed(client: Client, since: str, until: str) -> JsonObject:
    """The log's near misses, and the gate's denials, which the log does not hold."""
    client.keep_fresh()
    by_seat = activity.denials(client, since, until)
    causes = dict(sum(by_seat.values(), Counter[str]()).most_common())
    denials = {"denials": causes, "denials_by_seat": {k: dict(v) for k, v in by_seat.items()}}
    return client.read(lambda state: _logged(state, since, until)) | denials


def _logged(state: Reader, since: str, until: str) -> JsonObject:
    start = moments.to_seconds(since)
    earlier = max(2 * start - moments.to_seconds(until), moments.to_seconds(_EARLIEST))
    now, before = Period(state, since, until), Period(state, moments.from_seconds(earlier), since)
    seats: list[JsonObject] = [
        _summary(now, before, seat) | {"seat": seat} for seat in now.seats() | before.seats()
    ]
    seats.sort(key=lambda row: (-row["counts"]["weight"], row["seat"]))
    period = {"since": since, "until": until, "before_since": before.since}
    return period | _summary(now, before, None) | {"seats": seats} | now.lists


def _summary(now: Period, before: Period, seat: str | None) -> JsonObject:
    modes = list(_modes(now.failures_of(seat), before.failures_of(seat)))
    modes.sort(key=lambda row: (-row["weight"], -row["count"], row["mode"]))
    return {"counts": now.counts(seat), "before": before.counts(seat), "modes": modes[:TOP]}


def _modes(now: list[Failure], before: list[Failure]) -> Iterator[JsonObject]:
    weights: Counter[str] = Counter()
    for failure in before:
        weights[failure.mode] += failure.weight
    grouped = defaultdict(list)
    for failure in now:
        grouped[failure.mode].append(failure)
    for mode, failures in grouped.items():
        worst = max(failures, key=lambda each: (each.weight, each.seq))
        yield {
            "mode": mode,
            "weight": sum(each.weight for each in failures),
            "count": len(failures),
            "before": weights[mode],
            "seats": sorted({each.seat for each in failures}),
            "example": {"seq": worst.seq, "text": worst.example},
        }


_COUNTS = {
    "rejections": Words("Rejections"),
    "retries": Words("Retries that then succeeded"),
    "violations": Words("Guard violations"),
    "rescues": Words("Rescued intents"),
    "feedback": Words("Critical feedback"),
    "good": Words("Good feedback"),
    "weight": Words("Weight of all failures"),
}
_WEIGHT, _BEFORE, _TIMES = Words("Weight"), Words("Before"), Words("Times")


def markdown(digest: JsonObject) -> Words:
    since, until = (clock.local(digest[end], "minutes") for end in ("since", "until"))
    parts = [_heading(Words("Near misses, {since} to {until}", since=since, until=until), "#")]
    causes = ((Words(cause), times) for cause, times in digest["denials"].items())
    denials = [_heading(Words("Denials by the gate")), _table((Words("Cause"), _TIMES), causes)]
    denials *= bool(digest["denials"])
    if not digest["seats"]:
        return joined("\n\n", parts + (denials or [Words("None, and none in the period before.")]))
    counts = ((label, digest["counts"][k], digest["before"][k]) for k, label in _COUNTS.items())
    parts.append(_table((Words("Count"), Words("This period"), Words("The one before")), counts))
    if digest["modes"]:
        headings = (
            Words("Failure mode"),
            _WEIGHT,
            _BEFORE,
            _TIMES,
            Words("Seats"),
            Words("For example"),
        )
        parts += [
            _heading(Words("Top failure modes")),
            _table(headings, map(_mode, digest["modes"])),
        ]
    columns = (
        Words("Seat"),
        _WEIGHT,
        _BEFORE,
        _COUNTS["rejections"],
        Words("Retries"),
        Words("Good"),
        Words("Its top modes"),
    )
    parts += [_heading(Words("By seat")), _table(columns, map(_seat, digest["seats"][:_SEATS]))]
    if (more := len(digest["seats"]) - _SEATS) > 0:
        parts.append(Words("And {more:,} more: `ledger digest --json`", more=more))
    return joined("\n\n", [*parts, *denials, *_lists(digest)])


def _heading(title: Words, level: str = "##") -> Words:
    return joined(" ", [level, title])


def _mode(row: JsonObject) -> Sequence[object]:
    example = f"#{row['example']['seq']} {row['example']['text']}"
    numbers = (row[name] for name in ("weight", "before", "count"))
    return (_mode_name(row), *numbers, ", ".join(row["seats"]), example)


def _seat(row: JsonObject) -> Sequence[object]:
    modes = joined(", ", (joined(" ", [_mode_name(m), f"({m['weight']})"]) for m in row["modes"]))
    counts = (row["counts"][name] for name in ("rejections", "retries", "good"))
    return (row["seat"], row["counts"]["weight"], row["before"]["weight"], *counts, modes)


def _mode_name(row: JsonObject) -> Words:
    """A code or a grade is translated. A mode that feedback made up is not in the catalogue."""
    return Words(_text(row["mode"]))


def _lists(digest: JsonObject) -> Iterator[Words]:
    for name in ("feedback", "violations", "rescues", "retries", "rejections"):
        if rows := digest[name]:
            yield _heading(Words("Feedback") if name == "feedback" else _COUNTS[name])
            lines = [
                joined(": ", [f"- #{r['seq']} {_text(r['seat'])}", _detail(name, r)])
                for r in rows[-_LISTED:]
            ]
            if (more := len(rows) - _LISTED) > 0:
                lines.append(Words("- and {more:,} earlier: `ledger digest --json`", more=more))
            yield joined("\n", lines)


def _detail(name: str, row: JsonObject) -> str:
    subject = _text(row["subject"])
    asked = joined(" ", [Words(_text(row["kind"])), subject])
    if name == "feedback":
        level, text = term(grade(row["severity"])), _text(row["text"])
        return Words("{level}, on {subject}: {text}", level=level, subject=subject, text=text)
    if name == "retries":
        n = len(row["after"])
        tries = Words("1 rejection") if n == 1 else Words("{n:,} rejections", n=n)
        return Words("{asked}, after {tries}", asked=asked, tries=tries)
    if name == "violations":
        return _text(row["problem"])
    return joined(": ", [asked, Words(row["code"] or row["status"])])


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Words:
    escaped = ([cell if isinstance(cell, Words) else _text(cell) for cell in row] for row in rows)
    lines = [headings, ["---"] * len(headings), *escaped]
    return joined("\n", (joined(" ", ["|", joined(" | ", line), "|"]) for line in lines))


def _text(value: object) -> str:
    """Escape a user's text, so that it cannot add markup, a link, a cell or a line."""
    escaped = re.sub(r"[\\`*_\[\]|~&]", r"\\\g<0>", one_line(str(value), 160))
    return escaped.replace("<", "&lt;").replace(">", "&gt;")


@operation(
    option("--since TIME", "The period's start. Default: 7d.", default="7d"),
    option("--until TIME", "Its end. Default: now.", default="now"),
    option(
        "--weekly/--no-weekly",
        "From now on, have this machine's schedule send it as an alert each week, or stop.",
        local=True,
    ),
    FRESH,
)
def digest(client: Client, since: str, until: str, weekly: bool | None) -> Answer:
    """Report the near misses, weighed by severity and set against the period before.

    A rejection weighs 1, an overruled write 5, a healed hand edit 10, and feedback its severity. A
    failure mode is a rejection's code, or the feedback's --mode. Denials are counted for the last
    15 days.

    $ ledger digest --since 7d
    """
    if weekly is not None:
        return _switch(client, weekly)
    now = datetime.fromisoformat(clock.now())
    start, end = times.moment(since, now=now), times.end(until, now=now)
    if start >= end:
        raise BadInput(f"the period would start at {start} and end at {end}. Check --since.")
    found = weighed(client, start, end)
    return Answer(found, lambda: for_reader(client, markdown(found)))


def _switch(client: Client, on: bool) -> Answer:
    if on:
        alerts.require_on(client.replica)
    path = client.local / _NOTE
    files.write_json(path, files.read_json(path) | {"weekly": on})
    words = "The next backup sends the digest, and then the first of each week does."
    if on and not remote_state.schedule(client.replica):
        words += "\nNo backup is scheduled yet: ledger schedule install"
    return Answer({"status": "ok", "weekly": on}, words if on else "No digest is sent.")


def send_if_due(client: Client) -> None:
    """Send the digest if it is due.

    Once in each calendar week. It covers the time since the last, so that none is missed.
    """
    path, now = client.local / _NOTE, time.time()
    note = files.read_json(path)
    sent = min(note.get("sent", now - _WEEK_SECONDS), now)
    if not note.get("weekly") or _week(sent) == _week(now):
        return

    period = moments.from_seconds(sent), moments.from_seconds(now)
    if alerts.send(client.replica, markdown(weighed(client, *period))):
        files.write_json(path, note | {"sent": now})


def _week(seconds: float) -> str:
    return time.strftime("%G-%V", time.localtime(seconds))
