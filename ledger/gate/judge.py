"""One call of the gate: gather what the ruling needs, rule, and note what the session was told.

It runs before each action of every agent. While the log stands still, a call that passes imports
only the light modules named here, and opens no ledger.

Each thing is looked up for itself, so a fault in one lifts no denial that another can give. Every
fault is told.
"""

from collections.abc import Callable
from contextlib import closing, suppress

from ledger.features.facts.matching import Value, as_bytes
from ledger.gate import sessions, snapshots
from ledger.gate.ruling import (
    FILE,
    NEWS,
    OUTAGE,
    Action,
    Cause,
    Evidence,
    Found,
    Ruling,
    Standing,
    rule,
)
from ledger.gate.snapshots import Caller, Snapshot
from ledger.kernel.light_typing import TYPE_CHECKING, NamedTuple, TypeVar
from ledger.sync import freshness, presence

if TYPE_CHECKING:
    from ledger.features.facts.values import Values

T = TypeVar("T")


class Decision(NamedTuple):
    denies: bool = False
    text: str = ""
    """For the model."""
    warning: str = ""
    """For the person too."""
    ruling: Ruling = Ruling()


def judge(action: Action, caller: Caller) -> Decision:
    call = _Call(caller)
    if action.is_harmless and not action.ledger_words and caller.session == caller.parent:
        call.snapshot = snapshots.load(caller)
        call.note_presence(None)
        return Decision()
    snapshot = call.current()
    ruling = Ruling() if action.is_harmless else call.rule_on(action)
    call.note_presence(None if action.is_harmless else ruling)
    if action.ledger_words and snapshot and snapshot.standing.seat and not ruling.denials:
        where = (snapshot.local, snapshot.standing.seat, caller.session, caller.parent)
        call.attempt(lambda: sessions.announce(*where, action.ledger_words), None)
    return call.decision(ruling)


def news_for(caller: Caller, *, only_if_it_stops: bool = False) -> Decision:
    """At the start or the end of a turn: what the session has not been told, as notes."""
    call = _Call(caller)
    call.current()
    call.ask_hub()
    found = rule(Action(), call.snapshot.standing if call.snapshot else Standing(None), Evidence())
    if only_if_it_stops and not any(each.kind == NEWS for each in found.denials):
        found = Ruling()
    return call.decision(Ruling([], [*found.denials, *found.notes]))


class _Call:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self.snapshot: Snapshot | None = None
        self._faults: list[str] = []
        self._is_open = True
        """Whether the ledger can be opened, as far as this call knows."""

    def attempt(self, work: Callable[[], T], otherwise: T) -> T:
        try:
            return work()
        except Exception as error:
            self._faults.append(str(error) or type(error).__name__)
            return otherwise

    def current(self) -> Snapshot | None:
        """The snapshot, made again unless it holds. Failing that, the last that there was."""
        self.snapshot = self.snapshot or snapshots.load(self._caller)
        if self._is_open and not (self.snapshot and self.snapshot.holds()):
            made = self.attempt(self._made_anew, None)
            self.snapshot, self._is_open = made or self.snapshot, made is not None
        return self.snapshot

    def _made_anew(self) -> Snapshot:
        from ledger.gate import standing

        return standing.snapshot(self._caller, self._faults)

    def note_presence(self, ruling: Ruling | None) -> None:
        """Without a ruling, the call only shows that the seat is alive."""
        if not (self.snapshot and self._is_open and (seat := self.snapshot.standing.seat)):
            return
        with suppress(Exception):  # Presence decides nothing.
            if ruling is None:
                presence.note_call(self.snapshot.local, seat)
            else:
                causes = sorted((each[:2] for each in ruling.denials), key=lambda c: c[0] == NEWS)
                presence.note_action(self.snapshot.local, seat, self._caller.session, causes)
            presence.send_if_due(self.snapshot.local)

    def ask_hub(self) -> freshness.Unconfirmed | None:
        if not ((before := self.snapshot) and self._is_open):
            return None
        outage = self.attempt(lambda: freshness.confirm(f"{before.root}/.git", before.lease), None)
        if before.sources != snapshots.look_at(before.sources):
            self.current()
        return outage

    def rule_on(self, action: Action) -> Ruling:
        self._faults += action.faults
        outage, snapshot = self.ask_hub(), self.snapshot
        objections = self.attempt(lambda: self._objections(action), list[Cause]())
        if snapshot is None:
            return rule(action, Standing(None), Evidence(objections=objections))
        evidence = Evidence(outage=outage, objections=objections)
        evidence = self.attempt(lambda: self._with_values(action, snapshot, evidence), evidence)
        ruling = rule(action, snapshot.standing, evidence)
        if any(each.kind == OUTAGE for each in ruling.denials) and outage:
            from ledger.gate import standing

            told = outage.outage
            if not self.attempt(lambda: standing.note_outage(self._caller, told), False):
                # A denial that cannot be remembered would come at every call, and never end.
                others = [each for each in ruling.denials if each.kind != OUTAGE]
                return Ruling(others, [*ruling.notes, Cause(OUTAGE, "ledger/hub", (outage, []))])
        return ruling

    def _objections(self, action: Action) -> list[Cause]:
        parts = self.snapshot.guarded if self.snapshot else [""]
        folded = zip(action.written, map(snapshots.folded, action.written), strict=True)
        paths = [path for path, lower in folded if any(part in lower for part in parts)]
        if not paths:
            return []
        from ledger.gate import edit_guard

        said = edit_guard.protected(paths)
        if not said and self.snapshot and self._is_open:
            said = edit_guard.objection(self.snapshot.root, paths, self.snapshot.standing.seat)
        return [Cause(FILE, "ledger/file", said)] if said else []

    def _with_values(self, action: Action, snapshot: Snapshot, evidence: Evidence) -> Evidence:
        import sqlite3  # A harmless call does without these.

        from ledger.features.facts.values import Values

        if self._is_open and not snapshot.has_values:
            return self._from_the_log(action, snapshot, evidence)
        try:
            with closing(Values.as_saved(snapshot.local)) as values:
                return self._looked_up(action, snapshot, evidence, values)
        except sqlite3.Error as error:
            if not self._is_open:
                return evidence
            self._faults.append(f"the list of replaced values was damaged ({error}), and is remade")
            return self._from_the_log(action, snapshot, evidence)

    def _from_the_log(self, action: Action, snapshot: Snapshot, evidence: Evidence) -> Evidence:
        from ledger.gate import standing

        with closing(standing.values_anew(snapshot.root)) as values:
            return self._looked_up(action, snapshot, evidence, values)

    def _looked_up(
        self, action: Action, snapshot: Snapshot, evidence: Evidence, values: "Values"
    ) -> Evidence:
        import sqlite3

        from ledger.gate import copies

        values.require_whole()
        named: list[Found] = []
        unconfirmed: list[Value] = []
        for path, text in action.texts:
            content = as_bytes(text)
            mentions = values.mentions(content, alone=snapshot.standing.unread_numbers)
            named += (Found(path, mention) for mention in mentions)
            unconfirmed += values.standing_in(content) if evidence.outage else []
        found, tell = list[Found](), self._faults.append
        for folder in snapshot.folders:
            try:
                found += copies.in_files(folder, action.written, values, tell)
                if action.runs:
                    found += copies.in_folder(folder, values, snapshot.local, tell)
                copies.note_edits(folder, action.written, values, snapshot.local)
            except sqlite3.Error:
                raise
            except Exception as error:
                tell(str(error))
        distinct = list(dict.fromkeys(found))
        return evidence._replace(named=named, copies=distinct, unconfirmed=unconfirmed)

    def decision(self, ruling: Ruling) -> Decision:
        if not (ruling.denials or ruling.notes or self._faults):
            return Decision()
        snapshot, causes = self.snapshot, [*ruling.denials, *ruling.notes]
        try:
            from ledger.gate import standing, wording

            text, warning = wording.of(ruling, snapshot, list(dict.fromkeys(self._faults)))
            if snapshot and self._is_open and any(each.kind == NEWS for each in causes):
                with suppress(Exception):  # It is then only told again.
                    standing.note_told(self._caller, snapshot.last_news)
        except Exception as error:
            about = ", ".join(f"{each.subject} ({each.kind})" for each in causes[:10])
            text = warning = f"The gate cannot word its ruling on {about}: {error}"
        return Decision(bool(ruling.denials), text, warning, ruling)
