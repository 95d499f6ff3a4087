"""A ruling in words for a model: each cause, both values, and the command or tool that ends it."""

import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ledger.gate import folders, rows
from ledger.gate.ruling import (
    COPY,
    FILE,
    HOLD,
    MOVED,
    NEWS,
    OUTAGE,
    STALE,
    VALUE,
    Cause,
    Found,
    Ruling,
)
from ledger.gate.snapshots import Snapshot
from ledger.kernel import moments, names
from ledger.kernel.text import first_lines, one_line, some
from ledger.storage.replica import clock

ROOM_BYTES = 9000
"""Under the 10,000 that every host takes from a hook."""
_MOST_OF_A_KIND = 4


def of(ruling: Ruling, snapshot: Snapshot | None, faults: Sequence[str]) -> tuple[str, str]:
    """What the model is told, and the part of it that the person is told too."""
    said = _Wording(snapshot)
    causes = [*ruling.denials, *ruling.notes]
    warnings = [said.outage(each) for each in causes if each.kind == OUTAGE]
    warnings += [f"The gate did not check all of this call: {one_line(f, 400)}" for f in faults[:4]]
    lines = ["The ledger stopped this action."] if ruling.denials else []
    lines += said.causes(ruling.denials, denies=True)
    if notes := list(said.causes(ruling.notes, denies=False)):
        lines += ["Also:" if ruling.denials else "From the ledger:", *notes]
    lines += (f"- {each}" for each in warnings)
    if any(each.kind == OUTAGE for each in ruling.denials):
        lines.append("  If the action is safe all the same, repeat it. This stops you only once.")
    text = rows.cut("\n".join(lines), ROOM_BYTES - 2000, "ledger guard copies")
    if news := [each.detail for each in causes if each.kind == NEWS]:
        text += "\n" + said.news(news, ROOM_BYTES - len(text.encode(errors="replace")))
    elif any(each.kind in (HOLD, MOVED, STALE, VALUE, COPY) for each in causes):
        text += f"\n{rows.CAUTION}"
    return text.strip(), " ".join(warnings)


class _Wording:
    def __init__(self, snapshot: Snapshot | None) -> None:
        self._snapshot, self._folders = snapshot, snapshot.folders if snapshot else []
        self._seat = snapshot and snapshot.standing.seat
        self._in_news = {row["subject"] for row in snapshot.standing.news[:1]} if snapshot else ()
        program = ["ledger"] if shutil.which("ledger") else [sys.executable, "-P", "-m", "ledger"]
        program += ["-C", snapshot.root] if snapshot else []
        self._ledger = shlex.join([*program, *(["--as", self._seat] if self._seat else [])])

    def causes(self, causes: Sequence[Cause], *, denies: bool) -> Iterator[str]:
        by_kind: dict[str, dict[str, list[Cause]]] = defaultdict(lambda: defaultdict(list))
        for each in causes:
            by_kind[each.kind][each.subject].append(each)
        for kind, by_subject in by_kind.items():
            if kind not in (NEWS, OUTAGE):
                told = [self._cause(kind, each, denies) for each in by_subject.values()]
                yield from (f"- {each}" for each in first_lines(told, _MOST_OF_A_KIND))

    def _cause(self, kind: str, causes: list[Cause], denies: bool) -> str:
        first = causes[0]
        if kind in (FILE, HOLD):
            return str(first.detail).replace("\n", "\n  ")
        if kind == MOVED:
            what, again = first.detail
            return f"{what}\n  This session must end. Only the operator undoes that: {again}"
        if kind == STALE:
            changes = (text for each, text in first.detail.items() if each not in self._in_news)
            return self._stale(names.name_of(first.subject), changes)
        found: list[Found] = [each.detail for each in causes]
        return (self._value if kind == VALUE else self._copy)(found, denies)

    def _stale(self, task: str, changes: Iterable[str]) -> str:
        return "\n  ".join(
            [
                f"Your task {task} is stale: what it was planned on has changed.",
                *first_lines(list(changes), _MOST_OF_A_KIND),
                f'If the plan still holds: {self._ledger} task replan {task} --why "…" (the tool '
                "task_replan). If not, `task release` or `task block` it.",
            ]
        )

    def _value(self, found: list[Found], denies: bool) -> str:
        mention = found[0].mention
        value = mention.value
        said = f"It names {rows.old(value)}, which was replaced: {rows.replacement(value)}"
        if mention.other_fact:
            said += f"\n  It is still the value of {mention.other_fact}."
        if not denies:
            return said
        way = f"Do not use it. `ledger fact get {value.fact}` prints the value that stands."
        return f"{said}\n  {way} If the old one is meant: {self._allow(value.fact)}"

    def _copy(self, found: list[Found], denies: bool) -> str:
        value = found[0].mention.value
        places = list(dict.fromkeys(folders.place_of(each, self._folders) for each in found))
        olds = some(list(dict.fromkeys(rows.old(each.mention.value) for each in found)), 3)
        holds = "holds" if len(places) == 1 else "hold"
        said = f"{some(places, 8)} still {holds} {olds}, but {rows.replacement(value)}"
        if not denies:
            return said
        path = shlex.quote(one_line(folders.short(found[0].path, self._folders)))
        allow = self._allow(value.fact, f" --path {path}")
        return f"{said}\n  Edit the file, which this does not stop. If it must stay so: {allow}"

    def _allow(self, fact: str, more: str = "") -> str:
        return f'{self._ledger} fact allow {fact}{more} --why "…" (the tool fact_allow)'

    def outage(self, cause: Cause) -> str:
        outage, values = cause.detail
        since = (
            clock.local(moments.from_seconds(outage.since), "seconds") if outage.since else "ever"
        )
        facts = some(sorted({value.fact for value in values}), 5)
        what = f"{facts} may have changed" if facts else "A fact may have changed"
        return (
            f"The hub cannot be asked: {one_line(outage.cause, 400).rstrip('.')}. {what} on "
            f"another machine, unseen: this copy is unconfirmed since {since}."
        )

    def news(self, found: list[dict[str, object]], room: int) -> str:
        command, more = f"{self._ledger} news", self._snapshot.more_news if self._snapshot else 0
        told = rows.in_words(found, room - len(command.encode()) - 250, command, more)
        if not any(row["relied"] for row in found):
            return f"The ledger has news for {self._seat}:\n{told}\nTo mark it read: {command}"
        return (
            f"{self._seat} has news that it must read first:\n{told}\nRead that with this "
            f"command or the tool news, and then check that your plan still holds.\n{command}"
        )
