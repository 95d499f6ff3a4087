"""`report`: what got done on one day, for a command, the console and a daily alert."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ledger.alerts import alerts
from ledger.features.audit.search import Filter, Search
from ledger.inputs import times
from ledger.kernel import moments
from ledger.kernel.entry import ACCEPTED
from ledger.kernel.text import Words, entries, joined, one_line
from ledger.kernel.values import JsonObject
from ledger.service import sentences
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.overview import for_reader
from ledger.service.parameters import FRESH, argument, option
from ledger.service.projects import OF_PROJECT, require_project
from ledger.service.table import operation
from ledger.storage.git import files
from ledger.storage.index.reader import Reader
from ledger.sync import remote_state

SECTIONS = {
    "done": Words("Done"),
    "review": Words("Handed in for review"),
    "blocked": Words("Blocked"),
    "dropped": Words("Dropped"),
    "reopened": Words("Reopened or sent back"),
    "added": Words("New tasks"),
    "goals": Words("Goals"),
    "facts": Words("Facts"),
    "decisions": Words("Decisions"),
    "approvals": Words("Approvals decided"),
    "holds": Words("Holds"),
}
_BY_KIND = {
    "task.add": "added",
    "task.reopen": "reopened",
    "task.review": "reopened",
    "goal.set": "goals",
    "goal.close": "goals",
    "fact.set": "facts",
    "fact.unset": "facts",
    "decision.make": "decisions",
    "decision.withdraw": "decisions",
    "approval.grant": "approvals",
    "approval.deny": "approvals",
    "hold.set": "holds",
    "hold.lift": "holds",
}
_NEW_STATUS = (
    "iif(kind GLOB 'task.*',"
    " json_extract(CAST(line AS TEXT), '$.receipt.changes[0].set.status'), NULL)"
)
_LISTED = 20
_NOTE = "report.json"
_SENT_FROM_HOUR = 8


class Day(NamedTuple):
    sections: dict[str, list[int]]
    """The seqs of the entries that are worth telling."""
    by_actor: Counter[str]
    rejected: int

    def summary(self) -> Words:
        total = entries(self.by_actor.total())
        who = joined(", ", (f"{actor} {n:,}" for actor, n in self.by_actor.most_common()))
        if not who:
            return Words("Nothing was written.")
        return Words(
            "{total}, of which {rejected:,} rejected. By: {who}",
            total=total,
            rejected=self.rejected,
            who=who,
        )


def bounds(day: date) -> tuple[str, str]:
    """Its first and last moment, in this machine's zone."""
    return moments.stamp(datetime.combine(day, time.min)), moments.stamp(
        datetime.combine(day, time.max)
    )


def yesterday() -> date:
    return date.today() - timedelta(days=1)


def read(state: Reader, since: str, until: str, project: str | None) -> Day:
    search = Search(state, Filter(since=since, until=until, project=project))
    sections: dict[str, list[int]] = {name: [] for name in SECTIONS}
    by_actor, rejected = Counter[str](), 0
    for seq, actor, kind, verdict, status in search.select(
        state, f"seq, actor, kind, status, {_NEW_STATUS}"
    ):
        by_actor[actor] += 1
        if verdict != ACCEPTED:
            rejected += 1
        elif section := status if status in SECTIONS else _BY_KIND.get(kind):
            sections[section].append(seq)
    return Day(sections, by_actor, rejected)


def _row(state: Reader, seq: int) -> JsonObject:
    entry = state.entry(seq)
    assert entry
    intent = entry.intent
    row = {"seq": seq, "at": entry.happened, "actor": intent.actor, "kind": intent.kind}
    return row | {
        "subject": intent.subject,
        "why": intent.why,
        "text": sentences.of_entry(state, entry),
    }


def _in_words(state: Reader, day: date, project: str | None, found: Day) -> Words:
    of = f"{day} · {project}" if project else str(day)
    lines: list[str] = [Words("Report of {of}", of=of), found.summary()]
    for name, seqs in found.sections.items():
        rows = (_row(state, seq) for seq in seqs[:_LISTED])
        told = [joined(": ", filter(None, [r["text"], one_line(r["why"] or "", 80)])) for r in rows]
        if (more := len(seqs) - _LISTED) > 0:
            told.append(Words("and {more:,} more", more=more))
        if told:
            lines += [
                "",
                joined(" ", [SECTIONS[name], f"({len(seqs):,})"]),
                *(joined("", ["  ", line]) for line in told),
            ]
    return joined("\n", lines)


@operation(
    argument("[DAY]", default="yesterday"),
    OF_PROJECT,
    option(
        "--daily/--no-daily",
        "From now on, have this machine's schedule send it as an alert each morning, or stop.",
        local=True,
    ),
    FRESH,
)
def report(client: Client, day: str, project: str | None, daily: bool | None) -> Answer:
    """Say what got done on a day of this machine's zone. Default: yesterday.

    $ ledger report today
    ledger report 2026-09-11 --project shop
    """
    client.read(lambda state: require_project(state, project))
    if daily is not None:
        return _switch(client, daily, project)
    asked = datetime.fromisoformat(times.moment(day)).astimezone().date()
    since, until = bounds(asked)

    def answer(state: Reader) -> tuple[JsonObject, Words]:
        found = read(state, since, until, project)
        period = {"day": str(asked), "since": since, "until": until, "project": project}
        counts = {
            "entries": found.by_actor.total(),
            "rejected": found.rejected,
            "by_actor": dict(found.by_actor),
        }
        rows = {name: [_row(state, seq) for seq in seqs] for name, seqs in found.sections.items()}
        return period | counts | rows, _in_words(state, asked, project, found)

    value, words = client.read(answer)
    return Answer(value, for_reader(client, words))


def _switch(client: Client, on: bool, project: str | None) -> Answer:
    if on:
        alerts.require_on(client.replica)
    files.write_json(client.local / _NOTE, {"daily": on, "project": project})
    words = f"Each day's first backup after {_SENT_FROM_HOUR}:00 sends the day before's report."
    if not remote_state.schedule(client.replica):
        words += "\nNo backup is scheduled yet: ledger schedule install"
    return Answer({"status": "ok", "daily": on}, words if on else "No report is sent.")


def send_if_due(client: Client) -> None:
    note, day = files.read_json(client.local / _NOTE), yesterday()
    if not note.get("daily") or datetime.now().hour < _SENT_FROM_HOUR:
        return
    project = note.get("project")

    def text(state: Reader) -> Words:
        return _in_words(state, day, project, read(state, *bounds(day), project))

    alerts.once_each(client.replica, [f"report:{day}:{project}"], lambda _: client.read(text))
